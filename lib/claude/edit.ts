// What an edit tool is about to do.
import { asText, type JsonObject, objectsIn } from "../base/json.ts";
import { splitLines } from "../base/text.ts";
import type { ToolCall } from "./tools.ts";

/** Text without a BOM and with plain line feeds, as the edit tools see it. */
export function plainText(text: string): string {
  return splitLines(text.replace(/^\uFEFF/, "")).join("\n");
}

function applyEdit(text: string | undefined, edit: JsonObject): string | undefined {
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
  { name, input }: Pick<ToolCall<"edit">, "name" | "input">,
  current: string,
): string | undefined {
  if (name === "Write") return plainText(asText(input.content));
  const edits = name === "Edit" ? [input] : objectsIn(input.edits);
  return edits.length ? edits.reduce<string | undefined>(applyEdit, plainText(current)) : undefined;
}

/** The lines of `after` that `before` lacks. */
export function addedText(before: string, after: string): string {
  const known = new Set(splitLines(before));
  return splitLines(after).filter((line) => !known.has(line)).join("\n");
}
