import { unlessFailed } from "../base/errors.ts";
import { isFolder } from "../base/read.ts";
import { oneLine } from "../base/text.ts";
import { gitSetting } from "../git/run.ts";
import type { Workspace } from "./workspace.ts";

/** The name that git knows the person by, for a vault that several people share. */
export async function personOf(
  { root, vault, repos, env }: Workspace,
): Promise<string | undefined> {
  for (const cwd of [vault, repos[0]?.path ?? root]) {
    if (!cwd || !isFolder(cwd)) continue;
    const name = await unlessFailed(() => gitSetting("user.name", { cwd, env }));
    if (name) return oneLine(name);
  }
}
