// The changes to settings that would switch the gates off.
import { Failure } from "../base/errors.ts";
import { asObject, type JsonObject, tryObject } from "../base/json.ts";
import { realTarget } from "../base/paths.ts";
import { CONFIG_LIMIT, readText } from "../base/read.ts";
import { type Manifest, MANIFEST_FILE, readManifest } from "../workspace/manifest.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type EventHandler, handlersOf, settingsFiles } from "./settings.ts";
import { settingsFault } from "./settings_schema.ts";

/** Variables that would stop hooks from running as written. */
const HOOK_VARIABLES = [
  "CLAUDE_CODE_SIMPLE",
  "CLAUDE_CODE_SHELL_PREFIX",
  "CLAUDE_PROJECT_DIR",
  "DENO_V8_FLAGS",
];

/** The setting that switches hooks off, whichever settings file it is in. */
export function findOffSwitch(settings: JsonObject): string | undefined {
  if (settings.disableAllHooks === true) return '"disableAllHooks" is set';
  const name = HOOK_VARIABLES.find((each) => asObject(settings.env)[each]);
  return name && `"env.${name}" changes how hooks run`;
}

/** The first event whose installed hook is missing from the settings, or altered. */
export function findMissingHook(
  settings: JsonObject,
  hooks: Manifest["hooks"],
): string | undefined {
  // The user may tune a time-out. Any other key, such as `async` or `if`, can stop a hook blocking.
  const identity = ({ event, matcher, handler }: EventHandler): string => {
    const { timeout, statusMessage: _, ...fixed } = handler;
    return JSON.stringify([event, matcher, Object.entries(fixed).sort(), Number(timeout) >= 5]);
  };
  const present = new Set(handlersOf(settings.hooks).map(identity));
  return handlersOf(hooks).find((each) => !present.has(identity(each)))?.event;
}

/** How `text`, as the content of the settings file at `path`, would switch the gates off, if it would. */
export function disablingCause(
  workspace: Workspace,
  path: string,
  text = readText(path, CONFIG_LIMIT) ?? "{}",
): string | undefined {
  const { root, env, vault } = workspace;
  const files = settingsFiles(root!, env);
  const manifest = readManifest(root!);
  if (!manifest) {
    throw new Failure(
      `Cannot read "${root}/${MANIFEST_FILE}": it is missing or damaged. Run "vaultgate init".`,
    );
  }
  const holdsHooks = realTarget(files[manifest.scope]) === realTarget(path);
  const settings = tryObject(text);
  if (!settings) return holdsHooks ? "the file is not valid JSON" : undefined;
  const named = asObject(settings.env).VAULTGATE_VAULT;
  if (named && realTarget(String(named)) !== vault) {
    return '"env.VAULTGATE_VAULT" names another vault';
  }
  const off = findOffSwitch(settings);
  if (off || !holdsHooks) return off;
  const event = findMissingHook(settings, manifest.hooks);
  return settingsFault(settings) ?? (event && `vaultgate's ${event} hook is missing or altered`);
}

/** A warning for each settings file that would leave a new session without gates. */
export function disabledOnDisk(workspace: Workspace): string[] {
  return Object.values(settingsFiles(workspace.root!, workspace.env)).flatMap((path) => {
    const cause = disablingCause(workspace, path);
    return cause ? [`New sessions will have no gates until "${path}" is mended: ${cause}.`] : [];
  });
}
