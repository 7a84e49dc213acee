// Ranks notes: FTS5's BM25 over whole notes picks the candidates, and their best passages reorder them.
import type { Workspace } from "../../workspace/workspace.ts";
import {
  type Filters,
  findCandidates,
  SESSION_WEIGHT,
  weighTerms,
  withCurrentIndex,
} from "./candidates.ts";
import { readDocument } from "./document.ts";
import { type Listed, listingLabel, noteLines, statesOf } from "./listing.ts";
import { bestPassages } from "./passages.ts";
import type { Pace } from "./refresh.ts";
import { facet, FACETS, prefixTerms, queryTerms, stemsOf } from "./terms.ts";

/** How many notes beyond those asked for have their passages compared. */
const CANDIDATES = 20;

/** The whole note's share of the score. The best passage has the rest. */
const NOTE_SHARE = 0.45;
/** What a note gains when the query names its folder. Many notes share that word, so BM25 gives it little. */
const IN_FOLDER = 0.2;

interface Query extends Filters, Pace {
  query: string;
  limit: number;
}

interface Result extends Listed {
  snippet: string;
}

/** The best notes below `root`, with paths from there. Any text is a valid query. */
export async function search(workspace: Workspace, root: string, query: Query): Promise<Result[]> {
  const env = query.hurry ? { ...workspace.env, warn: (): void => {} } : workspace.env;
  const terms = queryTerms(query.query);
  if (!terms.length) return [];
  const found = await withCurrentIndex(workspace, root, query, (database) => {
    const weights = weighTerms(database, terms, prefixTerms);
    return { weights, notes: findCandidates(database, weights, query, query.limit + CANDIDATES) };
  });
  const notes = found.notes.flatMap((note) => {
    const document = readDocument(root, note.path, env);
    return document ? { ...note, ...document } : [];
  });
  const passages = bestPassages(notes, found.weights);
  for (const [at, { facets }] of notes.entries()) {
    if (facets.includes(facet("type", "session"))) passages[at].score *= SESSION_WEIGHT;
  }
  const [topNote, topPassage] = [notes, passages].map((list) =>
    list.reduce((top, { score }) => Math.max(top, score), 1e-12)
  );
  const asked = stemsOf(query.query);
  const best = notes.map((note, at) => ({
    ...note,
    snippet: passages[at].snippet,
    score: NOTE_SHARE * note.score / topNote + (1 - NOTE_SHARE) * passages[at].score / topPassage +
      (asked.isDisjointFrom(stemsOf(note.folders)) ? 0 : IN_FOLDER),
  })).sort((a, b) => b.score - a.score).slice(0, query.limit);
  const states = await statesOf({ ...workspace, env }, best);
  return best.map(({ path, title, superseded, snippet }, at) => {
    return { path, title, snippet, state: states[at], superseded: superseded || undefined };
  });
}

export function resultsText(
  results: Result[],
  root: string,
  query: Filters & { titles?: boolean },
): string {
  const filters = FACETS.flatMap((key) => query[key] ? `the ${key} "${query[key]}"` : []);
  const withSnippet = (each: Result): string =>
    `${listingLabel(each)}\n  ${root}/${each.path}\n  ${each.snippet}`;
  const found = query.titles
    ? noteLines(results, root).join("\n")
    : results.map(withSnippet).join("\n\n");
  return found || `No note${filters.length ? ` with ${filters.join(" and ")}` : ""} matches.`;
}
