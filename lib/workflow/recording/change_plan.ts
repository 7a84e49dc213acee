// The one way that a plan's files change: under its lock, notes first and the ledger last. A kill
// in between leaves a report with no receipt, which counts for nothing.
import { Failure, warnOnFailure } from "../../base/errors.ts";
import { withLock } from "../../base/lock.ts";
import { vaultPath } from "../../base/paths.ts";
import { isFolder } from "../../base/read.ts";
import { maskSecrets } from "../../base/secrets.ts";
import { inline } from "../../base/text.ts";
import { updateText } from "../../base/write.ts";
import type { LedgerEvent, NoteFacts } from "../../ledger/events.ts";
import { appendEntries, LEDGER_LIMIT, seal } from "../../ledger/file.ts";
import { appendSection } from "../../markdown/sections.ts";
import { LEDGER_FILE, planFolder } from "../../plans/notes/files.ts";
import { definingCounts } from "../../plans/state/closed.ts";
import type { Plan, PlanNote } from "../../plans/state/plan.ts";
import type { PlanState } from "../../plans/state/state.ts";
import { loadState } from "../../plans/store/load.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { copyPlan, needsRestoring, restoreFiles } from "./restore_plan.ts";

export interface NewSection {
  note: Pick<PlanNote, "id" | "path">;
  heading: string;
  body: string;
}

export interface Change {
  sections?: NewSection[];
  events?: LedgerEvent[];
}

/** The events with credentials masked in their fields of free text. */
function maskEvents({ env }: Workspace, events: LedgerEvent[]): LedgerEvent[] {
  const freeText = ["reason", "blocked", "text", "command", "question"];
  const mask = (key: string, value: unknown): unknown =>
    typeof value === "string" && freeText.includes(key) ? maskSecrets(env, value) : value;
  return JSON.parse(JSON.stringify(events), mask);
}

/** Most calls change nothing, and need not load the code that writes a plan's state. */
async function showState(workspace: Workspace, state: PlanState): Promise<void> {
  (await import("../../views/show_state.ts")).showState(workspace, state);
}

const isByPerson = ({ kind }: LedgerEvent): boolean =>
  ["base", "override", "answer"].includes(kind);

/** Adds facts about the notes to the events, and the name `by` to those that the person caused. */
function withNoteFacts(
  events: LedgerEvent[],
  plan: Plan,
  by?: string,
): (LedgerEvent & NoteFacts)[] {
  return events.map((event, at) => ({
    ...event,
    ...isByPerson(event) && { by },
    ...at === 0 && { rehashed: plan.rehashed },
    ...event.kind === "closed" && { defining: definingCounts(plan) },
  }));
}

/** Records the change that `decide` returns for the plan's state, and returns the new state. */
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
      if (!restored.plan.damage) await showState(workspace, restored);
    }
    const before = await loadState(workspace, id);
    const { sections = [], events = [] } = await decide(before);
    if (!sections.length && !events.length) {
      if (!before.plan.damage && isFolder(folder)) copyPlan(workspace, before.plan);
      return before;
    }
    if (before.plan.damage) throw new Failure(before.plan.damage);

    recorded = maskEvents(workspace, events);
    const by = events.some(isByPerson)
      ? await (await import("../../workspace/person.ts")).personOf(workspace)
      : undefined;
    for (const { note, heading, body } of sections) {
      const path = vaultPath(workspace.vault, note.path);
      const signature = by && heading === "Override" ? `\n\nRuled by ${inline(by)}.` : "";
      const safe = maskSecrets(workspace.env, body + signature);
      updateText(path, (text) => appendSection(text ?? `# ${note.id}\n`, heading, safe));
    }
    const entries = await seal(
      withNoteFacts(recorded, before.plan, by),
      before.plan.history.entries.at(-1),
      workspace.env.now(),
    );
    if (entries.length) {
      const path = vaultPath(workspace.vault, `${folder}/${LEDGER_FILE}`);
      updateText(path, (text) => appendEntries(text ?? "", entries), LEDGER_LIMIT);
    }
    const after = await loadState(workspace, id);
    if (after.plan.damage) return after;
    await showState(workspace, after);
    copyPlan(workspace, after.plan);
    return after;
  };
  if (!isFolder(folder) && await needsRestoring(workspace, id)) {
    Deno.mkdirSync(folder, { recursive: true });
  }
  const state = isFolder(folder) ? await withLock(folder, change) : await change();
  if (recorded) {
    await (await import("./journal_entries.ts")).recordPlanChange(workspace, state, recorded);
    // A dispatch skips this, because its agent is waiting. The agent's report catches up instead.
    if (recorded[0]?.kind !== "dispatch") {
      await (await import("./catch_up.ts")).catchUpWithGit(workspace);
    }
  }
  return state;
}

/**
 * Restores the files of any of these plans that were rolled back. No gate depends on this, so a
 * failure is a warning.
 */
export async function restorePlans(workspace: Workspace, ids: string[]): Promise<void> {
  for (const id of ids) {
    if (!await needsRestoring(workspace, id)) continue;
    const restore = (): Promise<PlanState> => changePlan(workspace, id, () => ({}));
    await warnOnFailure(workspace.env, `Cannot restore the files of ${id}.`, restore);
  }
}
