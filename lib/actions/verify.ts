// The `verify` action. It checks out only the base, and reads the branch as git objects.
import { Refusal } from "../base/errors.ts";
import { asObject, asText, type JsonObject } from "../base/json.ts";
import { count } from "../base/text.ts";
import type { Result } from "../cli/command.ts";
import {
  type BranchVerification,
  verificationText,
  verifyBranch,
} from "../evidence/proof/verify_branch.ts";
import { fetchFrom } from "../git/remote.ts";
import { publicLine } from "../shipping/public_text.ts";
import { findWorkspace } from "../workspace/workspace.ts";
import { addToSummary, cloneRepo, type Job, readPullRequest } from "./job.ts";

/** GitHub drops a summary of more than 1 MiB. */
const LISTED_FILES = 1000;

/** The event's pull request, and the commits to compare. A merge queue has made commits of its own. */
async function findChange(job: Job): Promise<{ pull: JsonObject; base?: string; head: string }> {
  const group = asObject(job.event.merge_group);
  const number = /\/pr-(\d+)-\w+$/.exec(asText(group.head_ref))?.[1];
  if (number) {
    const pull = await readPullRequest(job, number);
    return { pull, base: asText(group.base_sha), head: asText(group.head_sha) };
  }
  const pull = asObject(job.event.pull_request);
  if (pull.head) return { pull, head: asText(asObject(pull.head).sha) };
  throw new Refusal(`Cannot verify on "${job.name}": use pull_request_target or merge_group.`);
}

function summarize(
  { covered, uncovered, unread, exempt, signer, refused }: BranchVerification,
): string {
  const list = (heading: string, paths: string[]): string[] => {
    const items = paths.slice(0, LISTED_FILES).map((path) => `- ${publicLine(path)}`);
    const more = paths.length > LISTED_FILES ? [`- and ${paths.length - LISTED_FILES} more`] : [];
    return paths.length ? [`### ${heading}`, [...items, ...more].join("\n")] : [];
  };
  const signed = signer ? `The statement is signed by ${signer}.` : "No signature was checked.";
  return [
    `## ${covered.length} of ${count(covered.length + uncovered.length, "file")} approved`,
    publicLine(refused ?? signed),
    ...list("Not approved", uncovered),
    ...list("Approved, and not read", unread),
    ...list("Not code, so not reviewed", exempt),
  ].join("\n\n");
}

export async function verifyJob(job: Job): Promise<Result> {
  const { pull, base, head } = await findChange(job);
  const [target, source] = [pull.base, pull.head].map(asObject);
  const workTree = await cloneRepo(job, asText(target.ref));
  await fetchFrom(workTree, "origin", head);
  const workspace = findWorkspace({ ...job.env, cwd: workTree.root });
  const [result] = await verifyBranch(workspace, job.folder, {
    base: base ?? "HEAD",
    head,
    remote: `${job.server}/${asText(asObject(source.repo).full_name) || job.forge.path}.git`,
    branch: asText(source.ref),
  });
  addToSummary(job, summarize(result));
  return { text: verificationText(result), json: result, code: result.uncovered.length ? 2 : 0 };
}
