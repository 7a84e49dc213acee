// No snapshot holds the person's ignored files. So they are stored before a call that may destroy
// them, and those that it did destroy are rescued.
import { below, isWithinAny, lastName } from "../../base/paths.ts";
import { statOf } from "../../base/read.ts";
import { findWorkTree, workTreeAt } from "../../git/work_tree.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { readEarlierRecord, recordedAt } from "./earlier_files.ts";
import { chooseFiles, type ChosenFiles, hashFiles } from "./outside_git.ts";
import { keepLostFiles, type LostFile } from "./rescues.ts";

export interface StoredFile extends LostFile {
  /** The top of its work tree. */
  root: string;
  /** Set when the call names it as something to remove or overwrite. */
  isDoomed: boolean;
}

/** The ignored paths at, below or around the real paths `doomed`, from the work tree's top. */
function listAffected(root: string, ignored: string[], doomed: string[]): string[] {
  const own = new Set(ignored.map((path) => `${root}/${path.replace(/\/$/, "")}`));
  const named = new Set(doomed);
  const whole = [...own].filter((path) => isWithinAny(named, path));
  const inside = doomed.filter((path) =>
    isWithinAny(own, path) && findWorkTree(path)?.root === root
  );
  return [...new Set([...whole, ...inside])].map((path) => below(root, path)!);
}

/**
 * The person's ignored files in a work tree, or those that go with the real paths `doomed`. In an
 * ignored folder, a file that was written during this turn is an agent's.
 */
export function chooseIgnoredFiles(
  workspace: Workspace,
  root: string,
  ignored: string[],
  doomed?: string[],
): ChosenFiles {
  const began = recordedAt(workspace, workspace.env.session!);
  const listed = new Set(ignored.map((path) => path.replace(/\/$/, "")));
  const paths = doomed ? listAffected(root, ignored, doomed) : ignored;
  return chooseFiles(root, paths, (path, { mtime }) => listed.has(path) || Number(mtime) <= began);
}

/** Stores the files that go with `doomed`, and any others whose name `isAtRisk` picks. */
export async function storeIgnoredFiles(
  workspace: Workspace,
  doomed: string[],
  isAtRisk: (name: string) => boolean,
): Promise<StoredFile[]> {
  const stored: StoredFile[] = [];
  const record = readEarlierRecord(workspace, workspace.env.session!);
  for (const [root, { ignored }] of Object.entries(record)) {
    const named = chooseIgnoredFiles(workspace, root, ignored, doomed).modes;
    const atRisk = ignored.filter((path) => isAtRisk(lastName(path.replace(/\/$/, ""))));
    const modes = new Map([...named, ...chooseIgnoredFiles(workspace, root, atRisk).modes]);
    for (const [path, entry] of await hashFiles(workspace, root, modes, { store: true })) {
      stored.push({ root, path, entry, isDoomed: named.has(path) });
    }
  }
  return stored;
}

/** Keeps the stored files that are gone, and the doomed ones that have changed. */
export async function rescueIgnoredFiles(
  workspace: Workspace,
  stored: StoredFile[],
  cause: string,
): Promise<void> {
  for (const [root, files] of Map.groupBy(stored, ({ root }) => root)) {
    const doomed = files.filter(({ isDoomed }) => isDoomed).map(({ path }) => path);
    const now = await hashFiles(workspace, root, chooseFiles(root, doomed, () => true).modes, {
      store: true,
    });
    const lost = files.filter(({ path, entry, isDoomed }) =>
      isDoomed ? now.get(path) !== entry : !statOf(`${root}/${path}`)
    ).map(({ path, entry }) => ({ path, entry, isRaw: true }));
    const workTree = workTreeAt(root);
    if (workTree) await keepLostFiles(workspace, workTree, cause, lost);
  }
}
