// Reads a plan's history without its notes, which is all that many callers need.
import { unlessFailed } from "../../base/errors.ts";
import { vaultPath } from "../../base/paths.ts";
import { readText } from "../../base/read.ts";
import type { Entry } from "../../ledger/events.ts";
import { LEDGER_LIMIT, parseLedger, withLostReceipts } from "../../ledger/file.ts";
import { foldHistory, type History } from "../../ledger/history.ts";
import { requireVault, type Workspace } from "../../workspace/workspace.ts";
import { LEDGER_FILE, planFolder } from "../notes/files.ts";
import { copiedLedger } from "./copy.ts";

/** Loads the conversion for version 1 ledgers, only if these entries need it. */
export async function loadVersion1(
  entries: { v?: number }[],
): Promise<typeof import("../../ledger/v1.ts") | undefined> {
  if (entries[0]?.v === 1) return await import("../../ledger/v1.ts");
}

async function toHistory(entries: Entry[]): Promise<History> {
  return foldHistory((await loadVersion1(entries))?.withBase(entries) ?? entries);
}

export function readLedgerText(workspace: Workspace, id: string): string {
  const path = vaultPath(requireVault(workspace), `${planFolder(id)}/${LEDGER_FILE}`);
  return readText(path, LEDGER_LIMIT) ?? "";
}

/** A plan's history, with any receipts that git rolled back. */
export async function readHistory(workspace: Workspace, id: string): Promise<History> {
  const path = `${workspace.vault}/${planFolder(id)}/${LEDGER_FILE}`;
  const copy = copiedLedger(workspace, id);
  const text = readLedgerText(workspace, id);
  const whole = await withLostReceipts(text, copy);
  if (whole) {
    const history = await toHistory(await parseLedger(whole, path));
    const { chooseRecovery, lossNotice } = await import("./rollback.ts");
    const recovery = chooseRecovery(workspace, id, history.ending !== undefined);
    if (recovery === "restore") workspace.env.warn(lossNotice(id));
    if (recovery) return history;
  }
  return await toHistory(await parseLedger(text, path));
}

/** Like `readHistory`, but a damaged ledger reads as empty, since it approves nothing. */
export async function readHistoryOrEmpty(workspace: Workspace, id: string): Promise<History> {
  return await unlessFailed(() => readHistory(workspace, id)) ?? foldHistory([]);
}
