// The `Repo:`, `Done when:` and `Check:` of a step's note.
import { clip, oneLine, plainSpaces } from "../../base/text.ts";
import { type Line, opensBlock } from "../../markdown/lines.ts";
import type { Note } from "../../markdown/sections.ts";
import { CODE_SPAN, headingWords, plainWords } from "../../markdown/wording.ts";
import type { Part } from "./parts.ts";

const REPO = /^(?:target[ _-])?repo(?:s|\(s\)|sitory|sitories)?$/i;
const CHECK = /^checks?$/i;
const DONE = /^done when$/i;
const LABELLED =
  /^(?:[-*+]\s+)?[*_]{0,2}([A-Za-z() _-]{1,24}?)[*_]{0,2} ?[:：](?:[*_]{1,2}(?=\s|$))?(.*)$/s;

const ITEM = /^(\s*)(?:[-*+]|\d{1,3}[.)])\s+(.*)$/s;

/** A field's label inside a line. It has a capital there, unlike "and then check: ..." in prose. */
const JOINED_LABEL =
  /(?<=\S) (?=[*_]{0,2}(?:(?:Target [Rr]|R)epo(?:s|sitory|sitories)?|Done [Ww]hen|Checks?|REPO|CHECK)[*_]{0,2}[:：])/g;
/** What may follow a repo or a bare command in a joined line: any other label. */
const OTHER_LABEL = /(?<=\S) (?=[*_]{0,2}[A-Z][a-z]+(?: [a-z]+){0,2}[*_]{0,2}:[*_]{0,2}(?: |$))/;
/** The width that formatters wrap at. */
const WRAP = 80;

/** The label that opens a line. */
function labelOf(text: string): string {
  return LABELLED.exec(text.trim())?.[1].trim() ?? "";
}

/** Whether `next` is the rest of `line`. A bare value goes on only where a wrap would have broken it. */
function isContinuation(field: string, line: string, next: Line): boolean {
  const text = next.text.trim();
  if (opensBlock(next) || !field.trim() || /^#/.test(field)) return false;
  if (field.replace(CODE_SPAN, "").includes("`")) return true;
  const label = labelOf(text);
  if ([REPO, CHECK, DONE].some((each) => each.test(label))) return false;
  const word = /^(?:`[^`]*`|\S)+/.exec(text)![0];
  const wasFull = line.trimEnd().length + 1 + word.length > WRAP;
  const isWrapped = wasFull && (line.trimEnd().length <= WRAP || !line.trim().includes(" "));
  return isWrapped || /(?:,|\bDone)$/.test(line.trimEnd()) || (DONE.test(labelOf(field)) && !label);
}

/** A line in pieces, one for each field that it holds. A label in code or quotation marks is none. */
function splitAtLabels(text: string): string[] {
  const blank = (span: string): string => "x".repeat(span.length);
  const prose = text.replace(CODE_SPAN, blank).replace(/"[^"]{0,200}"/g, blank);
  const isBullet = (at: number): boolean =>
    at < 40 && /^\s*(?:[-*+]|\d+[.)]|#+)?$|^\s*>|\b[Tt]arget$/.test(text.slice(0, at));
  const starts = [
    0,
    ...[...prose.matchAll(JOINED_LABEL)].map(({ index }) => index)
      .filter((at) => !isBullet(at)),
  ];
  return starts.flatMap((start, at) => {
    const piece = text.slice(start, starts[at + 1]);
    const label = labelOf(piece);
    const value = start + piece.search(/[:：]/) + 1;
    const other = prose.slice(value, starts[at + 1]).search(OTHER_LABEL);
    const isCut = other >= 0 && (REPO.test(label) || CHECK.test(label));
    return isCut
      ? [text.slice(start, value + other), text.slice(value + other, starts[at + 1])]
      : [piece];
  });
}

/** The lines with each field on one of its own, however a formatter has joined or wrapped them. */
function fieldLines(lines: Line[]): Line[] {
  const result: Line[] = [];
  lines.forEach((line, at) => {
    const last = result.at(-1);
    const joins = last && !last.code && last.text.length < 4000 &&
      isContinuation(last.text, lines[at - 1].text, line);
    const text = joins ? `${result.pop()!.text} ${line.text.trim()}` : line.text;
    const isProse = !line.code && !/^\s*(?:[>|]|<!--)/.test(text);
    for (const piece of isProse ? splitAtLabels(text) : [text]) {
      result.push({ ...line, text: piece });
    }
  });
  return result;
}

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
function latestValues(planned: Part[], label: RegExp): string[] {
  const plans = planned.filter((part) => part.kind === "plan").reverse();
  for (const part of [...plans, ...planned.filter((part) => part.kind !== "plan")]) {
    const lines = fieldLines(
      part.lines.map((line) => line.code ? line : { ...line, text: plainSpaces(line.text) }),
    );
    if (label.test(headingWords(part.heading))) {
      return [valueAt(lines, -1, "") || (lines.find((line) => line.text.trim())?.text ?? "")];
    }
    const values = lines.flatMap((line, at) => {
      const match = line.code ? null : LABELLED.exec(line.text.trim());
      if (!match || !label.test(match[1].trim())) return [];
      // Outside backticks, a formatter escapes what could be emphasis.
      const rest = match[2].includes("`") ? match[2] : match[2].replace(/\\([*_])/g, "$1");
      return valueAt(lines, at, rest);
    });
    if (values.length) return values;
  }
  return [];
}

export async function statedRepos(note: Note, planned: Part[]): Promise<string> {
  const stated = plainWords(latestValues(planned, REPO).filter(Boolean).join(", "));
  if (stated || !note.frontmatter.some(({ text }) => /repo/i.test(text))) return stated;
  const { fieldValues } = await import("../../markdown/frontmatter.ts");
  return ["repo", "repos", "repository", "target_repo"].flatMap((key) => fieldValues(note, key))
    .join(", ");
}

export function statedDoneWhen(planned: Part[]): string {
  return oneLine(latestValues(planned, DONE).join(" "));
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
export function statedCheck(planned: Part[]): { check?: string; noCheck: boolean; fault?: string } {
  const values = latestValues(planned, CHECK);
  const found = values.map(commandsIn);
  const stated = found.flatMap((each) => each.commands).map((text) => text.trim()).filter(Boolean);
  const commands = stated.filter((text) =>
    !/^[*_]*(?:none|n\/a|[-—–])[*_]*(?:\.?$|[.,;:] | [(—–-])/i.test(text)
  );
  const unclear = found.find((each) => each.unclear)?.unclear;
  const fault = unclear
    ? `also names \`${clip(unclear, 80)}\`. Give one command, with any parts joined by &&.`
    : values.includes("")
    ? 'gives no command. Put it in backticks after the label, or write "Check: none".'
    : undefined;
  const noCheck = stated.length > 0 && !commands.length;
  return { check: commands.join(" && ") || undefined, noCheck, fault };
}

function checkField(check: string): string {
  if (/^none$/i.test(check)) return "Check: none";
  if (check.includes("\n")) return `Check:\n\n\`\`\`sh\n${check}\n\`\`\``;
  return check.includes("`") ? `Check: \`\` ${check} \`\`` : `Check: \`${check}\``;
}

/** The body of a step's `## Plan`. Each field is a paragraph, which no formatter joins to another. */
export function stepFields(
  { repos, doneWhen, check }: { repos: string[]; doneWhen?: string; check?: string },
): string {
  return [
    `Repo: ${repos.join(", ")}`.trimEnd(),
    doneWhen && `Done when: ${doneWhen}`,
    check && checkField(check),
  ].filter(Boolean).join("\n\n");
}
