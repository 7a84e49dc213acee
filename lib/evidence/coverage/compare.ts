// Reads what `coverage` needs to know about a checkout from git, and asks it.
import { unlessFailed } from "../../base/errors.ts";
import { inOrder } from "../../base/text.ts";
import {
  absentLike,
  editsBetween,
  emptyTree,
  entriesOf,
  type FileEdit,
  treeWith,
} from "../../git/edits.ts";
import { type ApplyEdit, createMerger } from "../../git/merge.ts";
import type { GitOptions } from "../../git/run.ts";
import { storeOptions } from "../../git/store.ts";
import { findPulledEdits } from "../../git/upstream.ts";
import type { Snapshot } from "../../ledger/events.ts";
import { baseBranch, type DatedSnapshot } from "../../ledger/history.ts";
import { loadVersion1 } from "../../plans/store/histories.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Checkout, codeFilter, fileName } from "../checkouts/checkouts.ts";
import { listApprovals, listOthersWork, listPlanHistories, type PlanHistory } from "./approvals.ts";
import {
  type FileApproval,
  findReachable,
  type JudgedFile,
  LETS_A_PLAN_CLOSE,
  type Status,
} from "./coverage.ts";
import { findStatuses } from "./rebase.ts";

/** A judged file. `before` is the last content that is accounted for, from which a reviewer's diff runs. */
export interface ComparedFile extends FileEdit {
  status: Status;
  /** Other content that approving this change also leads from. */
  start?: string;
  /** Whether upstream has edited it since the start. */
  pulled?: boolean;
}

export interface Comparison {
  checkout: Checkout;
  options: GitOptions;
  files: ComparedFile[];
  /** Those of the files whose status the caller does not accept. */
  edits: ComparedFile[];
  /** The two trees that were compared, and all that differs between them. */
  span?: { from: string; to: string; edits: FileEdit[] };
  /** The commit that was checked out at the start. */
  base?: string;
  /** Set when the starting snapshot is lost, and a commit or nothing stands in for it. */
  approximate?: boolean;
}

export interface ComparisonRequest {
  start: DatedSnapshot;
  now: Snapshot;
  accepts: Status[];
  /** The plan whose work this is. Its approvals count, and undoing one of them is a change. */
  plan?: PlanHistory;
  /** Other plans' work. It is asked for only when a file differs. */
  others?(): Promise<FileApproval[]>;
}

/** The edits since a snapshot: as stored, else as made again from its commit, else from as near to it as can be had. */
async function diffSince(
  { tree, head, dirty }: Snapshot,
  to: string,
  options: GitOptions,
): Promise<{ from: string; edits: FileEdit[]; approximate?: boolean }> {
  const diffFrom = async (from: string) => ({ from, edits: await editsBetween(from, to, options) });
  const stored = await unlessFailed(() => diffFrom(tree));
  if (stored) return stored;
  const remade = await unlessFailed(async () =>
    diffFrom(await treeWith(head, Object.entries(dirty ?? {}), options))
  );
  if (remade) return { ...remade, approximate: !dirty };
  return { ...await diffFrom(await emptyTree(options)), approximate: true };
}

/** Upstream's content without the edits that the plan's executors made. Pushing those makes them nobody else's. */
async function withoutEdits(
  content: string,
  edits: FileEdit[],
  apply: ApplyEdit,
): Promise<string | undefined> {
  let rest: string | undefined = content;
  for (const { before, after } of edits.toReversed()) {
    rest = rest && await apply(rest, { before: after, after: before });
  }
  return rest;
}

/** What is known about one file beside its two contents. */
interface FileFacts {
  /** Upstream's edit of it since the start. */
  pulled?: FileEdit;
  /** The plan's last approval of it in this checkout, and upstream's edit since that. */
  approved?: FileApproval;
  pulledSinceApproval?: FileEdit;
  /** What the plan's executors have done to it since their last review. */
  unreviewed: FileEdit[];
}

/** `atStart` is the file's first content, and `start` is that with all of upstream's edits. */
async function prepareFile(
  edit: FileEdit,
  { pulled, approved, pulledSinceApproval, unreviewed }: FileFacts,
  apply: ApplyEdit,
): Promise<JudgedFile & { start: string; atStart: string }> {
  const start = pulled && await apply(edit.before, pulled) || edit.before;
  const before = pulled && await withoutEdits(start, unreviewed, apply) || edit.before;
  const lastApproved = approved && pulledSinceApproval
    ? await apply(approved.after, pulledSinceApproval)
    : approved?.after;
  const replays = approved && pulledSinceApproval && lastApproved === edit.after ? [approved] : [];
  return {
    ...edit,
    before,
    start,
    atStart: edit.before,
    lastApproved,
    replays,
    pulled: pulled !== undefined,
  };
}

/** Tells whether a path is code that the snapshot speaks for. */
async function createPathTest(
  workspace: Workspace,
  checkout: Checkout,
  { v, at }: DatedSnapshot,
): Promise<(edit: { path: string }) => boolean> {
  const isCode = codeFilter(workspace, checkout);
  const v1 = await loadVersion1([{ v }]);
  return ({ path }) =>
    isCode(path) && !v1?.predatesSnapshot(checkout.path, `${checkout.workTree.root}/${path}`, at);
}

/** Gives a status to each file that has changed in a checkout since `start`, or that should have. */
export async function compare(
  workspace: Workspace,
  checkout: Checkout,
  { start, now, accepts, plan, others }: ComparisonRequest,
): Promise<Comparison> {
  const { repo, key, workTree } = checkout;
  const options = await storeOptions(workspace, workTree);
  const branch = plan && baseBranch(plan.history, repo);
  const pulls = new Map<string | undefined, Promise<Map<string, FileEdit>>>();
  const findPulledSince = (head?: string): Promise<Map<string, FileEdit>> =>
    pulls.getOrInsertComputed(head, () => findPulledEdits(head, now.head, branch, options));
  const [{ from, edits: differing, approximate }, pulled, counts] = await Promise.all([
    diffSince(start, now.tree, options),
    findPulledSince(start.head),
    createPathTest(workspace, checkout, start),
  ]);
  const ownApprovals = plan ? listApprovals(plan) : [];
  const approvedHere = Map.groupBy(
    ownApprovals.filter((each) => each.checkout === key),
    ({ path }) => path,
  );
  const unreviewed = Map.groupBy(plan?.history.unreviewedEdits.get(repo) ?? [], ({ path }) => path);

  // A file that is as it was has still changed, if it should hold pulled or approved work.
  const changed = new Set(differing.map(({ path }) => path));
  const unchanged = [...new Set([...pulled.keys(), ...approvedHere.keys()]).difference(changed)];
  const entries = unchanged.length ? await entriesOf(now.tree, options) : undefined;
  const edits = differing.concat(unchanged.map((path) => {
    const content = entries?.get(path) ?? absentLike(`000000 ${now.tree}`);
    return { path, before: content, after: content };
  })).filter(counts).sort((a, b) => inOrder(a.path, b.path));

  const apply = createMerger(options);
  const prepared = [];
  for (const edit of edits) {
    const { path } = edit;
    const approved = approvedHere.get(path)?.at(-1);
    const facts = {
      pulled: pulled.get(path),
      approved,
      pulledSinceApproval: approved && pulled.has(path)
        ? (await findPulledSince(approved.head)).get(path)
        : undefined,
      unreviewed: unreviewed.get(path) ?? [],
    };
    prepared.push(await prepareFile(edit, facts, apply));
  }
  const approvals = [...ownApprovals, ...edits.length && others ? await others() : []];
  const statuses = await findStatuses(
    approvals,
    { repo, plan: plan?.id, files: prepared },
    options,
  );

  const files = prepared.map(
    ({ path, after, start, atStart, lastApproved, ...file }): ComparedFile => {
      const status = statuses.get(path) ?? "unreviewed";
      // A rejection is of all that the plan did, so its reviewer reads that again from the start.
      const isShownAgain = status !== "superseded" && plan?.history.final.rejectedAt !== undefined;
      const approved = lastApproved === after ? undefined : lastApproved;
      let before = isShownAgain ? file.before : approved ?? file.before;
      if (status === "rejected" && before === after) before = atStart;
      const isLinked = findReachable(start, approvedHere.get(path) ?? []).has(before);
      const other = isLinked ? approved : start;
      return {
        path,
        before,
        after,
        status,
        pulled: file.pulled,
        start: other === before ? undefined : other,
      };
    },
  );
  return {
    checkout,
    options,
    files,
    edits: files.filter(({ status }) => !accepts.includes(status)),
    span: { from, to: now.tree, edits: differing },
    base: start.head,
    approximate,
  };
}

/** Compares with a snapshot of any moment, for no plan in particular. The work of every plan but `own` counts. */
export function compareWithOtherPlans(
  workspace: Workspace,
  checkout: Checkout,
  { start, now, own }: { start: DatedSnapshot; now: Snapshot; own?: string },
): Promise<Comparison> {
  const others = async (): Promise<FileApproval[]> => {
    const plans = await listPlanHistories(workspace, start.at);
    return listOthersWork(workspace, plans.filter(({ id }) => id !== own), checkout, now);
  };
  return compare(workspace, checkout, { start, now, others, accepts: LETS_A_PLAN_CLOSE });
}

/** Each file that is not accepted, as `repo:path`. */
export function changedNames(comparisons: { checkout: Checkout; edits: FileEdit[] }[]): string[] {
  const names = comparisons.flatMap(({ checkout, edits }) =>
    edits.map(({ path }) => fileName(checkout, path))
  );
  return [...new Set(names)];
}

/** Each file that has one of the statuses, as `repo:path`. */
export function namesWithStatus(comparisons: Comparison[], ...statuses: Status[]): string[] {
  return changedNames(comparisons.map(({ checkout, files }) => (
    { checkout, edits: files.filter(({ status }) => statuses.includes(status)) }
  )));
}
