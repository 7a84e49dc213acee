// When the working state's copy of a plan counts for more than the vault's files.
import { ancestors } from "../../base/paths.ts";
import { isFolder, statOf } from "../../base/read.ts";
import { someOf } from "../../base/text.ts";
import { listSessions } from "../../workspace/sessions.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { readAttachment } from "./attachment.ts";
import { planFolder } from "../notes/files.ts";

export function isInGit({ vault }: Workspace): boolean {
  return [...ancestors(vault)].some((folder) => statOf(`${folder}/.git`));
}

/**
 * How what a plan has lost is healed. Only an attached plan is, so that the person can still pause
 * it and delete its ledger. One that `isOver` is only read from the copy, unless the caller has it
 * and its folder is there: a finished plan is not carried to other branches.
 */
export function healingOf(
  workspace: Workspace,
  id: string,
  isOver: boolean,
): "restore" | "read" | undefined {
  const isGone = !isFolder(`${workspace.vault}/${planFolder(id)}`);
  // Without git, only a person takes a whole plan away.
  if (isGone && !isInGit(workspace)) return;
  const holds = (session: string): boolean => readAttachment(workspace, session).plans.includes(id);
  const isCallers = workspace.env.session !== undefined && holds(workspace.env.session);
  if (!isCallers && !listSessions(workspace).some(holds)) return;
  return isOver && (isGone || !isCallers) ? "read" : "restore";
}

const ROLLED_BACK = "rolled back, as by git checkout, reset or stash";

export function lossNotice(id: string): string {
  return `Files of ${id} were ${ROLLED_BACK}. No receipt is lost: vaultgate goes by its own copy, ` +
    "and restores the files when the plan next changes or the turn ends.";
}

export function restoredNotice(id: string, names: string[]): string {
  return `Files of ${id} were ${ROLLED_BACK}. vaultgate has restored ${
    someOf(names, 4)
  } from its own copy.`;
}
