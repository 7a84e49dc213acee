// Which note a name means.
import { Refusal } from "../../base/errors.ts";
import { absolute, below, realTarget } from "../../base/paths.ts";
import { statOf } from "../../base/read.ts";
import { slugify } from "../../base/slug.ts";
import { fold } from "../../base/text.ts";
import { notePaths } from "../../markdown/note_files.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { memoryRoot } from "./layout.ts";
import { projectsHere } from "./project.ts";
import { isProjectIndex, type MemoryRecord, readRecord, stemOf } from "./record.ts";

const DATED = /^\d{4}-\d\d-\d\d_/;

/** Narrows several notes down: to this project's, then to current ones, then to an exact title. */
async function bestMatches(
  workspace: Workspace,
  records: MemoryRecord[],
  title: string,
): Promise<MemoryRecord[]> {
  if (records.length < 2) return records;
  const here = await projectsHere(workspace);
  const preferences: ((record: MemoryRecord) => boolean)[] = [
    ({ project }) => here.includes(project),
    ({ superseded }) => !superseded,
    (record) => fold(record.title) === title,
  ];
  return preferences.reduce((left, test) => left.some(test) ? left.filter(test) : left, records);
}

/** A note's path from the memory root. It is named by its path, its stem, its slug or its title. */
export async function findRecord(workspace: Workspace, name: string): Promise<string | undefined> {
  const { env, vault } = workspace;
  const root = memoryRoot(workspace);
  const wanted = name.trim().replace(/^\[\[([^|\]]*).*\]\]$/, "$1").replace(/\.md$/i, "");
  for (const base of [root, env.cwd]) {
    const path = below(root, realTarget(absolute(base, `${wanted.slice(0, 200)}.md`, env.home)));
    if (path && statOf(`${root}/${path}`)?.isFile) return path;
  }
  const folder = root === vault ? "agent-notes/" : "";
  const paths = notePaths(root, env, folder).filter((path) => !isProjectIndex(path));
  const [folded, slug] = [fold(wanted), slugify(wanted)];
  const stems = paths.map((path) => fold(stemOf(path)));
  const isExact = DATED.test(folded) && stems.includes(folded);
  // When a stem is taken, `freeStem` adds the time, and perhaps a counter.
  const hasSlug = (stem: string): boolean =>
    slug !== "untitled" && stem.replace(DATED, "").replace(/_\d{6}(?:_\d+)?$/, "") === slug;
  const isNamed = (stem: string): boolean => stem === folded || (!isExact && hasSlug(stem));
  const named = new Set(paths.filter((_, at) => isNamed(stems[at])));
  const pool = [...named].map((path) => readRecord(root, path, env));
  let found = await bestMatches(workspace, pool, folded);
  // Matching by title means reading every note, so it is tried last.
  if (!isExact && found.every(({ superseded }) => superseded)) {
    for (const path of paths.filter((each) => !named.has(each))) {
      const record = readRecord(root, path, env);
      if (fold(record.title) === folded) pool.push(record);
    }
    found = await bestMatches(workspace, pool, folded);
  }
  if (found.length > 1) {
    const some = found.slice(0, 10).map(({ path }) => path).join(", ");
    throw new Refusal(`Several notes are named "${name}". Give one path: ${some}`);
  }
  return found[0]?.path;
}
