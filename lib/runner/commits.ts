// Puts approved work on the plan's branch, and hands what stands in its way to an executor.
import { warnOnFailure } from "../base/errors.ts";
import { splitLines } from "../base/text.ts";
import { HookRefusal } from "../git/commit.ts";
import { KEPT_TEXT, type Review } from "../ledger/events.ts";
import { CLEAN_CHECK } from "../ledger/history.ts";
import { quote } from "../markdown/sections.ts";
import { FINAL } from "../plans/notes/files.ts";
import type { Step } from "../plans/state/plan.ts";
import { type PlanState, reviewStateFor } from "../plans/state/state.ts";
import { withoutLocalPaths } from "../plans/store/worktree_paths.ts";
import type { CleanCheckRefusal } from "../shipping/clean_check.ts";
import { commitStep } from "../shipping/commits.ts";
import { stepMessage } from "../shipping/messages.ts";
import { changePlan } from "../workflow/recording/change_plan.ts";
import { changeForReview } from "../workflow/runs/receipts.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { undoExecutorCommits } from "../worktrees/own_commits.ts";

/** The approved steps with changes that no commit of theirs has followed. */
export function listUncommittedSteps({ plan, steps }: PlanState): Step[] {
  const { approvals, commits } = plan.history;
  const committed = new Set(
    commits.flatMap(({ repo, steps }) => steps.map((key) => `${repo} ${key}`)),
  );
  const keys = new Set(
    approvals.flatMap(({ note, files = [] }) =>
      files.some(({ repo }) => !committed.has(`${repo} ${note}`)) ? [note] : []
    ),
  );
  return steps.flatMap(({ step, phase }) => phase === "approved" && keys.has(step.key) ? step : []);
}

/** The end of what a program printed, for the ledger. */
function quoteOutput(workspace: Workspace, output: string): string {
  const text = withoutLocalPaths(workspace, output);
  return text.length > KEPT_TEXT / 2 ? `…${text.slice(-KEPT_TEXT / 2)}` : text;
}

/**
 * Commits a step. If a hook refuses, the step goes back to an executor. Any other failure is
 * reported and the run goes on, since the commit is tried again at the end.
 */
export async function commitApproved(
  workspace: Workspace,
  state: PlanState,
  step: Step,
): Promise<void> {
  const { plan } = state;
  const isReviewed = plan.rules.approvals !== "written" &&
    reviewStateFor(state, step).approval?.by === "reviewer";
  await warnOnFailure(workspace.env, `${step.id} is approved, and not committed.`, async () => {
    await undoExecutorCommits(workspace, plan, step);
    try {
      await commitStep(workspace, plan, step);
    } catch (error) {
      if (!(error instanceof HookRefusal && isReviewed)) throw error;
      const [subject] = splitLines(stepMessage(plan, step));
      const lead =
        `It was approved, but a commit hook refused it, with the subject "${subject}". Fix the code, unless the hook has, ` +
        'or give another "Commit:" line. Leave the hook and its settings as they are.';
      const text = `${lead}\n${quoteOutput(workspace, error.message)}`;
      const returned = { kind: "returned", note: step.key, text } as const;
      await changePlan(workspace, plan.id, () => ({ events: [returned] }));
    }
  });
}

/** Adds a step for a check that fails on a clean checkout, unless the plan has used its rounds on that. */
export async function addStepForCleanCheck(
  workspace: Workspace,
  id: string,
  failure: CleanCheckRefusal,
): Promise<boolean> {
  let isAdded = false;
  await changePlan(workspace, id, (state) => {
    const { plan } = state;
    const round = plan.history.reviews.filter(({ type }) => type === CLEAN_CHECK).length + 1;
    isAdded = round <= plan.rules.caps.plan;
    if (!isAdded) return {};
    const text = quoteOutput(workspace, failure.findings);
    const review: Review = {
      kind: "review",
      run: crypto.randomUUID(),
      note: FINAL,
      agent: "",
      type: CLEAN_CHECK,
      model: "",
      round,
      report: "",
      verdict: "changes",
      withheld: true,
      judged: plan.master.hash,
      text,
    };
    return changeForReview(state, review, [quote(text)], text);
  });
  return isAdded;
}
