// Anchors a note at the current commits: a new one by what it cites, an old one once it is re-verified.
import { dirname } from "@std/path/posix/dirname";
import { Failure, warnOnFailure } from "../../base/errors.ts";
import { withLock } from "../../base/lock.ts";
import { below, CODEMAP, findInnermost } from "../../base/paths.ts";
import { updateText } from "../../base/write.ts";
import { withField } from "../../markdown/field_lines.ts";
import { replaceLines } from "../../markdown/lines.ts";
import { parseNote } from "../../markdown/sections.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { memoryFolder } from "../records/layout.ts";
import { checkNotes, type NoteState } from "./check.ts";
import type { Anchor, Citation, StatedAnchor } from "./citations.ts";
import { type AnchoredNote, parseAnchoredNote } from "./compare.ts";
import { anchorField, currentAnchors } from "./current.ts";
import { type Home, Locator } from "./locator.ts";
import type { NoteFile } from "./notes.ts";
import { reviewCitations } from "./outdated.ts";
import { comparePins, formatPin, PINS_FIELD, pinsOf } from "./pins.ts";
import { chooseRepo, type GitRepo, repoNamed } from "./repos.ts";

/** The repo of each existing file that a citation may mean. A bare word does not count as a folder. */
function reposWith(locator: Locator, citation: Citation, homes: Home[]): string[] {
  return locator.targetsOf(citation, homes)
    .filter(({ found }) => found === "folder" ? /[/:]/.test(citation.text) : found)
    .map(({ repo }) => repo);
}

/** The repo as a home for paths. It includes the caller's folder if a cited path starts there. */
function homeIn(locator: Locator, { name, path }: GitRepo, citations: Citation[]): Home {
  const top = { repo: name };
  const near = { repo: name, from: below(path, locator.workspace.env.cwd) };
  const startsNear = (citation: Citation): boolean =>
    reposWith(locator, citation, [near]).length > reposWith(locator, citation, [top]).length;
  return near.from && citations.some(startsNear) ? near : top;
}

/**
 * The repos whose files a note cites. A path with no repo is looked for in the anchored repos, or
 * else in `own`. With neither, it counts if just one repo has it.
 */
function citedRepos(locator: Locator, { anchors, citations }: AnchoredNote, own?: GitRepo): Home[] {
  const homes = own && !anchors.length ? [homeIn(locator, own, citations)] : anchors;
  const everywhere = locator.repos.map(({ name }) => ({ repo: name }));
  const names = citations.flatMap((citation) => {
    const repos = reposWith(locator, citation, homes);
    if (homes.length || repos.length) return repos;
    const anywhere = reposWith(locator, citation, everywhere);
    return new Set(anywhere).size === 1 ? anywhere : [];
  });
  return [...new Set(names)].map((repo) => homes.find((home) => home.repo === repo) ?? { repo });
}

/** The `anchor` field for a new note, if its text cites files. Without one, the note is still saved. */
export function anchorFor(
  workspace: Workspace,
  text: string,
  project = "",
): Promise<string | string[] | undefined> {
  return warnOnFailure(workspace.env, "The note is not anchored.", async () => {
    const locator = new Locator(workspace);
    const note = parseAnchoredNote(text, locator);
    if (note.anchors.length) return;
    const own = findInnermost(locator.repos, workspace.env.cwd) ??
      repoNamed(locator.repos, project);
    const homes = citedRepos(locator, note, own);
    return anchorField(await currentAnchors(locator, homes, note.citations));
  });
}

/** The repos that the note cites, or that `named` adds, and that it has no anchor for. */
function unanchoredRepos(locator: Locator, { path, file, text }: NoteFile, named?: string): Home[] {
  const { repos, workspace } = locator;
  const note = parseAnchoredNote(text, locator);
  const chosen = named ? chooseRepo(workspace, named) : undefined;
  const own = chosen ?? repoNamed(repos, /^repos\/([^/]+)\//.exec(path)?.[1] ?? "") ??
    findInnermost(repos, file.includes(`/${CODEMAP}/`) ? file : workspace.env.cwd);
  const homes = citedRepos(locator, note, own);
  if (chosen && !homes.some(({ repo }) => repo === chosen.name)) homes.push({ repo: chosen.name });
  const anchored = note.anchors.map(({ repo }) => locator.nameOf(repo));
  return homes.filter(({ repo }) => !anchored.includes(repo));
}

/** The text with each stated anchor moved to its counterpart in `now`, and the rest of `now` added. */
function withAnchors(text: string, stated: StatedAnchor[], now: Anchor[]): string {
  const lines = new Map<number, string>();
  const marks = "[`*\"'[\\]]*";
  stated.forEach(({ repo, commit, line }, at) => {
    const [name, id] = [repo, commit].map(RegExp.escape);
    const old = new RegExp(`(${name}${marks} *@ *${marks})${id}(?!\\w)(${marks})(?: dirty\\b)?`);
    const written = lines.get(line.index) ?? line.text;
    const fresh = `${now[at].commit}${now[at].dirty ? " dirty" : ""}`;
    lines.set(line.index, written.replace(old, (_, before, after) => before + fresh + after));
  });
  const moved = replaceLines(text, lines);
  if (now.length === stated.length) return moved;
  const inFields = new Set(parseNote(text).frontmatter.map(({ index }) => index));
  const listed = now.filter((_, at) => !stated[at] || inFields.has(stated[at].line.index));
  return withField(moved, "anchor", anchorField(listed));
}

async function withPresentPins(locator: Locator, text: string): Promise<string> {
  const pins = pinsOf(text, locator);
  if (!pins.length) return text;
  const files = await comparePins(locator, pins);
  const present = pins.flatMap((pin) => {
    const { blob, change } = files.get(pin) ?? { blob: pin.blob };
    return blob ? formatPin({ ...pin, blob, passages: change ? [] : pin.passages }) : [];
  });
  return withField(text, PINS_FIELD, present);
}

/**
 * Re-anchors a note at the current commits, and gives its state after that. `repo` is one to anchor
 * to besides those that the note names, and `renumber` rewrites the ranges whose lines only moved.
 */
export async function stampNote(
  workspace: Workspace,
  note: NoteFile,
  { repo, renumber = false }: { repo?: string; renumber?: boolean },
): Promise<NoteState> {
  const { vault, env } = workspace;
  const cannot = (why: string): Failure => new Failure(`Cannot stamp "${note.path}": ${why}.`);
  const root = [vault, memoryFolder(workspace)].find((folder) => below(folder, note.file));
  if (!root && !note.file.includes(`/${CODEMAP}/`)) {
    throw cannot("it is neither in the vault nor a code map");
  }
  const locator = new Locator(workspace);
  const reviewed = await reviewCitations(locator, note.text, renumber);
  const { anchors, citations } = parseAnchoredNote(reviewed.text, locator);
  const absent = anchors.find(({ repo }) => !repoNamed(locator.repos, repo));
  if (absent) throw cannot(`the repo ${absent.repo} is not on this machine`);
  const homes = [...anchors, ...unanchoredRepos(locator, note, repo)];
  if (!homes.length) throw cannot("it cites no file of a repo here. Name one with --repo");

  const now = await currentAnchors(locator, homes, citations);
  const text = await withPresentPins(locator, withAnchors(reviewed.text, anchors, now));
  await withLock(root ?? dirname(note.file), () =>
    updateText(note.file, (old) => {
      if (old === note.text) return text;
      throw cannot("it changed meanwhile. Try again");
    }));
  for (const warning of reviewed.warnings) env.warn(`"${note.path}": ${warning}`);
  const [state] = await checkNotes(workspace, [{ path: note.path, text }]);
  if (state.state === "stale") {
    env.warn(`"${note.path}" cites uncommitted changes. Commit them, then stamp it again.`);
  }
  return state;
}
