// Asks the reviewer that `review.second` names, once the final review has approved.
import { basename } from "@std/path/posix/basename";
import { digest } from "../../base/digest.ts";
import { Failure } from "../../base/errors.ts";
import { lastWords, runAsPerson } from "../../base/programs.ts";
import { maskSecrets } from "../../base/secrets.ts";
import { clip, count, inline, timestamp } from "../../base/text.ts";
import { planTrees } from "../../evidence/checkouts/snapshots.ts";
import { reviewPacket } from "../../evidence/packets/review.ts";
import { KEPT_TEXT, type Review } from "../../ledger/events.ts";
import { SECOND } from "../../ledger/history.ts";
import { quote } from "../../markdown/sections.ts";
import { FINAL } from "../../plans/notes/files.ts";
import { remarksOf } from "../../plans/notes/remarks.ts";
import { explainVerdict } from "../../plans/notes/verdict.ts";
import type { PlanState } from "../../plans/state/state.ts";
import { topOf } from "../../plans/store/worktree_paths.ts";
import { CONFIG_FILE, type Workspace } from "../../workspace/workspace.ts";
import { changePlan } from "../recording/change_plan.ts";
import { finalPrompt } from "./prompts.ts";
import { changeForReview } from "./receipts.ts";
import { REPORT_LIMIT } from "./run.ts";

const MINUTES = 15;

export function needsSecondOpinion({ config }: Workspace, { final }: PlanState): boolean {
  return config.review.second.length > 0 && final.approved && !final.seconded;
}

/**
 * Runs the second reviewer and files its answer. It throws on a failure, a time-out or an answer
 * with no verdict.
 */
export async function askSecondOpinion(
  workspace: Workspace,
  asked: PlanState,
): Promise<PlanState> {
  const { plan } = asked;
  const { env, config: { review: { second: words } } } = workspace;
  const packet = await reviewPacket(workspace, plan, await planTrees(workspace, plan));
  const input = finalPrompt(workspace, asked, packet.text);
  const began = env.now().getTime();
  const result = await runAsPerson(words, {
    cwd: topOf(workspace, plan),
    input,
    variables: { NO_COLOR: "1" },
    seconds: MINUTES * 60,
  });
  const seconds = Math.round((env.now().getTime() - began) / 1000);
  const failure = (cause: string): Failure =>
    new Failure(
      `The second reviewer, "${words[0]}", has not approved ${plan.id}: ${cause}\n` +
        `Try again, or fix "review.second" in ${CONFIG_FILE}.`,
    );
  if (result.code !== 0) {
    throw failure(
      seconds >= MINUTES * 60
        ? `it gave no answer in ${count(MINUTES, "minute")}.`
        : `it failed.\n${maskSecrets(env, lastWords(result))}`,
    );
  }
  const text = clip(maskSecrets(env, result.stdout.trim()), REPORT_LIMIT);
  const { verdict } = explainVerdict(text, "step");
  const after = await changePlan(workspace, plan.id, async (state) => {
    if (!needsSecondOpinion(workspace, state) || state.left.length) {
      throw failure("the plan moved on meanwhile.");
    }
    const findings = verdict === "changes" ? text : undefined;
    const model = basename(words[0]);
    const round = state.plan.history.reviews.filter(({ type }) => type === SECOND).length + 1;
    // It lists no files, so it covers nothing that the final review did not.
    const review: Review = {
      kind: "review",
      run: crypto.randomUUID(),
      note: FINAL,
      agent: "",
      type: SECOND,
      model,
      round,
      report: await digest(text),
      verdict,
      judged: plan.master.hash,
      text: findings && clip(findings, KEPT_TEXT),
      ...remarksOf(text, verdict),
    };
    const signature = `Second opinion, by ${inline(model)}, ${timestamp(env.now())}.`;
    return changeForReview(state, review, [signature, quote(text)], findings);
  });
  if (verdict === "unclear") {
    throw failure(`its answer has no clear verdict. It is filed in "${plan.master.path}".`);
  }
  return after;
}
