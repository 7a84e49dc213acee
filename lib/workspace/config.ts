// `.claude/vaultgate.json`, checked once as it is read.
import { Failure } from "../base/errors.ts";
import { isObject, isString, type JsonObject, listOf, recordOf } from "../base/json.ts";

/** One key of the config. `wanted` describes the values that it accepts. */
class Setting<T> {
  constructor(
    readonly byDefault: T,
    readonly wanted: string,
    readonly accepts: (value: unknown) => boolean,
  ) {}
}

type Group = { [key: string]: Setting<unknown> | Group };
type ValueOf<S> = S extends Setting<infer T> ? T : { [Key in keyof S]: ValueOf<S[Key]> };

const isText = (value: unknown): value is string => isString(value) && value.trim() !== "";
const isRule = (value: unknown): value is string =>
  isString(value) && /^[\w*-]+(\(.+\))?$/s.test(value);

function wholeNumber(byDefault: number, least = 1): Setting<number> {
  const accepts = (value: unknown): boolean => Number.isInteger(value) && Number(value) >= least;
  return new Setting(byDefault, `a whole number from ${least}`, accepts);
}

function minutes(byDefault: number): Setting<number> {
  const accepts = (value: unknown): boolean =>
    typeof value === "number" && value > 0 && value <= 1440;
  return new Setting(byDefault, "a number above 0, up to 1440", accepts);
}

function oneOf<const T>(byDefault: T, choices: T[]): Setting<T> {
  const wanted = choices.map((choice) => JSON.stringify(choice)).join(" or ");
  return new Setting(byDefault, wanted, (value) => choices.includes(value as T));
}

function flag(byDefault: boolean): Setting<boolean> {
  return oneOf(byDefault, [true, false]);
}

function list(of: string, isItem = isString): Setting<string[]> {
  return new Setting([], `a list of ${of}`, listOf(isItem));
}

function record(of: string, isItem = isText): Setting<Record<string, string>> {
  return new Setting({}, `an object of ${of}`, recordOf(isItem));
}

const SETTINGS = {
  vault: new Setting("vault", "a folder's path", isText),
  /** Each repo's name, and its folder from the workspace. */
  repos: record('names and folders, like {"api": "api"}'),
  /** Each repo's default check, by the repo's name. */
  checks: record('repos and commands, like {"api": "npm test"}'),
  /** Each repo's command that prepares a new worktree. The default comes from its lockfile. */
  setup: record('repos and commands, like {"api": "npm ci"}', isString),
  /** `fix` is how many passes over a pull request may follow each other. */
  caps: { plan: wholeNumber(2), step: wholeNumber(3), fix: wholeNumber(3) },
  approvals: oneOf("receipts", ["receipts", "written"]),
  strict: flag(false),
  /** The size of a review packet, in characters. */
  packet: { budget: wholeNumber(60_000, 2000) },
  /** The reviews that a plan-mode plan needs, and the rounds that it may fail. */
  panel: { reviews: wholeNumber(3, 0), rounds: wholeNumber(3) },
  /** With `push`, hooks offer the notes that match a prompt or cite a file. */
  memory: {
    storage: oneOf("obsidian", ["obsidian", "wiki", "local", "disabled"]),
    push: flag(true),
  },
  /** `second` is the command of another reviewer. Empty means none. */
  review: { second: list('words, like ["codex", "exec", "-"]') },
  run: {
    /** More flags for the clients of `plan:run`. */
    args: list('words, like ["--max-turns", "200"]'),
    allow: list('permission rules, like ["Bash(npm test *)"]', isRule),
    /** The silence after which an agent counts as hung. */
    idleMinutes: minutes(20),
    agentMinutes: minutes(60),
    /** Whether an API key pays in place of a subscription. */
    apiKey: flag(false),
  },
  ship: {
    draft: flag(false),
    /** Whether a vault that the repo tracks has its notes pushed. */
    notes: flag(false),
    signingKey: new Setting("", "the path of an SSH key", isString),
  },
  /** `trust` lists the bots whose comments on a pull request are findings. */
  fix: { trust: list('words, like ["coderabbitai[bot]"]') },
  /** The command that gets the report of `plan:run`: a list of words, or a shell line. */
  notify: new Setting<string[] | string>(
    [],
    'a command, like ["notify-send", "vaultgate"]',
    (value) => isText(value) || listOf(isString)(value),
  ),
} satisfies Group;

export type Config = ValueOf<typeof SETTINGS>;

/** The settings that are pinned in a plan's ledger at its first dispatch. */
export interface Rules {
  caps: { plan: number; step: number };
  approvals: Config["approvals"];
}

function readGroup(group: Group, given: JsonObject, source: string, prefix = ""): JsonObject {
  const problem = (key: string, text: string): Failure =>
    new Failure(`Cannot read "${source}": "${prefix}${key}" ${text}.`);
  // A mistyped key would leave a gate at its default without a word, so none is ignored.
  for (const key of Object.keys(given)) {
    if (Object.hasOwn(group, key) || key.startsWith("$")) continue;
    throw problem(key, `is not a setting. The keys here are ${Object.keys(group).join(", ")}`);
  }
  const values: JsonObject = {};
  for (const [key, entry] of Object.entries(group)) {
    const value = given[key];
    const isSetting = entry instanceof Setting;
    if (value !== undefined && !(isSetting ? entry.accepts(value) : isObject(value))) {
      const wanted = isSetting ? entry.wanted : "an object";
      throw problem(key, `is ${JSON.stringify(value)}, and must be ${wanted}`);
    }
    values[key] = isSetting
      ? value ?? entry.byDefault
      : readGroup(entry, value as JsonObject ?? {}, source, `${prefix}${key}.`);
  }
  return values;
}

/** The config with its defaults filled in. `source` names the file in errors. */
export function parseConfig(given: JsonObject, source: string): Config {
  const config = readGroup(SETTINGS, given, source) as Config;
  const repos = Object.keys(config.repos);
  // Before the first `init` there are no repos to compare the names with.
  for (const key of repos.length ? ["checks", "setup"] as const : []) {
    const unknown = Object.keys(config[key]).find((name) => !repos.includes(name));
    if (unknown === undefined) continue;
    const problem = `"${key}" names "${unknown}", which is not a repo`;
    throw new Failure(`Cannot read "${source}": ${problem}. The repos are ${repos.join(", ")}.`);
  }
  return config;
}

export const DEFAULT_CONFIG: Config = parseConfig({}, "the defaults");
