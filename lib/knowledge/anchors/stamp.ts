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
import { parseAnchoredNote } from "./compare.ts";
import { anchorField, citedRepos, currentAnchors } from "./current.ts";
import { type Home, Locator } from "./locator.ts";
import type { NoteFile } from "./notes.ts";
import { reviewCitations } from "./outdated.ts";
import { formatPin, isUnchanged, keyOf, PINS_FIELD, pinsOf, presentBlobs } from "./pins.ts";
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
    const citations = note.anchors.length ? [] : note.citations;
    const home = repoAround(locator.repos, env.cwd) ??
      (project ? repoNamed(locator.repos, project) : undefined);
    const homes = citedRepos(locator, citations, home);
    return anchorField(await currentAnchors(locator, homes, citations));
  });
}

/** The repos that the note cites, or that `named` adds, and that it has no anchor for. */
function unanchoredRepos(locator: Locator, { path, file, text }: NoteFile, named?: string): Home[] {
  const { repos, workspace } = locator;
  const { anchors, citations } = parseAnchoredNote(text, locator);
  const folder = /^repos\/([^/]+)\//.exec(path)?.[1];
  const home = named ? chooseRepo(workspace, named) : (folder && repoNamed(repos, folder)) ||
    repoAround(repos, file.includes(`/${CODEMAP}/`) ? file : workspace.env.cwd);
  const cited = anchors.length
    ? citations.flatMap((each) => locator.targetsOf(each, anchors)).filter(({ found }) => found)
      .map(({ repo }) => ({ repo }))
    : citedRepos(locator, citations, home);
  const wanted = new Map<string, Home>(
    [...named ? [{ repo: home!.name }] : [], ...cited].map((each) => [each.repo, each]),
  );
  for (const { repo } of anchors) wanted.delete(locator.nameOf(repo));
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
  locator: Locator,
  file: NoteFile,
  { repo, renumber = false }: StampOptions,
): Promise<{ text: string; warnings: string[] }> {
  const { anchors } = parseAnchoredNote(file.text, locator);
  const cannot = (why: string): Failure => new Failure(`Cannot stamp "${file.path}": ${why}.`);
  const absent = anchors.find(({ repo }) => !repoNamed(locator.repos, repo));
  if (absent) throw cannot(`the repo ${absent.repo} is not on this machine`);
  const missing = unanchoredRepos(locator, file, repo);
  if (!anchors.length && !missing.length) {
    throw cannot("it cites no file of a repo here. Name one with --repo");
  }
  const { text, warnings } = await reviewCitations(locator, file.text, renumber);
  const { citations } = parseAnchoredNote(text, locator);
  const now = await currentAnchors(locator, [...anchors, ...missing], citations);
  const result = withCommits(text, anchors, now);
  if (!missing.length) return { text: result, warnings };
  const inFields = new Set(parseNote(text).frontmatter.map(({ index }) => index));
  const listed = now.filter((_, at) => !anchors[at] || inFields.has(anchors[at].line.index));
  return { text: withField(result, "anchor", anchorField(listed)), warnings };
}

async function withPresentPins(locator: Locator, text: string): Promise<string> {
  const pins = pinsOf(text, locator);
  if (!pins.length) return text;
  const blobs = await presentBlobs(locator, pins);
  const now = pins.map((pin) => {
    const blob = blobs.get(keyOf(pin))?.blob;
    if (blob === undefined) return pin;
    return { ...pin, blob, passages: isUnchanged(pin, blobs) ? pin.passages : [] };
  });
  return withField(text, PINS_FIELD, now.filter(({ blob }) => blob).map(formatPin));
}

/** Re-anchors a note at the current commits, and gives its state after that. */
export async function stampNote(
  workspace: Workspace,
  note: NoteFile,
  options: StampOptions,
): Promise<NoteState> {
  const { vault, env } = workspace;
  const root = [vault, memoryFolder(workspace)].find((folder) => below(folder, note.file));
  if (!root && !note.file.includes(`/${CODEMAP}/`)) {
    throw new Failure(`Cannot stamp "${note.file}": it is neither in the vault nor a code map.`);
  }
  const locator = new Locator(workspace);
  const { text: anchored, warnings } = await stampedText(locator, note, options);
  const text = await withPresentPins(locator, anchored);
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
