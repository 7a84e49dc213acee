// Reads from a shell line which files it removes or overwrites.
import { unlessFailed } from "../../base/errors.ts";
import { absolute, lastName, parentOf, realTarget } from "../../base/paths.ts";
import { entryNames, isFolder } from "../../base/read.ts";
import { findWorkTree } from "../../git/work_tree.ts";
import { type GitCommand, hasArgument, type LineCommand, readLine } from "./line.ts";
import type { Destruction } from "./unkept.ts";

/** The paths that a word names. Wildcards are expanded in its last part only. */
function listMatches(folder: string, word: string, home?: string): string[] {
  const known = word.replace(/^\$(PWD|\{PWD\})(?=\/|$)/, ".");
  // A longer word is no file name, and another variable's value is not known here.
  if (known.length > 250 || known.includes("$")) return [];
  const path = absolute(folder, known, home);
  const parent = realTarget(parentOf(path));
  const name = lastName(path);
  if (!/[*?]/.test(name)) return [absolute(parent, name)];
  const source = RegExp.escape(name).replace(/(\\\*)+/g, ".*").replaceAll("\\?", ".");
  const pattern = new RegExp(`^${name.startsWith(".") ? "" : "(?!\\.)"}${source}$`);
  return entryNames(parent).filter((each) => pattern.test(each)).map((each) => `${parent}/${each}`);
}

/** The words that `{a,b}` makes of one. Only the first pair of braces is read. */
function expandBraces(word: string): string[] {
  const [, before, choices, after] = /^([^{]*)\{([^{}]*,[^{}]*)\}(.*)$/s.exec(word.slice(0, 999)) ??
    [];
  return choices?.split(",").map((choice) => before + choice + after) ?? [word];
}

/** Deno may not look at some paths, such as those below `/dev`, and none of those is the person's. */
function expandWord(folder: string, word: string, home?: string): string[] {
  return unlessFailed(() => listMatches(folder, word, home)) ?? [];
}

function listOperands(folder: string, args: string[], home?: string): string[] {
  return args.filter((word) => !word.startsWith("-")).flatMap((word) =>
    expandWord(folder, word, home)
  );
}

/** The paths whose uncommitted changes the git command discards. */
function listDiscarded(git: GitCommand): string[] {
  const { name, folder, args } = git;
  if (!/^(reset|checkout|switch|restore)$/.test(name)) return [];
  if (hasArgument(git, /^(--hard|-f|--force|--discard-changes)$/)) {
    return [findWorkTree(realTarget(folder))?.root ?? folder];
  }
  const onlyUnstages = hasArgument(git, /^(-S|--staged)$/) &&
    !hasArgument(git, /^(-W|--worktree)$/);
  return /^(checkout|restore)$/.test(name) && !onlyUnstages ? listOperands(folder, args) : [];
}

/** The paths that the program itself removes or overwrites. */
function listDestroyed(command: LineCommand, home?: string): string[] {
  const { program, folder } = command;
  if (!/^(rm|unlink|shred|truncate|tee|cp|mv)$/.test(program)) return [];
  if (hasArgument(command, /^(--append|--no-clobber|-[a-zA-Z]*n[a-zA-Z]*)$/)) return [];
  const args = command.args.flatMap(expandBraces);
  if (program === "tee" && args.includes("-a")) return [];
  if (program !== "cp" && program !== "mv") return listOperands(folder, args, home);
  const [target] = listOperands(folder, args.slice(-1), home);
  if (!target) return [];
  const sources = listOperands(folder, args.slice(0, -1), home);
  const replaced = isFolder(target)
    ? sources.map((source) => `${target}/${lastName(source)}`).filter((path) => !isFolder(path))
    : [target];
  // What is moved out of every repo, as to /tmp, is as good as removed.
  return program === "mv" && !findWorkTree(target) ? [...sources, ...replaced] : replaced;
}

export function readDestruction(line: string, cwd: string, home?: string): Destruction {
  const commands = readLine(line, cwd);
  const doomed = commands.flatMap((command) => [
    ...command.replaces.flatMap((word) => expandWord(command.folder, word, home)),
    ...listDestroyed(command, home),
  ]);
  return { doomed, discarded: commands.flatMap(({ git }) => git ? listDiscarded(git) : []) };
}
