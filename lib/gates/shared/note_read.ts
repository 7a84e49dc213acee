// Advises an agent that reads a Markdown file: where a pointer leads, whether the note is stale,
// and whether the agent has read enough notes.
import { warnOnFailure } from "../../base/errors.ts";
import { changeJson, recordReader } from "../../base/json_state.ts";
import { below, realTarget } from "../../base/paths.ts";
import { readLenient } from "../../base/read.ts";
import { isString, listOf } from "../../base/shape.ts";
import type { Payload } from "../../claude/payload.ts";
import { mayBeAnchored } from "../../knowledge/anchors/citations.ts";
import { memoryFolder } from "../../knowledge/records/layout.ts";
import { planAt } from "../../plans/notes/files.ts";
import { sessionFolder } from "../../workspace/sessions.ts";
import type { Workspace } from "../../workspace/workspace.ts";

const ENOUGH = 3;
const KEPT_TASKS = 50;
const NOT_MEMORY = /(^|\/)(index|board|tasks)( \(.*\))?\.md$/i;

/** Counts the different notes read for one task: a subagent's run, or the answer to one prompt. */
function isOneTooMany(workspace: Workspace, payload: Payload, note: string): Promise<boolean> {
  const path = `${sessionFolder(workspace, payload.session)}/reads/notes.json`;
  return changeJson(path, recordReader(listOf(isString)), (tasks) => {
    const notes = tasks[payload.agent?.id ?? payload.turn] ??= [];
    if (notes.includes(note) || notes.length > ENOUGH) return false;
    for (const task of Object.keys(tasks).slice(0, -KEPT_TASKS)) delete tasks[task];
    return notes.push(note) > ENOUGH;
  }, 2);
}

async function remindOfLimit(
  workspace: Workspace,
  payload: Payload,
  note: string | undefined,
): Promise<string | undefined> {
  if (!note || planAt(note) || NOT_MEMORY.test(note)) return;
  if (!await isOneTooMany(workspace, payload, note)) return;
  return "that is the fourth memory note for this task. Three should do; search, or read the code.";
}

async function warnIfStale(workspace: Workspace, path: string): Promise<string | undefined> {
  const text = readLenient(path, { warn: () => {} }) ?? "";
  if (!mayBeAnchored(text)) return;
  const { checkNotes } = await import("../../knowledge/anchors/check.ts");
  const { readerWarning } = await import("../../knowledge/anchors/report.ts");
  return readerWarning((await checkNotes(workspace, [{ path, text }]))[0]);
}

export async function noteAdvice(
  workspace: Workspace,
  payload: Payload,
  path: string,
): Promise<string> {
  const root = memoryFolder(workspace);
  const note = below(root, realTarget(path)) ?? below(root, path);
  const pointer = async (): Promise<string | undefined> => {
    if (note) return;
    const { pointerAdvice } = await import("../../knowledge/pointers/reading.ts");
    return pointerAdvice(workspace, path);
  };
  const jobs = [
    pointer,
    () => warnIfStale(workspace, path),
    () => remindOfLimit(workspace, payload, note),
  ];
  const lines = await Promise.all(
    jobs.map((job) => warnOnFailure(workspace.env, `Cannot check "${path}".`, job)),
  );
  return lines.filter(Boolean).map((line) => `vaultgate: ${line}`).join("\n");
}
