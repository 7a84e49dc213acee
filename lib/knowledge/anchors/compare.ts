// Compares what notes cite with the code at their anchors. Git is asked once per distinct anchor.
import { warnOnFailure } from "../../base/errors.ts";
import { fold } from "../../base/text.ts";
import { parseNote } from "../../markdown/sections.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import {
  type Anchor,
  anchorsOf,
  type Citation,
  type CitingSection,
  citingSections,
  type StatedAnchor,
} from "./citations.ts";
import { History, type PlaceChanges } from "./history.ts";
import type { Locator, Place } from "./places.ts";

export interface AnchoredNote<A extends Anchor = Anchor> {
  anchors: A[];
  sections: CitingSection[];
}

/** One place that a citation may mean, and how it changed since one anchor. */
export interface CitationFinding extends PlaceChanges {
  place: Place;
  /** Absent when the note has none for the place's repo. */
  anchor?: Anchor;
}

/** Each place's changes since an anchor, or why they are unknown. */
type Outcome = Map<Place, PlaceChanges> | string;

export interface CitationComparison {
  /** Why an anchor cannot be checked, if it cannot. */
  problemWith(anchor: Anchor): string | undefined;
  findings(citation: Citation, anchors: Anchor[]): CitationFinding[];
}

export function parseAnchoredNote(text: string, locator: Locator): AnchoredNote<StatedAnchor> {
  const note = parseNote(text);
  const anchors = anchorsOf(note);
  const isRepo = (name: string): boolean =>
    anchors.some(({ repo }) => fold(repo) === fold(name)) || locator.isRepo(name);
  return { anchors, sections: citingSections(note, isRepo) };
}

export function citationsOf({ sections }: AnchoredNote): Citation[] {
  return sections.flatMap(({ citations }) => citations);
}

export async function compareWithAnchors(
  workspace: Workspace,
  locator: Locator,
  notes: AnchoredNote[],
): Promise<CitationComparison> {
  // The cited places, by repo and then by commit.
  const cited = new Map<string, Map<string, Set<Place>>>();
  for (const note of notes.filter(({ anchors }) => anchors.length)) {
    const places = citationsOf(note).flatMap((each) => locator.placesOf(each, note.anchors));
    for (const { repo, commit } of note.anchors) {
      const name = locator.nameOf(repo);
      const own = cited.getOrInsert(name, new Map()).getOrInsert(commit, new Set());
      for (const place of places) if (place.repo === name) own.add(place);
    }
  }
  const outcomes = new Map<string, Outcome>();
  for (const [name, commits] of cited) {
    const repo = locator.repos.find((each) => each.name === name);
    const all = [...new Set([...commits.values()].flatMap((places) => [...places]))];
    let history: History | undefined;
    for (const [commit, places] of commits) {
      const compare = async (): Promise<Outcome> => {
        if (!repo) return `The repo ${name} is not on this machine.`;
        history ??= new History(workspace, repo, all);
        const changes = await history.since(commit, [...places]);
        return changes ?? `${name} has no commit ${commit} on any branch.`;
      };
      const outcome = await warnOnFailure(workspace.env, `Cannot compare ${name}.`, compare);
      outcomes.set(`${name}@${commit}`, outcome ?? `Git cannot compare ${name}.`);
    }
  }
  const since = ({ repo, commit }: Anchor): Outcome =>
    outcomes.get(`${locator.nameOf(repo)}@${commit}`)!;
  return {
    problemWith(anchor: Anchor): string | undefined {
      const found = since(anchor);
      return typeof found === "string" ? found : undefined;
    },
    findings: (citation, anchors) =>
      locator.placesOf(citation, anchors).flatMap((place): CitationFinding[] => {
        const own = anchors.filter(({ repo }) => locator.nameOf(repo) === place.repo);
        if (!own.length) {
          const doubt = `It cites ${place.repo}, and has no anchor for it.`;
          return [{ place, changes: [], doubt }];
        }
        const outside = place.leaves ? `${place.path} is a symlink out of the repos.` : undefined;
        return own.map((anchor) => {
          const found = since(anchor);
          if (typeof found === "string") return { place, anchor, changes: [], doubt: found };
          const { changes, doubt = outside } = found.get(place)!;
          return { place, anchor, changes, doubt };
        });
      }),
  };
}
