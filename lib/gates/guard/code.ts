// Who may edit code. It is the guard's most frequent decision, so it seldom reads a plan's notes.
import { isWithin, realTarget } from "../../base/paths.ts";
import { attachedPlans } from "../../plans/store/attachment.ts";
import { heldRepos } from "../../plans/store/held_repos.ts";
import type { Run } from "../../workflow/runs/run.ts";
import { runOf } from "../../workflow/session.ts";
import type { Repo, Workspace } from "../../workspace/workspace.ts";
import type { EditContext } from "./context.ts";

async function agentRefusal(
  workspace: Workspace,
  run: Run,
  repo: Repo,
  path: string,
): Promise<string | undefined> {
  if (run.role === "reviewer") return "a reviewer changes nothing. Put it in your review.";
  const { readHistory } = await import("../../plans/store/histories.ts");
  const { running } = await readHistory(workspace, run.plan);
  if (!running.some((each) => each.run === run.id)) {
    return `your run on ${run.note} is over. Stop and report.`;
  }
  const { folders } = run;
  if (folders && !folders.some((folder) => isWithin(folder, realTarget(path)))) {
    return `this plan has its own checkout. Edit the file in ${folders.join(" or ")}.`;
  }
  if (run.repos.includes(repo.name)) return;
  return `${run.note} covers only ${run.repos.join(", ")}. If it needs ${repo.name}, stop and ` +
    'open your report with "BLOCKED:".';
}

async function roleRefusal(
  { workspace, session, payload, call }: EditContext,
  repo: Repo,
): Promise<string | undefined> {
  if (session.untied) {
    await (await import("../shared/agent_links.ts")).linkAgentsWithLock(
      workspace,
      payload,
      session,
    );
  }
  const run = runOf(session, payload.agent?.id);
  if (run) return agentRefusal(workspace, run, repo, call.path);
  const refusal = (rule: string, next: string): string =>
    `${rule} ${payload.agent ? "Report what should change." : next}`;
  const strict = workspace.config.strict && session.closeOut === undefined;
  for (const id of attachedPlans(workspace, session)) {
    const witnessed = session.witnessed[id];
    const { repos, damage, quick } = await heldRepos(workspace, payload.session, id, witnessed);
    // An executor or a reviewer that has no run does not get the orchestrator's freedom.
    const everywhere = strict ||
      (payload.agent && (await import("../../workflow/runs/roles.ts")).roleOf(payload.agent));
    const isHeld = everywhere ? repos.length > 0 : !quick && repos.includes(repo.name);
    if (!isHeld) continue;
    const next = damage
      ? `Tell the user that this plan is damaged. ${damage}`
      : "Have an executor make the change in a step: `vaultgate plan:status` shows what is next.";
    const pause = workspace.config.strict
      ? ""
      : ` For a change outside the plan, the user can type /vaultgate-override pause ${id} --reason "...".`;
    return refusal(
      `while ${id} is open, only its running executor edits code in ${repo.name}.`,
      next + pause,
    );
  }
  if (!strict) return;
  return refusal("only executors edit code here.", "Start a plan with `vaultgate plan:new`.");
}

/** Why the edit is refused and what to do instead, or `undefined` when it may go ahead. */
export async function codeRefusal(edit: EditContext, repo: Repo): Promise<string | undefined> {
  const { workspace: { root, env }, call: { path } } = edit;
  const refusal = await roleRefusal(edit, repo);
  if (!refusal || !path.endsWith(".md")) return refusal;
  const { isClientNote } = await import("../../claude/settings.ts");
  return isClientNote(root!, env, path) ? undefined : refusal;
}
