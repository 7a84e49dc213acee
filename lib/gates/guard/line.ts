// Reads a shell line as the guard sees it: which program each command runs, and in which folder.
import { variable } from "../../base/environment.ts";
import { absolute, lastName } from "../../base/paths.ts";
import { allCommands, programStarts, SHELL, type SimpleCommand } from "../../claude/shell.ts";
import { gitCall } from "../../git/call.ts";

const WRITES_ALL = /^(rm|rmdir|mv|tee|truncate|unlink|shred|chmod|chown|touch|dd)$/;
const WRITES_LAST = /^(cp|ln|install|rsync)$/;
/** The programs that have a rule. A wrapper such as `env -u X` is taken to run the first of them. */
const GUARDED = [SHELL, WRITES_ALL, WRITES_LAST, /^(vaultgate|deno(@.*)?|claude|git|gh|sed|perl)$/];

export interface GitCommand {
  /** The subcommand. */
  name: string;
  args: string[];
  /** The folder that git runs it in, after any `-C`. */
  folder: string;
}

export interface LineCommand extends Pick<SimpleCommand, "writes" | "replaces" | "input"> {
  program: string;
  args: string[];
  /** The folder that the line has changed to. */
  folder: string;
  /** Whether it is in a text that the line hands to another shell. */
  isNested: boolean;
  git?: GitCommand;
}

/** `$HOME` is the one variable whose value is known here. */
function withTilde(word: string): string {
  return word.replace(/(?<=^|^of=)\$(HOME|\{HOME\})(?=\/|$)/, "~");
}

export function readLine(line: string, cwd: string): LineCommand[] {
  const home = variable("HOME");
  let folder = cwd;
  return allCommands(line).map(({ words, writes, replaces, input, script }) => {
    const starts = programStarts(words.map(withTilde));
    const guarded = starts.find(([path]) => GUARDED.some((each) => each.test(lastName(path))));
    const [path = "", ...args] = guarded ?? starts[0] ?? [];
    const program = lastName(path);
    if (program === "cd" || program === "pushd") {
      folder = absolute(folder, args.find((word) => !/^-./.test(word)) ?? "~", home);
    }
    const isNested = script !== line;
    const targets = { writes: writes.map(withTilde), replaces: replaces.map(withTilde) };
    const command = { program, args, folder, ...targets, input, isNested };
    if (program !== "git") return command;
    const { folder: gitFolder, args: [name = "", ...rest] } = gitCall(args, folder, home);
    return { ...command, git: { name, args: rest, folder: gitFolder } };
  });
}

/** Whether any of the command's arguments matches. */
export function hasArgument({ args }: { args: string[] }, pattern: RegExp): boolean {
  return args.some((word) => pattern.test(word));
}

/** Whether the command runs one of those vaultgate tasks. A space may stand for the colon. */
export function runsTask({ program, args }: LineCommand, tasks: RegExp): boolean {
  return program === "vaultgate" && (tasks.test(args[0]) || tasks.test(`${args[0]}:${args[1]}`));
}

/** The command's arguments that are no flags, and so may name files. */
export function listFileArguments({ args }: LineCommand): string[] {
  return args.filter((word) => !/^(-|if=)/.test(word)).map((word) => word.replace(/^of=/, ""));
}

/** The words that name the files which the command writes or removes. */
export function listWritten(command: LineCommand): string[] {
  const { program, writes } = command;
  const files = listFileArguments(command);
  const inPlace = /^(sed|perl)$/.test(program) &&
    hasArgument(command, /^(-[a-zE0-9]*i|--in-place)/);
  if (WRITES_ALL.test(program) || inPlace) return [...writes, ...files];
  return WRITES_LAST.test(program) ? [...writes, ...files.slice(-1)] : writes;
}
