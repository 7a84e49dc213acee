// Lists the uncommitted work that agents discarded, or brings some back. Writes the working state,
// and the files and the index of the repo that the work was in.
import { someOf } from "../lib/base/text.ts";
import { command } from "../lib/cli/command.ts";
import { describeRescue, listRescues, restoreRescue } from "../lib/evidence/safety/rescues.ts";
import { findWorkspace } from "../lib/workspace/workspace.ts";

await command({
  help: `restore [ID]

Brings back uncommitted or staged work that an agent removed or overwrote. It is kept for 30 days.
Whatever that replaces is kept too. Without ID, lists what is kept.`,
  args: [0, 1],
  flags: {},
}, async ({ args: [id], env }) => {
  const workspace = findWorkspace(env);
  if (id === undefined) {
    const kept = listRescues(workspace);
    return { text: kept.map(describeRescue).join("\n") || "Nothing is kept.", json: { kept } };
  }
  const restored = await restoreRescue(workspace, id);
  const paths = [...new Set(restored.files.map(({ path }) => path))];
  return { text: `Restored in "${restored.root}": ${someOf(paths, 12)}.`, json: { restored } };
});
