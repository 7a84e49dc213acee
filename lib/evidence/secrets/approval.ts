// A secret in the reviewed changes withholds their approval.
import { blobOf, isAbsent } from "../../git/edits.ts";
import { storeOptions } from "../../git/store.ts";
import { findUpstreamCommit } from "../../git/upstream.ts";
import type { ListedFile } from "../../ledger/events.ts";
import { baseBranch } from "../../ledger/history.ts";
import type { Plan } from "../../plans/state/plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Checkout, checkoutsOf } from "../checkouts/checkouts.ts";
import { withoutPersonsWork } from "../safety/persons_work.ts";
import { adviseOnAccepting, listSecretNames, recordUnaccepted } from "./refused.ts";
import { scanObjects, type Secret, withoutKnown } from "./scan.ts";

async function findNewSecrets(
  workspace: Workspace,
  plan: Plan,
  checkout: Checkout,
  listed: ListedFile[],
): Promise<Secret[]> {
  const { history } = plan;
  const { key, repo, workTree } = checkout;
  // The person's own files do not ship, and no executor may be sent to change them.
  const files = await withoutPersonsWork(workspace, plan, checkout, listed);
  const options = await storeOptions(workspace, workTree);
  const present = files.filter(({ after }) => !isAbsent(after));
  const objects = present.map(({ path, after }) => ({ id: blobOf(after), path }));
  let secrets = await scanObjects(objects, options);
  if (!secrets.length) return [];
  const began = (history.start[key] ?? history.start[repo])?.head;
  const pulled = await findUpstreamCommit("HEAD", baseBranch(history, repo), options);
  for (const base of new Set([began, pulled])) {
    if (base) secrets = await withoutKnown(secrets, base, options);
  }
  return secrets;
}

/** Why an approval of the files cannot stand, in one text for each repo that has a secret. */
export async function objectToSecrets(
  workspace: Workspace,
  plan: Plan,
  files: ListedFile[],
): Promise<string[]> {
  const objections: string[] = [];
  for (const [repo, checkouts] of Map.groupBy(checkoutsOf(workspace, plan), ({ repo }) => repo)) {
    const found = await Promise.all(checkouts.map((checkout) => {
      const own = files.filter((file) => (file.checkout ?? file.repo) === checkout.key);
      return own.length ? findNewSecrets(workspace, plan, checkout, own) : [];
    }));
    const secrets = await recordUnaccepted(workspace, plan, repo, found.flat());
    if (!secrets.length) continue;
    objections.push(
      `The change would publish a secret: ${listSecretNames(repo, secrets)}. ` +
        "Have the code read it from the environment, and have git ignore a file of secrets. " +
        "Only if the value is made up, put the comment gitleaks:allow on its line. " +
        adviseOnAccepting(plan),
    );
  }
  return objections;
}
