// Reads commits. Lists leave out merge commits, but include the commits that they merge.
import { oneLine } from "../base/text.ts";
import { findGitValue, git, type GitOptions, gitPaths, tryGit } from "./run.ts";

export interface Commit {
  /** The abbreviated id. */
  id: string;
  day: string;
  subject: string;
  body: string;
}

/** The full id of the commit that a name means, if it means one. */
export async function commitAt(name: string, options: GitOptions): Promise<string | undefined> {
  const args = ["rev-parse", "--verify", "-q", "--end-of-options", `${name}^{commit}`];
  const { code, stdout } = await tryGit(args, options);
  return code === 0 ? stdout.trim() : undefined;
}

/** The latest ancestor that the first commit shares with any of the others, or with all. */
export function mergeBase(
  commits: string[],
  options: GitOptions,
  among: "any" | "all" = "any",
): Promise<string | undefined> {
  const flags = among === "all" ? ["--octopus"] : [];
  return findGitValue(["merge-base", ...flags, "--end-of-options", ...commits], options);
}

/** The commits that `range` selects, as arguments of `git log`, the newest first. */
export async function commitsIn(range: string[], options: GitOptions): Promise<Commit[]> {
  const format = ["-z", "--no-show-signature", "--encoding=UTF-8", "--format=%h%n%cs%n%s%n%b"];
  const log = await git(["log", "--no-merges", ...format, ...range], options);
  return log.split("\0").filter(Boolean).map((entry) => {
    const [id, day, subject, ...body] = entry.split("\n");
    return { id, day, subject: oneLine(subject), body: body.join("\n").trim() };
  });
}

export async function commitCount(range: string[], options: GitOptions): Promise<number> {
  return Number(await git(["rev-list", "--count", "--no-merges", ...range], options));
}

/** The files that the commits since `from` add, whether or not a later one removes them. */
export async function filesAdded(from: string, to: string, options: GitOptions): Promise<string[]> {
  const list = ["-z", "--no-show-signature", "--format=", "--name-only", "--no-renames"];
  const args = ["log", ...list, "--diff-filter=A", to, `^${from}`, "--"];
  return [...new Set(await gitPaths(args, options))];
}
