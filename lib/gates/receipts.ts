// Turns an agent's final message into a section of its note and a receipt.
import { checkText, objections, type Outcome } from "../evidence/observed.ts";
import { MASTER } from "../plans/folder.ts";
import { type Dispatch, KEPT_TEXT, type Report, type Review } from "../plans/ledger.ts";
import { fileOf } from "../plans/plan.ts";
import type { Change } from "../plans/record.ts";
import type { Run } from "../plans/session.ts";
import { gateOf } from "../plans/standing.ts";
import { type PlanState, standingFor } from "../plans/state.ts";
import { type Verdict, VERDICT_WORDS } from "../plans/verdict.ts";
import { digest } from "../vault/digest.ts";
import { masked } from "../vault/secrets.ts";
import { quote } from "../vault/sections.ts";
import { clip, oneLine, timestamp } from "../vault/text.ts";
import type { Scene } from "../plans/scene.ts";

/** Keeps one runaway report from filling the note. */
export const REPORT_LIMIT = 60_000;

export function blockerIn(report: string): string | undefined {
  const opening = /^[^\p{L}\p{N}]{0,20}BLOCKED[*_]{0,2} ?[:：][*_]{0,2}/iu.exec(report);
  return opening ? clip(oneLine(report.slice(opening[0].length)), 500) : undefined;
}

/** What the two kinds of receipt share. */
async function common({ workspace, payload }: Scene, run: Run, state: PlanState): Promise<{
  receipt: Omit<Report, "kind">;
  text: string;
  section(heading: string, ...lead: string[]): Change["sections"];
}> {
  const { plan } = state;
  const last = clip(masked(workspace.env, payload.last_assistant_message.trim()), REPORT_LIMIT);
  const text = [...run.earlier ?? [], last].join("\n\n");
  const listed = [plan.master, ...plan.steps].find(({ key }) => key === run.note);
  const note = fileOf(plan, run.note);
  const round = listed ? standingFor(state, listed).rounds + 1 : 0;
  const { agent_id: agent, model } = payload;
  const byline = `Round ${round}, by ${run.type}${model ? ` (${oneLine(model)})` : ""}, ${
    timestamp(workspace.env.now())
  }.`;
  return {
    text,
    receipt: {
      run: run.id,
      note: run.note,
      agent,
      type: run.type,
      model,
      round,
      report: await digest(last),
    },
    section: (
      heading,
      ...lead
    ) => [{ note, heading, body: [...lead, byline, quote(text)].join("\n\n") }],
  };
}

export async function executorChange(
  scene: Scene,
  run: Run,
  state: PlanState,
  { trees, check }: Outcome,
): Promise<Change> {
  const { receipt, section } = await common(scene, run, state);
  const blocked = blockerIn(
    masked(scene.workspace.env, scene.payload.last_assistant_message.trim()),
  );
  const report: Report = {
    kind: "report",
    ...receipt,
    blocked,
    trees,
    check,
  };
  if (blocked !== undefined) return { sections: section("Blocker"), events: [report] };
  return {
    sections: section("Execution Log", ...check ? [oneLine(checkText(check))] : []),
    events: [report],
  };
}

export async function reviewerChange(
  scene: Scene,
  run: Run,
  state: PlanState,
  dispatch: Dispatch,
  said: Verdict,
): Promise<Change> {
  const { receipt, text, section } = await common(scene, run, state);
  const target = state.steps.find(({ step }) => step.key === run.note);
  // A plan review is about no code, so its receipt vouches for none.
  const trees = target && dispatch.trees;
  const against = target && said === "approved"
    ? (await objections(scene.workspace, state, target, trees ?? {})).map(oneLine)
    : [];
  const verdict = against.length ? "changes" : said;
  const review: Review = { kind: "review", ...receipt, verdict, judged: dispatch.judged, trees };
  if (against.length) review.withheld = true;
  if (verdict === "changes") review.text = clip(against.join("\n") || text, KEPT_TEXT);
  const word = verdict === "unclear"
    ? "unclear"
    : VERDICT_WORDS[gateOf({ key: run.note })][verdict];
  const why = against.length
    ? [`The reviewer approved, but the evidence does not allow it. ${against.join(" ")}`]
    : [];
  return {
    sections: section(
      run.note === MASTER ? "Plan Review" : "Review",
      `Verdict: **${word}**`,
      ...why,
    ),
    events: [review],
  };
}
