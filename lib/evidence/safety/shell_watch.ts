// Takes a snapshot before an agent's call that can discard uncommitted work, and rescues what is
// gone afterwards. That also covers the main thread, and what the person wrote while an agent ran.
import { unlessFailed } from "../../base/errors.ts";
import { formatJson, isNumber, isString, listOf, objectWith, recordOf } from "../../base/json.ts";
import { readState } from "../../base/json_state.ts";
import { isWithin, lastName } from "../../base/paths.ts";
import { maskSecrets } from "../../base/secrets.ts";
import { clip, oneLine } from "../../base/text.ts";
import { remove, writeFile } from "../../base/write.ts";
import { listStaged, type WorkState } from "../../git/uncommitted.ts";
import { worktreesIn } from "../../ledger/history.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { callersWorktree, type Checkout, checkoutsOf } from "../checkouts/checkouts.ts";
import { snapshotCheckout } from "../checkouts/snapshots.ts";
import { readEarlierFiles } from "./earlier_files.ts";
import { rescueIgnoredFiles, type StoredFile, storeIgnoredFiles } from "./ignored_work.ts";
import { rescueLostWork } from "./lost_work.ts";

const GIT_DISCARDS = /\bgit\b[^;&|\n]*\s(reset|clean|checkout|restore|switch)\b/;
const REMOVES = /\brm\b|\s-delete\b/;
const STASH = ["refs/stash", "refs/stash^2", "refs/stash^3"];

interface Watch {
  at: number;
  /** Set when only the files that were uncommitted before the session are looked for. */
  earlierOnly: boolean;
  states: Record<string, WorkState>;
  ignored: StoredFile[];
}

const isWatch = objectWith<Watch>({
  at: isNumber,
  states: recordOf(objectWith<WorkState>({ tree: isString, staged: recordOf(isString) })),
  ignored: listOf(objectWith<StoredFile>({ root: isString, path: isString, entry: isString })),
});

function listEarlierPaths(workspace: Workspace, { workTree }: Checkout): string[] {
  const earlier = readEarlierFiles(workspace, workTree.root);
  return earlier ? [...earlier.untracked, ...earlier.modified] : [];
}

export async function readWorkState(workspace: Workspace, checkout: Checkout): Promise<WorkState> {
  const [snapshot, staged] = await Promise.all([
    snapshotCheckout(workspace, checkout),
    listStaged({ cwd: checkout.workTree.root, env: workspace.env }),
  ]);
  return { ...snapshot, staged };
}

/**
 * Saves the state of the checkouts in `file`. Agents remove and overwrite their own files all the
 * time, so a line without such a git command is watched only for the files from before the session.
 * `command` is empty for a Write, and `doomed` has the real paths that the call names.
 */
export async function watchCall(
  workspace: Workspace,
  file: string,
  command: string,
  doomed: string[],
): Promise<void> {
  // An agent in a plan's own worktree can reach the person's checkout only by its path.
  const { worktrees, root, env } = workspace;
  if (isWithin(worktrees, env.cwd) && !command.includes(`${root}`)) return;
  const earlierOnly = !GIT_DISCARDS.test(command);
  const isAtRisk = (path: string): boolean =>
    REMOVES.test(command) || command.includes(lastName(path));
  const checkouts = checkoutsOf(workspace, undefined, callersWorktree(workspace)).filter((
    checkout,
  ) => !earlierOnly || listEarlierPaths(workspace, checkout).some(isAtRisk));
  const ignored = await unlessFailed(() => storeIgnoredFiles(workspace, doomed, isAtRisk)) ?? [];
  if (!checkouts.length && !ignored.length) return;
  const watch: Watch = { at: workspace.env.now().getTime(), earlierOnly, states: {}, ignored };
  await Promise.all(checkouts.map(async (checkout) => {
    const state = await unlessFailed(() => readWorkState(workspace, checkout));
    if (state) watch.states[checkout.key] = state;
  }));
  writeFile(file, formatJson(watch));
}

/** Rescues what the call that `file` watched has discarded. */
export async function rescueAfterCall(
  workspace: Workspace,
  file: string,
  command: string,
): Promise<void> {
  const watch = readState(file, isWatch);
  remove(file);
  if (!watch) return;
  const shown = clip(oneLine(maskSecrets(workspace.env, command)), 80);
  const cause = `An agent's command (${shown}) discarded uncommitted work`;
  await rescueIgnoredFiles(workspace, watch.ignored, cause);
  const checkouts = checkoutsOf(workspace, undefined, worktreesIn(watch.states))
    .filter(({ key }) => watch.states[key]);
  await Promise.all(checkouts.map(async (checkout) => {
    const earlier = new Set(listEarlierPaths(workspace, checkout));
    await rescueLostWork(workspace, checkout, {
      cause,
      since: watch.at,
      before: watch.states[checkout.key],
      after: await snapshotCheckout(workspace, checkout),
      keptIn: STASH,
      findWorkIn: ({ path, entry }) => !watch.earlierOnly || earlier.has(path) ? entry : undefined,
    });
  }));
}
