// The packet for a step's review: every uncovered change in the step's repos.
import { isQuick, type Trees } from "../../ledger/events.ts";
import type { Plan, Step } from "../../plans/state/plan.ts";
import type { StepState } from "../../plans/state/state.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { planRepos } from "../coverage/baseline.ts";
import { checkEvidence } from "../checks/evidence.ts";
import { changedNames, compare, type Comparison } from "../coverage/compare.ts";
import { originOfChanges, uncovered } from "../coverage/coverage.ts";
import { diffFiles } from "./diff_files.ts";
import { outsideWritesText, remainingOutsideWrites } from "../coverage/outside_writes.ts";
import { packetFolder } from "./saved.ts";
import { contractsIn, listFiles, logOf, packetNotes } from "./notes.ts";
import { layOut, type Packet } from "./layout.ts";
import type { DiffFile } from "./risk.ts";
import { planCheckouts } from "../checkouts/checkouts.ts";

/** What changed since the step was last rejected, if it was. */
async function sinceRejection(
  workspace: Workspace,
  plan: Plan,
  { step, reviews }: StepState,
  now: Trees,
): Promise<Comparison[] | undefined> {
  const last = plan.ledger.filter((entry) => entry.kind === "review").findLast(({ note }) =>
    note === step.key
  );
  if (!reviews.rejected || !last?.trees) return;
  const checkouts = planCheckouts(workspace, plan, step.repos).filter(({ key }) =>
    last.trees![key] && now[key]
  );
  return await Promise.all(
    checkouts.map((checkout) =>
      compare(workspace, checkout, { ...last.trees![checkout.key], at: last.at }, now[checkout.key])
    ),
  );
}

/** Names the uncovered changes in the plan's other repos. They stay owed. */
async function owedElsewhere(
  workspace: Workspace,
  plan: Plan,
  { repos }: Step,
  now: Trees,
): Promise<string[]> {
  const others = planRepos(plan).filter((repo) => !repos.includes(repo));
  return (await uncovered(workspace, plan, now, { repos: others, owedOnly: true })).flatMap((
    each,
  ) =>
    listFiles(
      `Outside the step's repos, ${
        originOfChanges(plan, each.checkout)
      }, and for a later review to judge`,
      changedNames([each]),
    )
  );
}

export async function stepPacket(
  workspace: Workspace,
  plan: Plan,
  target: StepState,
  now: Trees,
): Promise<Packet> {
  const { step } = target;
  if (isQuick(plan.ledger)) {
    return await (await import("./quick.ts")).quickPacket(workspace, plan, step, now);
  }
  const comparisons = await uncovered(workspace, plan, now, { repos: step.repos });
  const contracts = await contractsIn(workspace, step.repos);
  const filesOf = (changes: Comparison[]): Promise<DiffFile[]> =>
    diffFiles(changes, logOf([step]), contracts);
  const checks = await checkEvidence(workspace, plan, step, now);
  const writes = await remainingOutsideWrites(workspace, plan, step);
  const head = [
    `Review packet for ${step.id}: everything in its repos that no approval covers, whoever changed it.`,
    ...checks.lines,
    ...writes.length ? [outsideWritesText(writes)] : [],
    ...await owedElsewhere(workspace, plan, step, now),
    ...await packetNotes(workspace, plan, step.repos, comparisons, now, contracts),
  ];
  const retry = await sinceRejection(workspace, plan, target, now);
  const first = retry && { title: "Since the last review:", files: await filesOf(retry) };
  const full = `${packetFolder(workspace, plan.id)}/${step.key}.diff`;
  return layOut(
    { head, files: await filesOf(comparisons), first, full },
    workspace.config.packet.budget,
  );
}
