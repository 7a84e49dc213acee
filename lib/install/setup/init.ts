// Installs vaultgate in a workspace, or upgrades it there.
import { compareVersions } from "../../base/deno_version.ts";
import { claudeHome, type Environment } from "../../base/environment.ts";
import { Failure } from "../../base/errors.ts";
import { formatJson } from "../../base/json.ts";
import { withLock } from "../../base/lock.ts";
import { absolute, ancestors, isWithin, realTarget } from "../../base/paths.ts";
import { isFolder, statOf } from "../../base/read.ts";
import { writeFile } from "../../base/write.ts";
import { findGitValue } from "../../git/run.ts";
import { findWorkTree } from "../../git/work_tree.ts";
import { dataHomeOf, INSTALL_FOLDER, STATE, WORKTREES } from "../../workspace/data_folder.ts";
import { type Manifest, MANIFEST_FILE, MANIFEST_VERSION } from "../../workspace/manifest.ts";
import { SOURCE, VERSION } from "../../workspace/source.ts";
import { requireGrantable } from "../../workspace/workspace.ts";
import { CURRENT, launcherOf, writtenFolders } from "../wiring.ts";
import { setGitExcludes } from "./blocks.ts";
import { type ConfigOptions, configure, type Suggestions } from "./configure.ts";
import { chooseDataFolder, fillDataFolder, refuseLiveRunner } from "./data.ts";
import { Edits } from "./edits.ts";
import { applyPrettier } from "./layout.ts";
import { prepareLink } from "./link.ts";
import { installAbove } from "./locate.ts";
import { installInSettings, type Wired } from "./settings_edit.ts";
import { listPresentTemplates, placeTemplates } from "./templates.ts";
import { addWorkflows } from "./workflows.ts";

export interface InitOptions extends ConfigOptions {
  workspace: string;
  user?: boolean;
  statusline?: boolean;
  /** The folder for a link to the launcher, or `true` for the usual one. */
  link?: string | boolean;
  /** Whether to write workflows for GitHub Actions, and where their actions are. */
  github?: boolean;
  action?: string;
  dryRun?: boolean;
}

export interface Installed extends Suggestions, Wired {
  version: string;
  workspace: string;
  vault: string;
  /** The workspace's data folder, which holds its working state and its worktrees. */
  data: string;
  repos: Record<string, string>;
  launcher: string;
  /** The link to the launcher, if this workspace has one. */
  link?: string;
  changes: string[];
  notes: string[];
}

/** Git's excludes do not hold for a tracked file, and this machine's hooks would lock a teammate out. */
async function refuseTrackedSettings(root: string, env: Environment): Promise<void> {
  const file = ".claude/settings.local.json";
  if (!await findGitValue(["ls-files", "--", file], { cwd: root, env })) return;
  throw new Failure(
    `Cannot install in "${root}": git tracks ${file}, and the hooks hold this machine's paths. ` +
      `Run "git rm --cached ${file}", or give --user.`,
  );
}

async function install(root: string, options: InitOptions, env: Environment): Promise<Installed> {
  const edits = new Edits(root, env);
  const { previous, notes } = edits;
  const { vault, config, found, ...suggestions } = await configure(edits, options);
  const repos = Object.values(config.repos).map((folder) => realTarget(edits.path(folder)));
  const { data, copiedFrom } = await chooseDataFolder(root, env);
  refuseLiveRunner(`${root}/${INSTALL_FOLDER}/${STATE}`, "upgrade");
  // A runner loads its scripts as it goes, and an upgrade removes them.
  if (realTarget(SOURCE) !== realTarget(`${data}/${CURRENT}`)) {
    refuseLiveRunner(`${data}/${STATE}`, "upgrade");
  }
  const outer = !previous && installAbove(root);
  if (outer) {
    edits.note(
      `This is inside the workspace "${outer}". Commands run here will use this vault, and no longer that one. If you did not mean that, run uninstall here.`,
    );
  }
  if (previous?.version && compareVersions(previous.version, VERSION) > 0) {
    edits.note(`This replaces the newer vaultgate ${previous.version}.`);
  }

  setGitExcludes(edits, true);
  const isUser = options.user || previous?.scope === "user";
  const projectScope = findWorkTree(root) ? "local" : "project";
  const scope = isUser ? "user" : projectScope;
  if (scope === "local" && !previous) await refuseTrackedSettings(root, env);
  const target = { root, vault, data, repos };
  const folders = { vault, state: `${data}/${STATE}`, worktrees: `${data}/${WORKTREES}` };
  const written = writtenFolders({ ...folders, root, config, repos: [], configured: true, env });
  const { added, ...wired } = installInSettings(edits, scope, target, written, options.statusline);
  const inherited = previous ? previous.inherited : listPresentTemplates(edits);
  // These follow the settings, so that an interrupted init leaves no rules that promise absent gates.
  const templates = await placeTemplates(edits, isUser ? claudeHome(env) : `${root}/.claude`);
  if (options.github) await addWorkflows(edits, repos, options.action);
  await applyPrettier(edits);
  const link = prepareLink(edits, options.link);
  const changes = [
    `keep the scripts, Deno and the working state in ${dataHomeOf(data)}/`,
    ...isFolder(vault) ? [] : [`create ${edits.key(vault)}/`],
    ...edits.list(),
  ];

  if (!options.dryRun) {
    const newDataFolders = [...ancestors(dataHomeOf(data))].filter((path) => !statOf(path));
    const manifest: Manifest = {
      v: MANIFEST_VERSION,
      version: VERSION,
      root,
      scope,
      ...added,
      inherited,
      link,
      templates,
      folders: [...new Set([...previous?.folders ?? [], ...edits.newFolders(), ...newDataFolders])],
      repos: [...new Set([...previous?.repos ?? [], ...found])],
      scripts: await fillDataFolder(edits, target, config, copiedFrom),
    };
    Deno.mkdirSync(vault, { recursive: true });
    // It holds the user's earlier settings, which may hold secrets.
    writeFile(edits.path(MANIFEST_FILE), formatJson(manifest), 0o600);
    edits.apply();
  }
  const places = { workspace: root, vault, data, repos: config.repos, launcher: launcherOf(root) };
  return { version: VERSION, ...places, ...suggestions, ...wired, link, changes, notes };
}

/** Why vaultgate cannot be installed in a folder, if it cannot. */
function rootFault(root: string): string | undefined {
  if (!isFolder(root)) return "no folder is there.";
  if (isWithin(SOURCE, root)) {
    return "it is vaultgate's own folder. Name the folder that holds your repos.";
  }
  if (root.includes(":")) return "a path with a colon cannot be put on PATH. Rename the folder.";
  if (root.includes("\\")) {
    return "Claude Code's rules cannot name a path with a backslash. Rename the folder.";
  }
}

export function init(options: InitOptions, env: Environment): Promise<Installed> {
  const root = requireGrantable(realTarget(absolute(env.cwd, options.workspace, env.home)));
  const fault = rootFault(root);
  if (fault) throw new Failure(`Cannot install in "${root}": ${fault}`);
  return withLock(root, () => install(root, options, env));
}
