// A plan's ledger: one receipt per line, written only by hooks and commands.
import { digest } from "../base/digest.ts";
import { Failure, unlessFailed } from "../base/errors.ts";
import { tryObject } from "../base/json.ts";
import { vaultPath } from "../base/paths.ts";
import { MIB, readText } from "../base/read.ts";
import { splitLines, timestamp } from "../base/text.ts";
import type { Tokens } from "../claude/usage.ts";
import type { FileEdit } from "../git/edits.ts";
import type { Rules } from "../workspace/config.ts";
import { requireVault, type Workspace } from "../workspace/workspace.ts";
import { copiedLedger } from "../plans/store/copy.ts";
import { FINAL, LEDGER_FILE, MASTER, planFolder } from "../plans/notes/files.ts";
import type { Verdict } from "../plans/notes/verdict.ts";

export const LEDGER_LIMIT = 32 * MIB;
const LEDGER_VERSION = 2;
/** How much of a text the ledger keeps, where a note could be rewritten from the shell. */
export const KEPT_TEXT = 4000;

export type Role = "executor" | "reviewer";

export const OVERRIDE_VERBS = [
  "approve",
  "skip",
  "retry",
  "accept",
  "adopt",
  "pause",
  "abandon",
] as const;
export type OverrideVerb = typeof OVERRIDE_VERBS[number];

/** A work tree as a git tree, and the commit that was checked out. */
export interface Snapshot {
  tree: string;
  head?: string;
  /** The files that differ from `head`, as `<mode> <blob>`. With these, a lost tree can be made again. */
  dirty?: Record<string, string>;
}

/** A change that a packet listed. Its path is from the work tree's top. */
export interface ListedFile extends FileEdit {
  repo: string;
  patch?: string;
  /** Whether the packet left out some or all of its hunks. */
  omitted?: true;
}

/** The repos as they were when the plan was made, or first met. */
export interface Base {
  kind: "base";
  /** The machine that recorded it. */
  origin: string;
  trees: Trees;
  /** What was uncommitted and is no part of the plan, as `repo:path`. */
  unreviewed?: string[];
  /** The hash of the reviewer's definition. */
  reviewer?: string;
  /** Set by `plan:quick`. Its `trees` are those of HEAD, and take the place of an earlier base's. */
  quick?: true;
  /** With `quick`: the master plan as it was written, which needs no review while it stays so. */
  note?: string;
  judged?: ContentHash;
  covers?: string[];
}

/** A snapshot for each checkout: a git repo, or a worktree of one. */
export type Trees = Record<string, Snapshot>;

export type CheckResult = "passed" | "failed" | "stale" | "missing";

/** Files that an executor's shell command changed outside its step's repos. */
export interface OutsideWrite {
  kind: "stray";
  note: string;
  site: string;
  /** The checkout before that command. */
  tree: string;
  files: string[];
}

/** Hashes of what a note asks for, and of what its executors reported. */
export interface ContentHash {
  plan: string;
  log: string;
}

/** What one run cost, its helpers and the times that it was sent back included. */
export interface Cost {
  tokens?: Tokens;
  seconds?: number;
  /** Only where the client reports it. */
  usd?: number;
}

/** Who made a report. */
interface Receipt extends Cost {
  run: string;
  note: string;
  agent: string;
  type: string;
  model: string;
  round: number;
  /** The hash of the report's text. */
  report: string;
}

export interface Dispatch {
  kind: "dispatch";
  run: string;
  role: Role;
  note: string;
  session: string;
  judged: ContentHash;
  /** On a note's first dispatch: the keys of the sections that it had. */
  covers?: string[];
  /** What the note asked for, if that differs from its last dispatch. */
  text?: string;
  /** On a step: its repos. */
  repos?: string[];
  /** The hash of the reviewer's definition: on a review, and on the first dispatch if no base has it. */
  reviewer?: string;
  /** On the plan's first dispatch. */
  rules?: Rules;
  /** On a plan review: the steps that the plan listed. */
  steps?: string[];
  /** The code as the agent finds it. */
  trees?: Trees;
  packet?: { size: number; whole: boolean };

  /** On a plan review: what each step's note asked for. */
  notes?: { note: string; text: string }[];
  /** The machine that it runs on. */
  origin?: string;
}

export interface Report extends Receipt {
  kind: "report";
  blocked?: string;
  /** The code as the executor left it, and how its check stood on that. */
  trees?: Trees;
  check?: { command: string; result: CheckResult; where?: string };
}

export interface Review extends Receipt {
  kind: "review";
  verdict: Verdict;
  /** Whether the reviewer approved, and the evidence made it a rejection. */
  withheld?: boolean;
  /** How each check stood on the reviewed code. */
  checks?: { repo: string; command: string; result: CheckResult }[];
  /** On a rejection: its reasons, for the next executor and reviewer. */
  text?: string;
  judged: ContentHash;
  trees?: Trees;
  /** On an approval: the changes that it covers. */
  files?: ListedFile[];
  /** On a final review's rejection: the step that holds its findings. */
  added?: { name: string; repos: string[] };
  /** What its `Follow-up:` lines leave for later. */
  followUps?: string[];
  /** On a rejection: its `Lesson:` lines. */
  lessons?: string[];
}

/** A run that left no report. */
export interface Ended extends Cost {
  kind: "ended";
  run: string;
  note: string;
  why: string;
  trees?: Trees;
}

/** A commit that `plan:run` or `plan:ship` made. */
export interface Committed {
  kind: "committed";
  repo: string;
  branch: string;
  commit: string;
  /** The keys of the steps whose files it holds. */
  steps: string[];
}

export interface Override {
  kind: "override";
  verb: OverrideVerb;
  reason: string;
  /** The hash of the reviewer's definition that the ruling accepts. */
  reviewer?: string;
  note?: string;
  round?: number;
  judged?: ContentHash;
  /** The code that the ruling approves. */
  trees?: Trees;
  files?: ListedFile[];
  covers?: string[];
}

/** `note` is always a note's name, folded and without `.md`. */
export type LedgerEvent =
  | Base
  | Dispatch
  | Report
  | Review
  | Override
  | OutsideWrite
  | Committed
  | Ended
  | { kind: "blocker"; reason: string }
  | { kind: "resumed" }
  | { kind: "closed"; trees?: Trees };

/**
 * `sum` is the hash of the rest of the line, and `prev` the sum of the line that was last when it
 * was written. They show a line that was typed in, altered or cut out. They are no signature.
 */
export type Entry = LedgerEvent & NoteFacts & { v: number; at: string; prev: string; sum: string };

/** What an entry records about the plan's notes, beside its event. */
export interface NoteFacts {
  /** Version 1 hashes, each with the present hash of the same text. */
  rehashed?: Record<string, string>;
  /** On `closed`: how many sections of each note said what to do. */
  defining?: Record<string, number>;
  /** The person who made the plan or the ruling. */
  by?: string;
}

function sumOf({ sum: _, ...rest }: Record<string, unknown>): Promise<string> {
  return digest(JSON.stringify(rest));
}

/** Checks every line. A last line that was cut short was never acknowledged, and is left out. */
export async function parseLedger(text: string, path: string): Promise<Entry[]> {
  const lines = splitLines(text);
  const objects = lines.map((line) => line.trim() ? tryObject(line) : undefined);
  const sums = await Promise.all(objects.map((object) => object && sumOf(object)));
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
    if (entry.sum !== sums[index]) {
      throw damaged("was not written by vaultgate", "Delete that line, or restore the file");
    }
    if (!seen.has(entry.prev as string)) throw damaged("follows a line that is missing");
    if (!seen.has(entry.sum as string)) entries.push(entry as unknown as Entry);
    seen.add(entry.sum as string);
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

/** A plan's receipts, with any that were rolled back. */
export async function readLedger(workspace: Workspace, id: string): Promise<Entry[]> {
  const path = vaultPath(requireVault(workspace), `${planFolder(id)}/${LEDGER_FILE}`);
  const copy = copiedLedger(workspace, id);
  const text = readText(path, LEDGER_LIMIT) ?? "";
  const whole = await withLostReceipts(text, copy);
  if (whole) {
    const entries = await parseLedger(whole, path);
    const { healingOf, lossNotice } = await import("../plans/store/healing.ts");
    const healing = healingOf(workspace, id, endingOf(entries) !== undefined);
    if (healing === "restore") workspace.env.warn(lossNotice(id));
    if (healing) return entries;
  }
  return parseLedger(text, path);
}

/** Like `readLedger`, but a damaged ledger reads as empty, since it approves nothing. */
export async function ledgerOrEmpty(workspace: Workspace, id: string): Promise<Entry[]> {
  return await unlessFailed(async () => await readLedger(workspace, id)) ?? [];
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

/** The dispatches whose agents have not ended, oldest first. A note has one agent at a time. */
export function runsIn(ledger: LedgerEvent[]): Dispatch[] {
  let runs: Dispatch[] = [];
  for (const entry of ledger) {
    if (entry.kind === "dispatch") {
      runs = [...runs.filter(({ note }) => note !== entry.note), entry];
    } else if (entry.kind === "closed") runs = [];
    else if ("run" in entry) runs = runs.filter(({ run }) => run !== entry.run);
  }
  return runs;
}

/** The repos in which agents on other notes have been at work since a run began. */
export function reposWorkedBeside(ledger: LedgerEvent[], run: string): string[] {
  const at = ledger.findIndex((entry) => entry.kind === "dispatch" && entry.run === run);
  if (at < 0) return [];
  return [...runsIn(ledger.slice(0, at)), ...ledger.slice(at + 1)]
    .flatMap((entry) => entry.kind === "dispatch" && entry.repos || []);
}

/** How the ledger ends the plan, if it does. A closed plan is open again once its notes change. */
export function endingOf(ledger: LedgerEvent[]): "closed" | "abandoned" | undefined {
  // An agent may go on for a while after the plan is given up.
  // A closed plan may have a final review, and only a rejection opens it again.
  const last = ledger.findLast((entry) =>
    "note" in entry && entry.note === FINAL
      ? "added" in entry
      : !["ended", "stray", "base", "committed"].includes(entry.kind)
  );
  if (last?.kind === "closed") return "closed";
  return last?.kind === "override" && last.verb === "abandon" ? "abandoned" : undefined;
}

/** Whether `plan:quick` made the plan. It is an ordinary one once it has had a plan review, or gained a step from a final review. */
export function isQuick(ledger: LedgerEvent[]): boolean {
  const last = ledger.findLast((entry) =>
    "added" in entry || ("note" in entry && entry.note === MASTER)
  );
  return last?.kind === "base" && last.quick === true;
}

/** The rules that the first dispatch pinned, else the config's. */
export function rulesOf(ledger: LedgerEvent[], { caps, approvals }: Rules): Rules {
  return ledger.find((entry) => entry.kind === "dispatch")?.rules ?? { caps, approvals };
}

/** The worktree in a checkout's key, if it has one. Its path is from the workspace, or in version 1 absolute. */
export function worktreeIn(key: string): string | undefined {
  return /@(\.{0,2}\/.*)/s.exec(key)?.[1];
}

/** Whether a checkout's key is that of the repo, or of one of its worktrees. */
export function isCheckoutOf(repo: string, key: string): boolean {
  return key === repo || key === `${repo}@${worktreeIn(key)}`;
}
