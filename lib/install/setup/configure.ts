// The config that `init` writes.
import { Failure, unlessFailed } from "../../base/errors.ts";
import { asObject, type JsonObject, readObject } from "../../base/json.ts";
import { absolute, below, isWithin, lastName, parentOf, realTarget } from "../../base/paths.ts";
import { isFolder, statOf } from "../../base/read.ts";
import { findWorkTree } from "../../git/work_tree.ts";
import { type Config, DEFAULT_CONFIG, parseConfig } from "../../workspace/config.ts";
import { CONFIG_FILE, requireGrantable } from "../../workspace/workspace.ts";
import { findRepos, findVault, OUTSIDE_VAULTS, withRepos } from "./discover.ts";
import { type Edits, listUnder } from "./edits.ts";
import { setJson } from "./layout.ts";
import { checkLines, suggestCheck } from "./suggest_checks.ts";
import { suggestRules } from "./suggest_rules.ts";

export interface ConfigOptions {
  vault?: string;
  strict?: boolean;
  /** Whether to adopt the suggested checks and permission rules. */
  checks?: boolean;
}

export interface Suggestions {
  /** For each repo that had no default check, the one that its files suggest. */
  suggested: Record<string, string>;
  /** If `run.allow` was empty, the rules that the repos' files suggest for it. */
  suggestedRules: string[];
}

/** A vault's path as it suits a teammate too, since the config may be committed. */
function vaultName({ root, env }: Edits, vault: string): string {
  const inHome = env.home && below(realTarget(env.home), vault);
  if (isWithin(root, vault)) return below(root, vault) || ".";
  return inHome ? `~/${inHome}` : vault;
}

/** The vault's name for the config. `current` is the one that is there, and `given` is `--vault`. */
async function chooseVault(edits: Edits, current?: string, given?: string): Promise<string> {
  const { root, env, previous } = edits;
  const old = current && realTarget(edits.path(current));
  const chosen = given && realTarget(absolute(env.cwd, given, env.home));
  const unusable = (vault: string): Failure =>
    new Failure(
      `Cannot use the vault "${vault}": no folder is there. Bring it back, or name another with --vault DIR.`,
    );
  if (old && (!chosen || chosen === old)) {
    if (isFolder(old)) return current;
    // A config that came with a clone names a vault that each person has for themselves.
    if (previous || !current.startsWith(`${OUTSIDE_VAULTS}/`) || statOf(old)) throw unusable(old);
    edits.note(
      "The vault that the config names is new on this machine. To share a teammate's plans and notes, put a clone of their vault there.",
    );
    return current;
  }
  const name = chosen ? vaultName(edits, chosen) : await findVault(root, env);
  const vault = realTarget(edits.path(name));
  if (statOf(vault)?.isDirectory === false) throw unusable(vault);
  if (old) edits.note(`The vault was "${old}". Its plans and notes stay there.`);
  if (lastName(vault) === "agent-notes") {
    edits.note(`To read agent-notes' own notes, give --vault "${parentOf(vault)}" instead.`);
  }
  return name;
}

/** Says what `--checks` adopts. A `run.allow` that the person has is theirs, and stays as it is. */
function noteAdoption(edits: Edits, checks: string[], own: string[], rules: string[]): void {
  if (!checks.length) edits.note(`Found no default check to add. Set "checks" in ${CONFIG_FILE}.`);
  const lead = own.length
    ? `Kept your "run.allow" in ${CONFIG_FILE}. The repos' files also suggest:`
    : `The agents of plan:run may now run these without asking ("run.allow" in ${CONFIG_FILE}):`;
  edits.note(
    ...listUnder(
      "Default checks, which agents may now run through `vaultgate check` without asking:",
      checks,
    ),
    ...listUnder(lead, rules.filter((rule) => !own.includes(rule))),
  );
}

/** Writes the config. `found` has the git repos' folders. One that the last init saw is not added again. */
export async function configure(
  edits: Edits,
  options: ConfigOptions,
): Promise<Suggestions & { vault: string; config: Config; found: string[] }> {
  const { root, previous } = edits;
  const path = edits.path(CONFIG_FILE);
  const given = readObject(path);
  const config = parseConfig(given ?? {}, path);
  const at = (folder: string): string => realTarget(edits.path(folder));
  const named = await chooseVault(edits, given && config.vault, options.vault);
  const vault = requireGrantable(at(named));

  const found = findRepos(root, vault);
  // A monorepo is listed by its packages.
  const listed = Object.values(config.repos).map((folder) => findWorkTree(at(folder))?.root);
  const added = found.filter((folder) =>
    (!given || !previous?.repos.includes(folder)) && !listed.includes(at(folder))
  );
  let repos = withRepos(root, config.repos, added);
  if (!Object.keys(repos).length) {
    repos = withRepos(root, {}, ["."]);
    edits.note("Found no git repo in it, so the whole folder counts as one repo.");
  }
  const same = Object.keys(repos).find((name) => at(repos[name]) === vault);
  if (same || isWithin(edits.path(".claude"), vault)) {
    const what = same ? `the repo ${same}` : "inside .claude";
    throw new Failure(
      `Cannot use "${vault}" as the vault: it is ${what}. Give it a folder of its own.`,
    );
  }

  const suggested: Record<string, string> = {};
  for (const [name, folder] of Object.entries(repos)) {
    if (options.checks) {
      unlessFailed(() => readObject(`${at(folder)}/package.json`), (cause) => edits.note(cause));
    }
    const command = !Object.hasOwn(config.checks, name) && suggestCheck(at(folder));
    if (command) suggested[name] = command;
  }
  const { allow } = config.run;
  const rules = suggestRules(Object.values(repos).map(at));
  const suggestedRules = allow.length ? [] : rules;
  const next: JsonObject = { ...given ?? DEFAULT_CONFIG, vault: named, repos };
  if (options.strict) next.strict = true;
  if (options.checks) {
    noteAdoption(edits, checkLines(suggested), allow, rules);
    next.checks = { ...config.checks, ...suggested };
    if (suggestedRules.length) next.run = { ...asObject(next.run), allow: suggestedRules };
  }
  const lead = "The config that was here lets the agents of plan:run run these without asking:";
  if (!previous) edits.note(...listUnder(lead, allow));
  if (JSON.stringify(next) !== JSON.stringify(given)) setJson(edits, path, next);
  return { vault, config: parseConfig(next, path), found, suggested, suggestedRules };
}

/** Whether the config holds a choice that a plain `init` would not make again. */
export async function hasOwnSettings({ root, env, previous }: Edits): Promise<boolean> {
  const path = `${root}/${CONFIG_FILE}`;
  // A config with a typo is still the user's work.
  return await unlessFailed(async () => {
    const given = readObject(path);
    if (!given) return false;
    const config = parseConfig(given, path);
    const vault = await findVault(root, env);
    const found = previous?.repos ?? findRepos(root, absolute(root, vault, env.home));
    const repos = withRepos(root, {}, found.length ? found : ["."]);
    const stock = parseConfig({ vault, repos }, path);
    return JSON.stringify(config) !== JSON.stringify(stock);
  }) ?? true;
}
