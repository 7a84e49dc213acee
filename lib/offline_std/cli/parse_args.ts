// Adapter: the part of `@std/cli/parse-args` that vaultgate uses, over minimist.
// deno-lint-ignore no-import-prefix
import minimist from "npm:minimist@1.2.8";

export interface ParseOptions {
  boolean: string[];
  string: string[];
  collect: string[];
}

/** Parses flags. A flag in `collect` is always a list. */
export function parseArgs(args: string[], options: ParseOptions): Record<string, unknown> {
  // minimist reads `--no-x` as x=false, and `@std` does so only for a flag that is marked negatable.
  const parsed = minimist(args.map((word) => word.replace(/^--no-[\w-]+$/, "$&=true")), options);
  for (const name of options.collect) parsed[name] = [parsed[name] ?? []].flat();
  return parsed;
}
