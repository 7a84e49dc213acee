// Keeps the working state's copy of a plan, and restores the vault's files from it.
import { unlessFailed, warnOnFailure } from "../../base/errors.ts";
import { vaultPath } from "../../base/paths.ts";
import { readText, statOf } from "../../base/read.ts";
import { someOf, timestamp } from "../../base/text.ts";
import { updateText, writeFile } from "../../base/write.ts";
import { LEDGER_LIMIT } from "../../ledger/file.ts";
import { LEDGER_FILE, planFolder } from "../../plans/notes/files.ts";
import type { Plan } from "../../plans/state/plan.ts";
import { backupFolder, NOTES_FILE, type Texts } from "../../plans/store/copy.ts";
import { findRollback, ROLLED_BACK } from "../../plans/store/rollback.ts";
import type { Workspace } from "../../workspace/workspace.ts";

/** Whether the plan has files to restore. It takes no lock. */
export async function needsRestoring(workspace: Workspace, id: string): Promise<boolean> {
  return (await findRollback(workspace, id))?.recovery === "restore";
}

/**
 * Restores the rolled-back files, the ledger last, and returns whether there were any. The caller
 * holds the plan's lock.
 */
export async function restoreFiles(workspace: Workspace, id: string): Promise<boolean> {
  const { vault, env } = workspace;
  const rollback = await findRollback(workspace, id);
  if (!rollback) return false;
  const { [LEDGER_FILE]: ledger, ...notes } = rollback.texts;
  const pathOf = (name: string): string => vaultPath(vault, `${planFolder(id)}/${name}`);
  const time = timestamp(env.now()).replaceAll(":", "");
  const aside = `${backupFolder(workspace, id)}/replaced-${time}`;
  for (const [name, text] of Object.entries(notes)) {
    updateText(pathOf(name), (old) => {
      // Somebody may have edited the note after it was rolled back.
      if (old !== undefined) writeFile(`${aside}/${name}`, old);
      return text;
    });
  }
  if (ledger) updateText(pathOf(LEDGER_FILE), () => ledger, LEDGER_LIMIT);
  const kept = statOf(aside) ? ` The notes that this replaced are in "${aside}".` : "";
  const restored = `vaultgate has restored ${
    someOf(Object.keys(rollback.texts), 4)
  } from its own copy.`;
  env.warn(`Files of ${id} were ${ROLLED_BACK}. ${restored}${kept}`);
  return true;
}

/** Copies the plan's files as they are in the vault. The caller holds the plan's lock. */
export function copyPlan(workspace: Workspace, { id, folder, master, steps, dropped }: Plan): void {
  warnOnFailure(workspace.env, `Cannot keep a copy of the receipts of ${id}.`, () => {
    const notes: Texts = {};
    for (const note of [master, ...steps, ...dropped]) {
      const text = unlessFailed(() => readText(note.path));
      if (text !== undefined) notes[`${note.id}.md`] = text;
    }
    const ledger = readText(`${folder}/${LEDGER_FILE}`, LEDGER_LIMIT) ?? "";
    const backup = backupFolder(workspace, id);
    updateText(`${backup}/${NOTES_FILE}`, () => JSON.stringify(notes), Infinity);
    updateText(`${backup}/${LEDGER_FILE}`, () => ledger, Infinity);
  });
}
