// The commit at which a plan's worktree starts.
import { Failure } from "../base/errors.ts";
import { below } from "../base/paths.ts";
import { lastWords, runAsPerson } from "../base/programs.ts";
import { findSecrets } from "../base/secrets.ts";
import { clip, listFiles, oneLine } from "../base/text.ts";
import { type Checkout, codeFilter } from "../evidence/checkouts/checkouts.ts";
import { destinationOf, planOfBranch } from "../evidence/checkouts/destination.ts";
import { outputsOf } from "../evidence/checkouts/outputs.ts";
import { askDefaultBranch } from "../git/commit.ts";
import { commitAt, commitsIn } from "../git/log.ts";
import { QUIET_FETCH } from "../git/remote.ts";
import { findGitValue, type GitOptions } from "../git/run.ts";
import { readStatus } from "../git/status.ts";
import { MAIN_TRUNKS } from "../git/upstream.ts";
import type { Plan } from "../plans/state/plan.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { withWorktreesLocked } from "./make.ts";

const FETCH_SECONDS = 120;

export interface Start {
  commit: string;
  /** What the person calls it, as `origin/main`. */
  name: string;
  /** The branch that the work is to be merged into. */
  base?: string;
}

/** A repo of the person's, its present branch, and the remote that has its base branches. */
interface Source {
  workspace: Workspace;
  options: GitOptions;
  current?: string;
  remote?: string;
}

async function readSource(workspace: Workspace, { workTree }: Checkout): Promise<Source> {
  const { current, baseRemote: remote } = await destinationOf(workspace, workTree);
  return { workspace, options: { cwd: workTree.root, env: workspace.env }, current, remote };
}

/** The remote's branch, freshly fetched, or as it was last fetched if the remote does not answer. */
async function fetchBranch(source: Source, branch?: string): Promise<Start | undefined> {
  const { workspace, options, remote } = source;
  if (!remote || !branch) return;
  const name = `${remote}/${branch}`;
  const refspec = `+refs/heads/${branch}:refs/remotes/${name}`;
  const words = ["git", "fetch", ...QUIET_FETCH, "--no-auto-gc", "--", remote, refspec];
  const variables = { GIT_TERMINAL_PROMPT: "0", LC_ALL: "C" };
  const fetched = await withWorktreesLocked(
    workspace,
    () => runAsPerson(words, { cwd: options.cwd, variables, seconds: FETCH_SECONDS }),
  );
  if (fetched.stderr.includes("couldn't find remote ref")) return;
  const commit = await commitAt(`refs/remotes/${name}`, options);
  if (fetched.code) {
    const cause = oneLine(findSecrets(lastWords(fetched)).text);
    workspace.env.warn(`Cannot fetch ${name}, so the run may start from older code. ${cause}`);
  }
  return commit ? { commit, name, base: branch } : undefined;
}

async function findLocalBranch(
  { options }: Source,
  name?: string,
): Promise<Start | undefined> {
  const commit = name && await commitAt(`refs/heads/${name}`, options);
  return name && commit ? { commit, name, base: name } : undefined;
}

/** The name of the remote's default branch. The remote is asked only if the clone has not recorded it. */
async function findDefaultBranch({ remote, options }: Source): Promise<string | undefined> {
  if (!remote) return;
  const known = await findGitValue(["symbolic-ref", "-q", `refs/remotes/${remote}/HEAD`], options);
  if (known) return below(`refs/remotes/${remote}`, known);
  return await askDefaultBranch(options.cwd, remote, FETCH_SECONDS);
}

/** The remote's default branch, or else a local one with a trunk's name. */
async function findTrunk(source: Source): Promise<Start | undefined> {
  const name = await findDefaultBranch(source);
  for (const find of [fetchBranch, findLocalBranch]) {
    for (const each of new Set([name, ...MAIN_TRUNKS])) {
      const found = await find(source, each);
      if (found) return found;
    }
  }
}

/** What `--base` names, if the repo has it. A local branch is taken as it is, with the commits that only it has. */
export async function findNamedStart(
  workspace: Workspace,
  checkout: Checkout,
  ref: string,
): Promise<Start | undefined> {
  const source = await readSource(workspace, checkout);
  const branch = await findLocalBranch(source, ref === "HEAD" ? source.current : ref) ??
    await fetchBranch(source, below(source.remote ?? "", ref));
  if (branch) return branch;
  const commit = await commitAt(ref, source.options);
  if (!commit) return await fetchBranch(source, ref);
  return { commit, name: ref, base: (await findTrunk(source))?.base };
}

export async function findStart(workspace: Workspace, plan: Plan, host: Checkout): Promise<Start> {
  const { repo } = host;
  const source = await readSource(workspace, host);
  const { current } = source;
  const base = plan.history.bases.find(({ trees }) => trees[repo]);
  const madeOn = base ? base.checkedOut?.[repo] ?? base.branches?.[repo] : current;
  const own = planOfBranch(workspace, madeOn) ? undefined : madeOn;
  const start = await fetchBranch(source, own) ?? await findTrunk(source) ??
    await findLocalBranch(source, own ?? current);
  if (start) return start;
  throw new Failure(
    `Cannot make a worktree of ${repo}: it has no branch to start from. Name a commit with --base, or run with --here.`,
  );
}

/** The files of a checkout that differ from its last commit. */
export async function listUncommitted(workspace: Workspace, checkout: Checkout): Promise<string[]> {
  const options = { cwd: checkout.workTree.root, env: workspace.env };
  const outputs = outputsOf(workspace, checkout.workTree.root);
  return (await readStatus(options)).map(({ path }) => path)
    .filter(codeFilter(workspace, checkout)).filter((path) => !outputs.includes(path));
}

/** Names the person's commits and uncommitted files that a worktree at `start` does not have. */
export async function warnOfUnseen(
  workspace: Workspace,
  checkout: Checkout,
  start: Start,
): Promise<void> {
  const options = { cwd: checkout.workTree.root, env: workspace.env };
  const hasCommits = await commitAt("HEAD", options);
  const commits = hasCommits
    ? await commitsIn(["-n", "100", "HEAD", `^${start.commit}`, "--"], options)
    : [];
  const lead = `${checkout.repo} starts from ${start.name}, so the run will not see`;
  const subjects = commits.map(({ id, subject }) => `${id} ${clip(subject, 50)}`);
  const files = await listUncommitted(workspace, checkout);
  listFiles(`${lead} these commits`, subjects).forEach(workspace.env.warn);
  listFiles(`${lead} these uncommitted files`, files).forEach(workspace.env.warn);
}
