// Keeps what vaultgate writes in a code repo as `deno fmt` and prettier would leave it. Plain Markdown
// goes in as it is. Anything else stands between comments that tell both to pass over it, because rewriting a
// person's or an agent's text could change what it says. Obsidian does not show the comments.
import { needsMarks } from "../base/environment.ts";
import { lineEnding, splitLines } from "../base/text.ts";
import { type Line, markCode, replaceLines } from "./lines.ts";
import { isAligned } from "./table.ts";

export const IGNORE_START = ["<!-- prettier-ignore-start -->", "<!-- deno-fmt-ignore-start -->"];
export const IGNORE_END = ["<!-- deno-fmt-ignore-end -->", "<!-- prettier-ignore-end -->"];

export function isFormatterMark({ text, code }: Line): boolean {
  return !code && (IGNORE_START.includes(text) || IGNORE_END.includes(text));
}

const LINE_WIDTH = 80;
const SPAN =
  /(?<![^ (])(?:`[\w./-](?:[\w ./:=@-]*[\w./-])?`|\*\*\w(?:[A-Za-z ]*[A-Za-z])?\*\*)(?![^ .,:;)])/g;
const LINK = /\[(?:\[[\w./-]+(?:\|[\w./-]+)?\]|[a-z]+(?: [a-z]+)+)\](?![(:[])/g;
const PLAIN = /^(?!\d+[.)]( |$))[A-Za-z0-9À-ſ][A-Za-z0-9À-ſ ,.:;!?'"()/@%=+—–…-]*$/;

/** Whether neither formatter would touch the text of a line. In doubt, it says no. */
function isPlainText(text: string): boolean {
  const words = text.replace(/(?<=[A-Za-z0-9])_(?=[A-Za-z0-9])/g, "x");
  const rest = words.replace(SPAN, (span) => span.includes("_") ? span : "x")
    .replace(LINK, (link) => link.includes("_") ? link : "x");
  return PLAIN.test(rest) && !/ {2}| $/.test(text);
}

type BlockKind = "list" | "other";

/** What a run of lines is, if neither formatter would touch it. */
function plainBlock(lines: Line[]): BlockKind | undefined {
  const texts = lines.map(({ text }) => text);
  const [first] = texts;
  const fits = (line: string, mark: RegExp): boolean =>
    line.length <= LINE_WIDTH && mark.test(line) && isPlainText(line.replace(mark, ""));
  if (lines.some(({ code }) => code)) return;
  if (texts.every((line) => fits(line, /^- (?:\[[ x]\] )?/))) return "list";
  const heading = /^#{1,6} (?:\[[\w:-]+\] )?(.*)$/.exec(first)?.[1].replaceAll(" | ", " ");
  const isLine = texts.length === 1 &&
    (fits(first, /^/) || isPlainText(heading ?? "") || /^<!-- [^<>]* -->$/.test(first));
  const isQuote = texts.length % 2 === 1 &&
    texts.every((line, at) => at % 2 ? line === ">" : fits(line, /^> /));
  const isTable = isAligned(lines) &&
    texts.every((line, at) =>
      at === 1 || line.slice(1, -1).split("|").every((cell) => isPlainText(cell.trim()))
    );
  return isLine || isQuote || isTable ? "other" : undefined;
}

/** The runs of lines between blank ones. What is indented stays with what is above it. */
function blocksOf(lines: Line[]): Line[][] {
  const blocks: Line[][] = [];
  let gap: Line[] = [];
  for (const line of lines) {
    if (!line.code && !line.text.trim()) {
      gap.push(line);
      continue;
    }
    const isOpening = gap.length === 1 && !gap[0].text && /^\S/.test(line.text);
    if (isOpening || !blocks.length) blocks.push([line]);
    else for (const each of [...gap, line]) blocks[blocks.length - 1].push(each);
    gap = [];
  }
  return blocks;
}

/** The text without the comments that `protectFromFormatters` adds. */
export function withoutMarks(text: string): string {
  if (!text.includes("-ignore-")) return text;
  const { lines } = markCode(splitLines(text));
  const removed = new Map<number, null>();
  for (const { text, index } of lines.filter(isFormatterMark)) {
    removed.set(index, null);
    const gap = text === IGNORE_START[1] ? index + 1 : text === IGNORE_END[0] ? index - 1 : -1;
    if (lines[gap]?.text === "") removed.set(gap, null);
  }
  return replaceLines(text, removed);
}

/** Markdown without frontmatter, with marks around whatever a formatter might rewrite. */
export function protectFromFormatters(markdown: string, isNeeded = needsMarks()): string {
  if (!isNeeded) return markdown;
  const text = withoutMarks(markdown);
  const { lines, openFence } = markCode(splitLines(text.trimEnd()));
  const blocks = blocksOf(lines);
  const kinds = blocks.map(plainBlock);
  // A list takes in the list next to it, so marks never go between two.
  const isItem = (at: number): boolean => /^(?:[-*+]|\d+[.)])\s/.test(blocks[at]?.[0].text ?? "");
  const risky = blocks.filter((_, at) =>
    !kinds[at] || (kinds[at] === "list" && (isItem(at - 1) || isItem(at + 1)))
  );
  if (!risky.length) return text;
  const eol = lineEnding(text);
  const all = splitLines(text);
  const first = risky[0][0].index;
  const last = risky.at(-1)!.at(-1)!.index;
  const changes = new Map([[first, [...IGNORE_START, "", all[first]].join(eol)]]);
  // A fence that a list item opens must be closed inside that item.
  const inItem = /^\s*[-*+\d]/.test(
    lines[lines.findLastIndex(({ code }) => !code) + 1]?.text ?? "",
  );
  const closing = openFence ? [(inItem ? "    " : "") + openFence] : [];
  const end = [changes.get(last) ?? all[last], ...closing, "", ...IGNORE_END];
  return replaceLines(text, changes.set(last, end.join(eol)));
}

/** Puts list items below the line at `at`. Their list gains marks if they need them. */
export function insertItems(text: string, at: number, items: string[]): string {
  const all = splitLines(text);
  const above = all.slice(0, at + 1);
  const isListed = (line: string): boolean => /^(?:\s|[-*+]\s|\d+[.)]\s|$)/.test(line);
  const inList = isListed(all[at]);
  const added = [...inList || !/^#/.test(all[at]) ? [] : [""], ...items];
  const isMarked = above.lastIndexOf(IGNORE_START[0]) > above.lastIndexOf(IGNORE_END[1]);
  // A person's own kind of bullet is no reason for marks.
  const plain = items.map((item) => item.replace(/^\s*(?:[*+•]|\d+[.)]) /, "- ")).join("\n");
  const eol = lineEnding(text);
  if (isMarked || protectFromFormatters(plain) === plain) {
    return replaceLines(text, new Map([[at, [all[at], ...added].join(eol)]]));
  }
  const ending = ["", ...IGNORE_END, ...all[at + 1]?.trim() ? [""] : []];
  const before = above.findLastIndex((line) => !isListed(line));
  const start = above.findIndex((line, index) => index > before && line.trim() !== "");
  if (start < 0) {
    const lines = [all[at], "", ...IGNORE_START, "", ...items, ...ending];
    return replaceLines(text, new Map([[at, lines.join(eol)]]));
  }
  const opening = [...all[start - 1]?.trim() ? [""] : [], ...IGNORE_START, "", all[start]];
  const changes = new Map([[start, opening.join(eol)]]);
  return replaceLines(
    text,
    changes.set(at, [changes.get(at) ?? all[at], ...added, ...ending].join(eol)),
  );
}
