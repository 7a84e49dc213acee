// UserPromptSubmit: the one note that a person's prompt is clearly about. Looking also brings the
// index up to date, so that the turn's reads find notes that were pulled or written by hand.
import { warnOnFailure } from "../base/errors.ts";
import { isFolder } from "../base/read.ts";
import type { HookCall } from "../claude/hook.ts";
import { isMachinePrompt } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import { memoryFolder } from "../knowledge/records/layout.ts";
import { offeredFile, pushesNotes } from "./shared/file_notes.ts";

export async function promptMemory(call: HookCall<"UserPromptSubmit">): Promise<Reply> {
  if (isMachinePrompt(call.payload.prompt)) return {};
  const { workspace, payload } = call;
  const root = memoryFolder(workspace);
  if (!pushesNotes(call) || !isFolder(root)) return {};
  const context = await warnOnFailure(workspace.env, "Cannot look for a note.", async () => {
    const { strongMatch } = await import("../knowledge/search/strong_match.ts");
    const path = await strongMatch(workspace, root, payload.prompt);
    if (!path) return;
    const { offer } = await import("./shared/offers.ts");
    const which = "a note that may bear on this";
    return offer(workspace, offeredFile(call), { which, paths: [path] });
  });
  return { context };
}
