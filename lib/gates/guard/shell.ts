// Refuses shell commands that an agent may not run: the user's own commands, and plain writes to
// the ledger or the install. A script can hide either from this file, but those commands also
// refuse to run inside Claude Code, and the ledger's checksums reveal a forged line.
import { Refusal } from "../../base/errors.ts";
import { absolute, below, isWithin } from "../../base/paths.ts";
import { listFolder, unlessDenied } from "../../base/read.ts";
import type { HookCall } from "../../claude/hook.ts";
import { LEDGER_FILE } from "../../plans/notes/files.ts";
import { isGatedCaller, isPlanner, roleOf } from "../../workflow/runs/roles.ts";
import { INSTALL_FOLDER } from "../../workspace/data_folder.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import {
  type GitCommand,
  hasArgument,
  type LineCommand,
  listFileArguments,
  listWritten,
  readLine,
  runsTask,
} from "./line.ts";
import { classify } from "./targets.ts";

function isPersonOnly(command: LineCommand): boolean {
  const has = (pattern: RegExp): boolean => hasArgument(command, pattern);
  if (has(/^--help$/)) return false;
  if (command.program === "claude") {
    return has(/^\s*\/(vaultgate-override|vaultgate:setup|close-out)/);
  }
  if (!/^deno(@|$)/.test(command.program)) {
    return runsTask(command, /^(init|uninstall|plan:(override|run|answer))$/);
  }
  // A repo may have an `init` task of its own, so those two count only in vaultgate's folder.
  return has(/(^plan:(override|run|answer)|(^|\/)plan_(override|run|answer)\.ts)$/) ||
    (has(/(^|\/)vaultgate(\/|$)/) && has(/(^|\/scripts\/)(init|uninstall)(\.ts)?$/));
}

/** Whether removing the folder would take a ledger or the install with it. */
function holdsReceipts({ root, vault, state }: Workspace, folder: string): boolean {
  if ([vault, state, `${root}/${INSTALL_FOLDER}`].some((each) => isWithin(folder, each))) {
    return true;
  }
  const depth = below(vault, folder)?.split("/").length ?? Infinity;
  const hasLedger = (path: string, level: number): boolean =>
    (unlessDenied(() => listFolder(path)) ?? []).some(({ name, isDirectory }) =>
      level === 3 ? name === LEDGER_FILE : isDirectory && hasLedger(`${path}/${name}`, level + 1)
    );
  return depth <= 3 && hasLedger(folder, depth);
}

/** Refuses a command that writes or removes a ledger or the install. */
function refuseWrites(call: HookCall, command: LineCommand): void {
  const { program, folder } = command;
  // A longer word is no file name, and a variable's value is not known here. Deno may not look
  // at the system's own files.
  const pathsIn = (words: string[]): string[] =>
    words.filter((word) => word.length < 250 && !word.startsWith("$"))
      .map((word) => absolute(folder, word, call.workspace.env.home))
      .filter((path) => !/^\/(dev|proc|sys)(\/|$)/.test(path));
  for (const path of pathsIn(listWritten(command))) {
    if (!["install", "ledger"].includes(classify(call.workspace, path).kind)) continue;
    throw new Refusal(
      `Cannot change "${path}": no agent writes a ledger, or vaultgate's config and hooks. Ask the user to make the change.`,
    );
  }
  if (program !== "rm" && program !== "mv") return;
  const files = listFileArguments(command);
  // A final `*` clears its folder.
  const sources = (program === "mv" ? files.slice(0, -1) : files)
    .map((word) => word.replace(/(^|\/)\*$/, "$1."));
  const removed = pathsIn(sources).find((path) => holdsReceipts(call.workspace, path));
  if (!removed) return;
  throw new Refusal(
    `Cannot clear "${removed}": the vault's plans or vaultgate's own files would go with it. Name the files to remove.`,
  );
}

/** An executor's own commit ships with its message, so that must be as fit to publish as vaultgate's. */
async function refuseLiveMessage(git: GitCommand, line: LineCommand[]): Promise<void> {
  const { publicMessage } = await import("../../shipping/public_text.ts");
  const given = git.args.filter((word, at) =>
    /^(-[a-z]*m|--message)$/.test(git.args[at - 1]) || /^(-m.|--message=)/s.test(word)
  );
  const fed = hasArgument(git, /\$\(|^(-F|--file)/) ? line.flatMap(({ input }) => input) : [];
  if ([...given, ...fed].every((text) => publicMessage(text) === text)) return;
  throw new Refusal(
    'Cannot commit with that message: it would close an issue, mention somebody or publish a secret. Write "see #12" and no "@", or leave the work uncommitted.',
  );
}

/** Nothing tells an agent's stash from the person's, and no copy of a dropped one is kept. */
function dropsStash({ name, args }: GitCommand): boolean {
  return name === "stash" && /^(drop|clear)$/.test(args[0]);
}

async function gateGit(call: HookCall, git: GitCommand, line: LineCommand[]): Promise<void> {
  if (call.payload.agent && dropsStash(git)) {
    throw new Refusal("Cannot drop a stash: it may hold the user's work. Leave it, and say so.");
  }
  if (git.name === "clean" || git.name === "stash") {
    await (await import("./git_clean.ts")).refuseCleanup(call, git);
  }
  if (call.payload.agent) await (await import("./shared_refs.ts")).refuseSharedRefs(call, git);
  if (git.name === "commit" && isGatedCaller(call.payload)) await refuseLiveMessage(git, line);
}

/** Throws if the line is refused. Gives a question if the person must agree to it first. */
export async function gateShell(call: HookCall, text: string): Promise<string | undefined> {
  const { payload } = call;
  const line = readLine(text, payload.cwd);
  for (const [index, command] of line.entries()) {
    const { program, args, writes, git } = command;
    if (isPersonOnly(command)) {
      throw new Refusal(
        "init, uninstall, plan:run, plan:answer and plan:override are for the person alone. Tell the user what you " +
          "need: they can type /vaultgate-override, or use their own terminal.",
      );
    }
    if (runsTask(command, /^plan:(new|quick|revise|resume|close)$/) && roleOf(payload.agent)) {
      throw new Refusal(
        "Only the orchestrator changes a plan. Say what should change in your report.",
      );
    }
    if (isPlanner(payload)) {
      (await import("./planner.ts")).refusePlannerCommand([program, ...args], writes);
    }
    refuseWrites(call, command);
    if (git) await gateGit(call, git, line);
    if (git?.name === "push" || (program === "gh" && args.includes("pr"))) {
      await (await import("./push.ts")).refusePush(call, command, line.slice(0, index));
    }
  }
  // This records what is added, so it comes after the rules that may refuse the line.
  for (const { git } of line) {
    if (git?.name === "add") await (await import("./git_add.ts")).guardGitAdd(call, git);
  }
  if (line.some(({ git }) => git && dropsStash(git))) {
    return "This drops a stash, which may hold your own work. No copy is kept.";
  }
}
