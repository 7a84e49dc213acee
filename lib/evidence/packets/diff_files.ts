// The changed files of a packet, each with its hunks and what is known about it.
import { basename } from "@std/path/posix/basename";
import { join } from "@std/path/posix/join";
import { statOf } from "../../base/read.ts";
import { findSecrets } from "../../base/secrets.ts";
import { fold, oneLine } from "../../base/text.ts";
import { changedFiles, type FileChange, hunksOf, patchId } from "../../git/diff.ts";
import { absentLike, blobOf, type FileEdit, isAbsent, treeWith } from "../../git/edits.ts";
import { tryGit } from "../../git/run.ts";
import { LARGE_FILE, objectSizes } from "../../git/store.ts";
import type { ListedFile } from "../../ledger/events.ts";
import type { Comparison } from "../coverage/compare.ts";
import type { DiffFile } from "./risk.ts";
import { fileName } from "../checkouts/checkouts.ts";

export type Changes = Pick<Comparison, "checkout" | "options" | "edits" | "span">;
export type Contracts = (repo: string, path: string) => string[];

const hasBlob = (entry: string): boolean => /^1[02]/.test(entry);

/**
 * The edits with only content that can be shown. A large file, or one whose new content is lost,
 * is left out. Where only the old content is lost, the diff runs from the last commit's.
 */
async function showable(
  { edits, options }: Changes,
): Promise<{ shown: FileEdit[]; hidden: FileEdit[] }> {
  const entries = edits.flatMap(({ before, after }) => [before, after]).filter(hasBlob);
  const sizes = await objectSizes(entries.map(blobOf), options);
  const isSmall = (entry: string): boolean =>
    !hasBlob(entry) || sizes.get(blobOf(entry))! <= LARGE_FILE;
  const [shown, hidden]: FileEdit[][] = [[], []];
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

/** Why a change's hunks do not show its content, if they do not. */
function unshown(
  { path, to, blobs }: FileChange,
  folder: string,
  hunks: string[],
): string | undefined {
  if (/^[+-]Subproject commit /m.test(hunks[0] ?? "")) {
    return "a nested repo: READ ITS COMMITS THERE";
  }
  if (/^[+ ]version https:\/\/git-lfs\./m.test(hunks[0] ?? "")) return "in LFS: CONTENT NOT SHOWN";
  const differs = new Set(blobs.split("..")).size > 1;
  return !hunks.length && differs && statOf(`${folder}/${to ?? path}`)?.size
    ? "binary to git: CONTENT NOT SHOWN"
    : undefined;
}

type Described = Omit<DiffFile, "contracted" | "mentioned"> & { repo: string };

async function filesAt(changes: Changes): Promise<Described[]> {
  const { checkout, options, edits, span } = changes;
  if (!edits.length) return [];
  const { repo, folder } = checkout;
  const { shown, hidden } = await showable(changes);
  const treeOf = (side: "before" | "after"): Promise<string> =>
    treeWith(undefined, shown.map((edit) => [edit.path, edit[side]]), options);
  const isAll = span?.edits.length === shown.length &&
    shown.every((edit, at) => edit === span.edits[at]);
  const [from, to] = isAll
    ? [span.from, span.to]
    : await Promise.all([treeOf("before"), treeOf("after")]);
  const found = await changedFiles({ from, to, folder }, options);
  const allHunks = await hunksOf({ from, to, folder }, found, 3, options);
  const byPath = new Map(edits.map((edit) => [edit.path, edit]));
  const files = found.map(async (change): Promise<Described> => {
    const path = change.to ?? change.path;
    // What is newly ignored is often a file of secrets.
    const ignored = change.kind === "deleted" && statOf(`${checkout.path}/${path}`)?.isFile;
    const hunks = ignored ? [] : allHunks.get(change.blobs) ?? [];
    const why = ignored ? undefined : unshown(change, checkout.path, hunks);
    const kind = ignored
      ? "now ignored by git"
      : change.to
      ? `renamed from ${oneLine(change.path)}`
      : change.kind;
    const patch = change.to ? undefined : await patchId(hunks);
    const listed = [...new Set([change.path, path])].map((each): ListedFile => ({
      repo,
      ...byPath.get(join(folder, each))!,
      patch,
      ...why && { omitted: true },
    }));
    const masked = hunks.map((hunk) => findSecrets(hunk).text);
    return {
      repo,
      name: oneLine(`${repo}:${path}`),
      path,
      kind: why ? `${kind}, ${why}` : kind,
      hunks: masked,
      listed,
    };
  });
  const large = hidden.map((edit): Described => {
    const name = fileName(checkout, edit.path);
    const why = statOf(`${checkout.workTree.root}/${edit.path}`)?.size! > LARGE_FILE
      ? "over 4 MiB"
      : "no longer stored";
    const kind = isAbsent(edit.after)
      ? "deleted"
      : `${isAbsent(edit.before) ? "added" : "modified"}, ${why}: CONTENT NOT SHOWN`;
    return {
      repo,
      name: oneLine(name),
      path: name.slice(repo.length + 1),
      kind,
      hunks: [],
      listed: [{ repo, ...edit, omitted: true }],
    };
  });
  return [...await Promise.all(files), ...large];
}

/** `log` is the executors' own account, in which each file is looked for. A quick plan has none. */
export async function diffFiles(
  changes: Changes[],
  log: string | undefined,
  contracts: Contracts,
): Promise<DiffFile[]> {
  const files = (await Promise.all(changes.map(filesAt))).flat();
  const folded = fold(log ?? "");
  const byName = Map.groupBy(files, ({ path }) => basename(path));
  const words = new Set(
    folded.split(/[\s`"'(),;:*[\]]+/).map((word) => basename(word.replace(/\.$/, ""))),
  );
  // A bare file name will do, unless two changed files share it.
  const isInLog = (path: string): boolean =>
    byName.get(basename(path))!.length > 1 || /\s/.test(path)
      ? folded.includes(fold(path))
      : words.has(fold(basename(path)));
  return files.map(({ repo, ...file }) => ({
    ...file,
    contracted: contracts(repo, file.path).length > 0,
    mentioned: log === undefined || isInLog(file.path),
  }));
}
