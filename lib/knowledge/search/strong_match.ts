// The one note that a prompt is clearly about, if there is one. Nobody asked, so silence is the default.
import type { DatabaseSync } from "node:sqlite";
import type { Workspace } from "../../workspace/workspace.ts";
import {
  COLUMNS,
  findCandidates,
  IN_HOOK,
  rarity,
  sizeOf,
  weighTerms,
  withCurrentIndex,
} from "./candidates.ts";
import { CHORE_WORDS, STOP_WORDS } from "./english.ts";
import { queryTerms, type Term } from "./terms.ts";

const COMPARED = 3;
const LEAST_TERMS = 2;
const STRONG = 1.3;
/** What BM25 gives for a term that a note repeats without end, in units of its IDF. */
const MOST_FOR_A_TERM = 2.2;

/** The IDF in FTS5's BM25. It is next to nothing in a vault of a few notes, so it is divided out. */
function builtInRarity(all: number, matching: number): number {
  return Math.max(Math.log((all - matching + 0.5) / (matching + 0.5)), 1e-6);
}

/**
 * A note's strength is its BM25, divided by the highest possible IDF and by the root of the number of
 * terms. One threshold then serves any size of vault and of prompt.
 */
function findStrongest(database: DatabaseSync, asked: Term[]): string | undefined {
  const all = sizeOf(database);
  const terms = weighTerms(database, asked);
  const scale = rarity(all, 1) * Math.sqrt(asked.length);
  const most = terms.reduce((sum, { weight }) => sum + weight * MOST_FOR_A_TERM, 0);
  if (terms.length < LEAST_TERMS || most / scale < STRONG) return;
  const select = database.prepare(
    `SELECT rowid AS id, -bm25(words, ${COLUMNS}) AS score FROM words
     WHERE words MATCH ? AND +rowid IN (SELECT value FROM json_each(?))`,
  );
  const notes = findCandidates(database, terms, { knowledge: true }, COMPARED);
  const ids = JSON.stringify(notes.map(({ id }) => id));
  const matches = terms.flatMap(({ match, found, weight }) =>
    select.all(match, ids).map(({ id, score }) => ({
      id,
      strength: score as number / builtInRarity(all, found) * weight / scale,
    }))
  );
  const rated = notes.flatMap(({ id, path }) => {
    const own = matches.filter((each) => each.id === id);
    const strength = own.reduce((sum, each) => sum + each.strength, 0);
    return own.length >= LEAST_TERMS && strength >= STRONG ? { path, strength } : [];
  });
  return rated.sort((a, b) => b.strength - a.strength)[0]?.path;
}

/** The note's path from `root`. The index is brought up to date even for a prompt with no subject. */
export function strongMatch(
  workspace: Workspace,
  root: string,
  prompt: string,
): Promise<string | undefined> {
  const terms = queryTerms(prompt)
    .filter(({ word }) => !CHORE_WORDS.has(word) && !STOP_WORDS.has(word));
  return withCurrentIndex(workspace, root, IN_HOOK, (database) => findStrongest(database, terms));
}
