// The private things that last stopped a plan. The person's `accept` passes these, and no others.
import { isString, listOf, objectWith } from "../../base/json.ts";
import { changeJson, recordReader } from "../../base/json_state.ts";
import { oneLine, someOf } from "../../base/text.ts";
import { overrideFor } from "../../plans/state/advice.ts";
import type { Plan } from "../../plans/state/plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Secret } from "./scan.ts";

/** A secret, a file or a commit that is published only if the person accepts it. */
export interface Private {
  id: string;
  name: string;
}

const readRefused = recordReader(listOf(objectWith<Private>({ id: isString, name: isString })));

function refusedFile({ state }: Workspace, plan: Plan): string {
  return `${state}/secrets/${plan.id}.json`;
}

function isAccepted({ history }: Plan, id: string): boolean {
  return history.overrides.some(({ secrets }) => secrets?.includes(id));
}

export function listRefused(workspace: Workspace, plan: Plan): Private[] {
  const byKey = readRefused(refusedFile(workspace, plan));
  return Object.values(byKey).flat().filter(({ id }) => !isAccepted(plan, id));
}

/** Gives what the person has not accepted, and records it in place of the last that `key` had. */
export async function recordUnaccepted<T extends Private>(
  workspace: Workspace,
  plan: Plan,
  key: string,
  found: T[],
): Promise<T[]> {
  const refused = found.filter(({ id }) => !isAccepted(plan, id));
  const file = refusedFile(workspace, plan);
  if (refused.length || readRefused(file)[key]?.length) {
    await changeJson(file, readRefused, (byKey) => {
      byKey[key] = refused.map(({ id, name }) => ({ id, name }));
    });
  }
  return refused;
}

export function listNames(found: Private[]): string {
  return oneLine(someOf(found.map(({ name }) => name), 8));
}

/** Names the first secret of each file. */
export function listSecretNames(secrets: Secret[]): string {
  const byFile = Map.groupBy(secrets, ({ object }) => object.path || object.id);
  return listNames([...byFile.values()].map(([first]) => first));
}

export function adviseOnAccepting(plan: Plan): string {
  return `If it may be published, the user can type ${overrideFor(plan, "accept")}.`;
}
