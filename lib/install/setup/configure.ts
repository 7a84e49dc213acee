// The config that `init` writes.
import { basename } from "@std/path/posix/basename";
import { dirname } from "@std/path/posix/dirname";
import { join } from "@std/path/posix/join";
import type { Environment } from "../../base/environment.ts";
import { Failure, unlessFailed } from "../../base/errors.ts";
import { asObject, type JsonObject, readObject } from "../../base/json.ts";
import { absolute, isWithin, realTarget } from "../../base/paths.ts";
import { isFolder, statOf } from "../../base/read.ts";
import { type Config, DEFAULT_CONFIG, parseConfig } from "../../workspace/config.ts";
import type { Manifest } from "../../workspace/manifest.ts";
import { CONFIG_FILE, requireGrantable } from "../../workspace/workspace.ts";
import { findRepos, findVault, OUTSIDE_VAULTS, withRepos } from "./discover.ts";
import type { Edits } from "./edits.ts";
import { formatLike, layoutSample } from "./settings_edit.ts";
import { checkLines, suggestCheck } from "./suggest_checks.ts";
import { ruleLines, suggestRules } from "./suggest_rules.ts";

export interface ConfigOptions {
  vault?: string;
  strict?: boolean;
  /** Whether to adopt the suggested checks and permission rules. */
  checks?: boolean;
}

interface Configured {
  vault: string;
  config: Config;
  /** The folders of the git repos in the workspace. */
  found: string[];
  suggested: Record<string, string>;
  suggestedRules: string[];
}

function adoptionNotes(suggested: Record<string, string>): string[] {
  const lines = checkLines(suggested);
  if (!lines.length) return [`Found no default check to add. Set "checks" in ${CONFIG_FILE}.`];
  return [
    "Default checks, which agents may now run through `vaultgate check` without asking:",
    ...lines,
  ];
}

/** What `--checks` says of `run.allow`. A list that the person has is theirs, and stays as it is. */
function ruleNotes(own: string[], rules: string[]): string[] {
  const lines = ruleLines(rules.filter((rule) => !own.includes(rule)));
  if (!lines.length) return [];
  const lead = own.length
    ? `Kept your "run.allow" in ${CONFIG_FILE}. The repos' files also suggest:`
    : `The agents of plan:run may now run these without asking ("run.allow" in ${CONFIG_FILE}):`;
  return [lead, ...lines];
}

/** Writes the config. A repo folder that the `previous` init saw is not added again. */
export async function configure(
  edits: Edits,
  options: ConfigOptions,
  env: Environment,
  previous: Manifest | undefined,
): Promise<Configured> {
  const { root } = edits;
  const path = join(root, CONFIG_FILE);
  const given = readObject(path);
  const config = parseConfig(given ?? {}, path);
  const at = (folder: string): string => realTarget(absolute(root, folder, env.home));
  const chosen = options.vault && realTarget(absolute(env.cwd, options.vault, env.home));
  const kept = given && (!chosen || chosen === at(config.vault));
  const named = kept
    ? config.vault
    : chosen
    ? edits.key(chosen) || "."
    : await findVault(root, env);
  const vault = requireGrantable(at(named));
  // A config that came with a clone names a vault that each person has for themselves.
  const isNewHere = kept && !previous && named.startsWith(`${OUTSIDE_VAULTS}/`) && !statOf(vault);
  if (isNewHere) {
    edits.notes.push(
      "The vault that the config names is new on this machine. To share a teammate's plans and notes, put a clone of their vault there.",
    );
  } else if (kept ? !isFolder(vault) : statOf(vault)?.isDirectory === false) {
    throw new Failure(
      `Cannot use the vault "${vault}": no folder is there. Bring it back, or name another with --vault DIR.`,
    );
  }
  if (given && !kept) {
    edits.notes.push(`The vault was "${at(config.vault)}". Its plans and notes stay there.`);
  }
  if (!kept && basename(vault) === "agent-notes") {
    edits.notes.push(`To read agent-notes' own notes, give --vault "${dirname(vault)}" instead.`);
  }
  const found = findRepos(root, vault);
  const added = found.filter((folder) => !given || !previous?.repos.includes(folder));
  let repos = withRepos(root, config.repos, added);
  if (!Object.keys(repos).length) {
    repos = withRepos(root, {}, ["."]);
    edits.notes.push("Found no git repo in it, so the whole folder counts as one repo.");
  }
  const same = Object.keys(repos).find((name) => at(repos[name]) === vault);
  if (same || isWithin(join(root, ".claude"), vault)) {
    const what = same ? `the repo ${same}` : "inside .claude";
    throw new Failure(
      `Cannot use "${vault}" as the vault: it is ${what}. Give it a folder of its own.`,
    );
  }
  const strict = options.strict && { strict: true };
  const suggested = Object.fromEntries(
    Object.entries(repos).flatMap(([name, folder]) => {
      const command = Object.hasOwn(config.checks, name) ? undefined : suggestCheck(at(folder));
      return command ? [[name, command]] : [];
    }),
  );
  const rules = suggestRules(Object.values(repos).map(at));
  const suggestedRules = config.run.allow.length ? [] : rules;
  if (options.checks) {
    edits.notes.push(...adoptionNotes(suggested), ...ruleNotes(config.run.allow, rules));
  }
  if (!previous && config.run.allow.length) {
    const lead = "The config that was here lets the agents of plan:run run these without asking:";
    edits.notes.push(lead, ...ruleLines(config.run.allow));
  }
  const base: JsonObject = { ...given ?? DEFAULT_CONFIG };
  if (options.checks && suggestedRules.length) {
    base.run = { ...asObject(base.run), allow: suggestedRules };
  }
  const checks = options.checks && { checks: { ...config.checks, ...suggested } };
  const next = { ...base, vault: named, repos, ...strict, ...checks };
  const parsed = parseConfig(next, path);
  if (JSON.stringify(next) !== JSON.stringify(given)) {
    edits.set(path, formatLike(next, layoutSample(edits, path)));
  }
  return { vault, config: parsed, found, suggested, suggestedRules };
}

/** Whether the config holds a choice that a plain `init` would not make again. */
export async function hasOwnSettings(root: string, env: Environment): Promise<boolean> {
  const path = join(root, CONFIG_FILE);
  // A config with a typo is still the user's work.
  return await unlessFailed(async () => {
    const given = readObject(path);
    if (!given) return false;
    const config = parseConfig(given, path);
    const repos = withRepos(root, {}, Object.values(config.repos));
    const stock = parseConfig({ vault: await findVault(root, env), repos }, path);
    return JSON.stringify(config) !== JSON.stringify(stock);
  }) ?? true;
}
