// `Board.md`: every plan at a glance, for reading in Obsidian.
import { unlessFailed, warnOnFailure } from "../base/errors.ts";
import { tryObject } from "../base/json.ts";
import { withLock } from "../base/lock.ts";
import { findSecrets } from "../base/secrets.ts";
import { clip, count, inline } from "../base/text.ts";
import { boardPath, furnishVault } from "../knowledge/records/vault_files.ts";
import { costText, sumCosts } from "../ledger/cost.ts";
import { isEntry } from "../ledger/file.ts";
import { foldHistory, type History, listFollowUps } from "../ledger/history.ts";
import { writeGenerated } from "../markdown/generated.ts";
import { choicesFor, noteName, overrideFor } from "../plans/state/advice.ts";
import type { PlanNote } from "../plans/state/plan.ts";
import { masterPhase, type PlanState } from "../plans/state/state.ts";
import { isUnverified } from "../plans/state/unverified.ts";
import type { Depth, EndedPlan } from "../plans/store/ended_plans.ts";
import { readLedgerText } from "../plans/store/histories.ts";
import { openPlans } from "../plans/store/open_plans.ts";
import { type Workspace, writableVault } from "../workspace/workspace.ts";
import { answerCommand, listQuestions } from "./needs.ts";
import { planLink, pullRequestLines, stateSentence, stepsTable } from "./state_text.ts";
import { stepGraph } from "./step_graph.ts";

const OPEN = 30;
const CLOSED = 10;
const FOLLOW_UPS = 10;

/** Lists what the plan needs from the person. */
function listNeeds(state: PlanState): string[] {
  const { plan, master, final, steps, blocker } = state;
  if (state.paused) return [];
  if (plan.damage) return [`is damaged. ${inline(plan.damage)}`];
  const capped = (note: PlanNote, name = noteName(note)): string =>
    `has used the rounds for ${planLink(plan.id, name, note.id)}. ` +
    `Type \`${choicesFor(plan, note)}\`.`;
  const found = [
    ...listQuestions(state).map(({ note, text }) =>
      `has a question on ${planLink(plan.id, noteName(note), note.id)}: ${inline(text)} Type \`${
        answerCommand(plan, note)
      }\`.`
    ),
    ...master.capped ? [capped(plan.master)] : [],
    ...final.capped ? [capped(plan.master, "the final review")] : [],
  ];
  const reasons = new Set<string>();
  for (const { step, phase, blocker } of steps) {
    if (phase === "needs-human") found.push(capped(step));
    if (blocker === undefined) continue;
    reasons.add(blocker);
    if (plan.history.questions.has(step.key)) continue;
    const link = planLink(plan.id, step.id, step.id);
    found.push(`is blocked on ${link}: ${inline(clip(blocker, 200))}`);
  }
  if (blocker !== undefined && !reasons.has(blocker)) {
    found.push(`is blocked: ${inline(clip(blocker, 200))}`);
  }
  if (isUnverified(plan)) {
    found.push(`has written verdicts only. To count them, type \`${overrideFor(plan, "adopt")}\`.`);
  }
  return found;
}

function followUpLines(history: History, indent = ""): string[] {
  const all = listFollowUps(history);
  const lines = all.slice(0, FOLLOW_UPS).map((text) => `Follow-up: ${inline(clip(text, 200))}`);
  if (all.length > FOLLOW_UPS) lines.push(count(all.length - FOLLOW_UPS, "more follow-up"));
  return lines.map((line) => `${indent}- ${line}`);
}

function planLines(state: PlanState): string[] {
  const { plan, steps } = state;
  return [
    [`### ${planLink(plan.id, plan.title)}`],
    [`${inline(plan.id)}: ${stateSentence(state)}`],
    [costText(sumCosts(plan.history.costs))].filter(Boolean).map((cost) => `Cost so far: ${cost}.`),
    stepsTable(state),
    steps.length ? stepGraph(masterPhase(state), steps) : [],
    [...pullRequestLines(plan.history), ...followUpLines(plan.history)],
  ].flatMap((block) => block.length ? ["", ...block] : []);
}

function closedLines(workspace: Workspace, { id, how, at }: EndedPlan): string[] {
  // This runs at each dispatch, so the receipts are not checked.
  const lines = unlessFailed(() => readLedgerText(workspace, id))?.split("\n") ?? [];
  const wanted = lines.filter((line) => /"(?:followUps|seconds|url)":/.test(line));
  const receipts: unknown[] = wanted.map(tryObject);
  const history = foldHistory(receipts.filter(isEntry));
  const cost = costText(sumCosts(history.costs));
  return [
    `- ${planLink(id, id)}, ${how} ${at.slice(0, 10)}${cost && `. ${cost}`}`,
    ...pullRequestLines(history).map((line) => `  ${line}`),
    ...followUpLines(history, "  "),
  ];
}

/** Rewrites the board. The caller holds the vault's lock. */
export async function writeBoard(workspace: Workspace, depth?: Depth): Promise<void> {
  const { vault } = workspace;
  const { states, more, ended } = await openPlans(workspace, [], OPEN, depth);
  const waiting = states.flatMap((state) =>
    listNeeds(state).map((need) => `- ${planLink(state.plan.id, state.plan.id)} ${need}`)
  );
  const closed = ended.slice(0, CLOSED).flatMap((plan) => closedLines(workspace, plan));
  const older = `Up to ${more} older plans are open too. \`vaultgate plan:status\` shows them.`;
  const lines = [
    ...["## Needs you", "", ...waiting.length ? waiting : ["Nothing."]],
    ...["", "## Open plans", ...states.length ? states.flatMap(planLines) : ["", "None."]],
    ...more ? ["", older] : [],
    ...["", "## Recently closed", "", ...closed.length ? closed : ["None."]],
  ].map((line) => findSecrets(line).text);
  writeGenerated(vault, boardPath(vault), "Board", lines);
}

/** Rewrites the board. It only displays the plans, so a failure is a warning. */
export async function refreshBoard(workspace: Workspace, depth?: Depth): Promise<void> {
  await warnOnFailure(workspace.env, "Cannot update the board.", async () => {
    await withLock(writableVault(workspace), async () => {
      await writeBoard(workspace, depth);
      furnishVault(workspace);
    }, 4);
  });
}
