// The values for which Claude Code drops a whole settings file, hooks and all, without a word.
// They were measured on the client. It forgives some others, such as an unknown theme.
import {
  asObject,
  asText,
  isBoolean,
  isNumber,
  isObject,
  isString,
  type JsonObject,
  listOf,
  objectWith,
  optional,
} from "../base/json.ts";

/** What a value must be, in words and as a test. */
type Rule = [wanted: string, accepts: (value: unknown) => boolean];

function isOneOf(...choices: string[]): (value: unknown) => value is string {
  return (value): value is string => choices.includes(value as string);
}

function oneOf(...choices: string[]): Rule {
  return [choices.map((choice) => `"${choice}"`).join(" or "), isOneOf(...choices)];
}

const isTextList = listOf(isString);
const isCommand = objectWith({ type: isOneOf("command"), command: isString });
const isVerbList = objectWith({ mode: isOneOf("append", "replace"), verbs: isTextList });

/** The rule for each list of keys. `*` stands for any key. */
const RULES: [keys: string, ...Rule][] = [
  [
    `hooks env permissions sandbox sandbox.network sandbox.filesystem enabledPlugins worktree
    modelOverrides autoMode`,
    "of type object",
    isObject,
  ],
  [
    `$schema model advisorModel agent apiKeyHelper awsAuthRefresh awsCredentialExport language
    otelHeadersHelper outputStyle plansDirectory autoMemoryDirectory minimumVersion
    attribution.commit attribution.pr modelOverrides.*`,
    "of type string",
    isString,
  ],
  ["cleanupPeriodDays statusLine.padding", "of type number", isNumber],
  [
    `disableAllHooks includeCoAuthoredBy includeGitInstructions enableAllProjectMcpServers fastMode
    alwaysThinkingEnabled autoMemoryEnabled autoCompactEnabled respectGitignore spinnerTipsEnabled
    verbose showThinkingSummaries showTurnDuration prefersReducedMotion skipWebFetchPreflight
    useAutoModeDuringPlan skipDangerousModePermissionPrompt promptSuggestionEnabled voiceEnabled
    fileCheckpointingEnabled syntaxHighlightingDisabled terminalProgressBarEnabled sandbox.enabled
    sandbox.autoAllowBashIfSandboxed sandbox.allowUnsandboxedCommands
    sandbox.network.allowLocalBinding`,
    "of type boolean",
    isBoolean,
  ],
  ["permissions.allow permissions.deny permissions.ask", "a list", Array.isArray],
  [
    `permissions.additionalDirectories enabledMcpjsonServers disabledMcpjsonServers availableModels
    companyAnnouncements claudeMdExcludes worktree.symlinkDirectories worktree.sparsePaths
    sandbox.excludedCommands sandbox.network.allowedDomains sandbox.network.allowUnixSockets
    sandbox.filesystem.allowWrite sandbox.filesystem.denyWrite sandbox.filesystem.denyRead
    autoMode.allow`,
    "a list of strings",
    isTextList,
  ],
  [
    "permissions.defaultMode",
    ...oneOf("default", "manual", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"),
  ],
  [
    "permissions.disableBypassPermissionsMode permissions.disableAutoMode disableAutoMode",
    ...oneOf("disable"),
  ],
  ["autoUpdatesChannel", ...oneOf("latest", "stable", "rc")],
  ["defaultShell", ...oneOf("bash", "powershell")],
  ["tui", ...oneOf("default", "fullscreen")],
  ["worktree.baseRef", ...oneOf("fresh", "head")],
  [
    "cleanupPeriodDays",
    "a whole number from 1",
    (days) => Number.isInteger(days) && Number(days) >= 1,
  ],
  [
    "feedbackSurveyRate",
    "a number from 0 to 1",
    (rate) => isNumber(rate) && rate >= 0 && rate <= 1,
  ],
  ["attribution", "an object, true or false", (value) => isObject(value) || isBoolean(value)],
  ["enabledPlugins.*", "true or false", (value) => isBoolean(value) || isTextList(value)],
  ["statusLine fileSuggestion", 'like {"type": "command", "command": "..."}', isCommand],
  ["spinnerVerbs", 'like {"mode": "append", "verbs": ["..."]}', isVerbList],
];

/** The values at a dotted key, each with its full name. */
function valuesAt(value: unknown, [key, ...rest]: string[], name = ""): [string, unknown][] {
  if (key === undefined) return [[name.slice(1), value]];
  return Object.entries(asObject(value)).filter(([each]) => key === "*" || key === each)
    .flatMap(([each, inner]) => valuesAt(inner, rest, `${name}.${each}`));
}

/** The key that each type of handler must have. */
const BODY: Record<string, string> = {
  command: "command",
  prompt: "prompt",
  agent: "prompt",
  http: "url",
};

const hasValidOptions = objectWith<JsonObject>({
  timeout: (value) => value === undefined || (isNumber(value) && value > 0),
  async: optional(isBoolean),
  if: optional(isString),
  args: optional(isTextList),
  onFailure: optional(isOneOf("block", "continue")),
  shell: optional(isOneOf("bash", "powershell")),
});

function isHandler(handler: unknown): handler is JsonObject {
  return hasValidOptions(handler) &&
    (handler.type === "mcp_tool" || isString(handler[BODY[asText(handler.type)]]));
}

const isGroup = objectWith({ matcher: (value) => isString(value ?? ""), hooks: listOf(isHandler) });

/** The events at which a malformed hook drops the file. At any other, only that hook is dropped. */
const STRICT_EVENTS = ["PreToolUse", "PermissionRequest"];

/** Why the client would drop the file. This knows the common keys; a real run is the full test. */
export function settingsFault(settings: JsonObject): string | undefined {
  for (const [keys, wanted, accepts] of RULES) {
    const values = keys.split(/\s+/).flatMap((key) => valuesAt(settings, key.split(".")));
    const bad = values.find(([, value]) => !accepts(value));
    if (bad) return `"${bad[0]}" must be ${wanted}`;
  }
  for (const [event, groups] of Object.entries(asObject(settings.hooks))) {
    if (!Array.isArray(groups)) return `"hooks.${event}" must be a list`;
    if (STRICT_EVENTS.includes(event) && !groups.every(isGroup)) {
      return `a ${event} hook is malformed`;
    }
  }
}
