// The check commands that the person has allowed for each plan.
import { isString, listOf } from "../../base/json.ts";
import { changeJson, recordReader } from "../../base/json_state.ts";
import { checksFolder } from "../../evidence/checkouts/outputs.ts";
import type { Workspace } from "../../workspace/workspace.ts";

const readConsent = recordReader(listOf(isString));

function consentFile(workspace: Workspace): string {
  return `${checksFolder(workspace)}/consent/consent.json`;
}

export function hasConsent(workspace: Workspace, plan: string, command: string): boolean {
  return readConsent(consentFile(workspace))[plan]?.includes(command) ?? false;
}

/** Records commands that the person has seen and allowed to run. */
export function recordConsent(
  workspace: Workspace,
  plan: string,
  commands: string[],
): Promise<void> {
  return changeJson(consentFile(workspace), readConsent, (plans) => {
    plans[plan] = [...new Set([...plans[plan] ?? [], ...commands])];
  });
}
