// Repairs the vault after a pull, a checkout or a clone.
import { warnOnFailure } from "../../base/errors.ts";
import { vaultPath } from "../../base/paths.ts";
import { readStart, statOf } from "../../base/read.ts";
import { someOf } from "../../base/text.ts";
import { updateText } from "../../base/write.ts";
import { git, gitPaths } from "../../git/run.ts";
import { isComplete, rebuildIndex } from "../../knowledge/memory/project_index.ts";
import { usesVault } from "../../knowledge/records/layout.ts";
import { listProjects } from "../../knowledge/records/project.ts";
import { boardPath, localFiles } from "../../knowledge/records/vault_files.ts";
import { writeVaultIndex } from "../../knowledge/records/vault_index.ts";
import { repairTaskLists } from "../../knowledge/tasks/merged.ts";
import { readPages } from "../../knowledge/wiki/page.ts";
import { withoutRepeatedFields } from "../../knowledge/wiki/page_text.ts";
import { shareLog } from "../../knowledge/wiki/shared_log.ts";
import { repairWikiIndex } from "../../knowledge/wiki/wiki_index.ts";
import { fieldsIn } from "../../markdown/field_lines.ts";
import { isGenerated } from "../../markdown/generated.ts";
import { listPlans } from "../../plans/notes/files.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { writeBoard } from "../../views/board.ts";

/** The files that each clone makes for itself, and that git tracks although it now ignores them. */
async function trackedLocalFiles({ vault, env }: Workspace): Promise<string[]> {
  const patterns = localFiles(vault).map((pattern) => `:(glob)${pattern}`);
  const args = ["ls-files", "-z", "--cached", "--ignored", "--exclude-per-directory=.gitignore"];
  const listed = await gitPaths([...args, "--", ...patterns], { cwd: vault, env });
  // An index that the user wrote is theirs to share.
  const isOwn = (path: string): boolean =>
    !path.endsWith("/Index.md") || isGenerated(readStart(`${vault}/${path}`, 4096) ?? "");
  return [...new Set(listed)].filter(isOwn);
}

function repairWiki(workspace: Workspace): void {
  const { vault, env } = workspace;
  for (const { path, note } of readPages(workspace)) {
    const keys = fieldsIn(note.frontmatter).map(({ key }) => key);
    if (new Set(keys).size === keys.length) continue;
    const repair = () =>
      updateText(vaultPath(vault, path), (text = "") => withoutRepeatedFields(text));
    warnOnFailure(env, "Cannot mend a merged page.", repair);
  }
  repairWikiIndex(workspace);
}

/** The caller holds the vault's lock. */
export async function repairAfterGit(workspace: Workspace): Promise<void> {
  const { vault, env } = workspace;
  await shareLog(vault);
  repairWiki(workspace);
  if (listPlans(workspace).length || statOf(`${vault}/${boardPath(vault)}`)) {
    await writeBoard(workspace);
  }
  if (usesVault(workspace)) {
    const stale = listProjects(vault).filter((project) => !isComplete(workspace, project));
    for (const project of stale) rebuildIndex(workspace, project);
    writeVaultIndex(workspace);
  }
  await repairTaskLists(workspace);
  const tracked = await trackedLocalFiles(workspace);
  if (!tracked.length) return;
  // The files stay on disk. Two clones that each commit their removal merge cleanly.
  const input = tracked.map((path) => `${path}\0`).join("");
  await git(["update-index", "--force-remove", "-z", "--stdin"], { cwd: vault, env, input });
  env.warn(
    `Git no longer tracks ${someOf(tracked, 3)} in the vault: each clone makes its own, so that ` +
      "pulls do not conflict. Their removal is staged. Commit it with the vault's other changes.",
  );
}
