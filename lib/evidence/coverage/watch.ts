// Notices code that a session changes where no review will see it.
import { digest } from "../../base/digest.ts";
import { isObject } from "../../base/json.ts";
import { changeJson, readState } from "../../base/json_state.ts";
import { statOf } from "../../base/read.ts";
import { isBoolean, isString, listOf, objectWith, recordOf } from "../../base/shape.ts";
import { timestamp } from "../../base/text.ts";
import { withoutOldContent } from "../../git/upstream.ts";
import type { Snapshot } from "../../ledger/events.ts";
import type { DatedSnapshot } from "../../ledger/history.ts";
import { planRepos } from "../../plans/state/plan.ts";
import { attachedPlans, readAttachment } from "../../plans/store/attachment.ts";
import { loadPlan } from "../../plans/store/load.ts";
import { sessionFolder, WATCH } from "../../workspace/sessions.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import {
  callersWorktree,
  type Checkout,
  checkoutsOf,
  fileName,
  snapshotAll,
  withDirtyFiles,
} from "../checkouts/checkouts.ts";
import { listEditedFiles } from "../checkouts/edit_log.ts";
import { listPlanHistories } from "./approvals.ts";
import { compareWithOtherPlans } from "./compare.ts";

/** So many sets of files are remembered as told. */
const KEPT_SETS = 50;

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

function watchPath(workspace: Workspace, session: string): string {
  return `${sessionFolder(workspace, session)}/${WATCH}/repos.json`;
}

function readWatch(path: string): TurnWatch {
  return readState(path, isTurnWatch) ?? { seen: {}, open: false, closed: [], told: [] };
}

/** Whether the session closed a plan, whose repos it goes on watching if it is resumed. */
export function hasClosedPlan(workspace: Workspace, session: string): boolean {
  return readWatch(watchPath(workspace, session)).closed.length > 0;
}

/** The checkouts that the session has reason to watch, apart from those that its own plans review. */
async function watchedCheckouts(
  workspace: Workspace,
  session: string,
  closed: string[],
  attaching?: string,
): Promise<Checkout[]> {
  const attached = attachedPlans(workspace, readAttachment(workspace, session)).concat(
    attaching ?? [],
  );
  const open = await Promise.all(
    (await listPlanHistories(workspace)).filter(({ history }) => !history.worktrees).map(({ id }) =>
      loadPlan(workspace, id)
    ),
  );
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

async function snapshotNow(
  workspace: Workspace,
  checkouts: Checkout[],
): Promise<Record<string, DatedSnapshot>> {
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

async function findUnseen(
  workspace: Workspace,
  session: string,
  checkout: Checkout,
  start: DatedSnapshot,
  now: Snapshot,
): Promise<string[]> {
  const { files, edits, options } = await compareWithOtherPlans(workspace, checkout, {
    start,
    now,
  });
  // Another plan's executor answers for no file that this session's edit tools wrote.
  const written = listEditedFiles(workspace, [session], checkout);
  const changed = [
    ...edits,
    ...files.filter(({ path, status }) => status === "other-plan" && written.includes(path)),
  ];
  // Going back to an earlier commit, as by switching branches, writes no new code.
  const past = { tree: now.tree, tip: now.head, at: start.at };
  return (await withoutOldContent(changed, past, options)).map(({ path }) =>
    fileName(checkout, path)
  );
}

/** The files that changed in the turn and that no plan answers for, unless the user was told of just those. */
export async function unseenChanges(workspace: Workspace, session: string): Promise<string[]> {
  const path = watchPath(workspace, session);
  if (!statOf(path)) return [];
  return await changeJson(path, readWatch, async (watch) => {
    const checkouts = (await watchedCheckouts(workspace, session, watch.closed)).filter(({ key }) =>
      watch.seen[key]
    );
    const now = await snapshotNow(workspace, checkouts);
    const names = checkouts.filter(({ key }) => now[key]).map((checkout) =>
      findUnseen(workspace, session, checkout, watch.seen[checkout.key], now[checkout.key])
    );
    const files = (await Promise.all(names)).flat().sort();
    Object.assign(watch, { seen: now, open: false });
    const set = await digest(files.join());
    if (!files.length || watch.told.includes(set)) return [];
    watch.told = [...watch.told, set].slice(-KEPT_SETS);
    return files;
  });
}
