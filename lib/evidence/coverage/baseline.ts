// What a plan's ledger says about code: a pure reading of its snapshots.
import type {
  Dispatch,
  Entry,
  ListedFile,
  OutsideWrite,
  Override,
  Review,
  Snapshot,
  Trees,
} from "../../ledger/events.ts";
import { areIndependent } from "../../plans/state/order.ts";
import { type Plan, workedRepos } from "../../plans/state/plan.ts";

export interface Baseline extends Snapshot {
  /** When it was recorded. */
  at: string;
  /** Whether it is from a version 1 ledger, whose snapshots leave out `.claude/`. */
  legacy?: boolean;
}

export type Approval = Entry & (Review | Override) & { trees: Trees };

/** Whether the entry vouches for the code in its snapshots. */
export function isApproval(entry: Entry): entry is Approval {
  const approves = entry.kind === "override" ||
    (entry.kind === "review" && entry.verdict === "approved");
  return approves && entry.trees !== undefined;
}

export function baselinesOf(entry: Entry & { trees?: Trees }): [string, Baseline][] {
  return Object.entries(entry.trees ?? {}).map((
    [key, each],
  ) => [key, { ...each, at: entry.at, legacy: entry.v === 1 }]);
}

/** A version 1 plan began at its first executor, or at its plan review if that was in the same session. */
function legacyStart(ledger: Entry[]): [string, Baseline][] {
  const dispatches = ledger.filter((entry) => entry.kind === "dispatch").filter(({ v }) => v === 1);
  const session = (dispatches.find(({ role }) => role === "executor") ?? dispatches.at(-1))
    ?.session;
  return dispatches.slice(dispatches.findIndex((each) => each.session === session)).flatMap(
    (entry) => {
      // A worktree that is first seen in a report has no starting snapshot.
      const reports = ledger.slice(0, ledger.indexOf(entry)).filter((each) =>
        each.kind === "report"
      );
      return baselinesOf(entry).filter(([key]) => !reports.some(({ trees }) => trees?.[key]));
    },
  );
}

/** The base: each checkout as it was when the plan was made. */
export function startingTrees(ledger: Entry[]): Record<string, Baseline> {
  const bases = ledger.filter((entry) => entry.kind === "base");
  const recorded = [...bases.filter(({ quick }) => quick), ...bases].flatMap(baselinesOf);
  return Object.fromEntries([...legacyStart(ledger), ...recorded].reverse());
}

/** Each checkout as last approved, else its base. An approval's packet lists all that is uncovered there. */
export function approvedTrees(ledger: Entry[]): Record<string, Baseline> {
  return {
    ...startingTrees(ledger),
    ...Object.fromEntries(ledger.filter(isApproval).flatMap(baselinesOf)),
  };
}

/** The last executor that was dispatched in a repo, unless an approval there came after it. */
export function unreviewedRun(ledger: Entry[], repo: string): Dispatch | undefined {
  const last = ledger.findLast((entry) =>
    isApproval(entry)
      ? repo in entry.trees
      : entry.kind === "dispatch" && entry.role === "executor" && entry.repos?.includes(repo)
  );
  return last?.kind === "dispatch" ? last : undefined;
}

/** The writes outside a step's repos that nobody has accepted, apart from those of steps independent of `note`. */
export function openOutsideWrites(
  plan: Pick<Plan, "ledger" | "steps">,
  note: string,
): OutsideWrite[] {
  const settles = (entry: Entry, write: OutsideWrite): boolean =>
    (entry.kind === "override" && entry.verb === "accept") ||
    (isApproval(entry) &&
      (write.site in entry.trees || !areIndependent(plan, write.note, entry.note ?? "")));
  return plan.ledger.flatMap((write, at) =>
    write.kind === "stray" && !areIndependent(plan, write.note, note) &&
      !plan.ledger.slice(at).some((entry) => settles(entry, write))
      ? write
      : []
  );
}

/** The repos of its steps, and of any dropped step that was worked on. */
export function planRepos(plan: Plan): string[] {
  return [...new Set([...plan.steps.flatMap(({ repos }) => repos), ...workedRepos(plan)])];
}

/** What was uncommitted in those repos when the plan was made, and is no part of it. */
export function uncommittedAtBase({ ledger }: Plan, repos: string[]): string[] {
  const bases = ledger.filter((entry) => entry.kind === "base");
  const left = repos.filter((repo) => !bases.some(({ quick, trees }) => quick && repo in trees));
  return bases.flatMap(({ unreviewed }) => unreviewed ?? []).filter((name) =>
    left.some((repo) => name.startsWith(`${repo}:`))
  );
}

/** The changes that the ledger's approvals list, oldest first. One of version 1 lists none. */
export function approvedFiles(ledger: Entry[]): ListedFile[] {
  return ledger.filter(isApproval).flatMap(({ files }) => files ?? []);
}
