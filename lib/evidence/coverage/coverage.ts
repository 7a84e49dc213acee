// Which changes in a plan's repos nothing covers. Packets, `plan:check`, `plan:close`, `plan:diff`
// and Stop all ask `uncovered`.
import { someOf } from "../../base/text.ts";
import { hunksOfEdit, patchId } from "../../git/diff.ts";
import { type FileEdit, isAbsent } from "../../git/edits.ts";
import { mergeBase } from "../../git/log.ts";
import type { GitOptions } from "../../git/run.ts";
import { overrideFor } from "../../plans/state/advice.ts";
import {
  endingOf,
  type Entry,
  isCheckoutOf,
  type ListedFile,
  type Trees,
  worktreeIn,
} from "../../ledger/events.ts";
import type { Plan } from "../../plans/state/plan.ts";
import type { PlanState } from "../../plans/state/state.ts";
import { isUnverified } from "../../plans/state/unverified.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import {
  approvedFiles,
  approvedTrees,
  type Baseline,
  isApproval,
  planRepos,
  startingTrees,
  unreviewedRun,
} from "./baseline.ts";
import { compare, type Comparison } from "./compare.ts";
import { editedFiles } from "../checkouts/edit_log.ts";
import {
  answeredFor,
  approvedEdits,
  oldestFirst,
  type OtherPlan,
  otherPlans,
} from "./other_plans.ts";
import { type Checkout, planCheckouts, planTrees } from "../checkouts/checkouts.ts";

/** Where a checkout with no base starts: a worktree at the commit that it forked from, a new repo at nothing. */
async function unrecordedStart(
  workspace: Workspace,
  ledger: Entry[],
  checkout: Checkout,
): Promise<Baseline> {
  const main = approvedTrees(ledger)[checkout.repo];
  if (!worktreeIn(checkout.key) || !main?.head) return { tree: "none", at: "" };
  const head = await mergeBase(["HEAD", main.head], {
    cwd: checkout.workTree.root,
    env: workspace.env,
  });
  return head ? { tree: head, head, at: main.at } : main;
}

/** Whether the edit is a receipt's patch over upstream's content. This needs none of the approved blobs. */
async function isRebased(
  edit: FileEdit,
  listed: ListedFile[],
  { pulled, options }: Comparison,
): Promise<boolean> {
  const theirs = pulled.filter(({ path }) => path === edit.path);
  if (!theirs.length || listed.at(-1)?.before !== theirs[0].before) return false;
  const { patch, after } = listed.at(-1)!;
  const present = await patchId(
    await hunksOfEdit({ ...edit, before: theirs.at(-1)!.after }, 3, options),
  );
  return patch !== undefined && patch === present &&
    after.split(" ")[0] === edit.after.split(" ")[0];
}

export interface Question {
  /** The repos to look in. All of the plan's by default. */
  repos?: string[];
  /**
   * Whether to leave out what another open plan owes. A packet does not, so that two reviews cannot
   * each take a change for the other's.
   */
  owedOnly?: boolean;
}

/** Each of the plan's checkouts, with its changes that no approval, ruling or upstream commit covers. */
export function uncovered(
  workspace: Workspace,
  plan: Plan,
  now: Trees,
  { repos, owedOnly }: Question = {},
): Promise<Comparison[]> {
  const { id, ledger } = plan;
  const [base, approved] = [startingTrees(ledger), approvedTrees(ledger)];
  const made = Object.values(base).map(({ at }) => at).sort()[0] ?? "";
  // A quick plan's base leaves the work of abandoned plans to it, however late their ledgers end.
  const takesOver = ledger.some((entry) => entry.kind === "base" && entry.quick);
  const answers = (other: OtherPlan): boolean =>
    !takesOver || endingOf(other.ledger) !== "abandoned";
  let plans: Promise<OtherPlan[]> | undefined;
  const checkouts = planCheckouts(workspace, plan, repos).filter(({ key }) => now[key]);
  return Promise.all(checkouts.map(async (checkout) => {
    const start = approved[checkout.key] ?? await unrecordedStart(workspace, ledger, checkout);
    const others = async (options: GitOptions): Promise<FileEdit[]> => {
      // A packet that misses another plan's approval only shows more.
      const all = await (plans ??= otherPlans(workspace, id, made, owedOnly ? "recent" : "known"));
      // Work that was approved in another checkout of the repo may be merged here.
      const own = approvedElsewhere(ledger, checkout, options);
      const period = { since: start.at, now: now[checkout.key] };
      return oldestFirst([
        ...own,
        ...answeredFor(workspace, all.filter(answers), checkout, period, options, {
          approvedOnly: !owedOnly,
        }),
      ]);
    };
    const comparison = await compare(workspace, checkout, start, now[checkout.key], {
      since: made,
      others,
    });
    const receipts = approvedFiles(ledger).filter((
      { repo },
    ) => repo === checkout.repo);
    const listed = Map.groupBy(receipts, ({ path }) => path);
    const written = new Set(editedFiles(workspace, plan, checkout));
    const edits: FileEdit[] = [];
    for (const edit of comparison.edits) {
      const own = listed.get(edit.path) ?? [];
      // Undoing approved work is a change. A file that a command left may be cleared away, and
      // is then only shown.
      const cleared = owedOnly && isAbsent(edit.after) && own.length && isAbsent(own[0].before) &&
        start.dirty?.[edit.path] && !written.has(edit.path);
      if (!cleared && !await isRebased(edit, own, comparison)) edits.push(edit);
    }
    return { ...comparison, edits };
  }));
}

/** The edits that the plan approved in the repo's other checkouts. */
function approvedElsewhere(
  ledger: Entry[],
  checkout: Checkout,
  options: GitOptions,
): ReturnType<typeof approvedEdits> {
  const isOther = (key: string): boolean =>
    key !== checkout.key && isCheckoutOf(checkout.repo, key);
  const approvals = ledger.filter(isApproval);
  return approvedEdits(ledger, checkout.repo, options).filter((_, at) =>
    Object.keys(approvals[at].trees).some(isOther)
  );
}

/** A plan whose verdicts were typed is held to coverage only once an executor has run on it. */
function isHeldToCoverage({ ledger, rules }: Plan): boolean {
  const adopted = ledger.some((entry) => entry.kind === "override" && entry.verb === "adopt");
  const hasRun = ledger.some((entry) => entry.kind === "dispatch" && entry.role === "executor");
  const hasBase = ledger.some(({ kind }) => kind === "base");
  return hasRun || (hasBase && !adopted && rules.approvals !== "written");
}

/**
 * The uncovered changes that this plan owes, apart from those of a step under way, which its own
 * review will cover.
 */
export async function owedChanges(
  workspace: Workspace,
  { plan, left }: PlanState,
): Promise<{ trees: Trees; comparisons: Comparison[] }> {
  if (plan.damage || isUnverified(plan) || !isHeldToCoverage(plan)) {
    return { trees: {}, comparisons: [] };
  }
  const inHand = (repo: string): boolean =>
    left.some(({ step }) => step.repos.includes(repo)) &&
    unreviewedRun(plan.ledger, repo) !== undefined;
  const repos = planRepos(plan).filter((repo) => !inHand(repo));
  const trees = await planTrees(workspace, plan, repos);
  return { trees, comparisons: await uncovered(workspace, plan, trees, { repos, owedOnly: true }) };
}

/** Where a checkout's uncovered changes came from, as far as the ledger tells. */
export function originOfChanges({ ledger }: Plan, { repo }: Checkout): string {
  const run = unreviewedRun(ledger, repo);
  if (!run) return "changed outside any step";
  const reported = ledger.some((entry) => entry.kind === "report" && entry.run === run.run);
  return `left by the ${reported ? "" : "interrupted "}executor on ${run.note}`;
}

export function uncoveredText(files: string[]): string {
  return `Code changed after the last approval: ${someOf(files, 8)}.`;
}

/** What the orchestrator does about uncovered changes once every step is done. */
export function uncoveredAdvice({ plan }: PlanState): string {
  return `Dispatch the reviewer on "${plan.master.path}" for a final review, after \`vaultgate check\` if ` +
    `the plan has checks. Or undo the change, or the user can type ${overrideFor(plan, "accept")}.`;
}
