// What an edit tool is about to do.
import { isObject, type JsonObject } from "../vault/json.ts";
import { absolute } from "../vault/paths.ts";
import { splitLines } from "../vault/text.ts";
import { asText, type Payload } from "./payload.ts";

export const EDIT_TOOLS = ["Write", "Edit", "MultiEdit", "NotebookEdit"];

/** The path that the tool names. Its symlinks are not resolved. */
export function editedPath({ tool_input, cwd }: Payload): string | undefined {
  const path = asText(tool_input.file_path) || asText(tool_input.notebook_path);
  return path ? absolute(cwd, path) : undefined;
}

/** Text without a BOM and with plain line feeds, as the edit tools see it. */
export function plainText(text: string): string {
  return splitLines(text.replace(/^\uFEFF/, "")).join("\n");
}

function replaced(text: string | undefined, edit: JsonObject): string | undefined {
  const before = plainText(asText(edit.old_string));
  const after = plainText(asText(edit.new_string));
  if (text === undefined) return;
  if (!before) return after;
  if (!text.includes(before)) return;
  return edit.replace_all
    ? text.replaceAll(before, () => after)
    : text.replace(before, () => after);
}

/** The plain text that the file would hold afterwards, or `undefined` when that cannot be told. */
export function editedText(
  { tool_name, tool_input }: Payload,
  current: string,
): string | undefined {
  if (tool_name === "Write") return plainText(asText(tool_input.content));
  if (tool_name === "Edit") return replaced(plainText(current), tool_input);
  if (!Array.isArray(tool_input.edits)) return;
  return tool_input.edits.filter(isObject).reduce<string | undefined>(replaced, plainText(current));
}
