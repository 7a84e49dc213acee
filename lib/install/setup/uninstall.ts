// Undoes `init`. The vault stays, and so does whatever the user edited.
import { join } from "@std/path/posix/join";
import { claudeHome, type Environment } from "../../base/environment.ts";
import { unlessFailed } from "../../base/errors.ts";
import { tryObject } from "../../base/json.ts";
import { withLock } from "../../base/lock.ts";
import { statOf } from "../../base/read.ts";
import { remove } from "../../base/write.ts";
import { settingsFiles } from "../../claude/settings.ts";
import { findDataFolder, INSTALL_FOLDER } from "../../workspace/data_folder.ts";
import { readManifest } from "../../workspace/manifest.ts";
import { CONFIG_FILE } from "../../workspace/workspace.ts";
import { excludeFile, GIT_MARKS, withoutBlock } from "./block.ts";
import { hasOwnSettings } from "./configure.ts";
import { emptyDataFolder } from "./data.ts";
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
}

async function undo(root: string, env: Environment): Promise<Uninstalled> {
  const edits = new Edits(root);
  const manifest = readManifest(root);
  const data = findDataFolder(root);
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
  const own = hasOwnSettings(root);
  if (own) edits.notes.push(`Kept your settings in ${CONFIG_FILE}. The next init will use them.`);
  const changes = edits.list();
  edits.apply();
  // Hooks that are left in a settings file would refuse everything without their scripts.
  for (const name of complete ? [...own ? [] : [CONFIG_FILE], INSTALL_FOLDER] : []) {
    if (statOf(join(root, name))) changes.push(`remove ${name}`);
    remove(join(root, name));
  }
  if (complete && data) await emptyDataFolder(data);
  edits.prune(manifest?.folders ?? []);
  return { workspace: root, changes, notes: edits.notes, complete };
}

export function uninstall(root: string, env: Environment): Promise<Uninstalled> {
  return withLock(root, () => undo(root, env));
}

export function describeUninstall({ workspace, changes, notes, complete }: Uninstalled): string {
  if (!changes.length && complete) return `vaultgate is not installed in ${workspace}`;
  return [
    `${complete ? "Removed" : "Partly removed"} vaultgate from ${workspace}`,
    ...changes.map((change) => `  ${change}`),
    ...notes,
    "The vault is untouched. Restart any Claude Code session that is open there.",
  ].join("\n");
}
