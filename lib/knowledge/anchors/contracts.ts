// Which files the contracts cite, and who relies on each.
import { basename } from "@std/path/posix/basename";
import { readLenient } from "../../base/read.ts";
import { fold } from "../../base/text.ts";
import { notePaths } from "../../markdown/note_files.ts";
import type { Workspace } from "../../workspace/workspace.ts";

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
export async function reliancesOn(workspace: Workspace, names: string[]): Promise<Reliance[]> {
  const { vault, env } = workspace;
  const contracts = notePaths(vault, env, "contracts/");
  if (!contracts.length) return [];
  const [{ parseAnchoredNote }, { Locator }] = await Promise.all([
    import("./compare.ts"),
    import("./locator.ts"),
  ]);
  const locator = new Locator(workspace);
  return contracts.flatMap((name) => {
    const contract = `${vault}/${name}`;
    const named = basename(name).slice(0, -3).split("--");
    const note = parseAnchoredNote(readLenient(contract, env) ?? "", locator);
    const anchored = note.anchors.map(({ repo }) => repo);
    const sides = [...new Set([...named.length > 1 ? named : [], ...anchored])];
    const homes = sides.map((repo) => ({ repo }));
    const targets = note.citations.flatMap((citation) => locator.targetsOf(citation, homes))
      .filter(({ found, folders }) => found || folders);
    return names.flatMap((repo) => {
      const others = sides.filter((side) => fold(side) !== fold(repo));
      if (others.length === sides.length) return [];
      const paths = targets.filter((target) => target.repo === repo).map(({ path }) => path);
      return [...new Set(paths)].map((path) => ({ contract, repo, path, others }));
    });
  });
}
