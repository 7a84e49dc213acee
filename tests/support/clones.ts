// Asks the push guard and `plan:verify` about the same commit, here and in a fresh clone.
import type { StandIn } from "../../lib/install/simulation/stand_in.ts";
import { bareOf, hosted } from "./shipping.ts";
import { run, type Scratch, succeeded } from "./workspace.ts";

export interface Answers {
  guard: boolean;
  verify: boolean;
}

/** Whether each lets api's HEAD through. */
export async function askBoth(w: Scratch, session: StandIn): Promise<Answers> {
  const call = { tool_name: "Bash", tool_input: { command: "git -C api push origin HEAD:new" } };
  const [reply, result] = await Promise.all([
    session.fire("PreToolUse", call),
    w.cli(["plan:verify"], { cwd: "api" }),
  ]);
  if (result.code !== 2) succeeded(result);
  if (reply.refuse && !reply.refuse.includes("no approval")) throw new Error(reply.refuse);
  return { guard: !reply.refuse, verify: result.code === 0 };
}

/** The same person's workspace on another machine. */
export function otherMachine(): Promise<Scratch> {
  return hosted(["api"], null);
}

/** Gives `fresh` a new clone of api's remote, at the commit that `w` has checked out, and a copy of the vault. */
export async function cloneInto(fresh: Scratch, w: Scratch): Promise<void> {
  const script = [
    'rm -rf api "$VAULT" "$STATE/snapshots" "$STATE/pushes"',
    'cp -R "$1" "$VAULT"',
    'git clone -q --no-local "$2" api',
    'git -C api fetch -q "file://$3" HEAD',
    'git -C api checkout -qB "$(git -C "$3" branch --show-current)" FETCH_HEAD',
  ].join("\n");
  const env = { HOME: fresh.home, VAULT: fresh.vault, STATE: fresh.state };
  succeeded(
    await run("sh", ["-ec", script, "sh", w.vault, bareOf(w, "api"), w.path("api")], {
      cwd: fresh.root,
      env,
    }),
  );
}
