// What `plan:fix` asks of GitHub, and tells it.
import { explain, unlessFailed } from "../../base/errors.ts";
import { asObject, asText, type JsonObject, objectsIn, tryObject } from "../../base/json.ts";
import { clip, oneLine, splitLines } from "../../base/text.ts";
import type { Forge } from "../forge.ts";
import { gh, RateLimited, repoFlag } from "../github.ts";

/** A comment is cut to this many characters as it is read. */
const COMMENT_LENGTH = 3000;

/** The name of the job that `init --github` writes. A review mends it, and no executor can. */
export const VERIFY_CHECK = "vaultgate verify";

export interface Comment {
  id: string;
  author: string;
  body: string;
  /** Whether the account that `gh` is logged in to wrote it. */
  isOwn: boolean;
}

export interface Thread {
  id: string;
  /** The file, with the line if the thread still has one. */
  place: string;
  comments: Comment[];
}

export interface Check {
  name: string;
  /** It is empty for a check from outside GitHub Actions. */
  workflow: string;
  state: "passed" | "failed" | "pending" | "held";
  url: string;
  /** The ids that a job of GitHub Actions has. */
  run?: string;
  job?: string;
}

export interface PullRequestView {
  state: "open" | "merged" | "closed";
  id: string;
  head: string;
  base: string;
  /** Whether GitHub says that the base must be merged into the branch. */
  needsBase: boolean;
  checks: Check[];
  /** Each reviewer's last word, if that requests changes. */
  rejections: Comment[];
  /** The comments that are in no thread. */
  comments: Comment[];
}

/** GitHub's words for a check that has not passed. A `held` one waits for a person. */
const CHECK_STATES: Record<string, Check["state"]> = {
  "FAILURE": "failed",
  "ERROR": "failed",
  "TIMED_OUT": "failed",
  "STARTUP_FAILURE": "held",
  "CANCELLED": "held",
  "ACTION_REQUIRED": "held",
  "STALE": "held",
  "PENDING": "pending",
  "EXPECTED": "pending",
  "": "pending",
};

const THREADS = `query Threads($owner: String!, $name: String!, $number: Int!, $endCursor: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(first: 50, after: $endCursor) {
      pageInfo { hasNextPage endCursor }
      nodes { id isResolved path line comments(last: 50) { nodes { id body viewerDidAuthor author { login } } } }
    }
  } }
}`;
const REPLY = `mutation Reply($id: ID!, $body: String!) {
  addPullRequestReviewThreadReply(input: { pullRequestReviewThreadId: $id, body: $body }) { comment { id } }
}`;
const COMMENT = `mutation Comment($id: ID!, $body: String!) {
  addComment(input: { subjectId: $id, body: $body }) { clientMutationId }
}`;

export function callApi(
  forge: Forge,
  doing: string,
  args: string[],
  options?: Parameters<typeof gh>[3],
): Promise<string> {
  return gh(forge, doing, ["api", ...args, "--hostname", forge.host], options);
}

async function callGraphQl(
  forge: Forge,
  doing: string,
  query: string,
  variables: JsonObject,
): Promise<JsonObject> {
  const input = JSON.stringify({ query, variables });
  const text = await callApi(forge, doing, ["graphql", "--input", "-"], { input });
  return asObject(tryObject(text)?.data);
}

/** Gives `undefined` if the token may not make the call, or there is nothing to make it on. */
async function unlessDenied(call: Promise<string>): Promise<string | undefined> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof RateLimited || !/HTTP 4\d\d/.test(explain(error))) throw error;
  }
}

function parseComment({ id, author, body, viewerDidAuthor }: JsonObject): Comment {
  return {
    id: asText(id),
    author: asText(asObject(author).login),
    body: clip(asText(body), COMMENT_LENGTH),
    isOwn: viewerDidAuthor === true,
  };
}

/**
 * The checks, without those that a later one replaced. Two runs of one workflow, as for a push and
 * for its pull request, both count, unless the first was cancelled or is the `verify` action's.
 */
export function parseChecks(rollup: JsonObject[]): Check[] {
  const all = rollup.map((each) => {
    const name = clip(oneLine(asText(each.name) || asText(each.context)), 200);
    const url = asText(each.detailsUrl) || asText(each.targetUrl);
    const [, run, job] = /\/actions\/runs\/(\d+)\/jobs?\/(\d+)/.exec(url) ?? [];
    const state = CHECK_STATES[asText(each.conclusion) || asText(each.state)] ?? "passed";
    // A check that is still queued has no start.
    const start = asText(each.startedAt).replace(/^(0001.*)?$/, "9");
    return { name, workflow: oneLine(asText(each.workflowName)), state, url, run, job, start };
  });
  return all.filter(({ name, workflow, state, run, start }) =>
    !all.some((other) =>
      other.name === name && other.workflow === workflow && other.start > start &&
      (other.run === run || state === "held" || name === VERIFY_CHECK)
    )
  );
}

export async function viewPullRequest(forge: Forge, number: number): Promise<PullRequestView> {
  const fields =
    "id,state,headRefOid,baseRefName,mergeable,mergeStateStatus,statusCheckRollup,reviews,comments";
  const args = ["pr", "view", String(number), "--json", fields, ...repoFlag(forge)];
  const view = asObject(tryObject(await gh(forge, "read the pull request", args)));
  const verdicts = objectsIn(view.reviews).filter(({ state }) =>
    state !== "COMMENTED" && state !== "PENDING"
  );
  const lastWords = new Map(verdicts.map((review) => [asObject(review.author).login, review]));
  return {
    state: asText(view.state).toLowerCase() as PullRequestView["state"],
    id: asText(view.id),
    head: asText(view.headRefOid),
    base: asText(view.baseRefName),
    needsBase: view.mergeable === "CONFLICTING" || view.mergeStateStatus === "BEHIND",
    checks: parseChecks(objectsIn(view.statusCheckRollup)),
    rejections: [...lastWords.values()].filter(({ state }) => state === "CHANGES_REQUESTED")
      .map(parseComment),
    comments: objectsIn(view.comments).map(parseComment),
  };
}

/** Reads the unresolved threads a page at a time, and keeps only what it needs of each. */
export async function listThreads(forge: Forge, number: number): Promise<Thread[]> {
  const [owner, name] = forge.path.split("/");
  const threads: Thread[] = [];
  for (let endCursor: unknown = null;;) {
    const variables = { owner, name, number, endCursor };
    const { repository } = await callGraphQl(forge, "read the review threads", THREADS, variables);
    const page = asObject(asObject(asObject(repository).pullRequest).reviewThreads);
    for (const { id, isResolved, path, line, comments } of objectsIn(page.nodes)) {
      if (isResolved) continue;
      threads.push({
        id: asText(id),
        place: oneLine([path, line].filter(Boolean).join(":")),
        comments: objectsIn(asObject(comments).nodes).map(parseComment),
      });
    }
    if (!asObject(page.pageInfo).hasNextPage) return threads;
    endCursor = asObject(page.pageInfo).endCursor;
  }
}

/** Gives `undefined` if the token may not ask, as for a contributor from a fork. */
export async function canWrite(forge: Forge, login: string): Promise<boolean | undefined> {
  if (!login) return false;
  const path = `repos/${forge.path}/collaborators/${encodeURIComponent(login)}/permission`;
  try {
    const answer = tryObject(await callApi(forge, `look up ${login}`, [path]));
    return ["admin", "write"].includes(asText(answer?.permission));
  } catch (error) {
    if (error instanceof RateLimited || !/HTTP 40[34]/.test(explain(error))) throw error;
    if (explain(error).includes("HTTP 404")) return false;
  }
}

/** Gives a test of whether a check failed on the commit too, in the same workflow. */
export async function readFailures(
  forge: Forge,
  commit: string,
): Promise<(check: Check) => boolean> {
  const list = async (path: string, filter: string): Promise<string[]> => {
    const args = [`repos/${forge.path}/${path}per_page=100`, "--paginate", "-q", filter];
    const names = await unlessDenied(callApi(forge, "read the base's checks", args));
    return splitLines(names ?? "").map(oneLine);
  };
  const failed = 'select(.conclusion // .state | IN("failure", "timed_out", "error"))';
  const names = [
    ...await list(`commits/${commit}/check-runs?`, `.check_runs[] | ${failed} | .name`),
    ...await list(`commits/${commit}/status?`, `.statuses[] | ${failed} | .context`),
  ];
  const workflows = await list(
    `actions/runs?head_sha=${commit}&`,
    `.workflow_runs[] | ${failed} | .name`,
  );
  return ({ name, workflow }) =>
    names.includes(name) && (!workflow || workflows.includes(workflow));
}

/** Starts a run's failed jobs again, and gives whether the token may do that. */
export async function rerunFailedJobs(forge: Forge, run: string): Promise<boolean> {
  const args = ["-X", "POST", `repos/${forge.path}/actions/runs/${run}/rerun-failed-jobs`];
  return await unlessDenied(callApi(forge, "run a check again", args)) !== undefined;
}

/** Saves a job's log in a file, and gives whether GitHub still has it. */
export async function saveLog(forge: Forge, job: string, output: string): Promise<boolean> {
  const path = `repos/${forge.path}/actions/jobs/${job}/logs`;
  const save = (...flags: string[]): Promise<string> =>
    callApi(forge, "read a check's log", [path, ...flags], { output });
  // The newest gh refuses a coloured log without this flag, and the oldest refuses the flag.
  const saving = save("--allow-escape-sequences").catch((error) => {
    if (!explain(error).includes("unknown flag")) throw error;
    return save();
  });
  return await unlessDenied(saving) !== undefined;
}

/** Answers in a thread, or else below the pull request whose id is given. */
export async function postAnswer(
  forge: Forge,
  to: { id: string; isThread: boolean },
  body: string,
): Promise<void> {
  await callGraphQl(forge, "answer a comment", to.isThread ? REPLY : COMMENT, { id: to.id, body });
}

/** When the limits that are used up lift, in milliseconds since 1970. Asking counts against none. */
export async function findLimitReset(forge: Forge): Promise<number> {
  const answer = await unlessFailed(() => callApi(forge, "read the rate limit", ["rate_limit"]));
  const { core, graphql } = asObject(tryObject(answer ?? "")?.resources);
  const spent = [core, graphql].map(asObject).filter(({ remaining }) => remaining === 0);
  return Math.max(0, ...spent.map(({ reset }) => Number(reset) * 1000 || 0));
}
