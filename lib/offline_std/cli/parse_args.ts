// Adapter: the part of `@std/cli/parse-args` that vaultgate uses, over minimist.
// deno-lint-ignore no-import-prefix
import minimist from "npm:minimist@1.2.8";

export interface ParseOptions {
  boolean: string[];
  string: string[];
  collect: string[];
}

/** Parses flags. A flag in `collect` is always a list; any other keeps its last value. */
export function parseArgs(
  args: string[],
  options: ParseOptions,
): { _: (string | number)[]; [flag: string]: unknown } {
  const parsed = minimist(args, { boolean: options.boolean, string: options.string });
  for (const name of options.string) {
    const values = [parsed[name] ?? []].flat();
    parsed[name] = options.collect.includes(name) ? values : values.at(-1);
  }
  return parsed;
}
