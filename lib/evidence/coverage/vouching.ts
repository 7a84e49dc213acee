// The code that the person's rulings vouch for.
import type { Override, Trees } from "../../ledger/events.ts";
import type { Plan } from "../../plans/state/plan.ts";
import type { PlanState } from "../../plans/state/state.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Comparison } from "./compare.ts";
import { owedChanges, uncovered } from "./coverage.ts";
import { diffFiles } from "../packets/diff_files.ts";
import { planTrees, withDirtyFiles } from "../checkouts/checkouts.ts";

/** What a ruling records of the code that it vouches for. */
export type Vouched = Required<Pick<Override, "trees" | "files">>;

async function vouched(
  workspace: Workspace,
  comparisons: Comparison[],
  now: Trees,
): Promise<Vouched> {
  const files = (await diffFiles(comparisons, "", () => [])).flatMap(({ listed }) => listed);
  return {
    files,
    trees: await withDirtyFiles(workspace, comparisons.map(({ checkout }) => checkout), now),
  };
}

/** All that is uncovered in some repos, for the person's `approve`. */
export async function vouchedCode(
  workspace: Workspace,
  plan: Plan,
  repos: string[],
): Promise<Vouched> {
  const now = await planTrees(workspace, plan, repos);
  return vouched(workspace, await uncovered(workspace, plan, now, { repos }), now);
}

/** What the plan owes, for the person's `accept`. */
export async function acceptedCode(
  workspace: Workspace,
  state: PlanState,
): Promise<Vouched | undefined> {
  const { trees, comparisons } = await owedChanges(workspace, state);
  const changed = comparisons.filter(({ edits }) => edits.length);
  return changed.length ? vouched(workspace, changed, trees) : undefined;
}
