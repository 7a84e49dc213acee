// Asks `coverage` about files that a rebase may have moved onto other content.
import { hunksOfEdit, patchId } from "../../git/diff.ts";
import { isAbsent } from "../../git/edits.ts";
import { type ApplyEdit, createMerger } from "../../git/merge.ts";
import type { GitOptions } from "../../git/run.ts";
import {
  type ContentChange,
  coverage,
  type CoverageQuestion,
  type FileApproval,
  type JudgedFile,
  type Status,
} from "./coverage.ts";

/** Of the contents that a file's approvals start from, this many of the first are tried. */
const MAX_ORIGINS = 12;

type ByPath = Map<string, FileApproval[]>;

/** The contents from which approvals of the file start, apart from those that an earlier one led to. */
function listOrigins(approvals: FileApproval[] = []): string[] {
  const origins = approvals.flatMap(({ plan, before, start }, at) =>
    start ??
      (approvals.slice(0, at).some((each) => each.plan === plan && each.after === before)
        ? []
        : before)
  );
  return [...new Set(origins)].slice(0, MAX_ORIGINS);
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
  if (!after || after === origin) return [];
  // Otherwise a file that also dropped upstream's edit would pass.
  const redone = await apply(after, { before: origin, after: change.before });
  return redone === change.after ? [{ before: origin, after }] : [];
}

/** A rebase carries upstream's edit into a renamed file, which changes what both of its names show. */
async function replayRenames(files: JudgedFile[], byPath: ByPath, apply: ApplyEdit): Promise<void> {
  for (const removed of files.filter(({ after }) => isAbsent(after))) {
    for (const added of files.filter(({ before }) => isAbsent(before))) {
      for (const origin of listOrigins(byPath.get(removed.path))) {
        const [replay] = await replayOver(
          origin,
          { before: removed.before, after: added.after },
          apply,
        );
        if (!byPath.get(added.path)?.some(({ after }) => after === replay?.after)) continue;
        removed.replays?.push({ before: origin, after: removed.after });
        added.replays?.push({ before: added.before, after: replay.after });
      }
    }
  }
}

/** Each file's status, by its path. A file that no chain leads to is asked about again, with its replays. */
export async function findStatuses(
  approvals: FileApproval[],
  question: CoverageQuestion,
  options: GitOptions,
): Promise<Map<string, Status>> {
  const statuses = new Map(coverage(approvals, question).map(({ path, status }) => [path, status]));
  const byPath = Map.groupBy(
    approvals.filter(({ repo }) => repo === question.repo),
    ({ path }) => path,
  );
  const apply = createMerger(options);
  const files: JudgedFile[] = [];
  for (const file of question.files) {
    const origins = listOrigins(byPath.get(file.path));
    if (statuses.get(file.path) !== "unreviewed" || !origins.length) continue;
    const replays = await Promise.all(origins.map((origin) => replayOver(origin, file, apply)));
    const hasMoved = origins.some((origin) => origin !== file.before);
    const patch = hasMoved ? await patchId(await hunksOfEdit(file, 3, options)) : undefined;
    files.push({ ...file, replays: replays.flat(), patch });
  }
  await replayRenames(files, byPath, apply);
  for (const { path, status } of coverage(approvals, { ...question, files })) {
    statuses.set(path, status);
  }
  return statuses;
}
