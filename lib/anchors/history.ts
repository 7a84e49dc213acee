// What has changed in a repo since a commit. Git runs a few times for each commit, however many
// notes share it.
import { changedFiles, type FileChange, hunksOf } from "../git/diff.ts";
import { tryGit } from "../git/run.ts";
import { snapshotRepo, storeOptions } from "../git/snapshot.ts";
import { below } from "../vault/paths.ts";
import type { Workspace } from "../vault/workspace.ts";
import { type Citation, cites, isCommitId } from "./citations.ts";
import type { GitRepo } from "./repos.ts";

/** A run of lines that was replaced: where it began, its old length, and its new length. */
type Edit = [start: number, removed: number, added: number];

export interface Since {
  /** The changes that touch what a citation cites. */
  affecting(citation: Citation): FileChange[];
  /** How far the cited lines have moved, by edits above them. */
  shift(citation: Citation): number;
}

function editOf(hunk: string): Edit {
  const [, start, removed = 1, added = 1] = /^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))?/.exec(hunk)!;
  return [+start, +removed, +added];
}

/** Git numbers an insertion by the line before it. */
function touches([start, removed]: Edit, [first, last]: [number, number]): boolean {
  return removed ? start <= last && start + removed > first : start >= first && start < last;
}

/** A commit that a rebase left behind may still be on disk here, and is on no other machine. */
async function isReachable(
  commit: string,
  { checkout }: GitRepo,
  { env }: Workspace,
): Promise<boolean> {
  const options = { cwd: checkout.root, env };
  const { code } = await tryGit(["merge-base", "--is-ancestor", commit, "HEAD"], options);
  if (code !== 1) return code === 0;
  return (await tryGit(["for-each-ref", "--count=1", `--contains=${commit}`], options)).stdout !==
    "";
}

export class History {
  private readonly trees = new Map<GitRepo, Promise<string>>();

  /** With `committed`, changes count up to HEAD, and otherwise up to the work tree. */
  constructor(private readonly workspace: Workspace, private readonly committed = false) {}

  /** `citations` are all that will be asked about. Gives `undefined` for an unknown commit. */
  async since(repo: GitRepo, commit: string, citations: Citation[]): Promise<Since | undefined> {
    const { workspace } = this;
    if (!isCommitId(commit) || !await isReachable(commit, repo, workspace)) return;
    const to = this.committed ? "HEAD" : await this.trees.getOrInsertComputed(
      repo,
      () => snapshotRepo(workspace, repo.checkout, []),
    );
    const range = { from: commit, to, folder: below(repo.checkout.root, repo.path)! };
    const options = await storeOptions(workspace, repo.checkout);
    const changes = (await changedFiles(range, options))
      .filter(({ kind, blobs }) => kind !== "modified" || new Set(blobs.split("..")).size > 1);
    const byPath = new Map(changes.map((change) => [change.path.normalize("NFC"), change]));
    const ranged = new Set(
      citations.flatMap(({ path, lines }) =>
        lines && byPath.get(path)?.kind === "modified" ? byPath.get(path)! : []
      ),
    );
    const hunks = await hunksOf(range, [...ranged], 0, options);
    const edits = (path: string): Edit[] =>
      hunks.get(byPath.get(path)?.blobs ?? "")?.map(editOf) ?? [];
    return {
      affecting({ path, lines }: Citation): FileChange[] {
        const change = byPath.get(path);
        if (!change) {
          return path.includes("/")
            ? changes.filter((each) => cites(path, each.path) || cites(path, each.to ?? ""))
            : [];
        }
        const spared = lines && change.kind === "modified" && edits(path).length &&
          !edits(path).some((edit) => touches(edit, lines));
        return spared ? [] : [change];
      },
      shift: ({ path, lines }: Citation): number =>
        edits(path).filter(([start]) => lines && start < lines[0]).reduce(
          (sum, [, removed, added]) => sum + added - removed,
          0,
        ),
    };
  }
}
