// Work that is in a repo's commits and in none of its work trees, so that no snapshot has it.
import { editsBetween } from "../../git/edits.ts";
import { gitLines } from "../../git/run.ts";
import type { Trees } from "../../ledger/events.ts";
import type { Plan } from "../../plans/state/plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { startingTrees } from "./baseline.ts";
import { changedNames, compare } from "./compare.ts";
import type { Checkout } from "../checkouts/checkouts.ts";
import { standingReceipts } from "./standing_receipts.ts";

/** The branches, as `repo:branch`, with a commit since the base that no checkout has merged or checked out. */
export async function branchesAside(
  workspace: Workspace,
  plan: Plan,
  checkouts: Checkout[],
  now: Trees,
): Promise<string[]> {
  const base = startingTrees(plan.ledger);
  const names = checkouts.filter(({ key, repo }) => key === repo && base[key] && now[key]?.head)
    .map(
      async ({ repo, workTree }) => {
        const heads = checkouts.flatMap((checkout) =>
          checkout.repo === repo && now[checkout.key]?.head || []
        );
        const args = [
          "for-each-ref",
          "--format=%(committerdate:unix) %(refname:short)",
          ...heads.map((head) => `--no-merged=${head}`),
          "refs/heads",
        ];
        const lines = await gitLines(args, { cwd: workTree.root, env: workspace.env });
        return lines.map((line) => line.split(" ")).filter(([at]) =>
          Number(at) * 1000 >= Date.parse(base[repo].at)
        ).map(([, name]) => `${repo}:${name}`);
      },
    );
  return (await Promise.all(names)).flat();
}

/** The files that were committed since the base with content that is neither in the work tree, approved nor upstream's. */
export async function committedOtherwise(
  workspace: Workspace,
  plan: Plan,
  checkouts: Checkout[],
  now: Trees,
): Promise<string[]> {
  const base = startingTrees(plan.ledger);
  const { receipts, wasMended } = standingReceipts(
    [plan.ledger],
    checkouts.map(({ repo }) => repo),
  );
  const approved = new Set(receipts.filter((file) => !wasMended(file)).map(({ after }) => after));
  const moved = checkouts.filter(({ key }) =>
    base[key]?.head && now[key]?.head && base[key].head !== now[key].head
  );
  return changedNames(
    await Promise.all(moved.map(async (checkout) => {
      const [start, { head, tree }] = [base[checkout.key], now[checkout.key]];
      const { edits, options } = await compare(workspace, checkout, {
        tree: start.head!,
        head: start.head,
        at: start.at,
      }, { tree: head!, head });
      const dirty = new Set((await editsBetween(head!, tree, options)).map(({ path }) => path));
      return {
        checkout,
        edits: edits.filter(({ path, after }) => dirty.has(path) && !approved.has(after)),
      };
    })),
  );
}
