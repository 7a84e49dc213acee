// Finds the calls of a vaultgate command in a shell line, and gives one of them its ticket's key.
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
  moves: string[];
}

/** The launcher also takes a space for the colon in a command's name. */
export function callsOf(task: string, line: string): CommandCall[] {
  const moves: string[] = [];
  return parseShell(line).flatMap(({ words }) => {
    if (words[0] === "cd") moves.push(words[1] ?? "~");
    return programStarts(words).filter(([program]) => basename(program) === "vaultgate").flatMap(
      ([, ...rest]) => {
        const length = [1, 2].find((length) => rest.slice(0, length).join(":") === task);
        return length ? [{ args: rest.slice(length), moves: [...moves] }] : [];
      },
    ).slice(0, 1);
  });
}

/** The workspace as the call will find it. */
export function workspaceAt(workspace: Workspace, { moves }: CommandCall): Workspace {
  const { env } = workspace;
  const cwd = realTarget(moves.reduce((from, to) => absolute(from, to, env.home), env.cwd));
  return { ...workspace, env: { ...env, cwd } };
}

/** The line with the key given to its call number `index`. The words may also be in a string. */
export function withKey(task: string, line: string, index: number, key: string): string {
  const name = new RegExp(`(?<=vaultgate['"]?\\s{1,9})['"]?${task.replace(":", "[: ]")}['"]?`, "g");
  for (const found of [...line.matchAll(name)].slice(0, MAX_MENTIONS)) {
    const end = found.index + found[0].length;
    const keyed = `${line.slice(0, end)} --ticket ${key}${line.slice(end)}`;
    if (callsOf(task, keyed)[index]?.args[1] === key) return keyed;
  }
  throw new Refusal(`Run \`vaultgate ${task}\` as a shell command of its own, spelled just so.`);
}
