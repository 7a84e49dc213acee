import { shellQuote } from "../claude/shell.ts";
import { parseConfig } from "../vault/config.ts";
import { parseObject } from "../vault/json.ts";
import { fillTemplate } from "../vault/template.ts";
import { CONFIG_FILE } from "../vault/workspace.ts";
import { COMMANDS, grantScript, permissionFlags, scriptOf } from "./grants.ts";
import { denoRun, RUNTIME, type Site } from "./wiring.ts";

export const LAUNCHER = "bin/vaultgate";

/** The `vaultgate` command of one workspace, as a shell script. */
export function launcherScript({ root, vault }: Site, config: string): string {
  const localMemory =
    parseConfig(parseObject(config, CONFIG_FILE), CONFIG_FILE).memory.storage === "local";
  const run = denoRun('"$install"');
  const spelling = {
    folders: (names: string[]): string => `"$(folders ${names.join(" ")})"`,
    deno: `"$install"/${RUNTIME}`,
  };
  const commands = Object.entries(COMMANDS);
  const groups = new Set(commands.flatMap(([name]) => /^(\w+):/.exec(name)?.[1] ?? []));
  const lines = commands.map(([name, { summary }]) => `  ${name.padEnd(17)}${summary}`);
  return fillTemplate("bin/vaultgate", {
    root: shellQuote(root),
    vault: shellQuote(vault),
    config: shellQuote(config.replaceAll("\n", "")),
    ask: `${run} ${grantScript('"$install"/')}`,
    both: localMemory ? '"vault state"' : '"vault state" | "memory state"',
    groups: [...groups].join(" | "),
    help: shellQuote(["Usage: vaultgate COMMAND [--help] [--json] ...", "", ...lines].join("\n")),
    commands: commands.map(([name, spec]) =>
      `${name}) exec ${run} ${permissionFlags(spec, spelling)} "$install"/${scriptOf(name)} "$@" ;;`
    ).join("\n"),
  });
}
