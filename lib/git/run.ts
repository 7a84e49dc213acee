import { type Environment, passOn } from "../vault/environment.ts";
import { Failure } from "../vault/failure.ts";

export interface GitOptions {
  cwd: string;
  env: Environment;
  /** Extra variables for git. */
  variables?: Record<string, string>;
  input?: string;
}

export interface GitResult {
  code: number;
  stdout: string;
  stderr: string;
}

/**
 * Runs git. The environment is cleared, because Deno refuses to start a program while a variable
 * such as LD_LIBRARY_PATH is set, and an inherited GIT_DIR would point at another repo.
 */
export async function tryGit(args: string[], options: GitOptions): Promise<GitResult> {
  const { cwd, env, variables, input } = options;
  const child = new Deno.Command("git", {
    args: ["-c", "core.quotePath=false", "-c", "core.fsmonitor=false", ...args],
    cwd,
    clearEnv: true,
    env: {
      ...passOn(env, ["HOME", "PATH", "XDG_CONFIG_HOME"]),
      LC_ALL: "C",
      GIT_OPTIONAL_LOCKS: "0",
      GIT_TERMINAL_PROMPT: "0",
      ...variables,
    },
    stdin: input === undefined ? "null" : "piped",
    stdout: "piped",
    stderr: "piped",
  }).spawn();
  const [{ code, stdout, stderr }] = await Promise.all([
    child.output(),
    // If git stops reading, its exit code and stderr say why.
    input !== undefined && new Blob([input]).stream().pipeTo(child.stdin).catch(() => false),
  ]);
  const decoder = new TextDecoder();
  return { code, stdout: decoder.decode(stdout), stderr: decoder.decode(stderr) };
}

/** Git's output. Any exit code but 0 is a failure. */
export async function git(args: string[], options: GitOptions): Promise<string> {
  const { code, stdout, stderr } = await tryGit(args, options);
  if (code === 0) return stdout;
  const name = args.find((word) => /^[a-z][a-z-]*$/.test(word));
  throw new Failure(`Cannot run git ${name} in "${options.cwd}": ${stderr.trim().split("\n")[0]}`);
}

export async function gitLines(args: string[], options: GitOptions): Promise<string[]> {
  return (await git(args, options)).split("\n").filter(Boolean);
}
