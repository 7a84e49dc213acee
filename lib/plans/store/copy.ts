// The working state's copy of each plan that was changed here. Git can take a vault back in time,
// and does not reach the working state.
import { recordReader } from "../../base/json_state.ts";
import { readText } from "../../base/read.ts";
import { isString } from "../../base/shape.ts";
import { remove, updateText } from "../../base/write.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { LEDGER_FILE } from "../notes/files.ts";

/** Texts by the name of their file. */
export type Texts = Record<string, string>;

const NOTES_FILE = "notes.json";

export function backupFolder({ state }: Workspace, id: string): string {
  return `${state}/receipts/${id}`;
}

export function copiedLedger(workspace: Workspace, id: string): string {
  return readText(`${backupFolder(workspace, id)}/${LEDGER_FILE}`, Infinity) ?? "";
}

export function copiedNotes(workspace: Workspace, id: string): Texts {
  return recordReader(isString)(`${backupFolder(workspace, id)}/${NOTES_FILE}`);
}

/** The caller holds the plan's lock, and has written these texts to the vault. */
export function keepCopy(workspace: Workspace, id: string, ledger: string, notes: Texts): void {
  const folder = backupFolder(workspace, id);
  updateText(`${folder}/${NOTES_FILE}`, () => JSON.stringify(notes), Infinity);
  updateText(`${folder}/${LEDGER_FILE}`, () => ledger, Infinity);
}

export function forgetCopy(workspace: Workspace, id: string): void {
  remove(backupFolder(workspace, id));
}
