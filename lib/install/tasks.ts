import { COMMANDS, grantScript, permissionFlags, scriptOf } from "./grants.ts";

export interface Task {
  description: string;
  command: string;
  dependencies: string[];
}

/** The task in `deno.json` for each command. */
export function commandTasks(): Record<string, Task> {
  const ask = (names: string[]): string => `"$(deno run -q ${grantScript()} ${names.join(" ")})"`;
  return Object.fromEntries(
    Object.entries(COMMANDS).map(([name, spec]) => {
      const flags = permissionFlags(spec, { folders: ask, deno: ask(["deno"]) });
      const command = `deno run -q ${flags} ${scriptOf(name)}`;
      return [name, { description: spec.summary, command, dependencies: ["setup"] }];
    }),
  );
}
