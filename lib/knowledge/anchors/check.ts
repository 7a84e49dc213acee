// Which sections of which notes are stale.
import { warnOnFailure } from "../../base/errors.ts";
import type { FileChange } from "../../git/diff.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import {
  type AnchoredNote,
  type CitationFinding,
  compareWithAnchors,
  type Comparison,
  parseAnchoredNote,
} from "./compare.ts";
import { affects } from "./history.ts";
import { pinsOf, presentBlobs, withPins } from "./pins.ts";
import { Locator } from "./locator.ts";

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

function sectionState(
  heading: string,
  findings: CitationFinding[],
  otherwise: AnchorState,
): SectionState {
  const details = new Map<string, SectionState["details"][number]>();
  for (const { target, anchor, changes } of findings) {
    for (const change of changes) {
      const { kind, path, to } = change;
      // Under a dirty anchor the numbers are not the commit's, so the whole file counts.
      if (anchor!.dirty || affects(change, target)) {
        details.set(`${target.repo}:${path}`, { repo: anchor!.repo, path, kind, to });
      }
    }
  }
  const unchanged = findings.some(({ doubt }) => doubt) ? "unresolvable" : otherwise;
  return {
    heading,
    state: details.size ? "stale" : unchanged,
    changed: [...new Set([...details.values()].map(({ path }) => path))],
    details: [...details.values()],
  };
}

function noteState(
  path: string,
  { anchors, sections }: AnchoredNote,
  found: Comparison,
): NoteState {
  if (!anchors.length) {
    const states = sections.map(({ heading }) => sectionState(heading, [], "unanchored"));
    return { path, state: "unanchored", sections: states };
  }
  const problems = anchors.flatMap((anchor) => found.problemWith(anchor) ?? []);

  const all = sections.map(({ citations }) =>
    citations.flatMap((each) => found.findings(each, anchors))
  );
  for (const anchor of anchors.filter(({ dirty }) => dirty)) {
    const ranged = all.flat().filter((each) => each.anchor === anchor && each.target.lines);
    if (ranged.some(({ changes }) => changes.length)) continue;
    for (const each of ranged) {
      each.doubt ??= `It cites uncommitted edits to ${anchor.repo} that are not here.`;
    }
  }
  const reasons = new Set([...problems, ...all.flat().flatMap(({ doubt }) => doubt || [])]);
  const otherwise = problems.length < anchors.length ? "fresh" : "unresolvable";
  const states = sections.map(({ heading }, at) => sectionState(heading, all[at], otherwise));
  const isStale = states.some(({ state }) => state === "stale");
  return {
    path,
    state: isStale ? "stale" : reasons.size ? "unresolvable" : "fresh",
    sections: states,
    reason: [...reasons].join(" ") || undefined,
  };
}

export async function checkNotes(
  workspace: Workspace,
  files: { path: string; text: string }[],
): Promise<NoteState[]> {
  const locator = new Locator(workspace);
  const notes = files.map(({ text }) => parseAnchoredNote(text, locator));
  const found = await compareWithAnchors(locator, notes);
  const pins = files.map(({ text }) => pinsOf(text, locator));
  const blobs = await warnOnFailure(
    workspace.env,
    "Cannot read a cited file.",
    () => presentBlobs(locator, pins.flat()),
  ) ?? new Map();
  return notes.map((note, at) => noteState(files[at].path, note, withPins(found, pins[at], blobs)));
}
