// Who may edit code. It is the guard's most frequent decision, so it reads only the
// ledger of an open plan.

import { attachedPlans } from "../../plans/attachment.ts";
import { endingOf, readLedger, runningIn } from "../../plans/ledger.ts";
import type { Run } from "../../workflow/run.ts";
import { runOf } from "../../workflow/session.ts";
import type { Repo, Workspace } from "../../workspace/workspace.ts";
import type { Edit } from "./context.ts";

async function agentRefusal(
  workspace: Workspace,
  run: Run,
  repo: Repo,
): Promise<string | undefined> {
  if (run.role === "reviewer") return "a reviewer changes nothing. Put it in your review.";
  const running = runningIn(await readLedger(workspace, run.plan));
  if (running?.run !== run.id) return `your run on ${run.note} is over. Stop and report.`;
  if (run.repos.includes(repo.name)) return;
  return `${run.note} covers only ${run.repos.join(", ")}. If it needs ${repo.name}, stop and ` +
    'open your report with "BLOCKED:".';
}

/** Only a plan that its ledger ends can be over, so the notes of the others are not read. */
async function isPlanOpen(workspace: Workspace, id: string): Promise<boolean> {
  if (!endingOf(await readLedger(workspace, id))) return true;
  const [{ isOpen }, { loadState }] = await Promise.all([
    import("../../plans/state.ts"),
    import("../../plans/store.ts"),
  ]);
  return isOpen(await loadState(workspace, id));
}

async function roleRefusal(
  { workspace, session, payload }: Edit,
  repo: Repo,
): Promise<string | undefined> {
  const run = runOf(session, payload.agent?.id);
  if (run) return agentRefusal(workspace, run, repo);
  const refusal = (rule: string, next: string): string =>
    `${rule} ${payload.agent ? "Report what should change." : next}`;
  for (const id of attachedPlans(workspace, session)) {
    if (!await isPlanOpen(workspace, id)) continue;
    return refusal(
      `while ${id} is open, only its running executor edits code.`,
      "Have an executor make the change in a step: `vaultgate plan:status` shows what is next.",
    );
  }
  if (!workspace.config.strict || session.closeOut !== undefined) return;
  return refusal("only executors edit code here.", "Start a plan with `vaultgate plan:new`.");
}

/** Why the edit is refused and what to do instead, or `undefined` when it may go ahead. */
export async function codeRefusal(edit: Edit, repo: Repo): Promise<string | undefined> {
  const { workspace: { root, env }, call: { path } } = edit;
  const refusal = await roleRefusal(edit, repo);
  return refusal && path.endsWith(".md") &&
      (await import("../../claude/settings.ts")).isClientNote(root!, env, path)
    ? undefined
    : refusal;
}
