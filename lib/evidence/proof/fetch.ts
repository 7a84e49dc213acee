// Fetches a branch's statement, and accepts it only if it is for this project and its signer counts.
import { variablesForGit } from "../../base/credentials.ts";
import { Refusal } from "../../base/errors.ts";
import { MIB } from "../../base/read.ts";
import { clip, oneLine, splitLines } from "../../base/text.ts";
import { commitInListing, QUIET_FETCH } from "../../git/remote.ts";
import { findGitValue, git, type GitOptions } from "../../git/run.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { findSigner, SIGNERS_FILE } from "./signature.ts";
import {
  parseStatement,
  type Predicate,
  projectIn,
  SIGNATURE_FILE,
  STATEMENT_FILE,
  statementRef,
} from "./statement.ts";

const SIZE_LIMIT = 16 * MIB;
const FETCH_MS = 120_000;

/** Where a branch was pushed. `remote` is a remote's name, or the address of a fork. */
export interface ProofSource {
  remote: string;
  branch: string;
}

export interface Proof {
  approvals: Predicate["approvals"];
  /** Set when the base lists signers. */
  signer?: string;
}

/** A file of a commit, if it has one. */
export async function readFileAt(
  commit: string,
  path: string,
  options: GitOptions,
): Promise<string | undefined> {
  const listed = await git(["ls-tree", "-l", "--full-tree", commit, "--", path], options);
  if (!listed) return;
  const [, , id, size] = listed.split(/\s+/);
  if (!(Number(size) <= SIZE_LIMIT)) {
    throw new Refusal(`${path} is no file of at most ${SIZE_LIMIT / MIB} MiB.`);
  }
  return await git(["cat-file", "blob", id], options);
}

/** Fetches into the store that `options` has, so the clone is left as it is. */
async function fetchCommit({ remote, branch }: ProofSource, options: GitOptions): Promise<string> {
  const ref = statementRef(branch);
  const ask = (...args: string[]): Promise<string> =>
    git(args, {
      ...options,
      variables: { ...options.variables, ...variablesForGit(args) },
      deadline: Date.now() + FETCH_MS,
    });
  const commit = commitInListing(await ask("ls-remote", "--", remote, ref), ref);
  if (!commit) {
    throw new Refusal(`the remote has no ${ref}, which \`plan:ship\` pushes with the branch.`);
  }
  await ask("fetch", ...QUIET_FETCH, "--no-auto-gc", "--refmap=", "--", remote, ref);
  return commit;
}

/** The projects that the clone's remotes are, and the one that the statement is fetched from. */
async function listProjects({ remote }: ProofSource, options: GitOptions): Promise<string[]> {
  const urls = await findGitValue(["config", "--get-regexp", "^remote\\..*\\.url$"], options);
  const addresses = splitLines(urls ?? "").map((line) => line.replace(/^\S+ /, ""));
  return [remote, ...addresses].map(projectIn);
}

/** `signers` is the base's list, if it has one. A statement that does not count is a `Refusal`. */
export async function fetchProof(
  workspace: Workspace,
  source: ProofSource,
  signers: string | undefined,
  options: GitOptions,
): Promise<Proof> {
  const commit = await fetchCommit(source, options);
  const text = await readFileAt(commit, STATEMENT_FILE, options) ?? "";
  const { repository, approvals } = parseStatement(text);
  if (!(await listProjects(source, options)).includes(repository)) {
    throw new Refusal(
      `it is for another repo, ${clip(oneLine(repository), 100)}. ` +
        "If this one was renamed, correct the remote's address and ship again.",
    );
  }
  if (signers === undefined) return { approvals };
  const signature = await readFileAt(commit, SIGNATURE_FILE, options);
  const signer = signature && await findSigner(workspace, text, signature, signers);
  if (signer) return { approvals, signer };
  const fault = signature ? "its signature is by no key" : "it is not signed with a key";
  throw new Refusal(`${fault} that the base lists in ${SIGNERS_FILE}.`);
}
