// When each of an executor's shell commands began. The guard leaves a mark, whose time comes from
// the same clock as those of the files that the command writes.
import type { Payload } from "../claude/payload.ts";
import { listFolder, readText, statOf } from "../vault/read.ts";
import { sessionFolder, type Workspace } from "../vault/workspace.ts";

export interface Mark {
  path: string;
  at: number;
  cwd: string;
  /** Whether the command outlives its tool call. */
  lasting: boolean;
}

const safe = (id: string): string => id.replace(/[^\w-]/g, "_").slice(0, 100);

export function marksFolder(workspace: Workspace, { session_id, agent_id }: Payload): string {
  return `${sessionFolder(workspace, session_id)}/shell-${safe(agent_id)}`;
}

export function leaveMark(workspace: Workspace, payload: Payload): void {
  const folder = marksFolder(workspace, payload);
  const lasting = payload.tool_name === "Monitor" || payload.tool_input.run_in_background === true;
  Deno.mkdirSync(folder, { recursive: true });
  Deno.writeTextFileSync(
    `${folder}/${lasting ? "lasting" : "call"}-${safe(payload.tool_use_id)}`,
    payload.cwd,
  );
}

/** The mark of this tool call, and of every command that may still be running. */
export function marksOf(workspace: Workspace, payload: Payload): Mark[] {
  const folder = marksFolder(workspace, payload);
  return listFolder(folder).filter(({ name }) =>
    name.startsWith("lasting-") || name === `call-${safe(payload.tool_use_id)}`
  )
    .map(({ name }) => {
      const path = `${folder}/${name}`;
      return {
        path,
        at: Number(statOf(path)?.mtime),
        cwd: readText(path) ?? "",
        lasting: name.startsWith("lasting-"),
      };
    });
}
