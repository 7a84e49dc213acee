// Lists the objects that a push would send, and reads many objects with few runs of git.
import { MIB } from "../base/read.ts";
import { gitFailure, gitLines, type GitOptions, tryGit } from "./run.ts";

export interface GitObject {
  id: string;
  /** A commit has no path. */
  path: string;
}

/** One run of git reads about this many bytes. No larger object is read. */
const BATCH = 64 * MIB;

/** The commits, trees and files that `range` selects, as arguments of `git rev-list`. */
export async function listObjects(range: string[], options: GitOptions): Promise<GitObject[]> {
  const lines = await gitLines(["rev-list", "--objects", ...range, "--"], options);
  return lines.map((line) => {
    const [id] = line.split(" ", 1);
    return { id, path: line.slice(id.length + 1) };
  });
}

async function* readBatch(ids: string[], options: GitOptions): AsyncGenerator<[string, string]> {
  const args = ["cat-file", "--batch"];
  const result = await tryGit(args, { ...options, input: `${ids.join("\n")}\n` });
  if (result.code) throw gitFailure(args, result, options);
  const bytes = result.bytes!;
  const decoder = new TextDecoder();
  let at = 0;
  for (const id of ids) {
    const start = bytes.indexOf(10, at) + 1;
    const size = Number(decoder.decode(bytes.subarray(at, start)).split(" ")[2]);
    yield [id, decoder.decode(bytes.subarray(start, start + size))];
    at = start + size + 1;
  }
}

/** Gives the id and text of each file and commit. It leaves out those that are not stored. */
export async function* readObjects(
  ids: string[],
  options: GitOptions,
): AsyncGenerator<[string, string]> {
  if (!ids.length) return;
  const input = `${[...new Set(ids)].join("\n")}\n`;
  let batch: string[] = [];
  let total = 0;
  for (const line of await gitLines(["cat-file", "--batch-check"], { ...options, input })) {
    const [id, type, size] = line.split(" ");
    if (!["blob", "commit"].includes(type) || Number(size) > BATCH) continue;
    batch.push(id);
    total += Number(size);
    if (total < BATCH) continue;
    yield* readBatch(batch, options);
    batch = [];
    total = 0;
  }
  if (batch.length) yield* readBatch(batch, options);
}
