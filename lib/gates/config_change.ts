// The ConfigChange gate: no settings change switches the gates off mid-plan.
import type { HookCall } from "../claude/hook.ts";
import type { Reply } from "../claude/reply.ts";
import { disablingCause } from "../claude/tamper.ts";
import { sessionWithParent } from "./shared/session.ts";

export async function configChange(call: HookCall<"ConfigChange">): Promise<Reply> {
  const { workspace, payload: { path } } = call;
  const cause = path.endsWith(".json") && disablingCause(workspace, path);
  if (!cause) return {};
  const { isOpen } = await import("../plans/state/state.ts");
  const { attachedStates } = await import("../plans/store/load.ts");
  const states = await attachedStates(workspace, await sessionWithParent(call));
  if (!states.some(isOpen) && !workspace.config.strict) return {};
  return { refuse: `vaultgate: this session ignores the change to "${path}", because ${cause}.` };
}
