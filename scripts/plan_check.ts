// Tells a script whether a plan's gates are met. Writes only snapshots, and runs git.
import { warnOnFailure } from "../lib/base/errors.ts";
import { command } from "../lib/cli/command.ts";
import { describeChangesSinceClosing } from "../lib/evidence/coverage/summary.ts";
import { isUnverified } from "../lib/plans/state/unverified.ts";
import { selectPlan, shownStates } from "../lib/plans/store/select.ts";
import { gatesText, statusJson, warningsOf } from "../lib/views/status.ts";
import { describeUnreviewedCode } from "../lib/workflow/lifecycle/closing.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `plan:check [PLAN]

Exits 0 when the plan, every step and the code as it stands are approved.
Otherwise exits 2, listing what is owed. A plan with no ledger is judged by the
verdicts written in its notes, and labelled unverified. A closed plan is judged by
its code as it was closed.`,
  args: [0, 1],
  flags: {},
}, async ({ args, env }) => {
  const workspace = findWorkspace(env);
  const [state] = await shownStates(workspace, [await selectPlan(workspace, args[0])]);
  warningsOf(state).forEach(env.warn);
  const unreviewed = await describeUnreviewedCode(workspace, state);
  const met = state.met && !unreviewed;
  const changed = state.phase === "done" && !isUnverified(state.plan)
    ? await warnOnFailure(
      env,
      "Cannot tell whether the code has changed since it was closed.",
      () => describeChangesSinceClosing(workspace, state.plan),
    )
    : undefined;
  const text = unreviewed ? `${state.plan.id}: ${unreviewed}` : [
    gatesText(state),
    changed
      ? [
        changed,
        `For a final review of that, dispatch the reviewer on "${state.plan.master.path}".`,
      ]
      : [],
  ].flat().join(" ");
  return { text, json: { met, ...statusJson(state), unreviewed, changed }, code: met ? 0 : 2 };
});
