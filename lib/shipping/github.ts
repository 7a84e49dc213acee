// Pull requests on GitHub, through the person's own `gh`.
import { variablesForGh } from "../base/credentials.ts";
import { Failure, Refusal } from "../base/errors.ts";
import { asObject, asText, objectsIn, tryObject } from "../base/json.ts";
import { lastWords, MISSING, runAsPerson } from "../base/programs.ts";
import { findSecrets } from "../base/secrets.ts";
import { fold, splitLines } from "../base/text.ts";
import type { Forge } from "./forge.ts";

export interface PullRequest {
  url: string;
  state: "OPEN" | "CLOSED" | "MERGED";
  body: string;
  baseRefName: string;
  headRefOid: string;
  author?: { login: string };
  closedAt?: string;
}

export interface Issue {
  title: string;
  body: string;
  url: string;
}

export interface NewRequest {
  branch: string;
  base?: string;
  title: string;
  draft: boolean;
}

/** Thrown when `gh` is missing. The user then opens the request. */
export class NoGh extends Failure {}

/** The oldest `gh` that vaultgate is tested with. */
export const OLDEST_GH = "2.23.0";

/** Thrown when GitHub asks for fewer requests. */
export class RateLimited extends Failure {}

const SECONDS = 120;
/** The exit code by which `gh` asks for a login. */
const NO_LOGIN = 4;
const FIELDS =
  "url,state,body,baseRefName,headRefOid,author,closedAt,headRepositoryOwner,isCrossRepository";

/** Runs `gh` and gives what it printed. With `output`, that goes to a file instead. */
export async function gh(
  forge: Pick<Forge, "folder" | "path">,
  doing: string,
  args: string[],
  { input, output }: { input?: string; output?: string } = {},
): Promise<string> {
  const variables = { GH_PROMPT_DISABLED: "1", GH_NO_UPDATE_NOTIFIER: "1", NO_COLOR: "1" };
  const redirect = output ? ["sh", "-c", 'exec "$@" >"$0"', output] : [];
  const result = await runAsPerson([...redirect, "gh", ...args], {
    cwd: forge.folder,
    input,
    variables: { ...variables, ...variablesForGh() },
    seconds: SECONDS,
  });
  if (result.code === 0) return result.stdout.trim();
  if (result.code === MISSING) throw new NoGh("gh is not installed");
  // The help that follows a complaint about the arguments would push the complaint out.
  const [stderr] = result.stderr.split(/^Usage:/m);
  const cause = result.code === NO_LOGIN
    ? " gh is not logged in. Run `gh auth login`."
    : `\n${findSecrets(lastWords({ ...result, stderr })).text}`;
  const Cause = /rate limit|HTTP 429|too quickly/i.test(result.stderr) ? RateLimited : Failure;
  throw new Cause(`Cannot ${doing} in ${forge.path}:${cause}`);
}

/** Without this flag, gh would choose among the remotes by rules of its own. */
export function repoFlag({ host, path }: Forge): string[] {
  return ["--repo", `${host}/${path}`];
}

/** The branch's open pull request, else its latest. Another person's fork may have a branch of that name. */
export async function findPullRequest(
  forge: Forge,
  branch: string,
): Promise<PullRequest | undefined> {
  const args = ["pr", "list", "--head", branch, "--state", "all", "--json", FIELDS];
  const listed = await gh(forge, "open the pull request", [...args, ...repoFlag(forge)]);
  const all = objectsIn(tryObject(`{"all":${listed}}`)?.all)
    .filter(({ isCrossRepository, headRepositoryOwner }) =>
      forge.fork
        ? fold(asText(asObject(headRepositoryOwner).login)) === fold(forge.fork)
        : !isCrossRepository
    )
    .map((each) => ({ state: "OPEN", body: "", ...each }) as PullRequest);
  return all.find(({ state }) => state === "OPEN") ?? all[0];
}

export async function hasOwnOpenRequest(forge: Forge, branch: string): Promise<boolean> {
  const request = await findPullRequest(forge, branch);
  if (request?.state !== "OPEN") return false;
  const query = "query=query UserCurrent{viewer{login}}";
  const args = ["api", "graphql", "--hostname", forge.host, "-f", query];
  const login = await gh(forge, "tell who is logged in", [...args, "-q", ".data.viewer.login"]);
  return request.author?.login === login;
}

/** The words after `gh` that open the request, apart from its description. */
export function createArguments(
  forge: Forge,
  { branch, base, title, draft }: NewRequest,
): string[] {
  return [
    ...["pr", "create", "--head", forge.fork ? `${forge.fork}:${branch}` : branch],
    ...base ? ["--base", base] : [],
    ...repoFlag(forge),
    ...["--title", title],
    ...draft ? ["--draft"] : [],
  ];
}

/** Gives the new request's address. */
export async function openPullRequest(
  forge: Forge,
  request: NewRequest,
  body: string,
): Promise<string> {
  const args = [...createArguments(forge, request), "--body-file", "-"];
  return splitLines(await gh(forge, "open the pull request", args, { input: body })).at(-1)!;
}

/** This uses the API, because `gh pr edit` before 2.82.1 asks for a field that GitHub has retired. */
export async function editPullRequest(
  forge: Forge,
  url: string,
  fields: { body: string } | { base: string },
): Promise<void> {
  // The address has the project's present name, which the remote lacks after a rename.
  const path = `repos${new URL(url).pathname.replace(/\/pull\/(?=\d+$)/, "/pulls/")}`;
  const args = ["api", "-X", "PATCH", path, "--hostname", forge.host, "--input", "-"];
  await gh(forge, "update the pull request", args, { input: JSON.stringify(fields) });
}

/** Reads an issue by its address, or by its number in the repo that holds `cwd`. Its comments are left out. */
export async function readIssue(name: string, cwd: string): Promise<Issue> {
  if (!/^(#?\d+|https?:\/\/\S+\/issues\/\d+)$/.test(name)) {
    throw new Refusal(`Cannot read the issue "${name}": give its number or its address.`);
  }
  const args = ["issue", "view", name, "--json", "title,body,url"];
  const text = await gh({ folder: cwd, path: `"${cwd}"` }, `read the issue ${name}`, args);
  const { title, body, url } = tryObject(text) ?? {};
  return { title: asText(title), body: asText(body), url: asText(url) };
}
