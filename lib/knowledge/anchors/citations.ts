// A note's anchors, and the files that it cites.
import { decodePercents, normalized } from "../../base/text.ts";
import type { Line } from "../../markdown/lines.ts";
import type { Note, Section } from "../../markdown/sections.ts";

export interface Anchor {
  repo: string;
  /** As written. It is used only if it is 7 to 40 hex digits. */
  commit: string;
  /** Whether the note's line numbers count uncommitted edits, and so are not the commit's. */
  dirty?: boolean;
  /** A folder of the repo that the note's paths may start from. */
  from?: string;
}

export interface StatedAnchor extends Anchor {
  line: Line;
}

export type LineRange = [first: number, last: number];

/** A code span read as a path. It cites a file only if the repo has, or had, that file. */
export interface Citation {
  /** The span's text. */
  text: string;
  repo?: string;
  path: string;
  lines?: LineRange[];
}

export interface CitingSection {
  heading: string;
  citations: Citation[];
}

const MAX_SPAN_LENGTH = 500;
const RANGE = /(\d{1,9})(?:[-–]L?(\d{1,9}))?/g;
const RANGES = new RegExp(
  `(?<=(?::L?|#L))${RANGE.source}(?:, ?L?${RANGE.source}){0,20}(?=(?::\\d{1,9})?$)`,
);

/** `<repo>@<sha>`, then `dirty` and `from <folder>` where they apply. */
export function formatAnchor({ repo, commit, dirty, from }: Anchor): string {
  const folder = from?.replace(
    /[ \t,`*"'[\]@#%]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16).padStart(2, "0")}`,
  );
  return `${repo}@${commit}${dirty ? " dirty" : ""}${folder ? ` from ${folder}` : ""}`;
}

function anchorsOn(line: Line, value: string): StatedAnchor[] {
  return value.replace(/[`*"'[\]]/g, "").split(",").flatMap((item) => {
    const at = item.lastIndexOf("@");
    if (at <= 0) return [];
    const rest = item.slice(at + 1);
    const [, commit, dirty, folder] = /^\s*(\S*)( dirty\b)?(?: from ([^ \t]+))?/.exec(rest)!;
    const from = folder && decodePercents(folder);
    return { repo: item.slice(0, at).trim(), commit, dirty: Boolean(dirty), from, line };
  });
}

/** `anchor: <repo>@<sha>`, in frontmatter or on a line of its own. There may be several, or a list. */
export function anchorsOf({ frontmatter, sections }: Note): StatedAnchor[] {
  let inList = false;
  return [...frontmatter, ...sections.flatMap(({ lines }) => lines)].flatMap((line) => {
    const value = line.code
      ? undefined
      : /^\s{0,3}(?:[-*] )?[*`]{0,2}anchors?\*{0,2}::?(.*)$/i.exec(line.text)?.[1];
    const item = inList ? /^\s*- (.*)$/.exec(line.text)?.[1] : undefined;
    inList = value?.trim() === "" || item !== undefined;
    return anchorsOn(line, value ?? item ?? "");
  });
}

/** `isRepo` tells `api:src/a.ts` from a path that has a colon. */
function parseCitation(text: string, isRepo: (name: string) => boolean): Citation {
  const ranges = RANGES.exec(text);
  const whole = normalized(ranges ? text.slice(0, ranges.index).replace(/(?::L?|#L)$/, "") : text);
  const colon = whole.indexOf(":");
  const repo = colon > 0 && isRepo(whole.slice(0, colon)) ? whole.slice(0, colon) : undefined;
  const lines = ranges?.[0].matchAll(RANGE).toArray()
    .map((
      [, first, last = first],
    ): LineRange => [Math.min(+first, +last), Math.max(+first, +last)]);
  return { text, repo, path: whole.slice(repo ? colon + 1 : 0).replace(/^\.\//, ""), lines };
}

/** A citation's text with other line ranges, one for each that it has. */
export function withLines({ text }: Citation, lines: LineRange[]): string {
  let at = 0;
  return text.replace(RANGES, (ranges) =>
    ranges.replace(RANGE, (range) => {
      const [first, last] = lines[at++];
      return first === last ? `${first}` : `${first}${/\D+/.exec(range)?.[0] ?? "-"}${last}`;
    }));
}

/** One unpaired backtick turns the spans after it inside out, so what looks like a path counts too. */
function spansIn(paragraph: string): string[] {
  const looksLikePath = (text: string): boolean => !/\s/.test(text) && /\w[./]|[./]\w/.test(text);
  return paragraph.split(/`+/).slice(1, -1)
    .filter((piece, at) => at % 2 === 0 || looksLikePath(piece));
}

/** Each different span outside fenced code. One that wraps is given with a space there, and with none. */
function codeSpans({ heading, lines }: Section): string[] {
  const paragraphs: string[][] = [[heading], []];
  for (const { text, code } of lines) {
    const content = code ? "" : text.replace(/^[\s>]+/, "").trimEnd();
    if (!content || /^(?:[-*+] |\d+[.)] |\|)/.test(content)) paragraphs.push([]);
    if (content) paragraphs.at(-1)!.push(content);
  }
  const spans = paragraphs.flatMap((paragraph) => spansIn(paragraph.join("\n")))
    .filter((span) => span.length <= MAX_SPAN_LENGTH && !span.includes("\0"))
    .flatMap((span) => [" ", ""].map((joint) => span.replaceAll("\n", joint).trim()));
  return [...new Set(spans)].filter(Boolean);
}

/** The non-empty sections, each with the citations in its heading and text. */
export function citingSections(note: Note, isRepo: (name: string) => boolean): CitingSection[] {
  return note.sections.flatMap((section) => {
    const citations = codeSpans(section).map((span) => parseCitation(span, isRepo));
    const hasContent = citations.length || section.lines.some(({ text }) => text.trim());
    return hasContent ? { heading: section.heading, citations } : [];
  });
}

/** Whether a cited path is the file, or a folder that holds it. */
export function cites(cited: string, file: string): boolean {
  return file === cited || file.startsWith(cited.endsWith("/") ? cited : `${cited}/`);
}

/** A quick test, to spare most notes the parsing. */
export function mayBeAnchored(text: string): boolean {
  return text.includes("@") && /anchor/i.test(text);
}
