// The vault of the `run` action: a branch that each job clones, and pushes to beside other jobs.
import { isExpected, Refusal } from "../base/errors.ts";
import { withLock } from "../base/lock.ts";
import { someOf } from "../base/text.ts";
import { writeFile } from "../base/write.ts";
import { matchSecrets } from "../evidence/secrets/scan.ts";
import { gitAsPerson } from "../git/commit.ts";
import { commitAt, mergeBase } from "../git/log.ts";
import { listObjects, readObjects } from "../git/objects.ts";
import { askRemoteRef, fetchFrom, NOTHING_ELSE } from "../git/remote.ts";
import { tryGit } from "../git/run.ts";
import type { WorkTree } from "../git/work_tree.ts";
import { approvedFiles } from "../ledger/history.ts";
import { planFolder } from "../plans/notes/files.ts";
import { loadPlan } from "../plans/store/load.ts";
import { findPlanBranches } from "../shipping/branches.ts";
import { preparePush } from "../shipping/push.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type Job, makeRepo } from "./job.ts";

const PUSH_TRIES = 8;

export class VaultBranch {
  private constructor(
    private readonly job: Job,
    readonly workTree: WorkTree,
    private readonly ref: string,
  ) {}

  static async clone(job: Job): Promise<VaultBranch> {
    const path = job.env.get("VAULTGATE_VAULT_REPOSITORY") ?? job.forge.path;
    const ref = `refs/heads/${job.env.get("VAULTGATE_VAULT_BRANCH") ?? "vaultgate-vault"}`;
    const vault = new VaultBranch(job, await makeRepo(job, "vault", path), ref);
    // Jobs work on different plans, so where two wrote one file, both are right.
    writeFile(`${vault.workTree.gitDir}/info/attributes`, "* merge=union\n");
    await vault.pull();
    return vault;
  }

  private run(...args: string[]): Promise<string> {
    return gitAsPerson("update the vault", args, this.workTree);
  }

  private async pull(): Promise<void> {
    if (!await askRemoteRef(this.workTree, "origin", this.ref)) return;
    await fetchFrom(this.workTree, "origin", `+${this.ref}:refs/remotes/origin/vault`);
    // The first two jobs each begin a history.
    await this.run("merge", "-q", "--no-edit", "--allow-unrelated-histories", "origin/vault");
  }

  /** Throws if a commit that the remote lacks holds a secret. */
  async refuseSecrets(): Promise<void> {
    const options = { cwd: this.workTree.root, env: this.job.env };
    const objects = await listObjects(["--branches", "--not", "--remotes"], options);
    const paths = new Map(objects.map(({ id, path }) => [id, path]));
    const names = new Set<string>();
    for await (const [id, text] of readObjects([...paths.keys()], options)) {
      // By its path, a note would be scanned as leniently as the docs of a project.
      for (const { line, kind } of matchSecrets("", text)) {
        names.add(`${paths.get(id) || "a commit's message"}:${line} (a ${kind})`);
      }
    }
    if (!names.size) return;
    throw new Refusal(
      `Cannot push the vault: it would publish a secret: ${someOf([...names], 8)}. ` +
        "The notes since its last push are not saved. Take the secret out of the issue or file that it came from.",
    );
  }

  async push(plan: string): Promise<void> {
    const { root } = this.workTree;
    await withLock(`${root}/${planFolder(plan)}`, () => this.run("add", "-A"));
    if ((await tryGit(["diff", "--cached", "--quiet"], { cwd: root, env: this.job.env })).code) {
      await this.run("commit", "-q", "-m", `Work on ${plan}`);
    }
    await this.refuseSecrets();
    for (let tries = 1;; tries++) {
      try {
        if (tries > 1) await this.pull();
        await this.run("push", ...NOTHING_ELSE, "origin", `HEAD:${this.ref}`);
        return;
      } catch (error) {
        if (tries === PUSH_TRIES || !isExpected(error)) throw error;
        await new Promise((wake) => setTimeout(wake, Math.random() * 500 * tries));
      }
    }
  }
}

/**
 * Pushes the plan's commits and then the vault, so that the vault names no commit that only this
 * machine has. A branch that has a pull request is pushed only by shipping.
 */
export async function saveProgress(
  workspace: Workspace,
  vault: VaultBranch,
  id: string,
): Promise<void> {
  const plan = await loadPlan(workspace, id);
  const options = { cwd: workspace.root!, env: workspace.env };
  const { branch } = plan.history.commits.at(-1) ?? {};
  const tip = branch && await commitAt(`refs/heads/${branch}`, options);
  if (tip && await mergeBase([tip, `refs/remotes/origin/${branch}`], options) !== tip) {
    if (plan.history.pullRequests.size) return;
    const { work: [work] } = await findPlanBranches(workspace, plan, approvedFiles(plan.history));
    await (await preparePush(work, tip, { isUnfinished: true })).send();
  }
  await vault.push(id);
}
