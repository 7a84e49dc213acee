// The check commands that the person has allowed for each plan.
import { changeJson, readCache } from "../../base/json_state.ts";
import { checksFolder } from "../../evidence/checkouts/outputs.ts";
import type { Workspace } from "../../workspace/workspace.ts";

function consentFile(workspace: Workspace): string {
  return `${checksFolder(workspace)}/consent/consent.json`;
}

export function hasConsent(workspace: Workspace, plan: string, command: string): boolean {
  return readCache<string[]>(consentFile(workspace))[plan]?.includes(command) ?? false;
}

/** For a command that the person has seen and let start. */
export function recordConsent(
  workspace: Workspace,
  plan: string,
  commands: string[],
): Promise<void> {
  return changeJson(consentFile(workspace), readCache<string[]>, (plans) => {
    plans[plan] = [...new Set([...plans[plan] ?? [], ...commands])];
  });
}
