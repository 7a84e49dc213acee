// `plan:verify`: judges a clone's branch by the vault's ledgers, or by the statement that was pushed with it.
import { Refusal } from "../../base/errors.ts";
import { CODEMAP, lastName } from "../../base/paths.ts";
import { isFolder } from "../../base/read.ts";
import { count, oneLine, someOf } from "../../base/text.ts";
import { remove } from "../../base/write.ts";
import { repoName } from "../../git/identity.ts";
import { commitAt } from "../../git/log.ts";
import { storeOptions } from "../../git/store.ts";
import { findWorkTree, type WorkTree } from "../../git/work_tree.ts";
import { givenBase } from "../../knowledge/tasks/branch.ts";
import { LEDGER_FILE } from "../../plans/notes/files.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { callersWorktree, checkoutsOf, groupByWorkTree } from "../checkouts/checkouts.ts";
import { destinationOf } from "../checkouts/destination.ts";
import {
  type CommitRange,
  findPushBase,
  judgeChanges,
  listChanges,
  type Verification,
  verifyRange,
} from "../coverage/verify.ts";
import { fetchProof, type Proof, type ProofSource, readFileAt } from "./fetch.ts";
import { SIGNERS_FILE } from "./signature.ts";
import { listStatedApprovals } from "./statement.ts";

/** The work trees that a call means, each with the names that the config or `repo` gives it. */
function findMeantWorkTrees(
  workspace: Workspace,
  repo?: string,
): { workTree: WorkTree; repos: string[] }[] {
  const here = findWorkTree(workspace.env.cwd);
  const checkouts = checkoutsOf(workspace, undefined, callersWorktree(workspace))
    .filter((checkout) => !repo || checkout.repo === repo);
  const inHere = checkouts.filter(({ workTree }) => workTree.root === here?.root);
  const isOtherClone = here && !repo && here.root !== findWorkTree(workspace.root ?? "/")?.root;
  const chosen = inHere.length || isOtherClone ? inHere : checkouts;
  if (chosen.length) return groupByWorkTree(chosen);
  if (here) return [{ workTree: here, repos: repo ? [repo] : [] }];
  throw new Refusal(
    `Cannot verify "${workspace.env.cwd}": it is in no git repo. Run this in the clone.`,
  );
}

export interface VerifyOptions extends Partial<ProofSource> {
  base?: string;
  repo?: string;
  /** The commit to judge. The default is HEAD. */
  head?: string;
}

export interface BranchVerification extends Verification {
  by: "ledger" | "statement";
  /** Who signed the statement, if the base lists signers. */
  signer?: string;
  /** Why the statement does not count, if it does not. */
  refused?: string;
}

/**
 * Whether a file that no review is shown can pass unseen. The config and the agents cannot, since
 * they decide what later jobs run and approve.
 */
function isInertNote(path: string): boolean {
  const isNote = path.endsWith(".md") || lastName(path) === LEDGER_FILE;
  return isNote && !/(^|\/)\./.test(path.replace(`${CODEMAP}/`, ""));
}

async function verifyByStatement(
  workspace: Workspace,
  range: CommitRange,
  { remote, branch }: Partial<ProofSource>,
  signers: string | undefined,
): Promise<BranchVerification> {
  const repo = range.repos.join(", ") || repoName(range.workTree);
  const changes = await listChanges(workspace, range, isInertNote);
  let proof: Proof | undefined;
  let refused: string | undefined;
  if (changes.files.length) {
    if (!remote || !branch) {
      throw new Refusal(
        "Cannot tell where the branch's statement is. Give --branch NAME and --remote R, " +
          "or set VAULTGATE_VAULT to the vault's folder.",
      );
    }
    try {
      proof = await fetchProof(workspace, { remote, branch }, signers, range.options);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      refused = `No statement counts for ${branch}: ${error.message}`;
    }
  }
  const approvals = listStatedApprovals(proof?.approvals ?? [], repo);
  const verification = await judgeChanges(range, changes, repo, approvals);
  return { ...verification, by: "statement", signer: proof?.signer, refused };
}

async function verifyWorkTree(
  workspace: Workspace,
  temporary: Workspace,
  meant: Pick<CommitRange, "workTree" | "repos">,
  given: VerifyOptions,
): Promise<BranchVerification> {
  const { head: to = "HEAD" } = given;
  const options = await storeOptions(temporary, meant.workTree);
  const { current, remote, base, baseRemote } = await destinationOf(workspace, meant.workTree);
  const baseTip = await commitAt(given.base ?? `refs/remotes/${baseRemote}/${base}`, options);
  const from = given.base
    ? (await givenBase(given.base, options, to)).mergeBase
    : await findPushBase(temporary, meant, to);
  if (!from) {
    throw new Refusal(
      `Cannot tell what the branch in "${meant.workTree.root}" is based on. Give --base REF. A shallow clone needs its whole history first.`,
    );
  }
  const isOnBase = (current !== undefined && current === base) ||
    from === await commitAt(to, options);
  if (given.branch && given.branch !== current && !given.head && isOnBase) {
    throw new Refusal(
      `Cannot verify ${given.branch} in "${meant.workTree.root}": its base is checked out in its place. Check it out first.`,
    );
  }
  const range = { ...meant, from, to, options };
  // The base's tip decides, since a branch could start from a commit that is older than the list.
  const signers = await readFileAt(baseTip ?? from, SIGNERS_FILE, options);
  if (workspace.configured && signers === undefined && !given.branch && !given.remote) {
    return { ...await verifyRange(workspace, range), by: "ledger" };
  }
  const source = { remote: given.remote ?? remote, branch: given.branch ?? current };
  return await verifyByStatement(temporary, range, source, signers);
}

/** Verifies what is committed. Nothing is written but a temporary folder in `scratch`. */
export async function verifyBranch(
  found: Workspace,
  scratch: string,
  given: VerifyOptions,
): Promise<BranchVerification[]> {
  // A config that came with the clone names a vault that this machine may not have.
  const isNamed = found.env.get("VAULTGATE_VAULT") !== undefined;
  const workspace = {
    ...found,
    configured: isNamed || (found.configured && isFolder(found.vault)),
  };
  const state = Deno.makeTempDirSync({ dir: scratch, prefix: "vaultgate-verify-" });
  try {
    const results: BranchVerification[] = [];
    for (const meant of findMeantWorkTrees(workspace, given.repo)) {
      results.push(await verifyWorkTree(workspace, { ...workspace, state }, meant, given));
    }
    return results;
  } finally {
    remove(state);
  }
}

export function verificationText(
  { repo, base, covered, uncovered, unread, exempt, by, signer, refused }: BranchVerification,
): string {
  const since = `since ${base.slice(0, 10)}`;
  const total = count(covered.length + uncovered.length, "file");
  const passed = covered.length
    ? `receipts cover the ${total} changed`
    : "in what is checked out, no code has changed";
  const failed = `no receipt covers ${uncovered.length} of the ${total} changed`;
  const signature = signer
    ? `The statement is signed by ${signer}.`
    : `The base has no ${SIGNERS_FILE}, so the statement's signature was not checked.`;
  return [
    uncovered.length ? `${repo}: ${failed} ${since}:` : `${repo}: ${passed} ${since}.`,
    ...uncovered.map((path) => `  ${oneLine(path)}`),
    refused,
    by === "statement" && covered.length && signature,
    unread.length && `Approved, and not read: ${oneLine(someOf(unread, 12))}.`,
    exempt.length && `Not code, so not reviewed: ${oneLine(someOf(exempt, 12))}.`,
  ].filter(Boolean).join("\n");
}
