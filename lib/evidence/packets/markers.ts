// No reviewer reads a lockfile, so none would see that a conflict in it is unresolved.
import { listFiles } from "../../base/text.ts";
import { blobOf, isAbsent } from "../../git/edits.ts";
import { tryGit } from "../../git/run.ts";
import { storeOptions } from "../../git/store.ts";
import type { ListedFile } from "../../ledger/events.ts";
import type { Plan } from "../../plans/state/plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { checkoutsOf, fileName } from "../checkouts/checkouts.ts";
import { isLockfile } from "./unreadable.ts";

/** Git's arguments that exit 0 if what follows them has a conflict marker. */
export const FIND_MARKER = ["grep", "-q", "-G", "^<<<<<<< "];

/** Why an approval of the files cannot stand, if a lockfile among them has conflict markers. */
export async function objectToMarkers(
  workspace: Workspace,
  plan: Plan,
  files: ListedFile[],
): Promise<string[]> {
  const names: string[] = [];
  for (const { repo, checkout: key, path, after } of files) {
    if (!isLockfile(path) || isAbsent(after)) continue;
    const checkout = checkoutsOf(workspace, plan).find((each) => each.key === (key ?? repo));
    if (!checkout) continue;
    const options = await storeOptions(workspace, checkout.workTree);
    const { code } = await tryGit([...FIND_MARKER, blobOf(after)], options);
    if (!code) names.push(fileName(checkout, path));
  }
  return listFiles("These have conflict markers, so have their installer write them again", names);
}
