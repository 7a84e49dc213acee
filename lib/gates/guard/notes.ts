// Whether an agent may change a plan note. Writing a master plan attaches the session.
import { Refusal } from "../../base/errors.ts";
import { readText } from "../../base/read.ts";
import { hasCredentials } from "../../base/secrets.ts";
import { addedText, editedText, plainText } from "../../claude/edit.ts";
import type { HookCall } from "../../claude/hook.ts";
import type { Reply } from "../../claude/reply.ts";
import type { ToolCall } from "../../claude/tools.ts";
import type { Role } from "../../ledger/events.ts";
import { noteHistory, rulesOf } from "../../ledger/history.ts";
import { withoutMarks } from "../../markdown/layout.ts";
import { parseNote, textOf } from "../../markdown/sections.ts";
import { MASTER } from "../../plans/notes/files.ts";
import { hasText, isReport, type Part, partsOf } from "../../plans/notes/parts.ts";
import { stateShown, withoutStateBlock } from "../../plans/notes/state_block.ts";
import { readHistory } from "../../plans/store/histories.ts";
import { roleOf } from "../../workflow/runs/roles.ts";
import { inSession } from "../shared/session.ts";

interface NoteEdit {
  /** Whether an agent has been dispatched on the note, or the person has overridden its review. */
  isFrozen: boolean;
  /** Whether agents may append reviews and logs. */
  written: boolean;
  key: string;
  before: string;
  /** The note after the edit, or `undefined` when the edit does not apply. */
  after: string | undefined;
  /** The writer's role, when it is an executor or a reviewer. */
  role?: Role;
}

function textIn(parts: Part[]): string {
  return parts.map((part) => `${part.heading}\n${textOf(part.lines)}`).join("\n");
}

/** The note's reviews, logs and overrides. An empty section, as in a template, does not count. */
function reportsIn(parts: Part[]): string {
  return textIn(
    parts.filter((part) => isReport(part) && (hasText(part) || /approved/i.test(part.heading))),
  );
}

/** Why the edit is refused and what to do instead, or `undefined` when it may go ahead. */
export function noteRefusal(
  { isFrozen, written, key, before, after, role }: NoteEdit,
): string | undefined {
  if (after === undefined) return "the edit does not match the note. Read it again.";
  if (hasCredentials(addedText(before, after))) {
    return "the edit holds a password or a key, and plans are often shared. Name the variable that " +
      "has it, as in `$PGPASSWORD`, and leave the value out.";
  }
  const notes = [before, after].map(parseNote);
  const [was, shown] = notes.map(stateShown);
  if (shown && shown !== was) {
    return "only vaultgate writes the block at its top. Read the note again, and leave that block " +
      "as it is, or leave it out.";
  }
  const [old, changed] = notes.map(partsOf);
  const plans = (parts: Part[]): string => textIn(parts.filter((part) => !isReport(part)));
  if (role && (!written || plans(old) !== plans(changed))) {
    return "your final message is filed in the note for you. Put it there.";
  }
  const how = key === MASTER
    ? 'run `vaultgate plan:revise --reason "what changed"`'
    : 'append a new "## Plan" section at the end';
  if (!written && reportsIn(old) !== reportsIn(changed)) {
    return "only hooks write its Review, Execution Log and Override sections, from an agent's own " +
      `report. Leave them as they are. To correct the note, ${how}.`;
  }
  const frozen = isFrozen || reportsIn(old) !== "";
  const history = (text: string): string => withoutStateBlock(withoutMarks(text));
  if (!frozen || history(after).startsWith(history(plainText(before)).trimEnd())) return;
  return `an agent has been dispatched on it, so it only grows, and vaultgate keeps its statuses. To correct it, ${how}.`;
}

export async function guardNote(
  call: HookCall,
  tool: ToolCall<"edit">,
  { plan, key }: { plan: string; key: string },
): Promise<Reply> {
  const history = await readHistory(call.workspace, plan);
  const before = readText(tool.path) ?? "";
  const refusal = noteRefusal({
    isFrozen: noteHistory(history, key).covers !== undefined,
    written: rulesOf(history, call.workspace.config).approvals === "written",
    key,
    before,
    after: editedText(tool, before),
    role: roleOf(call.payload.agent),
  });
  if (refusal) throw new Refusal(`Cannot edit "${tool.path}": ${refusal}`);
  if (key !== MASTER) return {};
  await inSession(call, ({ session: { plans, drafts } }) => {
    if (plans.includes(plan)) return;
    plans.push(plan);
    drafts.push(plan);
  });
  return {};
}
