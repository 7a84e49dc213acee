// Which note a name means.
import { Refusal } from "../vault/failure.ts";
import { notePaths } from "../vault/note_files.ts";
import { absolute, below, realTarget } from "../vault/paths.ts";
import { statOf } from "../vault/read.ts";
import { slugify } from "../vault/slug.ts";
import { fold } from "../vault/text.ts";
import type { Workspace } from "../vault/workspace.ts";
import { memoryRoot, PROJECTS } from "./layout.ts";
import { projectsHere } from "./project.ts";
import { readRecord, stemOf } from "./record.ts";

/** A note's path from the memory root. It is named by its path, its stem, its slug or its title. */
export async function findRecord(workspace: Workspace, name: string): Promise<string | undefined> {
  const { env, vault } = workspace;
  const root = memoryRoot(workspace);
  const wanted = name.trim().replace(/^\[\[([^|\]]*).*\]\]$/, "$1").replace(/\.md$/i, "");
  for (const base of [root, env.cwd]) {
    const path = below(root, realTarget(absolute(base, `${wanted.slice(0, 200)}.md`, env.home)));
    if (path && statOf(`${root}/${path}`)?.isFile) return path;
  }
  const paths = notePaths(root, env, root === vault ? "agent-notes/" : "");
  const slug = slugify(wanted);
  const tests: ((path: string) => boolean)[] = [
    (path) => fold(stemOf(path)) === fold(wanted),
    (path) => fold(stemOf(path)).replace(/^\d{4}-\d\d-\d\d_/, "") === slug && slug !== "untitled",
    (path) => fold(readRecord(root, path, env).title) === fold(wanted),
  ];
  for (const test of tests) {
    let found = paths.filter(test);
    if (found.length > 1) {
      const here = await projectsHere(workspace);
      const near = found.filter((path) =>
        here.some((project) => path.startsWith(`${PROJECTS}/${project}/`))
      );
      if (near.length) found = near;
    }
    if (found.length > 1) {
      throw new Refusal(
        `Several notes are named "${name}". Give one path: ${found.slice(0, 10).join(", ")}`,
      );
    }
    if (found.length) return found[0];
  }
}
