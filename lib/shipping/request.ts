// What a call of `plan:ship` asks for. The guard and the command both read it from here.
import { surveyPlans } from "../plans/store/ended_plans.ts";
import { isPlan, planExists } from "../plans/notes/files.ts";
import { selectPlan } from "../plans/store/select.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { readSession } from "../workflow/session.ts";

/** Only the guard adds `--ticket`. */
export const SHIP_FLAGS = { "dry-run": "switch", "ticket": "text" } as const;

/** The plan that is named, else the one that was last worked on: in this session, if there is one. */
export async function planToShip(workspace: Workspace, named?: string): Promise<string> {
  if (named !== undefined) return selectPlan(workspace, named);
  const { session } = workspace.env;
  const runs = session ? readSession(workspace, session).runs : [];
  const own = runs.findLast(({ plan }) => planExists(workspace.vault, plan))?.plan;
  if (own) return own;
  const { ended, others } = await surveyPlans(workspace, "recent");
  const latest = ended.find(({ how }) => how !== "abandoned")?.id;
  return latest && !others.some((id) => isPlan(workspace.vault, id))
    ? latest
    : selectPlan(workspace);
}
