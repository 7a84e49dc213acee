// The state of one note's reviews: a pure function of the note and the ledger.
import type { Dispatch, LedgerEvent, Trees } from "../../ledger/events.ts";
import { type History, noteHistory, repoIn } from "../../ledger/history.ts";
import { textOf } from "../../markdown/sections.ts";
import type { Rules } from "../../workspace/config.ts";
import { type ContentHash, sameHash } from "../notes/content_hash.ts";
import { MASTER } from "../notes/files.ts";
import { hasText, isDefining, type Part } from "../notes/parts.ts";
import { type Gate, readWrittenVerdict, type Verdict } from "../notes/verdict.ts";
import type { PlanNote } from "./plan.ts";

interface Rejection {
  judged: ContentHash;
  trees?: Trees;
  /** The hash of the executor's report that was under review. */
  report?: string;
}

/** The result of folding a note's ledger events. */
interface Tally {
  /** Reviews that count against the cap. */
  rounds: number;
  limit: number;
  /** The latest approval, unless work or a rejection came after it. It may be for older text. */
  approval?: { judged: ContentHash; by: "reviewer" | "person" | "quick"; trees?: Trees };
  skipped: boolean;
  /** The rejections since the last approval. */
  rejections: Rejection[];
  /** Whether the latest verdict was a rejection. */
  rejected: boolean;
  /** The hash of the latest executor's report. Absent if that executor made none. */
  report?: string;
  /** Whether the latest report came after the latest verdict. */
  fresh: boolean;
  /** Whether the latest report opened with `BLOCKED:`. */
  blocked?: boolean;
  /** The code as the first executor found it. */
  found?: Trees;
  /** Whether any executor has reported work, or has changed the code in `found`. */
  worked?: boolean;
}

export interface ReviewState extends Tally {
  running?: Dispatch;
  /** Whether the latest approval is for the note as it is now. */
  approved: boolean;
  roundsLeft: boolean;
  /** Whether it needs a review and has no round left, so that only the person can go on. */
  capped: boolean;
}

export function gateOf(note: Pick<PlanNote, "key">): Gate {
  return note.key === MASTER ? "plan" : "step";
}

/** The state after an approval. The master plan's count of rounds starts again. */
function afterApproval(
  state: Tally,
  approval: Tally["approval"],
  gate: Gate,
  cap: number,
): Tally {
  const counts = gate === "plan" && { rounds: 0, limit: cap };
  return { ...state, approval, rejections: [], rejected: false, fresh: false, ...counts };
}

/** Whether any checkout that is in both snapshots differs between them. */
export function treesDiffer(before: Trees = {}, after: Trees = {}): boolean {
  return Object.keys(after).some((checkout) =>
    checkout in before && before[checkout].tree !== after[checkout].tree
  );
}

/** A dispatch's snapshots of its own repos. Other steps may be changing the rest. */
function ownTrees({ trees, repos }: Dispatch): Trees | undefined {
  if (!trees || !repos) return trees;
  return Object.fromEntries(Object.entries(trees).filter(([key]) => repos.includes(repoIn(key))));
}

const UNREPORTED = { report: undefined, fresh: false, blocked: undefined };

function afterEvent(state: Tally, event: LedgerEvent, gate: Gate, cap: number): Tally {
  switch (event.kind) {
    case "base":
      return event.judged
        ? afterApproval(state, { judged: event.judged, by: "quick" }, gate, cap)
        : state;
    case "dispatch":
      if (event.role !== "executor") return state;
      return {
        ...state,
        ...UNREPORTED,
        approval: undefined,
        found: state.found ?? ownTrees(event),
      };
    case "report":
      if (event.blocked !== undefined) {
        // The work can be reviewed as it stands, but is not offered as done.
        const worked = state.worked || treesDiffer(state.found, event.trees);
        return { ...state, report: event.report, blocked: true, worked };
      }
      return { ...state, approval: undefined, report: event.report, fresh: true, worked: true };
    case "review": {
      const { verdict, judged, trees, withheld } = event;
      const counted = { ...state, rounds: state.rounds + 1 };
      if (verdict === "unclear") return counted;
      if (verdict === "approved") {
        return afterApproval(counted, { judged, trees, by: "reviewer" }, gate, cap);
      }
      // A withheld approval can be fixed without a change to the note or its code.
      const added = withheld ? [] : [{ judged, trees, report: state.report }];
      const rejections = [...state.rejections, ...added];
      return { ...counted, rejections, approval: undefined, rejected: true, fresh: false };
    }
    case "override": {
      const { verb, judged, round = 0 } = event;
      const overridden = { ...state, skipped: verb === "skip" };
      if (judged) return afterApproval(overridden, { judged, by: "person" }, gate, cap);
      if (verb !== "retry") return overridden;
      return { ...overridden, limit: Math.max(state.limit, round) + 1, rejections: [] };
    }
    case "returned":
      return {
        ...state,
        ...UNREPORTED,
        approval: undefined,
        limit: state.limit + (event.free ? 1 : 0),
      };
    default:
      return state;
  }
}

/** The note's events. With `written`, its reports and reviews are taken from its text. */
function eventsOf(note: PlanNote, history: History, written: boolean): LedgerEvent[] {
  const { entries } = noteHistory(history, note.key);
  if (!written) return entries;
  return [
    ...writtenEvents(note),
    ...entries.filter(({ kind }) => kind === "override" || kind === "base"),
    ...history.running.filter((run) => run.note === note.key),
  ];
}

export function reviewStateOf(note: PlanNote, history: History, rules: Rules): ReviewState {
  const gate = gateOf(note);
  const limit = rules.caps[gate];
  const state = eventsOf(note, history, rules.approvals === "written").reduce<Tally>(
    (before, event) => afterEvent(before, event, gate, limit),
    { rounds: 0, limit, skipped: false, rejections: [], rejected: false, fresh: false },
  );
  const approved = state.approval !== undefined && sameHash(state.approval.judged, note.hash);
  const roundsLeft = state.rounds < state.limit;
  const capped = !roundsLeft && !approved && !state.skipped;
  const running = history.running.find((run) => run.note === note.key);
  return { ...state, approved, roundsLeft, capped, running };
}

/** The verdict that a review section states. With rounds under subheadings, the last one's. */
export function writtenVerdict(part: Part, gate: Gate): Verdict {
  const rounds = `${part.heading}\n${textOf(part.lines)}`.split(/^(?=### .{0,30}\bround\b)/im);
  return readWrittenVerdict(rounds[rounds.length - 1], gate);
}

/** Reads the reports and reviews in a note's text as events. Anyone could have typed them. */
function writtenEvents(note: PlanNote): LedgerEvent[] {
  const lastChange = note.parts.findLastIndex(isDefining);
  const unknown = { run: "", note: note.key, agent: "", type: "", model: "", round: 0 };
  return note.parts.flatMap((part, index): LedgerEvent[] => {
    const report = `written ${index}`;
    if (part.kind === "log" && hasText(part)) return [{ kind: "report", ...unknown, report }];
    if (part.kind !== "review") return [];
    const verdict = writtenVerdict(part, gateOf(note));
    if (verdict === "unclear" && !hasText(part)) return [];
    const judged = index > lastChange ? note.hash : { plan: "", log: "" };
    const review: LedgerEvent = { kind: "review", ...unknown, report, verdict, judged };
    // An unclear review takes back an approval before it: the latest verdict is the one that
    // counts.
    return verdict === "unclear" ? [{ kind: "report", ...unknown, report }, review] : [review];
  });
}
