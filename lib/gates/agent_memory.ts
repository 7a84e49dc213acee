// SubagentStart: a session's brief does not reach its subagents, so they are told where memory is.
import { CRITIC } from "../claude/agents.ts";
import type { HookCall } from "../claude/hook.ts";
import type { Reply } from "../claude/reply.ts";
import { whereMemoryIs } from "../knowledge/memory/whereabouts.ts";
import { openRuns, readSession } from "../workflow/session.ts";

export async function agentMemory(
  { workspace, payload }: HookCall<"SubagentStart">,
): Promise<Reply> {
  const { agent, session } = payload;
  if (workspace.config.memory.storage === "disabled" || !agent.type) return {};
  // This runs in parallel with the hook that links the agent to its run, which may not be done yet.
  const runs = openRuns(readSession(workspace, session));
  const waiting = runs.filter((each) => !each.agent && each.type === agent.type);
  const run = runs.find((each) => each.agent === agent.id) ?? (waiting.length === 1 && waiting[0]);
  if (!run) return { context: whereMemoryIs(workspace, { hasShell: agent.type !== CRITIC }) };
  const { offeredNotes } = await import("../workflow/runs/relevant_notes.ts");
  return { context: await offeredNotes(workspace, run) };
}
