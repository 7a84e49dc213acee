// Which files the contracts cite, and who relies on each.
import { basename } from "@std/path/posix/basename";
import { readLenient } from "../../base/read.ts";
import { fold } from "../../base/text.ts";
import { notePaths } from "../../markdown/note_files.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { citationsOf, parseAnchoredNote } from "./compare.ts";
import { Locator } from "./places.ts";

export interface Reliance {
  /** The contract's path. */
  contract: string;
  repo: string;
  /** A file or folder, from the repo. */
  path: string;
  /** The contract's other side. */
  others: string[];
}

/** What contracts cite in the named repos. */
export function reliancesOn(workspace: Workspace, names: string[]): Reliance[] {
  const { vault, env } = workspace;
  let locator: Locator | undefined;
  return notePaths(vault, env, "contracts/").flatMap((name) => {
    const finder = locator ??= new Locator(workspace);
    const contract = `${vault}/${name}`;
    const named = basename(name).slice(0, -3).split("--");
    const note = parseAnchoredNote(readLenient(contract, env) ?? "", finder);
    const anchored = note.anchors.map(({ repo }) => repo);
    const sides = [...new Set([...named.length > 1 ? named : [], ...anchored])];
    const homes = sides.map((repo) => ({ repo }));
    const places = citationsOf(note).flatMap((citation) => finder.placesOf(citation, homes))
      .filter(({ found, folders }) => found || folders);
    return names.flatMap((repo) => {
      const others = sides.filter((side) => fold(side) !== fold(repo));
      if (others.length === sides.length) return [];
      const paths = places.filter((place) => place.repo === repo).map(({ path }) => path);
      return [...new Set(paths)].map((path) => ({ contract, repo, path, others }));
    });
  });
}
