// `plan:quick`: a one-step plan for a small change that is already made, so that it gets one review.
import { Refusal } from "../../base/errors.ts";
import { masked } from "../../base/secrets.ts";
import { slugify } from "../../base/slug.ts";
import { approvedFiles, planRepos } from "../../evidence/coverage/baseline.ts";
import { listFiles } from "../../evidence/packets/notes.ts";
import { leadsTo } from "../../evidence/coverage/receipted.ts";
import { checkoutsIn, codeFilter, snapshotCheckouts } from "../../evidence/checkouts/checkouts.ts";
import { allLedgers } from "../../evidence/coverage/verify.ts";
import { editsBetween, treeWith } from "../../git/edits.ts";
import { storeOptions } from "../../git/store.ts";
import { commandFor } from "../../plans/state/advice.ts";
import { MASTER, planExists } from "../../plans/notes/files.ts";
import { endingOf, type Trees } from "../../ledger/events.ts";
import { openPlans } from "../../plans/store/open_plans.ts";
import { coversOf } from "../../plans/state/plan.ts";
import type { PlanState } from "../../plans/state/state.ts";
import { machineId } from "../../workspace/origin.ts";
import { requireVault, type Workspace } from "../../workspace/workspace.ts";
import { changePlan } from "../recording/change_plan.ts";
import { createPlan } from "./drafting.ts";

/** The title is left out of the step's note, where its words could be read as a field. */
const DONE_WHEN = "the change does what the goal of the plan says, and breaks nothing.";

function refusal(cause: string): Refusal {
  return new Refusal(`Cannot start a quick review: ${cause}`);
}

/** A repo's checkouts as they are at HEAD, if the code in one of them differs from that. */
async function headsIfChanged(workspace: Workspace, repo: string): Promise<Trees | undefined> {
  const checkouts = checkoutsIn(workspace, [], [repo]);
  const now = await snapshotCheckouts(workspace, checkouts);
  // A closed plan's work may be uncommitted still. It is that plan's to ship.
  const ledgers = [...(await allLedgers(workspace)).values()]
    .filter((ledger) => endingOf(ledger) !== "abandoned");
  const approved = Map.groupBy(
    ledgers.flatMap(approvedFiles).filter((file) => file.repo === repo),
    ({ path }) => path,
  );
  const heads: Trees = {};
  let changed = false;
  for (const checkout of checkouts) {
    const [{ head, tree }, isCode] = [now[checkout.key], codeFilter(workspace, checkout)];
    const options = await storeOptions(workspace, checkout.workTree);
    const theirs = (await editsBetween(await treeWith(head, [], options), tree, options))
      .filter((edit) => leadsTo(edit, approved.get(edit.path) ?? [])).map((
        { path, after },
      ): [string, string] => [path, after]);
    heads[checkout.key] = {
      tree: await treeWith(head, theirs, options),
      head,
      dirty: Object.fromEntries(theirs),
    };
    changed ||= (await editsBetween(heads[checkout.key].tree, tree, options)).some(({ path }) =>
      isCode(path)
    );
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

/** Work in an open plan's repo belongs to that plan's gates. */
async function refuseIfPlanned(workspace: Workspace, repo: string): Promise<void> {
  const { states } = await openPlans(workspace, [], Infinity);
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
  const slug = slugify(masked(workspace.env, title));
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
