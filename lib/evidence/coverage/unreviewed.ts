// What a finished plan's reviews did not see, for its summary.
import { unlessMissing } from "../../base/errors.ts";
import { someOf } from "../../base/text.ts";
import { isAbsent } from "../../git/edits.ts";
import type { Trees } from "../../ledger/events.ts";
import type { Plan } from "../../plans/state/plan.ts";
import { CONFIG_FILE, type Workspace } from "../../workspace/workspace.ts";
import {
  approvedFiles,
  approvedTrees,
  baselinesOf,
  isApproval,
  planRepos,
  startingTrees,
  uncommittedAtBase,
} from "./baseline.ts";
import { outputNames } from "../checks/evidence.ts";
import { branchesAside, committedOtherwise } from "./commits.ts";
import { changedNames, compare } from "./compare.ts";
import { uncovered } from "./coverage.ts";
import { unseenEdits } from "../checkouts/edit_log.ts";
import { changedByNobodyElse } from "./other_plans.ts";
import { ASIDE, listFiles, UNCOMMITTED, UNSEEN } from "../packets/notes.ts";
import {
  checkoutsOf,
  fileName,
  planCheckouts,
  snapshotAll,
  snapshotCheckouts,
} from "../checkouts/checkouts.ts";

/** What changed since the base in the repos that are not the plan's, and that no other plan answers for. */
async function changedElsewhere(workspace: Workspace, plan: Plan): Promise<string[]> {
  const [base, own] = [startingTrees(plan.ledger), planRepos(plan)];
  const checkouts = checkoutsOf(workspace, plan.ledger).filter(({ key, repo }) =>
    base[key] && !own.includes(repo)
  );
  const now = await snapshotAll(workspace, checkouts, []);
  return changedNames(
    await Promise.all(
      checkouts.filter(({ key }) => now[key]).map((checkout) =>
        changedByNobodyElse(workspace, plan.id, checkout, base[checkout.key], now[checkout.key])
      ),
    ),
  );
}

/** A sentence for each kind. `trees` are the plan's repos as they are now. */
export async function unreviewedFacts(
  workspace: Workspace,
  plan: Plan,
  trees: Trees,
): Promise<string[]> {
  const checkouts = planCheckouts(workspace, plan);
  const listed = approvedFiles(plan.ledger);
  const gone = checkouts.filter(({ key, repo }) =>
    key === repo && !checkouts.some((other) => other.repo === repo && other.key !== key)
  )
    .flatMap((checkout) => {
      const last = new Map(
        listed.filter(({ repo }) => repo === checkout.repo).map(({ path, after }) => [path, after]),
      );
      return [...last].filter(([path, after]) =>
        !isAbsent(after) &&
        !unlessMissing(() => Deno.lstatSync(`${checkout.workTree.root}/${path}`))
      )
        .map(([path]) => fileName(checkout, path));
    });
  return [
    ...listFiles(UNCOMMITTED, uncommittedAtBase(plan, planRepos(plan))),
    ...listFiles(UNSEEN, await unseenEdits(workspace, plan, checkouts, trees)),
    ...listFiles(
      "Changed outside the plan's repos, and unreviewed",
      await changedElsewhere(workspace, plan),
    ),
    ...listFiles(
      "Left to another open plan's review",
      changedNames(await uncovered(workspace, plan, trees)).filter((name) => !gone.includes(name)),
    ),
    ...listFiles("Approved, and since removed", gone),
    ...listFiles(ASIDE, await branchesAside(workspace, plan, checkouts, trees)),
    ...listFiles(
      "Committed with other content than was reviewed",
      await committedOtherwise(workspace, plan, checkouts, trees),
    ),
    ...listFiles("A check's output, which no review saw", await outputNames(workspace, checkouts)),
    ...listFiles(`New repos, which later plans need in "repos" of ${CONFIG_FILE}`, plan.newRepos),
  ];
}

/** Says how a closed plan's code differs from what was last approved or closed, if it does. */
export async function changedSinceClosing(
  workspace: Workspace,
  plan: Plan,
): Promise<string | undefined> {
  const last = plan.ledger.findLast((entry) =>
    isApproval(entry) || (entry.kind === "closed" && entry.trees)
  );
  const closed = last?.kind === "closed" && baselinesOf(last);
  const then = { ...approvedTrees(plan.ledger), ...closed && Object.fromEntries(closed) };
  const checkouts = planCheckouts(workspace, plan).filter(({ key }) => then[key]);
  const now = await snapshotCheckouts(workspace, checkouts);
  const moved = checkouts.filter(({ key }) => now[key].tree !== then[key].tree);
  const comparisons = await Promise.all(
    moved.map((checkout) => compare(workspace, checkout, then[checkout.key], now[checkout.key])),
  );
  const files = changedNames(comparisons);
  if (!files.length && !comparisons.some(({ excused }) => excused)) return;
  return `That is of the code as it was closed, which has changed since: ${
    someOf(files, 8) || "by pulled commits"
  }.`;
}
