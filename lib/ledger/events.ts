// The events that a plan's ledger records. Only hooks and commands write them.
import type { Tokens } from "../claude/usage.ts";
import type { FileEdit } from "../git/edits.ts";
import type { ContentHash } from "../plans/notes/content_hash.ts";
import type { Verdict } from "../plans/notes/verdict.ts";
import type { Rules } from "../workspace/config.ts";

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
  /** The key of the checkout that it is in. */
  checkout?: string;
  /** Other content that the approval also leads from: upstream's after a pull, or rejected content that it replaces. */
  start?: string;
  /** The id of its hunks, which a rebase keeps. */
  patch?: string;
  /** Set when no reviewer read it, as with a lockfile or a binary. */
  omitted?: true;
  /** Set for a new, uncommitted file that no edit tool wrote, and that may be a command's leftover. */
  leftover?: true;
  /** What the packet pointed out in it, such as a skipped test. */
  warnings?: string[];
}

/** The repos as they were when the plan was made, or first met. */
export interface Base {
  kind: "base";
  /** The machine that recorded it. */
  origin: string;
  trees: Trees;
  /** The branch that each repo's work is to be merged into. */
  branches?: Record<string, string>;
  /** The branch that each repo had checked out. */
  checkedOut?: Record<string, string>;
  /** What was uncommitted and is no part of the plan, as `repo:path`. */
  unreviewed?: string[];
  /** For each checkout: the files that `trees` has as they were before the session edited them. */
  rewound?: Record<string, string[]>;
  /** The hash of the reviewer's definition. */
  reviewer?: string;
  /** Set by `plan:quick`. Its `trees` are those of HEAD, and take the place of an earlier base's. */
  quick?: true;
  /** With `quick`: the master plan as it was written, which needs no review while it stays so. */
  note?: string;
  judged?: ContentHash;
  covers?: string[];
}

/** The git worktrees that `plan:run` makes. Paths are from the workspace's folder of worktrees. */
export interface Worktrees {
  /** The folder that stands for the workspace's top, in which agents start. */
  top: string;
  /** Each repo's folder, the top of its work tree, and the plan's branch. */
  repos: Record<string, { path: string; root: string; branch: string }>;
}

/** Where a plan works from now on. Its trees and branches take the place of earlier bases'. */
export interface CheckoutChoice {
  kind: "checkout";
  /** Absent when the plan works in the person's checkout. */
  worktrees?: Worktrees;
  /** Set when the worktrees are one step's own, so that it can run beside others in its repos. */
  note?: string;
  /** The commit that each repo starts at. */
  trees: Trees;
  /** The branch that each repo's work is to be merged into. */
  branches?: Record<string, string>;
  /** What `--base` named. */
  ref?: string;
}

/** A step's work has moved from its own worktrees into the plan's. */
export interface Merged {
  kind: "merged";
  note: string;
  trees: Trees;
  /** The approved changes as they read there. They are absent if the step needs another review. */
  files?: ListedFile[];
}

/** A step goes back to an executor for a cause that is no review, such as a conflict. */
export interface Returned {
  kind: "returned";
  note: string;
  /** What the next executor and its reviewer are told. */
  text: string;
  /** Set when the step's work is not at fault, so that its next review costs no round. */
  free?: true;
}

/** A snapshot for each checkout: a git repo, or a worktree of one. */
export type Trees = Record<string, Snapshot>;

export type CheckResult = "passed" | "failed" | "stale" | "missing";

/** Files that changed outside a step's repos. Stored ledgers hold these, and no rule reads them. */
interface OutsideWrite {
  kind: "stray";
  note: string;
}

/** A change during an executor's run. */
export interface ExecutorEdit extends FileEdit {
  /** Set in the person's checkout, when no call of the executor's was seen to write the file. */
  untraced?: true;
}

/** The code as an executor left it. */
export interface ExecutorWork {
  trees?: Trees;
  /** What changed during its run, by checkout. What it only pulled is left out. */
  changed?: Record<string, ExecutorEdit[]>;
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
  /** The branch of each repo that it works on in the person's checkout. */
  checkedOut?: Record<string, string>;
  /** The machine that it runs on. */
  origin?: string;
}

export interface Report extends Receipt, ExecutorWork {
  kind: "report";
  blocked?: string;
  /** The whole of what it asked the person, if that is why it is blocked. */
  question?: string;
  /** The subject that it gave for the step's commit. */
  subject?: string;
  /** How its check stood on the code that it left. */
  check?: { command: string; result: CheckResult };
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
  /** Set when the reviewer of a plan's only step saw all that would ship. */
  final?: true;
  /** On a final review's rejection: the step that holds its findings. */
  added?: { name: string; repos: string[] };
  /** What its `Follow-up:` lines leave for later. */
  followUps?: string[];
  /** On an approval: what it wrote for each repo's pull request, or under "" for all. */
  descriptions?: Record<string, string>;
  /** On a rejection: its `Lesson:` lines. */
  lessons?: string[];
}

/** A run that left no report. */
export interface Ended extends Cost, ExecutorWork {
  kind: "ended";
  run: string;
  note: string;
  why: string;
}

/** A commit that `plan:run` or `plan:ship` made. */
export interface Committed {
  kind: "committed";
  repo: string;
  branch: string;
  commit: string;
  /** The keys of the steps whose files it holds. */
  steps: string[];
  /** In the person's checkout: what the repo's hooks made of the files that they changed. */
  rewritten?: FileEdit[];
}

/** Somebody other than the plan's agents checked out another branch. */
export interface Switched {
  kind: "switched";
  repo: string;
  branch: string;
  /** Set when the person has said that the plan is to carry on there. */
  accepted?: true;
}

/** Where a plan came from. */
export interface Source {
  kind: "source";
  /** The hash of what `plan:run` was asked for. */
  request?: string;
  /** The address of the issue that its pull requests close. */
  issue?: string;
  /** The checks that were taken from an imported plan. Each runs beside its repo's default. */
  checks?: string[];
}

/** A turn of the planner. */
export interface Planned extends Cost {
  kind: "planned";
  question?: string;
  /** Set when it ended before it was done. */
  unfinished?: true;
}

/** The person's answer to an agent. */
export interface Answer {
  kind: "answer";
  /** The key of the note whose agent asked. The planner's is the master plan. */
  to: string;
  question: string;
  text: string;
}

/** A pull request, as vaultgate last saw it. */
export interface Shipped {
  kind: "shipped";
  repos: string[];
  url: string;
  state: "open" | "green" | "merged" | "closed";
}

/** One thing that a pull request needs changed. */
export interface Finding {
  /** Tells it from every other, so that it is worked on and answered once. */
  id: string;
  title: string;
  /** The check or the bot that raised it. A person's finding has none. */
  source?: string;
}

/** A step was added for what a pull request needs. */
export interface Feedback {
  kind: "feedback";
  added: { name: string; repos: string[] };
  /** In the order in which the step's note numbers them. */
  findings: Finding[];
  /** The commits whose merges the step is to resolve. */
  merging: string[];
}

/** Failed runs of GitHub Actions were started again. */
export interface Rerun {
  kind: "rerun";
  runs: string[];
}

export interface Override {
  kind: "override";
  verb: OverrideVerb;
  reason: string;
  /** The hash of the reviewer's definition that the override accepts. */
  reviewer?: string;
  note?: string;
  round?: number;
  judged?: ContentHash;
  /** The code that the override approves. */
  trees?: Trees;
  files?: ListedFile[];
  covers?: string[];
  /** Set when it accepts code that a final review had rejected. */
  overrules?: true;
  /** The hashes of the secrets that the person lets the plan publish. */
  secrets?: string[];
}

/** `note` is always a note's name, folded and without `.md`. */
export type LedgerEvent =
  | Base
  | Dispatch
  | Report
  | Review
  | Override
  | OutsideWrite
  | CheckoutChoice
  | Merged
  | Returned
  | Committed
  | Switched
  | Source
  | Planned
  | Answer
  | Shipped
  | Feedback
  | Rerun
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
  /** The person who made the plan or the override. */
  by?: string;
}
