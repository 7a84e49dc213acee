// An agent of `plan:run` is a client's main thread, with no `agent_id`. Its payloads are made to look
// like a subagent's in the runner's session, so that every gate treats the two alike.
import { asText, formatJson, readObject } from "../base/json.ts";
import { writeFile } from "../base/write.ts";
import { agentFile } from "../workspace/sessions.ts";
import type { Payload } from "./payload.ts";

/** The events that are about an orchestrator's turn. The runner has none. */
const TURN_EVENTS = [
  "SessionStart",
  "UserPromptSubmit",
  "PostCompact",
  "Stop",
  "StopFailure",
  "SessionEnd",
];

/** Rewrites the payload if it is from such an agent. Gives whether the hook has anything to do. */
export function adoptRunnerAgent(payload: Payload, state: string, runner: string): boolean {
  const path = agentFile({ state }, runner, payload.session);
  const known = readObject(path);
  if (!known) return true;
  if (payload.event === "SessionStart") writeFile(path, formatJson({ ...known, hooked: true }));
  const main = { id: payload.session, type: asText(known.type) };
  const helper = payload.agent;
  payload.session = runner;
  payload.agent = helper
    ? { ...helper, above: [...helper.above ?? [], main] }
    : { ...main, above: [] };
  return !TURN_EVENTS.includes(payload.event);
}
