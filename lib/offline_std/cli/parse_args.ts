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
  const parsed = minimist(args, options);
  for (const name of options.collect) parsed[name] = [parsed[name] ?? []].flat();
  return parsed;
}
