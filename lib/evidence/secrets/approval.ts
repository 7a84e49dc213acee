// A secret in the reviewed changes withholds their approval, and so does a file of the person's.
import { blobOf, type FileEdit, isAbsent } from "../../git/edits.ts";
import { storeOptions } from "../../git/store.ts";
import { findUpstreamCommit } from "../../git/upstream.ts";
import type { ListedFile } from "../../ledger/events.ts";
import { baseBranch } from "../../ledger/history.ts";
import type { Plan } from "../../plans/state/plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Checkout, checkoutsOf } from "../checkouts/checkouts.ts";
import { withoutPersonsWork } from "../safety/persons_work.ts";
import { findPrivateFiles } from "./private_files.ts";
import {
  adviseOnAccepting,
  listNames,
  listSecretNames,
  type Private,
  recordUnaccepted,
} from "./refused.ts";
import { scanObjects, type Secret, withoutKnown } from "./scan.ts";

async function findNewSecrets(
  workspace: Workspace,
  { history }: Plan,
  { key, repo, workTree }: Checkout,
  files: FileEdit[],
): Promise<Secret[]> {
  const options = await storeOptions(workspace, workTree);
  const present = files.filter(({ after }) => !isAbsent(after));
  const objects = present.map(({ path, after }) => ({ id: blobOf(after), path }));
  let secrets = await scanObjects(repo, objects, options);
  if (!secrets.length) return [];
  const began = (history.start[key] ?? history.start[repo])?.head;
  const pulled = await findUpstreamCommit("HEAD", baseBranch(history, repo), options);
  for (const base of new Set([began, pulled])) {
    if (base) secrets = await withoutKnown(secrets, base, options);
  }
  return secrets;
}

/** Why an approval of the files cannot stand, if they would publish something private. */
export async function objectToSecrets(
  workspace: Workspace,
  plan: Plan,
  files: ListedFile[],
): Promise<string[]> {
  const objections: string[] = [];
  for (const [repo, checkouts] of Map.groupBy(checkoutsOf(workspace, plan), ({ repo }) => repo)) {
    let allSecrets: Secret[] = [];
    let allPrivate: Private[] = [];
    for (const checkout of checkouts) {
      const own = files.filter((file) => (file.checkout ?? file.repo) === checkout.key);
      if (!own.length) continue;
      // The person's own files do not ship, and no executor may be sent to change them.
      const edits = await withoutPersonsWork(workspace, plan, checkout, own);
      allSecrets = allSecrets.concat(await findNewSecrets(workspace, plan, checkout, edits));
      allPrivate = allPrivate.concat(await findPrivateFiles(workspace, plan, checkout, edits));
    }
    const secrets = await recordUnaccepted(workspace, plan, repo, allSecrets);
    if (secrets.length) {
      objections.push(
        `The change would publish a secret: ${listSecretNames(secrets)}. ` +
          "Have the code read it from the environment, and have git ignore a file of secrets. " +
          "Only if the value is made up, put the comment gitleaks:allow on its line. " +
          adviseOnAccepting(plan),
      );
    }
    const theirs = await recordUnaccepted(workspace, plan, `files of ${repo}`, allPrivate);
    if (theirs.length) {
      objections.push(
        `The change would publish what the user had kept out of git: ${listNames(theirs)}. ` +
          "Have git ignore it, or move it back. Rewrite or delete it only if it is a copy. " +
          adviseOnAccepting(plan),
      );
    }
  }
  return objections;
}
