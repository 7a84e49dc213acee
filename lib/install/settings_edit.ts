// Adds vaultgate to a settings file, and takes it out again. All else in the file stays.
import { Failure } from "../base/errors.ts";
import { isObject, type JsonObject, parseObject, tryObject } from "../base/json.ts";
import { CONFIG_LIMIT } from "../base/read.ts";
import { lineEnding } from "../base/text.ts";
import { type Handler, handlersOf, type Hooks } from "../claude/settings.ts";
import { settingsFault } from "../claude/settings_schema.ts";
import type { Manifest } from "../workspace/manifest.ts";
import { Edits } from "./edits.ts";
import { isOurs, LAUNCHER_RULE } from "./wiring.ts";

export const TASK_TOOLS = "CLAUDE_CODE_ENABLE_TODO_TOOLS";

/** A settings file as it stands. An empty file is an empty object. */
export function readSettings(edits: Edits, path: string): JsonObject {
  return parseObject(edits.read(path, CONFIG_LIMIT)?.trim() || "{}", path);
}

/** The handlers in a settings file that any install of vaultgate put there. */
export function ourHandlers(settings: JsonObject | undefined): ReturnType<typeof handlersOf> {
  return handlersOf(settings?.hooks).filter(({ handler }) => isOurs(handler));
}

/** JSON laid out like the text that it replaces. */
export function formatLike(value: JsonObject, old = ""): string {
  const indent = /^[ \t]+(?=")/m.exec(old)?.[0] ?? "  ";
  return `${JSON.stringify(value, null, indent)}\n`.replaceAll("\n", lineEnding(old));
}

/** Deletes `key` if it is now empty, unless the user's own file had it. */
function tidy(object: JsonObject, key: string, original: unknown): void {
  const value = object[key];
  const empty = typeof value === "object" && value !== null && !Object.keys(value).length;
  if (empty && !(isObject(original) && key in original)) delete object[key];
}

function removeHooks(
  settings: JsonObject,
  chosen: (handler: Handler) => boolean,
  original: JsonObject,
): void {
  const { hooks } = settings;
  if (!isObject(hooks)) return;
  const found = handlersOf(hooks).filter(({ handler }) => chosen(handler));
  for (const event of new Set(found.map((each) => each.event))) {
    hooks[event] = (hooks[event] as unknown[]).filter((group) => {
      if (!isObject(group) || !Array.isArray(group.hooks) || !group.hooks.length) return true;
      const kept = group.hooks.filter((each) => !(isObject(each) && chosen(each as Handler)));
      group.hooks = kept;
      return kept.length > 0;
    });
    tidy(hooks, event, original.hooks);
  }
  tidy(settings, "hooks", original);
}

/** Takes out the `chosen` hooks and what `added` lists. If nothing else changed, the old bytes return. */
export function removeFromSettings(
  edits: Edits,
  path: string,
  chosen: (handler: Handler) => boolean,
  added: Pick<Manifest, "allow" | "taskTools" | "originals"> | undefined,
): void {
  const settings = readSettings(edits, path);
  const before = JSON.stringify(settings);
  const originalText = added?.originals[edits.key(path)];
  const original = tryObject(originalText ?? "") ?? {};
  removeHooks(settings, chosen, original);
  // Another workspace's hooks in the user's settings still need the rule and the task tools.
  const shared = ourHandlers(settings).length > 0;
  const { permissions, env } = settings;
  if (added && isObject(permissions) && Array.isArray(permissions.allow)) {
    permissions.allow = permissions.allow.filter((rule) =>
      !added.allow.includes(rule) || (shared && rule === LAUNCHER_RULE)
    );
    tidy(permissions, "allow", original.permissions);
    tidy(settings, "permissions", original);
  }
  if (added?.taskTools && !shared && isObject(env) && env[TASK_TOOLS] === "1") {
    delete env[TASK_TOOLS];
    tidy(settings, "env", original);
  }
  const after = JSON.stringify(settings);
  if (after === before) return;
  const restored = originalText !== undefined && after === JSON.stringify(original);
  edits.set(path, restored ? originalText : formatLike(settings, edits.read(path)));
}

/** Adds the hooks and the rules, and the task tools if `taskTools`. Gives the rules that are ours. */
export function addToSettings(
  edits: Edits,
  path: string,
  hooks: Hooks,
  rules: string[],
  taskTools: boolean,
): string[] {
  const settings = readSettings(edits, path);
  const fault = settingsFault(settings);
  if (fault) {
    throw new Failure(
      `Cannot install into "${path}": ${fault}, so Claude Code would ignore the file. Mend it first.`,
    );
  }
  const shared = ourHandlers(settings).length > 0;
  const events = (settings.hooks ??= {}) as Hooks;
  for (const [event, groups] of Object.entries(hooks)) (events[event] ??= []).push(...groups);
  const allow = (((settings.permissions ??= {}) as JsonObject).allow ??= []) as string[];
  const added = rules.filter((rule) => !allow.includes(rule));
  allow.push(...added);
  if (taskTools) ((settings.env ??= {}) as JsonObject)[TASK_TOOLS] = "1";
  edits.set(path, formatLike(settings, edits.read(path)));
  return shared ? [...new Set([...added, LAUNCHER_RULE])] : added;
}
