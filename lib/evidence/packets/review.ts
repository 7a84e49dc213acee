// The packet for a review of code. A step's has every change in its repos that needs a review.
import { below } from "../../base/paths.ts";
import { count, listFiles, normalized, someOf } from "../../base/text.ts";
import { cites } from "../../knowledge/anchors/citations.ts";
import { reliancesOn } from "../../knowledge/anchors/contracts.ts";
import { listNetChanges } from "../../git/edits.ts";
import type { Trees } from "../../ledger/events.ts";
import { isFeedbackStep, listExecutorEdits, noteHistory } from "../../ledger/history.ts";
import { type Plan, planRepos, type Step } from "../../plans/state/plan.ts";
import type { StepState } from "../../plans/state/state.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { checkoutsOf, fileName, listEditedFiles, sessionsOf } from "../checkouts/checkouts.ts";
import { planCheckouts } from "../checkouts/snapshots.ts";
import { describeCheckEvidence } from "../checks/evidence.ts";
import { changedNames, compare, type Comparison } from "../coverage/compare.ts";
import { LETS_A_PLAN_CLOSE, NEEDS_NO_REVIEW } from "../coverage/coverage.ts";
import { comparePlan, describeOrigin } from "../coverage/pending.ts";
import { diffFiles } from "./diff_files.ts";
import { layOutPacket, type PacketContent } from "./layout.ts";
import { describeUnshown, logOf } from "./notes.ts";
import type { Packet } from "./saved.ts";

/** What changed since the step was last rejected, or since the final review whose findings it holds. */
async function findChangesSinceRejection(
  workspace: Workspace,
  plan: Plan,
  now: Trees,
  { step, reviews }: StepState,
): Promise<PacketContent["first"]> {
  const last = plan.history.reviews.findLast(({ note, added, trees }) =>
    trees && (note === step.key ? reviews.rejected : added?.name === step.key)
  );
  if (!last) return;
  const { trees = {}, at, v } = last;
  const checkouts = planCheckouts(workspace, plan, step.repos);
  const changes = checkouts.filter(({ key }) => trees[key] && now[key]).map((checkout) => {
    const start = { ...trees[checkout.key], at, v };
    return compare(workspace, checkout, {
      start,
      now: now[checkout.key],
      accepts: NEEDS_NO_REVIEW,
    });
  });
  return { title: "Since the last review:", files: await diffFiles(await Promise.all(changes)) };
}

/** Names what has changed outside the step's repos. Nothing tells who changed it, and its approval does not cover it. */
async function describeOtherRepos(
  workspace: Workspace,
  plan: Plan,
  now: Trees,
  step: Step,
): Promise<string[]> {
  const isOther = (repo: string): boolean => !step.repos.includes(repo);
  const pending = await comparePlan(workspace, plan, now, {
    repos: planRepos(plan).filter(isOther),
    accepts: [...LETS_A_PLAN_CLOSE, "rejected"],
  });
  const { ends } = noteHistory(plan.history, step.key);
  const others = checkoutsOf(workspace, plan).filter(({ repo }) => isOther(repo));
  const meanwhile = others.flatMap((checkout) =>
    listNetChanges(listExecutorEdits(ends, checkout.key)).map((path) => fileName(checkout, path))
  );
  const lead = "Changed while the executor ran, by it or by someone else, outside the step's repos";
  return [
    ...listFiles(lead, [...new Set(meanwhile)]),
    ...pending.flatMap((each) => {
      const origin = describeOrigin(plan, each.checkout);
      const lead = `Outside the step's repos, ${origin}, and for a later review to judge`;
      return listFiles(lead, changedNames([each]));
    }),
  ];
}

async function gatherStep(
  workspace: Workspace,
  plan: Plan,
  now: Trees,
  comparisons: Comparison[],
  target: StepState,
): Promise<PacketContent> {
  const { step } = target;
  const [files, notes, first] = await Promise.all([
    diffFiles(comparisons),
    describeOtherRepos(workspace, plan, now, step),
    findChangesSinceRejection(workspace, plan, now, target),
  ]);
  const sessions = sessionsOf(workspace, plan);
  const written = new Set(
    comparisons.flatMap(({ checkout }) => listEditedFiles(workspace, sessions, checkout)),
  );
  const added = files.filter(({ kind }) => kind.startsWith("added")).flatMap(({ listed }) =>
    listed
  );
  for (const file of added) if (!written.has(file.path)) file.leftover = true;
  const title =
    `Review packet for ${step.id}: everything in its repos that no approval covers, whoever changed it.`;
  return { name: step.key, title, notes, files, first, log: logOf([step]) };
}

/** Says how a repo's diff was made, where that is unusual. */
function describeDiff(repo: string, comparisons: Comparison[]): string[] {
  const own = comparisons.filter(({ checkout }) => checkout.repo === repo);
  const lines = own.length
    ? []
    : [`${repo} is not a git repo, so there is no diff. Review it from the log and its files.`];
  for (const { checkout: { key, path }, files, edits, approximate } of own) {
    const pulled = files.filter(({ status }) => status === "upstream").length;
    if (edits.length && key !== repo) lines.push(`The executor worked in the worktree ${path}`);
    if (pulled) {
      lines.push(`Left out: ${count(pulled, "file")} in ${repo} that only pulled commits changed.`);
    }
    if (approximate) {
      lines.push(`There is no earlier snapshot of ${repo}, so this diff also has earlier work.`);
    }
  }
  return lines;
}

/** The packet for the review of `target`, or for the final review if there is none. */
export async function reviewPacket(
  workspace: Workspace,
  plan: Plan,
  now: Trees,
  target?: StepState,
): Promise<Packet> {
  const step = target?.step;
  // No final review follows a quick plan's step, or one that mends a pull request.
  const isLast = !target || plan.history.quick || isFeedbackStep(plan.history, target.step.key);
  const repos = isLast ? planRepos(plan) : target.step.repos;
  // An agent waits for a packet, and one that misses another plan's approval only shows more.
  const comparisons = await comparePlan(workspace, plan, now, { repos, depth: "known" });
  const checkouts = comparisons.map(({ checkout }) => checkout);
  const unapproved = repos.filter((repo) => !plan.history.settled[repo]);
  const [content, checks, unshown, reliances] = await Promise.all([
    isLast
      ? (await import("./final.ts")).gatherShipped(workspace, plan, now, comparisons, step)
      : gatherStep(workspace, plan, now, comparisons, target),
    describeCheckEvidence({ workspace, plan, step, trees: now }),
    describeUnshown(workspace, plan, checkouts, now, unapproved),
    reliancesOn(workspace, repos),
  ]);
  const contracts = (repo: string, path: string): string[] =>
    reliances.filter((each) => each.repo === repo && cites(each.path, normalized(path)))
      .map(({ contract }) => contract);
  const cited = comparisons.flatMap(({ checkout, edits }) =>
    edits.flatMap(({ path }) => contracts(checkout.repo, below(checkout.folder, path) ?? path))
  );
  const origins = repos.flatMap((repo) => describeDiff(repo, comparisons));
  const notes = [...checks, ...content.notes, ...origins, ...unshown];
  if (cited.length) {
    notes.push(`Contracts that cite a changed file: ${someOf([...new Set(cited)], 4)}`);
  }
  return await layOutPacket(workspace, plan.id, { ...content, notes, contracts });
}
