// What has changed in a repo's cited targets since a commit. Git runs a few times for each commit,
// however many notes share it.
import { resolve } from "@std/path/posix/resolve";
import { warnOnFailure } from "../../base/errors.ts";
import { below, isWithin } from "../../base/paths.ts";
import { readText } from "../../base/read.ts";
import { normalized } from "../../base/text.ts";
import { changedFiles, type FileChange, hunksOf } from "../../git/diff.ts";
import { findGitValue, tryGit } from "../../git/run.ts";
import { type PartialSnapshot, snapshotSome } from "../../git/snapshot.ts";
import { storeOptions } from "../../git/store.ts";
import { workTreeAt } from "../../git/work_tree.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Edit, editOf } from "./line_edits.ts";
import type { Target } from "./locator.ts";
import type { GitRepo } from "./repos.ts";

export interface TargetChanges {
  target: Target;
  /** The changes to the files that it covers. Edits are given where it has line ranges. */
  changes: (Omit<FileChange, "blobs"> & { edits?: Edit[] })[];
  /** Why the list may be incomplete. */
  doubt?: string;
}

/** `a` and `a/b`, for `a/b/c`. */
function parentFolders(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

/**
 * Gives a lookup for what is at a target or in it, and for any symlink or submodule that it is
 * below. The item at `a/b` is kept under that path, its folder `a/` and its ending `/b`.
 */
function indexByPath<T>(items: T[], pathsOf: (item: T) => string[]): (target: Target) => T[] {
  const index = new Map<string, T[]>();
  for (const item of items) {
    for (const path of pathsOf(item).map((each) => normalized(each))) {
      const around = parentFolders(path).flatMap((each) => [`${each}/`, path.slice(each.length)]);
      for (const key of [path, "/", ...around]) index.getOrInsert(key, []).push(item);
    }
  }
  return ({ path, folders, anywhere }) => {
    const keys = [path, ...parentFolders(path)];
    if (folders) keys.push(`${path}/`);
    if (anywhere && !index.has(path)) keys.push(`/${path}`);
    return [...new Set(keys.flatMap((key) => index.get(key) ?? []))];
  };
}

export class History {
  /** The repo's folder in its checkout. */
  private readonly folder: string;
  private cited?: Promise<PartialSnapshot>;
  private whole?: Promise<PartialSnapshot | undefined>;

  /** `targets` are all that will be asked about. */
  constructor(
    private readonly workspace: Workspace,
    private readonly repo: Omit<GitRepo, "name">,
    private readonly targets: Target[],
  ) {
    this.folder = below(repo.workTree.root, repo.path)!;
  }

  /** Fills in how each target changed from `commit` to the work tree. Gives false for an unknown commit. */
  async addChanges(commit: string, findings: TargetChanges[]): Promise<boolean> {
    if (!await this.isReachable(commit)) return false;
    await this.addOwnChanges(commit, findings);
    for (const path of this.submodules()) await this.addSubmoduleChanges(commit, findings, path);
    return true;
  }

  /** A commit that a rebase left behind may still be on disk here, and is on no other machine. */
  private async isReachable(commit: string): Promise<boolean> {
    if (!/^[0-9a-f]{7,40}$/i.test(commit)) return false;
    const options = { cwd: this.repo.path, env: this.workspace.env };
    const { code } = await tryGit(["merge-base", "--is-ancestor", commit, "HEAD"], options);
    if (code !== 1) return code === 0;
    const { stdout } = await tryGit(["for-each-ref", "--count=1", `--contains=${commit}`], options);
    return stdout !== "";
  }

  /** A path of the checkout as one of the repo, if it is in the repo. */
  private fromRepo(path: string): string[] {
    const inside = this.folder ? below(this.folder, path) : path;
    return inside ? [inside] : [];
  }

  private snapshotCited(): Promise<PartialSnapshot> {
    const present = this.targets.filter(({ found }) => found)
      .map(({ path }) => [this.folder, path].filter(Boolean).join("/") || ".");
    return snapshotSome(this.workspace, this.repo.workTree, {
      within: [...new Set(present.flatMap((path) => [path, normalized(path, "NFD")]))],
      choose: (paths) => {
        const covered = indexByPath(paths, (path) => this.fromRepo(path));
        return [...new Set(this.targets.flatMap(covered))];
      },
    });
  }

  private async addOwnChanges(commit: string, findings: TargetChanges[]): Promise<void> {
    const { workspace, folder, repo: { workTree } } = this;
    const options = await storeOptions(workspace, workTree);
    const compare = async ({ tree, large }: PartialSnapshot): Promise<FileChange[][]> => {
      const changed = (await changedFiles({ from: commit, to: tree, folder }, options))
        .filter(({ kind, blobs }) => kind !== "modified" || new Set(blobs.split("..")).size > 1);
      const added = large.flatMap((path) => this.fromRepo(path))
        .map((path): FileChange => ({ kind: "added", path, blobs: "" }));
      const covered = indexByPath([...changed, ...added], ({ path, to }) => [path, to ?? path]);
      return findings.map(({ target }) => covered(target));
    };
    let snapshot = await (this.cited ??= this.snapshotCited());
    let changes = await compare(snapshot);
    // A file that is gone may be under a new name anywhere.
    if (changes.flat().some(({ kind }) => kind === "deleted")) {
      this.whole ??= warnOnFailure(
        workspace.env,
        "Cannot look for renamed files.",
        () => snapshotSome(workspace, workTree, { choose: (paths) => paths }),
      );
      snapshot = await this.whole ?? snapshot;
      changes = await compare(snapshot);
    }
    const ranged = findings.map(({ target }, at) =>
      changes[at].filter(({ kind, path }) =>
        target.lines && kind === "modified" && `/${normalized(path)}`.endsWith(`/${target.path}`)
      )
    );
    const range = { from: commit, to: snapshot.tree, folder };
    const hunks = await hunksOf(range, [...new Set(ranged.flat())], 0, options);
    for (const [at, finding] of findings.entries()) {
      finding.changes = changes[at].map((change) => {
        const own = ranged[at].includes(change) ? hunks.get(change.blobs) : undefined;
        return { ...change, edits: own?.length ? own.map(editOf) : undefined };
      });
    }
  }

  /** The outermost repos that are checked out in this one, and that a target may reach. */
  private submodules(): string[] {
    const { path: top, workTree: { root } } = this.repo;
    const config = readText(`${root}/.gitmodules`) ?? "";
    const listed = [...config.matchAll(/^[ \t]*path[ \t]*= *"?(.+?)"?\s*$/gm)]
      .flatMap(([, path]) => below(top, resolve(root, path)) || []);
    const passed = this.targets.filter(({ found, path }) => found && path)
      .flatMap(({ found, path }) => parentFolders(found === "folder" ? `${path}/` : path));
    const all = [...new Set([...listed, ...passed])].filter((path) => workTreeAt(`${top}/${path}`));
    return all.filter((path) => !all.some((outer) => below(outer, path)));
  }

  /** Reports the changed files of the submodule at `path`, in place of the change to its commit. */
  private async addSubmoduleChanges(
    commit: string,
    findings: TargetChanges[],
    path: string,
  ): Promise<void> {
    const name = normalized(path);
    const reached = findings.filter(({ target }) =>
      below(name, target.path) || (target.folders && isWithin(`/${target.path}`, `/${name}`))
    );
    if (!reached.length) return;
    const targets = reached.map(({ target }) => ({
      ...target,
      path: below(name, target.path) ?? "",
    }));
    const inner = targets.map((target): TargetChanges => ({ target, changes: [] }));
    const workTree = workTreeAt(`${this.repo.path}/${path}`)!;
    const history = new History(this.workspace, { path: workTree.root, workTree }, targets);
    const options = { cwd: this.repo.path, env: this.workspace.env };
    const pinned = await findGitValue(["rev-parse", "--verify", `${commit}:./${path}`], options);
    const isKnown = await history.addChanges(pinned ?? "", inner);
    for (const [at, finding] of reached.entries()) {
      if (!isKnown) {
        finding.doubt ??=
          `${path} is a repo of its own, and the commit that it was at is not known here.`;
        continue;
      }
      finding.doubt ??= inner[at].doubt;
      finding.changes = finding.changes.filter((change) => change.path !== path);
      for (const change of inner[at].changes) {
        const to = change.to && `${path}/${change.to}`;
        finding.changes.push({ ...change, path: `${path}/${change.path}`, to });
      }
    }
  }
}
