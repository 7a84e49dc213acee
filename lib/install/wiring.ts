// The hook commands for a settings file. The client lets an action through when a hook crashes,
// hangs or cannot start, so each command carries its own answer for that case.
import type { HookEvent } from "../claude/payload.ts";
import { encodeReply, failureReply } from "../claude/reply.ts";
import type { Handler, Hooks } from "../claude/settings.ts";
import { shellQuote } from "../claude/shell.ts";
import { INSTALL_FOLDER, STATE_FOLDER } from "../vault/workspace.ts";
import { HOOKS, type HookSpec, permissionFlags } from "./grants.ts";

export const RUNTIME = "runtime/deno";
export const DEADLINE = "runtime/deadline";
export const IMPORT_MAP = "import_map.json";
export const LAUNCHER_RULE = "Bash(vaultgate *)";

/** In seconds, as the client counts it. It outlasts the wait for a lock. */
const TIMEOUT = 30;
/** The client ignores `onFailure` on these events, so the command ends a hang itself, earlier. */
const SELF_TIMED: HookEvent[] = [
  "Stop",
  "SubagentStop",
  "TaskCompleted",
  "ConfigChange",
  "UserPromptExpansion",
];

export interface Site {
  root: string;
  vault: string;
  /** Whether the hooks go in the user's settings, and so must pass outside the workspace. */
  user: boolean;
}

/**
 * `deno run` for an installed script, given the install folder as a shell word. With no config and
 * no network, nothing in the user's repos or on a registry can break it. The larger young heap
 * spares a short script its one garbage collection, and eager compiling lets Deno cache all code.
 */
export function denoRun(install: string): string {
  return `${install}/${RUNTIME} run -q --no-config --no-lock --no-remote --no-npm ` +
    "--v8-flags=--min-semi-space-size=8,--no-lazy " +
    `--import-map ${install}/${IMPORT_MAP}`;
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
  spec: HookSpec,
  event: HookEvent,
  { root, vault, user }: Site,
): Handler {
  const install = shellQuote(`${root}/${INSTALL_FOLDER}`);
  const spelled = { vault: '"$v"', reviews: '"$r"', state: shellQuote(`${root}/${STATE_FOLDER}`) };
  const folders = (names: string[]): string =>
    names.map((each) => spelled[each as keyof typeof spelled]).join(",");
  const failure = failureReply(event, "Its script crashed, hung or could not start.", spec.lead);
  const answer = `printf '%s\\n' ${shellQuote(encodeReply(event, failure))}`;
  const command = [
    user &&
    `case "$(cd "$CLAUDE_PROJECT_DIR" && pwd -P)/" in ${
      shellQuote(`${root}/`)
    }*) ;; *) exit 0 ;; esac;`,
    event === "SessionStart" && `[ -z "$CLAUDE_ENV_FILE" ] || printf '%s\\n' ` +
      `${shellQuote(`export PATH=${install}/bin:"$PATH"`)} >> "$CLAUDE_ENV_FILE";`,
    spec.write?.includes("vault") && `v=${shellQuote(vault)}; [ -z "$VAULTGATE_VAULT" ] || ` +
      'v=$(cd "$VAULTGATE_VAULT" && pwd -P) || v=$VAULTGATE_VAULT;',
    // A grant names a real path, and either folder may be a symlink.
    spec.write?.includes("reviews") &&
    'r=$(cd "${CLAUDE_CONFIG_DIR:-$HOME/.claude}" 2>/dev/null && pwd -P)/plan-reviews; ' +
      '[ ! -d "$r" ] || r=$(cd "$r" && pwd -P);',
    SELF_TIMED.includes(event) && `${install}/${DEADLINE} ${TIMEOUT - 5}`,
    denoRun(install),
    `${permissionFlags(spec, { folders, deno: "" })}${hookMark(root)}${name}.ts ${
      shellQuote(root)
    }`,
    event === "PreToolUse" ? `|| { ${answer}; exit 2; }` : `|| ${answer}`,
  ].filter(Boolean).join(" ");
  return {
    type: "command",
    command,
    timeout: TIMEOUT,
    ...event === "PreToolUse" && { onFailure: "block" },
  };
}

export function wiring(site: Site): Hooks {
  const hooks: Hooks = {};
  for (const [name, spec] of Object.entries(HOOKS)) {
    for (const [event, matcher] of Object.entries(spec.on)) {
      const handler = handlerFor(name, spec, event as HookEvent, site);
      (hooks[event] ??= []).push({ ...matcher && { matcher }, hooks: [handler] });
    }
  }
  return hooks;
}

/** The permission rules that spare agents a prompt for vaultgate's commands and notes. */
export function allowRules({ root, vault }: Site): string[] {
  const pattern = (path: string): string =>
    path.replace(/[[\]*?\\]/g, "\\$&").replace(/[()\\]/g, "\\$&");
  return [
    LAUNCHER_RULE,
    `Read(/${pattern(vault)}/**)`,
    `Edit(/${pattern(vault)}/*/plans/**)`,
    `Read(/${pattern(root)}/${STATE_FOLDER}/packets/**)`,
  ];
}
