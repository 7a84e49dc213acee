// Finds the calls of a vaultgate command in a shell line, and adds `--ticket KEY` to one.
import { basename } from "@std/path/posix/basename";
import { Refusal } from "../../base/errors.ts";
import { absolute, realTarget } from "../../base/paths.ts";
import { programStarts } from "../../claude/permissions.ts";
import { parseShell } from "../../claude/shell.ts";
import type { Workspace } from "../../workspace/workspace.ts";

const MAX_MENTIONS = 20;

export interface CommandCall {
  args: string[];
  /** The folders that the line changes to before the call. */
  folders: string[];
}

/** Finds the calls of `task`. The launcher also accepts a space for the colon in its name. */
export function findCalls(task: string, line: string): CommandCall[] {
  const folders: string[] = [];
  return parseShell(line).flatMap(({ words }) => {
    if (words[0] === "cd") folders.push(words[1] ?? "~");
    for (const [program, ...rest] of programStarts(words)) {
      if (basename(program) !== "vaultgate") continue;
      const length = [1, 2].find((length) => rest.slice(0, length).join(":") === task);
      if (length) return [{ args: rest.slice(length), folders: [...folders] }];
    }
    return [];
  });
}

/** The workspace, with the folder that the call runs in as its working folder. */
export function workspaceAt(workspace: Workspace, { folders }: CommandCall): Workspace {
  const { env } = workspace;
  const cwd = realTarget(folders.reduce((from, to) => absolute(from, to, env.home), env.cwd));
  return { ...workspace, env: { ...env, cwd } };
}

/** Adds the key to call number `index`. Each mention is tried, since some may be in strings. */
export function addTicketKey(task: string, line: string, index: number, key: string): string {
  const name = new RegExp(`(?<=vaultgate['"]?\\s{1,9})['"]?${task.replace(":", "[: ]")}['"]?`, "g");
  for (const found of [...line.matchAll(name)].slice(0, MAX_MENTIONS)) {
    const end = found.index + found[0].length;
    const keyed = `${line.slice(0, end)} --ticket ${key}${line.slice(end)}`;
    if (findCalls(task, keyed)[index]?.args[1] === key) return keyed;
  }
  throw new Refusal(`Run \`vaultgate ${task}\` as a shell command of its own, spelled just so.`);
}
