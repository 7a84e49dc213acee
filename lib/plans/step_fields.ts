// The `Repo:` and `Check:` lines of a step's note.
import { fieldValues } from "../vault/fields.ts";
import type { Line, Note } from "../vault/sections.ts";
import type { Part } from "./parts.ts";

const REPO = /^(?:target[ _-])?repo(?:s|\(s\)|sitory|sitories)?$/i;
const CHECK = /^check$/i;
const LABELLED =
  /^(?:[-*+]\s+)?[*_]{0,2}([A-Za-z() _-]{1,24}?)[*_]{0,2} ?[:：](?:[*_]{1,2}(?=\s|$))?(.*)$/s;

/** What follows a label: the rest of its line, else the list or the fenced block under it. */
function valueAt(lines: Line[], at: number, rest: string): string {
  if (rest.trim()) return rest.trim();
  const taken: string[] = [];
  for (let index = at + 1; index < lines.length; index++) {
    const { text, code } = lines[index];
    if (code && /^\s*(```|~~~)/.test(text)) {
      if (taken.length) break;
    } else if (code) taken.push(text);
    else if (/^\s*[-*+]\s[^:]+$/.test(text)) taken.push(`${text.trim().slice(2)},`);
    else if (text.trim() || taken.length) break;
  }
  return taken.join("\n").replace(/,$/, "").trim();
}

/** The value in the latest part that gives one, since a new `## Plan` corrects the old. */
function latest(planned: Part[], label: RegExp): string | undefined {
  const plans = planned.filter((part) => part.kind === "plan").reverse();
  for (const { heading, lines } of [...plans, ...planned.filter((part) => part.kind !== "plan")]) {
    if (label.test(heading)) {
      return valueAt(lines, -1, "") || lines.find((line) => line.text.trim())?.text;
    }
    for (const [at, line] of lines.entries()) {
      const match = line.code ? null : LABELLED.exec(line.text.trim());
      if (match && label.test(match[1].trim())) return valueAt(lines, at, match[2]);
    }
  }
}

export function statedRepos(note: Note, planned: Part[]): string {
  return latest(planned, REPO) ||
    ["repo", "repos", "repository", "target_repo"].flatMap((key) => fieldValues(note, key)).join(
      ", ",
    );
}

/** The command that shows the step to be done, if it has one. */
export function statedCheck(planned: Part[]): string | undefined {
  const value = latest(planned, CHECK) ?? "";
  const command = (/^(`{1,3})(.+?)\1(?!`)/s.exec(value)?.[2] ?? value).trim();
  return /^(none|n\/a|[-—–]|)\.?$/i.test(command) ? undefined : command;
}
