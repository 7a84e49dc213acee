// Tells agents which changes may be the person's, so that no reviewer has an executor remove them.
import { lastName } from "../../base/paths.ts";
import { listFiles, namesFile } from "../../base/text.ts";
import type { FileEdit } from "../../git/edits.ts";
import type { ListedFile } from "../../ledger/events.ts";
import { approvedFiles, listExecutorEdits } from "../../ledger/history.ts";
import type { Plan, Step } from "../../plans/state/plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import {
  type Checkout,
  checkoutsIn,
  checkoutsOf,
  fileName,
  sessionsOf,
} from "../checkouts/checkouts.ts";
import { readEditLog } from "../checkouts/edit_log.ts";
import { listUncommittedAtBase, logOf } from "../packets/notes.ts";

/** Gives a test of whether an agent was seen to write a file, or a report names it. */
export function findClaims(
  workspace: Workspace,
  plan: Plan,
  { key, workTree }: Checkout,
): (path: string) => boolean {
  const logs = sessionsOf(workspace, plan).map((session) => readEditLog(workspace, session));
  const traced = new Set(
    listExecutorEdits(plan.history.ends, key).flatMap(({ path, untraced }) => untraced ? [] : path),
  );
  // Under this heading an executor also names what it found, and did not change.
  const reports = logOf(plan.steps).replace(/Deviations\b.*/g, "");
  return (path) =>
    traced.has(path) || logs.some((log) => `${workTree.root}/${path}` in log) ||
    namesFile(reports, lastName(path));
}

/** The changes that no approval covers, and that no agent claims. */
function listUnclaimedFiles(
  workspace: Workspace,
  plan: Plan,
  checkout: Checkout,
  changes: Pick<FileEdit, "path" | "after">[],
): string[] {
  const { history } = plan;
  if (history.quick || history.worktrees) return [];
  const approved = new Set(approvedFiles(history).map(({ path, after }) => `${after} ${path}`));
  const isClaimed = findClaims(workspace, plan, checkout);
  return changes.filter(({ path, after }) => !approved.has(`${after} ${path}`) && !isClaimed(path))
    .map(({ path }) => fileName(checkout, path));
}

/** A line for the reviewer of a packet that lists those files. */
export function cautionReviewer(workspace: Workspace, plan: Plan, listed: ListedFile[]): string[] {
  const files = checkoutsOf(workspace, plan).flatMap((checkout) => {
    const changes = listed.filter((file) => file.checkout === checkout.key);
    return listUnclaimedFiles(workspace, plan, checkout, changes);
  });
  const advice =
    "Never ask for them to be removed or undone. If one must not ship, request changes, " +
    "and say that the user must decide.";
  return listFiles("No executor claims these changes, so they may be the user's own", [
    ...new Set(files),
  ])
    .map((line) => `${line} ${advice}`);
}

/** A line that names what was uncommitted before the plan, and the rejected changes that nobody claims. */
export function cautionExecutor(workspace: Workspace, plan: Plan, step: Step): string[] {
  const last = plan.history.reviews.at(-1);
  const rejected = last?.verdict === "changes" ? last.trees : undefined;
  const unclaimed = checkoutsIn(workspace, plan, step.repos).flatMap((checkout) => {
    const dirty = Object.entries(rejected?.[checkout.key]?.dirty ?? {});
    const changes = dirty.map(([path, after]) => ({ path, after }));
    return listUnclaimedFiles(workspace, plan, checkout, changes);
  });
  const files = new Set([...unclaimed, ...listUncommittedAtBase(plan.history, step.repos)]);
  const advice =
    'Never remove or undo that. If a review asks you to, answer "BLOCKED:", so that the user decides.';
  return listFiles("These may hold the user's own uncommitted work", [...files])
    .map((line) => `${line} ${advice}`);
}
