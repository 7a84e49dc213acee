// Snapshots the repos in which a session could change code with no review, when its turn begins.
import { isBoolean, isObject, isString, listOf, objectWith, recordOf } from "../../base/json.ts";
import { changeJson, readState } from "../../base/json_state.ts";
import { timestamp } from "../../base/text.ts";
import type { DatedSnapshot } from "../../ledger/history.ts";
import { isPlan } from "../../plans/notes/files.ts";
import { planRepos } from "../../plans/state/plan.ts";
import { attachedPlans, readAttachment } from "../../plans/store/attachment.ts";
import { surveyPlans } from "../../plans/store/ended_plans.ts";
import { loadPlan } from "../../plans/store/load.ts";
import { sessionFolder, WATCH } from "../../workspace/sessions.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { callersWorktree, type Checkout, checkoutsOf } from "../checkouts/checkouts.ts";

interface TurnWatch {
  /** Each watched checkout as it was when the turn began, or when watching did. */
  seen: Record<string, DatedSnapshot>;
  /** Whether that turn has yet to reach its Stop. */
  open: boolean;
  /** The repos of the plans that the session closed. */
  closed: string[];
  /** The hash of each set of files that the user was told about. */
  told: string[];
}

const isTurnWatch = objectWith<TurnWatch>({
  seen: recordOf(isObject),
  open: isBoolean,
  closed: listOf(isString),
  told: listOf(isString),
});

export function watchPath(workspace: Workspace, session: string): string {
  return `${sessionFolder(workspace, session)}/${WATCH}/repos.json`;
}

export function readWatch(path: string): TurnWatch {
  return readState(path, isTurnWatch) ?? { seen: {}, open: false, closed: [], told: [] };
}

/** Whether the session closed a plan, whose repos it goes on watching if it is resumed. */
export function hasClosedPlan(workspace: Workspace, session: string): boolean {
  return readWatch(watchPath(workspace, session)).closed.length > 0;
}

/** The checkouts that the session has reason to watch, apart from those that its own plans review. */
export async function watchedCheckouts(
  workspace: Workspace,
  session: string,
  closed: string[],
  attaching?: string,
): Promise<Checkout[]> {
  const attached = attachedPlans(workspace, readAttachment(workspace, session)).concat(
    attaching ?? [],
  );
  const { others } = await surveyPlans(workspace, "recent");
  const ids = others.filter((id) => isPlan(workspace.vault, id));
  const plans = await Promise.all(ids.map((id) => loadPlan(workspace, id)));
  const open = plans.filter(({ history }) => !history.worktrees);
  const reviewed = open.filter(({ id }) => attached.includes(id)).flatMap(planRepos);
  const named = [
    ...closed,
    ...open.filter(({ history }) => history.entries.length).flatMap(planRepos),
  ];
  const all = workspace.config.strict || attached.length > 0;
  return checkoutsOf(workspace, undefined, callersWorktree(workspace)).filter(({ repo }) =>
    (all || named.includes(repo)) && !reviewed.includes(repo)
  );
}

export async function snapshotNow(
  workspace: Workspace,
  checkouts: Checkout[],
): Promise<Record<string, DatedSnapshot>> {
  if (!checkouts.length) return {};
  const { snapshotAll, withDirtyFiles } = await import("../checkouts/snapshots.ts");
  const at = timestamp(workspace.env.now());
  const trees = await withDirtyFiles(
    workspace,
    checkouts,
    await snapshotAll(workspace, checkouts, []),
  );
  return Object.fromEntries(Object.entries(trees).map(([key, each]) => [key, { ...each, at }]));
}

interface Occasion {
  /** A new turn starts afresh, so that what the person changed between turns is not the session's. */
  newTurn?: boolean;
  /** The repos of a plan that the session has just closed. */
  closed?: string[];
  /** A plan that it is being attached to. */
  attaching?: string;
}

/** Starts to watch what is not yet watched. */
export async function watchRepos(
  workspace: Workspace,
  session: string,
  { newTurn, closed = [], attaching }: Occasion = {},
): Promise<void> {
  const path = watchPath(workspace, session);
  const checkouts = await watchedCheckouts(
    workspace,
    session,
    [...readWatch(path).closed, ...closed],
    attaching,
  );
  if (!checkouts.length) return;
  await changeJson(path, readWatch, async (watch) => {
    const kept = checkouts.filter(({ key, repo }) =>
      watch.seen[key] && !closed.includes(repo) && (watch.open || !newTurn)
    );
    const fresh = await snapshotNow(
      workspace,
      checkouts.filter((checkout) => !kept.includes(checkout)),
    );
    watch.seen = { ...Object.fromEntries(kept.map(({ key }) => [key, watch.seen[key]])), ...fresh };
    watch.closed = [...new Set([...watch.closed, ...closed])];
    watch.open = true;
  });
}
