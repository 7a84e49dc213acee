// An API error has ended the turn, so Stop does not fire. The user must still learn what is left.
import type { Reply } from "../claude/reply.ts";
import { type HookContext, sessionHook } from "./shared/context.ts";
import { recordInterruptedTurn } from "./shared/unfinished.ts";

async function tellWhatIsLeft(context: HookContext<"StopFailure">): Promise<Reply> {
  // A subagent's failure reaches its orchestrator, which carries on.
  if (context.payload.agent) return {};
  const cause = `An API error (${context.payload.error}) ended the turn.`;
  const text = await recordInterruptedTurn(context, cause);
  return { notice: text && `vaultgate: ${text}` };
}

export const stopFailure = sessionHook(tellWhatIsLeft);
