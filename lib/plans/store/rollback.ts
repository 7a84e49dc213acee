// Detects that git or a sync tool has rolled back an attached plan's files, and works out what they
// should hold. Readers use those texts at once. The files are rewritten only when the plan next
// changes, so that `git stash pop` and switching back to the branch still work until then.
import { unlessFailed } from "../../base/errors.ts";
import { isFolder, isInGit, readText } from "../../base/read.ts";
import { fold } from "../../base/text.ts";
import { LEDGER_LIMIT, parseLedger, withLostReceipts } from "../../ledger/file.ts";
import { foldHistory } from "../../ledger/history.ts";
import { appendSection, parseNote, textOf } from "../../markdown/sections.ts";
import { listSessions } from "../../workspace/sessions.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { canonicalText, hashedText } from "../notes/content_hash.ts";
import { LEDGER_FILE, MASTER_FILE, noteKey, planFolder } from "../notes/files.ts";
import { hasText, isRecord, type Part, partsOf } from "../notes/parts.ts";
import { withoutStateBlock } from "../notes/state_block.ts";
import { readAttachment } from "./attachment.ts";
import { copiedLedger, copiedNotes, type Texts } from "./copy.ts";

export interface Rollback {
  /** What each file that was rolled back should hold. */
  texts: Texts;
  recovery: "restore" | "read";
}

/**
 * Decides whether rolled-back files are restored, only read from the backup, or left alone. A plan
 * that no session is attached to is left alone, so that the person can pause it and delete its
 * ledger. A plan that has ended is restored only for its own session and in an existing folder, so
 * that it is not copied onto other branches.
 */
export function chooseRecovery(
  workspace: Workspace,
  id: string,
  hasEnded: boolean,
): Rollback["recovery"] | undefined {
  const isGone = !isFolder(`${workspace.vault}/${planFolder(id)}`);
  // Outside git, a missing folder means that the person deleted the plan.
  if (isGone && !isInGit(workspace.vault)) return;
  const holds = (session: string): boolean => readAttachment(workspace, session).plans.includes(id);
  const isCallers = workspace.env.session !== undefined && holds(workspace.env.session);
  if (!isCallers && !listSessions(workspace).some(holds)) return;
  return hasEnded && (isGone || !isCallers) ? "read" : "restore";
}

export const ROLLED_BACK = "rolled back, as by git checkout, reset or stash";

export function lossNotice(id: string): string {
  return `Files of ${id} were ${ROLLED_BACK}. No receipt is lost: vaultgate goes by its own copy, ` +
    "and restores the files when the plan next changes or the turn ends.";
}

function wordsOf(parts: Part[]): string {
  return hashedText(canonicalText(parts));
}

/**
 * If `text` is an older version of the backup `kept`, returns the backup followed by any sections
 * that were added to `text` since.
 */
function withLostSections(text: string, kept: string, mustExtend: boolean): string | undefined {
  if (text.startsWith(kept)) return;
  const now = partsOf(parseNote(text));
  const then = partsOf(parseNote(kept));
  const countFiled = (parts: Part[]): number =>
    parts.filter((part) =>
      hasText(part) && (isRecord(part) || part.kind === "revision" || part.key === "summary#1")
    ).length;
  const hasAllRecords = countFiled(now) >= countFiled(then);
  if (hasAllRecords && (!mustExtend || wordsOf(now).startsWith(wordsOf(then)))) return;
  const firstDifference = now.findIndex((part, at) => part.key !== then[at]?.key);
  const known = new Set(then.map((part) => wordsOf([part])));
  const added = firstDifference < 0 ? [] : now.slice(firstDifference);
  return added.filter((part) => !known.has(wordsOf([part])))
    .reduce((note, { heading, lines }) => appendSection(note, heading, textOf(lines)), kept);
}

async function compareWithCopy(workspace: Workspace, id: string): Promise<Rollback | undefined> {
  // The copy is written last and read first, so a change that is under way never looks like a loss.
  const copy = copiedLedger(workspace, id);
  const notes = copiedNotes(workspace, id);
  if (!copy && !Object.keys(notes).length) return;
  const folder = `${workspace.vault}/${planFolder(id)}`;
  const ledger = await withLostReceipts(
    readText(`${folder}/${LEDGER_FILE}`, LEDGER_LIMIT) ?? "",
    copy,
  );
  // Outside git, missing sections mean that the person removed them.
  if (!ledger && !isInGit(workspace.vault)) return;

  const texts: Texts = ledger ? { [LEDGER_FILE]: ledger } : {};
  const master = (): string =>
    fold(withoutStateBlock(texts[MASTER_FILE] ?? readText(`${folder}/${MASTER_FILE}`) ?? ""));
  for (const [name, kept] of Object.entries(notes)) {
    const key = noteKey(name) ?? "";
    const isFrozen = copy.includes(`"note":${JSON.stringify(key)}`);
    const text = readText(`${folder}/${name}`);
    // A note that neither the master plan nor a final review names was renamed.
    const isListed = (): boolean =>
      master().includes(key) || copy.includes(`"added":{"name":${JSON.stringify(key)}`);
    const recovered = text === undefined
      ? (ledger || isFrozen) && (fold(name) === MASTER_FILE || isListed()) && kept
      : withLostSections(text, kept, ledger !== undefined && isFrozen);
    if (recovered) texts[name] = recovered;
  }
  if (!Object.keys(texts).length) return;

  const entries = await parseLedger(ledger ?? copy, LEDGER_FILE);
  const recovery = chooseRecovery(workspace, id, foldHistory(entries).ending !== undefined);
  return recovery && { texts, recovery };
}

/** Finds what git rolled back. Read errors are left for the code that needs the file to report. */
export function findRollback(workspace: Workspace, id: string): Promise<Rollback | undefined> {
  return unlessFailed(() => compareWithCopy(workspace, id));
}
