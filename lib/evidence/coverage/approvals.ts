// Gathers the approvals that `coverage` is asked with, from one plan or from many.
import { warnOnFailure } from "../../base/errors.ts";
import { isWithin } from "../../base/paths.ts";
import { editsIfKept } from "../../git/edits.ts";
import { storeOptions } from "../../git/store.ts";
import type { ListedFile, Snapshot, Trees } from "../../ledger/events.ts";
import { type History, repoIn } from "../../ledger/history.ts";
import { FINAL, isPlan, listPlans } from "../../plans/notes/files.ts";
import { copiedLedger } from "../../plans/store/copy.ts";
import { type Depth, surveyPlans } from "../../plans/store/ended_plans.ts";
import { readHistory, readHistoryOrEmpty, readLedgerText } from "../../plans/store/histories.ts";
import { isLocal } from "../../plans/store/ownership.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Checkout, listEditedFiles } from "../checkouts/checkouts.ts";
import type { FileApproval } from "./coverage.ts";

const RECENT_PLANS = 20;

export interface PlanHistory {
  id: string;
  history: History;
}

export interface SurveyedPlan extends PlanHistory {
  open: boolean;
}

/** The checkout whose work tree held the file as it was approved. A final review also lists content that is only committed. */
function findCheckoutOf(
  { repo, checkout, path, after }: ListedFile,
  trees: Trees,
): string | undefined {
  // A receipt that names no checkout is from the repo's only one.
  const keys = checkout ? [checkout] : Object.keys(trees).filter((key) => repoIn(key) === repo);
  return keys.length === 1 && (trees[keys[0]]?.dirty?.[path] ?? after) === after
    ? keys[0]
    : undefined;
}

/** A plan's approvals, file by file, oldest first. */
export function listApprovals({ id, history }: PlanHistory): FileApproval[] {
  return history.approvals.flatMap((approval) => {
    const { at, trees, files = [] } = approval;
    const isFinal = approval.kind === "override" || approval.note === FINAL || approval.final ||
      history.quick;
    return files.map((file): FileApproval => ({
      ...file,
      omitted: approval.kind === "override" || file.omitted,
      checkout: findCheckoutOf(file, trees),
      plan: id,
      at,
      head: trees[file.checkout ?? file.repo]?.head,
      kind: isFinal ? "final" : "step",
      rejectedAt: history.final.rejectedAt ??
        history.stillRejected.get(`${file.repo}:${file.path}`),
    }));
  });
}

/** The histories of a survey's open plans, and of those that ended from the time `since`. */
function readSurveyed(
  workspace: Workspace,
  { ended, others }: Awaited<ReturnType<typeof surveyPlans>>,
  since?: string,
): Promise<SurveyedPlan[]> {
  const open = others.filter((id) => isPlan(workspace.vault, id));
  const recent = ended.filter(({ at }) => since !== undefined && at >= since).map(({ id }) => id);
  return Promise.all([...open, ...recent].map(async (id) => (
    { id, history: await readHistoryOrEmpty(workspace, id), open: open.includes(id) }
  )));
}

/** The open plans, and with `since` also those that ended from that time. */
export async function listPlanHistories(
  workspace: Workspace,
  since?: string,
  depth: Depth = "recent",
): Promise<SurveyedPlan[]> {
  return readSurveyed(workspace, await surveyPlans(workspace, depth), since);
}

/** The open plans, and the latest to end, whose work may not be merged yet. */
export async function listRecentHistories(workspace: Workspace): Promise<SurveyedPlan[]> {
  const survey = await surveyPlans(workspace, "recent");
  return readSurveyed(workspace, survey, survey.ended.slice(0, RECENT_PLANS).at(-1)?.at);
}

/** Every plan whose ledger names one of the paths. A damaged ledger vouches for nothing, and the person is told. */
export async function findPlansNaming(
  workspace: Workspace,
  paths: string[],
): Promise<PlanHistory[]> {
  const wanted = new Set(paths.map((path) => `"path":${JSON.stringify(path)}`));
  const found: PlanHistory[] = [];
  for (const id of paths.length ? listPlans(workspace) : []) {
    await warnOnFailure(workspace.env, `The receipts of ${id} do not count.`, async () => {
      // A vault gathers thousands of ledgers, and checking one costs far more than searching it.
      const text = readLedgerText(workspace, id) + copiedLedger(workspace, id);
      if (!text.match(/"path":"(?:[^"\\]|\\.)*"/g)?.some((each) => wanted.has(each))) return;
      found.push({ id, history: await readHistory(workspace, id) });
    });
  }
  return found;
}

/** What an open plan's executors have written in a checkout, and no review has approved yet. */
async function listPendingWork(
  workspace: Workspace,
  { id, history }: PlanHistory,
  checkout: Checkout,
  now: Snapshot,
): Promise<FileApproval[]> {
  const { repo, key } = checkout;
  const isShared = !history.worktrees && !isWithin(workspace.worktrees, checkout.path);
  if (!isShared || !history.unreviewedRuns.has(repo) || !isLocal(workspace, history)) return [];
  const edits = [...history.unreviewedEdits.get(repo) ?? []];
  for (const { role, repos, session, trees } of history.running) {
    if (role !== "executor" || !repos?.includes(repo) || !trees?.[key]) continue;
    // Until an executor reports, only its edit tools show which files are its own.
    const written = listEditedFiles(workspace, [session], checkout);
    const changed = await editsIfKept(
      trees[key].tree,
      now.tree,
      await storeOptions(workspace, checkout.workTree),
    );
    edits.push(...changed.filter(({ path }) => written.includes(path)));
  }
  return edits.map((edit) => ({ ...edit, repo, plan: id, at: "", kind: "pending" }));
}

/** What other plans answer for in a checkout: what they approved, and what their reviews have yet to judge. */
export async function listOthersWork(
  workspace: Workspace,
  plans: SurveyedPlan[],
  checkout: Checkout,
  now: Snapshot,
): Promise<FileApproval[]> {
  const pending = plans.filter(({ open }) => open).map((plan) =>
    listPendingWork(workspace, plan, checkout, now)
  );
  return [...plans.flatMap(listApprovals), ...(await Promise.all(pending)).flat()];
}
