// Whether an agent may change a plan note: a pure function of the note before and after.
import { plainText } from "../claude/edit.ts";
import { commandFor } from "../plans/advice.ts";
import { canonical } from "../plans/judged.ts";
import type { Role } from "../plans/ledger.ts";
import { hasText, isReport, type Part, partsOf } from "../plans/parts.ts";
import { MASTER, type Plan } from "../plans/plan.ts";
import { gateOf, writtenVerdict } from "../plans/standing.ts";
import { parseNote } from "../vault/sections.ts";

export interface NoteEdit {
  plan: Plan;
  key: string;
  before: string;
  /** `undefined` when the result cannot be told. */
  after: string | undefined;
  /** The writer's role, when it is an executor or a reviewer. */
  role?: Role;
}

/** The note's reviews, logs and overrides. A bare heading, as in a skeleton, is none. */
function reportsIn(parts: Part[], key: string): string {
  const real = parts.filter((part) =>
    isReport(part) && (hasText(part) || writtenVerdict(part, gateOf({ key })) !== "unclear")
  );
  return real.map((part) => `${part.heading}\n${canonical([part])}`).join("\n");
}

/** Why the edit is refused and what to do instead, or `undefined` when it may go ahead. */
export function noteRefusal({ plan, key, before, after, role }: NoteEdit): string | undefined {
  if (after === undefined) return "the edit does not match the note. Read it again.";
  const written = plan.rules.approvals === "written";
  const [old, changed] = [before, after].map((text) => partsOf(parseNote(text)));
  const plans = (parts: Part[]): string => canonical(parts.filter((part) => !isReport(part)));
  if (role && (!written || plans(old) !== plans(changed))) {
    return "your final message is filed in the note for you. Put it there.";
  }
  if (!written && reportsIn(old, key) !== reportsIn(changed, key)) {
    return "only hooks write its Review, Execution Log and Override sections, from an agent's own " +
      "report. Leave them as they are, and run `vaultgate plan:status` to see what is next.";
  }
  // With the ledger unreadable there is no telling which notes were dispatched on.
  const frozen = (plan.damage !== undefined && plan.master.exists) || reportsIn(old, key) !== "" ||
    plan.ledger.some((entry) => "covers" in entry && entry.covers && entry.note === key);
  if (!frozen || after.startsWith(plainText(before).trimEnd())) return;
  const how = key === MASTER
    ? `run \`${commandFor(plan, "plan:revise")} --reason "what changed"\``
    : 'append a new "## Plan" section at the end';
  return `an agent has been dispatched on it, so it only grows, and vaultgate keeps its statuses. ` +
    `To correct it, ${how}.`;
}
