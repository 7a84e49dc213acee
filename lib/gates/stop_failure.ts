// An API error has ended the turn, so Stop does not fire. The user must still learn what is left.
import { oneLine } from "../base/text.ts";
import type { Reply } from "../claude/reply.ts";
import { journal } from "../knowledge/memory/journal.ts";
import { isOpen } from "../plans/state.ts";
import { attachedStates } from "../plans/store.ts";
import { type HookContext, sessionHook } from "./shared/context.ts";
import { unfinished } from "./shared/unfinished.ts";

async function tellWhatIsLeft(
  { workspace, session, payload }: HookContext<"StopFailure">,
): Promise<Reply> {
  // A subagent's failure reaches its orchestrator, which carries on.
  if (payload.agent) return {};
  const open = (await attachedStates(workspace, session)).filter(isOpen);
  if (!open.length) return {};
  const text = oneLine(
    `An API error (${payload.error}) ended the turn. ${
      open.map((state) => unfinished(state, [])).join(" | ")
    }`,
  );
  await journal(workspace, { text, title: `Work on ${open[0].plan.id}` });
  return { notice: `vaultgate: ${text}` };
}

export const stopFailure = sessionHook(tellWhatIsLeft);
