// Shell commands that an agent may not run: the person's own commands, and plain writes to the
// ledger or the install. This stops a short cut. A script can hide either, and then the commands'
// own check of their environment and the ledger's sums are what is left.
import type { Reply } from "../claude/reply.ts";
import { parseShell, type SimpleCommand } from "../claude/shell.ts";
import { Refusal } from "../vault/failure.ts";
import { absolute, isWithin, nameOf } from "../vault/paths.ts";
import { INSTALL_FOLDER, type Workspace } from "../vault/workspace.ts";
import { classify } from "./targets.ts";

const MAX_NESTING = 3;
const KEYWORD = /^(\w+=.*|if|then|else|elif|do|while|until|!|\{)$/s;
const WRAPPER =
  /^(env|sudo|doas|command|exec|time|timeout|nice|nohup|setsid|stdbuf|xargs|npx|script)$/;
const SHELL = /^(sh|bash|zsh|dash|ksh|eval)$/;
const WRITES_ALL = /^(rm|rmdir|mv|tee|truncate|unlink|shred|chmod|chown|touch|dd)$/;
const WRITES_LAST = /^(cp|ln|install|rsync)$/;
const KNOWN = (name: string): boolean =>
  [SHELL, WRITES_ALL, WRITES_LAST, /^(vaultgate|deno(@.*)?|claude|sed|perl)$/].some((each) =>
    each.test(name)
  );

/** The program and its arguments, past assignments and wrappers such as `env -u X`. */
function invocation({ words }: SimpleCommand): string[] {
  const start = words.findIndex((word) => !KEYWORD.test(word));
  if (start < 0) return [];
  const wrapped = WRAPPER.test(nameOf(words[start]))
    ? words.findIndex((word, at) => at > start && KNOWN(nameOf(word)))
    : -1;
  const [program, ...args] = words.slice(Math.max(start, wrapped));
  return [nameOf(program), ...args];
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
    return /^(init|uninstall|plan[: ]override)( |$)/.test(args.slice(0, 2).join(" "));
  }
  if (program === "claude") {
    return args.some((word) => /^\s*\/(vaultgate-override|close-out)/.test(word));
  }
  // A repo may have an `init` task of its own, so those two count only in vaultgate's folder.
  const ours = args.some((word) => /(^|\/)vaultgate(\/|$)/.test(word));
  return /^deno(@|$)/.test(program ?? "") &&
    args.some((word) =>
      /(^plan:override|(^|\/)plan_override\.ts)$/.test(word) ||
      (ours && /(^|\/scripts\/)(init|uninstall)(\.ts)?$/.test(word))
    );
}

function writtenPaths(command: SimpleCommand): string[] {
  const [program = "", ...args] = invocation(command);
  const files = args.filter((word) => !/^(-|if=)/.test(word)).map((word) =>
    word.replace(/^of=/, "")
  );
  const inPlace = /^(sed|perl)$/.test(program) &&
    args.some((word) => /^(-[a-z]*i|--in-place)/.test(word));
  if (WRITES_ALL.test(program) || inPlace) return [...command.writes, ...files];
  return [...command.writes, ...WRITES_LAST.test(program) ? files.slice(-1) : []];
}

export function gateShell(text: string, cwd: string, open: () => Workspace): Reply {
  let folder = cwd;
  let workspace: Workspace | undefined;
  for (const command of allCommands(text)) {
    const words = invocation(command);
    if (isPersonOnly(words)) {
      throw new Refusal(
        "init, uninstall and plan:override are for the person alone. Tell the user what you " +
          "need: they can type /vaultgate-override, or use their own terminal.",
      );
    }
    if (words[0] === "cd" && words[1]) folder = absolute(folder, words[1]);
    for (const word of writtenPaths(command).filter((each) => each.length < 250)) {
      workspace ??= open();
      const path = absolute(folder, word, workspace.env.home);
      const { kind } = classify(workspace, path, false);
      const removesInstall = /^(rm|mv)$/.test(words[0]) && nameOf(path) === ".claude" &&
        isWithin(path, `${workspace.root}/${INSTALL_FOLDER}`);
      if (kind !== "install" && kind !== "ledger" && !removesInstall) continue;
      throw new Refusal(
        `Cannot change "${word}": no agent writes a ledger, or vaultgate's config and hooks. ` +
          "Ask the user to make the change.",
      );
    }
  }
  return {};
}
