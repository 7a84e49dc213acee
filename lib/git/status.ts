// What is uncommitted in a work tree.
import { type GitOptions, gitPaths } from "./run.ts";

export interface StatusEntry {
  /** From the work tree's top. */
  path: string;
  kind: "untracked" | "ignored" | "modified";
}

const KINDS: Record<string, StatusEntry["kind"]> = { "?": "untracked", "!": "ignored" };

export async function readStatus(
  options: GitOptions,
  flags: string[] = [],
): Promise<StatusEntry[]> {
  const args = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", ...flags];
  const lines = await gitPaths(args, options);
  return lines.map((line) => ({ path: line.slice(3), kind: KINDS[line[0]] ?? "modified" }));
}
