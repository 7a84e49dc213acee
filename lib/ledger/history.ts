// Folds a ledger into typed facts. The rest of vaultgate reads these, and does not scan the ledger.
import { fold } from "../base/text.ts";
import type { FileEdit } from "../git/edits.ts";
import { FINAL, MASTER } from "../plans/notes/files.ts";
import type { Rules } from "../workspace/config.ts";
import type {
  Answer,
  Base,
  CheckoutChoice,
  Committed,
  Dispatch,
  Ended,
  Entry,
  ExecutorEdit,
  Feedback,
  ListedFile,
  Merged,
  Override,
  Planned,
  Report,
  Review,
  Shipped,
  Snapshot,
  Source,
  Switched,
  Trees,
  Worktrees,
} from "./events.ts";

/** The `type` on a receipt of the reviewer that `review.second` names. */
export const SECOND = "second";

/** The `type` on the receipt of a check that failed on a clean checkout. */
export const CLEAN_CHECK = "clean-check";

/** An event with its time and its author. */
export type Recorded<Event> = Event & Entry;

/** A review or an override that vouches for the code in its snapshots. */
export type Approval = Recorded<Review | Override> & { trees: Trees };

export interface DatedSnapshot extends Snapshot {
  at: string;
  /** The format version of the entry that recorded it. */
  v?: number;
}

/** What happened to one note. Each list has the oldest first. */
export interface NoteHistory {
  entries: Entry[];
  dispatches: Recorded<Dispatch>[];
  reviews: Recorded<Review>[];
  /** How each of its runs ended. */
  ends: Recorded<Report | Review | Ended>[];
  /** The keys of the sections that it had when it was first dispatched on or overridden. */
  covers?: string[];
  /** What its executor answered with `BLOCKED:`, until work on it starts again. */
  blocker?: string;
  /** The position in the ledger of its last executor, unless an approval followed. */
  heldSince?: number;
  /** The step's own worktrees, until its work is merged into the plan's. */
  apart?: Recorded<CheckoutChoice>;
  /** Its approval in those worktrees, which counts for the plan once the work is merged. */
  waiting?: Approval;
  /** Why it went back to an executor, until it is approved again. */
  returned?: string;
}

/** What the final review has said of the code as it now stands. */
export interface FinalVerdict {
  /** Whether it has approved, with no work on a step since. */
  approved: boolean;
  /** Whether the second reviewer has approved too, or the person has overruled it. */
  seconded: boolean;
  /** When it rejected. Only a later final approval, or the person, lifts a rejection. */
  rejectedAt?: string;
}

/** Each list has the oldest first. */
export interface History {
  entries: Entry[];
  bases: Recorded<Base>[];
  dispatches: Recorded<Dispatch>[];
  reviews: Recorded<Review>[];
  overrides: Recorded<Override>[];
  commits: Committed[];
  /** How each run ended, with its cost. */
  ends: Recorded<Report | Review | Ended>[];
  /** What each agent cost, the planner included. */
  costs: (Report | Review | Ended | Planned)[];
  approvals: Approval[];
  source?: Source;
  /** The questions that wait for the person, by note. */
  questions: Map<string, string>;
  answers: Answer[];
  /** Whether the planner has yet to act on an answer. */
  isPlannerOwed: boolean;
  /** The plan's pull requests, by address. */
  pullRequests: Map<string, Recorded<Shipped>>;
  /** What its pull requests have needed, and the runs of their checks that were started again. */
  feedback: Feedback[];
  reruns: Set<string>;
  /** The passes in a row that only checks and bots asked for, since a pull request was green. */
  machinePasses: number;
  notes: Map<string, NoteHistory>;
  /** The dispatches whose agents have not ended. A note has one agent at a time. */
  running: Dispatch[];
  /** Each checkout as it was when the plan was made. */
  start: Record<string, DatedSnapshot>;
  /** Each checkout as it was at the last approval that lists no files, and so covers all before it. */
  approvedWhole: Record<string, DatedSnapshot>;
  /** Each checkout as it was when it was last approved, or when the plan was closed. */
  settled: Trees;

  /** Each choice of the plan's checkout. The last one holds. */
  choices: Recorded<CheckoutChoice>[];
  /** The plan's own worktrees. Without them it works in the person's checkout. */
  worktrees?: Worktrees;
  /** For each repo: the branch that the plan last worked on in the person's checkout, and its commit then. */
  workBranches: Record<string, { branch: string; commit?: string }>;
  /** The branches, as `repo:branch`, that somebody else checked out while an agent ran. */
  foreignBranches: Set<string>;
  /** The person's linked worktrees that any entry has a snapshot of. */
  linkedWorktrees: Set<string>;
  /** For each repo: the key of the checkout that an executor last changed. */
  workedIn: Map<string, string>;
  /** The repos of every step that an agent was dispatched on. */
  workedRepos: Set<string>;
  /** For each repo: its last executor, unless an approval there followed. */
  unreviewedRuns: Map<string, Dispatch>;
  /** For each repo: what has changed during executors' runs since its last approval. */
  unreviewedEdits: Map<string, FileEdit[]>;
  /** The steps that were added for the findings of final reviews and pull requests. */
  addedSteps: { name: string; repos: string[] }[];
  final: FinalVerdict;
  /** Each rejected file that the final approval since was not shown, as `repo:path`, with the time of its rejection. */
  stillRejected: Map<string, string>;
  /** A plan that the ledger calls closed is open again once its notes ask for more. */
  ending?: "closed" | "abandoned";
  /** From the last closing: how many sections of each note said what to do. */
  defining?: Record<string, number>;
  /** The reason that `plan:block` gave, until work starts again. */
  blocker?: string;
  paused: boolean;
  /** Whether `plan:quick` made the plan, and no plan review or added step has made it an ordinary one. */
  quick: boolean;
  /** Whether the person chose to count the verdicts that are written in the notes. */
  adopted: boolean;
  /** The hash of the reviewer's definition that the person last accepted, else the first on record. */
  reviewer?: string;
}

/** The worktree in a checkout's key, if it has one. */
export function worktreeIn(key: string): string | undefined {
  return /@(\.{0,2}\/.*)/s.exec(key)?.[1];
}

/** The repo in a checkout's key. */
export function repoIn(key: string): string {
  return key.split(/@\.{0,2}\//)[0];
}

export function noteHistory({ notes }: History, key: string): NoteHistory {
  return notes.get(key) ?? { entries: [], dispatches: [], reviews: [], ends: [] };
}

/** Whether the step has worktrees of its own. */
export function isApart({ notes }: History, key: string): boolean {
  return notes.get(key)?.apart !== undefined;
}

/** Whether the step was added for what a pull request needs. */
export function isFeedbackStep({ feedback }: History, key: string): boolean {
  return feedback.some(({ added }) => added.name === key);
}

/** The changes that the plan's approvals list, oldest first. */
export function approvedFiles({ approvals }: History): ListedFile[] {
  return approvals.flatMap(({ files }) => files ?? []);
}

/** The edits that executors made in a checkout during those runs, oldest first. */
export function listExecutorEdits(ends: History["ends"], key: string): ExecutorEdit[] {
  return ends.flatMap((end) => end.kind !== "review" && end.changed?.[key] || []);
}

/** The edits that the repos' hooks made to the plan's commits, oldest first. */
export function listHookEdits({ commits }: History): FileEdit[] {
  return commits.flatMap(({ rewritten }) => rewritten ?? []);
}

/** Each follow-up that the plan's reviewers raised, once. */
export function listFollowUps({ reviews }: Pick<History, "reviews">): string[] {
  const all = reviews.flatMap(({ followUps }) => followUps ?? []);
  return [...new Map(all.map((text) => [fold(text), text])).values()];
}

export function dateSnapshots({ trees = {}, at, v }: Entry & { trees?: Trees }): History["start"] {
  return Object.fromEntries(Object.entries(trees).map(([key, each]) => [key, { ...each, at, v }]));
}

function addToNote(history: History, entry: Entry, key: string): void {
  const note = noteHistory(history, key);
  history.notes.set(key, note);
  note.entries.push(entry);
  if ("covers" in entry) note.covers ??= entry.covers;
  switch (entry.kind) {
    case "dispatch":
      note.dispatches.push(entry);
      if (entry.role === "executor") note.heldSince = history.entries.length;
      break;
    case "report":
      note.ends.push(entry);
      note.blocker = entry.blocked;
      break;
    case "review":
      note.ends.push(entry);
      note.reviews.push(entry);
      if (entry.verdict === "approved") note.heldSince = note.returned = undefined;
      break;
    case "ended":
      note.ends.push(entry);
      break;
    case "returned":
      note.returned = entry.text;
      note.heldSince = history.entries.length;
      break;
    case "override":
      if (entry.judged) note.heldSince = note.returned = undefined;
  }
}

/** Work on one step lifts that step's blocker. Work on the whole plan lifts every step's. */
function liftBlockers(history: History, key = MASTER): void {
  history.blocker = undefined;
  const notes = key === MASTER ? history.notes.values() : [noteHistory(history, key)];
  for (const note of notes) note.blocker = undefined;
}

function addDispatch(history: History, dispatch: Recorded<Dispatch>): void {
  history.running = [...history.running.filter(({ note }) => note !== dispatch.note), dispatch];
  history.paused = history.isPlannerOwed = false;
  history.questions.delete(dispatch.note);
  liftBlockers(history, dispatch.note);
  for (const repo of dispatch.repos ?? []) history.workedRepos.add(repo);
  for (const [repo, branch] of Object.entries(dispatch.checkedOut ?? {})) {
    history.workBranches[repo] = { branch, commit: dispatch.trees?.[repo]?.head };
  }
  if (dispatch.role !== "executor") return;
  history.final = { ...history.final, approved: false, seconded: false };
  if (isApart(history, dispatch.note)) return;
  for (const repo of dispatch.repos ?? []) history.unreviewedRuns.set(repo, dispatch);
}

function addSwitch(history: History, { repo, branch, accepted }: Switched): void {
  if (!accepted) {
    history.foreignBranches.add(`${repo}:${branch}`);
    return;
  }
  history.foreignBranches.delete(`${repo}:${branch}`);
  history.workBranches[repo] = { branch };
}

function addEnd(history: History, end: Recorded<Report | Review | Ended>): void {
  if (end.kind === "report" && end.question) history.questions.set(end.note, end.question);
  history.running = history.running.filter(({ run }) => run !== end.run);
  if (end.kind === "review" || isApart(history, end.note)) return;
  for (const [key, edits] of Object.entries(end.changed ?? {})) {
    history.workedIn.set(repoIn(key), key);
    const earlier = history.unreviewedEdits.get(repoIn(key)) ?? [];
    history.unreviewedEdits.set(repoIn(key), [...earlier, ...edits]);
  }
}

function addApproval(history: History, approval: Approval): void {
  const note = noteHistory(history, approval.note ?? MASTER);
  if (note.apart) {
    note.waiting = approval;
    return;
  }
  history.approvals.push(approval);
  Object.assign(history.settled, approval.trees);
  if (!approval.files) Object.assign(history.approvedWhole, dateSnapshots(approval));
  for (const key of Object.keys(approval.trees)) {
    history.unreviewedRuns.delete(key);
    history.unreviewedEdits.delete(key);
  }
}

function addChoice(history: History, choice: Recorded<CheckoutChoice>): void {
  if (choice.note) {
    noteHistory(history, choice.note).apart = choice;
    return;
  }
  history.choices.push(choice);
  history.worktrees = choice.worktrees;
  history.start = { ...history.start, ...dateSnapshots(choice) };
}

function addMerge(history: History, { note: key, files, trees }: Merged): void {
  const note = noteHistory(history, key);
  note.apart = undefined;
  if (note.waiting && files) addApproval(history, { ...note.waiting, files, trees });
}

/** A final approval lifts a rejection only from the files that it lists. The rest may be on a branch that it did not see. */
function liftRejection(history: History, { files = [] }: Review): void {
  const { final, stillRejected } = history;
  if (final.rejectedAt) {
    for (const { repo, path } of approvedFiles(history)) {
      stillRejected.set(`${repo}:${path}`, final.rejectedAt);
    }
  }
  for (const { repo, path } of files) stillRejected.delete(`${repo}:${path}`);
  final.rejectedAt = undefined;
}

function addReview(history: History, review: Recorded<Review>): void {
  const { final } = history;
  const { note, trees, added } = review;
  const approves = review.verdict === "approved";
  history.reviews.push(review);
  if (approves && trees) addApproval(history, { ...review, trees });
  if (review.type === SECOND) final.seconded = approves;
  else if (note !== MASTER) {
    final.approved = approves && (note === FINAL || review.final === true || history.quick);
    final.seconded = false;
    if (final.approved) liftRejection(history, review);
  }
  if (!added) return;
  history.addedSteps.push(added);
  history.quick = false;
  final.rejectedAt = review.at;
}

/** The person's word on the step with the latest findings is their word on that rejection. */
function overrideFindings({ final, reviews }: History, { verb }: Override): void {
  const rejection = reviews.findLast(({ added }) => added);
  if (verb === "retry") final.rejectedAt = final.approved ? final.rejectedAt : rejection?.at;
  if (verb === "approve" || verb === "skip") final.rejectedAt = undefined;
  if (verb !== "retry" && rejection?.type === SECOND) final.seconded = true;
}

function addOverride(history: History, override: Recorded<Override>): void {
  const { verb, note, trees } = override;
  if (verb === "approve" || verb === "skip") history.questions.delete(note ?? MASTER);
  liftBlockers(history, note);
  if (verb === "pause") history.paused = true;
  if (verb === "adopt") history.adopted = true;
  if (override.reviewer) history.reviewer = override.reviewer;
  if (trees) addApproval(history, { ...override, trees });
  for (const { repo, path } of override.files ?? []) {
    history.stillRejected.delete(`${repo}:${path}`);
  }
  if (override.overrules) history.final.rejectedAt = undefined;
  const findings = history.reviews.findLast(({ added }) => added)?.added?.name;
  if (note && note === findings) overrideFindings(history, override);
  else if (verb === "approve" && note === FINAL) history.final = { approved: true, seconded: true };
  else if (verb === "approve" && note !== MASTER) {
    history.final = { ...history.final, approved: history.quick, seconded: false };
  }
}

/** The kinds of event that are no work on a plan. */
const UPKEEP = /^(ended|stray|base|checkout|committed|switched|source|planned|shipped|rerun)$/;

/**
 * Whether the entry shows new work on a plan that had ended. An agent may go on for a while after its
 * plan is given up, and a closed plan may have a final review that only a rejection makes matter.
 */
function reopens(entry: Entry): boolean {
  if ("note" in entry && entry.note === FINAL) return "added" in entry;
  if ("secrets" in entry) return false;
  return !UPKEEP.test(entry.kind);
}

function addEntry(history: History, entry: Entry): void {
  history.entries.push(entry);
  if (reopens(entry)) history.ending = undefined;
  if ("reviewer" in entry) history.reviewer ??= entry.reviewer;
  if ("note" in entry && entry.note) {
    addToNote(history, entry, entry.note);
    if (entry.note === MASTER) history.quick = entry.kind === "base" && entry.quick === true;
  }
  for (const key of Object.keys("trees" in entry && entry.trees || {})) {
    const worktree = worktreeIn(key);
    if (worktree) history.linkedWorktrees.add(worktree);
  }
  switch (entry.kind) {
    case "base":
      history.start = entry.quick
        ? { ...history.start, ...dateSnapshots(entry) }
        : { ...dateSnapshots(entry), ...history.start };
      break;
    case "checkout":
      return addChoice(history, entry);
    case "merged":
      return addMerge(history, entry);
    case "dispatch":
      return addDispatch(history, entry);
    case "report":
    case "ended":
      return addEnd(history, entry);
    case "review":
      addEnd(history, entry);
      return addReview(history, entry);
    case "override":
      if (entry.verb === "abandon") history.ending = "abandoned";
      return addOverride(history, entry);
    case "committed":
      history.workBranches[entry.repo] = { branch: entry.branch, commit: entry.commit };
      break;
    case "switched":
      return addSwitch(history, entry);
    case "source":
      history.source = { ...history.source, ...entry };
      break;
    case "planned":
      if (!entry.unfinished) history.isPlannerOwed = false;
      if (entry.question) history.questions.set(MASTER, entry.question);
      break;
    case "answer":
      history.isPlannerOwed ||= entry.to === MASTER && history.questions.has(MASTER);
      history.questions.delete(entry.to);
      return liftBlockers(history, entry.to);
    case "shipped":
      history.pullRequests.set(entry.url, entry);
      if (entry.state === "green") history.machinePasses = 0;
      break;
    case "feedback":
      history.machinePasses = entry.findings.every(({ source }) => source)
        ? history.machinePasses + 1
        : 0;
      history.addedSteps.push(entry.added);
      history.quick = false;
      break;
    case "blocker":
      history.blocker = entry.reason;
      break;
    case "resumed":
      history.paused = false;
      return liftBlockers(history);
    case "closed":
      history.ending = "closed";
      history.defining = entry.defining;
      history.running = [];
      history.paused = false;
      Object.assign(history.settled, entry.trees);
      return liftBlockers(history);
  }
}

export function foldHistory(entries: Entry[]): History {
  const all = <Kind extends Entry["kind"]>(...kinds: Kind[]): (Entry & { kind: Kind })[] =>
    entries.filter((entry): entry is Entry & { kind: Kind } => kinds.includes(entry.kind as Kind));
  const history: History = {
    entries: [],
    bases: all("base"),
    dispatches: all("dispatch"),
    reviews: [],
    overrides: all("override"),
    commits: all("committed"),
    ends: all("report", "review", "ended"),
    costs: all("report", "review", "ended", "planned"),
    approvals: [],
    questions: new Map(),
    answers: all("answer"),
    isPlannerOwed: false,
    pullRequests: new Map(),
    feedback: all("feedback"),
    reruns: new Set(all("rerun").flatMap(({ runs }) => runs)),
    machinePasses: 0,
    notes: new Map(),
    running: [],
    start: {},
    approvedWhole: {},
    settled: {},

    choices: [],
    workBranches: {},
    foreignBranches: new Set(),
    linkedWorktrees: new Set(),
    workedIn: new Map(),
    workedRepos: new Set(),
    unreviewedRuns: new Map(),
    unreviewedEdits: new Map(),
    addedSteps: [],
    final: { approved: false, seconded: false },
    stillRejected: new Map(),
    paused: false,
    quick: false,
    adopted: false,
  };
  for (const entry of entries) addEntry(history, entry);
  return history;
}

/** Whether the plan has a base or a dispatch, so that its work is on record. */
export function isTracked({ bases, dispatches }: History): boolean {
  return bases.length > 0 || dispatches.length > 0;
}

/** The rules that the first dispatch pinned, else the config's. */
export function rulesOf({ dispatches }: History, { caps, approvals }: Rules): Rules {
  return dispatches[0]?.rules ?? { caps: { plan: caps.plan, step: caps.step }, approvals };
}

/** The branch that the plan's work in a repo is to be merged into, if its base recorded one. */
export function baseBranch({ bases, choices }: History, repo: string): string | undefined {
  const all = [...choices.toReversed(), ...bases];
  return all.find(({ branches }) => branches?.[repo])?.branches?.[repo];
}

/** Whether the session has dispatched an agent on the plan. */
export function hasSession({ dispatches }: History, id: string | undefined): boolean {
  return dispatches.some(({ session }) => session === id);
}

/** The linked worktrees that have a snapshot. */
export function worktreesIn(trees: Trees): string[] {
  return Object.keys(trees).flatMap((key) => worktreeIn(key) ?? []);
}
