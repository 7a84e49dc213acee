// Refuses a `git clean` or `git stash -u` that removes too much. Git is asked, with a dry run.
import { Refusal } from "../../base/errors.ts";
import { absolute, isWithin, realTarget } from "../../base/paths.ts";
import { isFolder, listFolder, readText, unlessDenied } from "../../base/read.ts";
import type { HookCall } from "../../claude/hook.ts";
import { tryGit } from "../../git/run.ts";
import { INSTALL_FOLDER } from "../../workspace/data_folder.ts";
import { CONFIG_FILE, RULES_FILE, type Workspace } from "../../workspace/workspace.ts";
import type { GitCommand } from "./line.ts";
import { explainUnkept } from "./unkept.ts";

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

/** The arguments of the `git clean` that removes the same files, if the command removes any. */
function asCleanArguments({ name, args }: GitCommand): string[] | undefined {
  const valued = name === "clean" ? ["-e", "--exclude"] : ["-m", "--message"];
  const { flags, operands } = splitArguments(args, valued);
  const has = (...names: string[]): boolean => flags.some((flag) => names.includes(flag));
  // The value of a variable is not known here, so it may be any path.
  const pathsIn = (words: string[]): string[] =>
    words.filter((word) => word !== "--").map((word) => word.includes("$") ? "." : word);
  if (name === "clean" && !has("-n", "--dry-run")) {
    // Only these flags are passed on, so that no word of the agent's can undo the dry run.
    const kept = flags.filter((flag) => /^(?:-[dfxX]$|--force$|-e.|--exclude=)/s.test(flag));
    return [...kept, "--", ...pathsIn(operands)];
  }
  if (name !== "stash" || !has("-u", "-a", "--include-untracked", "--all")) return;
  const [verb = "--", ...rest] = operands;
  if (!["push", "save", "--"].includes(verb)) return;
  const paths = verb === "save" ? [] : pathsIn(rest);
  return [has("-a", "--all") ? "-dx" : "-d", "--", ...paths.length ? paths : [":/"]];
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

export async function refuseCleanup(call: HookCall, git: GitCommand): Promise<void> {
  const args = asCleanArguments(git);
  if (!args || !isFolder(git.folder)) return;
  const { workspace } = call;
  const cwd = realTarget(git.folder);
  const { stdout } = await tryGit(["clean", "--dry-run", ...args], { cwd, env: workspace.env });
  const removed = [...stdout.matchAll(/^Would remove "?(.*?)"?$/gm)]
    .map(([, name]) => absolute(cwd, name));
  const refusal = (cause: string, otherWay = ""): Refusal =>
    new Refusal(
      `Cannot clear the untracked files: ${cause} Name the paths to clear after "--"${otherWay}.`,
    );
  const ours = removed.find((path) => isOurs(workspace, path));
  if (ours) {
    throw refusal(
      `"${ours}" would go with it, and vaultgate needs that.`,
      ", or commit vaultgate's files first",
    );
  }
  // A stash keeps what it removes.
  const loss = git.name === "clean" &&
    await explainUnkept(call, { doomed: removed, discarded: [] }, { sparesIgnored: true });
  if (loss) throw refusal(`${loss} It may be the user's only one.`);
}
