// Whether approvals cover every file that a branch's commits change. `plan:verify`, the push guard
// and `plan:ship` all ask here.
import { resolve } from "@std/path/posix/resolve";
import { Refusal } from "../../base/errors.ts";
import { asText, tryObject } from "../../base/json.ts";
import { absolute, below, isWithin } from "../../base/paths.ts";
import type { ProgramResult } from "../../base/programs.ts";
import { statOf } from "../../base/read.ts";
import { count, oneLine, someOf } from "../../base/text.ts";
import { remove } from "../../base/write.ts";
import { editsBetween, type FileEdit } from "../../git/edits.ts";
import { originOf, repoName } from "../../git/identity.ts";
import { mergeBase } from "../../git/log.ts";
import { type GitOptions, tryGit } from "../../git/run.ts";
import { objectSizes, storeOptions } from "../../git/store.ts";
import { findUpstreamCommit } from "../../git/upstream.ts";
import { findWorkTree, type WorkTree } from "../../git/work_tree.ts";
import { branchOf } from "../../knowledge/tasks/branch.ts";
import { CODEMAP } from "../../markdown/note_files.ts";
import { LEDGER_FILE, noteKey, planAt, planFolder } from "../../plans/notes/files.ts";
import { DEFAULT_CONFIG } from "../../workspace/config.ts";
import { INSTALL_FOLDER } from "../../workspace/data_folder.ts";
import { CONFIG_FILE, type Workspace } from "../../workspace/workspace.ts";
import {
  callersWorktree,
  checkoutsOf,
  codeFilter,
  groupByWorkTree,
} from "../checkouts/checkouts.ts";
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

/** The vault's folder, if the branch has not chosen it by a config or a symlink of its own. Else the base commit decides. */
async function findTrustedVault(
  workspace: Workspace,
  range: CommitRange,
  edits: FileEdit[],
): Promise<string> {
  const { workTree, from, options } = range;
  const { env, config } = workspace;
  const root = workspace.root ?? workTree.root;
  const named = env.get("VAULTGATE_VAULT");
  const isChanged = (file: string): boolean =>
    edits.some(({ path }) => isWithin(`${workTree.root}/${path}`, file));
  const asWritten = absolute(named ? env.cwd : root, named ?? config.vault, env.home);
  if (named || !isChanged(`${root}/${CONFIG_FILE}`)) {
    return isChanged(asWritten) ? asWritten : workspace.vault;
  }
  const inBase = (file: string): Promise<ProgramResult> =>
    tryGit(["cat-file", "-p", `${from}:${below(workTree.root, file)}`], options);
  const known = asText(tryObject((await inBase(`${root}/${CONFIG_FILE}`)).stdout)?.vault);
  // A branch that adds the install may add its vault too, but cannot make one of a folder of code.
  const usual = resolve(root, known || DEFAULT_CONFIG.vault);
  return known || (await inBase(usual)).code ? usual : `${root}/${INSTALL_FOLDER}`;
}

/** Whether the path is a note or a ledger of a plan. The vault that is read may be another copy than the branch's. */
function isPlanFile({ vault }: Workspace, path: string): boolean {
  const found = planAt(path.split("/").slice(-4).join("/"));
  if (!found || (found.file !== LEDGER_FILE && !noteKey(found.file))) return false;
  // The client and other tools obey Markdown in their dot folders.
  return !/(^|\/)\./.test(path) &&
    statOf(`${vault}/${planFolder(found.id)}/${found.file}`) !== undefined;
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
  // Each repo of a monorepo has code maps of its own, which no packet shows either.
  const isCodeMap = (path: string): boolean =>
    path.endsWith(".md") && path.includes(`/${CODEMAP}/`);
  const isExempt = (path: string): boolean =>
    !isCode(path) || isCodeMap(path) || isPlanFile(workspace, path);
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
  const checkouts = checkoutsOf(workspace, undefined, callersWorktree(workspace)).filter((
    checkout,
  ) => (repo ?? checkout.repo) === checkout.repo);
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
  workspace: Workspace,
  scratch: string,
  { base, repo }: { base?: string; repo?: string },
): Promise<Verification[]> {
  if (!workspace.configured) {
    throw new Refusal(
      "Cannot tell where the receipts are. Set VAULTGATE_VAULT to the vault's folder.",
    );
  }
  const temporary = {
    ...workspace,
    state: Deno.makeTempDirSync({ dir: scratch, prefix: "vaultgate-verify-" }),
  };
  try {
    const results: Verification[] = [];
    for (const meant of findMeantWorkTrees(workspace, repo)) {
      const options = await storeOptions(temporary, meant.workTree);
      const from = base
        ? (await branchOf(options, base)).mergeBase
        : await findPushBase(temporary, meant, "HEAD");
      if (!from) {
        throw new Refusal(
          `Cannot tell what the branch in "${meant.workTree.root}" is based on. Give --base REF. A shallow clone needs its whole history first.`,
        );
      }
      results.push(await verifyRange(workspace, { ...meant, from, to: "HEAD", options }));
    }
    return results;
  } finally {
    remove(temporary.state);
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
