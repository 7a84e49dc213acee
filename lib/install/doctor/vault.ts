// Whether the gates can keep their records: in the vault, and in the working state.
import { walkSync } from "@std/fs/walk";
import type { Environment } from "../../base/environment.ts";
import { unlessFailed } from "../../base/errors.ts";
import { readObject } from "../../base/json.ts";
import { below, parentOf } from "../../base/paths.ts";
import { MIB, statOf } from "../../base/read.ts";
import { someOf } from "../../base/text.ts";
import { planCheckouts } from "../../evidence/checkouts/checkouts.ts";
import { LEDGER_FILE, listPlans } from "../../plans/notes/files.ts";
import { type Plan, planRepos } from "../../plans/state/plan.ts";
import { isOpen } from "../../plans/state/state.ts";
import { adoptionAdvice } from "../../plans/state/unverified.ts";
import { shownStates } from "../../plans/store/select.ts";
import {
  explainReviewerChange,
  type ReviewerDefinition,
  reviewerDefinition,
} from "../../workflow/runs/reviewer_definition.ts";
import { requireVault, type Workspace } from "../../workspace/workspace.ts";
import { error, type Finding, ok, type Subject, warning } from "./finding.ts";
import { findReadOnly, freeSpace } from "./shell.ts";

const LEAST_FREE = 10 * MIB;
const LARGE_STATE = 1024 * MIB;

/** Why nothing can be recorded in a folder. `paths` are those in it that hooks write. */
async function findWriteFaults(
  env: Environment,
  what: string,
  folder: string,
  paths: string[],
): Promise<Finding[]> {
  const [denied] = await findReadOnly(env, [folder, ...paths]);
  const lead = `The gates cannot write ${what}, so they refuse`;
  const advice = "Give yourself write access, with chmod, chown or a new mount.";
  if (denied) return [error(`${lead}: "${denied}" is read-only. ${advice}`)];
  const isFull = await freeSpace(env, folder) < LEAST_FREE;
  return isFull ? [error(`${lead}: the disk of "${folder}" is full. Free some space.`)] : [];
}

function ledgerFindings(plans: Plan[]): Finding[] {
  const bare = plans.filter((plan) =>
    adoptionAdvice(plan) && !statOf(`${plan.folder}/${LEDGER_FILE}`)
  );
  if (!bare.length) return [];
  return [warning(
    `These plans have verdicts and no ${LEDGER_FILE}, so they are unverified: ${
      someOf(bare.map(({ id }) => id), 5)
    }. ` +
      'A sync tool may have left that file behind. In Obsidian Sync, turn on "Sync all other types" on each device. ' +
      "If they are from before vaultgate, use plan:override adopt.",
  )];
}

/** What stops the gates on an open plan. */
function planFindings(workspace: Workspace, plan: Plan, reviewer: ReviewerDefinition): Finding[] {
  if (plan.damage) {
    return [warning(`The plan ${plan.id} is damaged, and stays shut. ${plan.damage}`)];
  }
  const faults = [explainReviewerChange(plan, reviewer)];
  // A teammate's plan may be in repos that this workspace does not have.
  const listed = planRepos(plan).filter((name) =>
    workspace.repos.some((repo) => repo.name === name)
  );
  unlessFailed(
    () => planCheckouts(workspace, plan, listed),
    (cause) => faults.push(`The gates refuse ${plan.id}. ${cause}`),
  );
  return faults.flatMap((fault) => fault ? error(fault) : []);
}

export async function checkVault(workspace: Subject): Promise<Finding[]> {
  const { env } = workspace;
  const folder = requireVault(workspace);
  const states = await shownStates(workspace, listPlans(workspace));
  const open = states.filter(isOpen).map(({ plan }) => plan);
  const written = open.flatMap((
    plan,
  ) => [parentOf(plan.folder), plan.folder, `${plan.folder}/${LEDGER_FILE}`]);
  const faults = await findWriteFaults(env, "the vault", folder, written);
  const named = env.get("VAULTGATE_VAULT") ? ", set by VAULTGATE_VAULT" : "";
  const reviewer = await reviewerDefinition(workspace);
  const rivals = `Several files define the reviewer, and Claude Code uses one: ${
    reviewer.paths.join(", ")
  }. Delete the others.`;
  return [
    ...faults.length ? faults : [ok(`The vault is ${folder}${named}.`)],
    ...ledgerFindings(states.map(({ plan }) => plan)),
    ...open.flatMap((plan) => planFindings(workspace, plan, reviewer)),
    ...reviewer.paths.length > 1 ? [warning(rivals)] : [],
  ];
}

/** Whether a file of the working state is one that hooks stop at, as after a power cut. */
function isDamaged(name: string, path: string, size: number): boolean {
  if (/^snapshots\/\w+\/\w\w\/\w{38,}$/.test(name)) return size === 0;
  return /^(sessions|panel)\/[^/]+\/[^/]+\.json$/.test(name) &&
    !unlessFailed(() => readObject(path));
}

export async function checkWorkingState({ state, env }: Subject): Promise<Finding[]> {
  if (!statOf(state)) return [ok("The working state is empty.")];
  const entries = [...walkSync(state, { includeDirs: false })].map(({ path }) => ({
    path,
    name: below(state, path)!,
    size: statOf(path)?.size ?? 0,
  }));
  const folders = [...new Set(entries.map(({ path }) => parentOf(path)))];
  const size = entries.reduce((sum, each) => sum + each.size, 0);
  const amount = `The working state takes ${Math.ceil(size / MIB)} MiB.`;
  return [
    ...await findWriteFaults(env, "their working state", state, folders),
    ...entries.filter(({ name, path, size }) => isDamaged(name, path, size))
      .map(({ path }) =>
        error(`"${path}" is damaged, so the gates that read it refuse. Delete it.`)
      ),
    size > LARGE_STATE
      ? warning(
        `${amount} Close or abandon old plans, which frees their snapshots. With no plan open, "${state}" can be deleted.`,
      )
      : ok(amount),
  ];
}
