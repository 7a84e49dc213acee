// Reads the backup of a plan that the working state keeps. Git can roll back the vault, but not the
// working state.
import { isString } from "../../base/json.ts";
import { recordReader } from "../../base/json_state.ts";
import { readText } from "../../base/read.ts";
import { remove } from "../../base/write.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { LEDGER_FILE } from "../notes/files.ts";

/** Texts by the name of their file. */
export type Texts = Record<string, string>;

export const NOTES_FILE = "notes.json";

export function backupFolder({ state }: Workspace, id: string): string {
  return `${state}/receipts/${id}`;
}

export function copiedLedger(workspace: Workspace, id: string): string {
  return readText(`${backupFolder(workspace, id)}/${LEDGER_FILE}`, Infinity) ?? "";
}

export function copiedNotes(workspace: Workspace, id: string): Texts {
  return recordReader(isString)(`${backupFolder(workspace, id)}/${NOTES_FILE}`);
}

export function forgetCopy(workspace: Workspace, id: string): void {
  remove(backupFolder(workspace, id));
}
