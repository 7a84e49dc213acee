// Undoes `init`. The vault stays, and so does whatever the user edited or has not finished.
import { claudeHome, type Environment } from "../../base/environment.ts";
import { unlessFailed } from "../../base/errors.ts";
import { withLock } from "../../base/lock.ts";
import { parentOf } from "../../base/paths.ts";
import { folderNames, isFolder, statOf } from "../../base/read.ts";
import { remove } from "../../base/write.ts";
import { settingsFiles } from "../../claude/settings.ts";
import { describeRescue, listRescues } from "../../evidence/safety/rescues.ts";
import { findWorkTree } from "../../git/work_tree.ts";
import { listPlans } from "../../plans/notes/files.ts";
import { isOpen } from "../../plans/state/state.ts";
import { shownStates } from "../../plans/store/select.ts";
import {
  findDataFolder,
  INSTALL_FOLDER,
  readPointer,
  ROOT_POINTER,
  STATE,
  WORKTREES,
} from "../../workspace/data_folder.ts";
import { CONFIG_FILE, openWorkspace, requireVault } from "../../workspace/workspace.ts";
import { listPlanWorktrees } from "../plan_worktrees.ts";
import { removeOldBlock, setGitExcludes } from "./blocks.ts";
import { hasOwnSettings } from "./configure.ts";
import { chooseDataFolder, FOLDER_ID, refuseLiveRunner, removeDataFolder } from "./data.ts";
import { Edits, indent, listUnder, removeEmptyFolders } from "./edits.ts";
import { isOurLink } from "./link.ts";
import { removeFromSettings, userHookCommands } from "./settings_edit.ts";
import { removeTemplates, stockHashes } from "./templates.ts";

interface Uninstalled {
  workspace: string;
  changes: string[];
  notes: string[];
  /** False when a settings file still holds hooks that must be removed by hand. */
  complete: boolean;
  /** The plans that are still open. */
  plans: string[];
  /** The worktrees that stay. */
  worktrees: string[];
}

/** The open plans. If they cannot be read, it says so and gives `undefined`. */
function findOpenPlans(edits: Edits): Promise<string[] | undefined> {
  return unlessFailed(async () => {
    const workspace = openWorkspace(edits.root, edits.env);
    requireVault(workspace);
    const states = await shownStates(workspace, listPlans(workspace));
    return states.filter(isOpen).map(({ plan }) => plan.id);
  }, (cause) => edits.note(`Could not look for open plans. ${cause}`));
}

/** Whether another workspace is installed in the same git repo, and so needs its excludes. */
function isRepoShared(root: string, data: string | undefined): boolean {
  const folder = data && parentOf(data);
  const roots = folder
    ? folderNames(folder).map((name) => readPointer(`${folder}/${name}/${ROOT_POINTER}`))
    : [];
  return roots.some((other) =>
    other && other !== root && findDataFolder(other) &&
    findWorkTree(other)?.commonDir === findWorkTree(root)?.commonDir
  );
}

/** Takes vaultgate out of the user's files. It returns whether every hook goes. */
async function removeFromFiles(edits: Edits, data?: string): Promise<boolean> {
  const { root, env, previous } = edits;
  // A file that cannot be parsed is left to the user, and the rest goes on.
  const report = (cause: string): void =>
    edits.note(`${cause} Mend it and run uninstall again, or take vaultgate out by hand.`);
  for (const path of new Set(Object.values(settingsFiles(root, env)))) {
    unlessFailed(() => removeFromSettings(edits, path), report);
  }
  const complete = edits.notes.length === 0;
  const othersRemain = userHookCommands(edits).length > 0;
  const recorded = previous?.templates ?? await stockHashes(edits, `${root}/.claude`);
  const inherited = previous?.inherited ?? [];
  edits.note(...listUnder("Kept these, which were there before init:", inherited));
  const templates = Object.entries(recorded).filter(([key]) =>
    !inherited.includes(key) && !(othersRemain && key.startsWith(`${claudeHome(env)}/`))
  );
  await unlessFailed(() => removeTemplates(edits, templates), report);
  await unlessFailed(() => removeOldBlock(edits, "uninstall"), report);
  unlessFailed(() => setGitExcludes(edits, isRepoShared(root, data)), report);
  const link = previous?.link;
  if (complete && link && isOurLink(link, root)) edits.links.set(link, null);
  return complete;
}

async function undo(root: string, env: Environment): Promise<Uninstalled> {
  const edits = new Edits(root, env);
  const chosen = await unlessFailed(() => chooseDataFolder(root, env));
  const data = chosen && isFolder(chosen.data) ? chosen.data : undefined;
  if (data) refuseLiveRunner(`${data}/${STATE}`, "uninstall");
  const complete = await removeFromFiles(edits, data);
  const plans = data || statOf(edits.path(INSTALL_FOLDER)) ? await findOpenPlans(edits) : [];
  const rescues = data ? listRescues({ state: `${data}/${STATE}` }).map(describeRescue) : [];
  const lead = "Copies of lost work are kept. To restore one, run init again:";
  edits.note(...listUnder(lead, rescues));
  const worktrees = data ? listPlanWorktrees(`${data}/${WORKTREES}`).map(({ path }) => path) : [];
  const own = await hasOwnSettings(edits);
  if (own) edits.note(`Kept your settings in ${CONFIG_FILE}. The next init will use them.`);
  const changes = edits.list();
  edits.apply();
  // Hooks that are left in a settings file would refuse everything without their scripts.
  if (complete && data) {
    const keepState = !plans || [...plans, ...worktrees, ...rescues].length > 0;
    if (statOf(`${data}/${ROOT_POINTER}`)) {
      changes.push(`remove ${data}${keepState ? ", but for its working state and worktrees" : ""}`);
    }
    await removeDataFolder(data, keepState ? [WORKTREES, STATE, FOLDER_ID] : [WORKTREES]);
  }
  for (const name of complete ? [...own ? [] : [CONFIG_FILE], INSTALL_FOLDER] : []) {
    if (statOf(edits.path(name))) changes.push(`remove ${name}`);
    remove(edits.path(name));
  }
  removeEmptyFolders(edits.previous?.folders.map((key) => edits.path(key)) ?? []);
  return { workspace: root, changes, notes: edits.notes, complete, plans: plans ?? [], worktrees };
}

export function uninstall(root: string, env: Environment): Promise<Uninstalled> {
  return withLock(root, () => undo(root, env));
}

export function describeUninstall(uninstalled: Uninstalled): string {
  const { workspace, changes, notes, complete, plans, worktrees } = uninstalled;
  if (!changes.length && complete) return `vaultgate is not installed in ${workspace}`;
  return [
    `${complete ? "Removed" : "Partly removed"} vaultgate from ${workspace}`,
    ...changes.map(indent),
    ...notes,
    ...listUnder("These plans are not finished. To carry on with them, run init again:", plans),
    ...listUnder(
      'These worktrees stay, and may hold uncommitted work. Remove each with "git worktree remove":',
      worktrees,
    ),
    "The vault is untouched. Restart any Claude Code session that is open there.",
  ].join("\n");
}
