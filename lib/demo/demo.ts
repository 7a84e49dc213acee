// Installs vaultgate in scratch repos and plays the story through the installed hooks.
import { join } from "@std/path";
import { clientVersion, playLive } from "../claude/client.ts";
import type { Transcript } from "../claude/script.ts";
import { StandIn } from "../claude/stand_in.ts";
import { git } from "../git/run.ts";
import { tempFolder } from "../install/grant_paths.ts";
import { init } from "../install/init.ts";
import { statusText } from "../plans/status.ts";
import { loadState } from "../plans/store.ts";
import { type Environment, passOn } from "../vault/environment.ts";
import { Failure } from "../vault/failure.ts";
import { readObject } from "../vault/json.ts";
import { openWorkspace } from "../vault/workspace.ts";
import { remove, writeFile } from "../vault/write.ts";
import { type Beat, PLAN, REPOS, story, turnOf } from "./story.ts";

export interface Demo {
  workspace: string;
  vault: string;
  state: string;
  /** What the gates said, each time that they refused. */
  refusals: string[];
  text: string;
}

async function makeRepo(cwd: string, env: Environment): Promise<void> {
  writeFile(join(cwd, "index.js"), "// Nothing here yet.\n");
  const variables = { GIT_CONFIG_GLOBAL: "/dev/null" };
  const identity = { "user.name": "demo", "user.email": "demo@example.invalid" };
  const steps = [["init", "-q"], ...Object.entries(identity).map((pair) => ["config", ...pair]), [
    "add",
    ".",
  ], ["commit", "-qm", "Start"]];
  for (const args of steps) await git(args, { cwd, env, variables });
}

/** The gates' answer to a beat that they must refuse. Throws if any beat went otherwise. */
function outcome(
  { says, move, refusal }: Beat,
  { calls }: Transcript,
  root: string,
): string | undefined {
  const call = calls.find((each) => each.move === move);
  const expected = refusal ? call?.failed && call.result.includes(refusal) : call && !call.failed;
  if (!expected) {
    throw new Failure(`The demo went wrong at "${says}" The answer was: ${call?.result ?? "none"}`);
  }
  return refusal && call!.result.slice(call!.result.indexOf("Cannot")).replaceAll(`${root}/`, "");
}

export async function demo(caller: Environment, live: boolean): Promise<Demo> {
  const scratch = Deno.makeTempDirSync({ dir: tempFolder(caller), prefix: "vaultgate-demo-" });
  const [root, home] = ["workspace", "home"].map((name) => join(scratch, name));
  const own: Record<string, string | undefined> = {
    CLAUDE_CONFIG_DIR: join(home, ".claude"),
    VAULTGATE_VAULT: undefined,
  };
  const env: Environment = { ...caller, get: (name) => name in own ? own[name] : caller.get(name) };
  const options = {
    program: "claude",
    cwd: root,
    home,
    variables: passOn(env, ["PATH", "TMPDIR"]),
  };
  Deno.mkdirSync(home);
  if (live && !await clientVersion(options)) {
    remove(scratch);
    throw new Failure(
      'Cannot run the live demo: no "claude" on PATH answers --version. Leave out --live.',
    );
  }
  await Promise.all(REPOS.map((name) => makeRepo(join(root, name), env)));
  const { vault, settings } = await init({ workspace: root }, env);
  const beats = story(root);
  const transcript = live
    ? await playLive([turnOf(beats)], {
      ...options,
      args: ["--permission-mode", "acceptEdits"],
      permit: () => true,
    })
    : await new StandIn({ ...options, hooks: readObject(settings)!.hooks }).play([turnOf(beats)]);
  remove(home);
  const outcomes = beats.map((beat) => outcome(beat, transcript, root));
  const state = await loadState(openWorkspace(root, env), PLAN);
  const text = [
    `The agents are scripted. The repos, the install and the hooks are real${
      live ? ", and so is the client" : ""
    }.`,
    "",
    ...beats.flatMap((
      { says },
      at,
    ) => [
      `${String(at + 1).padStart(2)}. ${says}`,
      ...outcomes[at] ? [`    REFUSED  ${outcomes[at]}`] : [],
    ]),
    "",
    statusText(state),
    "",
    `The vault is ${vault}`,
    "Open it in Obsidian or any editor to read the plan, the logs and the reviews.",
  ].join("\n");
  return {
    workspace: root,
    vault,
    state: state.phase,
    refusals: outcomes.flatMap((each) => each ?? []),
    text,
  };
}
