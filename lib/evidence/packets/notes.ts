// What a packet says beside its diff, above all about what the diff cannot show.
import { below } from "../../base/paths.ts";
import { count, normalized, oneLine, someOf } from "../../base/text.ts";
import { cites } from "../../knowledge/anchors/citations.ts";
import { reliancesOn } from "../../knowledge/anchors/contracts.ts";
import { textOf } from "../../markdown/sections.ts";
import type { Trees } from "../../ledger/events.ts";
import type { Plan, Step } from "../../plans/state/plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { isApproval, uncommittedAtBase } from "../coverage/baseline.ts";
import { branchesAside } from "../coverage/commits.ts";
import type { Comparison } from "../coverage/compare.ts";
import type { Contracts } from "./diff_files.ts";
import { unseenEdits } from "../checkouts/edit_log.ts";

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

export const UNCOMMITTED = "Uncommitted before the plan was made, and unreviewed";
export const UNSEEN = "Edited, but ignored by git or in a submodule, so in no diff";

export const ASIDE = "Branches with new commits that are not checked out, so in no diff";

function checkoutNotes({ checkout, edits, excused, approximate }: Comparison): string[] {
  const left = `${
    count(excused, "file")
  } in ${checkout.repo} changed only by pulled or approved commits, and ${
    excused > 1 ? "are" : "is"
  } left out.`;
  return [
    ...edits.length && checkout.key !== checkout.repo
      ? [`The executor worked in the worktree ${checkout.path}`]
      : [],
    ...excused ? [left] : [],
    ...approximate
      ? [`There is no earlier snapshot of ${checkout.repo}, so this diff also has earlier work.`]
      : [],
  ];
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
  const blind = repos.filter((repo) => !comparisons.some(({ checkout }) => checkout.repo === repo));

  const cited = comparisons.flatMap(({ checkout, edits }) =>
    edits.flatMap(({ path }) => contracts(checkout.repo, below(checkout.folder, path) ?? path))
  );
  const unapproved = repos.filter((repo) =>
    !plan.ledger.some((entry) => isApproval(entry) && repo in entry.trees)
  );
  return [
    ...blind.map((repo) =>
      `${repo} is not a git repo, so there is no diff. Review it from the log and its files.`
    ),
    ...comparisons.flatMap(checkoutNotes),
    ...listFiles(UNCOMMITTED, uncommittedAtBase(plan, unapproved)),
    ...listFiles(
      `${UNSEEN}. READ THEM`,
      await unseenEdits(workspace, plan, comparisons.map(({ checkout }) => checkout), now),
    ),
    ...listFiles(
      ASIDE,
      await branchesAside(workspace, plan, comparisons.map(({ checkout }) => checkout), now),
    ),
    ...cited.length
      ? [`Contracts that cite a changed file: ${someOf([...new Set(cited)], 4)}`]
      : [],
  ];
}
