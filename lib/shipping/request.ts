// What a call of `plan:ship` asks for. The guard and the command both read it from here.
import { planExists } from "../plans/notes/files.ts";
import { surveyPlans } from "../plans/store/ended_plans.ts";
import { readHistoryOrEmpty } from "../plans/store/histories.ts";
import { ownOpenPlans } from "../plans/store/open_plans.ts";
import { isOwnPlan } from "../plans/store/ownership.ts";
import { selectPlan } from "../plans/store/select.ts";
import { readSession } from "../workflow/session.ts";
import type { Workspace } from "../workspace/workspace.ts";

/** Only the guard adds `--ticket`. */
export const SHIP_FLAGS = { "draft": "switch", "dry-run": "switch", "ticket": "text" } as const;

/** The plan that is named, else the one that the person last worked on: in this session, if there is one. */
export async function planToShip(workspace: Workspace, named?: string): Promise<string> {
  if (named !== undefined) return selectPlan(workspace, named);
  const { session } = workspace.env;
  const runs = session ? readSession(workspace, session).runs : [];
  const own = runs.findLast(({ plan }) => planExists(workspace.vault, plan))?.plan;
  if (own) return own;
  if ((await ownOpenPlans(workspace, 1, "recent")).length) return selectPlan(workspace);
  for (const { id, how } of (await surveyPlans(workspace, "recent")).ended) {
    if (how === "abandoned") continue;
    if (await isOwnPlan(workspace, await readHistoryOrEmpty(workspace, id))) return id;
  }
  return selectPlan(workspace);
}
