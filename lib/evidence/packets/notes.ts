// Names the work that no diff can show, for a packet and for a plan's summary.
import { statOf } from "../../base/read.ts";
import { listFiles } from "../../base/text.ts";
import { entriesOf } from "../../git/edits.ts";
import { gitLines } from "../../git/run.ts";
import { storeOptions } from "../../git/store.ts";
import type { Trees } from "../../ledger/events.ts";
import type { History } from "../../ledger/history.ts";
import { textOf } from "../../markdown/sections.ts";
import type { Plan, Step } from "../../plans/state/plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Checkout, fileName, listEditedFiles, sessionsOf } from "../checkouts/checkouts.ts";

/** The executors' own account of some steps. */
export function logOf(steps: Step[]): string {
  const logs = steps.flatMap(({ parts }) => parts).filter(({ kind }) => kind === "log");
  return logs.map(({ lines }) => textOf(lines)).join("\n");
}

/** The branches, as `repo:branch`, with a commit since the base that no checkout has merged or checked out. */
async function listBranchesAside(
  { env }: Workspace,
  { start, worktrees }: History,
  checkouts: Checkout[],
  now: Trees,
): Promise<string[]> {
  // Beside a plan's own worktrees, the other branches are the person's.
  if (worktrees) return [];
  const main = checkouts.filter(({ key, repo }) => key === repo && start[key] && now[key]?.head);
  const names = main.map(async ({ repo, workTree }) => {
    const heads = checkouts.flatMap((each) => each.repo === repo && now[each.key]?.head || []);
    const unmerged = heads.map((head) => `--no-merged=${head}`);
    const args = ["for-each-ref", "--format=%(committerdate:unix) %(refname:short)", ...unmerged];
    const lines = await gitLines([...args, "refs/heads"], { cwd: workTree.root, env });
    return lines.map((line) => line.split(" "))
      .filter(([at]) => Number(at) * 1000 >= Date.parse(start[repo].at))
      .map(([, name]) => `${repo}:${name}`);
  });
  return (await Promise.all(names)).flat();
}

/** What was uncommitted in those repos when the plan was made, and is no part of it. */
export function listUncommittedAtBase({ bases, choices }: History, repos: string[]): string[] {
  // The runner begins on a clean tree.
  if (choices.length) return [];
  const left = repos.filter((repo) => !bases.some(({ quick, trees }) => quick && repo in trees));
  return bases.flatMap(({ unreviewed }) => unreviewed ?? []).filter((name) =>
    left.some((repo) => name.startsWith(`${repo}:`))
  );
}

/** Names the work in the checkouts that no diff has. Earlier uncommitted files are named only for `repos`. */
export async function describeUnshown(
  workspace: Workspace,
  plan: Plan,
  checkouts: Checkout[],
  now: Trees,
  repos: string[],
): Promise<string[]> {
  const earlier = listUncommittedAtBase(plan.history, repos);
  const unseen = await unseenEdits(workspace, plan, checkouts, now);
  const branches = await listBranchesAside(workspace, plan.history, checkouts, now);
  return [
    ...listFiles("Uncommitted before the plan was made, and unreviewed", earlier),
    ...listFiles("Edited, but ignored by git or in a submodule, so in no diff. READ THEM", unseen),
    ...listFiles("Branches with new commits that are not checked out, so in no diff", branches),
  ];
}

/** The edited files that no snapshot holds, because git ignores them or they are in a submodule. */
async function unseenEdits(
  workspace: Workspace,
  plan: Plan,
  checkouts: Checkout[],
  trees: Trees,
): Promise<string[]> {
  const names = checkouts.filter(({ key }) => trees[key]).map(async (checkout) => {
    const present = listEditedFiles(workspace, sessionsOf(workspace, plan), checkout)
      .filter((path) => statOf(`${checkout.workTree.root}/${path}`));
    if (!present.length) return [];
    const options = await storeOptions(workspace, checkout.workTree);
    const entries = await entriesOf(trees[checkout.key].tree, options);
    return present.filter((path) => !entries.has(path)).map((path) => fileName(checkout, path));
  });
  return (await Promise.all(names)).flat();
}
