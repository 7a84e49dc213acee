// Which sections of which notes are stale.
import { warnOnFailure } from "../../base/errors.ts";
import type { FileChange } from "../../git/diff.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import {
  type AnchoredNote,
  compareWithAnchors,
  type Finding,
  parseAnchoredNote,
} from "./compare.ts";
import { touchesLines } from "./line_edits.ts";
import { Locator } from "./locator.ts";
import { comparePins, keyOf, type PinnedFile, pinsOf } from "./pins.ts";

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

/** Lets content decide in place of the commit, for each file that the note pins. */
function applyPins(finding: Finding, pinned: Map<string, PinnedFile | undefined>): void {
  const { repo, path, found } = finding.target;
  const key = keyOf({ repo, path });
  const file = finding.anchor && pinned.get(key);
  // A span that names nothing here is no reason to doubt the files that are known.
  if (file || (!found && !pinned.has(key))) finding.doubt = undefined;
  finding.changes = finding.changes.filter(({ path }) => !pinned.has(keyOf({ repo, path })));
  if (file) finding.changes = file.change ? [{ kind: file.change, path }] : [];
}

/** A dirty anchor says that cited lines differ from its commit. Where none does, those edits are gone. */
function doubtMissingEdits({ anchors }: AnchoredNote, findings: Finding[]): void {
  for (const anchor of anchors.filter(({ dirty }) => dirty)) {
    const ranged = findings.filter((each) => each.anchor === anchor && each.target.lines);
    if (ranged.some(({ changes }) => changes.length)) continue;
    for (const each of ranged) {
      each.doubt ??= `It cites uncommitted edits to ${anchor.repo} that are not here.`;
    }
  }
}

function sectionState(heading: string, findings: Finding[], otherwise: AnchorState): SectionState {
  const details = new Map<string, SectionState["details"][number]>();
  for (const { target, anchor, changes } of findings) {
    for (const { kind, path, to, edits } of changes) {
      // Under a dirty anchor the numbers are not the commit's, so the whole file counts.
      if (anchor!.dirty || touchesLines(edits, target.lines)) {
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
  { anchors, sections }: AnchoredNote,
  findings: Finding[],
  problems: string[],
): Omit<NoteState, "path"> {
  let state: AnchorState = problems.length < anchors.length ? "fresh" : "unresolvable";
  if (!anchors.length) state = "unanchored";
  const byCitation = Map.groupBy(findings, ({ citation }) => citation);
  const states = sections.map(({ heading, citations }) =>
    sectionState(heading, citations.flatMap((each) => byCitation.get(each) ?? []), state)
  );
  const reasons = new Set([...problems, ...findings.flatMap(({ doubt }) => doubt ?? [])]);
  if (reasons.size) state = "unresolvable";
  if (states.some((section) => section.state === "stale")) state = "stale";
  return { state, sections: states, reason: [...reasons].join(" ") || undefined };
}

export async function checkNotes(
  workspace: Workspace,
  files: { path: string; text: string }[],
): Promise<NoteState[]> {
  const locator = new Locator(workspace);
  const notes = files.map(({ text }) => parseAnchoredNote(text, locator));
  const { findings, problems } = await compareWithAnchors(locator, notes);
  const pins = files.map(({ text }) => pinsOf(text, locator));
  const present = await warnOnFailure(
    workspace.env,
    "Cannot read a cited file.",
    () => comparePins(locator, pins.flat()),
  );
  return notes.map((note, at) => {
    const pinned = new Map(pins[at].map((pin) => [keyOf(pin), present?.get(pin)]));
    const isPinned = pinned.values().some(Boolean);
    if (isPinned) findings[at].forEach((finding) => applyPins(finding, pinned));
    doubtMissingEdits(note, findings[at]);
    const own = isPinned ? [] : note.anchors.flatMap((anchor) => problems.get(anchor) ?? []);
    return { path: files[at].path, ...noteState(note, findings[at], own) };
  });
}
