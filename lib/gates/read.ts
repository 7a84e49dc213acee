// PostToolUse on Read. It runs after every read, so it loads more only for a note or a cited file.
import { unlessFailed } from "../base/errors.ts";
import type { Payload } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { notesOnFile } from "./shared/file_touch.ts";

export async function read(payload: Payload<"PostToolUse">, open: () => Workspace): Promise<Reply> {
  if (payload.tool.kind !== "read") return {};
  const { path } = payload.tool;
  const isMarkdown = /\.md$/i.test(path);
  // Other hooks report a broken config, and a warning after every read would bury that.
  const workspace = isMarkdown ? open() : unlessFailed(open);
  if (!workspace) return {};
  const advice = isMarkdown &&
    await (await import("./shared/note_read.ts")).noteAdvice(workspace, payload, path);
  return {
    context: [advice, await notesOnFile(workspace, payload, path)].filter(Boolean).join("\n"),
  };
}
