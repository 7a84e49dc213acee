// The changed files of a packet, each with its hunks and what is known about it.
import { join } from "@std/path/posix/join";
import { below } from "../../base/paths.ts";
import { readStart, statOf } from "../../base/read.ts";
import { findSecrets } from "../../base/secrets.ts";
import { oneLine } from "../../base/text.ts";
import { changedFiles, hunksOf, hunksOfEdit, patchId } from "../../git/diff.ts";
import {
  absentLike,
  blobOf,
  type FileEdit,
  isAbsent,
  modeOf,
  treesOfEdits,
} from "../../git/edits.ts";
import { tryGit } from "../../git/run.ts";
import { LARGE_FILE, objectSizes, withoutAttributes } from "../../git/store.ts";
import type { ListedFile } from "../../ledger/events.ts";
import { fileName } from "../checkouts/checkouts.ts";
import type { Comparison } from "../coverage/compare.ts";
import { explainHiddenContent, findGenerated, isLockfile } from "./unreadable.ts";
import { findWarnings, type Warning } from "./warnings.ts";

export interface Changes extends Pick<Comparison, "checkout" | "options" | "span" | "base"> {
  edits: Pick<ListedFile, "path" | "before" | "after" | "start">[];
}

export interface DiffFile {
  /** It as `repo:path`, and those two apart. */
  name: string;
  repo: string;
  path: string;
  /** What happened to it, and why its content is not shown, if it is not. */
  kind: string;
  /** With credentials masked. */
  hunks: string[];
  /** Set for a lockfile or a generated file, whose hunks only the full diff has. */
  isBulk?: boolean;
  warnings: Warning[];
  /** It as a receipt records it. A rename is two entries. */
  listed: ListedFile[];
}

const MODES: Record<string, string> = {
  "100644": "now a plain file",
  "100755": "executable",
  "120000": "a symlink",
};
/** Git calls a file binary if this many of its first bytes hold a NUL. */
const SNIFFED = 8000;

const hasBlob = (entry: string): boolean => /^1[02]/.test(entry);

/**
 * The edits with only content that can be shown. A large file, or one whose new content is lost,
 * is left out. Where only the old content is lost, the diff runs from the last commit's.
 */
async function splitShowable(
  { edits, options }: Changes,
): Promise<{ shown: FileEdit[]; hidden: FileEdit[] }> {
  const entries = edits.flatMap(({ before, after }) => [before, after]).filter(hasBlob);
  const sizes = await objectSizes(entries.map(blobOf), options);
  const isSmall = (entry: string): boolean =>
    !hasBlob(entry) || (sizes.get(blobOf(entry)) ?? Infinity) <= LARGE_FILE;
  const shown: FileEdit[] = [];
  const hidden: FileEdit[] = [];
  for (const edit of edits) {
    if (isSmall(edit.before) && isSmall(edit.after)) shown.push(edit);
    else if (!isSmall(edit.after) || isAbsent(edit.after)) hidden.push(edit);
    else {
      const { stdout } = await tryGit(
        ["ls-tree", "--full-tree", "-l", "HEAD", "--", edit.path],
        options,
      );
      const [, mode, blob, size] = /^(\d+) blob (\w+) +(\d+)/.exec(stdout) ?? [];
      const usable = Number(size) <= LARGE_FILE && blob !== blobOf(edit.after);
      shown.push({ ...edit, before: usable ? `${mode} ${blob}` : absentLike(edit.after) });
    }
  }
  return { shown, hidden };
}

async function describeFiles(changes: Changes): Promise<DiffFile[]> {
  const { checkout, options, edits, base, span } = changes;
  if (!edits.length) return [];
  const { key, repo, folder, workTree } = checkout;
  const listing = new Map(
    edits.map((
      { path, before, after, start },
    ) => [path, { repo, checkout: key, path, before, after, start }]),
  );
  const list = (path: string, facts: Partial<ListedFile>): ListedFile[] => {
    const listed = listing.get(path);
    return listed ? [{ ...listed, ...facts }] : [];
  };
  const [{ shown, hidden }, generated] = await Promise.all([
    splitShowable(changes),
    findGenerated([...listing.keys()], base, options),
  ]);
  const isWholeSpan = span?.edits.length === shown.length &&
    shown.every(({ path, before }, at) =>
      path === span.edits[at].path && before === span.edits[at].before
    );
  const range = { ...isWholeSpan ? span : await treesOfEdits(shown, options), folder };
  const plain = withoutAttributes(options, workTree);
  const found = await changedFiles(range, plain);
  const allHunks = await hunksOf(range, found, 3, plain);

  const files = found.map(async (change): Promise<DiffFile> => {
    const path = change.to ?? change.path;
    const onDisk = `${checkout.path}/${path}`;
    // What is newly ignored is often a file of secrets.
    const isIgnored = change.kind === "deleted" && statOf(onDisk)?.isFile;
    const explainBulk = (file: string): string | false =>
      isLockfile(file)
        ? "a lockfile: NOT READ"
        : generated.has(join(folder, file)) && "generated: NOT READ";
    const bulk = explainBulk(path);
    let raw = isIgnored ? [] : allHunks.get(change.blobs) ?? [];
    // Text that was a binary or a lockfile has never been read, so all of it is new.
    const wasBinary = !raw.length && !isAbsent(change.before) &&
      blobOf(change.before) !== blobOf(change.after);
    const wasUnread = wasBinary || explainBulk(change.path);
    if (
      wasUnread && !bulk && !isAbsent(change.after) && !readStart(onDisk, SNIFFED)?.includes("\0")
    ) {
      raw = await hunksOfEdit({ ...change, before: absentLike(change.after) }, 3, plain);
    }
    const hunks = raw.map((hunk) => findSecrets(hunk).text);
    const why = bulk || !isIgnored && explainHiddenContent(change, onDisk, raw);
    let kind = change.to ? `renamed from ${oneLine(change.path)}` : change.kind;
    if (isIgnored) kind = "now ignored by git";
    const mode = modeOf(change.after);
    if (
      mode !== modeOf(change.before) && MODES[mode] &&
      (mode !== "100644" || !isAbsent(change.before))
    ) kind += `, ${MODES[mode]}`;
    const warnings = why ? [] : findWarnings({ path, kind, hunks });
    const facts: Partial<ListedFile> = {
      patch: change.to ? undefined : await patchId(raw),
      ...why && { omitted: true },
      ...warnings.length && { warnings: warnings.map(({ what }) => what) },
    };
    return {
      name: oneLine(`${repo}:${path}`),
      repo,
      path,
      kind: why ? `${kind}, ${why}` : kind,
      hunks,
      isBulk: Boolean(bulk),
      warnings,
      listed: [...new Set([change.path, path])].flatMap((each) => list(join(folder, each), facts)),
    };
  });
  const large = hidden.map(({ path, before, after }): DiffFile => {
    const isLarge = Number(statOf(`${workTree.root}/${path}`)?.size) > LARGE_FILE;
    const why = `${isLarge ? "over 4 MiB" : "no longer stored"}: CONTENT NOT SHOWN`;
    return {
      name: oneLine(fileName(checkout, path)),
      repo,
      path: below(folder, path) ?? path,
      kind: isAbsent(after) ? "deleted" : `${isAbsent(before) ? "added" : "modified"}, ${why}`,
      hunks: [],
      warnings: [],
      listed: list(path, { omitted: true }),
    };
  });
  return [...await Promise.all(files), ...large];
}

export async function diffFiles(changes: Changes[]): Promise<DiffFile[]> {
  return (await Promise.all(changes.map(describeFiles))).flat();
}
