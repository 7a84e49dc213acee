// Advises an agent that reads a Markdown file: where a pointer leads, whether the note is stale,
// and whether the agent has read enough notes.
import { warnOnFailure } from "../../base/errors.ts";
import { isString, listOf } from "../../base/json.ts";
import { changeJson, recordReader } from "../../base/json_state.ts";
import { below, realTarget } from "../../base/paths.ts";
import { readLenient } from "../../base/read.ts";
import type { HookCall } from "../../claude/hook.ts";
import { mayBeAnchored } from "../../knowledge/anchors/citations.ts";
import { memoryFolder } from "../../knowledge/records/layout.ts";
import { planAt } from "../../plans/notes/files.ts";
import { sessionFolder } from "../../workspace/sessions.ts";
import type { Workspace } from "../../workspace/workspace.ts";

const ENOUGH = 3;
const KEPT_TASKS = 50;
const NOT_MEMORY = /(^|\/)(index|board|tasks)( \(.*\))?\.md$/i;

/** Counts the different notes read for one task: a subagent's run, or the answer to one prompt. */
async function remindOfLimit({ workspace, payload }: HookCall, note: string): Promise<string> {
  if (planAt(note) || NOT_MEMORY.test(note)) return "";
  const path = `${sessionFolder(workspace, payload.session)}/reads/notes.json`;
  const isOneTooMany = await changeJson(path, recordReader(listOf(isString)), (tasks) => {
    const notes = tasks[payload.agent?.id ?? payload.turn] ??= [];
    if (notes.includes(note) || notes.length > ENOUGH) return false;
    for (const task of Object.keys(tasks).slice(0, -KEPT_TASKS)) delete tasks[task];
    return notes.push(note) > ENOUGH;
  }, 2);
  if (!isOneTooMany) return "";
  return "that is the fourth memory note for this task. Three should do; search, or read the code.";
}

async function warnIfStale(workspace: Workspace, path: string): Promise<string | undefined> {
  const text = readLenient(path, { warn: () => {} }) ?? "";
  if (!mayBeAnchored(text)) return;
  const { checkNotes } = await import("../../knowledge/anchors/check.ts");
  const { readerWarning } = await import("../../knowledge/anchors/report.ts");
  return readerWarning((await checkNotes(workspace, [{ path, text }]))[0]);
}

export async function noteAdvice(call: HookCall, path: string): Promise<string> {
  const { workspace } = call;
  const root = memoryFolder(workspace);
  const note = below(root, realTarget(path)) ?? below(root, path);
  const attempt = (job: () => Promise<string | undefined>): Promise<string | undefined> =>
    warnOnFailure(workspace.env, `Cannot check "${path}".`, job);
  const pointers = note ? undefined : await import("../../knowledge/pointers/reading.ts");
  const lines = await Promise.all([
    attempt(async () => await pointers?.pointerAdvice(workspace, path)),
    attempt(() => warnIfStale(workspace, path)),
    note && attempt(() => remindOfLimit(call, note)),
  ]);
  return lines.filter(Boolean).map((line) => `vaultgate: ${line}`).join("\n");
}
