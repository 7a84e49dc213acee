// Stops a call that would destroy a file of the person's of which no copy can be kept.
import { Refusal } from "../../base/errors.ts";
import { absolute, isWithinAny } from "../../base/paths.ts";
import { isFolder, statOf } from "../../base/read.ts";
import type { HookCall } from "../../claude/hook.ts";
import { readEarlierRecord, recordedAt } from "../../evidence/safety/earlier_files.ts";
import { chooseIgnoredFiles } from "../../evidence/safety/ignored_work.ts";
import { readStatus } from "../../git/status.ts";
import { LARGE_FILE, listLfsPaths } from "../../git/store.ts";
import { findWorkTree } from "../../git/work_tree.ts";

/** The real paths that a call destroys, with all that is below them. */
export interface Destruction {
  /** These are removed or overwritten. */
  doomed: string[];
  /** Git discards the changes to the tracked files there. */
  discarded: string[];
}

/** The real paths of the files, named from `root`, that are at or below one of `paths`. */
function listTaken(root: string, files: string[], paths: string[]): string[] {
  const named = new Set(paths);
  return files.map((file) => absolute(root, file)).filter((path) =>
    isWithinAny(named, path) && statOf(path)
  );
}

function describeLoss(path: string, reason: string): string {
  return `"${path}" would be lost. It is ${reason}, so no copy is kept.`;
}

/** Snapshots do not look inside a submodule, so git is asked what it held before this turn. */
async function explainSubmoduleLoss(
  { workspace, payload }: HookCall,
  roots: Set<string>,
  discarded: string[],
): Promise<string | undefined> {
  const root = discarded.length ? findWorkTree(discarded[0])?.root : undefined;
  if (!root || roots.has(root) || !isWithinAny(roots, root)) {
    return;
  }
  const status = await readStatus({ cwd: root, env: workspace.env });
  const modified = status.filter(({ kind }) => kind === "modified").map(({ path }) => path);
  const began = recordedAt(workspace, payload.session);
  const old = listTaken(root, modified, discarded).find((path) =>
    Number(statOf(path)?.mtime) <= began
  );
  return old && describeLoss(old, "in a repo inside another");
}

/** Says which file of the person's would be gone for good. With `sparesIgnored`, every ignored one counts. */
export async function explainUnkept(
  call: HookCall,
  { doomed, discarded }: Destruction,
  { sparesIgnored = false } = {},
): Promise<string | undefined> {
  const { workspace, payload } = call;
  const record = readEarlierRecord(workspace, payload.session);
  for (const [root, { ignored, untracked, modified }] of Object.entries(record)) {
    const { modes, excess } = chooseIgnoredFiles(workspace, root, ignored, doomed);
    const [first] = sparesIgnored ? modes.keys() : [];
    if (first) return describeLoss(`${root}/${first}`, "ignored by git");
    if (excess) {
      return describeLoss(`${root}/${excess}`, "ignored by git, and large, one of many or a repo");
    }
    const taken = [
      ...listTaken(root, untracked, doomed),
      ...listTaken(root, modified, [...doomed, ...discarded]),
    ];
    const nested = taken.find(isFolder);
    if (nested) return describeLoss(nested, "a repo inside another");
    const large = taken.find((path) => statOf(path)!.size > LARGE_FILE);
    if (large) return describeLoss(large, "over 4 MiB");
    const [inLfs] = taken.length
      ? await listLfsPaths(taken, { cwd: root, env: workspace.env })
      : [];
    if (inLfs) return describeLoss(inLfs, "in LFS");
  }
  return await explainSubmoduleLoss(call, new Set(Object.keys(record)), discarded);
}

/** Refuses a subagent such a loss. For the main thread, it gives the question for the person. */
export async function gateUnkept(
  call: HookCall,
  destruction: Destruction,
): Promise<string | undefined> {
  const loss = await explainUnkept(call, destruction);
  if (!loss || !call.payload.agent) return loss && `vaultgate: ${loss}`;
  throw new Refusal(
    `${loss} It may be the user's only one, so leave it where it is. Edit it, add to it or use ` +
      'another name. If it must go, stop and open your report with "BLOCKED:".',
  );
}
