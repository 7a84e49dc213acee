// Finds plans in the vault and reads them.
import { explain, Failure, isExpected } from "../vault/failure.ts";
import { below, vaultPath } from "../vault/paths.ts";
import { isFolder, listFolder, MIB, NOTE_LIMIT, readText } from "../vault/read.ts";
import { fold } from "../vault/text.ts";
import { requireVault, type Workspace } from "../vault/workspace.ts";
import { LEDGER_FILE } from "./ledger.ts";
import { MASTER, parsePlan, type Plan } from "./plan.ts";

export const LEDGER_LIMIT = 32 * MIB;

/** A plan's folder, from the vault. */
export function planFolder(id: string): string {
  return id.replace("/", "/plans/");
}

/** The plan that a path is in, and the rest of the path below the plan's folder. */
export function planAt(vault: string, path: string): { id: string; file: string } | undefined {
  const [feature, plans, task, ...rest] = below(vault, path)?.split("/") ?? [];
  if (task && fold(plans) === "plans") return { id: `${feature}/${task}`, file: rest.join("/") };
}

export function hasMaster(vault: string, id: string): boolean {
  return listFolder(`${vault}/${planFolder(id)}`).some(({ name }) => fold(name) === `${MASTER}.md`);
}

function folders(path: string): string[] {
  return listFolder(path).filter((entry) => entry.isDirectory && !entry.name.startsWith("."))
    .map((entry) => entry.name);
}

/** Every plan's id. A folder with a ledger and no master plan is a damaged plan, and is listed. */
export function listPlans(workspace: Workspace): string[] {
  const vault = requireVault(workspace);
  return folders(vault).filter((feature) => isFolder(`${vault}/${feature}/plans`))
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
  return parsePlan({ id, folder, names, read }, workspace.config);
}
