// Adds vaultgate to a settings file, and takes it out again. All else in the file stays.
import { Failure } from "../../base/errors.ts";
import {
  asObject,
  asText,
  isObject,
  type JsonObject,
  parseObject,
  tryObject,
} from "../../base/json.ts";
import { CONFIG_LIMIT } from "../../base/read.ts";
import { lineEnding } from "../../base/text.ts";
import { type Handler, handlersOf, type Hooks } from "../../claude/settings.ts";
import { settingsFault } from "../../claude/settings_schema.ts";
import type { Manifest } from "../../workspace/manifest.ts";
import { Edits } from "./edits.ts";
import { isOurs, LAUNCHER_RULE } from "../wiring.ts";

export const TASK_TOOLS = "CLAUDE_CODE_ENABLE_TODO_TOOLS";

const ALLOW = ["permissions", "allow"];
const EXCLUDES = ["claudeMdExcludes"];
const ALLOW_WRITE = ["sandbox", "filesystem", "allowWrite"];

/** The command of a file's status line. It is empty when there is none. */
export function statusCommandIn(settings: JsonObject | undefined): string {
  return asText(asObject(settings?.statusLine).command);
}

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

/** Takes `ours` out of the list at a dotted key, with each object that this leaves empty. */
function removeFromList(
  object: JsonObject,
  [key, ...rest]: string[],
  ours: string[],
  original: unknown,
): void {
  const value = object[key];
  if (Array.isArray(value)) object[key] = value.filter((each) => !ours.includes(each));
  else if (isObject(value) && rest.length) {
    removeFromList(value, rest, ours, asObject(original)[key]);
  }
  tidy(object, key, original);
}

/** Adds to the list at a dotted key. Gives the entries that were not there. */
function addToList(object: JsonObject, [key, ...rest]: string[], wanted: string[]): string[] {
  if (rest.length) return addToList((object[key] ??= {}) as JsonObject, rest, wanted);
  const list = (object[key] ??= []) as string[];
  const added = wanted.filter((each) => !list.includes(each));
  list.push(...added);
  return added;
}

/** Which parts of a settings file are this workspace's. */
interface Ours {
  hook(handler: Handler): boolean;
  statusCommands: string[];
  excludes: string[];
  /** What the manifest lists, if it speaks of this file. */
  added?: Pick<Manifest, "allow" | "allowWrite" | "taskTools" | "originals">;
}

/** Takes out what is ours. If nothing else changed, the old bytes return. */
export function removeFromSettings(
  edits: Edits,
  path: string,
  { hook, statusCommands, excludes, added }: Ours,
): void {
  const settings = readSettings(edits, path);
  const before = JSON.stringify(settings);
  const originalText = added?.originals[edits.key(path)];
  const original = tryObject(originalText ?? "") ?? {};
  removeHooks(settings, hook, original);
  if (statusCommands.includes(statusCommandIn(settings))) delete settings.statusLine;
  removeFromList(settings, EXCLUDES, excludes, original);
  // Another workspace's hooks in the user's settings still need the rule and the task tools.
  const shared = ourHandlers(settings).length > 0;
  const { env } = settings;
  if (added) {
    const rules = added.allow.filter((rule) => !(shared && rule === LAUNCHER_RULE));
    removeFromList(settings, ALLOW, rules, original);
    if (added.allowWrite) removeFromList(settings, ALLOW_WRITE, added.allowWrite, original);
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

interface Additions {
  hooks: Hooks;
  allow: string[];
  allowWrite: string[];
  exclude: string;
  taskTools: boolean;
  statusCommand?: string;
}

/** Gives the list entries that are ours, since the user did not have them already. */
export function addToSettings(
  edits: Edits,
  path: string,
  { hooks, allow, allowWrite, exclude, taskTools, statusCommand }: Additions,
): Pick<Manifest, "allow" | "allowWrite"> {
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
  const rules = addToList(settings, ALLOW, allow);
  const folders = addToList(settings, ALLOW_WRITE, allowWrite);
  addToList(settings, EXCLUDES, [exclude]);
  if (statusCommand) settings.statusLine = { type: "command", command: statusCommand };
  if (taskTools) ((settings.env ??= {}) as JsonObject)[TASK_TOOLS] = "1";
  edits.set(path, formatLike(settings, edits.read(path)));
  return { allow: shared ? [...new Set([...rules, LAUNCHER_RULE])] : rules, allowWrite: folders };
}
