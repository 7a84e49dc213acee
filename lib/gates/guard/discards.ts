// A call that may discard the person's work is stopped if no copy can be kept, and otherwise watched.
import { unlessFailed } from "../../base/errors.ts";
import { realTarget } from "../../base/paths.ts";
import type { HookCall } from "../../claude/hook.ts";
import type { ToolCall } from "../../claude/tools.ts";
import { watchCall } from "../../evidence/safety/shell_watch.ts";
import { discardFile } from "../../workspace/sessions.ts";
import { readDestruction } from "./destruction.ts";
import { gateUnkept } from "./unkept.ts";

/** Gives a question if the person must agree to the call first. */
export async function gateDiscards(
  call: HookCall,
  tool: ToolCall<"edit" | "shell">,
): Promise<string | undefined> {
  const { cwd, session } = call.payload;
  const line = tool.kind === "shell" ? tool.command : "";
  // A broken config, or a word that is no path, must not stop an ordinary command.
  const workspace = unlessFailed(() => call.workspace);
  if (!workspace) return;
  const destruction = tool.kind === "edit"
    ? { doomed: [realTarget(tool.path)], discarded: [] }
    : unlessFailed(() => readDestruction(line, cwd, workspace.env.home));
  const ask = destruction && await gateUnkept(call, destruction);
  const file = discardFile(workspace, session, tool.id);
  const words = line.replace(/['"\\]/g, "");
  await unlessFailed(() => watchCall(workspace, file, words, destruction?.doomed ?? []));
  return ask;
}
