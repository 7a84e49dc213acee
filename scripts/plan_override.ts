// Records the person's ruling on a plan. Writes the vault and session state, and runs git.
import { command } from "../lib/cli/command.ts";
import { applyOverride, OVERRIDE_USAGE } from "../lib/gates/shared/overrides.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command(
  {
    help: `plan:override ${OVERRIDE_USAGE}

For the person alone. In Claude Code, type /vaultgate-override with the same arguments.

  approve  Approve the master plan, or a step, yourself
  skip     Let the plan go on without a step
  retry    Allow one more round
  accept   Accept a note, or code, that changed after its approval
  adopt    Count the verdicts that are written in the notes
  pause    Detach every session from the plan, as for a hotfix
  abandon  Give the plan up
  waive    Let a plan-mode plan pass without the panel. Name it by its file; retry takes one too`,
    args: [1, 2],
    flags: { step: "text", reason: "text" },
    personOnly: true,
  },
  ({ args: [verb, plan], flags, env }) =>
    applyOverride(findWorkspace(env), { ...flags, verb, plan }),
);
