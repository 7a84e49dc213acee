import type { Environment } from "../base/environment.ts";
import { Failure } from "../base/errors.ts";
import { inheritedVariables, type ProgramResult, runProgram } from "../base/programs.ts";

export interface GitOptions {
  cwd: string;
  env: Environment;
  /** Extra variables for git. */
  variables?: Record<string, string>;
  input?: string;
  /** Settings that outrank the user's, as `key=value`. */
  config?: string[];
  /** Git is killed at this time, in milliseconds since 1970. */
  deadline?: number;
}

/** Runs git with the user's own config, and gives its result whatever its exit code. */
export function tryGit(
  args: string[],
  { cwd, env, variables, input, config = [], deadline }: GitOptions,
): Promise<ProgramResult> {
  const fixed = { LC_ALL: "C", GIT_OPTIONAL_LOCKS: "0", GIT_TERMINAL_PROMPT: "0" };
  const settings = ["core.quotePath=false", "core.fsmonitor=false", ...config];
  return runProgram("git", [...settings.flatMap((each) => ["-c", each]), ...args], {
    cwd,
    input,
    seconds: deadline && Math.max(0.001, (deadline - Date.now()) / 1000),
    variables: { ...inheritedVariables(env), ...fixed, ...variables },
  });
}

export function gitFailure(
  [name]: string[],
  { stderr }: ProgramResult,
  { cwd, deadline }: GitOptions,
): Failure {
  const late = deadline && Date.now() >= deadline;
  const cause = late
    ? "it took too long. Have git ignore what is large or slow there"
    : stderr.trim().split("\n")[0];
  return new Failure(`Cannot run git ${name} in "${cwd}": ${cause}`);
}

/** Git's output. Any exit code but 0 is a failure. */
export async function git(args: string[], options: GitOptions): Promise<string> {
  const result = await tryGit(args, options);
  if (result.code === 0) return result.stdout;
  throw gitFailure(args, result, options);
}

/** Git's output when that is one value, such as an object's id. */
export async function gitValue(args: string[], options: GitOptions): Promise<string> {
  return (await git(args, options)).trim();
}

export async function gitLines(args: string[], options: GitOptions): Promise<string[]> {
  return (await git(args, options)).split("\n").filter(Boolean);
}

/** Runs a git command that was given `-z`, and gives the paths that it lists. */
export async function gitPaths(args: string[], options: GitOptions): Promise<string[]> {
  return (await git(args, options)).split("\0").filter(Boolean);
}

/** Like `gitValue`, but gives `undefined` when git prints nothing, whatever its exit code. */
export async function findGitValue(
  args: string[],
  options: GitOptions,
): Promise<string | undefined> {
  return (await tryGit(args, options)).stdout.trim() || undefined;
}

export function gitSetting(key: string, options: GitOptions): Promise<string | undefined> {
  return findGitValue(["config", "--get", key], options);
}
