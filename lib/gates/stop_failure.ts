// An API error has ended the turn, so Stop does not fire. The user must still learn what is left.
import type { HookCall } from "../claude/hook.ts";
import type { Reply } from "../claude/reply.ts";
import { inKnownSession } from "./shared/session.ts";
import { recordInterruptedTurn } from "./shared/unfinished.ts";

export function stopFailure(call: HookCall<"StopFailure">): Promise<Reply> {
  const { agent, error } = call.payload;
  return inKnownSession(call, async (context) => {
    // A subagent's failure reaches its orchestrator, which carries on.
    if (agent) return {};
    const text = await recordInterruptedTurn(context, `An API error (${error}) ended the turn.`);
    return { notice: text && `vaultgate: ${text}` };
  });
}
