// `plan:quick`: a one-step plan for a small change that is already made, so that it gets one
// review.
import { Refusal } from "../../base/errors.ts";
import { maskSecrets } from "../../base/secrets.ts";
import { slugify } from "../../base/slug.ts";
import { checkoutsIn, codeFilter, snapshotCheckouts } from "../../evidence/checkouts/checkouts.ts";
import { findPlansNaming, listApprovals } from "../../evidence/coverage/approvals.ts";
import { coverage } from "../../evidence/coverage/coverage.ts";
import { listFiles } from "../../evidence/packets/notes.ts";
import { editsBetween, emptyTree, type FileEdit, treeWith } from "../../git/edits.ts";
import { storeOptions } from "../../git/store.ts";
import type { Trees } from "../../ledger/events.ts";
import { MASTER, planExists } from "../../plans/notes/files.ts";
import { commandFor } from "../../plans/state/advice.ts";
import { coversOf, planRepos } from "../../plans/state/plan.ts";
import type { PlanState } from "../../plans/state/state.ts";
import { ownOpenPlans } from "../../plans/store/open_plans.ts";
import { machineId } from "../../workspace/origin.ts";
import { requireVault, type Workspace } from "../../workspace/workspace.ts";
import { changePlan } from "../recording/change_plan.ts";
import { createPlan } from "./drafting.ts";

/** The title is left out of the step's note, where its words could be read as a field. */
const DONE_WHEN = "the change does what the goal of the plan says, and breaks nothing.";

function refusal(cause: string): Refusal {
  return new Refusal(`Cannot start a quick review: ${cause}`);
}

/** Finds the uncommitted edits that another plan has approved, and that it will therefore ship. */
async function findApprovedEdits(
  workspace: Workspace,
  repo: string,
  files: FileEdit[],
): Promise<FileEdit[]> {
  const plans = await findPlansNaming(workspace, files.map(({ path }) => path));
  const standing = plans.filter(({ history }) => history.ending !== "abandoned");
  const statuses = coverage(standing.flatMap(listApprovals), { repo, files });
  return files.filter((_, at) => statuses[at].status === "approved");
}

/** A repo's checkouts as they are at HEAD, if the code in one of them differs from that. */
async function headsIfChanged(workspace: Workspace, repo: string): Promise<Trees | undefined> {
  const checkouts = checkoutsIn(workspace, undefined, [repo]);
  const now = await snapshotCheckouts(workspace, checkouts);
  const heads: Trees = {};
  let changed = false;
  for (const checkout of checkouts) {
    const { head, tree } = now[checkout.key];
    const isCode = codeFilter(workspace, checkout);
    const options = await storeOptions(workspace, checkout.workTree);
    const all = await editsBetween(head ?? await emptyTree(options), tree, options);
    const edits = all.filter(({ path }) => isCode(path));
    const approved = await findApprovedEdits(workspace, repo, edits);
    const dirty = Object.fromEntries(approved.map(({ path, after }) => [path, after]));
    const base = await treeWith(head, Object.entries(dirty), options);
    heads[checkout.key] = { tree: base, head, dirty };
    changed ||= edits.length > approved.length;
  }
  return changed ? heads : undefined;
}

/** The named repo, else the only one with a change. */
async function changedRepo(
  workspace: Workspace,
  named?: string,
): Promise<{ repo: string; trees: Trees }> {
  const all = workspace.repos.map(({ name }) => name);
  if (named !== undefined && !all.includes(named)) {
    throw refusal(`"${named}" is not a known repo. The repos are ${all.join(", ")}.`);
  }
  const repos = named === undefined ? all : [named];
  const heads = await Promise.all(repos.map((repo) => headsIfChanged(workspace, repo)));
  const changed = repos.flatMap((repo, at) => heads[at] ? { repo, trees: heads[at] } : []);
  if (changed.length > 1) {
    const names = changed.map(({ repo }) => repo).join(", ");
    throw refusal(`several repos have changes (${names}). Name one with --repo.`);
  }
  if (changed.length) return changed[0];
  throw refusal(
    `git shows no uncommitted change in ${named ?? "any repo"}. Make the change first. ` +
      "If it is the last commit, `git reset --soft HEAD~1` makes it uncommitted again.",
  );
}

/** Refuses if an open plan of the person's names the repo, since its reviews must judge changes there. */
async function refuseIfPlanned(workspace: Workspace, repo: string): Promise<void> {
  const states = await ownOpenPlans(workspace, Infinity);
  const plan = states.map(({ plan }) => plan).find((plan) =>
    planRepos(plan).includes(repo) ||
    plan.steps.some(({ listed }) => listed.repos.known.includes(repo))
  );
  if (!plan) return;
  throw refusal(
    `the open plan ${plan.id} names ${repo}, so its reviews judge the changes there. ` +
      `\`${commandFor(plan, "plan:status")}\` shows what is next.`,
  );
}

export async function quickPlan(
  workspace: Workspace,
  title: string,
  named?: string,
): Promise<PlanState> {
  if (!/[\p{L}\p{N}]/u.test(title)) {
    throw refusal("it needs a title that says what the change does.");
  }
  const slug = slugify(maskSecrets(workspace.env, title));
  const id = `quick/${slug}`;
  if (planExists(requireVault(workspace), id)) {
    throw refusal(
      `${id} exists. Choose another title, or see \`${commandFor({ id }, "plan:status")}\`.`,
    );
  }
  const { repo, trees } = await changedRepo(workspace, named);
  await refuseIfPlanned(workspace, repo);
  const theirs = Object.values(trees).flatMap(({ dirty }) => Object.keys(dirty ?? {}));
  listFiles("Approved in a closed plan, and left for that one to ship", theirs)
    .forEach((warning) => workspace.env.warn(warning));
  await createPlan(workspace, {
    names: ["quick", slug],
    title,
    steps: [`step-01-${slug.replaceAll("-", " ")}:${repo}:${DONE_WHEN}`],
  });
  // Until this is recorded it is an ordinary plan, so a kill in between opens no gate.
  return await changePlan(workspace, id, ({ plan: { master } }) => ({
    events: [{
      ...{ kind: "base", origin: machineId(workspace), trees },
      ...{ quick: true, note: MASTER, judged: master.hash, covers: coversOf(master) },
    }],
  }));
}
