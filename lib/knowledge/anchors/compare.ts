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
import type { Locator } from "./locator.ts";

export interface AnchoredNote {
  anchors: StatedAnchor[];
  sections: CitingSection[];
  citations: Citation[];
}

/** One target that a citation may mean, and how it changed since one anchor. */
export interface Finding extends TargetChanges {
  citation: Citation;
  /** Absent when the note has none for the target's repo. */
  anchor?: Anchor;
}

export interface Comparison {
  /** The findings of each note. */
  findings: Finding[][];
  /** Why each anchor that cannot be checked cannot be. */
  problems: Map<Anchor, string>;
}

export function parseAnchoredNote(text: string, locator: Locator): AnchoredNote {
  const note = parseNote(text);
  const anchors = anchorsOf(note);
  const isRepo = (name: string): boolean =>
    anchors.some(({ repo }) => fold(repo) === fold(name)) || locator.isRepo(name);
  const sections = citingSections(note, isRepo);
  return { anchors, sections, citations: sections.flatMap(({ citations }) => citations) };
}

/** A citation's findings, before git has been asked for their changes. */
function startFindings(locator: Locator, citation: Citation, anchors: Anchor[]): Finding[] {
  return locator.targetsOf(citation, anchors).flatMap((target): Finding | Finding[] => {
    const own = anchors.filter(({ repo }) => locator.nameOf(repo) === target.repo);
    if (!own.length) {
      const doubt = `It cites ${target.repo}, and has no anchor for it.`;
      return { citation, target, changes: [], doubt };
    }
    const doubt = target.leaves ? `${target.path} is a symlink out of the repos.` : undefined;
    return own.map((anchor) => ({ citation, target, anchor, changes: [], doubt }));
  });
}

export async function compareWithAnchors(
  locator: Locator,
  notes: { anchors: Anchor[]; citations: Citation[] }[],
): Promise<Comparison> {
  const { workspace, repos } = locator;
  const findings = notes.map(({ anchors, citations }) =>
    anchors.length ? citations.flatMap((each) => startFindings(locator, each, anchors)) : []
  );
  const byAnchor = Map.groupBy(findings.flat(), ({ anchor }) => anchor);
  const findingsOf = (anchors: Anchor[]): Finding[] =>
    anchors.flatMap((anchor) => byAnchor.get(anchor) ?? []);
  const problems = new Map<Anchor, string>();
  const all = notes.flatMap(({ anchors }) => anchors);
  for (const [name, inRepo] of Map.groupBy(all, ({ repo }) => locator.nameOf(repo))) {
    const repo = repos.find((each) => each.name === name);
    const targets = new Set(findingsOf(inRepo).map(({ target }) => target));
    const history = repo && new History(workspace, repo, [...targets]);
    for (const [commit, anchors] of Map.groupBy(inRepo, ({ commit }) => commit)) {
      const problem = await warnOnFailure(workspace.env, `Cannot compare ${name}.`, async () => {
        if (!history) return `The repo ${name} is not on this machine.`;
        const isKnown = await history.addChanges(commit, findingsOf(anchors));
        return isKnown ? "" : `${name} has no commit ${commit} on any branch.`;
      }) ?? `Git cannot compare ${name}.`;
      if (!problem) continue;
      for (const anchor of anchors) problems.set(anchor, problem);
      for (const finding of findingsOf(anchors)) finding.doubt = problem;
    }
  }
  return { findings, problems };
}
