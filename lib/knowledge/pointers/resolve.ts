import type { Environment } from "../../base/environment.ts";
import { Failure } from "../../base/errors.ts";
import { absolute } from "../../base/paths.ts";
import { entryNames, isFolder } from "../../base/read.ts";
import { type FailingState, parsePointer, readSplit, Unresolved } from "./pointer.ts";
import { findNote, vaultFolder } from "./vaults.ts";

type Resolution =
  & { file: string; vault: string | null; note: string | null }
  & ({ state: "resolved"; path: string } | { state: "full-text" | FailingState; reason: string });

export function isUsable({ state }: Resolution): boolean {
  return state === "resolved" || state === "full-text";
}

/** The environment as `--root` asks for it. */
export function rootedAt(env: Environment, root: string | undefined): Environment {
  return root === undefined ? env : { ...env, cwd: absolute(env.cwd, root, env.home) };
}

/** What the memory at an absolute path is, and where its note is. */
export function resolvePointer(file: string, env: Environment): Resolution {
  const known: Pick<Resolution, "file" | "vault" | "note"> = { file, vault: null, note: null };
  try {
    const pointer = parsePointer(readSplit(file).body);
    if (!pointer) return { ...known, state: "full-text", reason: "The memory holds its own text." };
    Object.assign(known, pointer);
    const vault = vaultFolder(pointer.vault, env);
    const path = findNote(vault, pointer.note);
    if (!path) {
      throw new Unresolved("note-missing", `"${pointer.note}" is not in the vault "${vault}".`);
    }
    return { ...known, state: "resolved", path };
  } catch (error) {
    if (!(error instanceof Unresolved)) throw error;
    return { ...known, state: error.state, reason: error.message };
  }
}

export function detailOf(resolution: Resolution): string {
  return resolution.state === "resolved"
    ? `path: ${resolution.path}`
    : `reason: ${resolution.reason}`;
}

/** The memories in a folder. `MEMORY.md` is the client's index of them. */
export function memoryFiles(folder: string): string[] {
  if (!isFolder(folder)) throw new Failure(`Cannot list "${folder}": no folder is there.`);
  return entryNames(folder).filter((name) => /\.md$/i.test(name) && name !== "MEMORY.md")
    .map((name) => `${folder}/${name}`);
}

/** How many rows are in each state. */
export function countStates(rows: { state: string }[]): Record<string, number> {
  const groups = [...Map.groupBy(rows, ({ state }) => state)];
  return Object.fromEntries(groups.map(([state, each]) => [state, each.length]));
}

export function countsText(counts: Record<string, number>): string {
  return Object.entries(counts).map(([state, number]) => `${state}: ${number}`).join(", ") ||
    "There are no memories.";
}
