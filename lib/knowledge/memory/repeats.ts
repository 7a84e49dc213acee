// The note that a new one nearly repeats.
import type { Workspace } from "../../workspace/workspace.ts";
import type { Draft } from "../records/record.ts";
import {
  type Filters,
  findCandidates,
  IN_HOOK,
  weighTerms,
  withCurrentIndex,
} from "../search/candidates.ts";
import { readDocument } from "../search/document.ts";
import { queryTerms, stemsOf } from "../search/terms.ts";

const COMPARED = 8;

export interface Repeat {
  /** From the memory folder. */
  path: string;
  title: string;
}

/** The share of the words in either text that are in both. */
function likeness(a: string, b: string): number {
  const [first, second] = [stemsOf(a), stemsOf(b)];
  return first.intersection(second).size / (first.union(second).size || 1);
}

/**
 * The current note that is most like the draft, if their likeness reaches `least`. The titles are
 * compared, and the titles with the text. `besides` are the paths of notes that do not count.
 */
export async function findRepeat(
  workspace: Workspace,
  root: string,
  { title, body }: Pick<Draft, "title" | "body">,
  { least, besides = [], ...filters }: Filters & { least: number; besides?: string[] },
): Promise<Repeat | undefined> {
  const whole = `${title}\n${body}`;
  const found = await withCurrentIndex(workspace, root, IN_HOOK, (database) => {
    const terms = weighTerms(database, queryTerms(whole));
    return findCandidates(database, terms, { ...filters, knowledge: true }, COMPARED);
  });
  const rated = found.filter(({ path }) => !besides.includes(path)).flatMap(({ path }) => {
    const other = readDocument(root, path, { warn: () => {} });
    if (!other) return [];
    const text = [other.title, ...other.paragraphs].join("\n");
    const score = Math.max(likeness(title, other.title), likeness(whole, text));
    return score >= least ? { path, title: other.title, score } : [];
  });
  const [best] = rated.sort((a, b) => b.score - a.score);
  return best && { path: best.path, title: best.title };
}
