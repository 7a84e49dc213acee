// What a push must not publish: a secret, the vault's notes, or the person's files and trunk commits.
import { below, isWithin } from "../../base/paths.ts";
import { findSecrets } from "../../base/secrets.ts";
import { oneLine, someOf } from "../../base/text.ts";
import { emptyTree } from "../../git/edits.ts";
import { mergeBase } from "../../git/log.ts";
import { type GitObject, listObjects } from "../../git/objects.ts";
import { gitLines, type GitOptions } from "../../git/run.ts";
import type { WorkTree } from "../../git/work_tree.ts";
import { baseBranch } from "../../ledger/history.ts";
import type { Plan } from "../../plans/state/plan.ts";
import { CONFIG_FILE, type Workspace } from "../../workspace/workspace.ts";
import { listChanges } from "../coverage/verify.ts";
import { findCopies } from "./copies.ts";
import { idOfFile } from "./private_files.ts";
import { adviseOnAccepting, listNames, listSecretNames, recordUnaccepted } from "./refused.ts";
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
  const found = await withoutKnown(await scanObjects(repo, objects, options), from, options);
  const secrets = await recordUnaccepted(workspace, plan, repo, found);
  if (!secrets.length) return;
  const squash = await adviseOnSquashing(outgoing, secrets.map(({ object }) => object));
  return `it would publish a secret: ${listSecretNames(secrets)}. ` +
    `Take it out, if it is still there.${squash} ${adviseOnAccepting(plan)}`;
}

/** A review sees only where the commits end, so an earlier one may still hold a copy of a private file. */
async function explainCopies(
  workspace: Workspace,
  plan: Plan,
  outgoing: Outgoing,
  objects: GitObject[],
): Promise<string | undefined> {
  const { repo } = outgoing;
  const copies = await findCopies(workspace, plan, outgoing, objects);
  const found = await Promise.all(copies.map(async (copy) => (
    {
      copy,
      id: await idOfFile(repo, copy.origin),
      name: `${repo}:${copy.path} (from ${copy.origin})`,
    }
  )));
  const refused = await recordUnaccepted(workspace, plan, `copies in ${repo}`, found);
  if (!refused.length) return;
  const squash = await adviseOnSquashing(outgoing, refused.map(({ copy }) => copy));
  return `it would publish what the user had kept out of git: ${listNames(refused)}.${squash} ${
    adviseOnAccepting(plan)
  }`;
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

/**
 * A plan in the person's checkout starts on top of whatever they have committed to their own copy of
 * its base. Those commits are private if they change code, and a remote has the base without them.
 */
async function explainLocalCommits(
  workspace: Workspace,
  plan: Plan,
  outgoing: Outgoing,
): Promise<string | undefined> {
  const { history } = plan;
  const { repo, to, options } = outgoing;
  const base = baseBranch(history, repo);
  const began = history.start[repo]?.head;
  if (history.worktrees || !began || history.bases[0]?.checkedOut?.[repo] !== base) return;
  const tip = await mergeBase([began, to], options);
  if (!tip) return;
  const flags = ["--no-show-signature", "--format=%H %s"];
  const lines = await gitLines(["log", ...flags, tip, "--not", "--remotes", "--"], options);
  const arePrivate = lines.length > 0 &&
    (await gitLines(["for-each-ref", `refs/remotes/*/${base}`], options)).length > 0 &&
    (await listChanges(workspace, { ...outgoing, repos: [repo], to: tip })).files.length > 0;
  const commits = (arePrivate ? lines : []).map((line) => {
    const [id] = line.split(" ", 1);
    return { id, name: `${id.slice(0, 7)}${findSecrets(line.slice(id.length)).text}` };
  });
  const refused = await recordUnaccepted(workspace, plan, `commits of ${repo}`, commits);
  if (!refused.length) return;
  const names = listNames(refused);
  return `it would publish commits that only the user's local ${base} has: ${names}. ` +
    `The user can push ${base} first. ${adviseOnAccepting(plan)}`;
}

/** Whether no remote is known to have any commit, so that a push sends the whole history. */
async function isFirstPush(options: GitOptions): Promise<boolean> {
  const [remotes, branches] = await Promise.all([
    gitLines(["remote"], options),
    gitLines(["for-each-ref", "--count=1", "refs/remotes"], options),
  ]);
  return remotes.length > 0 && !branches.length;
}

/** Says what private thing a push would publish, and how to go on. It completes "Cannot push: ...". */
export async function explainPrivateContent(
  workspace: Workspace,
  plan: Plan,
  asked: Outgoing,
): Promise<string | undefined> {
  const outgoing = await isFirstPush(asked.options)
    ? { ...asked, from: await emptyTree(asked.options) }
    : asked;
  const objects = await listObjects(rangeOf(outgoing), outgoing.options);
  return await explainSecrets(workspace, plan, outgoing, objects) ??
    await explainCopies(workspace, plan, outgoing, objects) ??
    await explainNotes(workspace, outgoing, objects) ??
    await explainLocalCommits(workspace, plan, outgoing);
}
