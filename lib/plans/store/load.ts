// Reads plans from the vault.
import { explain, Failure, isExpected, unlessFailed } from "../../base/errors.ts";
import { vaultPath } from "../../base/paths.ts";
import { listFolder, NOTE_LIMIT, readText } from "../../base/read.ts";
import { LEDGER_LIMIT } from "../../ledger/file.ts";
import { requireVault, type Workspace } from "../../workspace/workspace.ts";
import { LEDGER_FILE, planFolder } from "../notes/files.ts";
import type { Plan } from "../state/plan.ts";
import { type PlanState, stateOf } from "../state/state.ts";
import { attachedPlans, type Attachment, readAttachment } from "./attachment.ts";
import { parsePlan } from "./parse.ts";
import { findRollback, lossNotice } from "./rollback.ts";

/** Reads a plan. A file that cannot be read makes it damaged, and does not throw. */
export async function loadPlan(workspace: Workspace, id: string): Promise<Plan> {
  const vault = requireVault(workspace);
  const folder = `${vault}/${planFolder(id)}`;
  const rollback = await findRollback(workspace, id);
  if (rollback?.recovery === "restore") workspace.env.warn(lossNotice(id));
  const recovered = rollback?.texts ?? {};
  // If the folder cannot be listed, reading the ledger fails in the same way, and names the cause.
  const entries = unlessFailed(() => listFolder(folder));
  const plainFiles = new Set(entries?.filter(({ isFile }) => isFile).map(({ name }) => name));
  let realFolder: string | undefined;
  const read = (name: string): string => {
    if (name in recovered) return recovered[name];
    try {
      // Only a symlink can lead out of the folder, and resolving each file is slow in a long plan.
      realFolder ??= vaultPath(vault, planFolder(id));
      const path = plainFiles.has(name)
        ? `${realFolder}/${name}`
        : vaultPath(vault, `${planFolder(id)}/${name}`);
      return readText(path, name === LEDGER_FILE ? LEDGER_LIMIT : NOTE_LIMIT) ?? "";
    } catch (error) {
      throw isExpected(error) ? new Failure(explain(error)) : error;
    }
  };
  const listed = entries?.map(({ name }) => name) ?? [LEDGER_FILE];
  const names = [...new Set([...listed, ...Object.keys(recovered)])];
  const { session } = workspace.env;
  const witnessed = session && readAttachment(workspace, session).witnessed[id];
  return parsePlan({ id, folder, names, read, witnessed }, workspace.config);
}

export async function loadState(workspace: Workspace, id: string): Promise<PlanState> {
  return stateOf(await loadPlan(workspace, id));
}

export function attachedStates(workspace: Workspace, session: Attachment): Promise<PlanState[]> {
  return Promise.all(attachedPlans(workspace, session).map((id) => loadState(workspace, id)));
}
