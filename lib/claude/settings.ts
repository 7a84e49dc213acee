// Claude Code's settings files, as far as they decide whether hooks load.
import { claudeHome, type Environment } from "../base/environment.ts";
import { asObject, asText, isObject, type JsonObject, objectsIn, tryObject } from "../base/json.ts";
import { absolute, isWithin, realTarget } from "../base/paths.ts";
import { CONFIG_LIMIT, readText } from "../base/read.ts";
import type { Manifest } from "../workspace/manifest.ts";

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

/** The settings in each file that the client can parse, in the same order. */
export function loadedSettings(root: string, env: Environment): JsonObject[] {
  return [...new Set(Object.values(settingsFiles(root, env)))]
    .map((path) => tryObject(readText(path, CONFIG_LIMIT) ?? "")).filter(isObject);
}

/** Whether settings have put the client's native memories or plan-mode files where `path` is. */
export function isClientNote(root: string, env: Environment, path: string): boolean {
  return loadedSettings(root, env)
    .flatMap((settings) => [settings.autoMemoryDirectory, settings.plansDirectory])
    .map(asText).filter(Boolean)
    .some((folder) => isWithin(realTarget(absolute(root, folder, env.home)), realTarget(path)));
}

/** Where the client may keep plan-mode plans. */
export function plansFolders(root: string, env: Environment): string[] {
  const moved = loadedSettings(root, env).flatMap(({ plansDirectory }) =>
    asText(plansDirectory) || []
  )
    .map((folder) => absolute(root, folder, env.home));
  return [...new Set([...moved, `${claudeHome(env)}/plans`])];
}

/** Every handler in a `hooks` value, with its event and matcher. Malformed entries are skipped. */
export function handlersOf(hooks: unknown): { event: string; matcher: string; handler: Handler }[] {
  return Object.entries(asObject(hooks)).flatMap(([event, groups]) =>
    objectsIn(groups).flatMap((group) =>
      objectsIn(group.hooks).map((handler) => (
        { event, matcher: asText(group.matcher), handler: handler as Handler }
      ))
    )
  );
}
