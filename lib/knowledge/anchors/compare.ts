// Compares what notes cite with the code at their anchors. Git is asked once per distinct anchor.
import { warnOnFailure } from "../../base/errors.ts";
import { fold } from "../../base/text.ts";
import { parseNote } from "../../markdown/sections.ts";
import {
  type Anchor,
  anchorsOf,
  type Citation,
  type CitingSection,
  citingSections,
  type StatedAnchor,
} from "./citations.ts";
import { History, type TargetChanges } from "./history.ts";
import type { Locator, Target } from "./locator.ts";

export interface CitingNote {
  anchors: Anchor[];
  citations: Citation[];
}

export interface AnchoredNote extends CitingNote {
  anchors: StatedAnchor[];
  sections: CitingSection[];
}

/** One target that a citation may mean, and how it changed since one anchor. */
export interface CitationFinding extends TargetChanges {
  target: Target;
  /** Absent when the note has none for the target's repo. */
  anchor?: Anchor;
}

/** Each target's changes since an anchor, or why they are unknown. */
type Outcome = Map<Target, TargetChanges> | string;

export interface Comparison {
  /** Why an anchor cannot be checked, if it cannot. */
  problemWith(anchor: Anchor): string | undefined;
  findings(citation: Citation, anchors: Anchor[]): CitationFinding[];
}

export function parseAnchoredNote(text: string, locator: Locator): AnchoredNote {
  const note = parseNote(text);
  const anchors = anchorsOf(note);
  const isRepo = (name: string): boolean =>
    anchors.some(({ repo }) => fold(repo) === fold(name)) || locator.isRepo(name);
  const sections = citingSections(note, isRepo);
  return { anchors, sections, citations: sections.flatMap(({ citations }) => citations) };
}

export async function compareWithAnchors(
  locator: Locator,
  notes: CitingNote[],
): Promise<Comparison> {
  const { workspace } = locator;
  // The cited targets, by repo and then by commit.
  const cited = new Map<string, Map<string, Set<Target>>>();
  for (const note of notes.filter(({ anchors }) => anchors.length)) {
    const targets = note.citations.flatMap((each) => locator.targetsOf(each, note.anchors));
    for (const { repo, commit } of note.anchors) {
      const name = locator.nameOf(repo);
      const own = cited.getOrInsert(name, new Map()).getOrInsert(commit, new Set());
      for (const target of targets) if (target.repo === name) own.add(target);
    }
  }
  const outcomes = new Map<string, Outcome>();
  for (const [name, commits] of cited) {
    const repo = locator.repos.find((each) => each.name === name);
    const all = [...new Set([...commits.values()].flatMap((targets) => [...targets]))];
    let history: History | undefined;
    for (const [commit, targets] of commits) {
      const compare = async (): Promise<Outcome> => {
        if (!repo) return `The repo ${name} is not on this machine.`;
        history ??= new History(workspace, repo, all);
        const changes = await history.since(commit, [...targets]);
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
      locator.targetsOf(citation, anchors).flatMap((target): CitationFinding[] => {
        const own = anchors.filter(({ repo }) => locator.nameOf(repo) === target.repo);
        if (!own.length) {
          const doubt = `It cites ${target.repo}, and has no anchor for it.`;
          return [{ target, changes: [], doubt }];
        }
        const outside = target.leaves ? `${target.path} is a symlink out of the repos.` : undefined;
        return own.map((anchor) => {
          const found = since(anchor);
          if (typeof found === "string") return { target, anchor, changes: [], doubt: found };
          const { changes, doubt = outside } = found.get(target)!;
          return { target, anchor, changes, doubt };
        });
      }),
  };
}
