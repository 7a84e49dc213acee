// The gate on the Agent and SendMessage tools.
import { Refusal } from "../base/errors.ts";
import { fold } from "../base/text.ts";
import type { HookCall } from "../claude/hook.ts";
import type { Reply } from "../claude/reply.ts";
import type { ToolCall } from "../claude/tools.ts";
import { GATE } from "../panel/advice.ts";
import { changePanelSession, type PanelSession, readPanelSession } from "../panel/session.ts";
import { MASTER } from "../plans/notes/files.ts";
import { nextAdvice, sizeAdvice } from "../plans/state/advice.ts";
import { isOpen } from "../plans/state/state.ts";
import { attachedStates, loadState } from "../plans/store/load.ts";
import { isFinished, mentionedNote } from "../plans/store/mention.ts";
import { restorePlans } from "../workflow/recording/change_plan.ts";
import { gatedAgent, isCritic, roleOf } from "../workflow/runs/roles.ts";
import { type Launch, resumedLaunch, type Run } from "../workflow/runs/run.ts";
import { startRun } from "../workflow/runs/start_run.ts";
import { openRuns, runOf } from "../workflow/session.ts";
import { type HookContext, inKnownSession, inSession } from "./shared/session.ts";
import { endLostRuns } from "./shared/lost_runs.ts";

const NOT_ORCHESTRATOR = "Only the orchestrator dispatches executors and reviewers. Finish your " +
  "own work and report back.";

async function gateAgent(
  context: HookContext,
  tool: ToolCall<"agent">,
  { type, role }: Pick<Launch, "type" | "role">,
): Promise<Reply> {
  const { workspace, session, payload } = context;
  if (!payload.agent) await endLostRuns(context);
  await restorePlans(workspace, session.plans);
  const attached = (await attachedStates(workspace, session)).filter(isOpen);
  const target = await mentionedNote(workspace, tool.prompt, attached) ??
    await mentionedNote(workspace, tool.description, attached);
  const isHeld = attached.some(({ plan }) => !plan.history.worktrees);
  const free = !isHeld && !(workspace.config.strict && role === "executor");
  if (!target && free) return {};
  if (payload.agent) throw new Refusal(NOT_ORCHESTRATOR);
  if (!target) {
    const next = attached[0] ? nextAdvice(attached[0]) : "Start a plan with `vaultgate plan:new`.";
    throw new Refusal(`The ${role}'s prompt must hold the path of one plan note. ${next}`);
  }
  const name = role === "executor" ? tool.name : undefined;
  const id = tool.id || crypto.randomUUID();
  const launch = { id, type, role, name, prompt: payload.turn, transcript: payload.transcript };
  const { step, prompt } = await startRun(context, target, launch);
  if (role === "executor") {
    // With agent teams on, a name would make the agent a teammate, which no hook can link to a run.
    const { name: _name, team_name: _team, ...given } = tool.input;
    const input = { ...given, subagent_type: type, prompt: `${tool.prompt}\n\n${prompt}` };
    return { input, context: sizeAdvice(step!)[0] };
  }
  // The input is built anew, so the orchestrator cannot set a model, effort, name or isolation.
  const { description, run_in_background } = tool.input;
  return { input: { description, run_in_background, subagent_type: type, prompt } };
}

function isAddressed(run: Pick<Run, "name" | "agent">, to: string): boolean {
  const words = to.split(/[\s[\]()@:]+/).filter(Boolean).map((word) => word.replace(/^agent-/, ""));
  if (run.name && (to === fold(run.name) || words.includes(fold(run.name)))) return true;
  return words.some((word) =>
    word === run.agent || (word.length >= 4 && run.agent?.startsWith(word))
  );
}

/** A message resumes a finished agent with no Agent call, so it passes the same gate. */
async function gateMessage(context: HookContext, tool: ToolCall<"message">): Promise<Reply> {
  const { workspace, session, payload } = context;
  if (!payload.agent) await endLostRuns(context);
  const addresses = tool.to.map((to) => fold(to).trim()).filter(Boolean);
  const isNamed = (agent: Pick<Run, "name" | "agent">): boolean =>
    addresses.some((to) => isAddressed(agent, to));
  // A broadcast, a short reference of the client's own or a bare type could each reach any agent.
  const toAnyone = addresses.some((to) => /^(\*|\[?[0-9a-f]{6}\]?)$/.test(to));
  const { planFile, critics } = readPanelSession(workspace, payload.session);
  const toAnyCritic = planFile && (toAnyone || addresses.some(isCritic));
  if (critics.some((critic) => (toAnyCritic && !critic.ended) || isNamed(critic))) {
    throw new Refusal(
      "Nobody sends messages to a critic. Wait for its review, or dispatch a new one.",
    );
  }
  const run = session.runs.findLast(isNamed);
  const toAnyReviewer = toAnyone || addresses.some((to) => gatedAgent(to)?.role === "reviewer");
  const reached = run ? [run] : toAnyReviewer ? openRuns(session) : [];
  if (reached.some(({ role }) => role === "reviewer")) {
    throw new Refusal(
      "Nobody sends messages to a reviewer. Wait for its verdict, or dispatch a new reviewer on " +
        "the note's path.",
    );
  }
  if (!run) return {};
  if (!run.ended && payload.agent && runOf(session, payload.agent.id) === run) return {};
  if (payload.agent) throw new Refusal(NOT_ORCHESTRATOR);
  const { plan, note } = run;
  const state = await loadState(workspace, plan);
  const named = await mentionedNote(workspace, tool.message, [state]);
  const isTask = named && named.note !== MASTER && !await isFinished(workspace, named, [state]);
  const target = isTask ? named : { plan, note };
  // The client was not told the executor's name, so it needs the id.
  const input = run.name && run.agent ? { ...tool.input, to: run.agent } : undefined;
  if (!run.ended) {
    if (target.note === note) return { input };
    throw new Refusal(
      `That executor is still on ${note}, and one step runs at a time. Wait for it.`,
    );
  }
  const id = tool.id || crypto.randomUUID();
  const launch = resumedLaunch(run, id, payload.turn, payload.transcript);
  const { prompt } = await startRun(context, target, launch);
  return { input: { ...tool.input, ...input, message: `${tool.message}\n\n${prompt}` } };
}

async function gateCritic(
  { workspace, payload }: HookCall,
  tool: ToolCall<"agent">,
): Promise<Reply> {
  if (!workspace.config.panel.reviews) return {};
  const reason = "Only the orchestrator dispatches critics. Finish your own work and report back.";
  if (payload.agent) return { refuse: GATE + reason };
  const { startCritic } = await import("../panel/critics.ts");
  const start = (session: PanelSession): Promise<Reply> => startCritic(workspace, session, tool);
  return changePanelSession(workspace, payload.session, start);
}

export function gateDispatch(call: HookCall<"PreToolUse">): Reply | Promise<Reply> {
  const { tool, agent: caller } = call.payload;
  if (tool.kind === "message") return inKnownSession(call, (context) => gateMessage(context, tool));
  if (tool.kind !== "agent") return {};
  if (isCritic(tool.type)) return gateCritic(call, tool);
  const agent = gatedAgent(tool.type);
  if (agent) return inSession(call, (context) => gateAgent(context, tool, agent));
  // Under `-p` the client ends an executor without waiting for a helper in the background.
  const outlives = roleOf(caller) === "executor" && tool.input.run_in_background === true;
  return outlives ? { input: { ...tool.input, run_in_background: false } } : {};
}
