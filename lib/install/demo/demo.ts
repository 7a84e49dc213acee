// Installs vaultgate in scratch repos and plays the story through the installed hooks.
import { join } from "@std/path/posix/join";
import { claudeHome, type Environment } from "../../base/environment.ts";
import { Failure } from "../../base/errors.ts";
import { readObject } from "../../base/json.ts";
import { inheritedVariables, lastWords, runProgram, startProgram } from "../../base/programs.ts";
import { remove, writeFile } from "../../base/write.ts";
import { git } from "../../git/run.ts";
import { loadState } from "../../plans/store/load.ts";
import { shipPlan } from "../../shipping/ship.ts";
import { statusText } from "../../views/status.ts";
import { SOURCE } from "../../workspace/source.ts";
import { openWorkspace } from "../../workspace/workspace.ts";
import { tempFolder } from "../grant_paths.ts";
import { scriptOf } from "../grants.ts";
import type { Installed } from "../setup/init.ts";
import { clientVersion, offlineClient, playLive } from "../simulation/live_client.ts";
import { castOf } from "../simulation/runner_script.ts";
import { emptyTranscript, type Transcript } from "../simulation/script.ts";
import { ScriptedModel } from "../simulation/scripted_model.ts";
import { StandIn } from "../simulation/stand_in.ts";
import { launcherOf } from "../wiring.ts";
import { PLAN, REPOS, type StoryStep, turnOf, writeStory } from "./story.ts";

interface Demo {
  workspace: string;
  vault: string;
  state: string;
  /** What the gates said, each time that they refused. */
  refusals: string[];
  /** The description of the first repo's pull request. */
  pullRequest: string;
  text: string;
}

async function makeRepo(cwd: string, env: Environment): Promise<void> {
  writeFile(join(cwd, "index.js"), "// Nothing here yet.\n");
  // The user's own git config could sign the commit, or run a hook on it.
  const variables = { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_COUNT: "0" };
  const identity = ["-c", "user.name=demo", "-c", "user.email=demo@example.invalid"];
  const options = { cwd, env, variables };
  await git(["init", "-q", "-b", "main"], options);
  await git(["add", "."], options);
  await git([...identity, "commit", "-qm", "Start"], options);
}

/** Runs `init` with its own grant, because Deno makes no symlink under one that names folders. */
async function runInit(root: string, dataHome: string, env: Environment): Promise<Installed> {
  const deno = Deno.execPath();
  const flags = [
    "-q",
    "--no-prompt",
    "-c",
    join(SOURCE, "deno.json"),
    "-RWE",
    `--allow-run=${deno}`,
  ];
  const args = ["run", ...flags, join(SOURCE, scriptOf("init")), root, "--json"];
  const variables = {
    ...inheritedVariables(env),
    CLAUDE_CONFIG_DIR: claudeHome(env),
    XDG_DATA_HOME: dataHome,
  };
  const result = await runProgram(deno, args, { cwd: root, variables });
  if (!result.code) return JSON.parse(result.stdout);
  throw new Failure(`The demo went wrong in init. ${lastWords(result)}`);
}

/** The gates' answer to a step that they must refuse. Throws if any step went otherwise. */
function checkOutcome(
  { says, move, refusal }: StoryStep,
  { calls }: Transcript,
  root: string,
): string | undefined {
  const call = calls.find((each) => each.move === move);
  if (!call || call.failed !== Boolean(refusal) || !call.result.includes(refusal ?? "")) {
    throw new Failure(`The demo went wrong at "${says}" The answer was: ${call?.result ?? "none"}`);
  }
  return refusal && call.result.slice(call.result.indexOf("Cannot")).replaceAll(`${root}/`, "");
}

/** Has the workspace's own `plan:run` play the late steps, with its progress on stderr. It returns the report. */
async function playRunner(
  options: Parameters<typeof offlineClient>[0],
  steps: StoryStep[],
): Promise<string> {
  await using model = new ScriptedModel(
    emptyTranscript(),
    castOf(steps.filter(({ late }) => late).map(({ move }) => move)),
  );
  writeFile(`${options.home}/.gitconfig`, "[user]\nname = demo\nemail = demo@example.invalid\n");
  const { success, stdout } = await startProgram("sh", [launcherOf(options.cwd), "plan:run"], {
    cwd: options.cwd,
    clearEnv: true,
    env: offlineClient(options, model.url).env,
    stdin: "null",
    stdout: "piped",
    stderr: "inherit",
  }).output();
  const report = new TextDecoder().decode(stdout).trim();
  if (!success) throw new Failure(`The demo went wrong in plan:run. ${report}`);
  return report;
}

export async function demo(caller: Environment, live: boolean): Promise<Demo> {
  const scratch = Deno.makeTempDirSync({ dir: tempFolder(caller), prefix: "vaultgate-demo-" });
  const root = join(scratch, "workspace");
  const home = join(scratch, "home");
  const own: Record<string, string | undefined> = {
    CLAUDE_CONFIG_DIR: join(home, ".claude"),
    VAULTGATE_VAULT: undefined,
  };
  const env: Environment = { ...caller, get: (name) => name in own ? own[name] : caller.get(name) };
  const options = { program: "claude", cwd: root, home, variables: inheritedVariables(env) };
  Deno.mkdirSync(home);
  if (live && !await clientVersion(options)) {
    remove(scratch);
    throw new Failure(
      'Cannot run the live demo: no "claude" on PATH answers --version. Leave out --live.',
    );
  }
  await Promise.all(REPOS.map((name) => makeRepo(join(root, name), env)));
  const { vault, settings } = await runInit(root, join(scratch, "data"), env);
  const steps = writeStory(root);
  const transcript = live
    ? await playLive([turnOf(steps, true)], {
      ...options,
      args: ["--permission-mode", "acceptEdits"],
      permit: () => true,
    })
    : await new StandIn({ ...options, hooks: readObject(settings)!.hooks }).play([
      turnOf(steps, false),
    ]);
  const report = live && await playRunner(options, steps);
  remove(home);
  const outcomes = steps.map((step) =>
    live && step.late ? undefined : checkOutcome(step, transcript, root)
  );
  const workspace = openWorkspace(root, { ...env, cwd: root, session: undefined });
  const state = await loadState(workspace, PLAN);
  const [{ repos: [repo], branch, title, body }] =
    (await shipPlan(workspace, PLAN, { dryRun: true })).repos;
  const client = live ? ", and so is the client" : "";
  const text = [
    `The agents are scripted. The repos, the install and the hooks are real${client}.`,
    "",
    ...steps.flatMap(({ says, late }, at) => [
      ...live && late && !steps[at - 1].late
        ? ["    From here `vaultgate plan:run` takes over, with no orchestrator."]
        : [],
      `${String(at + 1).padStart(2)}. ${says}`,
      ...outcomes[at] ? [`    REFUSED  ${outcomes[at]}`] : [],
    ]),
    "",
    statusText(state),
    "",
    ...report ? [report, ""] : [],
    `The vault is ${vault}`,
    "Open it in Obsidian or any editor to read the plan, the logs and the reviews.",
    "",
    `\`vaultgate plan:ship\` would now open a pull request from ${branch} in each repo. That of ${repo}:`,
    "",
    `# ${title}`,
    "",
    body,
  ].join("\n");
  const refusals = outcomes.flatMap((each) => each ?? []);
  return { workspace: root, vault, state: state.phase, refusals, pullRequest: body, text };
}
