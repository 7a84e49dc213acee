// Writes links and code spans, whatever the text in them.
import { oneLine } from "../base/text.ts";

/** A link to the note at `path`, from the vault and without `.md`. */
export function noteLink(path: string, label: string): string {
  return `[[${path}|${oneLine(label.replace(/[[\]|]|%%|<!/g, " "))}]]`;
}

export function codeSpan(text: string): string {
  const line = oneLine(text);
  const longest = (line.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  const fence = "`".repeat(longest + 1);
  return longest ? `${fence} ${line} ${fence}` : fence + line + fence;
}
