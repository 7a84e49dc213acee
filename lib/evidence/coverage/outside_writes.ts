// What an executor's shell commands changed outside its step's repos.
import { dirname } from "@std/path/posix/dirname";
import { Failure, unlessMissing } from "../../base/errors.ts";
import { ancestors, below } from "../../base/paths.ts";
import { statOf } from "../../base/read.ts";
import { someOf } from "../../base/text.ts";
import { changedFiles } from "../../git/diff.ts";
import { type FileEdit, isAbsent } from "../../git/edits.ts";
import { storeOptions } from "../../git/store.ts";
import type { OutsideWrite, Trees } from "../../ledger/events.ts";
import type { Plan, Step } from "../../plans/state/plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { openOutsideWrites } from "./baseline.ts";
import { changedByNobodyElse } from "./other_plans.ts";
import {
  type Checkout,
  checkoutsOf,
  snapshotAll,
  snapshotCheckouts,
} from "../checkouts/checkouts.ts";

/** The ledger names this many files of one command. */
const KEPT_FILES = 200;

/** From one time to another, in milliseconds. */
export type Span = [number, number];

/** Whether a file last changed in one of the spans. One that came or went also shows in its folder. */
function changedIn(spans: Span[], { workTree }: Checkout, edit: FileEdit): boolean {
  const path = `${workTree.root}/${edit.path}`;
  const isDuring = (info?: Deno.FileInfo): boolean => {
    const [modified, changed] = [Number(info?.mtime), Number(info?.ctime)];
    // `mtime` can be set back, but Deno gives `ctime` only in whole seconds.
    const [first, last] = modified >= changed && modified < changed + 1000
      ? [modified, modified]
      : [changed, changed + 999];
    return spans.some(([from, to]) => last >= from && first <= to);
  };
  const folder = isAbsent(edit.before) || isAbsent(edit.after)
    ? [...ancestors(dirname(path))].map(statOf).find(Boolean)
    : undefined;
  return isDuring(unlessMissing(() => Deno.lstatSync(path))) || isDuring(folder);
}

/** The changes at `checkouts` since a run last saw them that its commands made, and the checkouts as they are now. */
export async function findOutsideWrites(
  workspace: Workspace,
  own: Pick<Plan, "id" | "ledger">,
  checkouts: Checkout[],
  { id, seen, commands: spans }: { id: string; seen: Trees; commands: Span[] },
): Promise<{ writes: Omit<OutsideWrite, "note">[]; trees: Trees }> {
  const trees = await snapshotAll(workspace, checkouts, []);
  const at = own.ledger.findLast((entry) => entry.kind === "dispatch" && entry.run === id)?.at ??
    "";
  const writes: Omit<OutsideWrite, "note">[] = [];
  for (const checkout of checkouts.filter(({ key }) => seen[key] && trees[key])) {
    const { edits } = await changedByNobodyElse(
      workspace,
      own.id,
      checkout,
      { ...seen[checkout.key], at },
      trees[checkout.key],
    );
    const files = edits.filter((edit) => changedIn(spans, checkout, edit)).map(({ path }) =>
      below(checkout.folder, path) ?? path
    ).slice(0, KEPT_FILES);
    if (files.length) {
      writes.push({ kind: "stray", site: checkout.key, tree: seen[checkout.key].tree, files });
    }
  }
  return { writes, trees };
}

/** The outside writes that count against a step and have not been undone, as `repo:path`. */
export async function remainingOutsideWrites(
  workspace: Workspace,
  plan: Plan,
  step: Pick<Step, "key" | "repos">,
): Promise<string[]> {
  const open = openOutsideWrites(plan, step.key);
  const remaining: string[] = [];
  for (
    const checkout of checkoutsOf(workspace, plan.ledger).filter(({ repo }) =>
      !step.repos.includes(repo)
    )
  ) {
    const writes = open.filter((each) => each.site === checkout.key);
    if (!writes.length) continue;
    const options = await storeOptions(workspace, checkout.workTree);
    const now = (await snapshotCheckouts(workspace, [checkout]))[checkout.key];
    // Undoing a change is a change too, so each file is held against its state before the first.
    const judged = new Set<string>();
    for (const { tree, files } of writes) {
      const range = { from: tree, to: now.tree, folder: checkout.folder };
      const differing = await changedFiles(range, options).then(
        (changes) => changes.flatMap(({ path, to }) => [path, to]),
        (error) => error instanceof Failure ? files : Promise.reject(error),
      );
      const kept = files.filter((file) => !judged.has(file) && differing.includes(file));
      remaining.push(...kept.map((file) => `${checkout.repo}:${file}`));
      for (const file of files) judged.add(file);
    }
  }
  return remaining;
}

export function outsideWritesText(files: string[]): string {
  return `The executor changed files outside the step's repos: ${someOf(files, 8)}.`;
}
