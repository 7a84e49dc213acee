// The text of a ledger: one checksummed JSON object a line.
import { digest } from "../base/digest.ts";
import { Failure, unlessFailed } from "../base/errors.ts";
import { isNumber, isString, objectWith, type Shape, tryObject } from "../base/json.ts";
import { createMemo } from "../base/memo.ts";
import { MIB } from "../base/read.ts";
import { splitLines, timestamp } from "../base/text.ts";
import { LEDGER_FILE } from "../plans/notes/files.ts";
import type { Entry, LedgerEvent } from "./events.ts";

export const LEDGER_LIMIT = 32 * MIB;

const LEDGER_VERSION = 2;

export const isEntry: Shape<Entry> = objectWith<Entry>({
  v: isNumber,
  at: isString,
  kind: isString,
  prev: isString,
  sum: isString,
});

const rememberSum = createMemo<Promise<string>>();

function sumOf({ sum: _, ...rest }: Record<string, unknown>): Promise<string> {
  return digest(JSON.stringify(rest));
}

/** Checks every line. A last line that was cut short was never acknowledged, and is left out. */
export async function parseLedger(text: string, path: string): Promise<Entry[]> {
  const lines = splitLines(text);
  const objects = lines.map((line) => line.trim() ? tryObject(line) : undefined);
  const sums = await Promise.all(
    objects.map((object, at) => object && rememberSum(lines[at], () => sumOf(object))),
  );
  const seen = new Set([""]);
  const entries: Entry[] = [];
  for (const [index, entry] of objects.entries()) {
    const damaged = (cause: string, fix = "Restore the file from git or a backup"): Failure =>
      new Failure(`Cannot read "${path}": line ${index + 1} ${cause}. ${fix}.`);
    if (/^(<{7}|={7}|>{7}|\|{7})/.test(lines[index])) {
      throw damaged("is a git conflict marker", "Delete the markers and keep both sides");
    }
    if (!entry) {
      if (!lines[index].trim() || index === lines.length - 1) continue;
      throw damaged("is not a receipt");
    }
    if (typeof entry.v === "number" && entry.v > LEDGER_VERSION) {
      const cause = `has format version ${entry.v}, which is newer than this vaultgate`;
      throw damaged(cause, "Upgrade it");
    }
    if (!isEntry(entry) || entry.sum !== sums[index]) {
      throw damaged("was not written by vaultgate", "Delete that line, or restore the file");
    }
    if (!seen.has(entry.prev)) throw damaged("follows a line that is missing");
    if (!seen.has(entry.sum)) entries.push(entry);
    seen.add(entry.sum);
  }
  return entries;
}

/** The ledger with the copy's receipts that it lacks. A damaged or unrelated ledger gains none. */
export async function withLostReceipts(text: string, copy: string): Promise<string | undefined> {
  if (text.startsWith(copy)) return;
  const [present, kept] = await Promise.all(
    [text, copy].map((each) => unlessFailed(() => parseLedger(each, LEDGER_FILE))),
  );
  if (!present || !kept || (present.length && present[0].sum !== kept[0]?.sum)) return;
  const sums = new Set(present.map(({ sum }) => sum));
  const lost = kept.filter(({ sum }) => !sums.has(sum));
  return lost.length ? appendEntries(text, lost) : undefined;
}

/** The events as entries that follow `last`. */
export async function seal(
  events: LedgerEvent[],
  last: Entry | undefined,
  now: Date,
): Promise<Entry[]> {
  const entries: Entry[] = [];
  for (const event of events) {
    const prev = (entries.at(-1) ?? last)?.sum ?? "";
    const entry = { v: LEDGER_VERSION, at: timestamp(now), ...event, prev };
    entries.push({ ...entry, sum: await sumOf(entry) });
  }
  return entries;
}

/** The ledger's text with the entries added, in place of a last line that was cut short. */
export function appendEntries(text: string, entries: Entry[]): string {
  const whole = text.slice(0, text.search(/(?<![^\r\n])[^\r\n]*$/));
  const kept = tryObject(text.slice(whole.length)) ? `${text}\n` : whole;
  return kept + entries.map((entry) => `${JSON.stringify(entry)}\n`).join("");
}
