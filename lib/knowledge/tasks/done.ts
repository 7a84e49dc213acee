// `task:done`: moves one task to `tasks-done.md`.
import { dirname } from "@std/path/posix/dirname";
import { Failure, Refusal } from "../../base/errors.ts";
import { withLock } from "../../base/lock.ts";
import { readText, statOf } from "../../base/read.ts";
import {
  fold,
  lineEnding,
  oneLine,
  splitLines,
  timestamp,
  withLastLineEnded,
} from "../../base/text.ts";
import { updateText } from "../../base/write.ts";
import { insertItems, isFormatterMark, withoutMarks } from "../../markdown/layout.ts";
import { markCode } from "../../markdown/lines.ts";
import { parseNote } from "../../markdown/sections.ts";
import { personOf } from "../../workspace/person.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { doneEntry, openItems, withoutItem } from "./items.ts";
import { listsHere, NO_LIST, openTasks, type Task, taskOf } from "./lists.ts";
import type { TaskList } from "./location.ts";

const SHOWN = 30;

interface Wanted {
  text: string;
  /** Chooses among several matches. */
  line?: number;
  project?: string;
}

interface Finished extends Task {
  /** The file that it moved to. */
  done: string;
  /** The open items that were nested in it, and moved with it. */
  nested: string[];
}

function spansProjects(tasks: Task[]): boolean {
  return tasks.some(({ project }) => project !== tasks[0].project);
}

function taskLines(tasks: Task[]): string {
  const several = spansProjects(tasks);
  const lines = tasks.slice(0, SHOWN)
    .map(({ project, line, text }) => `\n  ${several ? `${project}, ` : ""}line ${line}: ${text}`);
  return lines.join("") + (tasks.length > SHOWN ? `\n  ${tasks.length - SHOWN} more` : "");
}

function onlyMatch(tasks: Task[], { text, line }: Wanted): Task {
  const part = fold(oneLine(text));
  const found = tasks.filter((task) =>
    fold(task.text).includes(part) && task.line === (line ?? task.line)
  );
  if (found.length === 1) return found[0];
  if (found.length) {
    const flags = spansProjects(found) ? "--project P or --line N" : "--line N";
    throw new Refusal(
      `${found.length} open tasks have "${text}", so none was finished. ` +
        `Give more of the text, or add ${flags}:${taskLines(found)}`,
    );
  }
  throw new Failure(
    `No open task${line ? ` on line ${line}` : ""} has "${text}". ` +
      (tasks.length ? `The open tasks are:${taskLines(tasks)}` : "No task is open."),
  );
}

function recordDone({ path, done }: TaskList, entry: string[]): void {
  const changed = (file: string): number => Number(statOf(file)?.mtime);
  updateText(done, (old) => {
    const text = withLastLineEnded(old?.trim() ? old : "# Done\n");
    const eol = lineEnding(text);
    // A run that was killed before it reached the list has written this already.
    const isLast = withoutMarks(text).endsWith(entry.join(eol) + eol);
    if (isLast && changed(done) > changed(path)) return text;
    const last = markCode(splitLines(text)).lines
      .findLast((line) => line.text.trim() && !isFormatterMark(line));
    return insertItems(text, last?.index ?? 0, entry);
  }, Infinity);
}

export async function finishTask(workspace: Workspace, wanted: Wanted): Promise<Finished> {
  if (!oneLine(wanted.text)) throw new Refusal("Cannot finish a task without some of its text.");
  const lists = await listsHere(workspace, wanted.project);
  if (!lists.length) throw new Failure(`Cannot finish "${wanted.text}". ${NO_LIST}`);
  const { path } = onlyMatch(lists.flatMap((list) => openTasks(workspace, list)), wanted);
  const list = lists.find((each) => each.path === path)!;
  const by = await personOf(workspace);
  return await withLock(dirname(path), () => {
    // Another writer may have changed the list since it was chosen.
    const text = readText(path) ?? "";
    const items = openItems(text);
    const tasks = items.map((item) => taskOf(list, item));
    const task = onlyMatch(tasks, wanted);
    const item = items[tasks.indexOf(task)];
    if (item.lines.some(({ code }) => code) && parseNote(text).openFence) {
      throw new Failure(
        `Cannot tell where "${task.text}" ends: a code fence in "${path}" is never closed. Close it.`,
      );
    }
    // In this order, a kill leaves the task in both files and never in neither.
    recordDone(list, doneEntry(item, timestamp(workspace.env.now()).slice(0, 10), by));
    updateText(path, () => withoutItem(text, item));
    const last = item.lines.at(-1)!.index + 1;
    const nested = tasks.filter(({ line }) => line > task.line && line <= last);
    return { ...task, done: list.done, nested: nested.map((each) => each.text) };
  });
}
