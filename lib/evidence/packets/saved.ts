// The packets in the working state. Each waits there for its review, and then shows what was approved.
import { isObject, isString, listOf, objectWith, optional } from "../../base/json.ts";
import { readState } from "../../base/json_state.ts";
import { entryNames } from "../../base/read.ts";
import { remove, writeFile } from "../../base/write.ts";
import type { ListedFile } from "../../ledger/events.ts";
import type { Plan } from "../../plans/state/plan.ts";
import { safeName } from "../../workspace/sessions.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type DiffPart, packetsFolder } from "./reading.ts";

export interface Packet {
  text: string;
  files: string[];
  /** Whether it holds every hunk that the reviewer must read. */
  whole: boolean;
  /** The path of the full diff, when the text leaves any of that out. */
  full?: string;
  /** The files that hold what the reviewer must read beside the text. */
  parts?: DiffPart[];
  /** The changes that an approval of it covers. */
  listed: ListedFile[];
}

const isPacket = objectWith<Packet>({
  text: isString,
  files: listOf(isString),
  listed: listOf(isObject),
  parts: optional(listOf(isObject)),
});

export function packetFolder(workspace: Workspace, plan: string): string {
  return `${packetsFolder(workspace)}/${plan}`;
}

function packetPath(workspace: Workspace, plan: string, run: string): string {
  return `${packetFolder(workspace, plan)}/${safeName(run)}.json`;
}

export function savePacket(workspace: Workspace, plan: string, run: string, packet: Packet): void {
  writeFile(packetPath(workspace, plan, run), JSON.stringify(packet));
}

export function savedPacket(workspace: Workspace, plan: string, run: string): Packet | undefined {
  return readState(packetPath(workspace, plan, run), isPacket);
}

/** Deletes the plan's full diffs, and the packets that were not approved. */
export function prunePackets(workspace: Workspace, { id, history }: Plan): void {
  const kept = history.approvals.flatMap((entry) =>
    entry.kind === "review" ? packetPath(workspace, id, entry.run) : []
  );
  const folder = packetFolder(workspace, id);
  for (const name of entryNames(folder)) {
    if (!kept.includes(`${folder}/${name}`)) remove(`${folder}/${name}`);
  }
}
