// The `vaultgate` command of one workspace, as a shell script.
import { shellQuote } from "../../claude/shell.ts";
import type { Config } from "../../workspace/config.ts";
import { VERSION } from "../../workspace/source.ts";
import { fillTemplate } from "../../workspace/template.ts";
import { CONFIG_FILE } from "../../workspace/workspace.ts";
import { COMMAND_GROUPS, COMMANDS, permissionFlags, scriptOf } from "../grants.ts";
import { denoRun, type Install, LARGE_HEAP } from "../wiring.ts";
import type { Edits } from "./edits.ts";

function helpText(): string {
  const titles = Object.keys(COMMAND_GROUPS);
  const groups = Map.groupBy(
    Object.keys(COMMANDS),
    (name) => titles.find((title) => COMMAND_GROUPS[title].test(name)),
  );
  const listGroup = (title: string): string[] =>
    groups.get(title)!.map((name) => `  ${name.padEnd(17)}${COMMANDS[name].summary}`);
  return [
    "Usage: vaultgate COMMAND [--help] [--json] ...",
    "       vaultgate --version",
    "",
    'Start with: vaultgate plan:run --watch --budget 20 --request "WHAT YOU WANT"',
    ...titles.flatMap((title) => ["", `${title}:`, ...listGroup(title)]),
  ].join("\n");
}

export function launcherScript(
  edits: Edits,
  { root, data, vault }: Install,
  config: Config,
): string {
  const run = `${denoRun(LARGE_HEAP)} --no-prompt`;
  const paths = (names: string[]): string => `"$(folders ${names.join(" ")})"`;
  const commands = Object.entries(COMMANDS);
  const groups = new Set(commands.flatMap(([name]) => /^(\w+):/.exec(name)?.[1] ?? []));
  return fillTemplate("bin/vaultgate", {
    version: VERSION,
    root: shellQuote(root),
    data: shellQuote(data),
    vault: shellQuote(vault),
    config: shellQuote(edits.read(edits.path(CONFIG_FILE))!.replaceAll("\n", "")),
    ask: `${run} -P=read "$d/scripts/grant.ts"`,
    both: config.memory.storage === "local" ? '"vault state"' : '"vault state" | "memory state"',
    groups: [...groups].join(" | "),
    help: shellQuote(helpText()),
    commands: commands.map(([name, spec]) =>
      `${name}) exec ${run} ${permissionFlags(spec, paths)} "$d/${scriptOf(name)}" "$@" ;;`
    ).join("\n"),
  });
}
