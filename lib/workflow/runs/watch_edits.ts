// Records an executor's edits.
import { normalized } from "../../base/text.ts";
import { cites } from "../../knowledge/anchors/citations.ts";
import type { Repo } from "../../workspace/workspace.ts";
import type { ExecutorRun } from "./run.ts";

/** A file of a repo that an edit tool writes. */
export interface CodeEdit {
  repo: Repo;
  /** From the repo. */
  file: string;
  /** The linked worktree that it is in, if it is. */
  worktree?: string;
}

/** Records an edit. At the first edit of a file that a contract cites, says who relies on it. */
export function recordEdit(
  run: ExecutorRun,
  { repo, file, worktree }: CodeEdit,
): string | undefined {
  if (worktree && !run.folders && !run.worktrees.includes(worktree)) run.worktrees.push(worktree);
  const key = `${repo.name}:${file}`;
  const hits = run.reliances.filter((each) =>
    each.repo === repo.name && cites(each.path, normalized(file))
  );
  if (!hits.length || run.told.includes(key)) return;
  run.told.push(key);
  const others = [...new Set(hits.flatMap((hit) => hit.others))].join(" and ") || "Another repo";
  const contracts = [...new Set(hits.map(({ contract }) => contract))].join(", ");
  return `${others} relies on ${key}. Keep to the contract, or report that it must change: ${contracts}`;
}
