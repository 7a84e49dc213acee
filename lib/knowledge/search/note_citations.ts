// The files that a note cites, as the index keeps them.
import { join } from "@std/path/posix/join";
import { fold } from "../../base/text.ts";
import { anchorsOf, citingSections } from "../anchors/citations.ts";
import type { CitedFile } from "./cited_files.ts";
import type { SearchDocument } from "./document.ts";
import { facet } from "./terms.ts";

const MOST = 500;
const NOT_OFFERED = [facet("is", "hidden"), facet("type", "plan"), facet("type", "session")];
/** The path in `a.ts:verify` or `a.ts#verify`. One with a space in it ends in an extension. */
const PATH = /^[^:#`$=<>"|*]*[^\s:#`$=<>"|*/]\.\w{1,12}(?=$|[:#])|^[^\s:#`$=<>"|*]*\w(?=$|[:#])/;

export function citedBy(path: string, document: SearchDocument): CitedFile[] {
  const { note, text, facets, projects } = document;
  if (!text.includes("`") || NOT_OFFERED.some((each) => facets.includes(each))) return [];
  const anchors = anchorsOf(note);
  const anchored = anchors.map(({ repo }) => fold(repo));
  // A project gains a hash when another repo has its name.
  const homes = anchors.length
    ? anchored
    : projects.map((name) => name.replace(/-[0-9a-f]{6}$/, ""));
  const isRepo = (name: string): boolean => anchored.includes(fold(name)) || !/[./\s]/.test(name);
  const isMistake = facets.includes(facet("type", "mistake"));
  const cited = new Map<string, CitedFile>();
  for (const citation of citingSections(note, isRepo).flatMap(({ citations }) => citations)) {
    const file = PATH.exec(citation.path)?.[0];
    // Most bare words are names in the code. A capital may start `Makefile`.
    if (!file || !(citation.repo || /[./]|^[A-Z]/.test(file))) continue;
    const repos = citation.repo ? [fold(citation.repo)] : homes;
    const near = anchors.flatMap(({ from }) => from && !citation.repo ? join(from, file) : []);
    for (const each of [file, ...near]) {
      cited.set(`${repos}:${each}`, { note: path, path: each, repos, isMistake });
    }
  }
  return [...cited.values()].slice(0, MOST);
}
