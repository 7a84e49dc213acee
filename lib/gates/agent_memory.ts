// SubagentStart: a session's brief does not reach its subagents, so they are told where memory is.
import { warnOnFailure } from "../base/errors.ts";
import { statOf } from "../base/read.ts";
import type { Payload } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import { knownSessionNote } from "../knowledge/memory/session_note.ts";
import { usesVault } from "../knowledge/records/layout.ts";
import { vaultIndexPath } from "../knowledge/records/vault_index.ts";
import { openRuns, readSession } from "../workflow/session.ts";
import type { Workspace } from "../workspace/workspace.ts";

export async function agentMemory(
  { agent, session }: Payload<"SubagentStart">,
  open: () => Workspace,
): Promise<Reply> {
  const workspace = open();
  const { vault, env, config } = workspace;
  if (config.memory.storage === "disabled" || !agent.type) return {};
  const index = usesVault(workspace) ? `${vault}/${vaultIndexPath(vault)}` : undefined;
  const note = knownSessionNote(workspace, session);
  // This runs beside the hook that ties the agent to its run, so the run may not name it yet.
  const run = openRuns(readSession(workspace, session)).findLast((each) =>
    each.role === "executor" && (each.agent ? each.agent === agent.id : each.type === agent.type)
  );
  const relevant = run &&
    await warnOnFailure(env, "Cannot offer the executor any notes.", async () => {
      const { relevantNotes } = await import("../workflow/relevant_notes.ts");
      return relevantNotes(workspace, run);
    });
  return {
    context: [
      'vaultgate memory: search it with `vaultgate memory:search "QUESTION"`.',
      ...index && statOf(index) ? [`Index: ${index}`] : [],
      ...note ? [`Session note: ${vault}/${note}`] : [],
      ...relevant?.length
        ? ["Notes that may bear on your step. Read one only if its title does:", ...relevant]
        : [],
    ].join("\n"),
  };
}
