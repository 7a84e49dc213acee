// What is uncommitted in a work tree.
import { type GitOptions, gitPaths } from "./run.ts";

export interface StatusEntry {
  /** From the work tree's top. */
  path: string;
  isUntracked: boolean;
}

export async function readStatus(options: GitOptions): Promise<StatusEntry[]> {
  const args = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"];
  const lines = await gitPaths(args, options);
  return lines.map((line) => ({ path: line.slice(3), isUntracked: line.startsWith("??") }));
}
