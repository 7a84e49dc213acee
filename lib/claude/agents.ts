// Claude Code's subagents: how soon they start, and what it records about them.
import { asText, tryObject } from "../base/json.ts";
import { readText } from "../base/read.ts";
import type { Payload } from "./payload.ts";

export const CRITIC = "plan-critic";

/** An agent starts within this time, unless something else refused its dispatch. */
export const START_MS = 20_000;

/**
 * What the client has written down about a subagent, beside the session's transcript. No hook
 * fires when `maxTurns` ends a background agent, and only this shows it at once. The file
 * is undocumented, so its absence proves nothing.
 */
export function agentRecord(
  payload: Payload,
  agent: string,
): { toolUseId: string; finished: boolean } | undefined {
  const folder = payload.transcript.replace(/\.jsonl$/, "");
  const record = tryObject(readText(`${folder}/subagents/agent-${agent}.meta.json`) ?? "");
  return record && { toolUseId: asText(record.toolUseId), finished: record.finished === true };
}
