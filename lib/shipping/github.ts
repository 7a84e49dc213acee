// Pull requests, through the person's own `gh`.
import { Failure } from "../base/errors.ts";
import { asObject, asText, objectsIn, tryObject } from "../base/json.ts";
import { lastWords, MISSING, runAsPerson } from "../base/programs.ts";
import { findSecrets } from "../base/secrets.ts";
import { fold, splitLines } from "../base/text.ts";
import { gitSetting } from "../git/run.ts";
import type { PlanBranch } from "./branches.ts";

export interface PullRequest {
  url: string;
  state: "OPEN" | "CLOSED" | "MERGED";
  body: string;
  baseRefName: string;
  headRefOid: string;
}

/** Thrown when `gh` is missing or the remote is not on GitHub. The user then opens the request. */
export class NoGitHub extends Failure {}

const SECONDS = 120;
/** The exit code by which `gh` asks for a login. */
const NO_LOGIN = 4;

async function gh(
  { workTree }: PlanBranch,
  doing: string,
  args: string[],
  input?: string,
): Promise<string> {
  const variables = { GH_PROMPT_DISABLED: "1", GH_NO_UPDATE_NOTIFIER: "1", NO_COLOR: "1" };
  const result = await runAsPerson(["gh", "pr", ...args], {
    cwd: workTree.root,
    input,
    variables,
    seconds: SECONDS,
  });
  if (result.code === 0) return result.stdout.trim();
  if (result.code === MISSING) throw new NoGitHub("gh is not installed");
  if (/none of the git remotes/.test(result.stderr)) {
    throw new NoGitHub("gh knows no GitHub host for its remote");
  }
  const cause = result.code === NO_LOGIN
    ? " gh is not logged in. Run `gh auth login`."
    : `\n${findSecrets(lastWords(result)).text}`;
  throw new Failure(`Cannot ${doing} for "${workTree.root}":${cause}`);
}

/** The branch's open pull request, else its latest. Another person's fork may have a branch of that name. */
export async function findPullRequest(
  work: PlanBranch,
  branch: string,
  fork?: string,
): Promise<PullRequest | undefined> {
  const fields = "url,state,body,baseRefName,headRefOid,headRepositoryOwner,isCrossRepository";
  const args = ["list", "--head", branch, "--state", "all", "--json", fields];
  const listed = await gh(work, "open the pull request", args);
  const all = objectsIn(tryObject(`{"all":${listed}}`)?.all)
    .filter((each) =>
      !each.isCrossRepository || fold(asText(asObject(each.headRepositoryOwner).login)) === fork
    )
    .map((each) => ({ state: "OPEN", body: "", ...each }) as PullRequest);
  return all.find(({ state }) => state === "OPEN") ?? all[0];
}

/** The owner of the remote that is pushed to, when the pull request goes to another. */
export async function forkOwner(work: PlanBranch): Promise<string | undefined> {
  if (work.remote === work.baseRemote) return;
  const url = await gitSetting(`remote.${work.remote}.url`, work.options);
  return url && fold(url.replace(/\/$/, "").split(/[/:]/).at(-2) ?? "");
}

/** The words after `gh pr` that open the request, with its description on stdin. */
export function createArguments(
  { branch, base }: PlanBranch,
  title: string,
  fork?: string,
): string[] {
  const head = fork ? `${fork}:${branch}` : branch;
  return ["create", "--head", head, ...base ? ["--base", base] : [], "--title", title];
}

/** Gives the new request's address. */
export async function openPullRequest(
  work: PlanBranch,
  title: string,
  body: string,
  fork?: string,
): Promise<string> {
  const args = [...createArguments(work, title, fork), "--body-file", "-"];
  return splitLines(await gh(work, "open the pull request", args, body)).at(-1)!;
}

export async function editPullRequest(work: PlanBranch, url: string, body: string): Promise<void> {
  await gh(work, "update the pull request", ["edit", url, "--body-file", "-"], body);
}
