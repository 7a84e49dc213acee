// Prints a step's review packet. Writes only snapshots in the working state, and runs git.
import { command } from "../lib/cli/command.ts";
import { shownPacket } from "../lib/evidence/packets/shown.ts";
import { selectPlan } from "../lib/plans/store/select.ts";
import { loadState } from "../lib/plans/store/load.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `plan:diff [PLAN] [--step N]

Prints what a reviewer would be given now: every change that no approval covers.
For an approved step, prints what was approved.`,
  args: [0, 1],
  flags: { step: "text" },
}, async ({ args, flags, env }) => {
  const workspace = findWorkspace(env);
  const { listed: _listed, parts: _parts, ...packet } = await shownPacket(
    workspace,
    await loadState(workspace, await selectPlan(workspace, args[0])),
    flags.step,
  );
  return { text: packet.text, json: packet };
});
