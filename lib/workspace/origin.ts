import { readText } from "../base/read.ts";
import type { Workspace } from "./workspace.ts";

/** This workspace's name on this machine, if it has been given one. It writes nothing. */
export function knownMachineId({ state }: Workspace): string | undefined {
  return readText(`${state}/origin`) || undefined;
}

/** A random name for this workspace on this machine. A ledger may hold runs from several. */
export function machineId({ state }: Workspace): string {
  const path = `${state}/origin`;
  const known = readText(path);
  if (known) return known;
  Deno.mkdirSync(state, { recursive: true });
  try {
    Deno.writeTextFileSync(path, crypto.randomUUID().slice(0, 13), { createNew: true });
  } catch (error) {
    // Another process has just named it.
    if (!(error instanceof Deno.errors.AlreadyExists)) throw error;
  }
  return readText(path)!;
}
