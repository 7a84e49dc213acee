// The changed files that no reviewer is asked to read. Nothing that the branch itself says puts a file among them.
import { basename } from "@std/path/posix/basename";
import { dirname } from "@std/path/posix/dirname";
import { ancestors } from "../../base/paths.ts";
import { statOf } from "../../base/read.ts";
import type { FileChange } from "../../git/diff.ts";
import { git, type GitOptions, tryGit } from "../../git/run.ts";
import { withScratch } from "../../git/store.ts";

const LOCKFILES = new Set([
  "package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb deno.lock",
  "Cargo.lock go.sum go.work.sum Gemfile.lock composer.lock mix.lock pubspec.lock flake.lock",
  "poetry.lock uv.lock pdm.lock pixi.lock Pipfile.lock conda-lock.yml Podfile.lock Package.resolved",
  "packages.lock.json gradle.lockfile .terraform.lock.hcl",
].flatMap((names) => names.split(" ")));

export function isLockfile(path: string): boolean {
  return LOCKFILES.has(basename(path));
}

/** Those of the paths that the `.gitattributes` of the commit `base` mark as generated. */
export async function findGenerated(
  paths: string[],
  base: string | undefined,
  store: GitOptions,
): Promise<Set<string>> {
  const folders = new Set(paths.flatMap((path) => [...ancestors(dirname(`/${path}`))]));
  if (!base || !folders.values().some((folder) => statOf(`${store.cwd}${folder}/.gitattributes`))) {
    return new Set();
  }
  return await withScratch(store, async (options) => {
    await tryGit(["read-tree", base], options);
    const attributes = ["linguist-generated", "gitlab-generated"];
    const args = ["check-attr", "--cached", "-z", "--stdin", ...attributes];
    const listed = await git(args, { ...options, input: `${paths.join("\0")}\0` });
    const rows = [...listed.matchAll(/([^\0]*)\0[^\0]*\0([^\0]*)\0/g)];
    return new Set(
      rows.flatMap(([, path, value]) => value === "set" || value === "true" ? path : []),
    );
  });
}

/** Why git's hunks do not show a change's content, if they do not. `file` is its path on disk. */
export function explainHiddenContent(
  { blobs }: FileChange,
  file: string,
  hunks: string[],
): string | undefined {
  const [first = ""] = hunks;
  const isAll = (pattern: RegExp): boolean =>
    hunks.length === 1 && first.split("\n").slice(1).every((line) => pattern.test(line));
  if (isAll(/^[+-]Subproject commit /)) return "a nested repo: READ ITS COMMITS THERE";
  if (isAll(/^[ +-](version https:\/\/git-lfs\.\S+|oid \S+|size \d+)$/)) {
    return "in LFS: CONTENT NOT SHOWN";
  }
  const differs = new Set(blobs.split("..")).size > 1;
  if (!hunks.length && differs && statOf(file)?.size) return "binary to git: CONTENT NOT SHOWN";
}
