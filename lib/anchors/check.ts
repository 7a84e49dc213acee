// Which sections of which notes are stale.
import type { FileChange } from "../git/diff.ts";
import { despiteAsync } from "../vault/failure.ts";
import { parseNote } from "../vault/sections.ts";
import { fold } from "../vault/text.ts";
import type { Workspace } from "../vault/workspace.ts";
import {
  type Anchor,
  anchorsOf,
  type Citation,
  type CitingSection,
  citingSections,
} from "./citations.ts";
import { History, type Since } from "./history.ts";
import { type GitRepo, gitRepos, repoNamed } from "./repos.ts";

export type AnchorState = "fresh" | "stale" | "unanchored" | "unresolvable";

export interface SectionState {
  heading: string;
  state: AnchorState;
  /** The cited files that changed. */
  changed: string[];
  details: (Omit<FileChange, "blobs"> & { repo: string })[];
}

export interface NoteState {
  path: string;
  state: AnchorState;
  sections: SectionState[];
  /** Why it is unresolvable, or partly so. */
  reason?: string;
}

export interface AnchoredNote {
  anchors: Anchor[];
  sections: CitingSection[];
}

export function readAnchored(text: string, repos: Pick<GitRepo, "name">[]): AnchoredNote {
  const note = parseNote(text);
  const anchors = anchorsOf(note);
  const names = new Set(
    [...anchors.map(({ repo }) => repo), ...repos.map(({ name }) => name)].map(fold),
  );
  return { anchors, sections: citingSections(note, (name) => names.has(fold(name))) };
}

/** A citation with no repo is held against each of the note's anchors. */
export function anchorsFor({ repo }: Citation, anchors: Anchor[]): Anchor[] {
  return anchors.filter((anchor) => !repo || fold(anchor.repo) === fold(repo));
}

function worst(states: AnchorState[]): AnchorState {
  return (["stale", "unresolvable"] as const).find((state) => states.includes(state)) ?? "fresh";
}

const keyOf = ({ repo, commit }: Anchor): string => fold(`${repo}@${commit}`);

function sectionState(
  { heading, citations }: CitingSection,
  anchors: Anchor[],
  known: Map<string, Since | string>,
): SectionState {
  const details = new Map<string, SectionState["details"][number]>();
  let unknown = anchors.every((anchor) => typeof known.get(keyOf(anchor)) === "string");
  for (const citation of citations) {
    const own = anchorsFor(citation, anchors);
    unknown ||= !own.length;
    for (const anchor of own) {
      const since = known.get(keyOf(anchor))!;
      if (typeof since === "string") unknown = true;
      else {
        for (const { kind, path, to } of since.affecting(citation)) {
          details.set(`${anchor.repo}:${path}`, { repo: anchor.repo, path, kind, to });
        }
      }
    }
  }
  const state = !anchors.length
    ? "unanchored"
    : details.size
    ? "stale"
    : unknown
    ? "unresolvable"
    : "fresh";
  return {
    heading,
    state,
    changed: [...new Set([...details.values()].map(({ path }) => path))],
    details: [...details.values()],
  };
}

export async function checkNotes(
  workspace: Workspace,
  files: { path: string; text: string }[],
): Promise<NoteState[]> {
  const repos = gitRepos(workspace);
  const history = new History(workspace);
  const notes = files.map(({ path, text }) => ({ path, ...readAnchored(text, repos) }));
  const uses = notes.flatMap(({ anchors, sections }) =>
    anchors.map((anchor) => ({ anchor, sections }))
  );
  // For each distinct anchor: what changed since, or why that cannot be told.
  const known = new Map<string, Since | string>();
  for (const [key, group] of Map.groupBy(uses, ({ anchor }) => keyOf(anchor))) {
    const { repo: name, commit } = group[0].anchor;
    const repo = repoNamed(repos, name);
    const citations = group.flatMap(({ sections }) =>
      sections.flatMap((section) => section.citations)
    );
    const since = repo &&
      await despiteAsync(
        workspace.env,
        `Cannot compare ${name}.`,
        () => history.since(repo, commit, citations),
      );
    known.set(
      key,
      since ??
        (repo
          ? `${name} has no commit ${commit} on any branch.`
          : `The repo ${name} is not on this machine.`),
    );
  }
  return notes.map(({ path, anchors, sections }): NoteState => {
    const states = sections.map((section) => sectionState(section, anchors, known));
    if (!anchors.length) return { path, state: "unanchored", sections: states };
    const reasons = anchors.map((anchor) => known.get(keyOf(anchor))).filter((each) =>
      typeof each === "string"
    );
    const loose = sections.flatMap(({ citations }) => citations).find((citation) =>
      !anchorsFor(citation, anchors).length
    );
    if (loose) reasons.push(`It cites ${loose.repo}, and has no anchor for it.`);
    const state = worst([
      ...states.map((each) => each.state),
      ...reasons.length ? ["unresolvable" as const] : [],
    ]);
    return { path, state, sections: states, reason: reasons.join(" ") || undefined };
  });
}
