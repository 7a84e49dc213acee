// What follows an edit that an executor is allowed to make. Most edits need none of it.
import { cites } from "../anchors/citations.ts";
import type { CheckResult } from "../plans/ledger.ts";
import { changeSession, type Run } from "../plans/session.ts";
import type { Scene } from "../plans/scene.ts";
import { normalized } from "../vault/text.ts";
import type { CodeTarget } from "./targets.ts";

/** Notes a new worktree, and says, at the first edit of a file that a contract cites, who relies on it. */
export async function afterAllowedEdit(
  { workspace, payload }: Scene,
  run: Run,
  { repo, file, worktree }: CodeTarget,
): Promise<string | undefined> {
  const key = `${repo.name}:${file}`;
  const hits = run.told?.includes(key)
    ? []
    : (run.reliances ?? []).filter((each) =>
      each.repo === repo.name && cites(each.path, normalized(file))
    );
  const isNew = worktree && !run.worktrees?.includes(worktree);
  // Where there are no snapshots, only this shows that an edit came after the check.
  const outdated = ({ checked = {} }: Run): { result: CheckResult }[] =>
    Object.values(checked).filter(({ result, trees }) =>
      result === "passed" && !(repo.name in trees)
    );
  if (!hits.length && !isNew && !outdated(run).length) return;
  await changeSession(workspace, payload.session_id, ({ runs }) => {
    const own = runs.findLast(({ id }) => id === run.id)!;
    if (hits.length) (own.told ??= []).push(key);
    if (isNew) (own.worktrees ??= []).push(worktree);
    for (const each of outdated(own)) each.result = "stale";
  });
  if (!hits.length) return;
  const others = [...new Set(hits.flatMap((hit) => hit.others))].join(" and ") || "Another repo";
  const contracts = [...new Set(hits.map(({ contract }) => contract))].join(", ");
  return `vaultgate: ${others} relies on ${key}. Keep to the contract, or report that it must change: ${contracts}`;
}
