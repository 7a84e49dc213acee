// What reviewers leave for later, as tasks.
import { isFolder, readText } from "../../base/read.ts";
import { clip, count, fold, inline } from "../../base/text.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { projectOf } from "../records/project.ts";
import { addTask, listsHere, openTasks } from "./lists.ts";
import { foreignProjects, taskList } from "./location.ts";

const SHOWN = 3;
const ORIGIN = " (follow-up from ";

/** Adds each to the list of the project that `folder` is in, unless it is there or was done. */
export async function addFollowUps(
  workspace: Workspace,
  folder: string,
  plan: string,
  texts: string[],
): Promise<void> {
  const project = await projectOf(workspace, folder);
  const done = fold(readText(taskList(workspace, project).done) ?? "");
  for (const task of texts.map((text) => `${inline(text)}${ORIGIN}${plan})`)) {
    if (!done.includes(fold(task))) await addTask(workspace, task, project);
  }
}

/** The start brief's lines about the follow-ups that are still open here. */
export async function followUpLines(workspace: Workspace): Promise<string[]> {
  if (!isFolder(`${workspace.vault}/projects`) && !foreignProjects(workspace.env)) return [];
  const tasks = (await listsHere(workspace)).flatMap((list) => openTasks(workspace, list));
  const open = tasks.filter(({ text }) => text.includes(ORIGIN));
  if (!open.length) return [];
  const size = count(open.length, "follow-up");
  const lead = `Reviewers left ${size}, for when the user asks (\`vaultgate task:list\`):`;
  return [lead, ...open.slice(-SHOWN).map(({ text }) => `- ${clip(text, 200)}`)];
}
