// What is recorded of a dispatch.
import { savePacket } from "../../evidence/packets/saved.ts";
import { type Dispatch, KEPT_TEXT, type LedgerEvent } from "../../ledger/events.ts";
import { noteHistory } from "../../ledger/history.ts";
import { canonicalText } from "../../plans/notes/content_hash.ts";
import { FINAL, MASTER } from "../../plans/notes/files.ts";
import { coversOf, idsOf, type Plan } from "../../plans/state/plan.ts";
import { machineId } from "../../workspace/origin.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Evidence } from "./dispatch_evidence.ts";
import type { DispatchRequest } from "./dispatch_rules.ts";

/** Returns the text of each unstarted step, unless a plan review has already recorded it. */
function unrecordedNotes(plan: Plan): Dispatch["notes"] {
  const recorded = noteHistory(plan.history, MASTER).dispatches.flatMap(({ notes }) => notes ?? []);
  return plan.steps.filter(({ exists, frozen }) => exists && !frozen)
    .map(({ key, planned }) => ({ note: key, text: canonicalText(planned).slice(0, KEPT_TEXT) }))
    .filter(({ note, text }) => !recorded.some((each) => each.note === note && each.text === text));
}

/** Saves the packet for the review's receipt, and gives the ledger's events. */
export function recordDispatch(
  workspace: Workspace,
  plan: Plan,
  { role, note: key, session }: DispatchRequest,
  known: Pick<Dispatch, "run" | "reviewer">,
  { trees, packet, base, checkedOut }: Evidence,
): LedgerEvent[] {
  if (packet) savePacket(workspace, plan.id, known.run, packet);
  const step = plan.steps.find((each) => each.key === key);
  const note = step ?? plan.master;
  const isNew = !noteHistory(plan.history, key).dispatches.some(({ judged }) =>
    judged.plan === note.hash.plan
  );
  const dispatch: Dispatch = {
    ...{ kind: "dispatch", ...known, role, note: key, session, judged: note.hash, trees },
    ...step && { repos: step.repos },
    ...key === MASTER && { steps: idsOf(plan.steps), notes: unrecordedNotes(plan) },
    covers: key === FINAL ? undefined : coversOf(note),
    text: key !== FINAL && isNew ? canonicalText(note.planned).slice(0, KEPT_TEXT) : undefined,
    origin: machineId(workspace),
    checkedOut,
    rules: plan.history.dispatches.length ? undefined : plan.rules,
    packet: packet && { size: packet.text.length, whole: packet.whole },
  };
  return base ? [base, dispatch] : [dispatch];
}
