// The gate on the Agent and SendMessage tools.
import { asText, type Payload } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import { advice, sizeAdvice } from "../plans/advice.ts";
import type { Run } from "../plans/session.ts";
import { isOpen } from "../plans/state.ts";
import { attachedStates } from "../plans/store.ts";
import { Refusal } from "../vault/failure.ts";
import { load } from "../vault/lazy.ts";
import { fold } from "../vault/text.ts";
import type { Workspace } from "../vault/workspace.ts";
import { mentionedNote } from "./mention.ts";
import { gatedAgent, isCritic } from "./roles.ts";
import { endLostRuns, openRuns, startRun } from "./runs.ts";
import { inKnownSession, inSession, type Scene } from "../plans/scene.ts";

const NOT_ORCHESTRATOR = "Only the orchestrator dispatches executors and reviewers. Finish your " +
  "own work and report back.";

const briefs = (): Promise<typeof import("./briefs.ts")> => load("gates/briefs");

async function gateAgent(scene: Scene, agent: Pick<Run, "type" | "role">): Promise<Reply> {
  const { workspace, session, payload } = scene;
  const given = payload.tool_input;
  if (!payload.agent_id) await endLostRuns(scene);
  const attached = (await attachedStates(workspace, session)).filter(isOpen);
  const ids = attached.map(({ plan }) => plan.id);
  const target = mentionedNote(workspace, asText(given.prompt), ids) ??
    mentionedNote(workspace, asText(given.description), ids);
  const free = !attached.length && !(workspace.config.strict && agent.role === "executor");
  if (!target && free) return {};
  if (payload.agent_id) throw new Refusal(NOT_ORCHESTRATOR);
  if (!target) {
    const next = attached[0] ? advice(attached[0]) : "Start a plan with `vaultgate plan:new`.";
    throw new Refusal(`The ${agent.role}'s prompt must hold the path of one plan note. ${next}`);
  }
  if (agent.role === "executor") {
    const name = asText(given.name) || undefined;
    const { state, step } = await startRun(scene, target, { ...agent, name });
    const prompt = `${asText(given.prompt)}\n\n${
      (await briefs()).executorBrief(workspace, state, step!)
    }`;
    return {
      input: { ...given, subagent_type: agent.type, prompt },
      context: sizeAdvice(step!)[0],
    };
  }
  const { state, step, packet } = await startRun(scene, target, agent);
  // Built afresh, so that no model, effort, name or isolation of the orchestrator's gets through.
  const { description, run_in_background } = given;
  const prompt = (await briefs()).reviewerPrompt(workspace, state, step, packet);
  return { input: { description, run_in_background, subagent_type: agent.type, prompt } };
}

function isAddressed(run: Pick<Run, "name" | "agent">, to: string): boolean {
  const words = to.split(/[\s[\]()@:]+/).filter(Boolean).map((word) => word.replace(/^agent-/, ""));
  if (run.name && (to === fold(run.name) || words.includes(fold(run.name)))) return true;
  return words.some((word) =>
    word === run.agent || (word.length >= 4 && run.agent?.startsWith(word))
  );
}

/** A message resumes a finished agent with no Agent call, so it passes the same gate. */
async function gateMessage(scene: Scene): Promise<Reply> {
  const { workspace, session, payload } = scene;
  const given = payload.tool_input;
  if (!payload.agent_id) await endLostRuns(scene);
  const addresses = [given.to, given.recipient].map((to) => fold(asText(to)).trim()).filter(
    Boolean,
  );
  const run = session.runs.findLast((each) => addresses.some((to) => isAddressed(each, to)));
  const reviewing = openRuns(session).some((each) => each.role === "reviewer");
  // A broadcast, a short reference of the client's own or a bare type could each reach it.
  const toAnyone = addresses.some((to) => /^(\*|\[?[0-9a-f]{6}\]?)$/.test(to));
  const toAnyReviewer = toAnyone || addresses.some((to) => gatedAgent(to)?.role === "reviewer");
  const toAnyCritic = session.planFile && (toAnyone || addresses.some(isCritic));
  if (
    session.critics.some((each) =>
      (toAnyCritic && !each.ended) || addresses.some((to) => isAddressed(each, to))
    )
  ) {
    throw new Refusal(
      "Nobody sends messages to a critic. Wait for its review, or dispatch a new one.",
    );
  }
  if (run ? run.role === "reviewer" : reviewing && toAnyReviewer) {
    throw new Refusal(
      "Nobody sends messages to a reviewer. Wait for its verdict, or dispatch a new reviewer on " +
        "the note's path.",
    );
  }
  if (!run) return {};
  if (payload.agent_id) throw new Refusal(NOT_ORCHESTRATOR);
  const { plan, note, role, type, agent, name } = run;
  const named = mentionedNote(workspace, asText(given.message), [plan]);
  if (!run.ended) {
    if (!named || named.note === note || !named.note.startsWith("step")) return {};
    throw new Refusal(
      `That executor is still on ${note}, and one step runs at a time. Wait for it.`,
    );
  }
  const target = named?.note.startsWith("step") ? named : { plan, note };
  const resumed = { role, type, agent, name, resumed: true, background: true };
  const { state, step } = await startRun(scene, target, resumed);
  const message = `${asText(given.message)}\n\n${
    (await briefs()).executorBrief(workspace, state, step!)
  }`;
  return { input: { ...given, message } };
}

export async function gateDispatch(payload: Payload, open: () => Workspace): Promise<Reply> {
  if (payload.tool_name === "SendMessage") return inKnownSession(open(), payload, gateMessage);
  const type = asText(payload.tool_input.subagent_type);
  const workspace = isCritic(type) ? open() : undefined;
  if (workspace?.config.panel.reviews) {
    const { startCritic } = await load<typeof import("../panel/critics.ts")>("panel/critics");
    return inSession(workspace, payload, startCritic);
  }
  const agent = gatedAgent(type);
  return agent ? inSession(open(), payload, (scene) => gateAgent(scene, agent)) : {};
}
