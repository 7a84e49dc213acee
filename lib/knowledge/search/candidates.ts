// The notes that FTS5's BM25 ranks first for a query, from an index that is up to date.
import type { DatabaseSync } from "node:sqlite";
import type { Workspace } from "../../workspace/workspace.ts";
import { withIndex } from "./database.ts";
import { type Pace, refresh } from "./refresh.ts";
import { facet, FACETS, type Term } from "./terms.ts";

/** BM25's weights for the title, the other names and the body. */
export const COLUMNS = "3, 3, 1";
/** What a session note's score counts for. It mentions much, and answers little. */
export const SESSION_WEIGHT = 0.5;
/** A search waits for another that is building the index, which is quicker than building its own. */
const WAIT_SECONDS = 60;
const SHOWN_SKIPS = 3;

export interface Filters {
  project?: string;
  type?: string;
  tag?: string;
  /** Only notes below this folder, given from the root with a final slash. */
  under?: string;
  /** Also find superseded notes and conflict copies. */
  all?: boolean;
  /** Leave out plans and session notes. */
  knowledge?: boolean;
}

/** How a hook uses the index, since it must not keep the person waiting. */
export const IN_HOOK: Pace = { hurry: true, quick: true };

export interface WeightedTerm extends Term {
  /** How many notes have it. */
  found: number;
  /** Its inverse frequency among the vault's notes. */
  weight: number;
}

export type Candidate = { id: number; path: string; score: number };

/** Runs `action` on the index of `root`, once that is up to date. */
export function withCurrentIndex<T>(
  workspace: Workspace,
  root: string,
  pace: Pace,
  action: (database: DatabaseSync) => T,
): Promise<T> {
  const env = pace.hurry ? { ...workspace.env, warn: (): void => {} } : workspace.env;
  const seconds = pace.hurry ? 0.3 : WAIT_SECONDS;
  return withIndex({ ...workspace, env }, root, seconds, async (database, cited) => {
    await refresh({ database, root, cited }, env, pace);
    const skipped = database.prepare("SELECT skipped FROM notes WHERE skipped IS NOT NULL").all();
    for (const row of skipped.slice(0, SHOWN_SKIPS)) env.warn(row.skipped as string);
    if (skipped.length > SHOWN_SKIPS) {
      env.warn(`Skipped ${skipped.length - SHOWN_SKIPS} more notes.`);
    }
    return action(database);
  });
}

/** Brings the index up to date, as far as a hook has time for. */
export function updateIndexIfDue(workspace: Workspace, root: string): Promise<void> {
  return withCurrentIndex(workspace, root, IN_HOOK, () => {});
}

export function rarity(all: number, matching: number): number {
  return Math.log(1 + (all - matching + 0.5) / (matching + 0.5));
}

/** How many notes are searched. */
export function sizeOf(database: DatabaseSync): number {
  return database.prepare("SELECT count(*) AS n FROM words_docsize").get()!.n as number;
}

/** Weighs each term. One that no note has, as with a typo or a derived word, is tried in `otherwise`'s forms. */
export function weighTerms(
  database: DatabaseSync,
  terms: Term[],
  otherwise: (term: Term) => Term[] = () => [],
): WeightedTerm[] {
  const all = sizeOf(database);
  const select = database.prepare("SELECT count(*) AS n FROM words WHERE words MATCH ?");
  return terms.flatMap((exact) => {
    for (const term of [exact, ...otherwise(exact)]) {
      const found = select.get(term.match)!.n as number;
      if (found) return { ...term, found, weight: rarity(all, found) };
    }
    return [];
  });
}

export function findCandidates(
  database: DatabaseSync,
  terms: WeightedTerm[],
  query: Filters,
  size: number,
): Candidate[] {
  const wanted = FACETS.flatMap((kind) => query[kind] ? facet(kind, query[kind]) : []);
  const unwanted = [
    ...query.all ? [] : [facet("is", "hidden")],
    ...query.knowledge ? ["plan", "session", "log"].map((type) => facet("type", type)) : [],
  ];
  const filters = [
    ...wanted.map(() => "AND instr(facets, ?)"),
    ...unwanted.map(() => "AND NOT instr(facets, ?)"),
    "AND instr(folder, ?) = 1",
  ];
  const select = database.prepare(
    `SELECT id, folder || name AS path,
       -bm25(words, ${COLUMNS}) * iif(instr(facets, ?), ${SESSION_WEIGHT}, 1) AS score
     FROM words JOIN notes ON id = words.rowid WHERE words MATCH ? ${filters.join(" ")}
     ORDER BY score DESC, path LIMIT ?`,
  );
  const values = [...wanted, ...unwanted, query.under ?? "", size];
  const best = (chosen: Term[]): Candidate[] => {
    const match = chosen.map(({ match }) => match).join(" OR ");
    return select.all(facet("type", "session"), match, ...values) as Candidate[];
  };
  // A term that half of the notes have adds nothing to BM25, and most of the work.
  const rare = terms.filter(({ weight }) => weight > Math.LN2);
  const quick = rare.length && rare.length < terms.length ? best(rare) : [];
  return quick.length === size || !terms.length ? quick : best(terms);
}
