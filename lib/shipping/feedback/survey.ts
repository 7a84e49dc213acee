// Looks at a plan's pull requests, and says what each needs. It fetches, and changes nothing else.
import { someOf } from "../../base/text.ts";
import { checkoutsOf, groupByWorkTree } from "../../evidence/checkouts/checkouts.ts";
import { destinationOf } from "../../evidence/checkouts/destination.ts";
import type { Plan } from "../../plans/state/plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { findForge, type Forge } from "../forge.ts";
import { findPullRequest } from "../github.ts";
import { canWrite, type Check, type Comment, listThreads, viewPullRequest } from "./api.ts";
import { type BranchStanding, compareBranch, type RemoteBranch } from "./branch.ts";
import { sortChecks, type SortedChecks } from "./checks.ts";
import { isListed, sortComments, type Standing } from "./comments.ts";

/** A pull request of the plan's. */
export interface Pull extends RemoteBranch {
  forge: Forge;
  url: string;
  /** What is known of those who have commented on it. */
  people: Map<string, Standing>;
}

/** An open pull request, as it is now. */
export interface Survey extends BranchStanding, SortedChecks {
  pull: Pull;
  baseName: string;
  /** Whether a check is still running, and whether any has appeared at all. */
  isPending: boolean;
  hasChecks: boolean;
  strangers: Comment[];
}

/** The pull requests on GitHub of the branches that the plan committed to. */
export async function findPulls(workspace: Workspace, { history }: Plan): Promise<Pull[]> {
  const pulls: Pull[] = [];
  for (const { workTree, repos } of groupByWorkTree(checkoutsOf(workspace))) {
    const branch = history.commits.findLast(({ repo }) => repos.includes(repo))?.branch;
    if (!branch) continue;
    const { remote, baseRemote } = await destinationOf(workspace, workTree, { branch });
    if (!remote || !baseRemote) continue;
    const options = { cwd: workTree.root, env: workspace.env };
    const forge = await findForge({ remote, baseRemote }, options);
    const url = forge.kind === "github" && (await findPullRequest(forge, branch))?.url;
    if (url) {
      pulls.push({ workTree, repos, branch, remote, baseRemote, forge, url, people: new Map() });
    }
  }
  return pulls;
}

async function findStanding({ config }: Workspace, forge: Forge, login: string): Promise<Standing> {
  if (isListed(config.fix.trust, login)) return "bot";
  const isWriter = await canWrite(forge, login);
  if (isWriter === undefined) return "unknown";
  return isWriter ? "writer" : "stranger";
}

export async function surveyPull(
  workspace: Workspace,
  pull: Pull,
): Promise<Survey | "merged" | "closed"> {
  const { forge, url, people } = pull;
  const number = Number(url.split("/").at(-1));
  const view = await viewPullRequest(forge, number);
  if (view.state !== "open") return view.state;
  const standing = await compareBranch(workspace, pull, view);
  const threads = await listThreads(forge, number);
  const inReviews = [...threads.flatMap(({ comments }) => comments), ...view.rejections];
  for (const { author } of [...inReviews, ...view.comments]) {
    if (!people.has(author)) people.set(author, await findStanding(workspace, forge, author));
  }
  const comments = sortComments(view, threads, (login) => people.get(login)!);
  // Just after a push, GitHub still shows the checks of the commit before.
  const isCurrent = view.head === standing.head;
  // The jobs of the `run` action, this one too, are among the checks after a review.
  const isOther = ({ run, workflow }: Check): boolean =>
    workflow !== "vaultgate run" && (!run || run !== workspace.env.get("GITHUB_RUN_ID"));
  const current = isCurrent ? view.checks.filter(isOther) : [];
  const checks = await sortChecks(workspace.state, forge, current, standing);
  const unknown = inReviews.filter(({ author, isOwn }) =>
    !isOwn && people.get(author) === "unknown"
  );
  if (unknown.length) {
    const names = someOf([...new Set(unknown.map(({ author }) => author))], 8);
    checks.problems.push(
      `You may not ask who can write to ${forge.path}, so the comments of ${names} are left. ` +
        'To have them fixed, list their authors in "fix.trust".',
    );
  }
  return {
    ...standing,
    ...checks,
    pull,
    baseName: view.base,
    isPending: !isCurrent || current.some(({ state }) => state === "pending"),
    hasChecks: current.length > 0,
    findings: [...checks.findings, ...comments.findings],
    strangers: comments.strangers,
  };
}
