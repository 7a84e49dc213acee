// Holds what notes cite against their anchors, with one look at git for each distinct anchor.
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
import { Locator, type Place } from "./places.ts";

export interface AnchoredNote<A extends Anchor = Anchor> {
  anchors: A[];
  sections: CitingSection[];
}

/** One reading of a citation, and what became of it since one anchor. */
export interface Finding extends PlaceChanges {
  place: Place;
  /** Absent when the note has none for the place's repo. */
  anchor?: Anchor;
}

export interface Survey {
  /** Why nothing can be told about an anchor. */
  problemWith(anchor: Anchor): string | undefined;
  findings(citation: Citation, anchors: Anchor[]): Finding[];
}

export function readAnchored(text: string, locator: Locator): AnchoredNote<StatedAnchor> {
  const note = parseNote(text);
  const anchors = anchorsOf(note);
  const isRepo = (name: string): boolean =>
    anchors.some(({ repo }) => fold(repo) === fold(name)) || locator.isRepo(name);
  return { anchors, sections: citingSections(note, isRepo) };
}

export function citationsOf({ sections }: AnchoredNote): Citation[] {
  return sections.flatMap(({ citations }) => citations);
}

export async function survey(
  workspace: Workspace,
  locator: Locator,
  notes: AnchoredNote[],
): Promise<Survey> {
  // For each repo and commit: the places that are held against it.
  const asked = new Map<string, Map<string, Set<Place>>>();
  for (const note of notes.filter(({ anchors }) => anchors.length)) {
    const places = citationsOf(note).flatMap((each) => locator.placesOf(each, note.anchors));
    for (const { repo, commit } of note.anchors) {
      const name = locator.nameOf(repo);
      const own = asked.getOrInsert(name, new Map()).getOrInsert(commit, new Set());
      for (const place of places) if (place.repo === name) own.add(place);
    }
  }
  const known = new Map<string, Map<Place, PlaceChanges> | string>();
  for (const [name, commits] of asked) {
    const repo = locator.repos.find((each) => each.name === name);
    const all = [...new Set([...commits.values()].flatMap((places) => [...places]))];
    let history: History | undefined;
    for (const [commit, places] of commits) {
      const since = repo &&
        await warnOnFailure(
          workspace.env,
          `Cannot compare ${name}.`,
          async () =>
            await (history ??= new History(workspace, repo, all)).since(commit, [...places]) ??
              `${name} has no commit ${commit} on any branch.`,
        );
      known.set(
        `${name}@${commit}`,
        since ??
          (repo ? `Git cannot compare ${name}.` : `The repo ${name} is not on this machine.`),
      );
    }
  }
  const since = ({ repo, commit }: Anchor): Map<Place, PlaceChanges> | string =>
    known.get(`${locator.nameOf(repo)}@${commit}`)!;
  return {
    problemWith(anchor: Anchor): string | undefined {
      const found = since(anchor);
      return typeof found === "string" ? found : undefined;
    },
    findings: (citation, anchors) =>
      locator.placesOf(citation, anchors).flatMap((place): Finding[] => {
        const own = anchors.filter(({ repo }) => locator.nameOf(repo) === place.repo);
        if (!own.length) {
          return [{
            place,
            changes: [],
            doubt: `It cites ${place.repo}, and has no anchor for it.`,
          }];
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
