// The `Repo:` and `Check:` lines of a step's note.
import { clip } from "../base/text.ts";
import { fieldValues } from "../markdown/frontmatter.ts";
import type { Line, Note } from "../markdown/sections.ts";
import type { Part } from "./parts.ts";

const REPO = /^(?:target[ _-])?repo(?:s|\(s\)|sitory|sitories)?$/i;
const CHECK = /^checks?$/i;
const LABELLED =
  /^(?:[-*+]\s+)?[*_]{0,2}([A-Za-z() _-]{1,24}?)[*_]{0,2} ?[:：](?:[*_]{1,2}(?=\s|$))?(.*)$/s;

const ITEM = /^(\s*)(?:[-*+]|\d{1,3}[.)])\s+(.*)$/s;

/** The text of a list item that belongs to the label above it, and is not the next field. */
function itemUnder(labelIndent: number, line: string): string | undefined {
  const [, indent, text] = ITEM.exec(line) ?? [];
  if (!text) return;
  const field = indent.length <= labelIndent
    ? /^[\w *()-]{1,30}:[*_]*(\s|$)/
    : /^[*_]*(done when|repo|check)\w*[*_]*:/i;
  return field.test(text) ? undefined : text;
}

/** What follows a label: the rest of its line, else the list, code span or fenced block under it. */
function valueAt(lines: Line[], at: number, rest: string): string {
  if (rest.trim()) return rest.trim();
  // A label that is no list item has no siblings in the list below it.
  const labelIndent = ITEM.exec(lines[at]?.text ?? "")?.[1].length ?? -1;
  const taken: string[] = [];
  for (let index = at + 1; index < lines.length; index++) {
    const { text, code } = lines[index];
    const item = itemUnder(labelIndent, text);
    if (code && /^\s*(```|~~~)/.test(text)) {
      if (taken.length) break;
    } else if (code) taken.push(text);
    else if (item) taken.push(`${item.trim()},`);
    else if (text.trimStart().startsWith("`")) taken.push(text.trim());
    else if (text.trim() || taken.length) break;
  }
  return taken.join("\n").replace(/,$/, "").trim();
}

/** The values in the latest part that gives any, since a new `## Plan` corrects the old. */
function latest(planned: Part[], label: RegExp): string[] {
  const plans = planned.filter((part) => part.kind === "plan").reverse();
  for (const { heading, lines } of [...plans, ...planned.filter((part) => part.kind !== "plan")]) {
    if (label.test(heading)) {
      return [valueAt(lines, -1, "") || (lines.find((line) => line.text.trim())?.text ?? "")];
    }
    const values = lines.flatMap((line, at) => {
      const match = line.code ? null : LABELLED.exec(line.text.trim());
      return match && label.test(match[1].trim()) ? valueAt(lines, at, match[2]) : [];
    });
    if (values.length) return values;
  }
  return [];
}

export function statedRepos(note: Note, planned: Part[]): string {
  const keys = ["repo", "repos", "repository", "target_repo"];
  return latest(planned, REPO).filter(Boolean).join(", ") ||
    keys.flatMap((key) => fieldValues(note, key)).join(", ");
}

/** The commands in one `Check:`, and any further one whose place among them cannot be told. */
function commandsIn(value: string): { commands: string[]; unclear?: string } {
  const spans = [...value.matchAll(/(?<!`)(`{1,3})(?!`)(.{1,2000}?)\1(?!`)/gs)];
  if (spans[0]?.index !== 0) {
    const isScript = /(\\|\||&&|\b(do|then)|\{)$|<<|^#/m.test(value);
    return { commands: isScript ? [value] : value.split(/,?\n/) };
  }
  const gapBefore = (at: number): string =>
    value.slice(spans[at - 1].index + spans[at - 1][0].length, spans[at].index);
  const end = spans.findIndex((_, at) =>
    at > 0 && !/^[\s,;&+]*(?:(?:and|then|plus)\s+){0,2}$/i.test(gapBefore(at))
  );
  const texts = spans.map((span) => span[2].trim());
  return end < 0 ? { commands: texts } : {
    commands: texts.slice(0, end),
    unclear: texts.slice(end).find((text) => /^\w[\w./-]* \S/.test(text)),
  };
}

/**
 * The command that shows the step to be done, if it has one. Several must all pass. `fault` says
 * why the label cannot be read, since a check that is passed over would never be asked for.
 */
export function statedCheck(planned: Part[]): { check?: string; fault?: string } {
  const values = latest(planned, CHECK);
  const found = values.map(commandsIn);
  const commands = found.flatMap((each) => each.commands).map((text) => text.trim())
    .filter((text) => !/^(none|n\/a|[-—–]|)\.?$/i.test(text));
  const unclear = found.find((each) => each.unclear)?.unclear;
  const fault = unclear
    ? `also names \`${clip(unclear, 80)}\`. Give one command, with any parts joined by &&.`
    : values.includes("")
    ? 'gives no command. Put it in backticks after the label, or write "Check: none".'
    : undefined;
  return { check: commands.join(" && ") || undefined, fault };
}
