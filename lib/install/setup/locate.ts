// Finds the workspace that `init`, `uninstall` or `doctor` is about.
import type { Environment } from "../../base/environment.ts";
import { Failure } from "../../base/errors.ts";
import { absolute, ancestors, realTarget } from "../../base/paths.ts";
import { isFolder, statOf } from "../../base/read.ts";
import { INSTALL_FOLDER } from "../../workspace/data_folder.ts";
import { CONFIG_FILE, enclosingRoot } from "../../workspace/workspace.ts";

/** The workspace at or above the caller's folder. It may be broken or half removed. */
export function nearestInstall(env: Environment): string | undefined {
  return enclosingRoot(env.cwd, [CONFIG_FILE, INSTALL_FOLDER]);
}

/** The workspace that an argument names, else the nearest one, else the launcher's own. */
export function locateInstall(named: string | undefined, env: Environment): string {
  const root = named === undefined
    ? nearestInstall(env) ?? env.get("VAULTGATE_WORKSPACE")
    : realTarget(absolute(env.cwd, named, env.home));
  if (!root) {
    throw new Failure(`No workspace is at or above "${env.cwd}". Name one, or run init first.`);
  }
  if (!isFolder(root)) throw new Failure(`Cannot open "${root}": no folder is there.`);
  return root;
}

/** The installed workspace that a folder is inside. */
export function installAbove(root: string): string | undefined {
  return [...ancestors(root)].find((folder) =>
    folder !== root && statOf(`${folder}/${INSTALL_FOLDER}`)
  );
}
