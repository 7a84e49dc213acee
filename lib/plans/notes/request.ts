// The person's own words in a master plan: under `## Request`, and under each revision.
import { fold, splitLines } from "../../base/text.ts";
import { quote } from "../../markdown/sections.ts";
import type { Part } from "./parts.ts";

export const REQUEST = "Request";
/** What a reviewer is shown, in characters. */
const SHOWN_LENGTH = 4000;
const CUT = " […] ";

/** At most `length` characters. The middle goes, since a request opens with its aim and ends with its last word. */
export function shortenMiddle(text: string, length: number): string {
  if (text.length <= length) return text;
  const head = Math.floor((length - CUT.length) / 3);
  return (text.slice(0, head) + CUT + text.slice(head + CUT.length - length)).toWellFormed();
}

/** Text as a quotation in which no link names a step, and no comment hides what follows. */
export function inertQuote(text: string): string {
  const escaped = splitLines(text).join("\n").replace(/[^\P{Cc}\n\t]/gu, "")
    .replace(/(?<=\[)\[|(?<=\])\(|(?<=%)%|(?<=<)!/g, "\\$&");
  return quote(escaped);
}

function asTyped(line: string): string {
  return line.replace(/^> ?/, "").replace(
    /(?<=\[)\\(?=\[)|(?<=\])\\(?=\()|(?<=%)\\(?=%)|(?<=<)\\(?=!)/g,
    "",
  );
}

/** The body of a request's section: a quotation for each prompt. */
export function requestText(prompts: string[]): string {
  return prompts.map(inertQuote).join("\n\n");
}

function wordsIn({ kind, heading, lines }: Part): string {
  const texts = lines.map(({ text }) => text);
  const start = texts.findIndex((text) => fold(text) === fold(`### ${REQUEST}`));
  const own = fold(heading) === fold(REQUEST)
    ? texts
    : kind === "revision" && start >= 0
    ? texts.slice(start + 1).filter((text) => /^(>|$)/.test(text))
    : [];
  const words = own.map(asTyped).join("\n").replace(/\n{3,}/g, "\n\n").trim();
  return words && kind === "revision" ? `(Later, for ${heading}:)\n${words}` : words;
}

/** The whole request as it was typed, oldest first. */
export function requestOf({ master }: { master: { parts: Part[] } }): string {
  return shortenMiddle(master.parts.map(wordsIn).filter(Boolean).join("\n\n"), SHOWN_LENGTH);
}
