// Notices that git has changed the vault. Git does not carry the indexes and runs no vaultgate code
// after a pull, so sessions and commands that write check for this themselves.
import { warnOnFailure } from "../../base/errors.ts";
import { withLock } from "../../base/lock.ts";
import { readText, statOf } from "../../base/read.ts";
import { writeFile } from "../../base/write.ts";
import { findWorkTree, type WorkTree } from "../../git/work_tree.ts";
import { isPreparedForGit, WIKI_LOG } from "../../knowledge/records/vault_files.ts";
import type { Workspace } from "../../workspace/workspace.ts";

/** Returns a text that changes with git's index, the vault's `.gitignore` or the wiki's log. */
function stampOf(vault: string, { gitDir }: WorkTree): string {
  const files = [`${gitDir}/index`, `${vault}/.gitignore`, `${vault}/${WIKI_LOG}`];
  const stamps = files.map(statOf).map((info) => `${Number(info?.mtime)} ${info?.size}`);
  return [vault, ...stamps].join("\n");
}

/** Repairs only generated files, so a failure is a warning. The caller must hold no lock. */
export async function catchUpWithGit(workspace: Workspace): Promise<void> {
  const { vault, state, env } = workspace;
  await warnOnFailure(env, "Cannot bring the vault up to date with git.", async () => {
    // Until its first write, a vault from an earlier release has its indexes in git.
    const workTree = isPreparedForGit(vault) && findWorkTree(vault);
    const path = `${state}/caught-up`;
    if (!workTree || readText(path) === stampOf(vault, workTree)) return;
    const { repairAfterGit } = await import("./after_git.ts");
    await withLock(vault, async () => {
      await repairAfterGit(workspace);
      writeFile(path, stampOf(vault, workTree));
    }, 4);
  });
}
