// The packets in the working state. Each waits there for its review, and then shows what was approved.
import { tryObject } from "../../base/json.ts";
import { entryNames, readText } from "../../base/read.ts";
import { remove, writeFile } from "../../base/write.ts";
import type { Plan } from "../../plans/state/plan.ts";
import { safeName } from "../../workspace/sessions.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { isApproval } from "../coverage/baseline.ts";
import type { Packet } from "./layout.ts";

export function packetFolder({ state }: Workspace, plan: string): string {
  return `${state}/packets/${plan}`;
}

function packetPath(workspace: Workspace, plan: string, run: string): string {
  return `${packetFolder(workspace, plan)}/${safeName(run)}.json`;
}

export function savePacket(workspace: Workspace, plan: string, run: string, packet: Packet): void {
  writeFile(packetPath(workspace, plan, run), JSON.stringify(packet));
}

export function savedPacket(workspace: Workspace, plan: string, run: string): Packet | undefined {
  return tryObject(readText(packetPath(workspace, plan, run), Infinity) ?? "") as
    | Packet
    | undefined;
}

/** Deletes the plan's full diffs, and the packets that were not approved. */
export function prunePackets(workspace: Workspace, { id, ledger }: Plan): void {
  const kept = ledger.flatMap((entry) =>
    entry.kind === "review" && isApproval(entry) ? packetPath(workspace, id, entry.run) : []
  );
  const folder = packetFolder(workspace, id);
  for (const name of entryNames(folder)) {
    if (!kept.includes(`${folder}/${name}`)) remove(`${folder}/${name}`);
  }
}
