// `task:list` and `task:add`.
import { dirname } from "@std/path/posix/dirname";
import { Refusal } from "../../base/errors.ts";
import { withLock } from "../../base/lock.ts";
import { readLenient, statOf } from "../../base/read.ts";
import { maskSecrets } from "../../base/secrets.ts";
import { fold } from "../../base/text.ts";
import { updateText } from "../../base/write.ts";
import { type Workspace, writableVault } from "../../workspace/workspace.ts";
import { cleanLine } from "../records/clean.ts";
import { folderName } from "../records/layout.ts";
import { projectOf, projectsHere } from "../records/project.ts";
import { furnishVault } from "../records/vault_files.ts";
import { hasNextSection, openItems, type TaskItem, withTask } from "./items.ts";
import { type TaskList, taskList } from "./location.ts";

export interface Task {
  text: string;
  project: string;
  /** Its list. */
  path: string;
  /** From 1. */
  line: number;
  depth: number;
}

export function taskOf({ project, path }: TaskList, { text, lines, depth }: TaskItem): Task {
  return { text, project, path, line: lines[0].index + 1, depth };
}

/** The lists that exist, of the project that is named, else of the projects here. */
export async function listsHere(workspace: Workspace, project?: string): Promise<TaskList[]> {
  const projects = project ? [folderName(project)] : await projectsHere(workspace);
  const lists = projects.map((each) => taskList(workspace, each))
    .filter(({ path }) => statOf(path));
  return lists.filter((list, at) => lists.findIndex(({ path }) => path === list.path) === at);
}

export function openTasks({ env }: Workspace, list: TaskList): Task[] {
  const text = readLenient(list.path, env) ?? "";
  const items = openItems(text);
  if (!items.length && text.trim() && !hasNextSection(text)) {
    env.warn(`"${list.path}" has no "## Next" heading. Only the items under one are open tasks.`);
  }
  return items.map((item) => taskOf(list, item));
}

export const NO_LIST = "There is no task list.";

export function tasksText(lists: TaskList[], tasks: Task[]): string {
  return lists.map(({ project, path }) => {
    const lines = tasks.filter((task) => task.path === path)
      .map(({ text, depth }) => `${"  ".repeat(depth)}- ${text}`);
    return [`${project}: ${path}`, ...lines.length ? lines : ["No task is open."]].join("\n");
  }).join("\n\n") || `${NO_LIST} Start one with "vaultgate task:add".`;
}

/** Adds a task to the caller's project, unless it is open there already. */
export async function addTask(
  workspace: Workspace,
  given: string,
  project?: string,
): Promise<{ text: string; project: string; path: string; added: boolean }> {
  const text = cleanLine(workspace.env, given);
  if (!text) throw new Refusal("Cannot add a task without any text.");
  const name = project
    ? folderName(maskSecrets(workspace.env, project))
    : await projectOf(workspace);
  const list = taskList(workspace, name);
  if (!list.foreign) writableVault(workspace);
  Deno.mkdirSync(dirname(list.path), { recursive: true });
  const isSame = (item: TaskItem): boolean => !item.depth && fold(item.text) === fold(text);
  const add = (old = "# Tasks\n"): string =>
    openItems(old).some(isSame) ? old : withTask(old, text);
  const added = await withLock(dirname(list.path), () => updateText(list.path, add));
  if (added && !list.foreign) await withLock(workspace.vault, () => furnishVault(workspace));
  return { text, project: list.project, path: list.path, added };
}
