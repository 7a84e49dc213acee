// The one rule for whether a change is approved. It is pure, and the same for work trees and commits.
import type { FileEdit } from "../../git/edits.ts";
import type { ListedFile } from "../../ledger/events.ts";

export type Status =
  /** An unbroken chain of standing approvals leads to the content. */
  | "approved"
  /** It was approved in a step, and then a final review rejected the plan's code. */
  | "rejected"
  /** It was approved, or was there at first, and a later approval of that plan replaced it. */
  | "superseded"
  /** It is what the remote's base branch brought. */
  | "upstream"
  /** It is as it was when the plan was made. */
  | "before-plan"
  /** Another open plan's executor wrote it, so that plan's review will judge it. */
  | "other-plan"
  | "unreviewed";

/** What a reviewer need not be shown. It is shown another plan's work, or each review could leave it to the other. */
export const NEEDS_NO_REVIEW: Status[] = ["approved", "upstream", "before-plan"];
export const LETS_A_PLAN_CLOSE: Status[] = [...NEEDS_NO_REVIEW, "other-plan"];

export type ContentChange = Pick<FileEdit, "before" | "after">;

/** One file of one approval. */
export interface FileApproval extends ListedFile {
  plan: string;
  at: string;
  /** The commit that was checked out when it was approved. */
  head?: string;
  /** `final` is a final review's or the person's. `pending` is an executor's work, which no review has approved. */
  kind: "step" | "final" | "pending";
  /** When its plan's final review rejected, if that rejection stands. */
  rejectedAt?: string;
}

/** A file to judge. `before` is its content at the start, with upstream's edits since. */
export interface JudgedFile extends FileEdit {
  /** Whether upstream has edited it since the start. */
  pulled?: boolean;
  /** What the plan last approved of it in this checkout, with upstream's edits since. */
  lastApproved?: string;
  /** The same change as it reads over older content, before a rebase. */
  replays?: ContentChange[];
}

export interface CoverageQuestion {
  repo: string;
  files: JudgedFile[];
  /** The plan whose work tree is judged. Commits are judged for no plan in particular. */
  plan?: string;
}

/** Every content that the approvals lead to from `start`, and `start` itself. */
export function findReachable(
  start: string,
  approvals: Pick<ListedFile, "before" | "after" | "start">[],
): Set<string> {
  const found = new Set([start]);
  for (const content of found) {
    for (const each of approvals) {
      if (each.before === content || each.start === content) found.add(each.after);
    }
  }
  return found;
}

/** The approvals that end an unbroken chain from the file's start to its present content. */
function findChainEnds(file: JudgedFile, approvals: FileApproval[]): FileApproval[] {
  return [file, ...file.replays ?? []].flatMap(({ before, after }) => {
    const reached = findReachable(before, approvals);
    return approvals.filter((each) =>
      each.after === after && (reached.has(each.before) || reached.has(each.start ?? ""))
    );
  });
}

/** Whether the file has gone back to content from before the plan's last approval, and no approval took it there. */
function isUndone(file: JudgedFile, reviewed: FileApproval[], plan?: string): boolean {
  const { before, after, lastApproved } = file;
  if (lastApproved === undefined) return false;
  const others = reviewed.filter((each) => each.plan !== plan && !each.rejectedAt);
  if (findReachable(lastApproved, others).has(after)) return false;
  return after === before || reviewed.some((each) => each.plan === plan && each.before === after);
}

function findStatus(file: JudgedFile, approvals: FileApproval[], plan?: string): Status {
  const reviewed = approvals.filter(({ kind }) => kind !== "pending");
  if (isUndone(file, reviewed, plan)) return "superseded";
  if (file.before === file.after) {
    if (!file.pulled) return "before-plan";
    return reviewed.findLast((each) => each.plan === plan)?.rejectedAt ? "rejected" : "upstream";
  }

  const ends = findChainEnds(file, reviewed);
  const standingEnds = findChainEnds(file, reviewed.filter(({ rejectedAt }) => !rejectedAt));
  const isReplaced = (approval: FileApproval): boolean => {
    const { plan, checkout, after } = approval;
    const later = reviewed.slice(reviewed.indexOf(approval)).filter((each) => each.plan === plan);
    const last = later.findLast((each) =>
      each.checkout === checkout || each.before === after || each.after === after
    );
    return last?.after !== after;
  };
  const liftsRejections = ({ kind, at }: FileApproval): boolean =>
    ends.every(({ rejectedAt }) => !rejectedAt || (kind === "final" && at >= rejectedAt));
  const lifting = standingEnds.filter(liftsRejections);
  if (!lifting.every(isReplaced)) return "approved";
  if (lifting.length) return "superseded";
  if (ends.length) return "rejected";
  return findChainEnds(file, approvals).length ? "other-plan" : "unreviewed";
}

/** Gives each file its status. Each plan's approvals must come oldest first. */
export function coverage(
  approvals: FileApproval[],
  { repo, files, plan }: CoverageQuestion,
): { path: string; status: Status }[] {
  const byPath = Map.groupBy(approvals.filter((each) => each.repo === repo), ({ path }) => path);
  return files.map((file) => ({
    path: file.path,
    status: findStatus(file, byPath.get(file.path) ?? [], plan),
  }));
}
