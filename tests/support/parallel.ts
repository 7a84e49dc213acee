// Plans whose steps may run at once.
import {
  type Agent,
  type PlanPaths,
  play,
  review,
  type Scratch,
  type StepRepos,
  type Underway,
  workspace,
} from "./workspace.ts";

/** Gives a plan that `w.plan` wrote an `After` column, with these cells. */
export function addOrder(w: Scratch, plan: PlanPaths, cells: string[]): PlanPaths {
  const column = ["After", "---", ...cells];
  w.edit(plan.master, (text) => text.replace(/^\|.*/gm, (row) => `${row} ${column.shift()} |`));
  return plan;
}

/** A session on an approved plan with two independent steps, and a third that waits for both. */
export async function sideBySide(
  steps: StepRepos = { schema: "api", queue: "worker", page: "web" },
  cells = ["-", "-", "1, 2"],
): Promise<Underway> {
  const w = await workspace();
  const plan = addOrder(w, w.plan(steps), cells);
  const session = await w.session();
  await play(session, review(plan.master));
  return Object.assign(w, { p: plan, s: session });
}

/** Writes one of the files that the client keeps for a subagent of the stand-in's session. */
export function clientFile(
  w: Underway,
  { agent_id }: Pick<Agent, "agent_id">,
  ending: string,
  content: unknown,
): void {
  w.write(`${w.home}/transcripts/${w.s.session}/subagents/agent-${agent_id}.${ending}`, content);
}
