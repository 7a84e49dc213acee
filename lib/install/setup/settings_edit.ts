// Adds vaultgate to Claude Code's settings, and takes it out again. All else in them stays.
import { Failure } from "../../base/errors.ts";
import {
  asObject,
  asText,
  isObject,
  type JsonObject,
  objectsIn,
  parseObject,
  tryObject,
} from "../../base/json.ts";
import { isWithin } from "../../base/paths.ts";
import { CONFIG_LIMIT, statOf } from "../../base/read.ts";
import { loadedSettings, settingsFiles } from "../../claude/settings.ts";
import { settingsFault } from "../../claude/settings_schema.ts";
import { parseShell } from "../../claude/shell.ts";
import { findOffSwitch } from "../../claude/tamper.ts";
import { type Manifest, MANIFEST_FILE } from "../../workspace/manifest.ts";
import {
  allowRules,
  type Install,
  isHookOf,
  isOurs,
  LAUNCHER_RULE,
  ourHandlers,
  rulesPattern,
  RUNTIME,
  statusCommand,
  wiring,
} from "../wiring.ts";
import type { Edits } from "./edits.ts";
import { setJson } from "./layout.ts";

export const TASK_TOOLS = "CLAUDE_CODE_ENABLE_TODO_TOOLS";

const ALLOW = ["permissions", "allow"];
const EXCLUDES = ["claudeMdExcludes"];
const ALLOW_WRITE = ["sandbox", "filesystem", "allowWrite"];

export interface Wired {
  /** The file that holds the hooks. */
  settings: string;
  /** Whose status line the client will show. */
  statusline: "vaultgate" | "own" | "none";
}

/** The command of a file's status line. It is empty when there is none. */
function statusCommandIn(settings: JsonObject): string {
  return asText(asObject(settings.statusLine).command);
}

/** A settings file as it stands. An empty file is an empty object. */
function readSettings(edits: Edits, path: string): JsonObject {
  return parseObject(edits.read(path, CONFIG_LIMIT)?.trim() || "{}", path);
}

/** The commands of vaultgate's hooks in the user's settings, with the changes so far. */
export function userHookCommands(edits: Edits): string[] {
  const text = edits.read(settingsFiles(edits.root, edits.env).user, CONFIG_LIMIT);
  return ourHandlers(tryObject(text ?? "") ?? {}).map(({ handler }) => handler.command);
}

/** Deletes `key` if it is now empty, unless the user's own file had it. */
function deleteIfEmpty(object: JsonObject, key: string, original: unknown): void {
  const value = object[key];
  const empty = typeof value === "object" && value !== null && !Object.keys(value).length;
  if (empty && !(isObject(original) && key in original)) delete object[key];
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
function addValues<T>(object: JsonObject, [key, ...rest]: string[], wanted: T[]): T[] {
  if (rest.length) return addValues((object[key] ??= {}) as JsonObject, rest, wanted);
  const list = (object[key] ??= []) as T[];
  const added = wanted.filter((each) => !list.includes(each));
  list.push(...added);
  return added;
}

/** Takes the last install out of a settings file. If nothing else changed, the old bytes return. */
export function removeFromSettings(edits: Edits, path: string): void {
  if (!edits.read(path, CONFIG_LIMIT)?.includes("vaultgate")) return;
  const { root, env, previous } = edits;
  const files = settingsFiles(root, env);
  const user = path === files.user;
  // A moved workspace takes its old entries along. A copied one leaves the user's to the original.
  const isCopy = user && previous && previous.root !== root &&
    statOf(`${previous.root}/${MANIFEST_FILE}`);
  const roots = previous && !isCopy ? [root, previous.root] : [root];
  const added = previous && !isCopy && files[previous.scope] === path ? previous : undefined;
  const isRemoved = (handler: JsonObject): boolean =>
    user ? roots.some((each) => isHookOf(each, handler)) : isOurs(handler);

  const settings = readSettings(edits, path);
  const before = JSON.stringify(settings);
  const originalText = added?.originals[edits.key(path)];
  const original = tryObject(originalText ?? "") ?? {};
  for (const [event, groups] of Object.entries(asObject(settings.hooks))) {
    for (const group of objectsIn(groups)) {
      const handlers = objectsIn(group.hooks).filter(isRemoved);
      if (!handlers.length) continue;
      removeValues(group, ["hooks"], handlers, {});
      if (!group.hooks) removeValues(settings, ["hooks", event], [group], original);
    }
  }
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
  const isRestored = JSON.stringify(settings) === JSON.stringify(original);
  if (isRestored && originalText !== undefined) edits.set(path, originalText);
  else setJson(edits, path, settings);
}

/** Hooks for a folder above or below this one would run as well as its own, or gate the wrong vault. */
function refuseOverlap(edits: Edits, scope: Manifest["scope"], repos: string[]): void {
  const { root } = edits;
  const isRuntime = (word: string): boolean => word.endsWith(`/${RUNTIME}`);
  const roots = userHookCommands(edits).flatMap((command) =>
    parseShell(command).find(({ words }) => words.some(isRuntime))?.words.at(-1) ?? []
  );
  const nested = repos.filter((path) => path !== root && statOf(`${path}/${MANIFEST_FILE}`));
  const other = roots.find((each) => isWithin(each, root)) ??
    (scope === "user" && [...roots, ...nested].find((each) => isWithin(root, each)));
  if (!other) return;
  throw new Failure(
    `Cannot install in "${root}": hooks would run twice with those of "${other}". Uninstall that one first.`,
  );
}

/**
 * Replaces the last install's settings with this one's. `written` are the folders that the client's
 * sandbox must let commands write. `added` is what `uninstall` needs in order to undo it.
 */
export function installInSettings(
  edits: Edits,
  scope: Manifest["scope"],
  install: Install,
  written: string[],
  asksForStatusLine = false,
): Wired & { added: Pick<Manifest, "hooks" | "allow" | "allowWrite" | "taskTools" | "originals"> } {
  const { root, env, previous } = edits;
  const files = settingsFiles(root, env);
  const path = files[scope];
  for (const each of [path, files.project, files.local]) readSettings(edits, each);
  const oldStatusLine = previous && loadedSettings(root, env)
    .findLast((each) => statusCommandIn(each) === statusCommand(previous.root))?.statusLine;
  for (const each of new Set(Object.values(files))) removeFromSettings(edits, each);
  refuseOverlap(edits, scope, install.repos);
  const originals = { [edits.key(path)]: edits.read(path) ?? null };
  const settings = readSettings(edits, path);
  const fault = settingsFault(settings);
  if (fault) {
    throw new Failure(
      `Cannot install into "${path}": ${fault}, so Claude Code would ignore the file. Mend it first.`,
    );
  }

  const shared = ourHandlers(settings).length > 0;
  const target = { ...install, user: path === files.user };
  const hooks = wiring(target);
  for (const event of Object.keys(hooks)) addValues(settings, ["hooks", event], hooks[event]);
  const rules = addValues(settings, ALLOW, allowRules(target));
  const allow = shared ? [...new Set([...rules, LAUNCHER_RULE])] : rules;
  const allowWrite = addValues(settings, ALLOW_WRITE, written);
  addValues(settings, EXCLUDES, [rulesPattern(target)]);

  const others = loadedSettings(root, env, edits.read.bind(edits));
  let statusline: Wired["statusline"] = others.some(statusCommandIn) ? "own" : "none";
  const command = statusCommand(root);
  if (asksForStatusLine || oldStatusLine) {
    if (statusline === "own") {
      const advice = `To add vaultgate's, have it pass its input to: ${command}`;
      edits.note(`Kept the status line that you have. ${advice}`);
    } else {
      statusline = "vaultgate";
      settings.statusLine = { ...asObject(oldStatusLine), type: "command", command };
    }
  }
  const taskTools = others.every((each) => asObject(each.env)[TASK_TOOLS] === undefined);
  if (taskTools) settings.env = { ...asObject(settings.env), [TASK_TOOLS]: "1" };
  for (const off of others.flatMap((each) => findOffSwitch(each) ?? [])) {
    edits.note(`No gate will hold while ${off} in your settings.`);
  }
  setJson(edits, path, settings);
  return { settings: path, statusline, added: { hooks, allow, allowWrite, taskTools, originals } };
}
