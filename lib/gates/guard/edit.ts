// Who may edit code and vaultgate's own files. Code is the guard's most frequent decision, so it
// seldom reads a plan's notes.
import { Refusal } from "../../base/errors.ts";
import { isWithin, realTarget } from "../../base/paths.ts";
import type { HookCall } from "../../claude/hook.ts";
import type { Reply } from "../../claude/reply.ts";
import type { ToolCall } from "../../claude/tools.ts";
import { attachedPlans } from "../../plans/store/attachment.ts";
import type { Run } from "../../workflow/runs/run.ts";
import type { CodeEdit } from "../../workflow/runs/watch_edits.ts";
import { executorRunOf, runOf, type Session } from "../../workflow/session.ts";
import { currentSession, inSession } from "../shared/session.ts";
import { codeFileAt, copyRefusal } from "./code_file.ts";
import type { Target } from "./targets.ts";

/** Why an agent that has a run may not edit the file, if it may not. */
async function agentRefusal(
  { workspace }: HookCall,
  { id, role, plan, note, folders, repos }: Run,
  repo: string,
  path: string,
): Promise<string | undefined> {
  if (role === "reviewer") return "a reviewer changes nothing. Put it in your review.";
  const { readHistory } = await import("../../plans/store/histories.ts");
  const { running } = await readHistory(workspace, plan);
  if (!running.some(({ run }) => run === id)) {
    return `your run on ${note} is over. Stop and report.`;
  }
  if (folders && !folders.some((folder) => isWithin(folder, realTarget(path)))) {
    return `this plan has its own checkout. Edit the file in ${folders.join(" or ")}.`;
  }
  if (repos.includes(repo)) return;
  return `${note} covers only ${repos.join(", ")}. If it needs ${repo}, stop and ` +
    'open your report with "BLOCKED:".';
}

/** Why the orchestrator, or an agent with no run, may not edit code in the repo, if it may not. */
async function outsiderRefusal(
  { workspace, payload }: HookCall,
  session: Session,
  repo: string,
): Promise<string | undefined> {
  const { heldRepos } = await import("../../plans/store/held_repos.ts");
  const refusal = (rule: string, next: string): string =>
    `${rule} ${payload.agent ? "Report what should change." : next}`;
  const strict = workspace.config.strict && session.closeOut === undefined;
  // An executor or a reviewer that has no run does not get the orchestrator's freedom.
  const everywhere = strict ||
    (payload.agent && (await import("../../workflow/runs/roles.ts")).roleOf(payload.agent));
  for (const id of attachedPlans(workspace, session)) {
    const witnessed = session.witnessed[id];
    const { repos, damage, quick } = await heldRepos(workspace, payload.session, id, witnessed);
    const isHeld = everywhere ? repos.length > 0 : !quick && repos.includes(repo);
    if (!isHeld) continue;
    const next = damage
      ? `Tell the user that this plan is damaged. ${damage}`
      : "Have an executor make the change in a step: `vaultgate plan:status` shows what is next.";
    const pause = workspace.config.strict
      ? ""
      : ` For a change outside the plan, the user can type /vaultgate-override pause ${id} --reason "...".`;
    const rule = `while ${id} is open, only its running executor edits code in ${repo}.`;
    return refusal(rule, next + pause);
  }
  if (!strict) return;
  return refusal("only executors edit code here.", "Start a plan with `vaultgate plan:new`.");
}

/** Why the edit of a file that is not code is refused, if it is. */
async function fileRefusal(
  call: HookCall,
  tool: ToolCall<"edit">,
  target: Target,
): Promise<string | undefined> {
  switch (target.kind) {
    case "install":
      return "no agent changes vaultgate's config or hooks. Ask the user to make the change.";
    case "ledger":
      return "only hooks write a ledger. Run `vaultgate plan:status` to see what is next.";
    case "settings":
      return (await import("./client_files.ts")).settingsRefusal(call, tool);
    case "agent":
      return (await import("./client_files.ts")).agentFileRefusal(call, tool);
    case "other":
      return copyRefusal(call.workspace, target.path);
  }
}

/** Records an executor's edit in its run, and passes on what the executor should know of the file. */
async function recordCodeEdit(call: HookCall, session: Session, code: CodeEdit): Promise<Reply> {
  const run = executorRunOf(session, call.payload.agent?.id);
  if (!run) return {};
  const { recordEdit } = await import("../../workflow/runs/watch_edits.ts");
  // Most edits change nothing in the run, so they need not wait for the session's lock.
  const before = JSON.stringify(run);
  recordEdit(run, code);
  if (JSON.stringify(run) === before) return {};
  return await inSession(call, ({ session }) => {
    const locked = executorRunOf(session, call.payload.agent?.id);
    const warning = locked && recordEdit(locked, code);
    return { context: warning && `vaultgate: ${warning}` };
  });
}

export async function guardEdit(
  call: HookCall,
  tool: ToolCall<"edit">,
  target: Target,
): Promise<Reply> {
  const { workspace, payload } = call;
  const { path } = tool;
  const code = target.kind === "other" && codeFileAt(workspace, target.path);
  if (!code) {
    const refusal = await fileRefusal(call, tool, target);
    if (refusal) throw new Refusal(`Cannot edit "${path}": ${refusal}`);
    return {};
  }
  const session = await currentSession(call);
  const run = runOf(session, payload.agent?.id);
  const refusal = run
    ? await agentRefusal(call, run, code.repo.name, path)
    : await outsiderRefusal(call, session, code.repo.name);
  if (!refusal) return recordCodeEdit(call, session, code);
  const { isClientNote } = await import("../../claude/settings.ts");
  if (path.endsWith(".md") && isClientNote(workspace.root!, workspace.env, path)) return {};
  throw new Refusal(`Cannot edit "${path}": ${refusal}`);
}
