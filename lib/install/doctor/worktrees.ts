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

/** Git keeps a deleted worktree's branch checked out, so that nobody else can switch to it. */
function findDeleted({ repos, worktrees }: Subject): Finding[] {
  return repos.flatMap(({ name, path }) => {
    const workTree = findWorkTree(path);
    return (workTree ? linkedWorktrees(workTree) : [])
      .filter((top) => isWithin(worktrees, top) && !statOf(top))
      .map((top) =>
        warning(
          `The repo ${name} lists the worktree "${top}", whose folder is gone. To free its branch, run: ` +
            `git -C ${shellQuote(path)} worktree remove ${shellQuote(top)}`,
        )
      );
  });
}

function describeWorktree(path: string, plan: string, state?: PlanState): Finding {
  if (statOf(`${path}/.git`) && !workTreeAt(path)) {
    return warning(
      `The worktree "${path}" of ${plan} has lost its repo. If that has moved, run this in it: ` +
        `git worktree repair ${shellQuote(path)}`,
    );
  }
  if (state && isOpen(state)) return ok(`The open plan ${plan} has the worktree "${path}".`);
  return warning(
    `The worktree "${path}" is left over from ${plan}, which ${
      state ? "has ended" : "is not in the vault"
    }. Take what you need from it. "git worktree remove" refuses while anything there is uncommitted.`,
  );
}

export async function checkWorktrees(workspace: Subject): Promise<Finding[]> {
  const { data, worktrees, env } = workspace;
  const [denied] = await findReadOnly(env, [statOf(worktrees) ? worktrees : data]);
  const found = listPlanWorktrees(worktrees);
  const ids = listPlans(workspace).filter((id) => found.some(({ plan }) => plan === id));
  const states = await shownStates(workspace, ids);
  return [
    denied
      ? error(
        `plan:run and plan:ship cannot make worktrees: "${denied}" is read-only. Give yourself write access.`,
      )
      : ok(`plan:run makes its worktrees in ${worktrees}.`),
    ...found.flatMap(({ plan, paths }) => {
      const state = states.find((each) => each.plan.id === plan);
      return paths.map((path) => describeWorktree(path, plan, state));
    }),
    ...findDeleted(workspace),
  ];
}
