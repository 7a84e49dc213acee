import { handlersOf, settingsFault, settingsFiles } from "../claude/settings.ts";
import { Failure } from "../vault/failure.ts";
import { type JsonObject, tryObject } from "../vault/json.ts";
import { realTarget } from "../vault/paths.ts";
import type { Workspace } from "../vault/workspace.ts";
import { type Manifest, MANIFEST_FILE, readManifest } from "./manifest.ts";

/** Variables that would stop hooks from running as written. */
const HOOK_VARIABLES = [
  "CLAUDE_CODE_SIMPLE",
  "CLAUDE_CODE_SHELL_PREFIX",
  "CLAUDE_PROJECT_DIR",
  "DENO_V8_FLAGS",
];

/** What in any settings file switches hooks off. */
export function switchedOff(settings: JsonObject): string | undefined {
  if (settings.disableAllHooks === true) return '"disableAllHooks" is set';
  const name = HOOK_VARIABLES.find((each) => (settings.env as JsonObject | undefined)?.[each]);
  return name && `"env.${name}" changes how hooks run`;
}

/** The first event whose installed hook is missing from the settings, or altered. */
export function missingHook(settings: JsonObject, hooks: Manifest["hooks"]): string | undefined {
  // The user may tune a time-out. Any other key, such as `async` or `if`, can stop a hook blocking.
  const identity = ({ event, matcher, handler }: ReturnType<typeof handlersOf>[number]): string => {
    const entries = Object.entries(handler).filter(([key]) =>
      key !== "timeout" && key !== "statusMessage"
    );
    return JSON.stringify([event, matcher, entries.sort(), Number(handler.timeout) >= 5]);
  };
  const present = new Set(handlersOf(settings.hooks).map(identity));
  return handlersOf(hooks).find((each) => !present.has(identity(each)))?.event;
}

/** How `text`, as the content of the settings file at `path`, would disarm the gates, if it would. */
export function disarming(workspace: Workspace, path: string, text: string): string | undefined {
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
  const named = (settings.env as JsonObject | undefined)?.VAULTGATE_VAULT;
  if (named && realTarget(String(named)) !== vault) {
    return '"env.VAULTGATE_VAULT" names another vault';
  }
  const off = switchedOff(settings);
  if (off || !holdsHooks) return off;
  const event = missingHook(settings, manifest.hooks);
  return settingsFault(settings) ?? (event && `vaultgate's ${event} hook is missing or altered`);
}
