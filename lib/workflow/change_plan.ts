// The one way that a plan's files change: under its lock, notes first and the ledger last. A kill
// in between leaves a report with no receipt, which counts for nothing.
import { Failure, warnOnFailure } from "../base/errors.ts";
import { withLock } from "../base/lock.ts";
import { vaultPath } from "../base/paths.ts";
import { isFolder } from "../base/read.ts";
import { masked } from "../base/secrets.ts";
import { updateText } from "../base/write.ts";
import { fieldLines } from "../markdown/field_lines.ts";
import { replaceLines } from "../markdown/lines.ts";
import { appendSection, parseNote } from "../markdown/sections.ts";
import { aligned, isAligned, parseTables } from "../markdown/table.ts";
import { definingCounts } from "../plans/closed.ts";
import { LEDGER_FILE, MASTER, planFolder } from "../plans/files.ts";
import {
  appendEntries,
  LEDGER_LIMIT,
  type LedgerEvent,
  type NoteFacts,
  seal,
} from "../plans/ledger.ts";
import { partsOf } from "../plans/parts.ts";
import type { Plan, PlanNote } from "../plans/plan.ts";
import type { PlanState } from "../plans/state.ts";
import { stepLists } from "../plans/step_list.ts";
import { loadState } from "../plans/store.ts";
import { isUnverified } from "../plans/unverified.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { copyPlan, needsRestoring, restoreFiles } from "./restore_plan.ts";

export interface Change {
  sections?: { note: Pick<PlanNote, "id" | "path">; heading: string; body: string }[];
  events?: LedgerEvent[];
}

/** A note's text with its `status:` field and its status cells, where it has them, up to date. */
function withStatuses(text: string, key: string, state: PlanState, workspace: Workspace): string {
  const note = parseNote(text);
  const phases = new Map(state.steps.map(({ step, phase }) => [step.listed.name, phase]));
  const phase = state.steps.find(({ step }) => step.key === key)?.phase ?? state.phase;
  const changes = new Map<number, string>();
  const [field] = fieldLines(note, "status");
  if (field && /:\s*\S/.test(field.text)) {
    changes.set(field.index, `${field.text.split(":")[0]}: ${phase}`);
  }
  const lists = key === MASTER ? stepLists(partsOf(note), workspace.config.repos) : [];
  for (const { name, status } of lists.at(-1)?.steps ?? []) {
    if (!status || !phases.has(name)) continue;
    const { line, start, end } = status;
    if (line.text.slice(start, end).trim() === phases.get(name)) continue;
    const cell = ` ${phases.get(name)} `.padEnd(end - start);
    changes.set(line.index, line.text.slice(0, start) + cell + line.text.slice(end));
  }
  // A table that a formatter would leave alone stays so.
  const lines = changes.size ? note.sections.flatMap((section) => section.lines) : [];
  for (const { header, rows } of parseTables(lines)) {
    const [first, last] = [header.line.index, (rows.at(-1) ?? header).line.index];
    const table = lines.filter(({ index }) => index >= first && index <= last);
    if (!isAligned(table)) continue;
    aligned(table.map((line) => ({ ...line, text: changes.get(line.index) ?? line.text })))
      .forEach((row, at) => changes.set(first + at, row));
  }
  return replaceLines(text, changes);
}

function showStatuses(workspace: Workspace, state: PlanState): void {
  if (isUnverified(state.plan)) return;
  const stale = state.steps.filter(({ step, phase }) =>
    fieldLines(step.note, "status")[0]?.text.trimEnd().endsWith(`: ${phase}`) === false
  );
  for (const note of [state.plan.master, ...stale.map(({ step }) => step)]) {
    const refreshed = (text = ""): string => withStatuses(text, note.key, state, workspace);
    // The receipt is on disk and statuses only display it, so the change has not failed.
    warnOnFailure(workspace.env, "Cannot update a status.", () => updateText(note.path, refreshed));
  }
}

/** The events with credentials masked in their fields of free text. */
function maskedEvents({ env }: Workspace, events: LedgerEvent[]): LedgerEvent[] {
  const free = ["reason", "blocked", "text", "command"];
  const mask = (key: string, value: unknown): unknown =>
    typeof value === "string" && free.includes(key) ? masked(env, value) : value;
  return JSON.parse(JSON.stringify(events), mask);
}

/** The events with what the ledger keeps about the notes. */
function withNoteFacts(events: LedgerEvent[], plan: Plan): (LedgerEvent & NoteFacts)[] {
  return events.map((event, at) => ({
    ...event,
    ...at === 0 && { rehashed: plan.rehashed },
    ...event.kind === "closed" && { defining: definingCounts(plan) },
  }));
}

/** Lets `decide` look at the plan, records what it returns, and gives the state after that. */
export async function changePlan(
  workspace: Workspace,
  id: string,
  decide: (state: PlanState) => Change | Promise<Change>,
): Promise<PlanState> {
  const folder = vaultPath(workspace.vault, planFolder(id));
  let recorded: LedgerEvent[] | undefined;
  const change = async (): Promise<PlanState> => {
    if (isFolder(folder) && await restoreFiles(workspace, id)) {
      const restored = await loadState(workspace, id);
      if (!restored.plan.damage) showStatuses(workspace, restored);
    }
    const before = await loadState(workspace, id);
    const { sections = [], events = [] } = await decide(before);
    if (!sections.length && !events.length) {
      if (!before.plan.damage && isFolder(folder)) copyPlan(workspace, before.plan);
      return before;
    }
    if (before.plan.damage) throw new Failure(before.plan.damage);

    recorded = maskedEvents(workspace, events);
    for (const { note, heading, body } of sections) {
      const path = vaultPath(workspace.vault, note.path);
      const safe = masked(workspace.env, body);
      updateText(path, (text) => appendSection(text ?? `# ${note.id}\n`, heading, safe));
    }
    const entries = await seal(
      withNoteFacts(recorded, before.plan),
      before.plan.ledger.at(-1),
      workspace.env.now(),
    );
    if (entries.length) {
      const path = vaultPath(workspace.vault, `${folder}/${LEDGER_FILE}`);
      updateText(path, (text) => appendEntries(text ?? "", entries), LEDGER_LIMIT);
    }
    const after = await loadState(workspace, id);
    if (after.plan.damage) return after;
    showStatuses(workspace, after);
    copyPlan(workspace, after.plan);
    return after;
  };
  if (!isFolder(folder) && await needsRestoring(workspace, id)) {
    Deno.mkdirSync(folder, { recursive: true });
  }
  const state = isFolder(folder) ? await withLock(folder, change) : await change();
  if (recorded) {
    await (await import("./journal_entries.ts")).planChanged(workspace, state, recorded);
  }
  return state;
}

/** Restores the files of those plans that were rolled back. It decides nothing, so it only warns. */
export async function restorePlans(workspace: Workspace, ids: string[]): Promise<void> {
  for (const id of ids) {
    if (!await needsRestoring(workspace, id)) continue;
    const restore = (): Promise<PlanState> => changePlan(workspace, id, () => ({}));
    await warnOnFailure(workspace.env, `Cannot restore the files of ${id}.`, restore);
  }
}
