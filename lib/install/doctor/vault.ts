// Whether the gates can keep their records: in the vault, and in the working state.
import { unlessFailed } from "../../base/errors.ts";
import { readObject } from "../../base/json.ts";
import { parentOf } from "../../base/paths.ts";
import { MIB, statOf } from "../../base/read.ts";
import { someOf } from "../../base/text.ts";
import { planCheckouts } from "../../evidence/checkouts/snapshots.ts";
import { LEDGER_FILE, listPlans } from "../../plans/notes/files.ts";
import { planRepos } from "../../plans/state/plan.ts";
import { isOpen } from "../../plans/state/state.ts";
import { adoptionAdvice } from "../../plans/state/unverified.ts";
import { shownStates } from "../../plans/store/select.ts";
import {
  explainReviewerChange,
  reviewerDefinition,
} from "../../workflow/runs/reviewer_definition.ts";
import { requireVault } from "../../workspace/workspace.ts";
import { filesBelow } from "../setup/copy.ts";
import { error, type Finding, ok, type Subject, warning } from "./finding.ts";
import { findReadOnly, freeSpace } from "./shell.ts";

const LEAST_FREE = 10 * MIB;
const LARGE_STATE = 1024 * MIB;

/** Why nothing can be recorded in the first of the paths. The rest are those in it that hooks write. */
async function findWriteFault({ env }: Subject, what: string, paths: string[]): Promise<Finding[]> {
  const [denied] = await findReadOnly(env, paths);
  const lead = `The gates cannot write ${what}, so they refuse`;
  const advice = "Give yourself write access, with chmod, chown or a new mount.";
  if (denied) return [error(`${lead}: "${denied}" is read-only. ${advice}`)];
  const isFull = await freeSpace(env, paths[0]) < LEAST_FREE;
  return isFull ? [error(`${lead}: the disk of "${paths[0]}" is full. Free some space.`)] : [];
}

export async function* checkVault(workspace: Subject): AsyncIterable<Finding> {
  const vault = requireVault(workspace);
  const states = await shownStates(workspace, listPlans(workspace));
  const open = states.filter(isOpen).map(({ plan }) => plan);
  const paths = open.flatMap((
    { folder },
  ) => [parentOf(folder), folder, `${folder}/${LEDGER_FILE}`]);
  const [fault] = await findWriteFault(workspace, "the vault", [vault, ...paths]);
  const named = workspace.env.get("VAULTGATE_VAULT") ? ", set by VAULTGATE_VAULT" : "";
  yield fault ?? ok(`The vault is ${vault}${named}.`);

  const bare = states.map(({ plan }) => plan)
    .filter((plan) => adoptionAdvice(plan) && !statOf(`${plan.folder}/${LEDGER_FILE}`));
  if (bare.length) {
    const ids = someOf(bare.map(({ id }) => id), 5);
    yield warning(
      `These plans have verdicts and no ${LEDGER_FILE}, so they are unverified: ${ids}. ` +
        'A sync tool may have left that file behind. In Obsidian Sync, turn on "Sync all other types" on each device. ' +
        "If they are from before vaultgate, use plan:override adopt.",
    );
  }
  const reviewer = await reviewerDefinition(workspace);
  for (const plan of open) {
    if (plan.damage) {
      yield warning(`The plan ${plan.id} is damaged, and stays shut. ${plan.damage}`);
      continue;
    }
    const change = explainReviewerChange(plan, reviewer);
    if (change) yield error(change);
    // A teammate's plan may be in repos that this workspace does not have.
    const listed = planRepos(plan).filter((name) => Object.hasOwn(workspace.config.repos, name));
    let cause: string | undefined;
    unlessFailed(() => planCheckouts(workspace, plan, listed), (why) => cause = why);
    if (cause) yield error(`The gates refuse ${plan.id}. ${cause}`);
  }
  if (reviewer.paths.length > 1) {
    const problem = "Several files define the reviewer, and Claude Code uses one";
    yield warning(`${problem}: ${reviewer.paths.join(", ")}. Delete the others.`);
  }
}

/** Whether a file of the working state is one that hooks stop at, as after a power cut. */
function isDamaged(name: string, path: string): boolean {
  if (/^snapshots\/\w+\/\w\w\/\w{38,}$/.test(name)) return statOf(path)?.size === 0;
  return /^(sessions|panel)\/[^/]+\/[^/]+\.json$/.test(name) &&
    !unlessFailed(() => readObject(path));
}

export async function* checkWorkingState(workspace: Subject): AsyncIterable<Finding> {
  const { state } = workspace;
  if (!statOf(state)) {
    yield ok("The working state is empty.");
    return;
  }
  const folders = new Set([state]);
  let size = 0;
  for (const name of filesBelow(state)) {
    const path = `${state}/${name}`;
    folders.add(parentOf(path));
    size += statOf(path)?.size ?? 0;
    if (!isDamaged(name, path)) continue;
    yield error(`"${path}" is damaged, so the gates that read it refuse. Delete it.`);
  }
  yield* await findWriteFault(workspace, "their working state", [...folders]);
  const amount = `The working state takes ${Math.ceil(size / MIB)} MiB.`;
  const advice =
    `Close or abandon old plans, which frees their snapshots. With no plan open, and nothing that you need among what "vaultgate restore" lists, "${state}" can be deleted.`;
  yield size > LARGE_STATE ? warning(`${amount} ${advice}`) : ok(amount);
}
