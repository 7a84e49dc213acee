// Who may edit code. It is the guard's most frequent decision, so it reads only the
// ledger of an open plan.
import { attachedPlans, readLedger } from "../plans/folder.ts";
import { endingOf, runningIn } from "../plans/ledger.ts";
import type { Run } from "../plans/session.ts";
import { load } from "../vault/lazy.ts";
import type { Repo, Workspace } from "../vault/workspace.ts";
import type { Scene } from "../plans/scene.ts";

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

/** A closed plan is open again once its notes change, and only the notes can show that. */
async function isOver(workspace: Workspace, id: string): Promise<boolean> {
  const ending = endingOf(await readLedger(workspace, id));
  if (ending !== "closed") return ending === "abandoned";
  const { loadState } = await load<typeof import("../plans/store.ts")>("plans/store");
  return (await loadState(workspace, id)).phase === "done";
}

/** Why the edit is refused and what to do instead, or `undefined` when it may go ahead. */
export async function codeRefusal(
  { workspace, session, payload }: Scene,
  repo: Repo,
): Promise<string | undefined> {
  const run = session.runs.findLast((each) => each.agent && each.agent === payload.agent_id);
  if (run) return agentRefusal(workspace, run, repo);
  const refusal = (rule: string, next: string): string =>
    `${rule} ${payload.agent_id ? "Report what should change." : next}`;
  for (const id of attachedPlans(workspace, session)) {
    if (await isOver(workspace, id)) continue;
    return refusal(
      `while ${id} is open, only its running executor edits code.`,
      "Have an executor make the change in a step: `vaultgate plan:status` shows what is next.",
    );
  }
  if (!workspace.config.strict || session.closeOut !== undefined) return;
  return refusal("only executors edit code here.", "Start a plan with `vaultgate plan:new`.");
}
