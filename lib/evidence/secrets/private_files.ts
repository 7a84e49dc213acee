// Finds the person's own files among a change's new ones. Moving or copying them, or editing
// `.gitignore`, brings them in under a name that nothing marks as theirs.
import { digest } from "../../base/digest.ts";
import { lastName } from "../../base/paths.ts";
import { statOf } from "../../base/read.ts";
import { blobOf, entriesOf, type FileEdit, isAbsent } from "../../git/edits.ts";
import { isRebuilt } from "../../git/ignored.ts";
import { listExecutorEdits } from "../../ledger/history.ts";
import type { Plan } from "../../plans/state/plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Checkout, fileName, listEditedFiles, sessionsOf } from "../checkouts/checkouts.ts";
import { outputsOf } from "../checkouts/outputs.ts";
import { readEarlierFiles, readEarlierRecord } from "../safety/earlier_files.ts";
import { findPersonsEdits } from "../safety/persons_work.ts";
import type { Private } from "./refused.ts";

/** The ignored paths that may be the person's. A run's worktree has only those that its set-up copied or made. */
function listIgnored(workspace: Workspace, plan: Plan, { workTree: { root } }: Checkout): string[] {
  return plan.history.worktrees
    ? outputsOf(workspace, root).filter((path) => !isRebuilt(path))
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

/** The person's file whose content each new file has, unless the repo already holds that content. */
async function findCopies(
  workspace: Workspace,
  plan: Plan,
  { key, workTree }: Checkout,
  added: FileEdit[],
): Promise<Map<string, string>> {
  const records = sessionsOf(workspace, plan).map((id) => readEarlierRecord(workspace, id));
  const known = records.flatMap(Object.values).flatMap(({ contents }) =>
    Object.entries<string>(contents)
  );
  // A session that begins halfway through a plan finds that plan's files untracked too.
  const own = new Set(
    listExecutorEdits(plan.history.ends, key).filter(({ after }) => !isAbsent(after)).map((
      { path },
    ) => path),
  );
  const origins = new Map(known.filter(([, path]) => !own.has(path)));
  const copies = new Map<string, string>();
  if (!origins.size) return copies;
  const { fingerprintOf } = await import("../safety/fingerprints.ts");
  const head = plan.history.start[key]?.head;
  let committed: Set<string> | undefined;
  for (const { path, after } of added) {
    const origin = origins.get(await fingerprintOf(`${workTree.root}/${path}`) ?? "");
    if (!origin || origin === path) continue;
    const options = { cwd: workTree.root, env: workspace.env };
    committed ??= new Set(head ? (await entriesOf(head, options)).values().map(blobOf) : []);
    if (!committed.has(blobOf(after))) copies.set(path, origin);
  }
  return copies;
}

/**
 * The new files that git ignored before, that have the name of an uncommitted or ignored one which is
 * gone, or that have the content of such a file.
 */
export async function findPrivateFiles(
  workspace: Workspace,
  plan: Plan,
  checkout: Checkout,
  edits: FileEdit[],
): Promise<Private[]> {
  const added = edits.filter(({ before }) => isAbsent(before));
  if (!added.length) return [];
  const copies = await findCopies(workspace, plan, checkout, added);
  const isGone = (path: string): boolean => !statOf(`${checkout.workTree.root}/${path}`);
  const dirty = Object.keys(plan.history.start[checkout.key]?.dirty ?? {}).filter(isGone);
  const moved = [...(await findPersonsEdits(workspace, plan, checkout, dirty)).values()]
    .flatMap(({ path, after }) => isAbsent(after) ? [] : path);
  const ignored = listIgnored(workspace, plan, checkout);
  const gone = [...moved, ...ignored.filter(isGone)];
  const written = new Set(listEditedFiles(workspace, sessionsOf(workspace, plan), checkout));
  const findOrigin = (path: string): string | undefined => {
    // What an edit tool wrote in a folder of the person's is the agent's own.
    const mayHold = (origin: string): boolean => !origin.endsWith("/") || !written.has(path);
    return ignored.find((origin) => isAt(origin, path) && mayHold(origin)) ??
      gone.find((origin) => hasNameOf(origin, path) && mayHold(origin)) ?? copies.get(path);
  };
  const found: Private[] = [];
  for (const [origin, [first]] of Map.groupBy(added.map(({ path }) => path), findOrigin)) {
    if (origin === undefined) continue;
    const name = fileName(checkout, first) + (first === origin ? "" : ` (from ${origin})`);
    found.push({ id: await digest(`file ${fileName(checkout, origin)}`), name });
  }
  return found;
}
