import { unlessFailed } from "../base/errors.ts";
import { isFolder } from "../base/read.ts";
import { oneLine } from "../base/text.ts";
import { tryGit } from "../git/run.ts";
import type { Workspace } from "./workspace.ts";

/** The name that git knows the person by, for a vault that several people share. */
export async function personOf(
  { root, vault, repos, env }: Workspace,
): Promise<string | undefined> {
  for (const cwd of [vault, repos[0]?.path ?? root].filter((each) => each && isFolder(each))) {
    const asked = await unlessFailed(() => tryGit(["config", "user.name"], { cwd: cwd!, env }));
    if (asked?.stdout.trim()) return oneLine(asked.stdout);
  }
}
