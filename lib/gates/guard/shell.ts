// Refuses shell commands that an agent may not run: the user's own commands, and plain writes to
// the ledger or the install. A script can hide either from this file, but those commands also
// refuse to run inside Claude Code, and the ledger's checksums reveal a forged line.
import { Refusal, unlessFailed } from "../../base/errors.ts";
import { absolute, below, isWithin, lastName } from "../../base/paths.ts";
import { listFolder, unlessDenied } from "../../base/read.ts";
import type { Payload } from "../../claude/payload.ts";
import {
  KEYWORD,
  type LineCommand,
  MAX_NESTING,
  parseShell,
  SHELL,
  type SimpleCommand,
  WRAPPER,
} from "../../claude/shell.ts";
import { LEDGER_FILE } from "../../plans/notes/files.ts";
import { isGatedCaller, isPlanner, roleOf } from "../../workflow/runs/roles.ts";
import { INSTALL_FOLDER } from "../../workspace/data_folder.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { refusePlannerCommand } from "./planner.ts";
import { classify } from "./targets.ts";

const WRITES_ALL = /^(rm|rmdir|mv|tee|truncate|unlink|shred|chmod|chown|touch|dd)$/;
const WRITES_LAST = /^(cp|ln|install|rsync)$/;
const HOME = /^\$(HOME|\{HOME\})(?=\/|$)/;
const OTHER_GUARDED = /^(vaultgate|deno(@.*)?|claude|git|gh|sed|perl)$/;

function isGuarded(program: string): boolean {
  return [SHELL, WRITES_ALL, WRITES_LAST, OTHER_GUARDED].some((each) => each.test(program));
}

/** The program and its arguments, past assignments and wrappers such as `env -u X`. */
function invocation({ words }: SimpleCommand): string[] {
  const start = words.findIndex((word) => !KEYWORD.test(word));
  if (start < 0) return [];
  const wrapped = WRAPPER.test(lastName(words[start]))
    ? words.findIndex((word, at) => at > start && isGuarded(lastName(word)))
    : -1;
  const [program, ...args] = words.slice(Math.max(start, wrapped));
  return [lastName(program), ...args];
}

/** The commands, and those in any text that they hand to a shell. */
function allCommands(text: string, depth = 0): SimpleCommand[] {
  return parseShell(text).flatMap((command, index, commands) => {
    const [program, ...args] = invocation(command);
    if (depth >= MAX_NESTING || !SHELL.test(program ?? "")) return [command];
    const fed = commands[index - 1]?.then === "|" ? commands[index - 1] : undefined;
    const scripts = [args.filter((word) => !/^-\w+$/.test(word)).join(" "), ...command.input];
    if (fed) scripts.push(fed.words.slice(1).join(" "), ...fed.input);
    return [command, ...scripts.flatMap((script) => allCommands(script, depth + 1))];
  });
}

function isPersonOnly([program, ...args]: string[]): boolean {
  if (args.includes("--help")) return false;
  if (program === "vaultgate") {
    return /^(init|uninstall|plan[: ](override|run|answer))( |$)/.test(args.slice(0, 2).join(" "));
  }
  if (program === "claude") {
    return args.some((word) => /^\s*\/(vaultgate-override|vaultgate:setup|close-out)/.test(word));
  }
  // A repo may have an `init` task of its own, so those two count only in vaultgate's folder.
  const ours = args.some((word) => /(^|\/)vaultgate(\/|$)/.test(word));
  return /^deno(@|$)/.test(program ?? "") &&
    args.some((word) =>
      /(^plan:(override|run|answer)|(^|\/)plan_(override|run|answer)\.ts)$/.test(word) ||
      (ours && /(^|\/scripts\/)(init|uninstall)(\.ts)?$/.test(word))
    );
}

function writtenPaths(command: SimpleCommand): string[] {
  const [program = "", ...args] = invocation(command);
  const operands = args.filter((word) => !/^(-|if=)/.test(word));
  const files = operands.map((word) => word.replace(/^of=/, ""));
  const inPlace = /^(sed|perl)$/.test(program) &&
    args.some((word) => /^(-[a-zE0-9]*i|--in-place)/.test(word));
  if (WRITES_ALL.test(program) || inPlace) return [...command.writes, ...files];
  return [...command.writes, ...WRITES_LAST.test(program) ? files.slice(-1) : []];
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

/** What a command removes whole, by name or by a final `*`. */
function removedPaths([program, ...args]: string[]): string[] {
  if (program !== "rm" && program !== "mv") return [];
  const names = args.filter((word) => !word.startsWith("-"));
  const sources = program === "mv" ? names.slice(0, -1) : names;
  return sources.map((word) => word.replace(/(^|\/)\*$/, "$1."));
}

async function refuseCleanup(args: string[], folder: string, workspace: Workspace): Promise<void> {
  const { explainRemoval, parseCleanup } = await import("./git_clean.ts");
  const cleanup = parseCleanup(
    args.map((word) => word.replace(HOME, "~")),
    folder,
    workspace.env.home,
  );
  const cause = cleanup && await explainRemoval(workspace, cleanup);
  if (cause) throw new Refusal(`Cannot clear the untracked files: ${cause}`);
}

function refuseRole([program, ...args]: string[], payload: Payload): void {
  const changesPlan = program === "vaultgate" &&
    /^plan[: ](new|quick|revise|resume|close)( |$)/.test(args.slice(0, 2).join(" "));
  if (changesPlan && roleOf(payload.agent)) {
    throw new Refusal(
      "Only the orchestrator changes a plan. Say what should change in your report.",
    );
  }
  const dropsStash = program === "git" && /(^| )stash (drop|clear)( |$)/.test(args.join(" "));
  if (dropsStash && isGatedCaller(payload)) {
    throw new Refusal("Cannot drop a stash: it may hold the user's work. Leave it, and say so.");
  }
}

export async function gateShell(
  text: string,
  payload: Payload,
  open: () => Workspace,
): Promise<void> {
  let folder = payload.cwd;
  let workspace: Workspace | undefined;
  const resolve = (word: string): string =>
    absolute(folder, word.replace(HOME, "~"), (workspace ??= open()).env.home);
  // A longer word is no file name, and any other variable's value is not known here.
  const isPath = (word: string): boolean =>
    word.length < 250 && (!word.startsWith("$") || HOME.test(word));
  const earlier: LineCommand[] = [];
  const commands = allCommands(text);
  for (const command of commands) {
    const words = invocation(command);
    if (isPersonOnly(words)) {
      throw new Refusal(
        "init, uninstall, plan:run, plan:answer and plan:override are for the person alone. Tell the user what you " +
          "need: they can type /vaultgate-override, or use their own terminal.",
      );
    }
    refuseRole(words, payload);
    if (isPlanner(payload)) refusePlannerCommand(words, command.writes);
    if (words[0] === "cd" || words[0] === "pushd") {
      const target = words.slice(1).find((word) => !/^-./.test(word)) ?? "~";
      // Only a path from the home folder needs the config, which may be broken.
      folder = target.replace(HOME, "~").startsWith("~")
        ? resolve(target)
        : absolute(folder, target);
    }
    for (const path of writtenPaths(command).filter(isPath).map(resolve)) {
      if (!["install", "ledger"].includes(classify(workspace!, path).kind)) continue;
      throw new Refusal(
        `Cannot change "${path}": no agent writes a ledger, or vaultgate's config and hooks. Ask the user to make the change.`,
      );
    }
    if (words[0] === "git" && words.some((word) => word === "clean" || word === "stash")) {
      await refuseCleanup(words.slice(1), folder, workspace ??= open());
    }
    const expanded = { words: words.map((word) => word.replace(HOME, "~")), folder };
    if (/^(git|gh)$/.test(words[0]) && words.some((word) => word === "push" || word === "pr")) {
      const { refusePush } = await import("./push.ts");
      await refusePush(expanded, earlier, payload, workspace ??= open());
    }
    if (words[0] === "git" && payload.agent) {
      const { refuseSharedRefs } = await import("./shared_refs.ts");
      await refuseSharedRefs(expanded, payload, workspace ??= open());
    }
    if (
      words[0] === "git" && words.includes("commit") && isGatedCaller(payload)
    ) {
      const { refuseLiveMessage } = await import("./commit_message.ts");
      refuseLiveMessage(words.slice(1), commands.flatMap(({ input }) => input));
    }
    earlier.push(expanded);
    const removed = removedPaths(words).filter(isPath).map(resolve)
      .find((path) => holdsReceipts(workspace!, path));
    if (removed) {
      throw new Refusal(
        `Cannot clear "${removed}": the vault's plans or vaultgate's own files would go with it. Name the files to remove.`,
      );
    }
  }
  for (
    const command of earlier.filter(({ words }) => words[0] === "git" && words.includes("add"))
  ) {
    // A broken config must not stop an ordinary command.
    workspace ??= unlessFailed(open);
    const { guardGitAdd } = await import("./git_add.ts");
    if (workspace) await guardGitAdd(command, payload.session, workspace);
  }
}
