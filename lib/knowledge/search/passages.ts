// Finds the passage of each candidate that answers a query best. A passage is three paragraphs.
import { clip, oneLine } from "../../base/text.ts";
import { DatabaseSync } from "node:sqlite";
import { rarity, type WeightedTerm } from "./candidates.ts";
import type { SearchDocument } from "./document.ts";
import { searchable, TOKENIZER } from "./terms.ts";

const SNIPPET_LENGTH = 320;
/** BM25's limit on what a repeated term adds. */
const SATURATION = 1.2;
/** What a term counts for in the paragraph before or after, and what two terms side by side add. */
const NEIGHBOUR = 0.5;
const ADJACENT = 0.5;

interface Passage {
  score: number;
  snippet: string;
}

/** A long paragraph, cut to start shortly before the rarest term that it has. */
function snippetOf(paragraph: string, terms: WeightedTerm[]): string {
  const text = oneLine(paragraph);
  const lower = text.toLowerCase();
  const at = terms.toSorted((a, b) => b.weight - a.weight)
    .map(({ word }) => lower.indexOf(word.slice(0, 5))).find((index) => index >= 0) ?? 0;
  const start = Math.min(at - SNIPPET_LENGTH / 3, text.length - SNIPPET_LENGTH + 1);
  if (start <= 0) return clip(text, SNIPPET_LENGTH);
  const tail = text.slice(Math.floor(start)).replace(/^[\uDC00-\uDFFF]|^\S{1,20} /, "");
  return clip(`…${tail}`, SNIPPET_LENGTH);
}

/** Indexes some texts in memory. `find` gives the positions of those that match an FTS5 query. */
export function indexTexts(texts: string[]): { find(query: string): number[] } & Disposable {
  const database = new DatabaseSync(":memory:");
  database.exec(
    `CREATE VIRTUAL TABLE rows USING fts5(text, content = '', tokenize = "${TOKENIZER}")`,
  );
  database.prepare("INSERT INTO rows (rowid, text) SELECT key, value FROM json_each(?)")
    .run(JSON.stringify(texts.map((text) => searchable(text))));
  const select = database.prepare(
    "SELECT json_group_array(rowid) AS ids FROM rows WHERE rows MATCH ?",
  );
  return {
    find: (query) => JSON.parse(select.get(query)!.ids as string),
    [Symbol.dispose]: () => database.close(),
  };
}

/** For each term, and each pair of terms that follow each other, the rows that have it. */
function matches(rows: string[], terms: WeightedTerm[]): { weight: number; rows: number[] }[] {
  using index = indexTexts(rows);
  const singles = terms.map(({ match, weight }) => {
    const found = index.find(match);
    // A term weighs more the rarer it is, both among notes and among these paragraphs.
    return { rows: found, weight: (weight + rarity(rows.length, found.length)) / 2 };
  });
  const pairs = terms.slice(1).map(({ match }, at) => ({
    rows: index.find(`NEAR(${terms[at].match} ${match}, 2)`),
    weight: ADJACENT * Math.min(singles[at].weight, singles[at + 1].weight),
  }));
  return [...singles, ...pairs];
}

export function bestPassages(documents: SearchDocument[], terms: WeightedTerm[]): Passage[] {
  // A note's names are a row before its paragraphs, and belong to each of its passages.
  const rows = documents.flatMap((each) => [`${each.title}\n${each.names}`, ...each.paragraphs]);
  const found = matches(rows, terms)
    .map(({ weight, rows }) => ({ weight, rows: new Set(rows) }));
  let first = 0;
  return documents.map(({ title, paragraphs }) => {
    const head = first;
    const last = head + paragraphs.length;
    first = last + 1;
    const scoreAt = (row: number): number =>
      found.reduce((sum, { weight, rows }) => {
        const has = (each: number): number => Number(each > head && each <= last && rows.has(each));
        const times = Number(rows.has(head)) + has(row) + NEIGHBOUR * (has(row - 1) + has(row + 1));
        return sum + weight * times * (SATURATION + 1) / (times + SATURATION);
      }, 0);
    let best = { score: scoreAt(head + 1), at: 0 };
    for (let at = 1; at < paragraphs.length; at++) {
      const score = scoreAt(head + 1 + at);
      if (score > best.score) best = { score, at };
    }
    return { score: best.score, snippet: snippetOf(paragraphs[best.at] ?? title, terms) };
  });
}
