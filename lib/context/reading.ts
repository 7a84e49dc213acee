// PostToolUse on Read. It runs after every read, so it does nothing unless the file is a note.
import { mayBeAnchored } from "../anchors/citations.ts";
import { editedPath } from "../claude/edit.ts";
import type { Payload } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import { despiteAsync } from "../vault/failure.ts";
import { tryObject } from "../vault/json.ts";
import { load } from "../vault/lazy.ts";
import { withLock } from "../vault/lock.ts";
import { below, realTarget } from "../vault/paths.ts";
import { readLenient, readText } from "../vault/read.ts";
import { sessionFolder, type Workspace } from "../vault/workspace.ts";
import { writeFile } from "../vault/write.ts";
import { memoryFolder } from "../memory/layout.ts";

const ENOUGH = 3;
const KEPT_TASKS = 50;
const NOT_MEMORY = /^[^/]+\/plans\/|(^|\/)(index|board|tasks)( \(.*\))?\.md$/i;

/** Counts the different notes read for one task: a subagent's run, or the answer to one prompt. */
function isOneTooMany(workspace: Workspace, payload: Payload, note: string): Promise<boolean> {
  const folder = `${sessionFolder(workspace, payload.session_id)}/reads`;
  const task = payload.agent_id || payload.prompt_id;
  Deno.mkdirSync(folder, { recursive: true });
  return withLock(folder, () => {
    const tasks = (tryObject(readText(`${folder}/notes.json`) ?? "") ?? {}) as Record<
      string,
      string[]
    >;
    const notes = tasks[task] ??= [];
    if (notes.includes(note) || notes.length > ENOUGH) return false;
    notes.push(note);
    writeFile(
      `${folder}/notes.json`,
      JSON.stringify(Object.fromEntries(Object.entries(tasks).slice(-KEPT_TASKS))),
    );
    return notes.length > ENOUGH;
  }, 2);
}

async function reminder(
  workspace: Workspace,
  payload: Payload,
  note: string | undefined,
): Promise<string | undefined> {
  if (!note || NOT_MEMORY.test(note) || !await isOneTooMany(workspace, payload, note)) return;
  return "that is the fourth memory note for this task. Three should do; search, or read the code.";
}

async function staleness(workspace: Workspace, path: string): Promise<string | undefined> {
  const text = readLenient(path, { warn: () => {} }) ?? "";
  if (!mayBeAnchored(text)) return;
  const { checkNotes } = await load<typeof import("../anchors/check.ts")>("anchors/check");
  const { readerWarning } = await load<typeof import("../anchors/report.ts")>("anchors/report");
  return readerWarning((await checkNotes(workspace, [{ path, text }]))[0]);
}

export async function afterRead(payload: Payload, open: () => Workspace): Promise<Reply> {
  const path = editedPath(payload);
  if (!path || !/\.md$/i.test(path)) return {};
  const workspace = open();
  const root = memoryFolder(workspace);
  const note = below(root, realTarget(path)) ?? below(root, path);
  const jobs = [
    async () =>
      note
        ? undefined
        : (await load<typeof import("../pointers/reading.ts")>("pointers/reading")).pointerAdvice(
          workspace,
          path,
        ),
    () => staleness(workspace, path),
    () => reminder(workspace, payload, note),
  ];
  const lines = await Promise.all(
    jobs.map((job) => despiteAsync(workspace.env, `Cannot check "${path}".`, job)),
  );
  return { context: lines.filter(Boolean).map((line) => `vaultgate: ${line}`).join("\n") };
}
