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

interface Node {
  next: Map<string, Node>;
  /** The pages whose name ends here. */
  paths: string[];
}

function tokensOf(text: string): string[] {
  return fold(text).replaceAll("’", "'").match(TOKEN) ?? [];
}

/** A page's words. A name may wrap over a line's end, but not over a blank line. */
export function wordsOf(page: Page): string[] {
  const lines = [page.title, "", ...proseOf(page)].map((line) => line.trim() || ".");
  return tokensOf(lines.join("\n").replace(NOT_PROSE, " . "));
}

export class Names {
  #root: Node = { next: new Map(), paths: [] };

  constructor(pages: Page[]) {
    for (const { path, title, aliases } of pages) {
      for (const name of [title, ...aliases].filter((each) => /[\p{L}\p{N}]/u.test(each))) {
        const tokens = tokensOf(name);
        if (tokens.length > LONGEST_NAME) continue;
        let node = this.#root;
        for (const token of tokens) {
          node = node.next.getOrInsertComputed(token, () => ({ next: new Map(), paths: [] }));
        }
        node.paths.push(path);
      }
    }
  }

  /** The pages that are named among `words`, in the order that they first come. */
  among(words: string[]): Set<string> {
    const found = new Set<Node>();
    for (let start = 0; start < words.length; start++) {
      let node: Node | undefined = this.#root;
      for (let at = start; (node = node.next.get(words[at])); at++) found.add(node);
    }
    return new Set([...found].flatMap(({ paths }) => paths));
  }
}
