// What an attached plan's files held before git, or a sync tool, took them back in time. Readers
// go by this at once. The files are rewritten only when the plan next changes, so that
// `git stash pop` and a return to the branch still work until then.
import { unlessFailed } from "../../base/errors.ts";
import { readText } from "../../base/read.ts";
import { fold } from "../../base/text.ts";
import { LEDGER_LIMIT, parseLedger, withLostReceipts } from "../../ledger/file.ts";
import { foldHistory } from "../../ledger/history.ts";
import { appendSection, parseNote, textOf } from "../../markdown/sections.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { canonicalText, hashedText } from "../notes/content_hash.ts";
import { LEDGER_FILE, MASTER_FILE, noteKey, planFolder } from "../notes/files.ts";
import { hasText, isRecord, type Part, partsOf } from "../notes/parts.ts";
import { withoutStateBlock } from "../notes/state_block.ts";
import { copiedLedger, copiedNotes, type Texts } from "./copy.ts";
import { healingOf, isInGit, lossNotice } from "./healing.ts";

export interface Rollback {
  /** What each file that was rolled back should hold. */
  texts: Texts;
  healing: "restore" | "read";
}

function wordsOf(parts: Part[]): string {
  return hashedText(canonicalText(parts));
}

/** The kept note and what was added to the present one since, if the present one is an older state. */
function withLostSections(text: string, kept: string, mustExtend: boolean): string | undefined {
  if (text.startsWith(kept)) return;
  const [now, then] = [text, kept].map((each) => partsOf(parseNote(each)));
  const filed = (parts: Part[]): number =>
    parts.filter((part) =>
      hasText(part) && (isRecord(part) || part.kind === "revision" || part.key === "summary#1")
    ).length;
  if (filed(now) >= filed(then) && (!mustExtend || wordsOf(now).startsWith(wordsOf(then)))) return;
  const parted = now.findIndex((part, at) => part.key !== then[at]?.key);
  const known = new Set(then.map((part) => wordsOf([part])));
  return now.slice(parted < 0 ? now.length : parted).filter((part) => !known.has(wordsOf([part])))
    .reduce((note, { heading, lines }) => appendSection(note, heading, textOf(lines)), kept);
}

export async function findRollback(
  workspace: Workspace,
  id: string,
): Promise<Rollback | undefined> {
  // The copy is written last and read first, so a change that is under way never looks like a loss.
  const [copy, notes] = [copiedLedger(workspace, id), copiedNotes(workspace, id)];
  if (!copy && !Object.keys(notes).length) return;
  const folder = `${workspace.vault}/${planFolder(id)}`;
  const ledger = await withLostReceipts(
    readText(`${folder}/${LEDGER_FILE}`, LEDGER_LIMIT) ?? "",
    copy,
  );
  // Without git, only a person takes sections out of a note.
  if (!ledger && !isInGit(workspace)) return;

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
    const healed = text === undefined
      ? (ledger || isFrozen) && (fold(name) === MASTER_FILE || isListed()) && kept
      : withLostSections(text, kept, ledger !== undefined && isFrozen);
    if (healed) texts[name] = healed;
  }
  if (!Object.keys(texts).length) return;

  const entries = await parseLedger(ledger ?? copy, LEDGER_FILE);
  const healing = healingOf(workspace, id, foldHistory(entries).ending !== undefined);
  return healing && { texts, healing };
}

/** The texts for a reader to go by in place of those in the vault. The user is told of any. */
export async function healedTexts(workspace: Workspace, id: string): Promise<Texts> {
  // A file that cannot be read is named by the reader that needs it.
  const rollback = await unlessFailed(() => findRollback(workspace, id));
  if (rollback?.healing === "restore") workspace.env.warn(lossNotice(id));
  return rollback?.texts ?? {};
}
