// The in-toto statement that carries a branch's approvals to other machines. It has the names and
// ids of files, and no text that a person or an agent wrote about them.
import { Refusal } from "../../base/errors.ts";
import { formatJson, isString, listOf, objectWith, tryObject } from "../../base/json.ts";
import { findSecrets } from "../../base/secrets.ts";
import { fold } from "../../base/text.ts";
import { hideValues } from "../../base/variables.ts";
import { listApprovals, type PlanHistory } from "../coverage/approvals.ts";
import type { FileApproval } from "../coverage/coverage.ts";

const STATEMENT_TYPE = "https://in-toto.io/Statement/v1";
const PREDICATE_TYPE = "urn:vaultgate:approvals:v1";

/** The files of the commit that a statement's ref points to. */
export const STATEMENT_FILE = "statement.json";
export const SIGNATURE_FILE = "statement.json.sig";

/** What `coverage` needs to know of one file in one approval. */
type StatedFile = Omit<FileApproval, "repo" | "plan" | "at" | "kind">;

interface StatedApproval extends Pick<FileApproval, "plan" | "at" | "kind"> {
  /** It is `overridden` if the person gave it, and not a reviewer. */
  verdict: "approved" | "overridden";
  model?: string;
  checks?: { command: string; result: string }[];
  files: StatedFile[];
}

export interface Predicate {
  /** The project, as `acme/api`. */
  repository: string;
  approvals: StatedApproval[];
}

const isContent = (value: unknown): boolean =>
  isString(value) && /^\d{6} [\da-f]{40,64}$/.test(value);

const isPredicate = objectWith<Predicate>({
  repository: isString,
  approvals: listOf(objectWith<StatedApproval>({
    plan: isString,
    at: isString,
    kind: (value) => value === "step" || value === "final",
    files: listOf(objectWith<StatedFile>({
      path: isString,
      before: isContent,
      after: isContent,
      start: (value) => value === undefined || isContent(value),
    })),
  })),
});

export function statementRef(branch: string): string {
  return `refs/vaultgate/${branch}`;
}

/** The last two parts of a remote's address, which are the same however the project is reached. */
export function projectIn(address: string): string {
  return fold(address.replace(/(\.git)?\/*$/, "").split(/[/:]/).slice(-2).join("/"));
}

/** A plan's approvals of the paths, which `repos` have. `name` is what the statement calls the plan. */
export function stateApprovals(
  plan: PlanHistory,
  name: string,
  repos: string[],
  paths: Set<string>,
): StatedApproval[] {
  const checkouts: (string | undefined)[] = [undefined];
  // A checkout's key may hold a folder's name, and `coverage` only compares the keys.
  const numberOf = (key: string | undefined): string | undefined =>
    key && String(checkouts.includes(key) ? checkouts.indexOf(key) : checkouts.push(key) - 1);
  return plan.history.approvals.flatMap((approval): StatedApproval[] => {
    const listed = listApprovals({ ...plan, history: { ...plan.history, approvals: [approval] } })
      .filter(({ repo, path }) => repos.includes(repo) && paths.has(path));
    if (!listed.length) return [];
    const review = approval.kind === "review" ? approval : undefined;
    return [{
      plan: name,
      at: approval.at,
      kind: listed[0].kind,
      verdict: approval.kind === "override" ? "overridden" : "approved",
      model: review?.model,
      checks: review?.checks?.filter(({ repo }) => repos.includes(repo))
        .map(({ command, result }) => ({ command: findSecrets(hideValues(command)).text, result })),
      files: listed.map(({ path, before, after, start, patch, omitted, checkout, rejectedAt }) => (
        { path, before, after, start, patch, omitted, checkout: numberOf(checkout), rejectedAt }
      )),
    }];
  });
}

export function formatStatement(commit: string, predicate: Predicate): string {
  const subject = [{ name: predicate.repository, digest: { gitCommit: commit } }];
  return formatJson({ _type: STATEMENT_TYPE, subject, predicateType: PREDICATE_TYPE, predicate });
}

export function parseStatement(text: string): Predicate {
  const { _type, predicateType, predicate } = tryObject(text) ?? {};
  if (_type === STATEMENT_TYPE && predicateType === PREDICATE_TYPE && isPredicate(predicate)) {
    return predicate;
  }
  throw new Refusal("it is damaged, or is from a newer vaultgate. Ship the branch again.");
}

/** The approvals as `coverage` takes them, for a repo of that name. */
export function listStatedApprovals(approvals: StatedApproval[], repo: string): FileApproval[] {
  return approvals.flatMap(({ plan, at, kind, files }) =>
    files.map((file) => ({ ...file, repo, plan, at, kind }))
  );
}
