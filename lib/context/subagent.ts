// SubagentStart: a session's brief does not reach its subagents, so they are told where memory is.
import type { Payload } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import { readSession } from "../plans/session.ts";
import { despiteAsync } from "../vault/failure.ts";
import { load } from "../vault/lazy.ts";
import { statOf } from "../vault/read.ts";
import type { Workspace } from "../vault/workspace.ts";
import { usesVault } from "../memory/layout.ts";
import { knownSessionNote } from "../memory/session_note.ts";
import { vaultIndexPath } from "../memory/vault_index.ts";

export async function briefSubagent(workspace: Workspace, payload: Payload): Promise<Reply> {
  const { vault, env, config } = workspace;
  if (config.memory.storage === "disabled" || !payload.agent_type) return {};
  const index = usesVault(workspace) ? `${vault}/${vaultIndexPath(vault)}` : undefined;
  const note = knownSessionNote(workspace, payload.session_id);
  // This runs beside the hook that ties the agent to its run, so the run may not name it yet.
  const run = readSession(workspace, payload.session_id).runs.findLast((each) =>
    each.role === "executor" && !each.ended &&
    (each.agent ? each.agent === payload.agent_id : each.type === payload.agent_type)
  );
  const relevant = run &&
    await despiteAsync(
      env,
      "Cannot offer the executor any notes.",
      async () =>
        (await load<typeof import("./relevant.ts")>("context/relevant")).relevantNotes(
          workspace,
          run,
        ),
    );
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
