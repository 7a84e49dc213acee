// Notices unreviewed code that has reached a remote.
import { walkSync } from "@std/fs/walk";
import { isFolder, readText } from "../../base/read.ts";
import type { WorkTree } from "../../git/work_tree.ts";
import { mergeBase } from "../../git/log.ts";
import { storeOptions } from "../../git/store.ts";
import type { Plan } from "../../plans/state/plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { planRepos, startingTrees } from "./baseline.ts";
import { changedNames, compare } from "./compare.ts";
import { otherPlans } from "./other_plans.ts";
import { unreceipted } from "./receipted.ts";
import { checkoutsIn } from "../checkouts/checkouts.ts";
import { standingReceipts } from "./standing_receipts.ts";

/** The commit that each remote branch was last pushed at, from the time `since`. */
function pushedCommits({ commonDir }: WorkTree, since: string): string[] {
  const logs = `${commonDir}/logs/refs/remotes`;
  return (isFolder(logs) ? [...walkSync(logs, { includeDirs: false })] : []).flatMap(({ path }) => {
    const pushes = [
      ...(readText(path, Infinity) ?? "").matchAll(/^\w+ (\w+) .* (\d+) \S+\tupdate by push$/gm),
    ];
    return pushes.filter(([, , at]) => Number(at) * 1000 >= Date.parse(since)).at(-1)?.[1] ?? [];
  });
}

/** The files that were pushed since the plan's base, with content that is neither approved nor upstream's. */
export async function pushedUnreviewed(workspace: Workspace, plan: Plan): Promise<string[]> {
  const base = startingTrees(plan.ledger);
  const names: string[] = [];
  for (
    const checkout of checkoutsIn(workspace, [], planRepos(plan)).filter(({ key }) =>
      base[key]?.head
    )
  ) {
    const { head, at } = base[checkout.key];
    for (const commit of new Set(pushedCommits(checkout.workTree, at))) {
      const options = await storeOptions(workspace, checkout.workTree);
      const from = await mergeBase([head!, commit], options);
      if (!from) continue;
      const { edits } = await compare(workspace, checkout, { tree: from, head: from, at }, {
        tree: commit,
        head: commit,
      });
      const others = edits.length ? await otherPlans(workspace, plan.id, at) : [];
      const ledgers = [plan, ...others].map(({ ledger }) => ledger);
      const { receipts, wasMended } = standingReceipts(ledgers, [checkout.repo]);
      // A file may have had uncommitted lines before the plan, from which its receipts then start.
      const unknown = edits.filter(({ path, after }) =>
        !receipts.some((each) => each.path === path && each.after === after)
      );
      const lacking = await unreceipted(unknown, [from, commit], receipts, options);
      names.push(...changedNames([{ checkout, edits: [...lacking, ...edits.filter(wasMended)] }]));
    }
  }
  return [...new Set(names)];
}
