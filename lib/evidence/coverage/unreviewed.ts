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
import { ASIDE, naming, UNCOMMITTED, UNSEEN } from "../packets/notes.ts";
import {
  fileName,
  planSites,
  sitesOf,
  snapshotAll,
  snapshotSites,
} from "../checkouts/checkouts.ts";

/** What changed since the base in the repos that are not the plan's, and that no other plan answers for. */
async function changedElsewhere(workspace: Workspace, plan: Plan): Promise<string[]> {
  const [base, own] = [startingTrees(plan.ledger), planRepos(plan)];
  const sites = sitesOf(workspace, plan.ledger).filter(({ key, repo }) =>
    base[key] && !own.includes(repo)
  );
  const now = await snapshotAll(workspace, sites, []);
  return changedNames(
    await Promise.all(
      sites.filter(({ key }) => now[key]).map((site) =>
        changedByNobodyElse(workspace, plan.id, site, base[site.key], now[site.key])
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
  const sites = planSites(workspace, plan);
  const listed = approvedFiles(plan.ledger);
  const gone = sites.filter(({ key, repo }) =>
    key === repo && !sites.some((other) => other.repo === repo && other.key !== key)
  )
    .flatMap((site) => {
      const last = new Map(
        listed.filter(({ repo }) => repo === site.repo).map(({ path, after }) => [path, after]),
      );
      return [...last].filter(([path, after]) =>
        !isAbsent(after) && !unlessMissing(() => Deno.lstatSync(`${site.checkout.root}/${path}`))
      )
        .map(([path]) => fileName(site, path));
    });
  return [
    ...naming(UNCOMMITTED, uncommittedAtBase(plan, planRepos(plan))),
    ...naming(UNSEEN, await unseenEdits(workspace, plan, sites, trees)),
    ...naming(
      "Changed outside the plan's repos, and unreviewed",
      await changedElsewhere(workspace, plan),
    ),
    ...naming(
      "Left to another open plan's review",
      changedNames(await uncovered(workspace, plan, trees)).filter((name) => !gone.includes(name)),
    ),
    ...naming("Approved, and since removed", gone),
    ...naming(ASIDE, await branchesAside(workspace, plan, sites, trees)),
    ...naming(
      "Committed with other content than was reviewed",
      await committedOtherwise(workspace, plan, sites, trees),
    ),
    ...naming("A check's output, which no review saw", await outputNames(workspace, sites)),
    ...naming(`New repos, which later plans need in "repos" of ${CONFIG_FILE}`, plan.newRepos),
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
  const sites = planSites(workspace, plan).filter(({ key }) => then[key]);
  const now = await snapshotSites(workspace, sites);
  const moved = sites.filter(({ key }) => now[key].tree !== then[key].tree);
  const comparisons = await Promise.all(
    moved.map((site) => compare(workspace, site, then[site.key], now[site.key])),
  );
  const files = changedNames(comparisons);
  if (!files.length && !comparisons.some(({ excused }) => excused)) return;
  return `That is of the code as it was closed, which has changed since: ${
    someOf(files, 8) || "by pulled commits"
  }.`;
}
