// Claude Code's subagents: how soon they start, and what it records about them.
import { asText, tryObject } from "../base/json.ts";
import { readText } from "../base/read.ts";
import type { BackgroundTask, Payload, Subagent } from "./payload.ts";

export const CRITIC = "plan-critic";

/** An agent starts within this time, unless something else refused its dispatch. */
export const START_MS = 20_000;

interface AgentRecord {
  type: string;
  toolUseId: string;
  /** The subagent that started it, if the main thread did not. */
  parent?: string;
  finished: boolean;
}

/**
 * Reads the client's record of a subagent, which is beside the session's transcript. Nothing else
 * says who started the agent, or that `maxTurns` ended it. The record exists from the agent's first
 * tool call, but it is undocumented, so its absence proves nothing.
 */
export function agentRecord(payload: Payload, agent: string): AgentRecord | undefined {
  const folder = payload.transcript.replace(/\.jsonl$/, "");
  const record = tryObject(readText(`${folder}/subagents/agent-${agent}.meta.json`) ?? "");
  return record && {
    type: asText(record.agentType),
    toolUseId: asText(record.toolUseId),
    parent: asText(record.parentAgentId) || undefined,
    finished: record.finished === true,
  };
}

/** The subagent that started `agent`, then the one that started that, and so on. */
export function agentsAbove(payload: Payload, agent: string): Subagent[] {
  const above: Subagent[] = [];
  let id = agentRecord(payload, agent)?.parent;
  while (id && !above.some((each) => each.id === id)) {
    const record = agentRecord(payload, id);
    above.push({ id, type: record?.type ?? "" });
    id = record?.parent;
  }
  return above;
}

/** The running background agents that `agent` started, directly or through others. */
export function helpersAtWork(
  payload: Payload & { backgroundTasks: BackgroundTask[] },
  agent: string | undefined,
): string[] {
  return payload.backgroundTasks.map(({ id }) => id)
    .filter((task) => agentsAbove(payload, task).some(({ id }) => id === agent));
}

/** Whether a background agent is running, or waits for a helper that is. */
export function isAtWork(payload: Payload<"Stop">, agent: string | undefined): boolean {
  return payload.backgroundTasks.some(({ id }) => id === agent) ||
    helpersAtWork(payload, agent).length > 0;
}
