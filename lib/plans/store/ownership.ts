// Tells the person's plans from their teammates', in a vault that several people share.
import { statOf } from "../../base/read.ts";
import type { History } from "../../ledger/history.ts";
import { knownMachineId } from "../../workspace/origin.ts";
import { personOf } from "../../workspace/person.ts";
import { sessionFile } from "../../workspace/sessions.ts";
import type { Workspace } from "../../workspace/workspace.ts";

/** Whether the plan was made or worked on in this workspace, on this machine. */
export function isLocal(workspace: Workspace, { bases, dispatches }: History): boolean {
  const machine = knownMachineId(workspace);
  return [...bases, ...dispatches].some(({ origin }) => machine && origin === machine) ||
    dispatches.some(({ session }) => statOf(sessionFile(workspace, session)));
}

/**
 * Whether the person has worked on the plan here, or made it elsewhere under the same git name. A
 * plan whose ledger names no machine, such as one that was written by hand, counts as theirs.
 */
export async function isOwnPlan(workspace: Workspace, history: History): Promise<boolean> {
  const [first] = history.bases;
  return !first?.origin || isLocal(workspace, history) || first.by === await personOf(workspace);
}
