// The line for Claude Code's status bar: the plan, its step and round, and what needs the person.
import type { Environment } from "../base/environment.ts";
import { asObject, asText, type JsonObject } from "../base/json.ts";
import { absolute, realTarget } from "../base/paths.ts";
import { clip, oneLine } from "../base/text.ts";
import { stepNumber, stepSlug } from "../plans/notes/files.ts";
import type { ReviewState } from "../plans/state/review_state.ts";
import { isOpen, type PlanState, type StepPhase, type StepState } from "../plans/state/state.ts";
import { readAttachment } from "../plans/store/attachment.ts";
import { attachedStates } from "../plans/store/load.ts";
import { ownOpenPlans } from "../plans/store/open_plans.ts";
import { enclosingRoot, openWorkspace, type Workspace } from "../workspace/workspace.ts";
import { listQuestions } from "./needs.ts";

/** How many of the vault's open plans are read for a session that is attached to none. */
const CONSIDERED = 3;

const AT_WORK: Partial<Record<StepPhase, string>> = {
  "running": "running",
  "in-review": "in review",
};

function roundOf({ rounds, limit }: ReviewState): string {
  return `round ${Math.min(rounds + 1, limit)}/${limit}`;
}

function stepName({ step }: StepState): string {
  return `step ${stepNumber(step.key)}`;
}

function progressOf({ master, steps, left }: PlanState): string {
  if (!master.approved) return `plan review, ${roundOf(master)}`;
  if (!left.length) return "ready to close";
  const busy = left.filter(({ phase }) => AT_WORK[phase]);
  const shown = busy.length
    ? busy
    : left.filter(({ phase }) => phase !== "needs-human").slice(0, 1);
  const parts = shown.map((each) => {
    const title = shown.length > 1 ? "" : ` ${clip(stepSlug(each.step.id), 24)}`;
    return `${stepName(each)}${title} ${AT_WORK[each.phase] ?? "next"}, ${roundOf(each.reviews)}`;
  });
  return [`${steps.length - left.length}/${steps.length} done`, ...parts].join(" · ");
}

function needOf(state: PlanState): string | undefined {
  const { plan, phase, master, steps, blocker } = state;
  if (plan.damage) return "the plan is damaged";
  const capped = steps.filter((each) => each.phase === "needs-human");
  if (capped.length) return `rule on ${capped.map(stepName).join(", ")}`;
  if (phase === "needs-human") return `rule on the ${master.approved ? "final review" : "plan"}`;
  const text = blocker ?? listQuestions(state).at(0)?.text;
  return text === undefined ? undefined : clip(oneLine(text), 60);
}

export function describeState(state: PlanState): string {
  const need = !state.paused && needOf(state);
  return [
    state.plan.id,
    // A narrow terminal cuts the end off, so this comes early.
    need && `NEEDS YOU: ${need}`,
    state.paused ? "paused" : !state.plan.damage && progressOf(state),
  ].filter(Boolean).join(" · ");
}

/** Returns the session's open plans, or else the person's most recently changed open ones. */
async function statesFor(workspace: Workspace, session: string): Promise<PlanState[]> {
  const states = await attachedStates(workspace, readAttachment(workspace, session));
  const attached = states.filter(isOpen);
  if (attached.length) return attached;
  return ownOpenPlans(workspace, CONSIDERED, "known");
}

/** `status` is the JSON that the client sends. Outside a workspace the line is empty. */
export async function statusLine(status: JsonObject, inherited: Environment): Promise<string> {
  const folder = asText(asObject(status.workspace).project_dir) || asText(status.cwd);
  const session = asText(status.session_id) || inherited.session || "";
  const cwd = realTarget(absolute(inherited.cwd, folder));
  const env = { ...inherited, session, cwd, warn() {} };
  const root = enclosingRoot(env.cwd);
  if (!root) return "";
  const states = await statesFor(openWorkspace(root, env), session);
  const shown = states.find((state) => !state.paused && needOf(state)) ??
    states.find(({ paused }) => !paused) ?? states.at(0);
  if (!shown) return "vaultgate: no open plan";
  const line = describeState(shown) + (states.length > 1 ? " · more plans open" : "");
  // Control characters in a plan's text must not reach the terminal.
  return line.replace(/\p{Cc}/gu, " ");
}
