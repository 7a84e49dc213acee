// Who may write code, plan notes and vaultgate's own files with an edit tool.
import { editedText } from "../claude/edit.ts";
import type { Reply } from "../claude/reply.ts";
import { disarming } from "../install/tamper.ts";
import { advice } from "../plans/advice.ts";
import { attachedStates } from "../plans/attached.ts";
import { MASTER } from "../plans/plan.ts";
import { changeSession } from "../plans/session.ts";
import { isOpen, stateOf } from "../plans/state.ts";
import { loadPlan } from "../plans/store.ts";
import { Refusal } from "../vault/failure.ts";
import { fieldValues } from "../vault/fields.ts";
import { absolute, isWithin, nameOf, realTarget } from "../vault/paths.ts";
import { CONFIG_LIMIT, readText } from "../vault/read.ts";
import { parseNote } from "../vault/sections.ts";
import type { Repo } from "../vault/workspace.ts";
import { clientNoteFolders } from "../claude/settings.ts";
import { noteRefusal } from "./note_rules.ts";
import { gatedAgent } from "./roles.ts";
import type { Scene } from "./scene.ts";
import type { Target } from "./targets.ts";

/** Native memories and plan-mode files are not code, even when settings put them inside a repo. */
function isClientNote({ workspace: { root, env } }: Scene, path: string): boolean {
  return path.endsWith(".md") && clientNoteFolders(root!, env)
    .some((folder) => isWithin(realTarget(absolute(root!, folder, env.home)), realTarget(path)));
}

async function codeRefusal(
  { workspace, session, payload }: Scene,
  repo: Repo,
): Promise<string | undefined> {
  const run = session.runs.findLast((each) => each.agent && each.agent === payload.agent_id);
  if (run?.role === "reviewer") return "a reviewer changes nothing. Put it in your review.";
  if (run) {
    const { running, plan } = stateOf(await loadPlan(workspace, run.plan));
    if (plan.damage) return `the plan is damaged. Stop, and report BLOCKED: ${plan.damage}`;
    if (running?.run !== run.id) return `your run on ${run.note} is over. Stop and report.`;
    if (run.repos.includes(repo.name)) return;
    return `${run.note} covers only ${run.repos.join(", ")}. If it needs ${repo.name}, stop and ` +
      'open your report with "BLOCKED:".';
  }
  const open = (await attachedStates(workspace, session)).find(isOpen);
  if (!open && (!workspace.config.strict || session.closeOut !== undefined)) return;
  const rule = open
    ? `while ${open.plan.id} is open, only its running executor edits code.`
    : "only executors edit code here.";
  if (payload.agent_id) return `${rule} Report what should change.`;
  return `${rule} ${open ? advice(open) : "Start a plan with `vaultgate plan:new`."}`;
}

async function gateNote(scene: Scene, id: string, key: string, path: string): Promise<void> {
  const { workspace, session, payload } = scene;
  const plan = await loadPlan(workspace, id);
  const before = readText(path) ?? "";
  const refusal = noteRefusal({
    plan,
    key,
    before,
    after: editedText(payload, before),
    role: payload.agent_id ? gatedAgent(payload.agent_type)?.role : undefined,
  });
  if (refusal) throw new Refusal(`Cannot write "${nameOf(path)}": ${refusal}`);
  if (key !== MASTER || session.plans.includes(id)) return;
  await changeSession(workspace, payload.session_id, ({ plans, drafts }) => {
    for (const list of [plans, drafts]) if (!list.includes(id)) list.push(id);
  });
}

/** Whether the file defines a gated agent, now or after the edit. The client goes by its `name:`. */
function definesGatedAgent({ payload }: Scene, path: string): boolean {
  const before = readText(path) ?? "";
  const names = [before, editedText(payload, before) ?? ""]
    .flatMap((text) => fieldValues(parseNote(text), "name"));
  return [nameOf(path).slice(0, -3), ...names].some((name) => gatedAgent(name));
}

async function refusalFor(scene: Scene, target: Target, path: string): Promise<string | undefined> {
  const { workspace, session, payload } = scene;
  switch (target.kind) {
    case "install":
      return "no agent changes vaultgate's config or hooks. Ask the user to make the change.";
    case "ledger":
      return "only hooks write a ledger. Run `vaultgate plan:status` to see what is next.";
    case "settings": {
      const after = editedText(payload, readText(path, CONFIG_LIMIT) ?? "");
      const cause = after === undefined
        ? "the edit does not match the file"
        : disarming(workspace, path, after);
      return cause && `${cause}, which could switch the gates off. Leave that to the user.`;
    }
    case "agent":
      if (!definesGatedAgent(scene, path)) return;
      if (!(await attachedStates(workspace, session)).some(isOpen)) return;
      return "the executor and the reviewer do not change while a plan is open. Leave it to the user.";
    case "code": {
      const refusal = await codeRefusal(scene, target.repo);
      return refusal && !isClientNote(scene, path) ? refusal : undefined;
    }
    case "note":
      await gateNote(scene, target.plan, target.key, path);
      return;
    case "free":
      return;
  }
}

export async function gateWrite(scene: Scene, target: Target, path: string): Promise<Reply> {
  const refusal = await refusalFor(scene, target, path);
  if (refusal) throw new Refusal(`Cannot edit "${path}": ${refusal}`);
  return {};
}
