// The hook commands for a settings file. The client lets an action through when a hook crashes,
// hangs or cannot start, so each command carries its own answer for that case.
import type { JsonObject } from "../base/json.ts";
import { failureReply } from "../claude/reply.ts";
import { type EventHandler, type Handler, handlersOf, type Hooks } from "../claude/settings.ts";
import { shellQuote } from "../claude/shell.ts";
import { memoryFolder } from "../knowledge/records/layout.ts";
import { PLANS } from "../plans/notes/files.ts";
import { INSTALL_FOLDER, STATE } from "../workspace/data_folder.ts";
import { RULES_FILE, type Workspace } from "../workspace/workspace.ts";
import { COMMAND_SETS, type Folder, type Grant, HOOK_SETS, HOOKS } from "./grants.ts";

export const LAUNCHER = "bin/vaultgate";

// These are in each installed version.
export const RUNTIME = "deno";
export const DEADLINE = "deadline";
export const WRITABLE = "writable";
export const IMPORT_MAP = "map.json";

// These are in a workspace's data folder.
/** The link to its version. Hook commands go through it, so an upgrade need not change them. */
export const CURRENT = "current";
export const ENV_FILE = "env.sh";
export const SCOPE = "scope";
/** Deno's config. Under its usual name, Deno would apply it to the projects in the worktrees. */
export const GRANTS_FILE = "grants.json";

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
  /** The workspace's data folder. */
  data: string;
  vault: string;
  repos: string[];
}

/** With `user`, the hooks go in the user's settings, and so must pass outside the workspace. */
type HookTarget = Pick<Install, "root" | "data"> & { user: boolean };

/** What Deno needs in order to run an installed version, whichever folders are above it. */
export const VERSION_CONFIG: JsonObject = {
  // Without this, Deno reads the config files of the folders above, which may be broken.
  workspace: [],
  // Without this, Deno reads all that is behind an `import()` at the start, even if it never runs.
  unstable: ["lazy-dynamic-imports"],
  lock: false,
  nodeModulesDir: "none",
};

/** A workspace's config for Deno. Its paths are from the data folder. */
export function denoConfig(vault: string): JsonObject {
  const folders: Partial<Record<Folder, string>> = { vault, state: STATE };
  const sets = Object.entries<Grant>(HOOK_SETS).map(([name, { write, run }]) => {
    const paths = Array.isArray(write) ? write.flatMap((each) => folders[each] ?? []) : undefined;
    return [name, { ...COMMAND_SETS[run ? "run" : "read"], write: paths }];
  });
  return {
    ...VERSION_CONFIG,
    permissions: { ...COMMAND_SETS, ...Object.fromEntries(sets) },
  };
}

/** A larger young heap spares a short script its one garbage collection. */
export const LARGE_HEAP = "--min-semi-space-size=8";
/** A hook ends before V8's helper threads have repaid their start. */
const ONE_THREAD = "--single-threaded";

/**
 * `deno run` for an installed script. The shell variable `w` holds the workspace's data folder, and
 * `d` its version. Compiling every function at once puts them all in Deno's code cache. If the config
 * named the import map, Deno would look for another config above each of its targets.
 */
export function denoRun(...v8Flags: string[]): string {
  const files = `-c "$w/${GRANTS_FILE}" --import-map "$d/${IMPORT_MAP}"`;
  return `"$d/${RUNTIME}" run -q ${files} --v8-flags=${["--no-lazy", ...v8Flags]}`;
}

/** Whether the handler is vaultgate's, for any workspace. Earlier versions ran from the workspace. */
export function isOurs({ command }: JsonObject): boolean {
  return /(\/\.claude\/vaultgate'?\/hooks\/|"\$d"\/hooks\/.*vaultgate)/.test(String(command));
}

export function ourHandlers(settings: JsonObject): EventHandler[] {
  return handlersOf(settings.hooks).filter(({ handler }) => isOurs(handler));
}

/** Whether the handler is vaultgate's, for the workspace at `root`. */
export function isHookOf(root: string, handler: JsonObject): boolean {
  return isOurs(handler) && String(handler.command).includes(`.ts ${shellQuote(root)} `);
}

function handlerFor(name: string, event: string, { root, data, user }: HookTarget): Handler {
  const { set, lead } = HOOKS[name];
  const writable = (folder: Folder): string => `-W="$("$d/${WRITABLE}" ${folder})"`;
  // This form of refusal is the shortest, and every event obeys it.
  const { refuse: reason, notice } = failureReply(event, "It crashed.", lead);
  const failure = reason ? { decision: "block", reason } : { systemMessage: notice };
  const answer = `echo ${shellQuote(JSON.stringify(failure))}`;
  // These savings make a command longer, which is worth it only where a hook runs often.
  const isFrequent = set === "guard" || ["PostToolUse", "UserPromptSubmit"].includes(event);
  const askScope = `"$w/${SCOPE}" || exit 0;`;
  const askIfOutside = `case $CLAUDE_PROJECT_DIR/ in ${
    shellQuote(`${root}/`)
  }*);; *) ${askScope} esac;`;
  const command = [
    `w=${shellQuote(data)}; d=$w/${CURRENT};`,
    user && (isFrequent ? askIfOutside : askScope),
    name === "session_start" && `cat "$w/${ENV_FILE}" >>"\${CLAUDE_ENV_FILE:-/dev/null}";`,
    SELF_TIMED.includes(event) && `"$d/${DEADLINE}" ${TIMEOUT - 5}`,
    `${denoRun(ONE_THREAD, ...isFrequent ? [LARGE_HEAP] : [])} -P=${set}`,
    // A set expands no variables, so a folder that depends on one is granted by a flag.
    set === "write" && `\${VAULTGATE_VAULT:+${writable("vault")}}`,
    set === "panel" && writable("reviews"),
    `"$d"/hooks/${name}.ts ${shellQuote(root)}`,
    event === "PreToolUse" ? `|| { ${answer}; exit 2; }` : `|| ${answer}`,
  ].filter(Boolean).join(" ");
  return {
    type: "command",
    command,
    timeout: TIMEOUT,
    ...event === "PreToolUse" && { onFailure: "block" },
  };
}

export function wiring(target: HookTarget): Hooks {
  const hooks: Hooks = {};
  for (const [name, spec] of Object.entries(HOOKS)) {
    for (const [event, matcher] of Object.entries(spec.on)) {
      const handler = handlerFor(name, event, target);
      (hooks[event] ??= []).push({ ...matcher && { matcher }, hooks: [handler] });
    }
  }
  return hooks;
}

/**
 * The `claudeMdExcludes` entry that keeps the rules, and any worktree's copy, from subagents. In the
 * user's settings it must spare other workspaces, whose hooks may not give the rules.
 */
export function rulesPattern({ root, user }: Omit<HookTarget, "data">): string {
  // The client honours no backslash in a pattern, so a wildcard stands for each special character.
  const folder = user ? `${root.replace(/[[\]{}()*!+|"]/g, "?")}/` : "";
  return `${folder}**/${RULES_FILE}`;
}

/** The permission rules that spare agents a prompt for vaultgate's commands and notes. */
export function allowRules({ data, vault }: Install): string[] {
  const pattern = (path: string): string =>
    path.replace(/[[\]*?\\]/g, "\\$&").replace(/[()\\]/g, "\\$&");
  return [
    LAUNCHER_RULE,
    `Read(/${pattern(vault)}/**)`,
    `Edit(/${pattern(vault)}/*/${PLANS}/**)`,
    `Read(/${pattern(data)}/${STATE}/packets/**)`,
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
  return [workspace.vault, workspace.state, workspace.worktrees, ...memory];
}
