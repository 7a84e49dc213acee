// Which commits look like the work of which task. Words are compared as search compares them.
import type { Commit } from "../../git/log.ts";
import { indexTexts } from "../search/passages.ts";
import { queryTerms } from "../search/terms.ts";

const SHOWN = 3;
/** The share of a task's words that a commit must have. Three words do for a task of any length. */
const SHARE = 0.5;
const ENOUGH = 3;
/** What a word counts for in a commit's body, which mentions much that the commit does not do. */
const IN_BODY = 0.75;
/** Nearly any task and any commit could have these. */
const GENERIC =
  /^(add|fix|updat|mak|implement|us|remov|chang|improv|support|creat|writ|new|todo)(e|e?s|e?d|ing)?$/;
const TICKET = /(?<![\w&])#\d+\b|\b(?!UTF|SHA|ISO|RFC)[A-Z][A-Z\d]{1,9}-\d+\b/g;

/** For each task, the commits that match it, the best first. */
export function pairCommits(tasks: string[], commits: Commit[]): Commit[][] {
  const tickets = new Map<string, number[]>();
  using subjects = indexTexts(commits.map(({ subject }) => subject));
  using bodies = indexTexts(commits.map(({ body }) => body));
  commits.forEach(({ subject, body }, row) => {
    const ids = `${subject}\n${body}`.match(TICKET) ?? [];
    for (const id of ids) tickets.getOrInsert(id, []).push(row);
  });
  return tasks.map((task) => {
    const all = queryTerms(task);
    const specific = all.filter(({ word }) => !GENERIC.test(word));
    const terms = specific.length ? specific : all;
    const scores = new Map<number, number>();
    const credit = (found: number[], score: number): void =>
      found.forEach((row) => scores.set(row, (scores.get(row) ?? 0) + score));
    for (const { match } of terms) {
      const inSubject = subjects.find(match);
      credit(inSubject, 1);
      credit([...new Set(bodies.find(match)).difference(new Set(inSubject))], IN_BODY);
    }
    for (const id of task.match(TICKET) ?? []) credit(tickets.get(id) ?? [], ENOUGH);
    const needed = Math.min(terms.length * SHARE, ENOUGH);
    return [...scores].filter(([, score]) => score >= needed)
      .sort(([a, first], [b, second]) => second - first || a - b).slice(0, SHOWN)
      .map(([row]) => commits[row]);
  });
}
