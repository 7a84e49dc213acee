// Finds plans in the vault and reads them.
import { explain, Failure, isExpected } from "../vault/failure.ts";
import { below, vaultPath } from "../vault/paths.ts";
import { folderNames, isFolder, listFolder, NOTE_LIMIT, readText } from "../vault/read.ts";
import { fold } from "../vault/text.ts";
import { requireVault, type Workspace } from "../vault/workspace.ts";
import { attachedPlans, LEDGER_LIMIT, MASTER, planFolder } from "./folder.ts";
import { LEDGER_FILE } from "./ledger.ts";
import { parsePlan, type Plan } from "./plan.ts";
import { readSession, type Session } from "./session.ts";
import { type PlanState, stateOf } from "./state.ts";

/** The plan that a path is in, and the rest of the path below the plan's folder. */
export function planAt(vault: string, path: string): { id: string; file: string } | undefined {
  const [feature, plans, task, ...rest] = below(vault, path)?.split("/") ?? [];
  if (task && fold(plans) === "plans") return { id: `${feature}/${task}`, file: rest.join("/") };
}

function folders(path: string): string[] {
  return folderNames(path).filter((name) => !name.startsWith("."));
}

/** Every plan's id. A folder with a ledger and no master plan is a damaged plan, and is listed. */
export function listPlans(
  workspace: Workspace,
  among: (feature: string) => boolean = () => true,
): string[] {
  const vault = requireVault(workspace);
  return folders(vault).filter((feature) => among(feature) && isFolder(`${vault}/${feature}/plans`))
    .flatMap((feature) => folders(`${vault}/${feature}/plans`).map((task) => `${feature}/${task}`))
    .filter((id) =>
      listFolder(`${vault}/${planFolder(id)}`)
        .some(({ name }) => name === LEDGER_FILE || fold(name) === `${MASTER}.md`)
    );
}

/** Reads a plan. A file that cannot be read makes it damaged, and does not throw. */
export function loadPlan(workspace: Workspace, id: string): Promise<Plan> {
  const vault = requireVault(workspace);
  const folder = `${vault}/${planFolder(id)}`;
  const read = (name: string): string => {
    try {
      const path = vaultPath(vault, `${planFolder(id)}/${name}`);
      return readText(path, name === LEDGER_FILE ? LEDGER_LIMIT : NOTE_LIMIT) ?? "";
    } catch (error) {
      throw isExpected(error) ? new Failure(explain(error)) : error;
    }
  };
  let names: string[];
  try {
    names = listFolder(folder).map((entry) => entry.name);
  } catch (error) {
    if (!isExpected(error)) throw error;
    // Reading the ledger fails in the same way, and names the cause.
    names = [LEDGER_FILE];
  }
  const { session } = workspace.env;
  const witnessed = session && readSession(workspace, session).witnessed[id];
  return parsePlan({ id, folder, names, read, witnessed }, workspace.config);
}

export async function loadState(workspace: Workspace, id: string): Promise<PlanState> {
  return stateOf(await loadPlan(workspace, id));
}

export function attachedStates(workspace: Workspace, session: Session): Promise<PlanState[]> {
  return Promise.all(attachedPlans(workspace, session).map((id) => loadState(workspace, id)));
}
