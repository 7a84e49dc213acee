// The ConfigChange gate: no settings change switches the gates off mid-plan.
import type { Payload } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import { disablingCause } from "../claude/tamper.ts";
import { isOpen } from "../plans/state/state.ts";
import { attachedStates } from "../plans/store/load.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { sessionWithParent } from "./shared/forks.ts";

export async function configChange(
  payload: Payload<"ConfigChange">,
  open: () => Workspace,
): Promise<Reply> {
  const workspace = open();
  const { path } = payload;
  if (!path.endsWith(".json")) return {};
  const cause = disablingCause(workspace, path);
  if (!cause) return {};
  const states = await attachedStates(workspace, await sessionWithParent(workspace, payload));
  if (!states.some(isOpen) && !workspace.config.strict) return {};
  return { refuse: `vaultgate: this session ignores the change to "${path}", because ${cause}.` };
}
