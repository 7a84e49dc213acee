// The files that edit tools wrote in a session.
import { changeJson, recordReader } from "../../base/json_state.ts";
import { below, isWithin } from "../../base/paths.ts";
import { statOf } from "../../base/read.ts";
import { isString } from "../../base/shape.ts";
import { entriesOf } from "../../git/edits.ts";
import { storeOptions } from "../../git/store.ts";
import type { Trees } from "../../ledger/events.ts";
import type { Plan } from "../../plans/state/plan.ts";
import { EDIT_LOG, sessionFolder } from "../../workspace/sessions.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Checkout, codeFilter, fileName, planCheckouts } from "./checkouts.ts";

/**
 * Maps each file's real path to the commit that its repo was at before the first edit, or to "" if
 * there was none. The value becomes null when a plan that covers the repo is closed.
 */
type EditLog = Record<string, string | null>;

const readLog = recordReader((value) => value === null || isString(value));

function logPath(workspace: Workspace, session: string): string {
  return `${sessionFolder(workspace, session)}/${EDIT_LOG}/files.json`;
}

export function readEditLog(workspace: Workspace, session: string | undefined): EditLog {
  return session ? readLog(logPath(workspace, session)) : {};
}

export function changeEditLog(
  workspace: Workspace,
  session: string,
  change: (log: EditLog) => void,
): Promise<void> {
  return changeJson(logPath(workspace, session), readLog, change);
}

/** The sessions that have dispatched on the plan, and the caller's. */
export function sessionsOf({ env }: Workspace, { history }: Plan): string[] {
  const dispatched = history.dispatches.map(({ session }) => session);
  return [...new Set([...dispatched, ...env.session ? [env.session] : []])];
}

/** The files in a checkout that the sessions' edit tools wrote, from the work tree's top. */
export function listEditedFiles(
  workspace: Workspace,
  sessions: string[],
  checkout: Checkout,
): string[] {
  const logged = sessions.flatMap((id) => Object.entries(readEditLog(workspace, id)));
  const paths = logged.flatMap(([path, head]) =>
    head !== null && below(checkout.workTree.root, path) || []
  );
  return [...new Set(paths)].filter(codeFilter(workspace, checkout));
}

/** The edited files that no snapshot holds, because git ignores them or they are in a submodule. */
export async function unseenEdits(
  workspace: Workspace,
  plan: Plan,
  checkouts: Checkout[],
  trees: Trees,
): Promise<string[]> {
  const names = checkouts.filter(({ key }) => trees[key]).map(async (checkout) => {
    const present = listEditedFiles(workspace, sessionsOf(workspace, plan), checkout)
      .filter((path) => statOf(`${checkout.workTree.root}/${path}`));
    if (!present.length) return [];
    const options = await storeOptions(workspace, checkout.workTree);
    const entries = await entriesOf(trees[checkout.key].tree, options);
    return present.filter((path) => !entries.has(path)).map((path) => fileName(checkout, path));
  });
  return (await Promise.all(names)).flat();
}

/** Marks the edits in a closed plan's repos, so that no later plan reviews them again. */
export async function settleEdits(workspace: Workspace, plan: Plan): Promise<void> {
  // No later plan works in this one's worktrees.
  if (plan.history.worktrees) return;
  const checkouts = planCheckouts(workspace, plan);
  for (const session of sessionsOf(workspace, plan)) {
    const paths = Object.keys(readEditLog(workspace, session)).filter((path) =>
      checkouts.some((checkout) => isWithin(checkout.path, path))
    );
    if (paths.length) {
      await changeEditLog(workspace, session, (log) => paths.forEach((path) => log[path] = null));
    }
  }
}
