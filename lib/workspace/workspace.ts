// Finds the vault, the repos and the folder for vaultgate's own working state.
import { type Environment, setWrittenVault } from "../base/environment.ts";
import { Failure } from "../base/errors.ts";
import { readObject } from "../base/json.ts";
import { absolute, ancestors, below, realTarget } from "../base/paths.ts";
import { isFolder, isInGit, readText, statOf } from "../base/read.ts";
import { type Config, DEFAULT_CONFIG, parseConfig } from "./config.ts";
import {
  findDataFolder,
  findWorktreesOwner,
  INSTALL_FOLDER,
  STATE,
  WORKTREES,
} from "./data_folder.ts";

export const CONFIG_FILE = ".claude/vaultgate.json";
export const RULES_FILE = ".claude/rules/vaultgate.md";

export interface Repo {
  name: string;
  path: string;
}

/** Every path in a workspace is real and absolute. */
export interface Workspace {
  /** Absent outside an installed workspace. */
  root?: string;
  config: Config;
  vault: string;
  /** False for the default vault, which is created on the first write. */
  configured: boolean;
  repos: Repo[];
  /** Sessions and caches. It is outside the vault, where sync tools do not see it. */
  state: string;
  /** The folder for the git worktrees that `plan:run` and `plan:ship` make. */
  worktrees: string;
  /** The folder, outside the workspace, that holds those two. It is absent until `init`. */
  data?: string;
  env: Environment;
}

/** Deno splits a grant at commas, so a path with one cannot be granted. */
export function requireGrantable(path: string): string {
  if (!/[,\n]/.test(path)) return path;
  throw new Failure(
    `Cannot use "${path}": Deno cannot grant access to a path with a comma or a line break. ` +
      "Rename the folder.",
  );
}

function homeOf(env: Environment): string {
  if (env.home) return env.home;
  throw new Failure("Cannot find a vault: set HOME, or run this inside an installed workspace.");
}

/** The workspace installed at `root`, or the defaults when there is none. A hook knows `data` already. */
export function openWorkspace(
  root: string | undefined,
  env: Environment,
  data: string | undefined = root && findDataFolder(root),
): Workspace {
  const path = `${root}/${CONFIG_FILE}`;
  const given = root === undefined ? undefined : readObject(path);
  if (root !== undefined && !given) {
    const cure = isInGit(root) ? "If it was stashed, run `git stash pop`. Otherwise run" : "Run";
    throw new Failure(
      `Cannot read "${path}": it is missing. ${cure} "vaultgate init" to restore it.`,
    );
  }
  const config = given ? parseConfig(given, path) : DEFAULT_CONFIG;
  const real = (base: string, folder: string): string =>
    realTarget(absolute(base, folder, env.home));
  const named = env.get("VAULTGATE_VAULT");
  const vault = named
    ? real(env.cwd, named)
    : real(root ?? homeOf(env), root ? config.vault : "Obsidian/vaultgate");
  setWrittenVault(vault);
  // Until `init` has run, the state is in the workspace, where earlier versions keep it too.
  const own = data ?? (root && `${root}/${INSTALL_FOLDER}`);
  const state = own
    ? real(own, STATE)
    : real(env.get("XDG_CACHE_HOME") ?? `${homeOf(env)}/.cache`, "vaultgate");
  return {
    root,
    config,
    vault: requireGrantable(vault),
    configured: Boolean(named ?? root),
    repos: Object.entries(config.repos).map(([name, path]) => ({ name, path: real(root!, path) })),
    state: requireGrantable(state),
    worktrees: `${own ?? state}/${WORKTREES}`,
    data,
    env,
  };
}

/**
 * Maps a linked worktree's copy of a workspace to the installed one, and any other folder to
 * itself. Git copies the config and a committed vault to a worktree, but hooks use the originals.
 */
function originalOf(folder: string): string {
  if (statOf(`${folder}/${INSTALL_FOLDER}/bin`)) return folder;
  const top = [...ancestors(folder)].find((each) => statOf(`${each}/.git`));
  const link = top && statOf(`${top}/.git`)?.isFile ? readText(`${top}/.git`) : undefined;
  const main = /^gitdir: (.+)\/\.git\/worktrees\/[^/]+$/m.exec(link ?? "")?.[1];
  if (!top || !main) return folder;
  const original = realTarget(absolute(absolute(top, main), below(top, folder)!));
  return statOf(`${original}/${INSTALL_FOLDER}/bin`) ? original : folder;
}

/** The workspace whose worktrees hold a folder, or else the nearest that has one of `signs`. */
export function enclosingRoot(start: string, signs = [CONFIG_FILE]): string | undefined {
  const owner = findWorktreesOwner(start);
  if (owner) return owner;
  for (const folder of ancestors(start)) {
    if (signs.some((name) => statOf(`${folder}/${name}`))) return originalOf(folder);
  }
}

/** The caller's workspace, else the launcher's own. */
export function findRoot(env: Environment): string | undefined {
  return enclosingRoot(env.cwd) ?? env.get("VAULTGATE_WORKSPACE");
}

export function findWorkspace(env: Environment): Workspace {
  return openWorkspace(findRoot(env), env);
}

/** The vault's path. A configured vault that is missing may be an unmounted drive: it is an error. */
export function requireVault({ vault, configured }: Workspace): string {
  if (!configured || isFolder(vault)) return vault;
  throw new Failure(
    `Cannot open the vault "${vault}": no folder is there. Bring it back, or name its new place ` +
      'with "vaultgate init --vault DIR".',
  );
}

/** The vault's path, for a writer. Only the default vault is ever created. */
export function writableVault(workspace: Workspace): string {
  if (!workspace.configured) Deno.mkdirSync(workspace.vault, { recursive: true });
  return requireVault(workspace);
}
