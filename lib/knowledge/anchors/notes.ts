// Which notes the anchor commands work on.
import { resolve } from "@std/path/posix/resolve";
import { Failure } from "../../base/errors.ts";
import { absolute, below, CODEMAP, realTarget } from "../../base/paths.ts";
import { readLenient, readText, statOf } from "../../base/read.ts";
import { isSuperseded } from "../../markdown/frontmatter.ts";
import { notePaths } from "../../markdown/note_files.ts";
import { parseNote } from "../../markdown/sections.ts";
import { requireVault, type Workspace } from "../../workspace/workspace.ts";
import { findRecord } from "../records/find.ts";
import { memoryRoot } from "../records/layout.ts";
import { isProjectIndex } from "../records/record.ts";
import { anchorsOf, mayBeAnchored } from "./citations.ts";
import { gitRepos } from "./repos.ts";

export interface NoteFile {
  /** From the vault, or absolute when it is outside. */
  path: string;
  /** Its real path. */
  file: string;
  text: string;
}

/** A note by its path from the caller's folder or the vault, or a memory note by its name. */
export async function namedNote(workspace: Workspace, name: string): Promise<NoteFile> {
  const { vault, env } = workspace;
  const paths = [env.cwd, vault].flatMap((base) =>
    [name, `${name}.md`].map((each) => absolute(base, each, env.home))
  );
  let found = paths.find((path) => statOf(path)?.isFile);
  const record = found ? undefined : await findRecord(workspace, name);
  if (record) found = `${memoryRoot(workspace)}/${record}`;
  if (!found) {
    throw new Failure(
      `Cannot find the note "${name}" from here, in the vault or by title. Try "vaultgate memory:search".`,
    );
  }
  return { path: below(vault, found) ?? found, file: realTarget(found), text: readText(found)! };
}

/** Every current note that has an anchor, and every code map, decision or contract even without one. */
export function anchoredNotes(workspace: Workspace): NoteFile[] {
  const { env } = workspace;
  const vault = requireVault(workspace);
  const maps = gitRepos(workspace).flatMap(({ path }) =>
    notePaths(`${path}/${CODEMAP}`, env).map((name) => `${path}/${CODEMAP}/${name}`)
  );
  const notes = new Map<string, NoteFile>();
  for (const path of [...notePaths(vault, env), ...maps]) {
    if (isProjectIndex(path)) continue;
    const text = readLenient(resolve(vault, path), env) ?? "";
    const expected = /^(\/|contracts\/.*--|repos\/[^/]+\/(codemap|decisions)\/)/.test(path);
    if (!expected && !mayBeAnchored(text)) continue;
    const note = parseNote(text);
    const file = realTarget(resolve(vault, path));
    if (isSuperseded(note) || notes.has(file)) continue;
    if (expected || anchorsOf(note).length) notes.set(file, { path, file, text });
  }
  return [...notes.values()];
}
