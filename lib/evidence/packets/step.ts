// The packet for a step's review: every change in the step's repos that needs one.
import type { Trees } from "../../ledger/events.ts";
import { isFeedbackStep, noteHistory } from "../../ledger/history.ts";
import { type Plan, planRepos, type Step } from "../../plans/state/plan.ts";
import type { StepState } from "../../plans/state/state.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { checkoutsOf, planCheckouts } from "../checkouts/checkouts.ts";
import { listEditedFiles, sessionsOf } from "../checkouts/edit_log.ts";
import { checkEvidence } from "../checks/evidence.ts";
import { changedNames, compare, type Comparison } from "../coverage/compare.ts";
import { LETS_A_PLAN_CLOSE, NEEDS_NO_REVIEW } from "../coverage/coverage.ts";
import { comparePlan, describeOrigin } from "../coverage/pending.ts";
import { type DiffFile, diffFiles } from "./diff_files.ts";
import { layOutPacket } from "./layout.ts";
import { contractsIn, listFiles, logOf, packetNotes } from "./notes.ts";
import type { Packet } from "./saved.ts";

/** What changed since the step was last rejected, or since the final review whose findings it holds. */
async function findChangesSinceRejection(
  workspace: Workspace,
  plan: Plan,
  { step, reviews }: StepState,
  now: Trees,
): Promise<Comparison[] | undefined> {
  const last = plan.history.reviews.findLast(({ note, added, trees }) =>
    trees && (note === step.key ? reviews.rejected : added?.name === step.key)
  );
  if (!last) return;
  const { trees = {}, at, v } = last;
  const checkouts = planCheckouts(workspace, plan, step.repos).filter(({ key }) =>
    trees[key] && now[key]
  );
  return await Promise.all(
    checkouts.map((checkout) =>
      compare(workspace, checkout, {
        start: { ...trees[checkout.key], at, v },
        now: now[checkout.key],
        accepts: NEEDS_NO_REVIEW,
      })
    ),
  );
}

/** Names what has changed outside the step's repos. Nothing tells who changed it, and its approval does not cover it. */
async function describeOtherRepos(
  workspace: Workspace,
  plan: Plan,
  step: Step,
  now: Trees,
): Promise<string[]> {
  const repos = planRepos(plan).filter((repo) => !step.repos.includes(repo));
  const pending = await comparePlan(workspace, plan, now, {
    repos,
    accepts: [...LETS_A_PLAN_CLOSE, "rejected"],
  });
  const changed = noteHistory(plan.history, step.key).ends.flatMap((end) =>
    end.kind === "review" ? [] : [end.changed ?? {}]
  );
  const meanwhile = checkoutsOf(workspace, plan).filter(({ repo }) => !step.repos.includes(repo))
    .map((checkout) => {
      const byPath = Map.groupBy(
        changed.flatMap((each) => each[checkout.key] ?? []),
        ({ path }) => path,
      );
      const kept = [...byPath.values()].filter((edits) =>
        edits[0].before !== edits[edits.length - 1].after
      );
      return { checkout, edits: kept.flat() };
    });
  return [
    ...listFiles(
      "Changed while the executor ran, by it or by someone else, outside the step's repos",
      changedNames(meanwhile),
    ),
    ...pending.flatMap((each) =>
      listFiles(
        `Outside the step's repos, ${
          describeOrigin(plan, each.checkout)
        }, and for a later review to judge`,
        changedNames([each]),
      )
    ),
  ];
}

/** Marks the new files that no edit tool wrote. */
function markLeftovers(
  workspace: Workspace,
  plan: Plan,
  comparisons: Comparison[],
  files: DiffFile[],
): void {
  const sessions = sessionsOf(workspace, plan);
  const written = new Set(
    comparisons.flatMap(({ checkout }) => listEditedFiles(workspace, sessions, checkout)),
  );
  for (
    const file of files.filter(({ kind }) => kind.startsWith("added")).flatMap(({ listed }) =>
      listed
    )
  ) {
    if (!written.has(file.path)) file.leftover = true;
  }
}

export async function stepPacket(
  workspace: Workspace,
  plan: Plan,
  target: StepState,
  now: Trees,
): Promise<Packet> {
  const { step } = target;
  if (plan.history.quick || isFeedbackStep(plan.history, step.key)) {
    return await (await import("./final.ts")).finalPacket(workspace, plan, now, step);
  }
  const comparisons = await comparePlan(workspace, plan, now, { repos: step.repos });
  const contracts = await contractsIn(workspace, step.repos);
  const [files, checks, elsewhere, notes, retry] = await Promise.all([
    diffFiles(comparisons),
    checkEvidence(workspace, plan, step, now),
    describeOtherRepos(workspace, plan, step, now),
    packetNotes(workspace, plan, step.repos, comparisons, now, contracts),
    findChangesSinceRejection(workspace, plan, target, now),
  ]);
  markLeftovers(workspace, plan, comparisons, files);
  const title =
    `Review packet for ${step.id}: everything in its repos that no approval covers, whoever changed it.`;
  return await layOutPacket(workspace, plan.id, {
    name: step.key,
    head: [title, ...checks.lines, ...elsewhere, ...notes],
    files,
    first: retry && { title: "Since the last review:", files: await diffFiles(retry) },
    log: logOf([step]),
    contracts,
  });
}
