import type { Environment } from "../base/environment.ts";
import { Failure } from "../base/errors.ts";
import { inheritedVariables, type ProgramResult, runProgram } from "../base/programs.ts";

export interface GitOptions {
  cwd: string;
  env: Environment;
  /** Extra variables for git. */
  variables?: Record<string, string>;
  input?: string;
}

/** Runs git with the user's own config, and gives its result whatever its exit code. */
export function tryGit(
  args: string[],
  { cwd, env, variables, input }: GitOptions,
): Promise<ProgramResult> {
  const fixed = { LC_ALL: "C", GIT_OPTIONAL_LOCKS: "0", GIT_TERMINAL_PROMPT: "0" };
  return runProgram("git", ["-c", "core.quotePath=false", "-c", "core.fsmonitor=false", ...args], {
    cwd,
    input,
    variables: { ...inheritedVariables(env), ...fixed, ...variables },
  });
}

/** Git's output. Any exit code but 0 is a failure. */
export async function git(args: string[], options: GitOptions): Promise<string> {
  const { code, stdout, stderr } = await tryGit(args, options);
  if (code === 0) return stdout;
  const name = args.find((word) => /^[a-z][a-z-]*$/.test(word));
  throw new Failure(`Cannot run git ${name} in "${options.cwd}": ${stderr.trim().split("\n")[0]}`);
}

/** Git's output when that is one value, such as an object's id. */
export async function gitValue(args: string[], options: GitOptions): Promise<string> {
  return (await git(args, options)).trim();
}

export async function gitLines(args: string[], options: GitOptions): Promise<string[]> {
  return (await git(args, options)).split("\n").filter(Boolean);
}
