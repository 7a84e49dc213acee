// Adds vaultgate to a settings file, and takes it out again. All else in the file stays.
import type { Environment } from "../../base/environment.ts";
import { Failure } from "../../base/errors.ts";
import {
  asObject,
  asText,
  isObject,
  type JsonObject,
  parseObject,
  tryObject,
} from "../../base/json.ts";
import { CONFIG_LIMIT, statOf } from "../../base/read.ts";
import { lineEnding } from "../../base/text.ts";
import {
  type EventHandler,
  type Handler,
  handlersOf,
  type Hooks,
  settingsFiles,
} from "../../claude/settings.ts";
import { settingsFault } from "../../claude/settings_schema.ts";
import { type Manifest, MANIFEST_FILE } from "../../workspace/manifest.ts";
import {
  allowRules,
  type Install,
  isHookOf,
  isOurs,
  LAUNCHER_RULE,
  rulesPattern,
  statusCommand,
  wiring,
} from "../wiring.ts";
import type { Edits } from "./edits.ts";
import { readRepoFile } from "./suggest_checks.ts";

export const TASK_TOOLS = "CLAUDE_CODE_ENABLE_TODO_TOOLS";

const LINE_WIDTH = 80;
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
export function ourHandlers(settings: JsonObject | undefined): EventHandler[] {
  return handlersOf(settings?.hooks).filter(({ handler }) => isOurs(handler));
}

/** JSON laid out like the text that it replaces. */
export function formatLike(value: JsonObject, old = ""): string {
  const indent = /^[ \t]+(?=")/m.exec(old)?.[0] ?? "  ";
  // Formatters put a list on one line if it fits there.
  const json = JSON.stringify(value, null, indent).replace(
    /^(.*\[)\n((?:\s+".*\n)+)\s+(\],?)$/gm,
    (list, start: string, items: string, end: string) => {
      const line = start + items.trim().replace(/\n\s+/g, " ") + end;
      return line.length <= LINE_WIDTH ? line : list;
    },
  );
  return `${json}\n`.replaceAll("\n", lineEnding(old));
}

/** The text whose layout a JSON file gets: its own, or for a new one that of the repo's manifest. */
export function layoutSample(edits: Edits, path: string): string | undefined {
  return edits.read(path) ?? readRepoFile(edits.root, "package.json") ??
    readRepoFile(edits.root, "deno.json");
}

/** Deletes `key` if it is now empty, unless the user's own file had it. */
function deleteIfEmpty(object: JsonObject, key: string, original: unknown): void {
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
    deleteIfEmpty(hooks, event, original.hooks);
  }
  deleteIfEmpty(settings, "hooks", original);
}

/** Takes the values in `ours` out of a dotted key, with each object that this leaves empty. */
function removeValues(
  object: JsonObject,
  [key, ...rest]: string[],
  ours: unknown[],
  original: unknown,
): void {
  const value = object[key];
  if (Array.isArray(value)) object[key] = value.filter((each) => !ours.includes(each));
  else if (isObject(value) && rest.length) removeValues(value, rest, ours, asObject(original)[key]);
  else if (ours.includes(value)) delete object[key];
  deleteIfEmpty(object, key, original);
}

/** Adds to the list at a dotted key. It returns the entries that were not there. */
function addToList(object: JsonObject, [key, ...rest]: string[], wanted: string[]): string[] {
  if (rest.length) return addToList((object[key] ??= {}) as JsonObject, rest, wanted);
  const list = (object[key] ??= []) as string[];
  const added = wanted.filter((each) => !list.includes(each));
  list.push(...added);
  return added;
}

/** Takes the last install out of a settings file. If nothing else changed, the old bytes return. */
export function removeFromSettings(
  edits: Edits,
  path: string,
  manifest: Manifest | undefined,
  env: Environment,
): void {
  if (!edits.read(path, CONFIG_LIMIT)?.includes("vaultgate")) return;
  const files = settingsFiles(edits.root, env);
  const user = path === files.user;
  // A moved workspace takes its old entries along. A copied one leaves the user's to the original.
  const isCopy = user && manifest && manifest.root !== edits.root &&
    statOf(`${manifest.root}/${MANIFEST_FILE}`);
  const roots = manifest && !isCopy ? [edits.root, manifest.root] : [edits.root];
  const added = manifest && !isCopy && files[manifest.scope] === path ? manifest : undefined;
  const isMarked = (handler: Handler): boolean => roots.some((root) => isHookOf(root, handler));

  const settings = readSettings(edits, path);
  const before = JSON.stringify(settings);
  const originalText = added?.originals[edits.key(path)];
  const original = tryObject(originalText ?? "") ?? {};
  removeHooks(settings, user ? isMarked : isOurs, original);
  if (roots.map(statusCommand).includes(statusCommandIn(settings))) delete settings.statusLine;
  if (added) {
    // Another workspace's hooks in the user's settings still need the rule and the task tools.
    const shared = ourHandlers(settings).length > 0;
    const rules = added.allow.filter((rule) => !(shared && rule === LAUNCHER_RULE));
    removeValues(settings, ALLOW, rules, original);
    if (added.allowWrite) removeValues(settings, ALLOW_WRITE, added.allowWrite, original);
    if (added.taskTools && !shared) removeValues(settings, ["env", TASK_TOOLS], ["1"], original);
  }
  // In a file that holds nothing else of ours, the same pattern is the user's own.
  if (JSON.stringify(settings) === before) return;
  removeValues(settings, EXCLUDES, roots.map((root) => rulesPattern({ root, user })), original);
  const after = JSON.stringify(settings);
  const restored = originalText !== undefined && after === JSON.stringify(original);
  edits.set(path, restored ? originalText : formatLike(settings, edits.read(path)));
}

interface Additions {
  /** The folders that the client's sandbox must let commands write. */
  allowWrite: string[];
  taskTools: boolean;
  statusLine: boolean;
}

/** Adds an install to a settings file. It returns the entries that the user did not have already. */
export function addToSettings(
  edits: Edits,
  path: string,
  target: Install,
  { allowWrite, taskTools, statusLine }: Additions,
): Pick<Manifest, "hooks" | "allow" | "allowWrite"> {
  const settings = readSettings(edits, path);
  const fault = settingsFault(settings);
  if (fault) {
    throw new Failure(
      `Cannot install into "${path}": ${fault}, so Claude Code would ignore the file. Mend it first.`,
    );
  }
  const shared = ourHandlers(settings).length > 0;
  const hooks = wiring(target);
  const events = (settings.hooks ??= {}) as Hooks;
  for (const [event, groups] of Object.entries(hooks)) (events[event] ??= []).push(...groups);
  const rules = addToList(settings, ALLOW, allowRules(target));
  const folders = addToList(settings, ALLOW_WRITE, allowWrite);
  addToList(settings, EXCLUDES, [rulesPattern(target)]);
  if (statusLine) settings.statusLine = { type: "command", command: statusCommand(target.root) };
  if (taskTools) ((settings.env ??= {}) as JsonObject)[TASK_TOOLS] = "1";
  edits.set(path, formatLike(settings, layoutSample(edits, path)));
  const allow = shared ? [...new Set([...rules, LAUNCHER_RULE])] : rules;
  return { hooks, allow, allowWrite: folders };
}
