// The changed files of a packet, each with its hunks and what is known about it.
import { basename } from "@std/path/posix/basename";
import { statOf } from "../base/read.ts";
import { findSecrets } from "../base/secrets.ts";
import { fold, oneLine } from "../base/text.ts";
import { type FileChange, hunksOf } from "../git/diff.ts";
import { textOf } from "../markdown/sections.ts";
import type { Step } from "../plans/plan.ts";
import type { Comparison } from "./compare.ts";
import type { DiffFile } from "./risk.ts";

/** The change in words, with what its hunks do not show. */
function described(
  { path, to, kind, blobs }: FileChange,
  folder: string,
  hunks: string[],
): Pick<DiffFile, "kind" | "hunks"> {
  // What is newly ignored is often a file of secrets.
  if (kind === "deleted" && statOf(`${folder}/${path}`)?.isFile) {
    return { kind: "now ignored by git", hunks: [] };
  }
  const name = to ? `renamed from ${oneLine(path)}` : kind;
  const unseen = /^[+-]Subproject commit /m.test(hunks[0] ?? "")
    ? ", a nested repo: READ ITS COMMITS THERE"
    : !hunks.length && new Set(blobs.split("..")).size > 1 &&
        statOf(`${folder}/${to ?? path}`)?.size
    ? ", binary to git: CONTENT NOT SHOWN"
    : "";
  return { kind: name + unseen, hunks: hunks.map((hunk) => findSecrets(hunk).text) };
}

export type Contracts = (repo: string, path: string) => string[];

export async function diffFiles(
  comparisons: Comparison[],
  step: Step,
  contracts: Contracts,
): Promise<DiffFile[]> {
  const log = fold(
    step.parts.filter(({ kind }) => kind === "log").map(({ lines }) => textOf(lines)).join("\n"),
  );
  const names = comparisons.flatMap(({ changes }) =>
    changes.map(({ path, to }) => basename(to ?? path))
  );
  const byName = Map.groupBy(names, (name) => name);
  const words = new Set(
    log.split(/[\s`"'(),;:*[\]]+/).map((word) => basename(word.replace(/\.$/, ""))),
  );
  const files = await Promise.all(comparisons.map(async ({ site, range, options, changes }) => {
    const hunks = await hunksOf(range, changes, 3, options);
    return changes.map(({ path, to, kind, blobs }): DiffFile => ({
      name: oneLine(`${site.repo}:${to ?? path}`),
      path: to ?? path,
      ...described({ path, to, kind, blobs }, site.path, hunks.get(blobs) ?? []),
      contracted: contracts(site.repo, path).length > 0,
      // A bare file name will do, unless two changed files share it.
      mentioned: byName.get(basename(to ?? path))!.length > 1 || /\s/.test(to ?? path)
        ? log.includes(fold(to ?? path))
        : words.has(fold(basename(to ?? path))),
    }));
  }));
  return files.flat();
}
