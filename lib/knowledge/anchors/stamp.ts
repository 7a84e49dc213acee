// Anchors a note at the current commits: a new one by what it cites, an old one once it is re-verified.
import { dirname } from "@std/path/posix/dirname";
import { Failure, warnOnFailure } from "../../base/errors.ts";
import { withLock } from "../../base/lock.ts";
import { below } from "../../base/paths.ts";
import { updateText } from "../../base/write.ts";
import { withField } from "../../markdown/frontmatter.ts";
import { replaceLines } from "../../markdown/lines.ts";
import { CODEMAP } from "../../markdown/note_files.ts";
import { parseNote } from "../../markdown/sections.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { memoryFolder } from "../records/layout.ts";
import { checkNotes, type NoteState } from "./check.ts";
import type { Anchor, StatedAnchor } from "./citations.ts";
import { type AnchoredNote, citationsOf, parseAnchoredNote } from "./compare.ts";
import { anchorField, citedRepos, currentAnchors } from "./current.ts";
import type { NoteFile } from "./notes.ts";
import { reviewCitations } from "./outdated.ts";
import { formatPin, keyOf, PINS_FIELD, pinsOf, presentBlobs } from "./pins.ts";
import { type Home, Locator } from "./places.ts";
import { chooseRepo, repoAround, repoNamed } from "./repos.ts";

interface StampOptions {
  /** A repo to anchor to, besides those that the note names. */
  repo?: string;
  /** Whether to rewrite the ranges whose lines only moved. */
  renumber?: boolean;
}

/** The `anchor` field for a new note, if its text cites files. Without one, the note is still saved. */
export function anchorFor(
  workspace: Workspace,
  text: string,
  project?: string,
): Promise<string | string[] | undefined> {
  const { env } = workspace;
  return warnOnFailure(env, "The note is not anchored.", async () => {
    const locator = new Locator(workspace);
    const note = parseAnchoredNote(text, locator);
    const citations = note.anchors.length ? [] : citationsOf(note);
    const home = repoAround(locator.repos, env.cwd) ??
      (project ? repoNamed(locator.repos, project) : undefined);
    const homes = citedRepos(locator, citations, home, env.cwd);
    return anchorField(await currentAnchors(workspace, locator, homes, citations));
  });
}

/** The repos that the note cites, or that `named` adds, and that it has no anchor for. */
function unanchoredRepos(
  workspace: Workspace,
  locator: Locator,
  { path, file }: NoteFile,
  note: AnchoredNote,
  named: string | undefined,
): Home[] {
  const { repos } = locator;
  const { cwd } = workspace.env;
  const place = /^repos\/([^/]+)\//.exec(path)?.[1];
  const home = named ? chooseRepo(workspace, named) : (place && repoNamed(repos, place)) ||
    repoAround(repos, file.includes(`/${CODEMAP}/`) ? file : cwd);
  const citations = citationsOf(note);
  const cited = note.anchors.length
    ? citations.flatMap((each) => locator.placesOf(each, note.anchors)).filter(({ found }) => found)
      .map(({ repo }) => ({ repo }))
    : citedRepos(locator, citations, home, cwd);
  const wanted = new Map<string, Home>(
    [...named ? [{ repo: home!.name }] : [], ...cited].map((each) => [each.repo, each]),
  );
  for (const { repo } of note.anchors) wanted.delete(locator.nameOf(repo));
  return [...wanted.values()];
}

/** The text with each stated anchor moved to its counterpart in `now`, and its markup kept. */
function withCommits(text: string, stated: StatedAnchor[], now: Anchor[]): string {
  const lines = new Map<number, string>();
  const marks = "[`*\"'[\\]]*";
  stated.forEach(({ repo, commit, line }, at) => {
    const [name, id] = [RegExp.escape(repo), RegExp.escape(commit)];
    const old = new RegExp(`(${name}${marks} *@ *${marks})${id}(?!\\w)(${marks})(?: dirty\\b)?`);
    const written = lines.get(line.index) ?? line.text;
    const fresh = `${now[at].commit}${now[at].dirty ? " dirty" : ""}`;
    lines.set(line.index, written.replace(old, (_, before, after) => before + fresh + after));
  });
  return replaceLines(text, lines);
}

async function stampedText(
  workspace: Workspace,
  file: NoteFile,
  { repo, renumber = false }: StampOptions,
): Promise<{ text: string; warnings: string[] }> {
  const locator = new Locator(workspace);
  const note = parseAnchoredNote(file.text, locator);
  const cannot = (why: string): Failure => new Failure(`Cannot stamp "${file.path}": ${why}.`);
  const absent = note.anchors.find(({ repo }) => !repoNamed(locator.repos, repo));
  if (absent) throw cannot(`the repo ${absent.repo} is not on this machine`);
  const missing = unanchoredRepos(workspace, locator, file, note, repo);
  if (!note.anchors.length && !missing.length) {
    throw cannot("it cites no file of a repo here. Name one with --repo");
  }
  const { text, warnings } = await reviewCitations(workspace, locator, note, file.text, renumber);
  const citations = citationsOf(parseAnchoredNote(text, locator));
  const now = await currentAnchors(workspace, locator, [...note.anchors, ...missing], citations);
  const result = withCommits(text, note.anchors, now);
  if (!missing.length) return { text: result, warnings };
  const inFields = new Set(parseNote(text).frontmatter.map(({ index }) => index));
  const listed = now.filter((_, at) =>
    !note.anchors[at] || inFields.has(note.anchors[at].line.index)
  );
  return { text: withField(result, "anchor", anchorField(listed)), warnings };
}

async function withPresentPins(workspace: Workspace, text: string): Promise<string> {
  const locator = new Locator(workspace);
  const pins = pinsOf(text, locator);
  if (!pins.length) return text;
  const blobs = await presentBlobs(workspace, locator, pins);
  const now = pins.map((pin) => ({ ...pin, blob: blobs.get(keyOf(pin)) ?? pin.blob }));
  return withField(text, PINS_FIELD, now.filter(({ blob }) => blob).map(formatPin));
}

/** Re-anchors a note at the current commits, and gives its state after that. */
export async function stampNote(
  workspace: Workspace,
  note: NoteFile,
  options: StampOptions = {},
): Promise<NoteState> {
  const { vault, env } = workspace;
  const root = [vault, memoryFolder(workspace)].find((folder) => below(folder, note.file));
  if (!root && !note.file.includes(`/${CODEMAP}/`)) {
    throw new Failure(`Cannot stamp "${note.file}": it is neither in the vault nor a code map.`);
  }
  const { text: anchored, warnings } = await stampedText(workspace, note, options);
  const text = await withPresentPins(workspace, anchored);
  await withLock(root ?? dirname(note.file), () =>
    updateText(note.file, (old) => {
      if (old === note.text) return text;
      throw new Failure(`Cannot stamp "${note.path}": it changed meanwhile. Try again.`);
    }));
  for (const warning of warnings) env.warn(`"${note.path}": ${warning}`);
  const [state] = await checkNotes(workspace, [{ path: note.path, text }]);
  if (state.state === "stale") {
    env.warn(`"${note.path}" cites uncommitted changes. Commit them, then stamp it again.`);
  }
  return state;
}
