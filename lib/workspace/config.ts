// `.claude/vaultgate.json`, checked once as it is read.
import { Failure } from "../base/errors.ts";
import { isObject, type JsonObject } from "../base/json.ts";
import { isString } from "../base/shape.ts";

/** The settings that are pinned in a plan's ledger at its first dispatch. */
export interface Rules {
  caps: { plan: number; step: number };
  approvals: "receipts" | "written";
}

export interface Config extends Rules {
  /** `fix` is how many passes over a pull request may follow each other. */
  caps: Rules["caps"] & { fix: number };
  vault: string;
  /** Each repo's name, and its folder from the workspace. */
  repos: Record<string, string>;
  /** Each repo's default check, by the repo's name. */
  checks: Record<string, string>;
  /** Each repo's command that prepares a new worktree. The default comes from its lockfile. */
  setup: Record<string, string>;
  strict: boolean;
  /** The size of a review packet, in characters. */
  packet: { budget: number };
  /** The reviews that a plan-mode plan needs, and the rounds that it may fail. */
  panel: { reviews: number; rounds: number };
  /** With `push`, hooks offer the notes that match a prompt or cite a file. */
  memory: { storage: "obsidian" | "wiki" | "local" | "disabled"; push: boolean };
  /** `second` is the command of another reviewer, as a list of words. Empty means none. */
  review: { second: string[] };
  /**
   * For `plan:run`: extra client flags, the permission rules that its agents get, the silence
   * after which an agent counts as hung, how long one may work, and whether an API key pays in
   * place of a subscription.
   */
  run: {
    args: string[];
    allow: string[];
    idleMinutes: number;
    agentMinutes: number;
    apiKey: boolean;
  };
  /** Whether pull requests open as drafts, whether a vault that the repo tracks has its notes pushed, and the path of the SSH key that signs statements. */
  ship: { draft: boolean; notes: boolean; signingKey: string };
  /** `trust` lists the bots whose comments on a pull request are findings. */
  fix: { trust: string[] };
  /** The command that gets the report of `plan:run`: a list of words, or a shell line. */
  notify: string[] | string;
}

export const DEFAULT_CONFIG: Config = {
  vault: "vault",
  repos: {},
  checks: {},
  setup: {},
  caps: { plan: 2, step: 3, fix: 3 },
  approvals: "receipts",
  strict: false,
  packet: { budget: 60_000 },
  panel: { reviews: 3, rounds: 3 },
  memory: { storage: "obsidian", push: true },
  review: { second: [] },
  run: { args: [], allow: [], idleMinutes: 20, agentMinutes: 60, apiKey: false },
  ship: { draft: false, notes: false, signingKey: "" },
  fix: { trust: [] },
  notify: [],
};

interface Validator {
  wanted: string;
  accepts(value: unknown): boolean;
}

const isText = (value: unknown): boolean => typeof value === "string" && value.trim() !== "";

const wholeNumber = (least: number): Validator => ({
  wanted: `a whole number from ${least}`,
  accepts: (value) => Number.isInteger(value) && (value as number) >= least,
});

const oneOf = (...choices: unknown[]): Validator => ({
  wanted: choices.map((choice) => JSON.stringify(choice)).join(" or "),
  accepts: (value) => choices.includes(value),
});

const words = (example: string): Validator => ({
  wanted: `a list of words, like ${example}`,
  accepts: (value) => Array.isArray(value) && value.every((word) => typeof word === "string"),
});

const MINUTES: Validator = {
  wanted: "a number above 0, up to 1440",
  accepts: (value) => typeof value === "number" && value > 0 && value <= 1440,
};

const VALIDATORS: Record<string, Validator> = {
  "vault": { wanted: "a folder's path", accepts: isText },
  "repos": {
    wanted: 'an object of names and folders, like {"api": "api"}',
    accepts: (value) => isObject(value) && Object.values(value).every(isText),
  },
  "checks": {
    wanted: 'an object of repos and commands, like {"api": "npm test"}',
    accepts: (value) => isObject(value) && Object.values(value).every(isText),
  },
  "setup": {
    wanted: 'an object of repos and commands, like {"api": "npm ci"}',
    accepts: (value) =>
      isObject(value) && Object.values(value).every((each) => typeof each === "string"),
  },
  "caps.plan": wholeNumber(1),
  "caps.step": wholeNumber(1),
  "caps.fix": wholeNumber(1),
  "approvals": oneOf("receipts", "written"),
  "strict": oneOf(true, false),
  "packet.budget": wholeNumber(2000),
  "panel.reviews": wholeNumber(0),
  "panel.rounds": wholeNumber(1),
  "memory.storage": oneOf("obsidian", "wiki", "local", "disabled"),
  "memory.push": oneOf(true, false),
  "review.second": words('["codex", "exec", "-"]'),
  "run.args": words('["--max-turns", "200"]'),
  "run.allow": {
    wanted: 'a list of permission rules, like ["Bash(npm test *)"]',
    accepts: (value) =>
      Array.isArray(value) &&
      value.every((rule) => typeof rule === "string" && /^[\w*-]+(\(.+\))?$/s.test(rule)),
  },
  "run.idleMinutes": MINUTES,
  "run.agentMinutes": MINUTES,
  "run.apiKey": oneOf(true, false),
  "ship.draft": oneOf(true, false),
  "ship.notes": oneOf(true, false),
  "ship.signingKey": { wanted: "the path of an SSH key", accepts: isString },
  "fix.trust": words('["coderabbitai[bot]"]'),
  "notify": {
    wanted: 'a command, like ["notify-send", "vaultgate"]',
    accepts: (value) => isText(value) || words("").accepts(value),
  },
};

function merge(given: JsonObject, defaults: JsonObject, source: string, prefix = ""): JsonObject {
  const merged = { ...defaults };
  for (const [key, value] of Object.entries(given)) {
    const name = prefix + key;
    const problem = (text: string): Failure =>
      new Failure(`Cannot read "${source}": "${name}" ${text}.`);
    const validator = Object.hasOwn(VALIDATORS, name) ? VALIDATORS[name] : undefined;
    // A mistyped key would leave a gate at its default without a word, so none is ignored.
    if (!Object.hasOwn(defaults, key)) {
      if (key.startsWith("$")) continue;
      throw problem(`is not a setting. The keys here are ${Object.keys(defaults).join(", ")}`);
    }
    if (!(validator ? validator.accepts(value) : isObject(value))) {
      throw problem(`is ${JSON.stringify(value)}, and must be ${validator?.wanted ?? "an object"}`);
    }
    merged[key] = validator
      ? value
      : merge(value as JsonObject, defaults[key] as JsonObject, source, `${name}.`);
  }
  return merged;
}

/** The config with its defaults filled in. `source` names the file in errors. */
export function parseConfig(given: JsonObject, source: string): Config {
  const config = merge(given, { ...DEFAULT_CONFIG }, source) as unknown as Config;
  const repos = Object.keys(config.repos);
  // Before the first `init` there are no repos to compare the names with.
  for (const key of repos.length ? ["checks", "setup"] as const : []) {
    const unknown = Object.keys(config[key]).find((name) => !repos.includes(name));
    if (unknown === undefined) continue;
    throw new Failure(
      `Cannot read "${source}": "${key}" names "${unknown}", which is not a repo. The repos are ${
        repos.join(", ")
      }.`,
    );
  }
  return config;
}
