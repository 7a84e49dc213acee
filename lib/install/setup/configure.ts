// The config that `init` writes.
import { basename } from "@std/path/posix/basename";
import { dirname } from "@std/path/posix/dirname";
import { join } from "@std/path/posix/join";
import type { Environment } from "../../base/environment.ts";
import { Failure, unlessFailed } from "../../base/errors.ts";
import { readObject } from "../../base/json.ts";
import { absolute, isWithin, realTarget } from "../../base/paths.ts";
import { isFolder, statOf } from "../../base/read.ts";
import { type Config, DEFAULT_CONFIG, parseConfig } from "../../workspace/config.ts";
import { CONFIG_FILE, requireGrantable } from "../../workspace/workspace.ts";
import { findRepos, findVault, withRepos } from "./discover.ts";
import type { Edits } from "./edits.ts";
import { formatLike } from "./settings_edit.ts";
import { checkLines, suggestCheck } from "./suggest_checks.ts";

export interface ConfigOptions {
  vault?: string;
  strict?: boolean;
  /** Whether to adopt the suggested checks. */
  checks?: boolean;
}

interface Configured {
  vault: string;
  config: Config;
  /** The folders of the git repos in the workspace. */
  found: string[];
  suggested: Record<string, string>;
}

function adoptionNotes(suggested: Record<string, string>): string[] {
  const lines = checkLines(suggested);
  if (!lines.length) return [`Found no default check to add. Set "checks" in ${CONFIG_FILE}.`];
  return [
    "Default checks, which agents may now run through `vaultgate check` without asking:",
    ...lines,
  ];
}

/** Writes the config. A repo folder that an earlier init has `seen` is not added again. */
export function configure(
  edits: Edits,
  options: ConfigOptions,
  env: Environment,
  seen: string[],
): Configured {
  const { root } = edits;
  const path = join(root, CONFIG_FILE);
  const given = readObject(path);
  const config = parseConfig(given ?? {}, path);
  const at = (folder: string): string => realTarget(absolute(root, folder, env.home));
  const chosen = options.vault && realTarget(absolute(env.cwd, options.vault, env.home));
  const kept = given && (!chosen || chosen === at(config.vault));
  const named = kept ? config.vault : chosen ? edits.key(chosen) || "." : findVault(root);
  const vault = requireGrantable(at(named));
  if (kept ? !isFolder(vault) : statOf(vault)?.isDirectory === false) {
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
  const added = found.filter((folder) => !given || !seen.includes(folder));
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
  if (options.checks) edits.notes.push(...adoptionNotes(suggested));
  const checks = options.checks && { checks: { ...config.checks, ...suggested } };
  const next = { ...given ?? DEFAULT_CONFIG, vault: named, repos, ...strict, ...checks };
  const parsed = parseConfig(next, path);
  if (JSON.stringify(next) !== JSON.stringify(given)) {
    edits.set(path, formatLike(next, edits.read(path)));
  }
  return { vault, config: parsed, found, suggested };
}

/** Whether the config holds a choice that a plain `init` would not make again. */
export function hasOwnSettings(root: string): boolean {
  const path = join(root, CONFIG_FILE);
  // A config with a typo is still the user's work.
  return unlessFailed(() => {
    const given = readObject(path);
    if (!given) return false;
    const config = parseConfig(given, path);
    const repos = withRepos(root, {}, Object.values(config.repos));
    const stock = parseConfig({ vault: findVault(root), repos }, path);
    return JSON.stringify(config) !== JSON.stringify(stock);
  }) ?? true;
}
