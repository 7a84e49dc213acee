// SubagentStop: files an executor's or a reviewer's final message, or sends the agent back.
import { agentRecord } from "../claude/agents.ts";
import type { Reply } from "../claude/reply.ts";
import { checkText, type Outcome, outcomeOf } from "../evidence/observed.ts";
import { marksFolder } from "../evidence/shell_marks.ts";
import { endRunning } from "../plans/lifecycle.ts";
import { fileOf } from "../plans/plan.ts";
import { type Change, changePlan } from "../plans/record.ts";
import type { Run } from "../plans/session.ts";
import { gateOf } from "../plans/standing.ts";
import type { PlanState } from "../plans/state.ts";
import { loadPlan } from "../plans/store.ts";
import { explainVerdict } from "../plans/verdict.ts";
import { explain, isExpected } from "../vault/failure.ts";
import { quote } from "../vault/sections.ts";
import { clip, oneLine } from "../vault/text.ts";
import { remove } from "../vault/write.ts";
import { verdictFormat } from "./briefs.ts";
import { watchOtherRepos } from "./executor_shell.ts";
import { modelNotice } from "./models.ts";
import { blockerIn, executorChange, REPORT_LIMIT, reviewerChange } from "./receipts.ts";
import { markWorked, openRuns } from "./runs.ts";
import type { Scene } from "../plans/scene.ts";

/** How often an agent is sent back: to restate its verdict, or to run its check. */
const RETURNS = { reviewer: 2, executor: 1 };

/** What to file for an agent, and why to send it back first, if there is a reason. */
interface Ending {
  fault?: string;
  change(state: PlanState): Change | Promise<Change>;
}

function reviewerEnding(scene: Scene, run: Run, message: string): Ending {
  const gate = gateOf({ key: run.note });
  const { verdict, because } = explainVerdict(message, gate);
  const cause = because ? `, because of the line "${clip(because, 200)}"` : "";
  return {
    fault: verdict === "unclear"
      ? `your verdict is unclear${cause}. ${verdictFormat(gate)}`
      : undefined,
    change: (state) => reviewerChange(scene, run, state, state.running!, verdict),
  };
}

/** A report that can get no receipt is still kept. */
function uncounted(
  { workspace }: Scene,
  run: Run,
  { plan }: PlanState,
  message: string,
  why: string,
): Change {
  workspace.env.warn(
    `The ${run.role}'s report on ${run.note} got no receipt. ${plan.damage ?? why}`,
  );
  const text = [...run.earlier ?? [], message].join("\n\n");
  if (plan.damage || !text.trim()) return {};
  const body = `From the ${run.type}. It does not count. ${oneLine(why)}\n\n${quote(text)}`;
  return { sections: [{ note: fileOf(plan, run.note), heading: "Late report", body }] };
}

async function executorEnding(scene: Scene, run: Run, message: string): Promise<Ending> {
  const plan = await loadPlan(scene.workspace, run.plan);
  let outcome: Outcome;
  try {
    if (!plan.damage) await watchOtherRepos(scene, run, plan.ledger);
    outcome = await outcomeOf(scene.workspace, run, plan);
  } catch (error) {
    if (!isExpected(error)) throw error;
    const why = explain(error);
    return {
      change: (state) => ({
        ...uncounted(scene, run, state, message, why),
        events: [...endRunning(state, "its code could not be recorded"), {
          kind: "blocker",
          reason: why,
        }],
      }),
    };
  }
  const { check } = outcome;
  const owes = check && check.result !== "passed" && blockerIn(message) === undefined;
  return {
    fault: owes
      ? `${
        checkText(check)
      } Run exactly that in the step's repo, with no pipe and nothing after it. ` +
        'Then give your whole report again, or open it with "BLOCKED:".'
      : undefined,
    change: (state) => executorChange(scene, run, state, outcome),
  };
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
  const message = clip(payload.last_assistant_message.trim(), REPORT_LIMIT);
  const { fault, change } = await (run.role === "reviewer" ? reviewerEnding : executorEnding)(
    scene,
    run,
    message,
  );
  if (genuine && fault && (run.earlier ?? []).length < RETURNS[run.role]) {
    run.earlier = [...run.earlier ?? [], message];
    return { refuse: `vaultgate: ${fault}` };
  }
  await changePlan(workspace, run.plan, (state) => {
    if (state.running?.run !== run.id) {
      return uncounted(scene, run, state, message, "Its run was ended from elsewhere.");
    }
    const silent = !message && !run.earlier?.some(Boolean);
    return silent || !genuine
      ? { events: endRunning(state, "it ended without a report") }
      : change(state);
  });
  Object.assign(run, { ended: true, earlier: undefined, seen: undefined, checked: undefined });
  remove(marksFolder(workspace, payload));
  markWorked(session, run);
  return { notice: await modelNotice(workspace, payload.model) };
}
