// Undoes `init`. The vault stays, and so does whatever the user edited or has not finished.
import { join } from "@std/path/posix/join";
import { claudeHome, type Environment } from "../../base/environment.ts";
import { unlessFailed } from "../../base/errors.ts";
import { tryObject } from "../../base/json.ts";
import { withLock } from "../../base/lock.ts";
import { isFolder, statOf } from "../../base/read.ts";
import { remove } from "../../base/write.ts";
import { settingsFiles } from "../../claude/settings.ts";
import { describeRescue, listRescues } from "../../evidence/safety/rescues.ts";
import { listPlans } from "../../plans/notes/files.ts";
import { isOpen } from "../../plans/state/state.ts";
import { shownStates } from "../../plans/store/select.ts";
import { INSTALL_FOLDER, ROOT_POINTER, STATE, WORKTREES } from "../../workspace/data_folder.ts";
import { readManifest } from "../../workspace/manifest.ts";
import { CONFIG_FILE, openWorkspace, requireVault } from "../../workspace/workspace.ts";
import { listPlanWorktrees } from "../plan_worktrees.ts";
import { excludeFile, GIT_MARKS, withoutBlock } from "./block.ts";
import { hasOwnSettings } from "./configure.ts";
import { chooseDataFolder, refuseLiveRunner, removeDataFolder } from "./data.ts";
import { Edits } from "./edits.ts";
import { isOurLink } from "./link.ts";
import { removeOldBlock } from "./old_block.ts";
import { ourHandlers, removeFromSettings } from "./settings_edit.ts";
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
function findOpenPlans(edits: Edits, env: Environment): Promise<string[] | undefined> {
  return unlessFailed(async () => {
    const workspace = openWorkspace(edits.root, env);
    requireVault(workspace);
    const states = await shownStates(workspace, listPlans(workspace));
    return states.filter(isOpen).map(({ plan }) => plan.id);
  }, (cause) => edits.notes.push(`Could not look for open plans. ${cause}`));
}

function listNotes(lead: string, items: string[]): string[] {
  return items.length ? [lead, ...items.map((item) => `  ${item}`)] : [];
}

async function undo(root: string, env: Environment): Promise<Uninstalled> {
  const edits = new Edits(root);
  const manifest = readManifest(root);
  const chosen = await unlessFailed(() => chooseDataFolder(root, env));
  const data = chosen && isFolder(chosen.data) ? chosen.data : undefined;
  if (data) refuseLiveRunner(join(data, STATE), "uninstall");
  // A file that cannot be parsed is left to the user, and the rest goes on.
  const report = (cause: string): number =>
    edits.notes.push(`${cause} Mend it and run uninstall again, or take vaultgate out by hand.`);
  for (const path of new Set(Object.values(settingsFiles(root, env)))) {
    unlessFailed(() => removeFromSettings(edits, path, manifest, env), report);
  }
  const complete = edits.notes.length === 0;
  const user = tryObject(edits.read(settingsFiles(root, env).user) ?? "");
  const othersRemain = ourHandlers(user).length > 0;
  const recorded = manifest?.templates ?? await stockHashes(edits, join(root, ".claude"));
  const templates = Object.entries(recorded)
    .filter(([key]) => !(othersRemain && key.startsWith(`${claudeHome(env)}/`)));
  await unlessFailed(() => removeTemplates(edits, templates), report);
  await unlessFailed(() => removeOldBlock(edits, manifest, "uninstall"), report);
  if (complete && manifest?.link && isOurLink(manifest.link, root)) edits.link(manifest.link, null);
  const exclude = excludeFile(root);
  const excluded = exclude && edits.read(exclude);
  if (exclude && excluded) {
    const original = manifest?.originals[edits.key(exclude)];
    unlessFailed(
      () => edits.set(exclude, withoutBlock(excluded, GIT_MARKS, exclude, original)),
      report,
    );
  }
  const plans = data || statOf(join(root, INSTALL_FOLDER)) ? await findOpenPlans(edits, env) : [];
  const rescues = data ? listRescues({ state: join(data, STATE) }).map(describeRescue) : [];
  edits.notes.push(
    ...listNotes("Copies of lost work are kept. To restore one, run init again:", rescues),
  );
  const worktrees = data
    ? listPlanWorktrees(join(data, WORKTREES)).flatMap(({ paths }) => paths)
    : [];
  const own = await hasOwnSettings(root, env);
  if (own) edits.notes.push(`Kept your settings in ${CONFIG_FILE}. The next init will use them.`);
  const changes = edits.list();
  edits.apply();
  // Hooks that are left in a settings file would refuse everything without their scripts.
  if (complete && data) {
    const keepState = !plans || [...plans, ...worktrees, ...rescues].length > 0;
    if (statOf(join(data, ROOT_POINTER))) {
      changes.push(`remove ${data}${keepState ? ", but for its working state and worktrees" : ""}`);
    }
    await removeDataFolder(data, { keepState });
  }
  for (const name of complete ? [...own ? [] : [CONFIG_FILE], INSTALL_FOLDER] : []) {
    if (statOf(join(root, name))) changes.push(`remove ${name}`);
    remove(join(root, name));
  }
  edits.prune(manifest?.folders ?? []);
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
    ...changes.map((change) => `  ${change}`),
    ...notes,
    ...listNotes("These plans are not finished. To carry on with them, run init again:", plans),
    ...listNotes(
      'These worktrees stay, and may hold uncommitted work. Remove each with "git worktree remove":',
      worktrees,
    ),
    "The vault is untouched. Restart any Claude Code session that is open there.",
  ].join("\n");
}
