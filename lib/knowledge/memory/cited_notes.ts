// The notes that cite some files, the closest first.
import { lastName } from "../../base/paths.ts";
import { readLenient, statOf } from "../../base/read.ts";
import { fold, inOrder, normalized, oneLine } from "../../base/text.ts";
import { parseNote, titleOf } from "../../markdown/sections.ts";
import type { Repo, Workspace } from "../../workspace/workspace.ts";
import { citationsNamed, type CitedFile } from "../search/cited_files.ts";
import { type Listed, statesOf } from "../search/listing.ts";

interface RepoFile {
  repo: Repo;
  /** From the repo's top. */
  file: string;
}

/** How surely the citation means this file. 0 is not at all. */
function closeness(
  { root }: Workspace,
  { path, repos }: CitedFile,
  { repo, file }: RepoFile,
): number {
  const names = [repo.name, lastName(repo.path)];
  const own = normalized(file);
  if (names.some((name) => `/${path}`.endsWith(`/${name}/${own}`))) return 3;
  // A note that was saved from the workspace's top has the workspace as its project.
  const homes = [...names, lastName(root ?? "")].map(fold);
  if (repos.length && !repos.some((name) => homes.includes(name))) return 0;
  if (path === own) return repos.length ? 3 : 2;
  // A shortened path may start from any folder, unless the repo's top has such a file.
  return own.endsWith(`/${path}`) && !statOf(`${repo.path}/${path}`) ? 1 : 0;
}

/** The paths of the notes, from `root`. Mistakes come before others that are as close, then the newest. */
export function notesCiting(
  workspace: Workspace,
  root: string,
  files: RepoFile[],
  isWanted: (cited: CitedFile) => boolean = () => true,
): string[] {
  const rated = files.flatMap((each) =>
    citationsNamed(workspace, root, each.file).filter(isWanted)
      .map((cited) => ({ ...cited, closeness: closeness(workspace, cited, each) }))
  ).filter(({ closeness }) => closeness);
  const day = (note: string): string => /^\d{4}-\d\d-\d\d/.exec(lastName(note))?.[0] ?? "";
  rated.sort((a, b) =>
    b.closeness - a.closeness || Number(b.isMistake) - Number(a.isMistake) ||
    inOrder(day(b.note), day(a.note))
  );
  return [...new Set(rated.map(({ note }) => note))];
}

/** A note's title, unless it is superseded. Most notes say both without the YAML parser, which is slow to load. */
async function currentTitle(path: string, text: string): Promise<string | undefined> {
  const note = parseNote(text);
  const heading = oneLine(titleOf(note) ?? "");
  if (heading && !/superseded_by/i.test(text)) return heading;
  const { isSuperseded, noteTitle } = await import("../../markdown/frontmatter.ts");
  return isSuperseded(note) ? undefined : noteTitle(note, lastName(path).slice(0, -".md".length));
}

/** The first `most` of the notes that are still there and current, each with its title and state. */
export async function listNotes(
  workspace: Workspace,
  root: string,
  paths: string[],
  most: number,
): Promise<Listed[]> {
  const notes: { path: string; text: string; title: string }[] = [];
  for (const path of paths) {
    if (notes.length === most) break;
    const text = readLenient(`${root}/${path}`, { warn: () => {} });
    const title = text === undefined ? undefined : await currentTitle(path, text);
    if (title !== undefined) notes.push({ path, text: text!, title });
  }
  const states = await statesOf(workspace, notes);
  return notes.map(({ path, title }, at) => ({ path, title, state: states[at] }));
}
