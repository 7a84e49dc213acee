// The hook commands for a settings file. The client lets an action through when a hook crashes,
// hangs or cannot start, so each command carries its own answer for that case.
import { basename } from "@std/path/posix/basename";
import type { JsonObject } from "../base/json.ts";
import { failureReply } from "../claude/reply.ts";
import type { Handler, Hooks } from "../claude/settings.ts";
import { shellQuote } from "../claude/shell.ts";
import { memoryFolder } from "../knowledge/records/layout.ts";
import { PLANS } from "../plans/notes/files.ts";
import {
  INSTALL_FOLDER,
  RULES_FILE,
  STATE_FOLDER,
  type Workspace,
} from "../workspace/workspace.ts";
import {
  COMMAND_SETS,
  type Folder,
  type Grant,
  HOOK_SETS,
  HOOKS,
  type HookSpec,
} from "./grants.ts";

export const LAUNCHER = "bin/vaultgate";
export const RUNTIME = "runtime/deno";
export const DEADLINE = "runtime/deadline";
export const WRITABLE = "runtime/writable";
export const ENV_FILE = "runtime/env.sh";
export const DENO_CONFIG = "deno.json";
export const IMPORT_MAP = "import_map.json";
export const LAUNCHER_RULE = "Bash(vaultgate *)";

/** In seconds, as the client counts it. It outlasts the wait for a lock. */
const TIMEOUT = 30;
/** The client ignores `onFailure` on these events, so the command ends a hang itself, earlier. */
const SELF_TIMED: string[] = [
  "Stop",
  "SubagentStop",
  "TaskCompleted",
  "ConfigChange",
  "UserPromptExpansion",
];

export interface Install {
  root: string;
  vault: string;
  /** Whether the hooks go in the user's settings, and so must pass outside the workspace. */
  user: boolean;
}

/** An install's `deno.json`. Its paths are from the install's folder. */
export function denoConfig({ vault }: Install): JsonObject {
  const folders: Partial<Record<Folder, string>> = { vault, state: basename(STATE_FOLDER) };
  const sets = Object.entries<Grant>(HOOK_SETS).map(([name, { write, run }]) => {
    const paths = Array.isArray(write) ? write.flatMap((each) => folders[each] ?? []) : undefined;
    return [name, { ...COMMAND_SETS[run ? "run" : "read"], write: paths }];
  });
  return {
    // Without this, Deno reads the config files of the folders above, which may be broken.
    workspace: [],
    // Without this, Deno reads all that is behind an `import()` at the start, even if it never runs.
    unstable: ["lazy-dynamic-imports"],
    lock: false,
    nodeModulesDir: "none",
    importMap: IMPORT_MAP,
    permissions: { ...COMMAND_SETS, ...Object.fromEntries(sets) },
  };
}

/**
 * `deno run` for an installed script. The shell variable `d` holds the install's folder. Compiling
 * every function at once puts them all in Deno's code cache. A larger young heap spares a short
 * script its one garbage collection, which is worth the longer command for one that runs often.
 */
export function denoRun({ often }: { often: boolean }): string {
  const flags = often ? "--no-lazy,--min-semi-space-size=8" : "--no-lazy";
  return `"$d/${RUNTIME}" run -q -c "$d/${DENO_CONFIG}" --v8-flags=${flags}`;
}

/** The words that only this workspace's hook commands hold. */
export function hookMark(root: string): string {
  return ` ${shellQuote(`${root}/${INSTALL_FOLDER}`)}/hooks/`;
}

/** Whether the handler is vaultgate's, for any workspace. */
export function isOurs(handler: Handler): boolean {
  return /\/\.claude\/vaultgate'?\/hooks\//.test(String(handler.command));
}

function handlerFor(
  name: string,
  { set, lead }: HookSpec,
  event: string,
  { root, user }: Install,
): Handler {
  const writable = (folder: Folder): string => `-W="$("$d/${WRITABLE}" ${folder})"`;
  // This form of refusal is the shortest, and every event obeys it.
  const { refuse: reason, notice } = failureReply(event, "It crashed.", lead);
  const failure = reason ? { decision: "block", reason } : { systemMessage: notice };
  const answer = `echo ${shellQuote(JSON.stringify(failure))}`;
  const command = [
    user &&
    `case "$(cd "$CLAUDE_PROJECT_DIR" && pwd -P)/" in ${
      shellQuote(`${root}/`)
    }*) ;; *) exit 0 ;; esac;`,
    `d=${shellQuote(`${root}/${INSTALL_FOLDER}`)};`,

    name === "session_start" && `cat "$d/${ENV_FILE}" >>"\${CLAUDE_ENV_FILE:-/dev/null}";`,
    SELF_TIMED.includes(event) && `"$d/${DEADLINE}" ${TIMEOUT - 5}`,
    `${denoRun({ often: event.includes("ToolUse") && set !== "panel" })} -P=${set}`,
    // A set expands no variables, so a folder that depends on one is granted by a flag.
    set === "write" && `\${VAULTGATE_VAULT:+${writable("vault")}}`,
    set === "panel" && writable("reviews"),
    `${hookMark(root).trim()}${name}.ts ${shellQuote(root)}`,
    event === "PreToolUse" ? `|| { ${answer}; exit 2; }` : `|| ${answer}`,
  ].filter(Boolean).join(" ");
  return {
    type: "command",
    command,
    timeout: TIMEOUT,
    ...event === "PreToolUse" && { onFailure: "block" },
  };
}

export function wiring(target: Install): Hooks {
  const hooks: Hooks = {};
  for (const [name, spec] of Object.entries(HOOKS)) {
    for (const [event, matcher] of Object.entries(spec.on)) {
      const handler = handlerFor(name, spec, event, target);
      (hooks[event] ??= []).push({ ...matcher && { matcher }, hooks: [handler] });
    }
  }
  return hooks;
}

/**
 * The `claudeMdExcludes` entry that keeps the rules, and any worktree's copy, from subagents. In the
 * user's settings it must spare other workspaces, whose hooks may not give the rules.
 */
export function rulesPattern({ root, user }: Pick<Install, "root" | "user">): string {
  // The client honours no backslash in a pattern, so a wildcard stands for each special character.
  const folder = user ? `${root.replace(/[[\]{}()*!+|"]/g, "?")}/` : "";
  return `${folder}**/${RULES_FILE}`;
}

/** The permission rules that spare agents a prompt for vaultgate's commands and notes. */
export function allowRules({ root, vault }: Install): string[] {
  const pattern = (path: string): string =>
    path.replace(/[[\]*?\\]/g, "\\$&").replace(/[()\\]/g, "\\$&");
  return [
    LAUNCHER_RULE,
    `Read(/${pattern(vault)}/**)`,
    `Edit(/${pattern(vault)}/*/${PLANS}/**)`,
    `Read(/${pattern(root)}/${STATE_FOLDER}/packets/**)`,
  ];
}

export function launcherOf(root: string): string {
  return `${root}/${INSTALL_FOLDER}/${LAUNCHER}`;
}

/** The command for the `statusLine` setting. */
export function statusCommand(root: string): string {
  return `${shellQuote(launcherOf(root))} statusline`;
}

/**
 * The folders that vaultgate's commands write. The client's sandbox allows only the folder where it
 * started, and that may be a worktree or a subfolder, so those inside the workspace are named too.
 */
export function writtenFolders(workspace: Workspace): string[] {
  const memory = workspace.config.memory.storage === "local" ? [memoryFolder(workspace)] : [];
  return [workspace.vault, workspace.state, ...memory];
}
