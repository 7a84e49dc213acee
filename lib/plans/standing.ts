// Where one note stands with its reviewer, from its history.
import { textOf } from "../vault/sections.ts";
import { MASTER } from "./folder.ts";
import { type Judged, sameJudged } from "./judged.ts";
import type { Dispatch, Event, Override, Review, Trees } from "./ledger.ts";
import { hasText, isDefining, type Part } from "./parts.ts";
import type { PlanNote } from "./plan.ts";
import { type Gate, readVerdict, type Verdict } from "./verdict.ts";

export interface Rejection {
  judged: Judged;
  trees?: Trees;
  /** The hash of the executor's report that was under review. */
  report?: string;
}

export interface Standing {
  /** Reviews that count against the cap. */
  rounds: number;
  limit: number;
  /** The latest approval, unless work or a rejection came after it. It may be for older text. */
  approval?: { judged: Judged; by: "reviewer" | "person"; trees?: Trees };
  /** Whether that approval is for the note as it is now. */
  approved: boolean;
  skipped: boolean;
  /** The rejections since the last approval. */
  rejections: Rejection[];
  /** Whether the latest verdict was a rejection. */
  rejected: boolean;
  /** The hash of the latest executor's report. Absent if that executor made none. */
  report?: string;
  /** Whether that report came after the latest verdict. */
  fresh: boolean;
  running?: Dispatch;
}

export function gateOf(note: Pick<PlanNote, "key">): Gate {
  return note.key === MASTER ? "plan" : "step";
}

function approve(
  standing: Standing,
  approval: Standing["approval"],
  cap: number,
  gate: Gate,
): void {
  Object.assign(standing, { approval, rejections: [], rejected: false, fresh: false });
  if (gate === "plan") Object.assign(standing, { rounds: 0, limit: cap });
}

function applyReview(standing: Standing, review: Review, cap: number, gate: Gate): void {
  const { verdict, judged, trees } = review;
  standing.rounds++;
  if (verdict === "approved") {
    return approve(standing, { judged, trees, by: "reviewer" }, cap, gate);
  }
  if (verdict === "unclear") return;
  // What withheld an approval can be mended without touching the note or its code.
  if (!review.withheld) standing.rejections.push({ judged, trees, report: standing.report });
  Object.assign(standing, { approval: undefined, rejected: true, fresh: false });
}

function applyOverride(standing: Standing, override: Override, cap: number, gate: Gate): void {
  standing.skipped = override.verb === "skip";
  if (override.judged) approve(standing, { judged: override.judged, by: "person" }, cap, gate);
  if (override.verb !== "retry") return;
  standing.limit = Math.max(standing.limit, override.round ?? 0) + 1;
  standing.rejections = [];
}

/** Folds a note's events, oldest first. */
export function standingOf(note: PlanNote, events: Event[], cap: number): Standing {
  const gate = gateOf(note);
  const standing: Standing = {
    rounds: 0,
    limit: cap,
    approved: false,
    skipped: false,
    rejections: [],
    rejected: false,
    fresh: false,
  };
  for (const event of events) {
    if ("run" in event && event.run === standing.running?.run) standing.running = undefined;
    if (event.kind === "dispatch") {
      standing.running = event;
      if (event.role !== "executor") continue;
      Object.assign(standing, { approval: undefined, report: undefined, fresh: false });
    } else if (event.kind === "report" && event.blocked === undefined) {
      Object.assign(standing, { approval: undefined, report: event.report, fresh: true });
    } else if (event.kind === "review") applyReview(standing, event, cap, gate);
    else if (event.kind === "override") applyOverride(standing, event, cap, gate);
  }
  standing.approved = standing.approval !== undefined &&
    sameJudged(standing.approval.judged, note.judged);
  return standing;
}

/** The verdict that a review section states. With rounds under subheadings, the last one's. */
export function writtenVerdict(part: Part, gate: Gate): Verdict {
  const rounds = `${part.heading}\n${textOf(part.lines)}`.split(/^(?=### .{0,30}\bround\b)/im);
  return readVerdict(rounds[rounds.length - 1], gate);
}

/** The history that a note's own text tells. It proves nothing, since anyone can type it. */
export function writtenEvents(note: PlanNote): Event[] {
  const lastChange = note.parts.findLastIndex(isDefining);
  const unknown = { run: "", note: note.key, agent: "", type: "", model: "", round: 0 };
  return note.parts.flatMap((part, index): Event[] => {
    const report = `written ${index}`;
    if (part.kind === "log" && hasText(part)) return [{ kind: "report", ...unknown, report }];
    if (part.kind !== "review") return [];
    const verdict = writtenVerdict(part, gateOf(note));
    if (verdict === "unclear" && !hasText(part)) return [];
    const judged = index > lastChange ? note.judged : { plan: "", log: "" };
    const review: Event = { kind: "review", ...unknown, report, verdict, judged };
    // An unclear review takes back an approval before it: the latest verdict is the one that counts.
    return verdict === "unclear" ? [{ kind: "report", ...unknown, report }, review] : [review];
  });
}
