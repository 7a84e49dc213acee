// A folder as one text.
import { explain, Failure, isExpected, unlessMissing } from "../../base/errors.ts";
import { withLock } from "../../base/lock.ts";
import { isWithin } from "../../base/paths.ts";
import { MIB, NOTE_LIMIT, statOf } from "../../base/read.ts";
import { oneLine } from "../../base/text.ts";
import { writeFile } from "../../base/write.ts";
import { gitPaths } from "../../git/run.ts";
import { findWorkTree, workTreeAt } from "../../git/work_tree.ts";
import { isGenerated } from "../../markdown/generated.ts";
import { INSTALL_FOLDER } from "../../workspace/data_folder.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { KNOWLEDGE } from "../records/layout.ts";
import { sourceFile } from "./source_file.ts";

export const SOURCE_LIMIT = 64 * MIB;

export interface LeftOut {
  path: string;
  reason: string;
}

/** An empty repo, through which git reads the `.gitignore` files of a folder that is in none. */
async function emptyRepo({ state }: Workspace): Promise<string> {
  const folder = `${state}/empty.git`;
  for (const name of ["objects", "refs"]) Deno.mkdirSync(`${folder}/${name}`, { recursive: true });
  if (!statOf(`${folder}/HEAD`)) {
    await withLock(folder, () => writeFile(`${folder}/HEAD`, "ref: refs/heads/main\n"));
  }
  return folder;
}

/** What git does not ignore below a folder, and below each repo inside it. Git follows no symlink. */
async function listUnignored(workspace: Workspace, folder: string): Promise<string[]> {
  const variables: Record<string, string> = findWorkTree(folder)
    ? {}
    : { GIT_DIR: await emptyRepo(workspace), GIT_WORK_TREE: folder };
  const listed = await gitPaths(
    ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--exclude=node_modules"],
    { cwd: folder, env: workspace.env, variables },
  );
  const lists: string[][] = [];
  for (const name of new Set(listed.filter((each) => each !== "./"))) {
    const path = `${folder}/${name.replace(/\/$/, "")}`;
    const info = unlessMissing(() => Deno.lstatSync(path));
    if (!info) continue;
    if (!info.isDirectory || Deno.realPathSync(path) !== path) lists.push([path]);
    else if (workTreeAt(path)) lists.push(await listUnignored(workspace, path));
  }
  return lists.flat();
}

function readMember(path: string): ReturnType<typeof sourceFile> {
  try {
    // A tracked file's folder may have become a symlink, so the whole path is checked.
    if (unlessMissing(() => Deno.realPathSync(path)) !== path) return { reason: "a symlink" };
    return sourceFile(path, NOTE_LIMIT);
  } catch (error) {
    if (!isExpected(error)) throw error;
    return { reason: `unreadable (${explain(error)})` };
  }
}

/** `folder` is a real path. */
export async function folderText(
  workspace: Workspace,
  folder: string,
): Promise<{ text: string; files: number; leftOut: LeftOut[] }> {
  const { vault, root } = workspace;
  // Ingesting changes these, so a folder that held them would never be the same twice.
  const own = [isWithin(vault, folder) ? `${vault}/${KNOWLEDGE}` : vault];
  if (root) own.push(`${root}/${INSTALL_FOLDER}`);
  const paths = (await listUnignored(workspace, folder))
    .filter((path) => !own.some((each) => isWithin(each, path))).sort();
  const texts: string[] = [];
  const leftOut: LeftOut[] = [];
  let size = 0;
  for (const path of paths) {
    const name = oneLine(path.slice(folder.length + 1));
    const file = readMember(path);
    if ("reason" in file) leftOut.push({ path: name, reason: file.reason });
    else if (!isWithin(vault, path) || !isGenerated(file.text)) {
      texts.push(`--- FILE: ${name} ---\n\n${file.text}`);
      if ((size += file.text.length) <= SOURCE_LIMIT) continue;
      const problem = `its text is over ${SOURCE_LIMIT / MIB} MiB`;
      throw new Failure(`Cannot ingest "${folder}": ${problem}. Ingest its subfolders.`);
    }
  }
  return { text: texts.join("\n\n\n"), files: texts.length, leftOut };
}
