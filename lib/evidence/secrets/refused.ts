// The secrets that last stopped a plan. The person's `accept` passes these, and no others.
import { changeJson, recordReader } from "../../base/json_state.ts";
import { isString, listOf, objectWith } from "../../base/shape.ts";
import { someOf } from "../../base/text.ts";
import { overrideFor } from "../../plans/state/advice.ts";
import type { Plan } from "../../plans/state/plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { nameSecret, type Secret } from "./scan.ts";

export interface RefusedSecret {
  id: string;
  name: string;
}

const readRefused = recordReader(
  listOf(objectWith<RefusedSecret>({ id: isString, name: isString })),
);

function refusedFile({ state }: Workspace, plan: Plan): string {
  return `${state}/secrets/${plan.id}.json`;
}

function isAccepted({ history }: Plan, id: string): boolean {
  return history.overrides.some(({ secrets }) => secrets?.includes(id));
}

export function listRefusedSecrets(workspace: Workspace, plan: Plan): RefusedSecret[] {
  const byRepo = readRefused(refusedFile(workspace, plan));
  return Object.values(byRepo).flat().filter(({ id }) => !isAccepted(plan, id));
}

/** Gives the secrets that the person has not accepted, and records them in place of the repo's last ones. */
export async function recordUnaccepted(
  workspace: Workspace,
  plan: Plan,
  repo: string,
  found: Secret[],
): Promise<Secret[]> {
  const secrets = found.filter(({ id }) => !isAccepted(plan, id));
  const file = refusedFile(workspace, plan);
  if (secrets.length || readRefused(file)[repo]?.length) {
    await changeJson(file, readRefused, (byRepo) => {
      byRepo[repo] = secrets.map((secret) => ({ id: secret.id, name: nameSecret(repo, secret) }));
    });
  }
  return secrets;
}

/** Names the first secret of each file. */
export function listSecretNames(repo: string, secrets: Secret[]): string {
  const byFile = Map.groupBy(secrets, ({ object }) => object.path || object.id);
  return someOf([...byFile.values()].map(([first]) => nameSecret(repo, first)), 8);
}

export function adviseOnAccepting(plan: Plan): string {
  return `If it may be published, the user can type ${overrideFor(plan, "accept")}.`;
}
