// UserPromptSubmit: the one note that a person's prompt is clearly about. Looking also brings the
// index up to date, so that the turn's reads find notes that were pulled or written by hand.
import { warnOnFailure } from "../base/errors.ts";
import { isFolder } from "../base/read.ts";
import { isMachinePrompt, type Payload } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import { memoryFolder } from "../knowledge/records/layout.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { pushesNotes } from "./shared/offered.ts";

export async function promptMemory(
  payload: Payload<"UserPromptSubmit">,
  open: () => Workspace,
): Promise<Reply> {
  if (isMachinePrompt(payload.prompt)) return {};
  const workspace = open();
  const root = memoryFolder(workspace);
  if (!pushesNotes(workspace) || !isFolder(root)) return {};
  const context = await warnOnFailure(workspace.env, "Cannot look for a note.", async () => {
    const { strongMatch } = await import("../knowledge/search/strong_match.ts");
    const path = await strongMatch(workspace, root, payload.prompt);
    if (!path) return;
    const { offer } = await import("./shared/offers.ts");
    return offer(workspace, payload, { which: "a note that may bear on this", paths: [path] });
  });
  return { context };
}
