// Names the code that changed in a watched turn, where no review will see it.
import { digest } from "../../base/digest.ts";
import { changeJson } from "../../base/json_state.ts";
import { statOf } from "../../base/read.ts";
import { withoutOldContent } from "../../git/upstream.ts";
import type { Snapshot } from "../../ledger/events.ts";
import type { DatedSnapshot } from "../../ledger/history.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Checkout, fileName, listEditedFiles } from "../checkouts/checkouts.ts";
import { compareWithOtherPlans } from "./compare.ts";
import { readWatch, snapshotNow, watchedCheckouts, watchPath } from "./watch.ts";

/** So many sets of files are remembered as told. */
const KEPT_SETS = 50;

async function findUnseen(
  workspace: Workspace,
  session: string,
  checkout: Checkout,
  start: DatedSnapshot,
  now: Snapshot,
): Promise<string[]> {
  const { files, edits, options } = await compareWithOtherPlans(workspace, checkout, {
    start,
    now,
  });
  // Another plan's executor answers for no file that this session's edit tools wrote.
  const written = listEditedFiles(workspace, [session], checkout);
  const changed = [
    ...edits,
    ...files.filter(({ path, status }) => status === "other-plan" && written.includes(path)),
  ];
  // Going back to an earlier commit, as by switching branches, writes no new code.
  const past = { tree: now.tree, tip: now.head, at: start.at };
  return (await withoutOldContent(changed, past, options)).map(({ path }) =>
    fileName(checkout, path)
  );
}

/** The files that changed in the turn and that no plan answers for, unless the user was told of just those. */
export async function unseenChanges(workspace: Workspace, session: string): Promise<string[]> {
  const path = watchPath(workspace, session);
  if (!statOf(path)) return [];
  return await changeJson(path, readWatch, async (watch) => {
    const checkouts = (await watchedCheckouts(workspace, session, watch.closed)).filter(({ key }) =>
      watch.seen[key]
    );
    const now = await snapshotNow(workspace, checkouts);
    const names = checkouts.filter(({ key }) => now[key]).map((checkout) =>
      findUnseen(workspace, session, checkout, watch.seen[checkout.key], now[checkout.key])
    );
    const files = (await Promise.all(names)).flat().sort();
    Object.assign(watch, { seen: now, open: false });
    const set = await digest(files.join());
    if (!files.length || watch.told.includes(set)) return [];
    watch.told = [...watch.told, set].slice(-KEPT_SETS);
    return files;
  });
}
