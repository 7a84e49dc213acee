// Asks `coverage` about files that a rebase may have moved onto other content.
import { changedFiles, type FileChange, hunksOf, patchId } from "../../git/diff.ts";
import { blobOf, isAbsent, modeOf, treesOfEdits } from "../../git/edits.ts";
import { type ApplyEdit, createMerger } from "../../git/merge.ts";
import type { GitOptions } from "../../git/run.ts";
import { objectSizes } from "../../git/store.ts";
import {
  type ContentChange,
  coverage,
  type CoverageQuestion,
  type FileApproval,
  findReachable,
  type JudgedFile,
  type Status,
} from "./coverage.ts";

/** Of the contents that a file's approvals start from, this many of the first are tried. */
const MAX_ORIGINS = 12;

/**
 * The approvals of a file at which a plan's whole change to it begins, each from its first content.
 * A later step's change alone would pass a file that has lost the steps before it.
 */
function listOpeningApprovals(approvals: FileApproval[]): FileApproval[] {
  return approvals.flatMap((approval, at) => {
    const earlier = approvals.slice(0, at).filter(({ plan }) => plan === approval.plan);
    const isNew = (content: string): boolean => !earlier.some(({ after }) => after === content);
    const { start, before, kind } = approval;
    if (start && isNew(start)) return { ...approval, before: start, patch: undefined };
    return !earlier.length || (kind === "final" && isNew(before)) ? approval : [];
  }).slice(0, MAX_ORIGINS);
}

/**
 * The change as it would read over `origin`. The approved content is gone from a fresh clone after a
 * rebase, so upstream's edit is taken out again, and what is left must have its id.
 */
async function replayOver(
  origin: string,
  change: ContentChange,
  apply: ApplyEdit,
): Promise<ContentChange[]> {
  if (origin === change.before) return [];
  const after = await apply(change.after, { before: change.before, after: origin });
  if (!after) return [];
  // Otherwise a file that also dropped upstream's edit would pass.
  const redone = await apply(after, { before: origin, after: change.before });
  return redone === change.after ? [{ before: origin, after }] : [];
}

/** The files as git pairs them, so that a rename is one change, each with the id of its hunks. */
async function describeChanges(
  files: JudgedFile[],
  options: GitOptions,
): Promise<(FileChange & { patch?: string })[]> {
  const sizes = await objectSizes(
    files.flatMap(({ before, after }) => [before, after].map(blobOf)),
    options,
  );
  const stored = files.filter(({ before, after }) =>
    [before, after].every((side) => isAbsent(side) || sizes.has(blobOf(side)))
  );
  const range = { ...await treesOfEdits(stored, options), folder: "" };
  const changes = await changedFiles(range, options);
  const hunks = await hunksOf(range, changes, 3, options);
  return await Promise.all(changes.map(async (change) => (
    { ...change, patch: await patchId(hunks.get(change.blobs) ?? []) }
  )));
}

/** Gives each file the approved changes that have the same hunks, or that its rename is a replay of. */
async function addReplaysOfDiff(
  files: JudgedFile[],
  opening: Map<string, FileApproval[]>,
  apply: ApplyEdit,
  options: GitOptions,
): Promise<void> {
  const byPath = new Map(files.map((file) => [file.path, file]));
  for (const { path, to, patch } of await describeChanges(files, options)) {
    const file = byPath.get(path);
    const moved = to === undefined ? undefined : byPath.get(to);
    if (!file) continue;
    for (const approval of opening.get(path) ?? []) {
      const { before, after } = approval;
      if (before === file.before) continue;
      if (!moved && patch && patch === approval.patch && modeOf(after) === modeOf(file.after)) {
        file.replays?.push(approval);
      }
      if (!moved) continue;
      // A rebase carries upstream's edit into a renamed file, which changes what both of its names show.
      const [replay] = await replayOver(before, { ...file, after: moved.after }, apply);
      if (!replay) continue;
      file.replays?.push({ before, after: file.after });
      moved.replays?.push({ before: moved.before, after: replay.after });
    }
  }
}

/** Approvals that bridge a rebase in the middle of a file's chain. They lead from its start to where a later approval begins. */
async function findBridges(
  file: JudgedFile,
  approvals: FileApproval[],
  opening: FileApproval[],
  apply: ApplyEdit,
): Promise<FileApproval[]> {
  const bridges: FileApproval[] = [];
  for (const { before: middle } of approvals.slice(1, MAX_ORIGINS)) {
    if (!findReachable(middle, approvals).has(file.after)) continue;
    const [replay] = await replayOver(
      opening[0].before,
      { before: file.before, after: middle },
      apply,
    );
    const last = replay && findReachable(replay.before, approvals).has(replay.after) &&
      approvals.find(({ after }) => after === replay.after);
    if (last) bridges.push({ ...last, before: file.before, after: middle });
  }
  return bridges;
}

/** Each file's status, by its path. A file that no chain leads to is asked about again, as cheaply as it can be. */
export async function findStatuses(
  approvals: FileApproval[],
  question: CoverageQuestion,
  options: GitOptions,
): Promise<Map<string, Status>> {
  const statuses = new Map<string, Status>();
  const byPath = Map.groupBy(
    approvals.filter(({ repo }) => repo === question.repo),
    ({ path }) => path,
  );
  const ask = (files: JudgedFile[], bridges: FileApproval[] = []): JudgedFile[] => {
    for (const { path, status } of coverage([...bridges, ...approvals], { ...question, files })) {
      statuses.set(path, status);
    }
    return files.filter(({ path }) => statuses.get(path) === "unreviewed" && byPath.has(path));
  };
  const left = ask(question.files).map((file): JudgedFile => ({ ...file, replays: [] }));
  const opening = new Map(
    left.map(({ path }) => [path, listOpeningApprovals(byPath.get(path) ?? [])]),
  );
  if (!left.some(({ path, before }) => opening.get(path)?.some((each) => each.before !== before))) {
    return statuses;
  }

  const apply = createMerger(options);
  await addReplaysOfDiff(left, opening, apply, options);
  const rest = ask(left);
  for (const file of rest) {
    for (const origin of new Set(opening.get(file.path)?.map(({ before }) => before))) {
      file.replays?.push(...await replayOver(origin, file, apply));
    }
  }
  const last = ask(rest);
  const bridges: FileApproval[] = [];
  for (const file of last) {
    bridges.push(
      ...await findBridges(file, byPath.get(file.path) ?? [], opening.get(file.path) ?? [], apply),
    );
  }
  ask(last, bridges);
  return statuses;
}
