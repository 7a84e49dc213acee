// Ranks notes: FTS5's BM25 over whole notes picks the candidates, and their best passages reorder them.
import { readLenient } from "../../base/read.ts";
import { clip, fold } from "../../base/text.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { AnchorState } from "../anchors/check.ts";
import { mayBeAnchored } from "../anchors/citations.ts";
import type { DatabaseSync } from "node:sqlite";
import { withIndex } from "./database.ts";
import { documentOf, singular } from "./document.ts";
import { bestPassages, rarity, type WeightedTerm } from "./passages.ts";
import { facet, refresh, skippedNotes } from "./refresh.ts";
import { prefixTerms, queryTerms, type Term } from "./terms.ts";

/** How many notes beyond those asked for have their passages compared. */
const CANDIDATES = 20;
/** BM25's weights for the title, the other names and the body. */
const COLUMNS = "4, 3, 1";
/** The whole note's share of the score. The best passage has the rest. */
const NOTE_SHARE = 1 / 3;
const HURRY_MS = 1500;
const SHOWN_SKIPS = 3;

interface Query {
  query: string;
  limit: number;
  project?: string;
  type?: string;
  tag?: string;
  /** Only notes below this folder, given from the root with a final slash. */
  under?: string;
  /** Also find superseded notes. */
  all?: boolean;
  /** Leave out plans and session notes. */
  knowledge?: boolean;
  /** For a hook: stop indexing after `HURRY_MS`, and print no warnings. */
  hurry?: boolean;
  progress?(indexed: number): void;
}

interface Result {
  path: string;
  title: string;
  snippet: string;
  state: AnchorState;
  superseded?: true;
}

type Candidate = { path: string; score: number };

/** Weighs each term. One that no note has, as with a typo or a derived word, is tried by its start. */
function weighted(database: DatabaseSync, terms: Term[]): WeightedTerm[] {
  const all = database.prepare("SELECT count(*) AS n FROM notes").get()!.n as number;
  const select = database.prepare("SELECT count(*) AS n FROM words WHERE words MATCH ?");

  return terms.map((exact) => {
    for (const term of [exact, ...prefixTerms(exact)]) {
      const found = select.get(term.match)!.n as number;
      if (found) return { ...term, weight: rarity(all, found) };
    }
    return { ...exact, weight: 0 };
  });
}

function candidates(database: DatabaseSync, terms: WeightedTerm[], query: Query): Candidate[] {
  const wanted = [
    query.project && facet("project", fold(query.project)),
    query.type && facet("type", singular(fold(query.type))),
    query.tag && facet("tag", fold(query.tag.replace(/^#/, ""))),
  ].filter((each): each is string => Boolean(each));
  const unwanted = [
    ...query.all ? [] : [facet("is", "superseded")],
    ...query.knowledge ? [facet("type", "plan"), facet("type", "session")] : [],
  ];
  const filters = [
    ...wanted.map(() => "AND instr(facets, ?)"),
    ...unwanted.map(() => "AND NOT instr(facets, ?)"),
    "AND instr(folder, ?) = 1",
  ];
  const select = database.prepare(
    `SELECT folder || name AS path, -bm25(words, ${COLUMNS}) AS score
     FROM words JOIN notes ON id = words.rowid WHERE words MATCH ? ${filters.join(" ")}
     ORDER BY score DESC, path LIMIT ?`,
  );
  const size = query.limit + CANDIDATES;
  const values = [...wanted, ...unwanted, query.under ?? "", size];
  const best = (chosen: Term[]): Candidate[] =>
    select.all(chosen.map(({ match }) => match).join(" OR "), ...values) as Candidate[];
  // A term that half of the notes have adds nothing to BM25, and most of the work.
  const rare = terms.filter(({ weight }) => weight > Math.LN2);
  const quick = rare.length && rare.length < terms.length ? best(rare) : [];
  return quick.length === size ? quick : best(terms);
}

/** The best notes below `root`, with paths from there. Any text is a valid query. */
export async function search(workspace: Workspace, root: string, query: Query): Promise<Result[]> {
  const env = query.hurry ? { ...workspace.env, warn: (): void => {} } : workspace.env;
  const caller = { ...workspace, env };
  const terms = queryTerms(query.query);
  if (!terms.length) return [];
  const found = await withIndex(caller, root, query.hurry ? 0.3 : 3, (database) => {
    refresh(database, root, env, {
      deadline: query.hurry ? Date.now() + HURRY_MS : undefined,
      progress: query.progress,
    });
    const skipped = skippedNotes(database);
    for (const message of skipped.slice(0, SHOWN_SKIPS)) env.warn(message);
    if (skipped.length > SHOWN_SKIPS) {
      env.warn(`Skipped ${skipped.length - SHOWN_SKIPS} more notes.`);
    }
    const weights = weighted(database, terms);
    return { notes: candidates(database, weights, query), terms: weights };
  });
  const notes = found.notes.flatMap((note) => {
    const text = readLenient(`${root}/${note.path}`, env);
    const document = text === undefined ? undefined : documentOf(note.path, text);
    return document ? [{ ...note, document, text: text! }] : [];
  });
  const passages = bestPassages(notes.map(({ document }) => document), found.terms);
  const [topNote, topPassage] = [notes, passages].map((list) =>
    list.reduce((top, { score }) => Math.max(top, score), 1e-12)
  );
  const best = notes.map((note, at) => ({
    ...note,
    snippet: passages[at].snippet,
    score: NOTE_SHARE * note.score / topNote + (1 - NOTE_SHARE) * passages[at].score / topPassage,
  })).sort((a, b) => b.score - a.score).slice(0, query.limit);
  const checked = best.some(({ text }) => mayBeAnchored(text))
    ? await (await import("../anchors/check.ts")).checkNotes(caller, best)
    : [];
  return best.map(({ path, document: { title, superseded }, snippet }, at) => ({
    path,
    title,
    snippet,
    state: checked[at]?.state ?? "unanchored",
    ...superseded && { superseded: true as const },
  }));
}

/** A result's title, with its state if it has an anchor. */
export function labelOf({ title, state, superseded }: Result): string {
  return clip(title, 120) + (state === "unanchored" ? "" : ` [${state}]`) +
    (superseded ? " (superseded)" : "");
}

export function resultsText(
  results: Result[],
  root: string,
  query: Pick<Query, "project" | "type" | "tag">,
): string {
  const filters = (["project", "type", "tag"] as const)
    .flatMap((key) => query[key] ? `the ${key} "${query[key]}"` : []);
  return results.map((each) => `${labelOf(each)}\n  ${root}/${each.path}\n  ${each.snippet}`)
    .join("\n\n") || `No note${filters.length ? ` with ${filters.join(" and ")}` : ""} matches.`;
}
