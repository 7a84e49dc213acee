import type { Role } from "../plans/ledger.ts";

const ROLES: Record<string, Role> = {
  "executor": "executor",
  "executor-light": "executor",
  "reviewer": "reviewer",
};

/**
 * The gated agent that a name starts, spelled as the client matches it: `Executor_Light` is
 * `executor-light`. A plugin's `x:reviewer` is someone else's agent, and earns no receipts.
 */
export function gatedAgent(name: string): { type: string; role: Role } | undefined {
  const squeeze = (text: string): string =>
    text.normalize("NFKC").toLowerCase().replace(/[^a-z0-9:]/g, "");
  const type = Object.keys(ROLES).find((each) => squeeze(each) === squeeze(name));
  return type ? { type, role: ROLES[type] } : undefined;
}

export function isExecutor(
  { agent_id, agent_type }: { agent_id: string; agent_type: string },
): boolean {
  return agent_id !== "" && gatedAgent(agent_type)?.role === "executor";
}
