// Repairs task lists after a merge. Git keeps both sides of a list, so a task that one person finished
// comes back when another changed the line next to it.
import type { Environment } from "../../base/environment.ts";
import { withLock } from "../../base/lock.ts";
import { vaultPath } from "../../base/paths.ts";
import { folderNames, readStart } from "../../base/read.ts";
import { updateText } from "../../base/write.ts";
import { git, gitLines, type GitOptions, tryGit } from "../../git/run.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { openItems, withoutItem } from "./items.ts";

/** Whether the task was off the list when it was last finished, and only a merge has added it since. */
async function cameBack(text: string, options: GitOptions): Promise<boolean> {
  const log = ["log", "--no-merges", "--full-history", "--no-show-signature"];
  const [finished] = await gitLines(
    [...log, "--format=%H", `-S: ${text}`, "--", "tasks-done.md"],
    options,
  );
  if (!finished) return false;
  const then = await tryGit(["show", `${finished}:./tasks.md`], options);
  if (then.code !== 0 || then.stdout.includes(text)) return false;
  const since = [...log, "--format=", "-p", "--no-ext-diff", "--no-color"];
  const changes = await gitLines([...since, `${finished}..HEAD`, "--", "tasks.md"], options);
  return !changes.some((line) => line.startsWith("+") && line.includes(text));
}

async function repairList(folder: string, env: Environment): Promise<void> {
  const path = `${folder}/tasks.md`;
  const options = { cwd: folder, env };
  const done = readStart(`${folder}/tasks-done.md`, Infinity) ?? "";
  // Only a task with nothing nested in it, which is all in the list of finished ones, is taken out.
  const suspects = openItems(readStart(path, Infinity) ?? "").filter((item) =>
    item.lines.length === 1 && done.includes(`: ${item.text}`)
  );
  // History says nothing of a task that was added again and is not yet committed.
  if (!suspects.length || await git(["status", "--porcelain", "--", "tasks.md"], options)) return;
  for (const { text } of suspects) {
    if (!await cameBack(text, options)) continue;
    await withLock(folder, () =>
      updateText(path, (list = "") => {
        const item = openItems(list).find((each) => each.text === text);
        return item ? withoutItem(list, item) : list;
      }));
    env.warn(`A merge brought the finished task "${text}" back to "${path}". It is out again.`);
  }
}

export async function repairTaskLists({ vault, env }: Workspace): Promise<void> {
  for (const name of folderNames(`${vault}/projects`)) {
    await repairList(vaultPath(vault, `projects/${name}`), env);
  }
}
