// What a packet says beside its diff, above all about what the diff cannot show.
import { below } from "../../base/paths.ts";
import { count, normalized, oneLine, someOf } from "../../base/text.ts";
import { gitLines } from "../../git/run.ts";
import { cites } from "../../knowledge/anchors/citations.ts";
import { reliancesOn } from "../../knowledge/anchors/contracts.ts";
import type { Trees } from "../../ledger/events.ts";
import type { History } from "../../ledger/history.ts";
import { textOf } from "../../markdown/sections.ts";
import type { Plan, Step } from "../../plans/state/plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Checkout } from "../checkouts/checkouts.ts";
import { unseenEdits } from "../checkouts/edit_log.ts";
import type { Comparison } from "../coverage/compare.ts";

/** Gives the contracts that cite a file. */
export type Contracts = (repo: string, path: string) => string[];

export async function contractsIn(workspace: Workspace, repos: string[]): Promise<Contracts> {
  const reliances = await reliancesOn(workspace, repos);
  return (repo, path) =>
    reliances.filter((each) => each.repo === repo && cites(each.path, normalized(path))).map((
      { contract },
    ) => contract);
}

/** The executors' own account of some steps. */
export function logOf(steps: Step[]): string {
  return steps.flatMap(({ parts }) => parts).filter(({ kind }) => kind === "log").map(({ lines }) =>
    textOf(lines)
  ).join("\n");
}

/** A sentence that names files, if there are any. */
export function listFiles(lead: string, files: string[]): string[] {
  return files.length ? [`${lead}: ${oneLine(someOf(files, 12))}.`] : [];
}

/** The branches, as `repo:branch`, with a commit since the base that no checkout has merged or checked out. */
async function listBranchesAside(
  workspace: Workspace,
  plan: Plan,
  checkouts: Checkout[],
  now: Trees,
): Promise<string[]> {
  const base = plan.history.start;
  // Beside a plan's own worktrees, the other branches are the person's.
  if (plan.history.worktrees) return [];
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
  return [
    ...listFiles(
      "Uncommitted before the plan was made, and unreviewed",
      listUncommittedAtBase(plan.history, repos),
    ),
    ...listFiles(
      "Edited, but ignored by git or in a submodule, so in no diff. READ THEM",
      await unseenEdits(workspace, plan, checkouts, now),
    ),
    ...listFiles(
      "Branches with new commits that are not checked out, so in no diff",
      await listBranchesAside(workspace, plan, checkouts, now),
    ),
  ];
}

function describeComparison({ checkout, files, edits, approximate }: Comparison): string[] {
  const lines: string[] = [];
  const pulled = files.filter(({ status }) => status === "upstream").length;
  if (edits.length && checkout.key !== checkout.repo) {
    lines.push(`The executor worked in the worktree ${checkout.path}`);
  }
  if (pulled) {
    lines.push(
      `Left out: ${count(pulled, "file")} in ${checkout.repo} that only pulled commits changed.`,
    );
  }
  if (approximate) {
    lines.push(
      `There is no earlier snapshot of ${checkout.repo}, so this diff also has earlier work.`,
    );
  }
  return lines;
}

/** `comparisons` are those of `repos`, which the packet is about. */
export async function packetNotes(
  workspace: Workspace,
  plan: Plan,
  repos: string[],
  comparisons: Comparison[],
  now: Trees,
  contracts: Contracts,
): Promise<string[]> {
  const checkouts = comparisons.map(({ checkout }) => checkout);
  const withoutGit = repos.filter((repo) => !checkouts.some((each) => each.repo === repo));
  const cited = comparisons.flatMap(({ checkout, edits }) =>
    edits.flatMap(({ path }) => contracts(checkout.repo, below(checkout.folder, path) ?? path))
  );
  const unapproved = repos.filter((repo) => !plan.history.settled[repo]);
  return [
    ...withoutGit.map((repo) =>
      `${repo} is not a git repo, so there is no diff. Review it from the log and its files.`
    ),
    ...comparisons.flatMap(describeComparison),
    ...await describeUnshown(workspace, plan, checkouts, now, unapproved),
    ...cited.length
      ? [`Contracts that cite a changed file: ${someOf([...new Set(cited)], 4)}`]
      : [],
  ];
}
