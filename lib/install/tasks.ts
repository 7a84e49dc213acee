import { COMMANDS, permissionFlags, scriptOf } from "./grants.ts";

/** The task in `deno.json` for each command. */
export function commandTasks(): Record<string, string> {
  const paths = (names: string[]): string =>
    `"$(deno run -q -P=read scripts/grant.ts ${names.join(" ")})"`;
  return Object.fromEntries(
    Object.entries(COMMANDS).map(([name, spec]) => {
      const run = `deno run -q --no-prompt ${permissionFlags(spec, paths)} ${scriptOf(name)}`;
      return [name, `deno task -q setup && ${run}`];
    }),
  );
}
