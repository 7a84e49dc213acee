import type { LedgerEvent } from "../../ledger/events.ts";

/** Whether the person has paused the plan, and nobody has resumed it or dispatched on it since. */
export function isPaused(ledger: LedgerEvent[]): boolean {
  const last = ledger.findLast((entry) =>
    entry.kind === "override"
      ? entry.verb === "pause"
      : ["dispatch", "resumed", "closed"].includes(entry.kind)
  );
  return last?.kind === "override";
}
