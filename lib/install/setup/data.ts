// Chooses a workspace's data folder, fills it, and moves an earlier install's files there.
import { basename } from "@std/path/posix/basename";
import { join } from "@std/path/posix/join";
import { digest } from "../../base/digest.ts";
import type { Environment } from "../../base/environment.ts";
import { Failure, unlessFailed } from "../../base/errors.ts";
import { compactJson } from "../../base/json.ts";
import { isLocked, withLock } from "../../base/lock.ts";
import { realTarget } from "../../base/paths.ts";
import { entryNames, folderNames, isFolder, readText, statOf } from "../../base/read.ts";
import { remove, writeFile } from "../../base/write.ts";
import { shellQuote } from "../../claude/shell.ts";
import { findWorkTree } from "../../git/work_tree.ts";
import type { Config } from "../../workspace/config.ts";
import {
  DATA_POINTER,
  dataHomeOf,
  findDataFolder,
  INSTALL_FOLDER,
  readPointer,
  ROOT_POINTER,
  STATE,
  VERSIONS,
  WORKSPACES,
  WORKTREES,
} from "../../workspace/data_folder.ts";
import { runnerFolder, safeName } from "../../workspace/sessions.ts";
import { fillTemplate } from "../../workspace/template.ts";
import { MARKERS } from "../../worktrees/layout.ts";
import { denoConfig, ENV_FILE, GRANTS_FILE, type Install, LAUNCHER, SCOPE } from "../wiring.ts";
import { EXECUTABLE, filesBelow, placeVersion, removeUnusedVersions } from "./copy.ts";
import { type Edits, removeEmptyFolders } from "./edits.ts";
import { launcherScript } from "./launcher.ts";

/** What earlier versions kept in the workspace. Deno goes first, so that their hooks refuse. */
const OLD_RUNTIME = [
  "runtime",
  "hooks",
  "scripts",
  "lib",
  "templates",
  "deps",
  "staging",
  "deno.json",
  "import_map.json",
  "package.json",
];

/** Prettier reads no nested ignore file. This has it pass over every file. Its JSON parser never would. */
const PRETTIER_SKIPS_ALL = {
  requirePragma: true,
  overrides: [{ files: ["*.json", ".prettierrc"], options: { parser: "yaml" } }],
};

/** Several workspaces may be installed at once, and each holds the lock while it copies. */
const LOCK_SECONDS = 120;

interface DataChoice {
  data: string;
  /** For a copied workspace, the data folder of the original. */
  copiedFrom?: string;
}

function userDataHome(env: Environment): string {
  const named = env.get("XDG_DATA_HOME");
  // The XDG specification says to ignore a relative path.
  const base = named?.startsWith("/") ? named : env.home && `${env.home}/.local/share`;
  if (!base) throw new Failure("Cannot find your data folder: set HOME or XDG_DATA_HOME.");
  const home = realTarget(join(base, "vaultgate"));
  if (!/[,\n\\]/.test(home)) return home;
  throw new Failure(
    `Cannot use "${home}": Deno cannot run from a path with a comma, a backslash or a line break. ` +
      "Name another folder with XDG_DATA_HOME.",
  );
}

/** The file in a data folder that knows its workspace by `folderId`, when its name is from before a move. */
export const FOLDER_ID = "id";

function folderId(root: string): Promise<string> {
  const { ino, birthtime } = Deno.statSync(root);
  return digest([root, ino, birthtime?.getTime()].join("\0"));
}

/**
 * A workspace keeps its data folder, also after a move. A new one is named after the workspace's folder on
 * disk, so that `init` finds it again after `git clean` or `uninstall`, and a new clone there does not.
 */
export async function chooseDataFolder(root: string, env: Environment): Promise<DataChoice> {
  const named = readPointer(join(root, DATA_POINTER));
  const owner = named && unlessFailed(() => readPointer(join(named, ROOT_POINTER)));
  const isCopy = owner && realTarget(owner) !== root && findDataFolder(owner) === named;
  if (owner && !isCopy) return { data: named };
  const id = await folderId(root);
  const all = join(userDataHome(env), WORKSPACES);
  const name = folderNames(all).find((each) => readText(join(all, each, FOLDER_ID)) === id) ??
    `${safeName(basename(root)).slice(0, 24)}-${id.slice(0, 8)}`;
  return {
    data: join(all, name),
    copiedFrom: isCopy ? named : undefined,
  };
}

/** Refuses while a `plan:run` is using the working state, which is about to move or go. */
export function refuseLiveRunner(state: string, action: string): void {
  const sessions = folderNames(join(state, "sessions"));
  if (!sessions.some((id) => isLocked(runnerFolder({ state }, id)))) return;
  throw new Failure(`Cannot ${action} while plan:run is at work here. Let it end, or stop it.`);
}

/** Copies the files that `to` lacks. Each arrives whole, so a second call finishes a killed one. */
function copyMissing(from: string, to: string): void {
  for (const name of isFolder(from) ? filesBelow(from) : []) {
    const target = join(to, name);
    if (statOf(target)) continue;
    const { mode, mtime } = Deno.statSync(join(from, name));
    writeFile(target, Deno.readFileSync(join(from, name)), mode ?? undefined);
    if (mtime) Deno.utimeSync(target, mtime, mtime);
  }
}

/** Gives the data folder the working state that is in the workspace, or that its original has. */
function gatherState({ root, data }: Install, copiedFrom?: string): void {
  const inside = realTarget(join(root, INSTALL_FOLDER, STATE));
  const state = join(data, STATE);
  // Across file systems this fails, and the files are copied.
  if (isFolder(inside) && !statOf(state)) unlessFailed(() => Deno.renameSync(inside, state));
  copyMissing(inside, state);
  if (copiedFrom) copyMissing(join(copiedFrom, STATE), state);
  Deno.mkdirSync(state, { recursive: true });
}

/** The script that says whether hooks in the user's settings act in a folder outside the workspace. */
function scopeScript({ root, data, repos }: Install): string {
  const linked = repos.flatMap((path) => {
    const workTree = findWorkTree(path);
    if (!workTree) return [];
    const folder = path.slice(workTree.root.length);
    return `${shellQuote(`${workTree.commonDir}/worktrees/`)}*:${shellQuote(`${folder}/`)}*`;
  });
  return fillTemplate("bin/scope", {
    root: shellQuote(root),
    worktrees: shellQuote(join(data, WORKTREES)),
    linked: [`${shellQuote(`${root}/`)}*/worktrees/*`, ...linked].join(" | "),
  });
}

/**
 * Installs all but the settings and the templates, and gives the hash of the scripts. If this is
 * killed during an upgrade, the old hooks work or refuse, and never run without their state. A
 * second call finishes the job.
 */
export function fillDataFolder(
  edits: Edits,
  target: Install,
  config: Config,
  copiedFrom?: string,
): Promise<string> {
  const { root, data } = target;
  const home = dataHomeOf(data);
  const install = join(root, INSTALL_FOLDER);
  Deno.mkdirSync(home, { recursive: true, mode: 0o700 });
  return withLock(home, async () => {
    // Some people keep their home folder in git.
    if (findWorkTree(home)) writeFile(join(home, ".gitignore"), "*\n");
    const hash = await placeVersion(data, edits.env);
    Deno.mkdirSync(join(data, WORKTREES), { recursive: true });
    writeFile(join(data, GRANTS_FILE), compactJson(denoConfig(target.vault)));
    writeFile(join(data, ENV_FILE), `export PATH=${shellQuote(install)}/bin:"$PATH"\n`);
    writeFile(join(data, SCOPE), scopeScript(target), EXECUTABLE);
    writeFile(join(data, FOLDER_ID), await folderId(root));
    writeFile(join(data, ROOT_POINTER), `${root}\n`);
    writeFile(join(install, ".gitignore"), "*\n");
    writeFile(join(install, ".prettierrc"), JSON.stringify(PRETTIER_SKIPS_ALL));
    writeFile(join(install, LAUNCHER), launcherScript(edits, target, config), EXECUTABLE);
    for (const name of OLD_RUNTIME) remove(join(install, name));
    gatherState(target, copiedFrom);
    writeFile(join(root, DATA_POINTER), `${data}\n`);
    remove(join(install, STATE));
    removeUnusedVersions(home);
    return hash;
  }, LOCK_SECONDS);
}

/** Removes a data folder but for what is `kept`, and then what no other workspace uses. */
export function removeDataFolder(data: string, kept: string[]): Promise<void> {
  const home = dataHomeOf(data);
  const subfolders = (path: string): string[] => folderNames(path).map((name) => join(path, name));
  return withLock(home, () => {
    for (const name of entryNames(data)) {
      if (!kept.includes(name)) remove(join(data, name));
    }
    const features = subfolders(join(data, WORKTREES));
    // A plan's folder goes only if it has no worktree and no stray file.
    for (const plan of features.flatMap(subfolders)) {
      if (entryNames(plan).every((name) => name === MARKERS)) remove(plan);
    }
    removeUnusedVersions(home);
    const shared = [join(home, WORKSPACES), join(home, VERSIONS), home];
    removeEmptyFolders([...features, join(data, WORKTREES), data, ...shared]);
  }, LOCK_SECONDS);
}
