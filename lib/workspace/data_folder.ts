// Each workspace has a folder in the user's data folder, for what the repos' own tools must not see:
//
//   vaultgate/versions/VERSION-HASH/    the scripts and Deno, which workspaces share
//   vaultgate/workspaces/NAME-ID/       the working state, the worktrees, and a link to one version
//
// The workspace and its folder name each other, so that a copy of the workspace does not share it.
import { parentOf } from "../base/paths.ts";
import { readText } from "../base/read.ts";

export const INSTALL_FOLDER = ".claude/vaultgate";
/** The file in a workspace that holds the path of its data folder. */
export const DATA_POINTER = `${INSTALL_FOLDER}/data`;
/** The file in a data folder that holds the path of its workspace. */
export const ROOT_POINTER = "root";

export const VERSIONS = "versions";
export const WORKSPACES = "workspaces";
export const STATE = "state";
export const WORKTREES = "worktrees";

/** The folder that holds every version and every workspace's data folder. */
export function dataHomeOf(data: string): string {
  return parentOf(parentOf(data));
}

/** The path in a pointer file. */
export function readPointer(file: string): string | undefined {
  const path = readText(file)?.replace(/\n$/, "");
  return path?.startsWith("/") ? path : undefined;
}

/** The workspace's data folder. One that was moved, copied or never installed has none until `init`. */
export function findDataFolder(root: string): string | undefined {
  const data = readPointer(`${root}/${DATA_POINTER}`);
  return data && readPointer(`${data}/${ROOT_POINTER}`) === root ? data : undefined;
}

/** The workspace in whose `worktrees` folder a path is. */
export function findWorktreesOwner(path: string): string | undefined {
  for (const { index, 0: match } of path.matchAll(/\/workspaces\/[^/]+(?=\/worktrees(\/|$))/g)) {
    const data = path.slice(0, index) + match;
    const root = readPointer(`${data}/${ROOT_POINTER}`);
    if (root && findDataFolder(root) === data) return root;
  }
}
