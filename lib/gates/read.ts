// PostToolUse on Read. It runs after every read, so it loads more only for a note, a cited file
// or a part of a packet's diff.
import { unlessFailed } from "../base/errors.ts";
import { isWithin, realTarget } from "../base/paths.ts";
import type { HookCall } from "../claude/hook.ts";
import type { Reply } from "../claude/reply.ts";
import { notesOnFile } from "./shared/file_notes.ts";

export async function read(call: HookCall<"PostToolUse">): Promise<Reply> {
  const { payload } = call;
  if (payload.tool.kind !== "read") return {};
  const { path } = payload.tool;
  const isMarkdown = /\.md$/i.test(path);
  // Other hooks report a broken config, and a warning after every read would bury that.
  const workspace = isMarkdown ? call.workspace : unlessFailed(() => call.workspace);
  if (!workspace) return {};
  if (path.endsWith(".diff") && payload.agent && payload.shown) {
    const { packetsFolder, recordRead } = await import("../evidence/packets/reading.ts");
    const real = realTarget(path);
    if (isWithin(packetsFolder(workspace), real)) recordRead(real, payload.agent.id, payload.shown);
  }
  const advice = isMarkdown &&
    await (await import("./shared/note_read.ts")).noteAdvice(call, path);
  return { context: [advice, await notesOnFile(call, path)].filter(Boolean).join("\n") };
}
