// A check's output: the untracked files that it created, and that no edit tool wrote. The guard
// loads this on an edit, so it runs no git.
import { unlessMissing } from "../../base/errors.ts";
import { changeJson, recordReader } from "../../base/json_state.ts";
import { below, isWithin } from "../../base/paths.ts";
import { entryNames } from "../../base/read.ts";
import { isString, listOf } from "../../base/shape.ts";
import { remove } from "../../base/write.ts";
import type { Workspace } from "../../workspace/workspace.ts";

/** The paths from each work tree's top. */
type Outputs = Record<string, string[]>;

export function checksFolder({ state }: Workspace): string {
  return `${state}/checks`;
}

/** Each check that is running has a file here, which lists what others write meanwhile. */
export function watchesFolder(workspace: Workspace): string {
  return `${checksFolder(workspace)}/watches`;
}

/** For a repo that git does not know: a file that is there until an edit tool writes in the repo. */
export function uneditedFile(workspace: Workspace, repo: string): string {
  return `${checksFolder(workspace)}/unedited/repo-${encodeURIComponent(repo)}`;
}

function outputsFile(workspace: Workspace): string {
  return `${checksFolder(workspace)}/outputs/outputs.json`;
}

/** The paths, from the work tree's top. One that has been tracked since is code all the same. */
export function outputsOf(workspace: Workspace, workTreeRoot: string): string[] {
  return recordReader(listOf(isString))(outputsFile(workspace))[workTreeRoot] ?? [];
}

export function changeOutputs(
  workspace: Workspace,
  workTreeRoot: string,
  change: (paths: string[]) => string[],
): Promise<void> {
  return changeJson(outputsFile(workspace), recordReader(listOf(isString)), (outputs: Outputs) => {
    outputs[workTreeRoot] = change(outputs[workTreeRoot] ?? []);
    if (!outputs[workTreeRoot].length) delete outputs[workTreeRoot];
  });
}

/** Tells a running check that these files are not its doing. It may have just ended. */
export function tellWatch(file: string, paths: string[]): void {
  const text = paths.map((path) => `${path}\0`).join("");
  if (text) {
    unlessMissing(() => Deno.writeTextFileSync(file, text, { append: true, create: false }));
  }
}

/** Records that an edit tool writes the file at the real path `path`, which makes it code. */
export async function claimFile(workspace: Workspace, path: string): Promise<void> {
  const watches = watchesFolder(workspace);
  for (const name of entryNames(watches)) tellWatch(`${watches}/${name}`, [path]);
  for (const repo of workspace.repos) {
    if (isWithin(repo.path, path)) remove(uneditedFile(workspace, repo.name));
  }
  for (
    const [root, paths] of Object.entries(recordReader(listOf(isString))(outputsFile(workspace)))
  ) {
    const file = below(root, path);
    if (!file || !paths.includes(file)) continue;
    await changeOutputs(workspace, root, (now) => now.filter((each) => each !== file));
  }
}
