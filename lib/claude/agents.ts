// Claude Code's subagents: how soon they start, and what it records about them.
import { asText, tryObject } from "../base/json.ts";
import { readText } from "../base/read.ts";

export const CRITIC = "plan-critic";

/** An agent starts within this time, unless something else refused its dispatch. */
export const START_MS = 20_000;

/** A session, by the path of its transcript. A hook's payload is one. */
interface Transcribed {
  transcript: string;
}

/** A session at a stop, with what still runs in its background. */
interface Stopped extends Transcribed {
  backgroundTasks: { id: string }[];
}

interface Agent {
  id: string;
  type: string;
}

/** Where the client keeps the transcripts of a session's subagents. */
export function subagentsFolder({ transcript }: Transcribed): string {
  return `${transcript.replace(/\.jsonl$/, "")}/subagents`;
}

interface AgentRecord {
  type: string;
  toolUseId: string;
  /** The subagent that started it, if the main thread did not. */
  parent?: string;
  finished: boolean;
}

/**
 * What the client has written down about a subagent, beside the session's transcript. Only this
 * says who started it, or that `maxTurns` has ended it. It is there from the agent's first tool
 * call. The file is undocumented, so its absence proves nothing.
 */
export function agentRecord(payload: Transcribed, agent: string): AgentRecord | undefined {
  const record = tryObject(readText(`${subagentsFolder(payload)}/agent-${agent}.meta.json`) ?? "");
  return record && {
    type: asText(record.agentType),
    toolUseId: asText(record.toolUseId),
    parent: asText(record.parentAgentId) || undefined,
    finished: record.finished === true,
  };
}

/** The subagents that an agent works for, the nearest first. */
export function agentsAbove(payload: Transcribed, agent: string): Agent[] {
  const above: Agent[] = [];
  let id = agentRecord(payload, agent)?.parent;
  while (id && !above.some((each) => each.id === id)) {
    const record = agentRecord(payload, id);
    above.push({ id, type: record?.type ?? "" });
    id = record?.parent;
  }
  return above;
}

/** The background agents that work for an agent. */
export function helpersAtWork(
  payload: Stopped,
  agent: string | undefined,
): string[] {
  return payload.backgroundTasks.map(({ id }) => id)
    .filter((task) => agentsAbove(payload, task).some(({ id }) => id === agent));
}

/** Whether a background agent is running, or waits for a helper that is. */
export function isAtWork(payload: Stopped, agent: string | undefined): boolean {
  return payload.backgroundTasks.some(({ id }) => id === agent) ||
    helpersAtWork(payload, agent).length > 0;
}
