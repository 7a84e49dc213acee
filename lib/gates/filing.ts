// SubagentStop: files an executor's or a reviewer's final message, with its receipt.
import { agentRecord } from "../claude/agent_record.ts";
import type { Reply } from "../claude/reply.ts";
import { findCheckout } from "../git/checkout.ts";
import { MASTER } from "../plans/folder.ts";
import { type Dispatch, KEPT_TEXT, type Report, type Review } from "../plans/ledger.ts";
import { endRunning } from "../plans/lifecycle.ts";
import { type PlanNote } from "../plans/plan.ts";
import { type Change, changePlan } from "../plans/record.ts";
import type { Run } from "../plans/session.ts";
import { gateOf } from "../plans/standing.ts";
import { type PlanState, standingFor } from "../plans/state.ts";
import { explainVerdict, type Verdict, VERDICT_WORDS } from "../plans/verdict.ts";
import { digest } from "../vault/digest.ts";
import { masked } from "../vault/secrets.ts";
import { quote } from "../vault/sections.ts";
import { clip, oneLine, timestamp } from "../vault/text.ts";
import { verdictFormat } from "./briefs.ts";
import { markWorked, openRuns } from "./runs.ts";
import type { Scene } from "./scene.ts";

const RESTATEMENTS = 2;
/** Keeps one runaway report from filling the note. */
const REPORT_LIMIT = 60_000;

function blockerIn(report: string): string | undefined {
  const opening = /^[^\p{L}\p{N}]{0,20}BLOCKED[*_]{0,2} ?[:：][*_]{0,2}/iu.exec(report);
  return opening ? clip(oneLine(report.slice(opening[0].length)), 500) : undefined;
}

async function filed(
  { workspace, payload }: Scene,
  run: Run,
  state: PlanState,
  dispatch: Dispatch,
  verdict: Verdict,
): Promise<Change> {
  const text = clip(masked(workspace.env, payload.last_assistant_message.trim()), REPORT_LIMIT);
  const note: PlanNote | undefined = [state.plan.master, ...state.plan.steps]
    .find(({ key }) => key === run.note);
  const round = note ? standingFor(state, note).rounds + 1 : 0;
  const { agent_id: agent, model } = payload;
  const receipt = {
    run: run.id,
    note: run.note,
    agent,
    type: run.type,
    model,
    round,
    report: await digest(text),
  };
  const byline = `Round ${round}, by ${run.type}${model ? ` (${oneLine(model)})` : ""}, ` +
    `${timestamp(workspace.env.now())}.`;
  const section = (heading: string, lead: string): Change["sections"] => [{
    // A revision may have dropped the step meanwhile. Its note still gets the report.
    note: note ??
      { ...state.plan.master, id: run.note, path: `${state.plan.folder}/${run.note}.md` },
    heading,
    body: [lead, byline, quote([...run.unclear ?? [], text].join("\n\n"))].filter(Boolean).join(
      "\n\n",
    ),
  }];
  if (run.role === "reviewer") {
    const word = verdict === "unclear"
      ? "unclear"
      : VERDICT_WORDS[gateOf({ key: run.note })][verdict];
    const { judged, trees } = dispatch;
    const review: Review = { kind: "review", ...receipt, verdict, judged, trees };
    if (verdict === "changes") {
      review.text = clip([...run.unclear ?? [], text].join("\n\n"), KEPT_TEXT);
    }
    const heading = run.note === MASTER ? "Plan Review" : "Review";
    return { sections: section(heading, `Verdict: **${word}**`), events: [review] };
  }
  const checkout = findCheckout(payload.cwd);
  const worktree = checkout && checkout.gitDir !== checkout.commonDir ? checkout.root : undefined;
  const report: Report = { kind: "report", ...receipt, blocked: blockerIn(text), worktree };
  const heading = report.blocked === undefined ? "Execution Log" : "Blocker";
  return { sections: section(heading, ""), events: [report] };
}

export async function fileReport(scene: Scene): Promise<Reply> {
  const { workspace, session, payload } = scene;
  const run = openRuns(session).find((each) =>
    each.agent === payload.agent_id && each.type === payload.agent_type
  );
  if (!run) return {};
  // An agent that something else started, in place of a dispatch that was denied, has another id.
  const started = run.resumed ? undefined : agentRecord(payload, payload.agent_id)?.toolUseId;
  const genuine = !started || started === run.id;
  const message = payload.last_assistant_message.trim();
  const gate = gateOf({ key: run.note });
  const { verdict, because } = explainVerdict(message, gate);
  const unclear = run.role === "reviewer" && verdict === "unclear";
  if (genuine && unclear && (run.unclear ?? []).length < RESTATEMENTS) {
    run.unclear = [...run.unclear ?? [], clip(message, REPORT_LIMIT)];
    const cause = because ? `, because of the line "${clip(because, 200)}"` : "";
    return { refuse: `vaultgate: your verdict is unclear${cause}. ${verdictFormat(gate)}` };
  }
  let notice: string | undefined;
  await changePlan(workspace, run.plan, (state) => {
    if (state.running?.run !== run.id) {
      const cause = state.plan.damage ?? "Its run was ended from elsewhere.";
      notice = `vaultgate gave the ${run.role}'s report on ${run.note} no receipt. ${cause}`;
      const note = [state.plan.master, ...state.plan.steps].find(({ key }) => key === run.note);
      if (!note || state.plan.damage || !message) return {};
      const body = `From the ${run.type}, after its run had ended. It does not count.\n\n${
        quote(clip(message, REPORT_LIMIT))
      }`;
      return { sections: [{ note, heading: "Late report", body }] };
    }
    const silent = !message && !run.unclear?.some(Boolean);
    if (silent || !genuine) return { events: endRunning(state, "it ended without a report") };
    return filed(scene, run, state, state.running, verdict);
  });
  Object.assign(run, { ended: true, unclear: undefined });
  markWorked(session, run);
  return { notice };
}
