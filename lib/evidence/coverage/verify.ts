// Whether approvals cover every file that a branch's commits change. `plan:verify`, the push guard
// and `plan:ship` all ask here.
import { resolve } from "@std/path/posix/resolve";
import { asText, tryObject } from "../../base/json.ts";
import { absolute, below, CODEMAP, isWithin } from "../../base/paths.ts";
import type { ProgramResult } from "../../base/programs.ts";
import { statOf } from "../../base/read.ts";
import { editsBetween, type FileEdit } from "../../git/edits.ts";
import { originOf, repoName } from "../../git/identity.ts";
import { mergeBase } from "../../git/log.ts";
import { type GitOptions, tryGit } from "../../git/run.ts";
import { objectSizes } from "../../git/store.ts";
import { findUpstreamCommit } from "../../git/upstream.ts";
import type { WorkTree } from "../../git/work_tree.ts";
import { LEDGER_FILE, noteKey, planAt, planFolder } from "../../plans/notes/files.ts";
import { DEFAULT_CONFIG } from "../../workspace/config.ts";
import { INSTALL_FOLDER } from "../../workspace/data_folder.ts";
import { CONFIG_FILE, type Workspace } from "../../workspace/workspace.ts";
import { codeFilter } from "../checkouts/checkouts.ts";
import { destinationOf } from "../checkouts/destination.ts";
import {
  findPlansNaming,
  listApprovals,
  listPlanHistories,
  type PlanHistory,
} from "./approvals.ts";
import { type FileApproval, findReachable } from "./coverage.ts";
import { findStatuses } from "./rebase.ts";

export interface Verification {
  repo: string;
  /** The commit that the branch is compared with. */
  base: string;
  covered: string[];
  uncovered: string[];
  /** The covered files that no reviewer read, such as lockfiles. */
  unread: string[];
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

/** The changes to code in a range, and the paths of the others. `mayPass` narrows those. */
export async function listChanges(
  workspace: Workspace,
  range: CommitRange,
  mayPass: (path: string) => boolean = () => true,
): Promise<{ files: FileEdit[]; exempt: string[] }> {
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
    (!isCode(path) || isCodeMap(path) || isPlanFile(workspace, path)) && mayPass(path);
  return {
    files: all.filter(({ path }) => !isExempt(path)),
    exempt: all.map(({ path }) => path).filter(isExempt),
  };
}

/** Judges a range's changes by approvals, whether a ledger or a statement gave them. */
export async function judgeChanges(
  { from, options }: CommitRange,
  { files, exempt }: { files: FileEdit[]; exempt: string[] },
  repo: string,
  approvals: FileApproval[],
): Promise<Verification> {
  const statuses = await findStatuses(approvals, { repo, files }, options);
  const paths = files.map(({ path }) => path);
  const covered = paths.filter((path) => statuses.get(path) === "approved");
  const byPath = Map.groupBy(approvals, ({ path }) => path);
  const isUnread = ({ path, before, after }: FileEdit): boolean => {
    const own = byPath.get(path) ?? [];
    return statuses.get(path) === "approved" && own.some(({ omitted }) => omitted) &&
      !findReachable(before, own.filter(({ omitted }) => !omitted)).has(after);
  };
  return {
    repo,
    base: from,
    covered,
    uncovered: paths.filter((path) => statuses.get(path) !== "approved"),
    unread: files.filter(isUnread).map(({ path }) => path),
    exempt,
  };
}

/** Verifies by the vault's ledgers. `choose` picks the approvals that count. By default, those of every plan do. */
export async function verifyRange(
  workspace: Workspace,
  range: CommitRange,
  choose: (plan: PlanHistory) => FileApproval[] = listApprovals,
): Promise<Verification> {
  const changes = await listChanges(workspace, range);
  const plans = await findPlansNaming(workspace, changes.files.map(({ path }) => path));
  const repos = range.repos.length ? range.repos : await guessRepos(range, plans);
  // The repos of a monorepo share its paths, so they are judged as one.
  const repo = repos.join(", ");
  const approvals = plans.flatMap(choose).flatMap((each) =>
    repos.includes(each.repo) ? { ...each, repo } : []
  );
  return await judgeChanges(range, changes, repo, approvals);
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
