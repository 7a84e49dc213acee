import { COMMANDS, permissionFlags, scriptOf } from "./grants.ts";

/** The task in `deno.json` for each command. */
export function commandTasks(): Record<string, string> {
  const paths = (names: string[]): string =>
    `"$(deno run -q -P=read scripts/grant.ts ${names.join(" ")})"`;
  return Object.fromEntries(
    Object.entries(COMMANDS).map(([name, spec]) => {
      const run = `deno run -q --no-prompt ${permissionFlags(spec, paths)} ${scriptOf(name)}`;
      // In a checkout, `check` is the task that formats, lints and type-checks.
      return [name === "check" ? "check:run" : name, `deno task -q setup && ${run}`];
    }),
  );
}
