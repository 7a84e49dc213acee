// What an upgrade and an uninstall share: taking the last install out of the user's files.
import type { Environment } from "../../base/environment.ts";
import { CONFIG_LIMIT, statOf } from "../../base/read.ts";
import { type Handler, settingsFiles } from "../../claude/settings.ts";
import { findWorkTree } from "../../git/work_tree.ts";
import { type Manifest, MANIFEST_FILE } from "../../workspace/manifest.ts";
import { Edits } from "./edits.ts";
import { removeFromSettings } from "./settings_edit.ts";
import { hookMark, isOurs, rulesPattern, statusCommand } from "../wiring.ts";

/** Git's own ignore file for the repo that holds the workspace, if one does. */
export function excludeFile(root: string): string | undefined {
  const workTree = findWorkTree(root);
  return workTree && `${workTree.commonDir}/info/exclude`;
}

/** The settings files that hold this workspace's hooks, each with a way to take them out. */
export function settingsRemovals(
  edits: Edits,
  env: Environment,
  manifest: Manifest | undefined,
): (() => void)[] {
  const { root } = edits;
  // A moved workspace takes its old hooks along. A copied one leaves them to the original.
  const moved = manifest && !statOf(`${manifest.root}/${MANIFEST_FILE}`);
  const roots = [root, ...moved ? [manifest.root] : []];
  const marks = roots.map(hookMark);
  const isMarked = (handler: Handler): boolean =>
    marks.some((mark) => String(handler.command).includes(mark));
  const files = settingsFiles(root, env);
  return Object.entries(files).map(([scope, path]) => () => {
    if (!edits.read(path, CONFIG_LIMIT)?.includes("vaultgate")) return;
    const shared = path === files.user;
    const owned = manifest?.scope === scope && (!shared || moved || manifest.root === root);
    removeFromSettings(edits, path, {
      hook: shared ? isMarked : isOurs,
      statusCommands: (shared ? roots : [root, manifest?.root ?? root]).map(statusCommand),
      excludes: roots.map((root) => rulesPattern({ root, user: shared })),
      added: owned ? manifest : undefined,
    });
  });
}
