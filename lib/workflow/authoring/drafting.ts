// Writes new plans and revisions.
import { Failure, Refusal } from "../../base/errors.ts";
import { withLock } from "../../base/lock.ts";
import { vaultPath } from "../../base/paths.ts";
import { hasCredentials, maskCredentials } from "../../base/secrets.ts";
import { slugify } from "../../base/slug.ts";
import { oneLine, splitLines, timestamp } from "../../base/text.ts";
import { createNote } from "../../base/write.ts";
import { warnOfStacking } from "../../evidence/checkouts/destination.ts";
import { formatFields } from "../../markdown/field_lines.ts";
import { protectFromFormatters } from "../../markdown/layout.ts";
import { appendSection, quote } from "../../markdown/sections.ts";
import { MASTER_FILE, planExists, planFolder } from "../../plans/notes/files.ts";
import { inertQuote, REQUEST } from "../../plans/notes/request.ts";
import { commandFor, overrideFor } from "../../plans/state/advice.ts";
import type { Plan } from "../../plans/state/plan.ts";
import type { PlanState } from "../../plans/state/state.ts";
import { forgetCopy } from "../../plans/store/copy.ts";
import { loadPlan, loadState } from "../../plans/store/load.ts";
import { fillTemplate } from "../../workspace/template.ts";
import { type Workspace, writableVault } from "../../workspace/workspace.ts";
import { type Change, changePlan } from "../recording/change_plan.ts";
import { recordNewPlan } from "../recording/journal_entries.ts";
import { attachCaller } from "../session.ts";
import { importPlan, importReport, type SourceOptions } from "./plan_import.ts";
import { requestFor } from "./plan_request.ts";
import { recordBase } from "./record_base.ts";
import {
  correctFields,
  draftListedSteps,
  draftSteps,
  type StepDraft,
  stepTable,
  withChecks,
  writeStepNotes,
} from "./step_drafts.ts";
import { withOrder } from "./step_order.ts";

/** What the flags of both commands say. */
interface Draft {
  /** Each is `name[:repos[:done when]]`. */
  steps: string[];
  /** Each is `step=command`. */
  checks?: string[];
  /** Each is `step=other,other`. */
  after?: string[];
  /** What the person asked for, in place of their prompts. */
  request?: string;
}

interface PlanDraft extends Draft, SourceOptions {
  /** `feature/task`, or the two apart. */
  names: string[];
  title?: string;
  goal?: string;
}

/** A new `## Plan` for each written step whose repos, done-criteria or check the revision changes. */
function findCorrections(
  plan: Plan,
  drafts: StepDraft[],
): NonNullable<Change["sections"]> {
  return drafts.flatMap((draft) => {
    const note = [...plan.steps, ...plan.dropped].find((step) => step.id === draft.id);
    const body = note?.exists && correctFields(note, draft);
    if (!body) return [];
    // What the note says may have been written by hand, and the new section repeats it.
    if (!hasCredentials(body)) return [{ note, heading: "Plan", body }];
    throw new Refusal(
      `Cannot revise ${note.id}: its note holds a credential. Give it a --check or a DONE WHEN without one.`,
    );
  });
}

/** Prose as it is, unless a heading, fence, table or link to a step in it would shape the plan. */
function quoteIfStructured(text: string): string {
  const shapes = splitLines(text).some((line) =>
    /^\s*(#|```|~~~|<!--|<{7})|\||step[-_ ]?\d/i.test(line)
  );
  return shapes ? quote(text) : text.trim();
}

/** Writes the plan. `found` says what was taken from a `from` file. */
export async function createPlan(
  workspace: Workspace,
  draft: PlanDraft,
): Promise<PlanState & { found?: string }> {
  const { env } = workspace;
  const drafted = draftSteps(draft.steps, workspace);
  const imported = await importPlan(workspace, draft, drafted);
  const given = draft.names.length === 1 ? draft.names[0].split("/") : draft.names;
  const names = !given.length && imported?.title
    ? [imported.title, "main"]
    : given.map((name) => maskCredentials(env, name));
  if (names.length !== 2 || !names.every((name) => /[\p{L}\p{N}]/u.test(name))) {
    throw new Refusal(`Cannot make the plan "${draft.names.join(" ")}": name it FEATURE/TASK.`);
  }
  const id = names.map(slugify).join("/");
  const checked = withChecks(imported?.steps ?? drafted, draft.checks ?? [], workspace);
  const steps = withOrder(checked, draft.after ?? []);
  const request = requestFor(workspace, { given: draft.request, plannedIn: imported?.session });
  const folder = vaultPath(writableVault(workspace), planFolder(id));
  Deno.mkdirSync(folder, { recursive: true });
  await withLock(folder, () => {
    if (planExists(workspace.vault, id)) {
      throw new Failure(
        `Cannot make the plan ${id}: it exists. Carry on with ` +
          `\`${commandFor({ id }, "plan:resume")}\`, or choose another name.`,
      );
    }
    forgetCopy(workspace, id);
    writeStepNotes(workspace, id, steps);
    const title = oneLine(maskCredentials(env, draft.title ?? imported?.title ?? names[1]));
    const goal = quoteIfStructured(maskCredentials(env, draft.goal ?? title));
    const head = formatFields({ created_at: timestamp(env.now()), status: "draft" });
    const opening = protectFromFormatters(fillTemplate("notes/master-plan.md", { title, goal }));
    const sections = {
      [REQUEST]: request.body,
      "Steps": stepTable(steps, workspace),
      "Approach": imported?.body && quote(imported.body),
      "Panel warnings": imported?.warnings.length &&
        inertQuote(maskCredentials(env, imported.warnings.join("\n"))),
    };
    let text = `${head}\n${opening}`;
    for (const [heading, body] of Object.entries(sections)) {
      if (body) text = appendSection(text, heading, body);
    }
    createNote(vaultPath(workspace.vault, `${folder}/${MASTER_FILE}`), text);
  });
  await request.markTaken();
  await attachCaller(workspace, id);
  await recordBase(workspace, id);
  const checks = steps.flatMap(({ check }, at) =>
    check && check === imported?.steps[at].check ? check : []
  );
  if (checks.length) {
    await changePlan(workspace, id, () => ({ events: [{ kind: "source", checks }] }));
  }
  const plan = await loadPlan(workspace, id);
  await recordNewPlan(workspace, plan);
  warnOfStacking(workspace, plan);
  const found = imported && importReport(draft.from!, { ...imported, steps });
  return { ...await loadState(workspace, id), found };
}

/** Appends `## Revision N`. It has a table only if it sets the steps or their order. */
export async function revisePlan(
  workspace: Workspace,
  id: string,
  draft: Draft & { reason: string },
): Promise<PlanState> {
  const request = requestFor(workspace, {
    given: draft.request,
    revision: [draft.reason, ...draft.steps].join("\n"),
  });
  const state = await changePlan(workspace, id, ({ plan, phase, left }) => {
    if (plan.damage) throw new Failure(plan.damage);
    if (phase === "abandoned") throw new Refusal(`Cannot revise ${id}: it was abandoned.`);
    const steps = draftSteps(draft.steps, workspace, plan);
    const capped = left.find(({ step, reviews }) =>
      reviews.capped && steps.length && !steps.some(({ id }) => id === step.id)
    )?.step;
    if (capped) {
      const ask = `Ask the user, who can type ${overrideFor(plan, "skip", capped)}.`;
      throw new Refusal(`Cannot drop ${capped.id}: it has used its rounds. ${ask}`);
    }
    const listed = draftListedSteps(plan);
    const checked = withChecks(steps.length ? steps : listed, draft.checks ?? [], workspace);
    const current = listed.map((step, at) => ({
      ...step,
      repos: plan.steps[at].listed.repos.known,
    }));
    const rows = withOrder(steps.length ? steps : current, draft.after ?? [], plan.steps);
    const corrected = findCorrections(plan, checked);
    writeStepNotes(workspace, id, checked);

    const number = plan.master.parts.filter((part) => part.kind === "revision").length + 1;
    const asked = request.body ? [`### ${REQUEST}`, request.body] : [];
    const table = steps.length || draft.after?.length ? [stepTable(rows, workspace)] : [];
    const reason = quoteIfStructured(maskCredentials(workspace.env, draft.reason));
    const body = [reason, ...table, ...asked].join("\n\n");
    return {
      sections: [...corrected, { note: plan.master, heading: `Revision ${number}`, body }],
      // A revised plan needs closing again, even once its revision is approved.
      events: plan.history.ending ? [{ kind: "resumed" }] : [],
    };
  });
  await request.markTaken();
  await attachCaller(workspace, id);
  await recordBase(workspace, id);
  return state;
}
