// The person's own words in a master plan: under `## Request`, and under each revision.
import { fold, shortenMiddle, splitLines } from "../../base/text.ts";
import { quote } from "../../markdown/sections.ts";
import type { Part } from "./parts.ts";

export const REQUEST = "Request";
/** What a reviewer is shown, in characters. */
const SHOWN_LENGTH = 4000;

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
