// The values for which Claude Code drops a whole settings file, hooks and all, without a word.
// They were measured on the client. It forgives some others, such as an unknown theme.
import { asObject, asText, isObject, type JsonObject } from "../base/json.ts";

interface Rule {
  wanted: string;
  accepts(value: unknown): boolean;
}

function ofType(type: "string" | "number" | "boolean"): Rule {
  // deno-lint-ignore valid-typeof
  return { wanted: `of type ${type}`, accepts: (value) => typeof value === type };
}

function oneOf(...choices: string[]): Rule {
  return {
    wanted: choices.map((choice) => `"${choice}"`).join(" or "),
    accepts: (value) => choices.includes(value as string),
  };
}

function isTextList(value: unknown): boolean {
  return Array.isArray(value) && value.every((each) => typeof each === "string");
}

/** Each rule, and the keys that it holds for. `*` stands for any key. */
const RULES: [Rule, string][] = [
  [
    { wanted: "of type object", accepts: isObject },
    `hooks env permissions sandbox sandbox.network sandbox.filesystem enabledPlugins worktree
    modelOverrides autoMode`,
  ],
  [
    ofType("string"),
    `$schema model advisorModel agent apiKeyHelper awsAuthRefresh awsCredentialExport language
    otelHeadersHelper outputStyle plansDirectory autoMemoryDirectory minimumVersion
    attribution.commit attribution.pr modelOverrides.*`,
  ],
  [ofType("number"), "cleanupPeriodDays statusLine.padding"],
  [
    ofType("boolean"),
    `disableAllHooks includeCoAuthoredBy includeGitInstructions enableAllProjectMcpServers fastMode
    alwaysThinkingEnabled autoMemoryEnabled autoCompactEnabled respectGitignore spinnerTipsEnabled
    verbose showThinkingSummaries showTurnDuration prefersReducedMotion skipWebFetchPreflight
    useAutoModeDuringPlan skipDangerousModePermissionPrompt promptSuggestionEnabled voiceEnabled
    fileCheckpointingEnabled syntaxHighlightingDisabled terminalProgressBarEnabled sandbox.enabled
    sandbox.autoAllowBashIfSandboxed sandbox.allowUnsandboxedCommands
    sandbox.network.allowLocalBinding`,
  ],
  [
    { wanted: "a list", accepts: Array.isArray },
    "permissions.allow permissions.deny permissions.ask",
  ],
  [
    { wanted: "a list of strings", accepts: isTextList },
    `permissions.additionalDirectories enabledMcpjsonServers disabledMcpjsonServers availableModels
    companyAnnouncements claudeMdExcludes worktree.symlinkDirectories worktree.sparsePaths
    sandbox.excludedCommands sandbox.network.allowedDomains sandbox.network.allowUnixSockets
    sandbox.filesystem.allowWrite sandbox.filesystem.denyWrite sandbox.filesystem.denyRead
    autoMode.allow`,
  ],
  [
    oneOf("default", "manual", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"),
    "permissions.defaultMode",
  ],
  [
    oneOf("disable"),
    "permissions.disableBypassPermissionsMode permissions.disableAutoMode disableAutoMode",
  ],
  [oneOf("latest", "stable", "rc"), "autoUpdatesChannel"],
  [oneOf("bash", "powershell"), "defaultShell"],
  [oneOf("default", "fullscreen"), "tui"],
  [oneOf("fresh", "head"), "worktree.baseRef"],
  [{
    wanted: "a whole number from 1",
    accepts: (value) => Number.isInteger(value) && Number(value) >= 1,
  }, "cleanupPeriodDays"],
  [{
    wanted: "a number from 0 to 1",
    accepts: (value) => typeof value === "number" && value >= 0 && value <= 1,
  }, "feedbackSurveyRate"],
  [{
    wanted: "an object, true or false",
    accepts: (value) => isObject(value) || typeof value === "boolean",
  }, "attribution"],
  [{
    wanted: "true or false",
    accepts: (value) => typeof value === "boolean" || isTextList(value),
  }, "enabledPlugins.*"],
  [{
    wanted: 'like {"type": "command", "command": "..."}',
    accepts: (value) =>
      isObject(value) && value.type === "command" && typeof value.command === "string",
  }, "statusLine fileSuggestion"],
  [{
    wanted: 'like {"mode": "append", "verbs": ["..."]}',
    accepts: (value) =>
      isObject(value) && oneOf("append", "replace").accepts(value.mode) && isTextList(value.verbs),
  }, "spinnerVerbs"],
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

const HANDLER_OPTIONS: Record<string, Rule["accepts"]> = {
  timeout: (value) => typeof value === "number" && value > 0,
  async: ofType("boolean").accepts,
  if: ofType("string").accepts,
  args: isTextList,
  onFailure: oneOf("block", "continue").accepts,
  shell: oneOf("bash", "powershell").accepts,
};

function isHandler(handler: unknown): boolean {
  return isObject(handler) &&
    (handler.type === "mcp_tool" || typeof handler[BODY[asText(handler.type)]] === "string") &&
    Object.entries(HANDLER_OPTIONS).every(([key, accepts]) =>
      !(key in handler) || accepts(handler[key])
    );
}

function isGroup(group: unknown): boolean {
  return isObject(group) && typeof (group.matcher ?? "") === "string" &&
    Array.isArray(group.hooks) && group.hooks.every(isHandler);
}

/** The events at which a malformed hook drops the file. At any other, only that hook is dropped. */
const STRICT_EVENTS = ["PreToolUse", "PermissionRequest"];

/** Why the client would drop the file. This knows the common keys; a real run is the full test. */
export function settingsFault(settings: JsonObject): string | undefined {
  for (const [{ wanted, accepts }, keys] of RULES) {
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
