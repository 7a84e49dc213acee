// UserPromptSubmit: a message about an agent continues the turn, and a person's starts a new one.
// The person's words are kept for the request of their next plan.
import { unlessFailed, warnOnFailure } from "../base/errors.ts";
import type { HookCall } from "../claude/hook.ts";
import { isMachinePrompt } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import { typedWords } from "../claude/typed_words.ts";
import { recordTurnStart } from "../evidence/safety/turns.ts";
import { listPlans } from "../plans/notes/files.ts";
import { endTurn, markWorked, ownRunOf } from "../workflow/session.ts";
import { endLostRuns } from "./shared/lost_runs.ts";
import { type HookContext, inKnownSession } from "./shared/session.ts";

async function followAgent(context: HookContext<"UserPromptSubmit">): Promise<Reply> {
  const { workspace, session, payload } = context;
  // Only the opening tags are the client's. What follows them is the agent's own text.
  const opening = /^\s*<(?:task-notification>\s*<task-id>|(agent-message) from=")([\w-]+)/;
  const [, isMessage, agent] = opening.exec(payload.prompt) ?? [];
  const run = ownRunOf(session, agent);
  if (!run) return {};
  const { afterRun, endRuns, NO_REPORT } = await import("../workflow/runs/end_run.ts");
  // The run may not be over: a notice can be about a resumed agent's earlier run, and a running
  // agent can send a message.
  const isOver = !isMessage && !run.resumed;
  if (isOver) await endRuns(context, NO_REPORT, (each) => each === run);
  markWorked(session, run);
  return isOver || run.ended ? { context: await afterRun(workspace, run) } : {};
}

async function watchTurn({ workspace, payload }: HookCall): Promise<void> {
  if (!workspace.config.strict && !listPlans(workspace).length) return;
  const { watchRepos } = await import("../evidence/coverage/watch.ts");
  const watch = () => watchRepos(workspace, payload.session, { newTurn: true });
  await warnOnFailure(workspace.env, "Cannot watch the repos.", watch);
}

async function keepPrompt({ workspace, payload }: HookCall<"UserPromptSubmit">): Promise<void> {
  if (payload.agent) return;
  const { recordPrompt } = await import("../plans/store/prompt_log.ts");
  const record = () => recordPrompt(workspace, payload, typedWords(payload.prompt));
  await warnOnFailure(workspace.env, "Cannot keep the prompt for a plan's request.", record);
}

async function startTurn(call: HookCall<"UserPromptSubmit">): Promise<void> {
  await inKnownSession(call, async (context) => {
    await endLostRuns(context);
    endTurn(context.session, call.payload.turn);
    return {};
  });
  await Promise.all([watchTurn(call), keepPrompt(call)]);
}

export async function prompt(call: HookCall<"UserPromptSubmit">): Promise<Reply> {
  const { workspace, payload } = call;
  if (isMachinePrompt(payload.prompt)) return inKnownSession(call, followAgent);
  // Git lists the files meanwhile.
  const recording = payload.agent ||
    unlessFailed(() => recordTurnStart(workspace, payload.session));
  await Promise.all([recording, startTurn(call)]);
  return {};
}
