// What both GitHub actions start from: the event, the secrets and a clone of their own.
import { holdCredentials } from "../base/credentials.ts";
import { type Environment, personsVariables, setVariable } from "../base/environment.ts";
import { Refusal } from "../base/errors.ts";
import { asObject, type JsonObject, readObject, tryObject } from "../base/json.ts";
import { lastName, realTarget } from "../base/paths.ts";
import { splitLines } from "../base/text.ts";
import { gitAsPerson } from "../git/commit.ts";
import { fetchFrom } from "../git/remote.ts";
import { git } from "../git/run.ts";
import { type WorkTree, workTreeAt } from "../git/work_tree.ts";
import { callApi } from "../shipping/feedback/api.ts";
import type { Forge } from "../shipping/forge.ts";

export interface Job {
  /** The event's name and its payload. */
  name: string;
  event: JsonObject;
  /** The repo that the workflow belongs to. */
  forge: Forge;
  server: string;
  /** A folder that lasts as long as the job. */
  folder: string;
  env: Environment;
}

/** Through these, a program could reach the runner's services or the job's later steps. */
const RUNNERS_OWN = /^(ACTIONS_|GITHUB_(ENV|PATH|OUTPUT|STATE)$)/;

function requireVariable(env: Environment, name: string): string {
  const value = env.get(name);
  if (value) return value;
  throw new Refusal(`Cannot start: ${name} is not set. This command is for GitHub Actions.`);
}

/** `secrets` has the token on its first line, and any signing key after it. */
export function startJob(env: Environment, secrets: string): Job {
  const [token, ...key] = splitLines(secrets);
  const signingKey = key.join("\n").trim();
  const server = requireVariable(env, "GITHUB_SERVER_URL");
  if (!token) throw new Refusal('Cannot start: the action was given no "token".');
  holdCredentials({ server, token, signingKey });
  const folder = realTarget(
    Deno.makeTempDirSync({ dir: requireVariable(env, "RUNNER_TEMP"), prefix: "vaultgate-" }),
  );
  const { host } = new URL(server);
  const isSecret = (value: string): boolean =>
    [token, signingKey].some((secret) => secret && value.includes(secret));
  for (const [name, value] of Object.entries(personsVariables())) {
    if (RUNNERS_OWN.test(name) || isSecret(value)) setVariable(name, undefined);
  }
  setVariable("GH_HOST", host);
  setVariable("GIT_LFS_SKIP_SMUDGE", "1");
  return {
    name: requireVariable(env, "GITHUB_EVENT_NAME"),
    event: readObject(requireVariable(env, "GITHUB_EVENT_PATH")) ?? {},
    forge: { kind: "github", host, path: requireVariable(env, "GITHUB_REPOSITORY"), folder },
    server,
    folder,
    env,
  };
}

/** Makes an empty repo in the job's folder, whose origin is the project at `path`. No credential is stored in it. */
export async function makeRepo(job: Job, name: string, path: string): Promise<WorkTree> {
  const root = `${job.folder}/${name}`;
  Deno.mkdirSync(root, { recursive: true });
  for (
    const args of [
      ["init", "-q"],
      ["remote", "add", "origin", `${job.server}/${path}.git`],
      ["config", "user.name", "github-actions[bot]"],
      ["config", "user.email", "41898282+github-actions[bot]@users.noreply.github.com"],
    ]
  ) await git(args, { cwd: root, env: job.env });
  return workTreeAt(root)!;
}

/** Clones the job's repo, with `branch` checked out. */
export async function cloneRepo(job: Job, branch: string): Promise<WorkTree> {
  const { path } = job.forge;
  const workTree = await makeRepo(job, `code/${lastName(path)}`, path);
  await fetchFrom(workTree, "origin", "+refs/heads/*:refs/remotes/origin/*");
  const args = ["checkout", "-q", "-B", branch, `refs/remotes/origin/${branch}`, "--"];
  await gitAsPerson(`check out ${branch}`, args, workTree);
  return workTree;
}

export async function readPullRequest({ forge }: Job, number: unknown): Promise<JsonObject> {
  const path = `repos/${forge.path}/pulls/${Number(number)}`;
  return asObject(tryObject(await callApi(forge, "read the pull request", [path])));
}

/** Adds Markdown to the job's page. */
export function addToSummary({ env }: Job, text: string): void {
  const file = env.get("GITHUB_STEP_SUMMARY");
  if (file) Deno.writeTextFileSync(file, `${text}\n`, { append: true });
}
