// A check's output: the untracked files that it created, and that no edit tool wrote. The guard
// loads this on an edit, so it runs no git.
import { unlessMissing } from "../../base/errors.ts";
import { isString, listOf } from "../../base/json.ts";
import { changeJson, recordReader } from "../../base/json_state.ts";
import { below, isWithin } from "../../base/paths.ts";
import { entryNames } from "../../base/read.ts";
import { remove } from "../../base/write.ts";
import type { Workspace } from "../../workspace/workspace.ts";

/** Reads each work tree's output files, keyed by its top. */
const readOutputs = recordReader(listOf(isString));

export function checksFolder({ state }: Workspace): string {
  return `${state}/checks`;
}

/** Each check that is running has a file here, which lists what others write meanwhile. */
export function watchesFolder(workspace: Workspace): string {
  return `${checksFolder(workspace)}/watches`;
}

/** A marker for a folder without git. It is removed when an edit tool writes in the folder. */
export function uneditedFile(workspace: Workspace, repo: string): string {
  return `${checksFolder(workspace)}/unedited/repo-${encodeURIComponent(repo)}`;
}

function outputsFile(workspace: Workspace): string {
  return `${checksFolder(workspace)}/outputs/outputs.json`;
}

/** The files that checks created, from the work tree's top. Any that git now tracks is code. */
export function outputsOf(workspace: Workspace, workTreeRoot: string): string[] {
  return readOutputs(outputsFile(workspace))[workTreeRoot] ?? [];
}

export function changeOutputs(
  workspace: Workspace,
  workTreeRoot: string,
  change: (paths: string[]) => string[],
): Promise<void> {
  return changeJson(outputsFile(workspace), readOutputs, (outputs) => {
    outputs[workTreeRoot] = change(outputs[workTreeRoot] ?? []);
    if (!outputs[workTreeRoot].length) delete outputs[workTreeRoot];
  });
}

/** The key under which the outputs also list the person's ignored files that a worktree was given. */
export function copiesKey(workTreeRoot: string): string {
  return `copied to ${workTreeRoot}`;
}

/** Records that a running check did not write these files. The check may have just ended. */
export function recordOtherWrites(file: string, paths: string[]): void {
  const text = paths.map((path) => `${path}\0`).join("");
  if (text) {
    unlessMissing(() => Deno.writeTextFileSync(file, text, { append: true, create: false }));
  }
}

/** Records that an edit tool writes the file at the real path `path`, which makes it code. */
export async function claimFile(workspace: Workspace, path: string): Promise<void> {
  const watches = watchesFolder(workspace);
  for (const name of entryNames(watches)) recordOtherWrites(`${watches}/${name}`, [path]);
  for (const repo of workspace.repos) {
    if (isWithin(repo.path, path)) remove(uneditedFile(workspace, repo.name));
  }
  for (const [root, paths] of Object.entries(readOutputs(outputsFile(workspace)))) {
    const file = below(root, path);
    if (!file || !paths.includes(file)) continue;
    await changeOutputs(workspace, root, (now) => now.filter((each) => each !== file));
  }
}
