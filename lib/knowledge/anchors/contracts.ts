// Which files the contracts cite, and who relies on each.
import { basename } from "@std/path/posix/basename";
import { readLenient } from "../../base/read.ts";
import { fold } from "../../base/text.ts";
import { notePaths } from "../../markdown/note_files.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { Locator } from "./places.ts";
import { citationsOf, readAnchored } from "./survey.ts";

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
    const note = readAnchored(readLenient(contract, env) ?? "", finder);
    const sides = [
      ...new Set([...named.length > 1 ? named : [], ...note.anchors.map(({ repo }) => repo)]),
    ];
    const homes = sides.map((repo) => ({ repo }));
    const places = citationsOf(note).flatMap((citation) => finder.placesOf(citation, homes))
      .filter(({ found, folders }) => found || folders);
    return names.filter((repo) => sides.some((side) => fold(side) === fold(repo))).flatMap(
      (repo) => {
        const paths = places.filter((place) => place.repo === repo).map(({ path }) => path);
        const others = sides.filter((side) => fold(side) !== fold(repo));
        return [...new Set(paths)].map((path) => ({ contract, repo, path, others }));
      },
    );
  });
}
