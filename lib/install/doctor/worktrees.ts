// Whether `plan:run` can make its worktrees, and what earlier runs have left there.
import { isWithin } from "../../base/paths.ts";
import { statOf } from "../../base/read.ts";
import { shellQuote } from "../../claude/shell.ts";
import { findWorkTree, linkedWorktrees, workTreeAt } from "../../git/work_tree.ts";
import { listPlans } from "../../plans/notes/files.ts";
import { isOpen, type PlanState } from "../../plans/state/state.ts";
import { shownStates } from "../../plans/store/select.ts";
import { listPlanWorktrees } from "../plan_worktrees.ts";
import { error, type Finding, ok, type Subject, warning } from "./finding.ts";
import { findReadOnly } from "./shell.ts";

function describeWorktree(path: string, plan: string, state?: PlanState): Finding {
  if (statOf(`${path}/.git`) && !workTreeAt(path)) {
    const cure = `If that has moved, run this in it: git worktree repair ${shellQuote(path)}`;
    return warning(`The worktree "${path}" of ${plan} has lost its repo. ${cure}`);
  }
  if (state && isOpen(state)) return ok(`The open plan ${plan} has the worktree "${path}".`);
  const fate = state ? "has ended" : "is not in the vault";
  return warning(
    `The worktree "${path}" is left over from ${plan}, which ${fate}. Take what you need from it. ` +
      '"git worktree remove" refuses while anything there is uncommitted.',
  );
}

export async function* checkWorktrees(workspace: Subject): AsyncIterable<Finding> {
  const { data, repos, worktrees, env } = workspace;
  const [denied] = await findReadOnly(env, [statOf(worktrees) ? worktrees : data]);
  if (denied) {
    const problem = `plan:run and plan:ship cannot make worktrees: "${denied}" is read-only.`;
    yield error(`${problem} Give yourself write access.`);
  } else yield ok(`plan:run makes its worktrees in ${worktrees}.`);
  const found = listPlanWorktrees(worktrees);
  const ids = listPlans(workspace).filter((id) => found.some(({ plan }) => plan === id));
  const states = await shownStates(workspace, ids);
  for (const { plan, path } of found) {
    yield describeWorktree(path, plan, states.find((each) => each.plan.id === plan));
  }
  // Git keeps a deleted worktree's branch checked out, so that nobody else can switch to it.
  for (const { name, path } of repos) {
    const workTree = findWorkTree(path);
    for (const top of workTree ? linkedWorktrees(workTree) : []) {
      if (!isWithin(worktrees, top) || statOf(top)) continue;
      const problem = `The repo ${name} lists the worktree "${top}", whose folder is gone.`;
      const cure = `git -C ${shellQuote(path)} worktree remove ${shellQuote(top)}`;
      yield warning(`${problem} To free its branch, run: ${cure}`);
    }
  }
}
