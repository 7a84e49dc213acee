// What set-up and checks write on a plan's untouched base. Only that is output in the plan's
// worktrees. Any other file that git does not ignore is the work, such as a new test's snapshot.
import { isString, listOf } from "../base/json.ts";
import { changeJson, recordReader } from "../base/json_state.ts";
import { parentOf } from "../base/paths.ts";
import { changeOutputs } from "../evidence/checkouts/outputs.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { MARKERS, type OwnWorktree } from "./layout.ts";

const readLists = recordReader(listOf(isString));

function fileOf({ folder }: OwnWorktree): string {
  return `${parentOf(folder)}/${MARKERS}/outputs.json`;
}

/** The outputs of the worktree's git repo, from its top. */
export function listBaseOutputs(worktree: OwnWorktree): string[] {
  return readLists(fileOf(worktree))[worktree.host.root] ?? [];
}

/** The commands whose outputs are known. */
export function listTriedCommands(worktree: OwnWorktree): string[] {
  return readLists(fileOf(worktree))[`tried in ${worktree.host.root}`] ?? [];
}

/** Records what commands wrote on the base, and leaves all such files out of the worktree's snapshots. */
export async function addBaseOutputs(
  workspace: Workspace,
  worktree: OwnWorktree,
  paths: string[],
  commands: string[] = [],
): Promise<void> {
  const { root } = worktree.host;
  await changeJson(fileOf(worktree), readLists, (lists) => {
    lists[root] = [...new Set([...lists[root] ?? [], ...paths])];
    lists[`tried in ${root}`] = [...new Set([...lists[`tried in ${root}`] ?? [], ...commands])];
  });
  await changeOutputs(workspace, worktree.root, () => listBaseOutputs(worktree));
}
