// When and where each of a subagent's shell commands began. The guard leaves a file as a mark, so
// that its time comes from the same clock as those of the files that the command writes.
import { unlessFailed } from "../base/errors.ts";
import { entryNames, readText, statOf } from "../base/read.ts";
import { safeName, sessionFile, sessionFolder } from "../workspace/sessions.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Payload } from "./payload.ts";
import type { ToolCall } from "./tools.ts";

interface Mark {
  path: string;
  at: number;
  cwd: string;
}

/** A helper's marks are kept with those of the agent that it works for. */
export function marksFolder(
  workspace: Workspace,
  { session, agent }: Pick<Payload, "session" | "agent">,
): string {
  return `${sessionFolder(workspace, session)}/shell-${
    safeName((agent!.above?.at(-1) ?? agent!).id)
  }`;
}

/** A `lasting` mark is that of a command which outlives its tool call. */
export function markPath(
  workspace: Workspace,
  payload: Payload,
  call: string,
  lasting: boolean,
): string {
  return `${marksFolder(workspace, payload)}/${lasting ? "lasting" : "call"}-${safeName(call)}`;
}

/** Where the guard keeps what it noted before a line that is exactly a check. */
export function lineFile(workspace: Workspace, { session }: Payload, call: string): string {
  return `${sessionFolder(workspace, session)}/lines/${safeName(call)}.json`;
}

export function leaveMark(
  open: () => Workspace,
  payload: Payload,
  { id, background }: ToolCall<"shell">,
): void {
  // An executor's own helper may be of any type. A broken config stops no ordinary command.
  const workspace = unlessFailed(open);
  if (!workspace || !statOf(sessionFile(workspace, payload.session))) return;
  Deno.mkdirSync(marksFolder(workspace, payload), { recursive: true });
  Deno.writeTextFileSync(markPath(workspace, payload, id, background), payload.cwd);
}

export function readMark(path: string): Mark | undefined {
  const cwd = readText(path);
  return cwd === undefined ? undefined : { path, cwd, at: Number(statOf(path)?.mtime) };
}

/** When the oldest command that may still be running began, counting one that began at `also`. */
export function commandsSince(
  workspace: Workspace,
  payload: Pick<Payload, "session" | "agent">,
  ...also: number[]
): number | undefined {
  const folder = marksFolder(workspace, payload);
  const times = entryNames(folder).filter((name) => name.startsWith("lasting-"))
    .flatMap((name) => readMark(`${folder}/${name}`)?.at ?? []).concat(also);
  return times.length ? Math.min(...times) : undefined;
}
