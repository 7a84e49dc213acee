// Installs vaultgate in a workspace, or upgrades it there.
import { join } from "@std/path/posix/join";
import { compareVersions } from "../../base/deno_version.ts";
import { claudeHome, type Environment } from "../../base/environment.ts";
import { Failure } from "../../base/errors.ts";
import { asObject, formatJson, type JsonObject, tryObject } from "../../base/json.ts";
import { withLock } from "../../base/lock.ts";
import { absolute, ancestors, isWithin, realTarget } from "../../base/paths.ts";
import { CONFIG_LIMIT, isFolder, statOf } from "../../base/read.ts";
import { writeFile } from "../../base/write.ts";
import { loadedSettings, settingsFiles } from "../../claude/settings.ts";
import { parseShell } from "../../claude/shell.ts";
import { findOffSwitch } from "../../claude/tamper.ts";
import { findWorkTree } from "../../git/work_tree.ts";
import { dataHomeOf, INSTALL_FOLDER, STATE, WORKTREES } from "../../workspace/data_folder.ts";
import {
  type Manifest,
  MANIFEST_FILE,
  MANIFEST_VERSION,
  readManifest,
} from "../../workspace/manifest.ts";
import { SOURCE, VERSION } from "../../workspace/source.ts";
import { CONFIG_FILE, requireGrantable } from "../../workspace/workspace.ts";
import { launcherOf, RUNTIME, statusCommand, writtenFolders } from "../wiring.ts";
import { excludeFile, GIT_MARKS, withBlock } from "./block.ts";
import { type ConfigOptions, configure } from "./configure.ts";
import { chooseDataFolder, fillDataFolder, refuseLiveRunner } from "./data.ts";
import { Edits } from "./edits.ts";
import { prepareLink } from "./link.ts";
import { installAbove } from "./locate.ts";
import { removeOldBlock } from "./old_block.ts";
import { applyPrettier } from "./prettier.ts";
import {
  addToSettings,
  ourHandlers,
  readSettings,
  removeFromSettings,
  statusCommandIn,
  TASK_TOOLS,
} from "./settings_edit.ts";
import { placeTemplates, removeFormatterMarks, removeTemplates } from "./templates.ts";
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

export interface Installed {
  version: string;
  workspace: string;
  vault: string;
  /** The workspace's data folder, which holds its working state and its worktrees. */
  data: string;
  repos: Record<string, string>;
  /** For each repo that had no default check, the one that its files suggest. */
  suggested: Record<string, string>;
  /** If `run.allow` was empty, the rules that the repos' files suggest for it. */
  suggestedRules: string[];
  settings: string;
  launcher: string;
  /** Whose status line the client will show. */
  statusline: "vaultgate" | "own" | "none";
  /** The link to the launcher, if this workspace has one. */
  link?: string;
  changes: string[];
  notes: string[];
}

/** Hooks for a folder above or below this one would run as well as its own, or gate the wrong vault. */
function refuseOverlap(
  edits: Edits,
  scope: Manifest["scope"],
  repos: Record<string, string>,
  env: Environment,
): void {
  const { root } = edits;
  const settings = tryObject(edits.read(settingsFiles(root, env).user, CONFIG_LIMIT) ?? "");
  const isRuntime = (word: string): boolean => word.endsWith(`/${RUNTIME}`);
  const roots = ourHandlers(settings).flatMap(({ handler }) =>
    parseShell(handler.command).find(({ words }) => words.some(isRuntime))?.words.at(-1) ?? []
  );
  const nested = Object.values(repos).map((folder) => absolute(root, folder, env.home))
    .filter((path) => path !== root && statOf(join(path, MANIFEST_FILE)));
  const other = roots.find((each) => isWithin(each, root)) ??
    (scope === "user" ? [...roots, ...nested].find((each) => isWithin(root, each)) : undefined);
  if (other) {
    throw new Failure(
      `Cannot install in "${root}": hooks would run twice with those of "${other}". Uninstall that one first.`,
    );
  }
}

/** Keeps this machine's files out of the repo, so that a teammate without vaultgate is not locked out. */
function excludeFromGit(edits: Edits, path: string): void {
  const patterns = [`**/${INSTALL_FOLDER}/`, "**/.claude/settings.local.json"].join("\n");
  edits.set(path, withBlock(edits.read(path) ?? "", GIT_MARKS, patterns, path));
}

async function install(root: string, options: InitOptions, env: Environment): Promise<Installed> {
  const edits = new Edits(root);
  const previous = readManifest(root);
  const files = settingsFiles(root, env);
  const pendingSettings = (): JsonObject[] => loadedSettings(root, env, edits.read.bind(edits));
  const isUser = options.user || previous?.scope === "user";
  const scope: Manifest["scope"] = isUser ? "user" : findWorkTree(root) ? "local" : "project";
  const settings = files[scope];
  for (const path of [settings, files.project, files.local]) readSettings(edits, path);
  const exclude = excludeFile(root);
  const shared = [settings, ...exclude ? [exclude] : []];
  const { vault, config, found, suggested, suggestedRules } = await configure(
    edits,
    options,
    env,
    previous,
  );
  const { repos } = config;
  const target = {
    root,
    vault,
    user: settings === files.user,
    ...await chooseDataFolder(root, env),
  };
  const { data } = target;
  const folders = { vault, state: join(data, STATE), worktrees: join(data, WORKTREES) };
  refuseLiveRunner(join(root, INSTALL_FOLDER, STATE), "upgrade");

  const hadStatusLine = previous &&
    pendingSettings().map(statusCommandIn).includes(statusCommand(previous.root));
  for (const path of new Set(Object.values(files))) removeFromSettings(edits, path, previous, env);
  refuseOverlap(edits, scope, repos, env);
  const outer = previous ? undefined : installAbove(root);
  if (outer) {
    edits.notes.push(
      `This is inside the workspace "${outer}". Commands run here will use this vault, and no longer that one. If you did not mean that, run uninstall here.`,
    );
  }
  const originals = Object.fromEntries(
    shared.map((path) => [edits.key(path), edits.read(path) ?? null]),
  );
  if (previous?.version && compareVersions(previous.version, VERSION) > 0) {
    edits.notes.push(`This replaces the newer vaultgate ${previous.version}.`);
  }
  if (exclude) excludeFromGit(edits, exclude);
  const others = pendingSettings();
  const taskTools = others.every((each) => asObject(each.env)[TASK_TOOLS] === undefined);
  const wantsStatusLine = options.statusline || hadStatusLine;
  const statusline = others.some(statusCommandIn) ? "own" : wantsStatusLine ? "vaultgate" : "none";
  if (wantsStatusLine && statusline === "own") {
    edits.notes.push(
      `Kept the status line that you have. To add vaultgate's, have it pass its input to: ${
        statusCommand(root)
      }`,
    );
  }
  const added = addToSettings(edits, settings, target, {
    allowWrite: writtenFolders({ ...folders, root, config, repos: [], configured: true, env }),
    taskTools,
    statusLine: statusline === "vaultgate",
  });
  // These follow the settings, so that an interrupted init leaves no rules that promise absent gates.
  const folder = isUser ? claudeHome(env) : join(root, ".claude");
  await removeOldBlock(edits, previous, "upgrade");
  const templates = await placeTemplates(edits, folder, previous, env);
  const retired = Object.entries(previous?.templates ?? {}).filter(([key]) => !(key in templates));
  await removeTemplates(edits, retired);
  if (previous) await removeFormatterMarks(edits, previous, env);
  const paths = Object.values(repos).map((folder) => realTarget(absolute(root, folder, env.home)));
  if (options.github) await addWorkflows(edits, paths, options.action, env);
  await applyPrettier(edits, env);
  const link = prepareLink(edits, options.link, previous?.link, env);
  for (const off of loadedSettings(root, env).flatMap((each) => findOffSwitch(each) ?? [])) {
    edits.notes.push(`No gate will hold while ${off} in your settings.`);
  }

  const changes = [
    `keep the scripts, Deno and the working state in ${dataHomeOf(data)}/`,
    ...isFolder(vault) ? [] : [`create ${edits.key(vault)}/`],
    ...edits.list(),
  ];
  const installed: Installed = {
    version: VERSION,
    workspace: root,
    vault,
    data,
    repos,
    suggested,
    suggestedRules,
    settings,
    launcher: launcherOf(root),
    statusline,
    link,
    changes,
    notes: edits.notes,
  };
  if (options.dryRun) return installed;
  const newDataFolders = [...ancestors(dataHomeOf(data))].filter((path) => !statOf(path));
  const manifest: Manifest = {
    v: MANIFEST_VERSION,
    version: VERSION,
    root,
    scope,
    ...added,
    link,
    taskTools,
    originals: {
      ...originals,
      ...previous?.originals,
      [edits.key(settings)]: originals[edits.key(settings)],
    },
    templates,
    folders: [...new Set([...previous?.folders ?? [], ...edits.newFolders(), ...newDataFolders])],
    repos: [...new Set([...previous?.repos ?? [], ...found])],
  };
  manifest.scripts = await fillDataFolder(target, edits.read(join(root, CONFIG_FILE))!, paths, env);
  Deno.mkdirSync(vault, { recursive: true });
  // It holds the user's earlier settings, which may hold secrets.
  writeFile(join(root, MANIFEST_FILE), formatJson(manifest), 0o600);
  edits.apply();
  return installed;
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
