// What a push must not publish in any of its commits: a secret, or the vault's notes.
import { below, isWithin } from "../../base/paths.ts";
import { oneLine, someOf } from "../../base/text.ts";
import { type GitObject, listObjects } from "../../git/objects.ts";
import { gitLines, type GitOptions } from "../../git/run.ts";
import type { WorkTree } from "../../git/work_tree.ts";
import type { Plan } from "../../plans/state/plan.ts";
import { CONFIG_FILE, type Workspace } from "../../workspace/workspace.ts";
import { adviseOnAccepting, listSecretNames, recordUnaccepted } from "./refused.ts";
import { scanObjects, withoutKnown } from "./scan.ts";

export interface Outgoing {
  repo: string;
  workTree: WorkTree;
  /** The base, and what is pushed. Each is a commit, or a tree that `options` can read. */
  from: string;
  to: string;
  /** Commits that this remote already has are not sent. By default, those of any remote are not. */
  remote?: string;
  options: GitOptions;
}

function rangeOf({ from, to, remote }: Outgoing): string[] {
  return [to, "--not", from, `${from}^{tree}`, remote ? `--remotes=${remote}` : "--remotes"];
}

/** Says how to take the objects out of the branch's history, if a commit has them. */
async function adviseOnSquashing(outgoing: Outgoing, objects: GitObject[]): Promise<string> {
  const ids = objects.map(({ id }) => id);
  const flags = ["--topo-order", "--no-show-signature", "--format=%H", "--raw", "--no-abbrev"];
  const log = await gitLines(["log", ...flags, ...rangeOf(outgoing), "--"], outgoing.options);
  const oldest = log.findLastIndex((line) => ids.some((id) => line.includes(id)));
  const commit = log.slice(0, oldest + 1).findLast((line) => !line.startsWith(":"))?.slice(0, 10);
  if (!commit) return "";
  return ` A push sends every commit, so also replace those from ${commit} on with one: ` +
    `on that branch, run \`git reset --soft ${commit}^\` and commit again.`;
}

async function explainSecrets(
  workspace: Workspace,
  plan: Plan,
  outgoing: Outgoing,
  objects: GitObject[],
): Promise<string | undefined> {
  const { repo, from, options } = outgoing;
  const found = await withoutKnown(await scanObjects(objects, options), from, options);
  const secrets = await recordUnaccepted(workspace, plan, repo, found);
  if (!secrets.length) return;
  const squash = await adviseOnSquashing(outgoing, secrets.map(({ object }) => object));
  return `it would publish a secret: ${listSecretNames(repo, secrets)}. ` +
    `Take it out, if it is still there.${squash} ${adviseOnAccepting(plan)}`;
}

/** The vault's folder from the work tree's top, if it is in there and its notes must stay private. */
function privateFolder({ vault, config }: Workspace, { root }: WorkTree): string | undefined {
  return config.ship.notes ? undefined : below(root, vault);
}

/** Whether a new commit in the work tree could take private notes with it. */
export async function hasUncommittedNotes(
  workspace: Workspace,
  workTree: WorkTree,
): Promise<boolean> {
  const folder = privateFolder(workspace, workTree);
  if (!folder) return false;
  const status = ["--literal-pathspecs", "status", "--porcelain", "-unormal", "--", folder];
  return (await gitLines(status, { cwd: workTree.root, env: workspace.env })).length > 0;
}

async function explainNotes(
  workspace: Workspace,
  outgoing: Outgoing,
  objects: GitObject[],
): Promise<string | undefined> {
  const folder = privateFolder(workspace, outgoing.workTree);
  if (!folder) return;
  const notes = objects.filter(({ path }) => isWithin(folder, path) && /\.(md|jsonl)$/.test(path));
  if (!notes.length) return;
  const names = oneLine(someOf([...new Set(notes.map(({ path }) => path))], 4));
  return `it would publish the vault's notes, which hold the user's prompts: ${names}. ` +
    `Leave them uncommitted.${await adviseOnSquashing(outgoing, notes)} ` +
    `To publish notes, the user can set "ship": {"notes": true} in ${CONFIG_FILE}.`;
}

/** Says what private thing a push would publish, and how to go on. It completes "Cannot push: ...". */
export async function explainPrivateContent(
  workspace: Workspace,
  plan: Plan,
  outgoing: Outgoing,
): Promise<string | undefined> {
  const objects = await listObjects(rangeOf(outgoing), outgoing.options);
  return await explainSecrets(workspace, plan, outgoing, objects) ??
    await explainNotes(workspace, outgoing, objects);
}
