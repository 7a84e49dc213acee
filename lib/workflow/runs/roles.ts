import { normalized } from "../../base/text.ts";
import type { Role } from "../../ledger/events.ts";
import { RUNNER_PREFIX } from "../../workspace/sessions.ts";

export const ROLES: Record<string, Role> = {
  "executor": "executor",
  "executor-light": "executor",
  "reviewer": "reviewer",
};

/** The agent that writes and revises plans for `plan:run`. */
export const PLANNER = "planner";

/** A name as the client matches it: `Executor_Light` starts `executor-light`. */
function squeeze(name: string): string {
  return normalized(name, "NFKC").toLowerCase().replace(/[^a-z0-9:]/g, "");
}

/** Finds the gated agent that a name starts. A plugin's `x:reviewer` is not one. */
export function gatedAgent(name: string): { type: string; role: Role } | undefined {
  const type = Object.keys(ROLES).find((each) => squeeze(each) === squeeze(name));
  return type ? { type, role: ROLES[type] } : undefined;
}

export function isCritic(name: string): boolean {
  return squeeze(name) === "plancritic";
}

/** The role of a running agent, or of the agent that it helps. The main thread has none. */
export function roleOf(
  agent: { type: string; above?: { type: string }[] } | undefined,
): Role | undefined {
  return agent &&
    [agent, ...agent.above ?? []].map(({ type }) => gatedAgent(type)?.role).find(Boolean);
}

/** Whether a hook's caller is the planner of a `plan:run`, and not a person's own agent of that name. */
export function isPlanner(
  { session, agent }: { session: string; agent?: { type: string } },
): boolean {
  return agent?.type === PLANNER && session.startsWith(RUNNER_PREFIX);
}

/** Whether a hook's caller is an executor or a reviewer, in a session that has touched a plan. */
export function isGatedCaller(
  { agent, isStranger }: { agent?: Parameters<typeof roleOf>[0]; isStranger?: boolean },
): boolean {
  return roleOf(agent) !== undefined && !isStranger;
}
