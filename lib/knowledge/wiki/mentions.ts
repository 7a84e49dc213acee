// Finds the titles and aliases of many pages in one pass over a page's words.
import { fold } from "../../base/text.ts";
import { type Page, proseOf } from "./page.ts";

/** This bounds the work done at each word. Nobody repeats a longer title word for word. */
const LONGEST_NAME = 32;
/** Scripts in which spaces do not mark off words. */
const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}";
/** Punctuation is a token too, so a name cannot span two sentences. `C++` is not `C`. */
const TOKEN = new RegExp(
  `[[\\p{L}\\p{N}\\p{M}]--[${UNSPACED}]]+(?:_+[\\p{L}\\p{N}]+)*(?:\\+\\+|#)?|[^\\s*_\\-]`,
  "gv",
);
const NOT_PROSE = /\[\[[^[\]]*\]\]|\]\([^()]*\)|:\/\/\S+/g;

/** The paths of the pages that have each name, by its words. Each start of a name is a key too. */
type NameIndex = Map<string, string[]>;

function tokensOf(text: string): string[] {
  return fold(text).replaceAll("’", "'").match(TOKEN) ?? [];
}

export function nameIndex(pages: Page[]): NameIndex {
  const index: NameIndex = new Map();
  for (const { path, title, aliases } of pages) {
    for (const name of [title, ...aliases].filter((each) => /[\p{L}\p{N}]/u.test(each))) {
      const tokens = tokensOf(name);
      if (tokens.length > LONGEST_NAME) continue;
      for (let end = 1; end < tokens.length; end++) {
        index.getOrInsert(tokens.slice(0, end).join(" "), []);
      }
      index.getOrInsert(tokens.join(" "), []).push(path);
    }
  }
  return index;
}

/** The pages that this one names, in the order that they first come. */
export function pagesMentioned(page: Page, index: NameIndex): Set<string> {
  // A name may wrap over a line's end, but not over a blank line.
  const lines = [page.title, "", ...proseOf(page)].map((line) => line.trim() || ".");
  const words = tokensOf(lines.join("\n").replace(NOT_PROSE, " . "));
  const found = new Set<string>();
  words.forEach((word, at) => {
    for (let key = word; index.has(key); key += ` ${words[++at] ?? ""}`) found.add(key);
  });
  return new Set([...found].flatMap((key) => index.get(key) ?? []));
}
