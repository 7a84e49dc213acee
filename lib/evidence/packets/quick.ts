// The packet for a quick plan's one review. That is also its final review, so it shows all that would ship.
import type { Trees } from "../../ledger/events.ts";
import type { Plan, Step } from "../../plans/state/plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { checkEvidence } from "../checks/evidence.ts";
import { uncovered } from "../coverage/coverage.ts";
import { type Changes, diffFiles } from "./diff_files.ts";
import { historyNote, shipped } from "./final.ts";
import { packetFolder } from "./saved.ts";
import { contractsIn, packetNotes } from "./notes.ts";
import { layOut, type Packet } from "./layout.ts";
import type { DiffFile } from "./risk.ts";

export async function quickPacket(
  workspace: Workspace,
  plan: Plan,
  step: Step,
  now: Trees,
): Promise<Packet> {
  const comparisons = await uncovered(workspace, plan, now);
  const contracts = await contractsIn(workspace, step.repos);
  const filesOf = (changes: Changes[]): Promise<DiffFile[]> =>
    diffFiles(changes, undefined, contracts);
  const all = await Promise.all(
    comparisons.map((each) => shipped(workspace, plan, each, now[each.checkout.key])),
  );
  const [open, files] = await Promise.all([filesOf(comparisons), filesOf(all)]);
  const head = [
    `Review packet for ${plan.id}: all that would ship, with any earlier commits of the branch.`,
    ...(await checkEvidence(workspace, plan, step, now)).lines,
    ...await packetNotes(workspace, plan, step.repos, comparisons, now, contracts),
    ...historyNote(all),
  ];
  const edits = (list: DiffFile[]): string => JSON.stringify(list.map(({ listed }) => listed));
  const first = edits(open) === edits(files)
    ? undefined
    : { title: "The change itself:", files: open, covered: true };
  const full = `${packetFolder(workspace, plan.id)}/${step.key}.diff`;
  return layOut({ head, files, first, full }, workspace.config.packet.budget);
}
