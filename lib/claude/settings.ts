// Claude Code's settings files, as far as they decide whether hooks load.
import { claudeHome, type Environment } from "../base/environment.ts";
import { asObject, asText, isObject, type JsonObject, objectsIn, tryObject } from "../base/json.ts";
import { absolute, isWithin, realTarget } from "../base/paths.ts";
import { CONFIG_LIMIT, entryNames, readText } from "../base/read.ts";
import type { Manifest } from "../workspace/manifest.ts";
import type { Workspace } from "../workspace/workspace.ts";

export interface Handler extends JsonObject {
  type: string;
  command: string;
}

interface HookGroup {
  matcher?: string;
  hooks: Handler[];
}

/** The `hooks` of a settings file: groups by event. */
export type Hooks = Record<string, HookGroup[]>;

/** The settings files for a project, from the lowest precedence to the highest. */
export function settingsFiles(root: string, env: Environment): Record<Manifest["scope"], string> {
  return {
    user: `${claudeHome(env)}/settings.json`,
    project: `${root}/.claude/settings.json`,
    local: `${root}/.claude/settings.local.json`,
  };
}

/** The settings files that an administrator controls. */
export function managedFiles(): string[] {
  return ["/etc/claude-code", "/Library/Application Support/ClaudeCode"].flatMap((folder) => [
    `${folder}/managed-settings.json`,
    ...entryNames(`${folder}/managed-settings.d`).filter((name) => name.endsWith(".json"))
      .map((name) => `${folder}/managed-settings.d/${name}`),
  ]);
}

/** The settings in each of the files that the client can parse. `read` gives a file's text. */
export function parseSettings(paths: string[], read = readText): JsonObject[] {
  return [...new Set(paths)].map((path) => tryObject(read(path, CONFIG_LIMIT) ?? "")).filter(
    isObject,
  );
}

/** A project's settings, from the lowest precedence to the highest. */
export function loadedSettings(root: string, env: Environment, read = readText): JsonObject[] {
  return parseSettings(Object.values(settingsFiles(root, env)), read);
}

/** The folders that a project's settings give for the keys. */
function foldersAt(keys: string[], root: string, env: Environment): string[] {
  return loadedSettings(root, env).flatMap((settings) => keys.map((key) => asText(settings[key])))
    .filter(Boolean).map((folder) => absolute(root, folder, env.home));
}

/** Whether settings have put the client's native memories or plan-mode files where `path` is. */
export function isClientNote(root: string, env: Environment, path: string): boolean {
  return foldersAt(["autoMemoryDirectory", "plansDirectory"], root, env)
    .some((folder) => isWithin(realTarget(folder), realTarget(path)));
}

/** Where the client may keep plan-mode plans. */
export function plansFolders(root: string, env: Environment): string[] {
  return [...new Set([...foldersAt(["plansDirectory"], root, env), `${claudeHome(env)}/plans`])];
}

export interface EventHandler {
  event: string;
  matcher: string;
  handler: Handler;
}

/** Every handler in a `hooks` value, with its event and matcher. Malformed entries are skipped. */
export function handlersOf(hooks: unknown): EventHandler[] {
  return Object.entries(asObject(hooks)).flatMap(([event, groups]) =>
    objectsIn(groups).flatMap((group) =>
      objectsIn(group.hooks).map((handler) => (
        { event, matcher: asText(group.matcher), handler: handler as Handler }
      ))
    )
  );
}

/**
 * Whether the person uses Claude Code's sandbox. The runner then runs no checks itself, since they
 * would run an agent's code outside it.
 */
export function hasSandbox({ root, env }: Workspace): boolean {
  return loadedSettings(root!, env).some(({ sandbox }) => asObject(sandbox).enabled === true);
}
