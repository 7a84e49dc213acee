// Which files the contracts cite, and who relies on each.
import { notePaths } from "../vault/note_files.ts";
import { nameOf } from "../vault/paths.ts";
import { readLenient } from "../vault/read.ts";
import { fold } from "../vault/text.ts";
import type { Workspace } from "../vault/workspace.ts";
import { readAnchored } from "./check.ts";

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
export function reliancesOn({ vault, repos, env }: Workspace, names: string[]): Reliance[] {
  return notePaths(vault, env, "contracts/").flatMap((name) => {
    const contract = `${vault}/${name}`;
    const named = nameOf(name).slice(0, -3).split("--");
    const { anchors, sections } = readAnchored(readLenient(contract, env) ?? "", repos);
    const sides = [
      ...new Set([...named.length > 1 ? named : [], ...anchors.map(({ repo }) => repo)]),
    ];
    const citations = sections.flatMap((section) => section.citations);
    return names.filter((repo) => sides.some((side) => fold(side) === fold(repo))).flatMap(
      (repo) => {
        const paths = citations.filter((each) => !each.repo || fold(each.repo) === fold(repo)).map((
          { path },
        ) => path);
        const others = sides.filter((side) => fold(side) !== fold(repo));
        return [...new Set(paths)].map((path) => ({ contract, repo, path, others }));
      },
    );
  });
}
