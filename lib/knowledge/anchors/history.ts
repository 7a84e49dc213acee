// What has changed in a repo's cited targets since a commit. Git runs a few times for each commit,
// however many notes share it.
import { warnOnFailure } from "../../base/errors.ts";
import { below } from "../../base/paths.ts";
import { normalized } from "../../base/text.ts";
import { changedFiles, type FileChange, hunksOf, type Range } from "../../git/diff.ts";
import { tryGit } from "../../git/run.ts";
import { type PartialSnapshot, type Selection, snapshotSome } from "../../git/snapshot.ts";
import { storeOptions } from "../../git/store.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { isCommitId } from "./citations.ts";
import { type Edit, editOf, touches } from "./line_edits.ts";
import { PathIndex } from "./path_index.ts";
import type { Target } from "./locator.ts";
import type { GitRepo } from "./repos.ts";
import { pinnedCommits, type Submodule, submodulesAt } from "./submodules.ts";

/** A change to a file that a target covers. */
interface Change extends Omit<FileChange, "blobs"> {
  /** Its edits, where the target has line ranges and git can give any. */
  edits?: Edit[];
}

export interface TargetChanges {
  changes: Change[];
  /** Why the list may be incomplete. */
  doubt?: string;
}

/** Whether the change touches the cited lines. If no lines are cited, any change does. */
export function affects({ edits }: Change, { lines }: Pick<Target, "lines">): boolean {
  return !lines || !edits || edits.some((edit) => lines.some((range) => touches(edit, range)));
}

export class History {
  /** The repo's folder in its checkout. */
  private readonly folder: string;
  private readonly submodules: (Submodule & { history: History })[];
  private cited?: Promise<PartialSnapshot>;
  private whole?: Promise<PartialSnapshot | undefined>;

  /** `targets` are all that will be asked about. */
  constructor(
    private readonly workspace: Workspace,
    private readonly repo: Omit<GitRepo, "name">,
    private readonly targets: Target[],
  ) {
    this.folder = below(repo.workTree.root, repo.path)!;
    this.submodules = submodulesAt(repo.path, repo.workTree, targets).map((each) => {
      const inner = { path: each.workTree.root, workTree: each.workTree };
      return { ...each, history: new History(workspace, inner, [...each.targets.values()]) };
    });
  }

  /** How each target changed from `commit` to the work tree, or `undefined` for an unknown commit. */
  async since(commit: string, targets: Target[]): Promise<Map<Target, TargetChanges> | undefined> {
    if (!isCommitId(commit) || !await this.isReachable(commit)) return;
    const outcomes = await this.ownChanges(commit, targets);
    const reached = this.submodules.filter((each) => targets.some((one) => each.targets.has(one)));
    const options = { cwd: this.repo.path, env: this.workspace.env };
    const pinned = await pinnedCommits(commit, reached, options);
    for (const { path, targets: innerTargets, history } of reached) {
      const own = targets.filter((target) => innerTargets.has(target));
      const translated = own.map((target) => innerTargets.get(target)!);
      const inner = await history.since(pinned.get(path) ?? "", translated);
      for (const target of own) {
        const outcome = outcomes.get(target)!;
        const found = inner?.get(innerTargets.get(target)!);
        outcome.doubt ??= found
          ? found.doubt
          : `${path} is a repo of its own, and the commit that it was at is not known here.`;
        if (!found) continue;
        // Report the submodule's changed files instead of the change to its commit.
        outcome.changes = [
          ...outcome.changes.filter((change) => change.path !== path),
          ...found.changes.map((change) => ({
            ...change,
            path: `${path}/${change.path}`,
            to: change.to && `${path}/${change.to}`,
          })),
        ];
      }
    }
    return outcomes;
  }

  /** A commit that a rebase left behind may still be on disk here, and is on no other machine. */
  private async isReachable(commit: string): Promise<boolean> {
    const options = { cwd: this.repo.workTree.root, env: this.workspace.env };
    const { code } = await tryGit(["merge-base", "--is-ancestor", commit, "HEAD"], options);
    if (code !== 1) return code === 0;
    const { stdout } = await tryGit(["for-each-ref", "--count=1", `--contains=${commit}`], options);
    return stdout !== "";
  }

  private fromRepo(path: string): string | undefined {
    return this.folder ? below(this.folder, path) : path;
  }

  private citedFiles(): Selection {
    const present = this.targets.filter(({ found }) => found).map(({ path }) =>
      [this.folder, path].filter(Boolean).join("/") || "."
    );
    return {
      within: [...new Set(present.flatMap((path) => [path, normalized(path, "NFD")]))],
      choose: (paths) => {
        const index = new PathIndex(paths, (path) => [this.fromRepo(path)]);
        return [...new Set(this.targets.flatMap((target) => index.covered(target)))];
      },
    };
  }

  private async ownChanges(commit: string, targets: Target[]): Promise<Map<Target, TargetChanges>> {
    const { workspace, folder, repo: { workTree } } = this;
    const options = await storeOptions(workspace, workTree);
    const compare = async (
      { tree, large }: PartialSnapshot,
    ): Promise<{ range: Range; covered: FileChange[][] }> => {
      const range = { from: commit, to: tree, folder };
      const changed = (await changedFiles(range, options))
        .filter(({ kind, blobs }) => kind !== "modified" || new Set(blobs.split("..")).size > 1);
      const added = large.flatMap((path) => this.fromRepo(path) ?? [])
        .map((path): FileChange => ({ kind: "added", path, blobs: "" }));
      const index = new PathIndex([...changed, ...added], ({ path, to }) => [path, to]);
      return { range, covered: targets.map((target) => index.covered(target)) };
    };
    this.cited ??= snapshotSome(workspace, workTree, this.citedFiles());
    let found = await compare(await this.cited);
    // A file that is gone may be under a new name anywhere.
    if (found.covered.some((changes) => changes.some(({ kind }) => kind === "deleted"))) {
      const whole = await (this.whole ??= warnOnFailure(
        workspace.env,
        "Cannot look for renamed files.",
        () => snapshotSome(workspace, workTree, { choose: (paths) => paths }),
      ));
      if (whole && whole.tree !== found.range.to) found = await compare(whole);
    }
    const { range, covered } = found;
    const isRanged = ({ lines, path }: Target, change: FileChange): boolean =>
      Boolean(lines) && change.kind === "modified" &&
      `/${normalized(change.path)}`.endsWith(`/${path}`);
    const ranged = targets.flatMap((target, at) =>
      covered[at].filter((each) => isRanged(target, each))
    );
    const hunks = await hunksOf(range, [...new Set(ranged)], 0, options);
    const edits = new Map<string, Edit[]>();
    for (const [blobs, own] of hunks) if (own.length) edits.set(blobs, own.map(editOf));
    return new Map(targets.map((target, at) => [target, {
      changes: covered[at].map((change) => ({
        ...change,
        edits: isRanged(target, change) ? edits.get(change.blobs) : undefined,
      })),
    }]));
  }
}
