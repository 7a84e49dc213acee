// Writes new plans and revisions.
import { Failure, Refusal } from "../vault/failure.ts";
import { withLock } from "../vault/lock.ts";
import { absolute, vaultPath } from "../vault/paths.ts";
import { listFolder, readText, statOf } from "../vault/read.ts";
import { masked } from "../vault/secrets.ts";
import { appendSection, quote } from "../vault/sections.ts";
import { slugify } from "../vault/slug.ts";
import { fillTemplate } from "../vault/template.ts";
import { oneLine, splitLines, timestamp } from "../vault/text.ts";
import { type Workspace, writableVault } from "../vault/workspace.ts";
import { createNote } from "../vault/write.ts";
import { commandFor, overrideFor } from "./advice.ts";
import { planMade } from "./aftermath.ts";
import { MASTER, planFolder } from "./folder.ts";
import { endingOf } from "./ledger.ts";
import { type Outline, outlineOf } from "./outline.ts";
import { awaitsPerson, fileOf, type Plan } from "./plan.ts";
import { type Change, changePlan } from "./record.ts";
import { attachCaller } from "./session.ts";
import type { PlanState } from "./state.ts";
import {
  draftSteps,
  outlinedSteps,
  type StepDraft,
  stepTable,
  writeStepNotes,
} from "./step_drafts.ts";
import { loadState } from "./store.ts";

export interface PlanDraft {
  /** `feature/task`, or the two apart. */
  names: string[];
  title?: string;
  goal?: string;
  /** Each is `name[:repos[:done when]]`. */
  steps: string[];
  /** A file with a plan in free form. It gives whatever the rest leave out. */
  from?: string;
}

/** A new `## Plan` for each written step whose repos or done-criteria the revision changes. */
function corrections(plan: Plan, drafts: StepDraft[]): NonNullable<Change["sections"]> {
  return drafts.flatMap(({ id, repos, doneWhen }) => {
    const note = plan.steps.find((step) => step.id === id);
    if (!note) {
      const dropped = fileOf(plan, id);
      const body = `Repo: ${repos.join(", ")}\nDone when: ${doneWhen}`;
      return doneWhen && statOf(dropped.path) ? [{ note: dropped, heading: "Plan", body }] : [];
    }
    const stated = note.planned.flatMap(({ lines }) => lines).findLast(({ text }) =>
      /^\W*done when/i.test(text)
    )?.text;
    const isNew = doneWhen && !stated?.trimEnd().endsWith(` ${doneWhen}`);
    if (!note.exists || (!isNew && repos.join() === note.repos.join())) return [];
    const body = [`Repo: ${repos.join(", ")}`, doneWhen ? `Done when: ${doneWhen}` : stated].filter(
      Boolean,
    ).join("\n");
    return [{ note, heading: "Plan", body }];
  });
}

/** Prose as it is, unless a heading, fence, table or link to a step in it would shape the plan. */
function prose(text: string): string {
  const shapes = splitLines(text).some((line) =>
    /^\s*(#|```|~~~|<!--|<{7})|\||step[-_ ]?\d/i.test(line)
  );
  return shapes ? quote(text) : text.trim();
}

function readOutline({ env }: Workspace, file: string): Outline {
  const text = readText(absolute(env.cwd, file, env.home));
  if (!text?.trim()) {
    throw new Failure(`Cannot make a plan from "${file}": it is missing or empty.`);
  }
  return outlineOf(masked(env, text));
}

export async function createPlan(workspace: Workspace, draft: PlanDraft): Promise<PlanState> {
  const { env } = workspace;
  const outline = draft.from === undefined ? undefined : readOutline(workspace, draft.from);
  const given = draft.names.length === 1 ? draft.names[0].split("/") : draft.names;
  const names = !given.length && outline?.title
    ? [outline.title, "main"]
    : given.map((name) => masked(env, name));
  if (names.length !== 2 || !names.every((name) => /[\p{L}\p{N}]/u.test(name))) {
    throw new Refusal(`Cannot make the plan "${draft.names.join(" ")}": name it FEATURE/TASK.`);
  }
  const id = names.map(slugify).join("/");
  const steps = outline && !draft.steps.length
    ? outlinedSteps(outline, workspace)
    : draftSteps(draft.steps, workspace);
  const folder = vaultPath(writableVault(workspace), planFolder(id));
  Deno.mkdirSync(folder, { recursive: true });
  await withLock(folder, () => {
    if (listFolder(folder).some(({ name }) => /^(00-master-plan\.md|ledger\.jsonl)$/i.test(name))) {
      throw new Failure(
        `Cannot make the plan ${id}: it exists. Carry on with ` +
          `\`${commandFor({ id }, "plan:resume")}\`, or choose another name.`,
      );
    }
    writeStepNotes(workspace, id, steps);
    const title = oneLine(masked(env, draft.title ?? outline?.title ?? names[1]));
    const text = fillTemplate("notes/master-plan.md", {
      created: timestamp(env.now()),
      title,
      goal: prose(masked(env, draft.goal ?? title)),
      steps: stepTable(steps),
    });
    createNote(
      vaultPath(workspace.vault, `${folder}/${MASTER}.md`),
      outline ? appendSection(text, "Approach", quote(outline.body)) : text,
    );
  });
  await attachCaller(workspace, id);
  await planMade(workspace, id);
  return await loadState(workspace, id);
}

/** Appends `## Revision N`. Without `specs`, its table repeats the current one. */
export async function revisePlan(
  workspace: Workspace,
  id: string,
  reason: string,
  specs: string[],
): Promise<PlanState> {
  const state = await changePlan(workspace, id, ({ plan, phase }) => {
    if (plan.damage) throw new Failure(plan.damage);
    if (phase === "abandoned") throw new Refusal(`Cannot revise ${id}: it was abandoned.`);
    const steps = draftSteps(specs, workspace, plan);
    const dodged = plan.steps.find((step) =>
      steps.length && awaitsPerson(plan, step.key) && !steps.some((each) => each.id === step.id)
    );
    if (dodged) {
      throw new Refusal(
        `Cannot drop ${dodged.id}: it has used its rounds. Ask the user, who can type ${
          overrideFor(plan, "skip", dodged)
        }.`,
      );
    }
    const corrected = corrections(plan, steps);
    writeStepNotes(workspace, id, steps);
    const current = plan.steps.map((step) => ({ id: step.id, repos: step.listed.repos.known }));
    const number = plan.master.parts.filter((part) => part.kind === "revision").length + 1;
    const body = `${prose(reason)}\n\n${stepTable(steps.length ? steps : current)}`;
    return {
      sections: [...corrected, { note: plan.master, heading: `Revision ${number}`, body }],
      // Briefs and the board pass over a plan whose ledger ends with its closing.
      events: endingOf(plan.ledger) ? [{ kind: "resumed" }] : [],
    };
  });
  await attachCaller(workspace, id);
  return state;
}
