// What `doctor` asks of a shell, since it may itself write only in its temporary folder.
import type { Environment } from "../../base/environment.ts";
import { inheritedVariables, runProgram } from "../../base/programs.ts";

/** The lines that a shell script prints. `input` is its standard input, a line each. */
async function ask(
  env: Environment,
  script: string,
  input: string[],
  cwd = "/",
): Promise<string[]> {
  const options = { cwd, variables: inheritedVariables(env), input: `${input.join("\n")}\n` };
  const each = `while IFS= read -r each; do ${script}; done`;
  return (await runProgram("sh", ["-c", each], options)).stdout.split("\n").filter(Boolean);
}

/** Those of the paths that exist and cannot be written, by their mode, owner or mount. */
export function findReadOnly(env: Environment, paths: string[]): Promise<string[]> {
  return ask(env, `[ ! -e "$each" ] || [ -w "$each" ] || printf '%s\\n' "$each"`, paths);
}

/** Whether a shell in `cwd` finds the program. */
export async function isProgram(env: Environment, name: string, cwd?: string): Promise<boolean> {
  return (await ask(env, 'command -v -- "$each"', [name], cwd)).length > 0;
}

/** The bytes that are free on a folder's disk. */
export async function freeSpace(env: Environment, folder: string): Promise<number> {
  const [, row] = await ask(env, 'df -Pk "$each"', [folder]);
  return Number(/(\d+) +\d+%/.exec(row)?.[1]) * 1024;
}

/** Removes a folder that the hooks made for the probe. */
export async function removeLeftover(env: Environment, folder: string): Promise<void> {
  await ask(env, 'rm -rf "$each"', [folder]);
}
