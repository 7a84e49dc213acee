// Whether approvals cover every file that a branch's commits change. `plan:verify`, the push guard
// and `plan:ship` all ask here.
import { resolve } from "@std/path/posix/resolve";
import { Refusal } from "../../base/errors.ts";
import { asText, tryObject } from "../../base/json.ts";
import { below } from "../../base/paths.ts";
import { count, oneLine, someOf } from "../../base/text.ts";
import { remove } from "../../base/write.ts";
import { editsBetween, type FileEdit, modeOf } from "../../git/edits.ts";
import { originOf, repoName } from "../../git/identity.ts";
import { mergeBase } from "../../git/log.ts";
import { type GitOptions, tryGit } from "../../git/run.ts";
import { objectSizes, storeOptions } from "../../git/store.ts";
import { findUpstreamCommit } from "../../git/upstream.ts";
import { findWorkTree, type WorkTree } from "../../git/work_tree.ts";
import { branchOf } from "../../knowledge/tasks/branch.ts";
import { LEDGER_FILE, noteKey, planAt, planExists } from "../../plans/notes/files.ts";
import { DEFAULT_CONFIG } from "../../workspace/config.ts";
import { CONFIG_FILE, type Workspace } from "../../workspace/workspace.ts";
import { checkoutsOf, codeFilter, groupByWorkTree } from "../checkouts/checkouts.ts";
import { destinationOf } from "../checkouts/destination.ts";
import {
  findPlansNaming,
  listApprovals,
  listPlanHistories,
  type PlanHistory,
} from "./approvals.ts";
import type { FileApproval } from "./coverage.ts";
import { findStatuses } from "./rebase.ts";

export interface Verification {
  repo: string;
  /** The commit that the branch is compared with. */
  base: string;
  covered: string[];
  uncovered: string[];
  /** The vault's and vaultgate's own files, which no review is shown. */
  exempt: string[];
}

export interface CommitRange {
  workTree: WorkTree;
  /** The names under which receipts know the work tree. A monorepo has several, and with none they are guessed. */
  repos: string[];
  /** Commits, or trees that `options` can read. */
  from: string;
  to: string;
  options: GitOptions;
}

/** Tells whether a path is code, of whichever repo. So a branch cannot exempt a folder by listing it as a repo. */
export function workTreeFilter(
  workspace: Workspace,
  workTree: WorkTree,
): (path: string) => boolean {
  const checkout = { key: "", repo: "", path: workTree.root, workTree, folder: "" };
  return codeFilter({ ...workspace, root: workspace.root ?? workTree.root, repos: [] }, checkout);
}

/** The vault's folder. Where a branch could have chosen it, by its config or a symlink, the base commit decides. */
async function findTrustedVault(
  workspace: Workspace,
  range: CommitRange,
  edits: FileEdit[],
): Promise<string> {
  const { workTree, from, options } = range;
  const root = workspace.root ?? workTree.root;
  const config = below(workTree.root, `${root}/${CONFIG_FILE}`);
  const isNamed = workspace.env.get("VAULTGATE_VAULT") !== undefined;
  const isChosen = edits.some(({ path, after }) =>
    modeOf(after) === "120000" || (path === config && !isNamed)
  );
  if (!isChosen) return workspace.vault;
  const { stdout } = await tryGit(["cat-file", "blob", `${from}:${config}`], options);
  return resolve(root, asText(tryObject(stdout)?.vault) || DEFAULT_CONFIG.vault);
}

/** Whether the path is a note or a ledger of a plan. The vault that is read may be another copy than the branch's. */
function isPlanFile({ vault }: Workspace, path: string): boolean {
  const found = planAt(path.split("/").slice(-4).join("/"));
  if (!found || (found.file !== LEDGER_FILE && !noteKey(found.file))) return false;
  return planExists(vault, found.id);
}

/** What receipts call a clone that no config names: its own name, else that of a repo whose commits it has. */
async function guessRepos(
  { workTree, options }: CommitRange,
  plans: PlanHistory[],
): Promise<string[]> {
  const starts = plans.flatMap(({ history }) => Object.entries(history.start));
  const names = [originOf(workTree)?.split("/").at(-1), repoName(workTree)];
  const own = names.find((name) => starts.some(([key]) => key === name));
  if (own) return [own];
  const present = await objectSizes(starts.flatMap(([, { head }]) => head ?? []), options);
  const known = starts.filter(([, { head }]) => head && present.has(head)).map(([key]) => key);
  return known.length ? [...new Set(known)] : [repoName(workTree)];
}

/** `choose` picks the approvals that count. By default, those of every plan do. */
export async function verifyRange(
  workspace: Workspace,
  range: CommitRange,
  choose: (plan: PlanHistory) => FileApproval[] = listApprovals,
): Promise<Verification> {
  const { workTree, from, to, options } = range;
  const all = await editsBetween(from, to, options);
  const isCode = workTreeFilter({
    ...workspace,
    vault: await findTrustedVault(workspace, range, all),
  }, workTree);
  const isExempt = (path: string): boolean => !isCode(path) || isPlanFile(workspace, path);
  const files = all.filter(({ path }) => !isExempt(path));
  const paths = files.map(({ path }) => path);
  const plans = await findPlansNaming(workspace, paths);
  const repos = range.repos.length ? range.repos : await guessRepos(range, plans);
  // The repos of a monorepo share its paths, so they are judged as one.
  const repo = repos.join(", ");
  const approvals = plans.flatMap(choose).flatMap((each) =>
    repos.includes(each.repo) ? { ...each, repo } : []
  );
  const statuses = await findStatuses(approvals, { repo, files }, options);
  return {
    repo,
    base: from,
    covered: paths.filter((path) => statuses.get(path) === "approved"),
    uncovered: paths.filter((path) => statuses.get(path) !== "approved"),
    exempt: all.map(({ path }) => path).filter(isExempt),
  };
}

/** The commit from which a push of `tip` publishes changes. `branch` is its name, if it is not checked out. */
export async function findPushBase(
  workspace: Workspace,
  { workTree, repos }: Pick<CommitRange, "workTree" | "repos">,
  tip: string,
  branch?: string,
): Promise<string | undefined> {
  const options = { cwd: workTree.root, env: workspace.env };
  const { base, baseRemote } = await destinationOf(workspace, workTree, { branch });
  const published = await mergeBase([tip, `refs/remotes/${baseRemote}/${base}`], options) ??
    await findUpstreamCommit(tip, undefined, options);
  if (published) return published;
  // A base that is only local may itself hold commits that were made during a plan.
  const local = await mergeBase([tip, `refs/heads/${base}`], options);
  const open = await listPlanHistories(workspace);
  const starts = open.flatMap(({ history }) =>
    repos.flatMap((repo) => history.start[repo]?.head ?? [])
  );
  return starts.length && await mergeBase([local ?? tip, ...starts], options, "all") || local;
}

/** The work trees that a call means, each with the names that the config or `repo` gives it. */
function findMeantWorkTrees(
  workspace: Workspace,
  repo?: string,
): { workTree: WorkTree; repos: string[] }[] {
  const here = findWorkTree(workspace.env.cwd);
  const checkouts = checkoutsOf(workspace).filter((checkout) =>
    (repo ?? checkout.repo) === checkout.repo
  );
  const inHere = checkouts.filter(({ workTree }) => workTree.root === here?.root);
  const chosen =
    inHere.length || (here && !repo && here.root !== findWorkTree(workspace.root ?? "/")?.root)
      ? inHere
      : checkouts;
  if (chosen.length) return groupByWorkTree(chosen);
  if (here) return [{ workTree: here, repos: repo ? [repo] : [] }];
  throw new Refusal(
    `Cannot verify "${workspace.env.cwd}": it is in no git repo. Run this in the clone.`,
  );
}

/** Verifies what is committed. Nothing is written but a temporary folder in `scratch`. */
export async function verifyBranch(
  found: Workspace,
  scratch: string,
  { base, repo }: { base?: string; repo?: string },
): Promise<Verification[]> {
  if (!found.configured) {
    throw new Refusal(
      "Cannot tell where the receipts are. Set VAULTGATE_VAULT to the vault's folder.",
    );
  }
  const workspace = {
    ...found,
    state: Deno.makeTempDirSync({ dir: scratch, prefix: "vaultgate-verify-" }),
  };
  try {
    const results: Verification[] = [];
    for (const meant of findMeantWorkTrees(workspace, repo)) {
      const options = await storeOptions(workspace, meant.workTree);
      const from = base
        ? (await branchOf(options, base)).mergeBase
        : await findPushBase(workspace, meant, "HEAD");
      if (!from) {
        throw new Refusal(
          `Cannot tell what the branch in "${meant.workTree.root}" is based on. Give --base REF. A shallow clone needs its whole history first.`,
        );
      }
      results.push(await verifyRange(workspace, { ...meant, from, to: "HEAD", options }));
    }
    return results;
  } finally {
    remove(workspace.state);
  }
}

export function verificationText({ repo, base, covered, uncovered, exempt }: Verification): string {
  const since = `since ${base.slice(0, 10)}`;
  const total = count(covered.length + uncovered.length, "file");
  return [
    uncovered.length
      ? `${repo}: no receipt covers ${uncovered.length} of the ${total} changed ${since}:`
      : covered.length
      ? `${repo}: receipts cover the ${total} changed ${since}.`
      : `${repo}: no code has changed ${since}.`,
    ...uncovered.map((path) => `  ${oneLine(path)}`),
    ...exempt.length ? [`Not code, so not reviewed: ${oneLine(someOf(exempt, 12))}.`] : [],
  ].join("\n");
}
