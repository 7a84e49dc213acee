// The names of a plan's files, and where they are in the vault.
import { entryNames, folderNames, statOf, unlessDenied } from "../../base/read.ts";
import { fold } from "../../base/text.ts";
import { requireVault, type Workspace } from "../../workspace/workspace.ts";

export const PLANS = "plans";
/** The master plan's key: a note's name, folded and without `.md`. */
export const MASTER = "00-master-plan";
export const MASTER_FILE = `${MASTER}.md`;
/** The key of the final review in the ledger. It is filed in the master plan. */
export const FINAL = "final-review";
export const LEDGER_FILE = "ledger.jsonl";
/** How the name of a step's note starts. The group is its number. */
export const STEP_PREFIX = /^step[-_ ]?(\d+)[-_ ]?/i;

/** A plan's folder, from the vault. */
export function planFolder(id: string): string {
  return id.replace("/", `/${PLANS}/`);
}

export function stepId(number: number, slug: string): string {
  return `step-${String(number).padStart(2, "0")}-${slug}`;
}

export function stepNumber(name: string): number {
  return Number(STEP_PREFIX.exec(name)?.[1]);
}

/** A step's name without its number. */
export function stepSlug(name: string): string {
  return name.replace(STEP_PREFIX, "");
}

/** The key of the master plan or step that a file holds, if its name is that of one. */
export function noteKey(file: string): string | undefined {
  const name = fold(file);
  const isNote = name === MASTER_FILE || (STEP_PREFIX.test(name) && name.endsWith(".md"));
  return isNote ? name.slice(0, -".md".length) : undefined;
}

/** Whether a file's name starts like that of a plan's file, as a sync tool's copy does. */
export function resemblesPlanFile(file: string): boolean {
  return STEP_PREFIX.test(file) ||
    [MASTER, LEDGER_FILE.split(".")[0]].some((start) => fold(file).startsWith(start));
}

/** The plan that a path from the vault is in, and the rest of the path below the plan's folder. */
export function planAt(path = ""): { id: string; file: string } | undefined {
  const [feature, plans, task, ...rest] = path.split("/");
  if (task && fold(plans) === PLANS) return { id: `${feature}/${task}`, file: rest.join("/") };
}

function holds(vault: string, id: string, files: string[]): boolean {
  const folder = `${vault}/${planFolder(id)}`;
  return files.some((name) => statOf(`${folder}/${name}`)) ||
    entryNames(folder).some((name) => files.includes(fold(name)));
}

export function hasMaster(vault: string, id: string): boolean {
  return holds(vault, id, [MASTER_FILE]);
}

/** A folder with a ledger and no master plan is a damaged plan, and counts. */
export function planExists(vault: string, id: string): boolean {
  return holds(vault, id, [MASTER_FILE, LEDGER_FILE]);
}

function shownFolders(path: string): string[] {
  return folderNames(path).filter((name) => name[0] !== ".");
}

export function featureNames(workspace: Workspace): string[] {
  return shownFolders(requireVault(workspace));
}

/** The id of each folder of a feature that could hold a plan. One that may not be read has none. */
export function taskIds(vault: string, feature: string): string[] {
  const tasks = unlessDenied(() => shownFolders(`${vault}/${feature}/${PLANS}`)) ?? [];
  return tasks.map((task) => `${feature}/${task}`);
}

/** Whether a listed folder is a plan. One that may not be read is, and shows as damaged. */
export function isPlan(vault: string, id: string): boolean {
  return unlessDenied(() => planExists(vault, id)) ?? true;
}

/** The id of every plan, or of those whose feature is `among` the wanted ones. */
export function listPlans(
  workspace: Workspace,
  among = (_feature: string): boolean => true,
): string[] {
  const { vault } = workspace;
  return featureNames(workspace).filter(among).flatMap((feature) => taskIds(vault, feature))
    .filter((id) => isPlan(vault, id));
}
