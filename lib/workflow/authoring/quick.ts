// `plan:quick`: a one-step plan for a small change that is already made, so that it gets one
// review.
import { Refusal } from "../../base/errors.ts";
import { maskCredentials } from "../../base/secrets.ts";
import { slugify } from "../../base/slug.ts";
import { listFiles, oneLine, someOf } from "../../base/text.ts";
import {
  callersWorktree,
  type Checkout,
  checkoutsIn,
  fileName,
  listEditedFiles,
} from "../../evidence/checkouts/checkouts.ts";
import {
  listUncommittedCode,
  snapshotCheckouts,
  withDirtyFiles,
} from "../../evidence/checkouts/snapshots.ts";
import {
  findPlansNaming,
  listApprovals,
  type PlanHistory,
} from "../../evidence/coverage/approvals.ts";
import { coverage } from "../../evidence/coverage/coverage.ts";
import { type EarlierFiles, readEarlierFiles } from "../../evidence/safety/earlier_files.ts";
import { type FileEdit, isAbsent, treeWith } from "../../git/edits.ts";
import { storeOptions } from "../../git/store.ts";
import { listUntracked } from "../../git/uncommitted.ts";
import type { Trees } from "../../ledger/events.ts";
import { MASTER, planExists } from "../../plans/notes/files.ts";
import { commandFor } from "../../plans/state/advice.ts";
import { coversOf, planRepos } from "../../plans/state/plan.ts";
import type { PlanState } from "../../plans/state/state.ts";
import { readHistoryOrEmpty } from "../../plans/store/histories.ts";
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

/** The uncommitted edits of a repo, by whose they are. */
interface RepoChanges {
  repo: string;
  /** Its checkouts as they are without the change to review. */
  trees: Trees;
  /** The files of that change. */
  own: string[];
  /** Files that a closed plan approved, and will therefore ship. */
  approved: string[];
  /** The files that the person left untracked before the session. */
  untracked: string[];
  /** The files of the change that the person had edited before the session. */
  earlier: string[];
}

/** The paths of the edits that the plans' approvals cover. */
function listApproved(plans: PlanHistory[], repo: string, files: FileEdit[]): Set<string> {
  const statuses = coverage(plans.flatMap(listApprovals), { repo, files });
  return new Set(statuses.filter(({ status }) => status === "approved").map(({ path }) => path));
}

/** Refuses while a file of the person's is staged only because an agent added it. */
function refuseIfAddedByAgent(
  earlier: EarlierFiles | undefined,
  edits: FileEdit[],
  untracked: Set<string>,
): void {
  const added = edits.filter(({ path, before }) =>
    isAbsent(before) && earlier?.addedByAgent.includes(path) && !untracked.has(path)
  ).map(({ path }) => path);
  if (!added.length) return;
  throw refusal(
    `an agent staged ${
      oneLine(someOf(added, 8))
    }, which the user had left untracked. Unstage that with ` +
      "`git restore --staged`. To ship it, the user commits it, or runs plan:quick in their own terminal.",
  );
}

/**
 * The files that are untracked, and were before the session too. If its start is not on record,
 * that is each one that its edit tools did not write.
 */
async function listEarlierUntracked(
  workspace: Workspace,
  checkout: Checkout,
): Promise<Set<string>> {
  const { root } = checkout.workTree;
  const { session } = workspace.env;
  const untracked = new Set(await listUntracked({ cwd: root, env: workspace.env }));
  const earlier = readEarlierFiles(workspace, root);
  if (earlier) return untracked.intersection(new Set(earlier.untracked));
  return untracked.difference(
    new Set(listEditedFiles(workspace, session ? [session] : [], checkout)),
  );
}

async function readChanges(workspace: Workspace, repo: string): Promise<RepoChanges> {
  const checkouts = checkoutsIn(workspace, undefined, [repo], callersWorktree(workspace));
  const now = await snapshotCheckouts(workspace, checkouts);
  const changes: RepoChanges = {
    repo,
    trees: {},
    own: [],
    approved: [],
    untracked: [],
    earlier: [],
  };
  for (const checkout of checkouts) {
    const { head, tree } = now[checkout.key];
    const options = await storeOptions(workspace, checkout.workTree);
    const edits = await listUncommittedCode(workspace, checkout, { head, tree });
    const plans = await findPlansNaming(workspace, edits.map(({ path }) => path));
    const standing = plans.filter(({ history }) => history.ending !== "abandoned");
    const approved = listApproved(standing, repo, edits);
    // What an abandoned plan wrote is no file of the person's, and this plan takes it over.
    const reviewed = listApproved(plans, repo, edits);
    const untracked = await listEarlierUntracked(workspace, checkout);
    const earlier = readEarlierFiles(workspace, checkout.workTree.root);
    if (workspace.env.session) refuseIfAddedByAgent(earlier, edits, untracked);
    const modified = new Set(workspace.env.session ? earlier?.modified : []);

    const others: [string, string][] = [];
    for (const { path, after } of edits) {
      const isPersons = untracked.has(path) && !reviewed.has(path);
      const name = fileName(checkout, path);
      if (approved.has(path) || isPersons) {
        others.push([path, after]);
        changes[isPersons ? "untracked" : "approved"].push(name);
      } else {
        changes.own.push(name);
        if (modified.has(path)) changes.earlier.push(name);
      }
    }
    changes.trees[checkout.key] = { tree: await treeWith(head, others, options), head };
  }
  return { ...changes, trees: await withDirtyFiles(workspace, checkouts, changes.trees) };
}

function describeUntracked(files: string[]): string[] {
  return listFiles(
    "Untracked and the user's own, so left out unless the user runs `git add` first",
    files,
  );
}

/** The named repo, else the only one with a change. */
async function changedRepo(
  workspace: Workspace,
  named?: string,
): Promise<RepoChanges> {
  const all = workspace.repos.map(({ name }) => name);
  if (named !== undefined && !all.includes(named)) {
    throw refusal(`"${named}" is not a known repo. The repos are ${all.join(", ")}.`);
  }
  const repos = named === undefined ? all : [named];
  const found = await Promise.all(repos.map((repo) => readChanges(workspace, repo)));
  const changed = found.filter(({ own }) => own.length);
  if (changed.length > 1) {
    const names = changed.map(({ repo }) => repo).join(", ");
    throw refusal(`several repos have changes (${names}). Name one with --repo.`);
  }
  if (changed.length) return changed[0];
  throw refusal([
    `git shows no uncommitted change in ${named ?? "any repo"}. Make the change first.`,
    "If it is the last commit, `git reset --soft HEAD~1` makes it uncommitted again.",
    ...describeUntracked(found.flatMap(({ untracked }) => untracked)),
  ].join(" "));
}

/** Refuses if an open plan of the person's names the repo, since its reviews must judge changes there. */
async function refuseIfPlanned(workspace: Workspace, repo: string): Promise<void> {
  const states = await ownOpenPlans(workspace, Infinity);
  const here = states.map(({ plan }) => plan).filter(({ history }) => !history.worktrees);
  const plan = here.find((plan) =>
    planRepos(plan).includes(repo) ||
    plan.steps.some(({ listed }) => listed.repos.known.includes(repo))
  );
  if (!plan) return;
  throw refusal(
    `the open plan ${plan.id} names ${repo}, so its reviews judge the changes there. ` +
      `\`${commandFor(plan, "plan:status")}\` shows what is next.`,
  );
}

/** A title that an ended plan has used gets a number. */
async function findFreeId(workspace: Workspace, slug: string): Promise<string> {
  for (let number = 1;; number++) {
    // A slug has a greatest length, which the number must fit in.
    const id = `quick/${number > 1 ? slugify(`${slug.slice(0, 40)}-${number}`) : slug}`;
    if (!planExists(requireVault(workspace), id)) return id;
    if ((await readHistoryOrEmpty(workspace, id)).ending) continue;
    throw refusal(
      `${id} exists. Choose another title, or see \`${commandFor({ id }, "plan:status")}\`.`,
    );
  }
}

export async function quickPlan(
  workspace: Workspace,
  title: string,
  named?: string,
): Promise<PlanState> {
  if (!/[\p{L}\p{N}]/u.test(title)) {
    throw refusal("it needs a title that says what the change does.");
  }
  const slug = slugify(maskCredentials(workspace.env, title));
  const id = await findFreeId(workspace, slug);
  const { repo, trees, approved, untracked, earlier } = await changedRepo(workspace, named);
  await refuseIfPlanned(workspace, repo);
  const notices = [
    ...listFiles("Approved in a closed plan, and left for that one to ship", approved),
    ...describeUntracked(untracked),
    ...listFiles(
      "Changed by the user, and part of this change as they stand",
      earlier,
    ),
  ];
  for (const notice of notices) workspace.env.warn(notice);
  await createPlan(workspace, {
    names: [id],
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
