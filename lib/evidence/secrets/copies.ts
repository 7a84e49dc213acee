// Finds the content of the person's untracked and ignored files under other names.
import { blobOf, entriesOf, isAbsent } from "../../git/edits.ts";
import type { GitObject } from "../../git/objects.ts";
import { workTreeAt } from "../../git/work_tree.ts";
import { approvedFiles, listExecutorEdits } from "../../ledger/history.ts";
import type { Plan } from "../../plans/state/plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Checkout, checkoutsOf, sessionsOf } from "../checkouts/checkouts.ts";
import { readEarlierRecord } from "../safety/earlier_files.ts";

export interface Copy extends GitObject {
  /** The path of the person's file, from its work tree's top. */
  origin: string;
}

/** The real paths that the plan's executors wrote. A session that begins later finds those untracked too. */
function listPlansFiles(workspace: Workspace, plan: Plan): Set<string> {
  const paths = checkoutsOf(workspace, plan).flatMap(({ key, workTree }) =>
    listExecutorEdits(plan.history.ends, key).filter(({ after }) => !isAbsent(after))
      .map(({ path }) => `${workTree.root}/${path}`)
  );
  return new Set(paths);
}

/** The objects that have such content, unless the repo already held it or a review approved it. */
export async function findCopies(
  workspace: Workspace,
  plan: Plan,
  { repo, workTree }: Pick<Checkout, "repo" | "workTree">,
  objects: GitObject[],
): Promise<Copy[]> {
  let own: Set<string> | undefined;
  const copies: Copy[] = [];
  for (const session of sessionsOf(workspace, plan)) {
    for (const [root, { contents }] of Object.entries(readEarlierRecord(workspace, session))) {
      const isSameRepo = workTreeAt(root)?.commonDir === workTree.commonDir;
      for (const object of objects) {
        const origin = contents[object.id];
        const isItself = isSameRepo && origin === object.path;
        if (!origin || isItself) continue;
        own ??= listPlansFiles(workspace, plan);
        if (!own.has(`${root}/${origin}`)) copies.push({ ...object, origin });
      }
    }
  }
  if (!copies.length) return [];
  const head = plan.history.start[repo]?.head;
  const options = { cwd: workTree.root, env: workspace.env };
  const committed = head ? (await entriesOf(head, options)).values() : [];
  // The person may copy a file of the plan's, such as a sample of their settings.
  const approved = approvedFiles(plan.history).map(({ after }) => after);
  const known = new Set([...committed, ...approved].map(blobOf));
  return copies.filter(({ id }) => !known.has(id));
}
