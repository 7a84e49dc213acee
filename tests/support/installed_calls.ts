// Recognises the calls of an install's hooks and launcher that need no process of their own.
import { join, resolve } from "@std/path";
import { processEnvironment } from "../../lib/base/environment.ts";
import { readObject } from "../../lib/base/json.ts";
import { realTarget } from "../../lib/base/paths.ts";
import type { ProgramOptions, ProgramResult } from "../../lib/base/programs.ts";
import { readText } from "../../lib/base/read.ts";
import { parseShell } from "../../lib/claude/shell.ts";
import { grantPaths } from "../../lib/install/grant_paths.ts";
import { COMMAND_SETS, COMMANDS, HOOKS, scriptOf } from "../../lib/install/grants.ts";
import { runShell } from "../../lib/install/simulation/fire_hooks.ts";
import { ENV_FILE, GRANTS_FILE, ourHandlers, wiring } from "../../lib/install/wiring.ts";
import { STATE } from "../../lib/workspace/data_folder.ts";
import { type Permissions, runInProcess, type ScriptCall } from "./in_process.ts";
import { dataOf, usesSharedScripts } from "./shared_scripts.ts";

type Caller = Pick<ScriptCall, "cwd" | "variables" | "input">;
type PermissionSet = Permissions & { write?: string[] };

/** These start programs that outlive them, handle signals, or work on the install itself. */
const NEEDS_PROCESS = /^(check|plan:(run|fix)|action|init|uninstall|doctor|demo|package)$/;

const busy = new Set<string>();

/** Calls of one script that overlap need separate processes, or they could not race. */
function runUnlessBusy(call: ScriptCall): Promise<ProgramResult> | undefined {
  if (busy.has(call.script)) return;
  busy.add(call.script);
  return runInProcess(call).finally(() => busy.delete(call.script));
}

/** Does what the launcher would, or gives `undefined` if the command needs a process. */
export function tryCommand(
  root: string,
  [name, ...args]: string[],
  caller: Caller,
): Promise<ProgramResult> | undefined {
  if (!COMMANDS[name] || NEEDS_PROCESS.test(name) || !usesSharedScripts(root)) return;
  const { write = [], run, shell } = COMMANDS[name];
  const cwd = realTarget(caller.cwd);
  const variables: Caller["variables"] = {
    ...caller.variables,
    INIT_CWD: cwd,
    VAULTGATE_WORKSPACE: root,
  };
  const get = (name: string): string | undefined => variables[name] || undefined;
  const env = { ...processEnvironment(), cwd, home: get("HOME"), get };
  const permissions: Permissions = {
    write: write === "anywhere" || grantPaths(write, env).split(","),
    run: shell ?? run,
    env: shell ?? COMMAND_SETS[run ? "run" : "read"].env,
  };
  return runUnlessBusy({ ...caller, script: scriptOf(name), args, cwd, variables, permissions });
}

/** Does what a hook's command would, if it is as `init` wrote it. */
function tryHook(root: string, line: string, caller: Caller): Promise<ProgramResult> | undefined {
  const name = /\/hooks\/(\w+)\.ts/.exec(line)?.[1];
  const { variables } = caller;
  if (!name || variables.VAULTGATE_VAULT || !usesSharedScripts(root)) return;
  const data = dataOf(root);
  const stock = ourHandlers({ hooks: wiring({ root, data, user: false }) });
  if (!stock.some(({ handler }) => handler.command === line)) return;
  const { set } = HOOKS[name];
  const sets = readObject(join(data, GRANTS_FILE))!.permissions as Record<string, PermissionSet>;
  const home = variables.CLAUDE_CONFIG_DIR ?? `${variables.HOME}/.claude`;
  const write = set === "panel" ? [realTarget(`${home}/plan-reviews`), STATE] : sets[set].write;
  const permissions = { ...sets[set], write: write?.map((path) => resolve(data, path)) };
  const result = runUnlessBusy({
    ...caller,
    script: `hooks/${name}.ts`,
    args: [root],
    permissions,
  });
  if (result && name === "session_start") {
    const text = readText(join(data, ENV_FILE)) ?? "";
    Deno.writeTextFileSync(variables.CLAUDE_ENV_FILE, text, { append: true });
  }
  return result;
}

/** The same for an agent's shell line that is one vaultgate command, with nothing to expand. */
function tryAgentsLine(
  root: string,
  line: string,
  caller: Caller,
): Promise<ProgramResult> | undefined {
  const prelude = `${readText(join(dataOf(root), ENV_FILE))}\n`;
  const command = line.slice(prelude.length);
  if (!line.startsWith(prelude) || !/^vaultgate [^$`*?~<>|&;\n]*$/.test(command)) return;
  return tryCommand(root, parseShell(command)[0].words.slice(1), caller);
}

/** Gives a `runShell` for the sessions of the workspace at `root`. */
export function shellFor(root: string): typeof runShell {
  return (line: string, options: ProgramOptions) => {
    const caller = { ...options, cwd: options.cwd! };
    return tryHook(root, line, caller) ?? tryAgentsLine(root, line, caller) ??
      runShell(line, options);
  };
}
