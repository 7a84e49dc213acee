// This runs after every shell command, and only an executor's is of interest.
import type { Payload } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import { load } from "../vault/lazy.ts";
import type { Workspace } from "../vault/workspace.ts";
import { isExecutor } from "./roles.ts";
import { inKnownSession } from "../plans/scene.ts";

export async function afterAnyShell(payload: Payload, open: () => Workspace): Promise<Reply> {
  if (!isExecutor(payload)) return {};
  const { afterShell } = await load<typeof import("./executor_shell.ts")>("gates/executor_shell");
  return inKnownSession(open(), payload, afterShell);
}
