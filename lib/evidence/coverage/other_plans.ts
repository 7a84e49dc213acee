// What other plans answer for in a repo: the changes that they approved, and those that they owe.
import { entryNames, statOf } from "../../base/read.ts";
import { inOrder } from "../../base/text.ts";
import type { FileEdit } from "../../git/edits.ts";
import type { GitOptions } from "../../git/run.ts";
import { type Depth, surveyPlans } from "../../plans/store/ended_plans.ts";
import { isPlan } from "../../plans/notes/files.ts";
import {
  type Base,
  type Dispatch,
  type Entry,
  isCheckoutOf,
  ledgerOrEmpty,
  type Snapshot,
} from "../../ledger/events.ts";
import { machineId } from "../../workspace/origin.ts";
import { sessionFile, sessionFolder } from "../../workspace/sessions.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { approvedTrees, type Baseline, isApproval } from "./baseline.ts";
import { compare, type Comparison, editsIfKept } from "./compare.ts";
import type { Checkout } from "../checkouts/checkouts.ts";

export interface OtherPlan {
  id: string;
  ledger: Entry[];
  open: boolean;
}

/** The plans but `own` that are open, or that ended from the time `since`. */
export async function otherPlans(
  workspace: Workspace,
  own: string | undefined,
  since: string | undefined,
  depth: Depth = "recent",
): Promise<OtherPlan[]> {
  const survey = await surveyPlans(workspace, depth);
  const ended = new Map(survey.ended.map(({ id, at }) => [id, at]));
  const ids = [...survey.others.filter((id) => isPlan(workspace.vault, id)), ...ended.keys()];
  const wanted = ids.filter((id) =>
    id !== own && (!ended.has(id) || (since !== undefined && ended.get(id)! >= since))
  );
  return Promise.all(
    wanted.map(async (id) => ({
      id,
      ledger: await ledgerOrEmpty(workspace, id),
      open: !ended.has(id),
    })),
  );
}

/** Whether the entry was recorded on this machine. One of version 1 is known by its session. */
export function isLocal(workspace: Workspace, entry: Base | Dispatch): boolean {
  if (entry.origin) return entry.origin === machineId(workspace);
  return "session" in entry && statOf(sessionFile(workspace, entry.session)) !== undefined;
}

/** The changes in question are those from the time `since` up to the snapshot `now`. */
type Period = { since: string; now: Snapshot };

type Dated = { at: string; edits: FileEdit[] };

/** What a ledger's approvals cover in a repo. One of version 1 lists no files, so its snapshots are compared. */
export function approvedEdits(
  ledger: Entry[],
  repo: string,
  options: GitOptions,
): Promise<Dated>[] {
  return ledger.filter(isApproval).map(async (entry) => {
    const { at, files, trees } = entry;
    if (files) return { at, edits: files.filter((file) => file.repo === repo) };
    const earlier = approvedTrees(ledger.slice(0, ledger.indexOf(entry)));
    const keys = Object.keys(trees).filter((key) => isCheckoutOf(repo, key));
    const spans = keys.map((key) =>
      editsIfKept((earlier[key] ?? earlier[repo] ?? trees[key]).tree, trees[key].tree, options)
    );
    return { at, edits: (await Promise.all(spans)).flat() };
  });
}

/** Whether a run's session has used a tool from the time `since`. One that died leaves its run without an end. */
function hasActed(workspace: Workspace, { session, at }: Entry & Dispatch, since: string): boolean {
  const folder = sessionFolder(workspace, session);
  return at >= since ||
    entryNames(folder).some((name) =>
      Number(statOf(`${folder}/${name}`)?.mtime) >= Date.parse(since)
    );
}

/** What changed at a checkout while an open plan's executors ran there, on this machine. */
function owedEdits(
  workspace: Workspace,
  { ledger, open }: OtherPlan,
  checkout: Checkout,
  { since, now }: Period,
  options: GitOptions,
): Promise<Dated>[] {
  const runs = open ? ledger.filter((entry) => entry.kind === "dispatch") : [];
  return runs.filter((run) =>
    run.role === "executor" && run.repos?.includes(checkout.repo) && isLocal(workspace, run)
  )
    .map(async (dispatch) => {
      const { at, run, trees } = dispatch;
      const end = ledger.filter((entry) => entry.kind === "report" || entry.kind === "ended").find((
        entry,
      ) => entry.run === run);
      const [first, last] = [
        trees?.[checkout.key],
        end ? end.trees?.[checkout.key] : hasActed(workspace, dispatch, since) && now,
      ];
      return { at, edits: first && last ? await editsIfKept(first.tree, last.tree, options) : [] };
    });
}

export async function oldestFirst(dated: Promise<Dated>[]): Promise<FileEdit[]> {
  return (await Promise.all(dated)).sort((a, b) => inOrder(a.at, b.at)).flatMap(({ edits }) =>
    edits
  );
}

/** The edits that the plans approved at a checkout, and unless `approvedOnly`, those that they owe there. */
export function answeredFor(
  workspace: Workspace,
  plans: OtherPlan[],
  checkout: Checkout,
  period: Period,
  options: GitOptions,
  { approvedOnly = false } = {},
): Promise<Dated>[] {
  return plans.flatMap((
    plan,
  ) => [
    ...approvedEdits(plan.ledger, checkout.repo, options),
    ...approvedOnly ? [] : owedEdits(workspace, plan, checkout, period, options),
  ]);
}

/** What changed at a checkout since `start` that is neither upstream's nor answered for by a plan but `own`. */
export function changedByNobodyElse(
  workspace: Workspace,
  own: string | undefined,
  checkout: Checkout,
  start: Baseline,
  now: Snapshot,
  { approvedOnly = false } = {},
): Promise<Comparison> {
  const others = async (options: GitOptions): Promise<FileEdit[]> => {
    const plans = await otherPlans(workspace, own, start.at);
    return oldestFirst(
      answeredFor(workspace, plans, checkout, { since: start.at, now }, options, { approvedOnly }),
    );
  };
  return compare(workspace, checkout, start, now, { others });
}
