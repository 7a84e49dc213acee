// A plan's folder and its ledger, without the parsing of notes. The guard needs no more than this.
import { Failure } from "../vault/failure.ts";
import { vaultPath } from "../vault/paths.ts";
import { listFolder, MIB, readText } from "../vault/read.ts";
import { fold } from "../vault/text.ts";
import { requireVault, type Workspace } from "../vault/workspace.ts";
import { type Entry, LEDGER_FILE, parseLedger } from "./ledger.ts";
import type { Session } from "./session.ts";

export const MASTER = "00-master-plan";
export const LEDGER_LIMIT = 32 * MIB;

/** A plan's folder, from the vault. */
export function planFolder(id: string): string {
  return id.replace("/", "/plans/");
}

export function hasMaster(vault: string, id: string): boolean {
  return listFolder(`${vault}/${planFolder(id)}`).some(({ name }) => fold(name) === `${MASTER}.md`);
}

export function readLedger(workspace: Workspace, id: string): Promise<Entry[]> {
  const path = vaultPath(requireVault(workspace), `${planFolder(id)}/${LEDGER_FILE}`);
  return parseLedger(readText(path, LEDGER_LIMIT) ?? "", path);
}

/** The same, but a damaged ledger reads as empty, since it vouches for nothing. */
export async function soundLedger(workspace: Workspace, id: string): Promise<Entry[]> {
  try {
    return await readLedger(workspace, id);
  } catch (error) {
    if (error instanceof Failure) return [];
    throw error;
  }
}

/**
 * The plans that a session is attached to, the latest first. A draft whose write never happened is
 * left out. Any other plan that has vanished is damaged, and still holds the session.
 */
export function attachedPlans({ vault }: Workspace, { plans, drafts }: Session): string[] {
  return plans.filter((id) => !drafts.includes(id) || hasMaster(vault, id)).reverse();
}
