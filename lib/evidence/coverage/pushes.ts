// Keeps unreviewed commits from a remote: before an agent's push, and after one that no hook saw.
import { emptyTree } from "../../git/edits.ts";
import { originOf } from "../../git/identity.ts";
import { commitAt, mergeBase } from "../../git/log.ts";
import { findGitValue, gitLines, type GitOptions } from "../../git/run.ts";
import { snapshotSome } from "../../git/snapshot.ts";
import { storeOptions } from "../../git/store.ts";
import type { WorkTree } from "../../git/work_tree.ts";
import { hasSession, isTracked } from "../../ledger/history.ts";
import { type Plan, planRepos } from "../../plans/state/plan.ts";
import { loadPlan } from "../../plans/store/load.ts";
import { isOwnPlan } from "../../plans/store/ownership.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Checkout, checkoutsIn, checkoutsOf } from "../checkouts/checkouts.ts";
import { snapshotCheckout } from "../checkouts/snapshots.ts";
import { outputNames } from "../checks/evidence.ts";
import type { Outgoing } from "../secrets/commits.ts";
import { listApprovals, listPlanHistories, listRecentHistories } from "./approvals.ts";
import { changedNames, compare, type Comparison } from "./compare.ts";
import { NEEDS_NO_REVIEW } from "./coverage.ts";
import { findPushBase, verifyRange } from "./verify.ts";

/** What a shell line would publish. */
export interface Push {
  /** Branches, tags or commits. One that does not exist yet stands for HEAD. */
  revisions: string[];
  /** `--all`, `--tags` and their like: the refs below these prefixes. */
  prefixes: string[];
  /** Set when git's config chooses what is pushed. */
  isBare?: boolean;
  /** Set when the line commits first: every tracked file, or only some. */
  commits?: "all" | "some";
  /** The ignored files that it adds by force, which no review is shown. */
  forced?: string[];
}

/** The plans that hold a session's pushes: the person's open ones, and closed ones that the session worked on. */
async function listPlansInSight(workspace: Workspace): Promise<Plan[]> {
  const plans: Plan[] = [];
  for (const { id, history, open } of await listRecentHistories(workspace)) {
    const isInSight = open
      ? isTracked(history) && await isOwnPlan(workspace, history)
      : history.ending === "closed" && hasSession(history, workspace.env.session);
    if (isInSight) plans.push(await loadPlan(workspace, id));
  }
  return plans;
}

/** The refs below the prefixes that have a commit which no remote has. */
async function listUnpublishedRefs(prefixes: string[], options: GitOptions): Promise<string[]> {
  if (!prefixes.length) return [];
  const unpublished = new Set(
    await gitLines(["rev-list", "--branches", "--tags", "--not", "--remotes"], options),
  );
  const format = "--format=%(refname:short) %(objectname) %(*objectname)";
  const lines = await gitLines(["for-each-ref", format, ...prefixes], options);
  return lines.map((line) => line.split(" ")).flatMap(([name, ...ids]) =>
    ids.some((id) => unpublished.has(id)) ? name : []
  );
}

function checkoutsAt(workspace: Workspace, plan: Plan, { root }: WorkTree): Checkout[] {
  return checkoutsOf(workspace, plan, [root]).filter(({ workTree }) => workTree.root === root);
}

/** The plan whose rules a session's pushes from the work tree must meet, if there is one. */
export async function findPlanHolding(
  workspace: Workspace,
  workTree: WorkTree,
): Promise<Plan | undefined> {
  return (await listPlansInSight(workspace)).find((plan) =>
    checkoutsAt(workspace, plan, workTree).some(({ repo }) => planRepos(plan).includes(repo))
  );
}

/** The files that a push would publish and `plan:verify` would not pass, and all that it sends. */
export async function examinePush(
  workspace: Workspace,
  plan: Plan,
  workTree: WorkTree,
  push: Push,
): Promise<{ unapproved: string[]; outgoing: Outgoing[] }> {
  const checkouts = checkoutsAt(workspace, plan, workTree);
  const outgoing: Outgoing[] = [];
  const meant = { workTree, repos: checkouts.map(({ repo }) => repo) };
  // Snapshots hold content that no other clone has, so a commit is judged with a store of its own.
  const options = await storeOptions(
    { ...workspace, state: `${workspace.state}/pushes` },
    workTree,
  );
  const verify = async (to: string, branch?: string, reader = options): Promise<string[]> => {
    const from = await findPushBase(workspace, meant, branch ?? "HEAD", branch) ??
      await emptyTree(options);
    outgoing.push({ repo: meant.repos[0], workTree, from, to, options: reader });
    const { uncovered } = await verifyRange(workspace, { ...meant, from, to, options: reader });
    return uncovered.map((path) => `${meant.repos[0]}:${path}${branch ? ` on ${branch}` : ""}`);
  };

  const head = await commitAt("HEAD", options);
  const setting = ["^(remote\\..*\\.push|push\\.default)$", "[:*/]|matching"];
  const choosesBranches = push.isBare &&
    await findGitValue(["config", "--get-regexp", ...setting], options);
  const refs = await listUnpublishedRefs(choosesBranches ? ["refs/heads"] : push.prefixes, options);
  const files = [...push.forced ?? []];
  for (const revision of new Set([...push.revisions, ...refs])) {
    const commit = await commitAt(revision, options) ?? head;
    if (!commit) continue;
    const unapproved = await verify(commit, commit === head ? undefined : revision);
    // A new commit of every file replaces the content of HEAD, though HEAD is still sent.
    if (commit !== head || push.commits !== "all") files.push(...unapproved);
  }
  if (push.commits) {
    const store = await storeOptions(workspace, workTree);
    const { tree } = await snapshotCheckout(workspace, checkouts[0]);
    files.push(...await verify(tree, undefined, store), ...await outputNames(workspace, checkouts));
    if (push.commits === "some") {
      const staged = await snapshotSome(workspace, workTree, { within: [], choose: () => [] });
      files.push(...await verify(staged.tree, undefined, store));
    }
  }
  return { unapproved: [...new Set(files)], outgoing };
}

/** The files that commits since the plan's base have changed, and that no approval covers. */
export async function compareCommits(
  workspace: Workspace,
  plan: Plan,
  checkout: Checkout,
  commit: string,
): Promise<Comparison> {
  const { head, at } = plan.history.start[checkout.key];
  const options = { cwd: checkout.workTree.root, env: workspace.env };
  const from = head && await mergeBase([head, commit], options) || commit;
  const comparison = await compare(workspace, checkout, {
    start: { tree: from, head: from, at },
    now: { tree: commit, head: commit },
    accepts: NEEDS_NO_REVIEW,
    plan,
    others: async () =>
      (await listPlanHistories(workspace, at)).filter(({ id }) => id !== plan.id).flatMap(
        listApprovals,
      ),
  });
  // Approved work that is not committed yet is no fault of the commit.
  const committed = new Set(comparison.span?.edits.map(({ path }) => path));
  return { ...comparison, edits: comparison.edits.filter(({ path }) => committed.has(path)) };
}

/** The unapproved files in commits that were made since the plan's base, and that a remote now has. */
export async function findPushedUnapproved(workspace: Workspace, plan: Plan): Promise<string[]> {
  const comparisons: Comparison[] = [];
  for (const checkout of checkoutsIn(workspace, plan, planRepos(plan))) {
    const { head: start, at } = plan.history.start[checkout.key] ?? {};
    const options = { cwd: checkout.workTree.root, env: workspace.env };
    if (!start || !originOf(checkout.workTree)) continue;
    // A remote branch that ends in a commit of a local one was pushed from here, or was pulled.
    const listCommits = (...args: string[]): Promise<string[]> =>
      gitLines(["rev-list", "--ignore-missing", ...args, `^${start}`], options);
    // The person's other branches count only for what they gained during the plan.
    const lists = await Promise.all([
      listCommits("HEAD"),
      listCommits("--branches", `--since=${at}`),
    ]);
    const local = new Set(lists.flat());
    if (!local.size) continue;
    const tips = await gitLines(
      ["for-each-ref", "--format=%(objectname)", "refs/remotes"],
      options,
    );
    for (const commit of local.intersection(new Set(tips))) {
      comparisons.push(await compareCommits(workspace, plan, checkout, commit));
    }
  }
  return changedNames(comparisons);
}
