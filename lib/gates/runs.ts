// Starts and ends runs, in the ledger and the session together. Callers hold the session's lock.
import { agentRecord, START_MS } from "../claude/agents.ts";
import { hasMaster, planFolder, soundLedger } from "../plans/folder.ts";
import { canonical } from "../plans/judged.ts";
import {
  type Dispatch,
  KEPT_TEXT,
  LEDGER_FILE,
  type Role,
  runningIn,
  type Trees,
} from "../plans/ledger.ts";
import { endRunning } from "../plans/lifecycle.ts";
import { coversOf, dispatchesOn, type Plan, type Step } from "../plans/plan.ts";
import { changePlan } from "../plans/record.ts";
import { attach, type Run, type Session } from "../plans/session.ts";
import type { PlanState } from "../plans/state.ts";
import { Refusal } from "../vault/failure.ts";
import { load } from "../vault/lazy.ts";
import { statOf } from "../vault/read.ts";
import type { Workspace } from "../vault/workspace.ts";
import type { Evidence } from "./dispatch_evidence.ts";
import { dispatchRefusal, type DispatchRequest } from "./dispatch_rules.ts";
import type { Mention } from "./mention.ts";
import type { Scene } from "../plans/scene.ts";

const evidence = (): Promise<typeof import("./dispatch_evidence.ts")> =>
  load("gates/dispatch_evidence");

export function openRuns(session: Session): Run[] {
  return session.runs.filter((run) => !run.ended);
}

/** Notes that this turn has worked on a step, so that Stop may push back. */
export function markWorked(session: Session, run: Run): void {
  if (run.repos.length && !session.worked.includes(run.plan)) session.worked.push(run.plan);
}

/** Records that a run has ended, if its plan is sound and still has it as running. */
async function endInLedger(
  workspace: Workspace,
  run: Pick<Run, "id" | "plan">,
  why: string,
  treesOf?: (plan: Plan) => Promise<Trees | undefined>,
): Promise<void> {
  await changePlan(workspace, run.plan, async (state) => {
    if (state.running?.run !== run.id || state.plan.damage) return {};
    return { events: endRunning(state, why, await treesOf?.(state.plan)) };
  });
}

/** Ends the chosen runs without a report. Their steps can run again, at no cost in rounds. */
export async function endRuns(
  { workspace, session }: Scene,
  why: string,
  chosen: (run: Run) => boolean,
): Promise<Run[]> {
  const runs = openRuns(session).filter(chosen);
  for (const run of runs) {
    // Other plans in the same repos need to know where this executor's work ends.
    await endInLedger(
      workspace,
      run,
      why,
      async (plan) =>
        run.role === "executor"
          ? await (await evidence()).leftBehind(workspace, plan, run)
          : undefined,
    );
    run.ended = true;
  }
  return runs;
}

/**
 * Ends the runs that must be over, given that the main thread is acting. The client fires no hook
 * when Esc stops a foreground agent, when `maxTurns` stops a background one, or when a dispatch is
 * denied after the gate let it through.
 */
export function endLostRuns(scene: Scene): Promise<Run[]> {
  const { payload, workspace } = scene;
  return endRuns(scene, "it ended without a report", (run) => {
    if (!run.background && run.prompt !== payload.prompt_id) return true;
    if (!run.agent) return workspace.env.now().getTime() - run.at > START_MS;
    return !run.resumed && agentRecord(payload, run.agent)?.finished === true;
  });
}

/** Settles the master plans that the session set out to write: those that exist are plans now. */
export async function settleDrafts(
  { workspace, session }: Pick<Scene, "workspace" | "session">,
): Promise<void> {
  for (const id of session.drafts.filter((each) => hasMaster(workspace.vault, each))) {
    session.drafts = session.drafts.filter((each) => each !== id);
    if (statOf(`${workspace.vault}/${planFolder(id)}/${LEDGER_FILE}`)) continue;
    await (await load<typeof import("../plans/aftermath.ts")>("plans/aftermath")).planMade(
      workspace,
      id,
    );
  }
}

/** The dispatch as the ledger records it. */
function dispatchOf(
  plan: Plan,
  step: Step | undefined,
  run: string,
  { role, note: key, session }: DispatchRequest,
  { trees, packet }: Evidence,
): Dispatch {
  const note = step ?? plan.master;
  const isNew = !dispatchesOn(plan, key).some(({ judged }) => judged.plan === note.judged.plan);
  return {
    ...{ kind: "dispatch", run, role, note: key, session, judged: note.judged, trees },
    ...step ? { repos: step.repos } : { steps: plan.steps.map(({ id }) => id) },
    covers: coversOf(note),
    rules: plan.ledger.some(({ kind }) => kind === "dispatch") ? undefined : plan.rules,
    text: isNew ? canonical(note.planned).slice(0, KEPT_TEXT) : undefined,
    packet: packet && { size: packet.text.length, whole: packet.whole },
  };
}

/** Passes the dispatch gate and records the run, or throws the refusal. */
export async function startRun(
  { workspace, session, payload }: Scene,
  target: Mention,
  agent: { role: Role; type: string } & Partial<Run>,
): Promise<{ state: PlanState; step?: Step; packet?: string }> {
  const { role } = agent;
  await settleDrafts({ workspace, session });
  const last = runningIn(await soundLedger(workspace, target.plan));
  // A hook that was killed between the ledger and the session refused its agent, which never ran.
  if (last?.session === payload.session_id && !session.runs.some(({ id }) => id === last.run)) {
    await endInLedger(workspace, { id: last.run, plan: target.plan }, "it never started");
  }
  const id = payload.tool_use_id || crypto.randomUUID();
  const request = { role, note: target.note, session: payload.session_id };
  let step: Step | undefined;
  let found!: Evidence;
  const state = await changePlan(workspace, target.plan, async (state) => {
    const chosen = state.steps.find((each) => each.step.key === target.note);
    step = chosen?.step;
    const demand = (given: Partial<Evidence>): void => {
      const refusal = dispatchRefusal(state, { ...request, ...given });
      if (refusal) throw new Refusal(refusal);
    };
    // Most refusals need no snapshot, so the gate is first asked on the kindest view of the code.
    demand({ drifted: true });
    // SubagentStart names only the agent's type, so two that start together cannot be told apart.
    if (openRuns(session).some((run) => !run.agent && run.type === agent.type)) {
      throw new Refusal(
        `Another ${role} is just starting. Dispatch this one in your next message.`,
      );
    }
    demand(found = await (await evidence()).evidenceFor(workspace, state, role, chosen));
    return { events: [dispatchOf(state.plan, step, id, request, found)] };
  });
  const at = workspace.env.now().getTime();
  const repos = step?.repos ?? [];
  const run: Run = { id, ...target, repos, prompt: payload.prompt_id, at, ...agent };
  if (role === "executor") {
    const { reliancesOn } = await load<typeof import("../anchors/contracts.ts")>(
      "anchors/contracts",
    );
    Object.assign(run, {
      check: step?.check,
      seen: found.trees,
      reliances: reliancesOn(workspace, repos),
    });
  }
  for (const old of session.runs) {
    if (old.plan === run.plan) {
      Object.assign(old, { ended: true, reliances: undefined, seen: undefined });
    }
  }
  session.runs.push(run);
  session.witnessed[run.plan] = id;
  attach(session, target.plan);
  markWorked(session, run);
  return { state, step, packet: found.packet?.text };
}
