// The code spans in Markdown text. Where backticks do not pair up, it errs towards too many.
import type { Line } from "../../markdown/lines.ts";

const MAX_LENGTH = 500;

function spansIn(paragraph: string): string[] {
  const runs = [...paragraph.matchAll(/`+/g)]
    .map(({ 0: { length }, index }) => ({ length, index }));
  const between = (open: number, close: number): string =>
    paragraph.slice(runs[open].index + runs[open].length, runs[close].index);
  // As in CommonMark, a span ends at the next run of the same length.
  const closers = new Array<number | undefined>(runs.length).fill(undefined);
  const next = new Map<number, number>();
  for (let at = runs.length - 1; at >= 0; at--) {
    closers[at] = next.get(runs[at].length);
    next.set(runs[at].length, at);
  }
  const spans: string[] = [];
  for (let at = 0, closed = -1; at < runs.length - 1; at++) {
    const close = at > closed ? closers[at] : undefined;
    if (close !== undefined) spans.push(between(at, closed = close));
    // One unpaired backtick turns the spans after it inside out, so what looks like a path counts too.
    const piece = between(at, at + 1);
    if (close !== at + 1 && /^\S*$/.test(piece) && /\w[./]|[./]\w/.test(piece)) spans.push(piece);
  }
  return spans;
}

/** Each different span outside fenced code. One that wraps is given with a space there, and with none. */
export function codeSpans(lines: Pick<Line, "text" | "code">[]): string[] {
  const paragraphs: string[][] = [[]];
  for (const { text, code } of lines) {
    const content = code ? "" : text.replace(/^[\s>]+/, "").trimEnd();
    if (!content || /^(?:[-*+] |\d+[.)] |\|)/.test(content)) paragraphs.push([]);
    if (content) paragraphs.at(-1)!.push(content);
  }
  const spans = paragraphs.flatMap((paragraph) => spansIn(paragraph.join("\n")))
    .filter((span) => span.length <= MAX_LENGTH && !span.includes("\0"))
    .flatMap((span) => [" ", ""].map((joint) => span.replaceAll("\n", joint).trim()));
  return [...new Set(spans)].filter(Boolean);
}
