// What `git clean` and `git stash -u` would remove. Git is asked, with a dry run.
import { absolute, isWithin, realTarget } from "../../base/paths.ts";
import { isFolder, listFolder, readText, statOf, unlessDenied } from "../../base/read.ts";
import { readEarlierFiles } from "../../evidence/safety/earlier_files.ts";
import { gitCall } from "../../git/call.ts";
import { tryGit } from "../../git/run.ts";
import { findWorkTree } from "../../git/work_tree.ts";
import { INSTALL_FOLDER } from "../../workspace/data_folder.ts";
import { CONFIG_FILE, RULES_FILE, type Workspace } from "../../workspace/workspace.ts";

/** A command that removes untracked files, as the arguments of `git clean`. */
export interface Cleanup {
  folder: string;
  flags: string[];
  paths: string[];
  /** Whether the stash keeps what is removed. */
  isKept?: boolean;
}

/** Flags, each with its value if it takes one, and operands. */
function splitArguments(args: string[], valued: string[]): { flags: string[]; operands: string[] } {
  const flags: string[] = [];
  const operands: string[] = [];
  for (let at = 0; at < args.length; at++) {
    const word = args[at];
    if (word === "--") return { flags, operands: [...operands, "--", ...args.slice(at + 1)] };
    if (!/^-./.test(word)) operands.push(word);
    else if (word.startsWith("--")) {
      flags.push(valued.includes(word) ? `${word}=${args[++at]}` : word);
    } else {
      const letters = [...word.slice(1)];
      const last = letters.findIndex((letter) => valued.includes(`-${letter}`));
      flags.push(...letters.slice(0, last < 0 ? undefined : last).map((letter) => `-${letter}`));
      if (last >= 0) flags.push(`-${letters[last]}${word.slice(last + 2) || args[++at]}`);
    }
  }
  return { flags, operands };
}

/** Translates a git command into the `git clean` that removes the same files, if it removes any. */
export function parseCleanup(words: string[], cwd: string, home?: string): Cleanup | undefined {
  const { folder, args: [name, ...args] } = gitCall(words, cwd, home);
  const valued = name === "clean" ? ["-e", "--exclude"] : ["-m", "--message"];
  const { flags, operands } = splitArguments(args, valued);
  const has = (...names: string[]): boolean => flags.some((flag) => names.includes(flag));
  // The value of a variable is not known here, so it may be any path.
  const pathsIn = (words: string[]): string[] =>
    words.filter((word) => word !== "--").map((word) => word.includes("$") ? "." : word);
  if (name === "clean" && !has("-n", "--dry-run")) {
    // Only these flags are passed on, so that no word of the agent's can undo the dry run.
    const kept = flags.filter((flag) => /^(?:-[dfxX]$|--force$|-e.|--exclude=)/s.test(flag));
    return { folder, flags: kept, paths: pathsIn(operands) };
  }
  if (name !== "stash" || !has("-u", "-a", "--include-untracked", "--all")) return;
  const [verb = "--", ...rest] = operands;
  if (!["push", "save", "--"].includes(verb)) return;
  const paths = verb === "save" ? [] : pathsIn(rest);
  const ignored = has("-a", "--all") ? ["-x"] : [];
  return { folder, flags: ["-d", ...ignored], paths: paths.length ? paths : [":/"], isKept: true };
}

function holdsNotes(path: string): boolean {
  if (!isFolder(path)) return /\.(?:md|jsonl)$|\/agent-notes\/.*\.json$/i.test(path);
  return (unlessDenied(() => listFolder(path)) ?? []).some(({ name, isSymlink }) =>
    !isSymlink && !name.startsWith(".") && holdsNotes(`${path}/${name}`)
  );
}

/** Whether removing the path would take notes, the vault itself or the install. */
function isOurs({ root, vault, state }: Workspace, path: string): boolean {
  const installed = [
    CONFIG_FILE,
    INSTALL_FOLDER,
    RULES_FILE,
    ...["executor", "reviewer"].map((name) => `.claude/agents/${name}.md`),
  ].map((name) => `${root}/${name}`);
  if ([vault, state, ...installed].some((each) => isWithin(path, each))) return true;
  if (isWithin(`${root}/${INSTALL_FOLDER}`, path)) return true;
  if (/\/\.claude\/settings(?:\.local)?\.json$/.test(path)) {
    return readText(path)?.includes("vaultgate/") ?? false;
  }
  return isWithin(vault, path) && holdsNotes(path);
}

/** Names a file or folder that the command would remove and that nothing could bring back, with the way on. */
export async function explainRemoval(
  workspace: Workspace,
  { folder, flags, paths, isKept }: Cleanup,
): Promise<string | undefined> {
  if (!isFolder(folder)) return;
  const cwd = realTarget(folder);
  const dryRun = await tryGit(["clean", "--dry-run", ...flags, "--", ...paths], {
    cwd,
    env: workspace.env,
  });
  const removed = [...dryRun.stdout.matchAll(/^Would remove "?(.*?)"?$/gm)]
    .map(([, name]) => absolute(cwd, name));
  const ours = removed.find((path) => isOurs(workspace, path));
  if (ours) {
    return `"${ours}" would go with it, and vaultgate needs that. ` +
      'Name the paths to clear after "--", or commit vaultgate\'s files first.';
  }
  const root = findWorkTree(cwd)?.root;
  const ignored = root && !isKept && readEarlierFiles(workspace, root)?.ignored || [];
  const theirs = ignored.map((path) => absolute(root!, path)).find((path) =>
    statOf(path) && removed.some((each) => isWithin(each, path))
  );
  return theirs && `"${theirs}" would go with it, and git ignores that, so no copy is kept. ` +
      'It may be the user\'s only one. Name the paths to clear after "--".';
}
