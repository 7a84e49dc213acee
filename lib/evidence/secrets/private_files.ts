// Finds the person's own files among a change's new ones. Moving or copying them, or editing
// `.gitignore`, brings them in under a name that nothing marks as theirs.
import { digest } from "../../base/digest.ts";
import { lastName } from "../../base/paths.ts";
import { statOf } from "../../base/read.ts";
import { blobOf, type FileEdit, isAbsent } from "../../git/edits.ts";
import { isRebuilt } from "../../git/ignored.ts";
import type { Plan } from "../../plans/state/plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Checkout, fileName, listEditedFiles, sessionsOf } from "../checkouts/checkouts.ts";
import { copiesKey, outputsOf } from "../checkouts/outputs.ts";
import { readEarlierFiles } from "../safety/earlier_files.ts";
import { findPersonsEdits } from "../safety/persons_work.ts";
import { findCopies } from "./copies.ts";
import type { Private } from "./refused.ts";

/** The ignored paths that may be the person's. A run's worktree has only those that its set-up copied. */
function listIgnored(workspace: Workspace, plan: Plan, { workTree: { root } }: Checkout): string[] {
  return plan.history.worktrees
    ? outputsOf(workspace, copiesKey(root)).filter((path) => !isRebuilt(path))
    : readEarlierFiles(workspace, root)?.ignored ?? [];
}

/** Whether the path is the file `origin`, or is in that folder. A folder's name ends in a slash. */
function isAt(origin: string, path: string): boolean {
  return origin.endsWith("/") ? path.startsWith(origin) : path === origin;
}

/** The same, wherever `origin` has been moved to. */
function hasNameOf(origin: string, path: string): boolean {
  return origin.endsWith("/")
    ? `/${path}`.includes(`/${lastName(origin.slice(0, -1))}/`)
    : lastName(path) === lastName(origin);
}

/** The id by which the person accepts that a file of theirs is published. */
export function idOfFile(repo: string, origin: string): Promise<string> {
  return digest(`file ${repo}:${origin}`);
}

/**
 * The new files that git ignored before, that have the name of an uncommitted or ignored one which is
 * gone, and any file that gets the content of such a one.
 */
export async function findPrivateFiles(
  workspace: Workspace,
  plan: Plan,
  checkout: Checkout,
  edits: FileEdit[],
): Promise<Private[]> {
  const added = new Set(edits.filter(({ before }) => isAbsent(before)).map(({ path }) => path));
  const written = new Set(listEditedFiles(workspace, sessionsOf(workspace, plan), checkout));
  // An edit tool writes the agent's own text, which may be the same as any file's boilerplate.
  const untyped = edits.filter(({ path }) => !written.has(path));
  const objects = untyped.map(({ path, after }) => ({ path, id: blobOf(after) }));
  const matches = await findCopies(workspace, plan, checkout, objects);
  const copies = new Map(matches.map(({ path, origin }) => [path, origin]));
  if (!added.size && !copies.size) return [];
  const isGone = (path: string): boolean => !statOf(`${checkout.workTree.root}/${path}`);
  const dirty = Object.keys(plan.history.start[checkout.key]?.dirty ?? {}).filter(isGone);
  const moved = [...(await findPersonsEdits(workspace, plan, checkout, dirty)).values()]
    .flatMap(({ path, after }) => isAbsent(after) ? [] : path);
  const ignored = listIgnored(workspace, plan, checkout);
  const gone = [...moved, ...ignored.filter(isGone)];
  const findOrigin = (path: string): string | undefined => {
    if (!added.has(path)) return copies.get(path);
    // What an edit tool wrote in a folder of the person's is the agent's own.
    const mayHold = (origin: string): boolean => !origin.endsWith("/") || !written.has(path);
    return ignored.find((origin) => isAt(origin, path) && mayHold(origin)) ??
      gone.find((origin) => hasNameOf(origin, path) && mayHold(origin)) ?? copies.get(path);
  };
  const found: Private[] = [];
  for (const [origin, [first]] of Map.groupBy(edits.map(({ path }) => path), findOrigin)) {
    if (origin === undefined) continue;
    const name = fileName(checkout, first) + (first === origin ? "" : ` (from ${origin})`);
    found.push({ id: await idOfFile(checkout.repo, origin), name });
  }
  return found;
}
