// Keeps a plan's notes showing its state: their properties, status cells and the block at the top.
// No approval covers any of these.
import { warnOnFailure } from "../base/errors.ts";
import { findSecrets } from "../base/secrets.ts";
import { fold, oneLine } from "../base/text.ts";
import { updateText } from "../base/write.ts";
import { fieldLines, withField } from "../markdown/field_lines.ts";
import { replaceLines } from "../markdown/lines.ts";
import { appendSection, type Note, parseNote, textOf } from "../markdown/sections.ts";
import { aligned, isAligned, parseTables } from "../markdown/table.ts";
import { partsOf } from "../plans/notes/parts.ts";
import { stateShown, withStateBlock } from "../plans/notes/state_block.ts";
import { stepLists } from "../plans/notes/step_list.ts";
import type { Plan, PlanNote, Step } from "../plans/state/plan.ts";
import { isOpen, type PlanState } from "../plans/state/state.ts";
import { isUnverified } from "../plans/state/unverified.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { makerOf, masterState, progressOf, stepState } from "./state_text.ts";

/** The master plan with the status cells of each table up to date, those before a revision too. */
function withStatusCells(text: string, state: PlanState, { config }: Workspace): string {
  const note = parseNote(text);
  const phases = new Map(listPhases(state).map(({ step, phase }) => [step.key, phase]));
  const parts = partsOf(note);
  const changes = new Map<number, string>();
  for (const { name, status } of stepLists(parts, config.repos).flatMap(({ steps }) => steps)) {
    const phase = phases.get(fold(name));
    if (!status || !phase) continue;
    const { line, start, end } = status;
    if (line.text.slice(start, end).trim() === phase) continue;
    const cell = ` ${phase} `.padEnd(end - start);
    changes.set(line.index, line.text.slice(0, start) + cell + line.text.slice(end));
  }
  // An aligned table is aligned again, so that a formatter has nothing to change.
  const lines = changes.size ? parts.flatMap((part) => part.lines) : [];
  for (const { header, rows } of parseTables(lines)) {
    const first = header.line.index;
    const last = (rows.at(-1) ?? header).line.index;
    const table = lines.filter(({ index }) => index >= first && index <= last);
    if (!isAligned(table)) continue;
    aligned(table.map((line) => ({ ...line, text: changes.get(line.index) ?? line.text })))
      .forEach((row, at) => changes.set(first + at, row));
  }
  return replaceLines(text, changes);
}

function listPhases({ plan, steps }: PlanState): { step: Step; phase: string }[] {
  return [...steps, ...plan.dropped.map((step) => ({ step, phase: "dropped" }))];
}

/** The line that brings the note's `status:` up to date, if it has one that is not. */
function statusChange(note: Note, phase: string): Map<number, string> {
  const [field] = fieldLines(note, "status");
  const line = field && /:\s*\S/.test(field.text) && `${field.text.split(":")[0]}: ${phase}`;
  return new Map(line && line !== field.text ? [[field.index, line]] : []);
}

function withStatus(text: string, phase: string): string {
  return replaceLines(text, statusChange(parseNote(text), phase));
}

/** The master plan with the properties that `Plans.base` shows. */
function withProperties(text: string, state: PlanState): string {
  const { plan, phase } = state;
  const has = (key: string): boolean => fieldLines(plan.master.note, key).length > 0;
  // The client makes an agent read a file again once it has changed, so a handwritten draft waits.
  if (!plan.master.frozen && !has("created_at")) return text;
  // A note without properties gains them only after the plan ends, when that cannot void an
  // approval.
  if (!plan.master.note.frontmatter.length && isOpen(state)) return text;
  const fields = {
    status: !has("status") && phase,
    steps_done: progressOf(state),
    author: !has("author") && makerOf(plan),
  };
  return Object.entries(fields)
    .reduce((note, [key, value]) => value ? withField(note, key, value) : note, text);
}

function update({ env }: Workspace, { path }: PlanNote, change: (text: string) => string): void {
  // The receipt is already saved and this only displays it, so a failure is a warning.
  const write = () => updateText(path, (text = "") => change(text));
  warnOnFailure(env, "Cannot update a status.", write);
}

function showMaster(workspace: Workspace, state: PlanState): void {
  const { master } = state.plan;
  const shown = findSecrets(masterState(state)).text;
  update(workspace, master, (old) => {
    const withPhases = withStatus(withStatusCells(old, state, workspace), state.phase);
    const text = withProperties(withPhases, state);
    return master.frozen ? withStateBlock(text, shown) : text;
  });
}

/**
 * Updates a step's note. A note with no `status:` was written by hand, so its text is left alone
 * and its outcome is appended.
 */
function showStep(workspace: Workspace, plan: Plan, step: Step, phase: string): void {
  const { note, parts } = step;
  const old = stateShown(note);
  const shown = findSecrets(stepState(plan, step, phase)).text;
  if (old || fieldLines(note, "status").length) {
    const isDue = (plan.master.frozen || step.frozen) && shown !== old;
    if (!isDue && !statusChange(note, phase).size) return;
    const withBlock = (text: string): string => isDue ? withStateBlock(text, shown) : text;
    update(workspace, step, (text) => withStatus(withBlock(text), phase));
  } else if (phase === "approved") {
    const last = parts.findLast(({ kind }) => kind === "outcome");
    if (oneLine(textOf(last?.lines ?? [])) === oneLine(shown)) return;
    update(workspace, step, (text) => appendSection(text, "Outcome (vaultgate)", shown));
  }
}

export function showState(workspace: Workspace, state: PlanState): void {
  if (isUnverified(state.plan)) return;
  showMaster(workspace, state);
  for (const { step, phase } of listPhases(state)) {
    if (step.exists) showStep(workspace, state.plan, step, phase);
  }
}
