// Writes new plans and revisions.
import { Failure, Refusal } from "../vault/failure.ts";
import { withLock } from "../vault/lock.ts";
import { vaultPath } from "../vault/paths.ts";
import { listFolder } from "../vault/read.ts";
import { masked } from "../vault/secrets.ts";
import { quote } from "../vault/sections.ts";
import { slugify } from "../vault/slug.ts";
import { cellText } from "../vault/table.ts";
import { fillTemplate } from "../vault/template.ts";
import { fold, oneLine, splitLines, timestamp } from "../vault/text.ts";
import { type Workspace, writableVault } from "../vault/workspace.ts";
import { createNote } from "../vault/write.ts";
import { commandFor, overrideFor } from "./advice.ts";
import { planMade } from "./aftermath.ts";
import { MASTER, planFolder } from "./folder.ts";
import { awaitsPerson, MAX_STEPS, type Plan, stepNumber } from "./plan.ts";
import { type Change, changePlan } from "./record.ts";
import { readRepos } from "./repo_names.ts";
import { attachCaller } from "./session.ts";
import type { PlanState } from "./state.ts";
import { loadState } from "./store.ts";

interface StepDraft {
  id: string;
  title: string;
  repos: string[];
  doneWhen: string;
}

export interface PlanDraft {
  /** `feature/task`, or the two apart. */
  names: string[];
  title?: string;
  goal?: string;
  /** Each is `name[:repos[:done when]]`. */
  steps: string[];
}

/** Reads `--step` values. A step that the plan already has keeps its note and its number. */
function draftSteps(specs: string[], workspace: Workspace, plan?: Plan): StepDraft[] {
  if (specs.length > MAX_STEPS) throw new Refusal(`A plan has at most ${MAX_STEPS} steps.`);
  const all = Object.keys(workspace.config.repos);
  const taken = [...plan?.steps.map((step) => step.id) ?? [], ...plan?.dropped ?? []];
  let last = Math.max(0, ...taken.map((key) => stepNumber({ key })));
  const drafts = specs.map((spec): StepDraft => {
    const [name, given = "", ...rest] = masked(workspace.env, spec).split(":").map((part, at) =>
      at < 2 ? part.trim() : part
    );
    const title = oneLine(name).replace(/^step-\d+-/i, "");
    const old = taken.find((key) =>
      fold(key) === fold(name) || String(stepNumber({ key })) === name ||
      fold(key).replace(/^step\D?\d+\W?/, "") === slugify(name)
    );
    const { known, unknown } = readRepos(given, workspace.config.repos);
    const inherited = plan?.steps.find((step) => step.id === old)?.repos ?? [];
    const repos = [known, inherited, all.length === 1 ? all : []].find((list) => list.length);
    if (!repos || unknown.length) {
      const cause = unknown.length ? `"${unknown[0]}" is not a known repo` : "it names no repo";
      throw new Refusal(
        `Cannot add the step "${spec}": ${cause}. Write NAME:REPO, where the repos are ` +
          `${all.join(", ") || 'set by "vaultgate init"'}.`,
      );
    }
    const id = old ?? `step-${String(++last).padStart(2, "0")}-${slugify(title)}`;
    return { id, title, repos, doneWhen: oneLine(rest.join(":")) };
  });
  const twice = drafts.find(({ id }, at) => drafts.findIndex((other) => other.id === id) < at);
  if (twice) throw new Refusal(`Cannot list ${twice.id} twice.`);
  return drafts;
}

function stepTable(steps: Pick<StepDraft, "id" | "repos">[]): string {
  const rows = steps.map(({ id, repos }) =>
    `| [[${id}]] | ${cellText(repos.join(", "))} | pending |`
  );
  return ["| Step | Repo | Status |", "|---|---|---|", ...rows].join("\n");
}

/** Writes the notes of new steps that came with their done-criteria. */
function writeStepNotes(workspace: Workspace, id: string, steps: StepDraft[]): void {
  const present = listFolder(`${workspace.vault}/${planFolder(id)}`).map(({ name }) => fold(name));
  for (
    const step of steps.filter((each) => each.doneWhen && !present.includes(fold(`${each.id}.md`)))
  ) {
    const text = fillTemplate("notes/step.md", { ...step, repos: step.repos.join(", ") });
    createNote(vaultPath(workspace.vault, `${planFolder(id)}/${step.id}.md`), text);
  }
}

/** A new `## Plan` for each written step whose repos or done-criteria the revision changes. */
function corrections(plan: Plan, drafts: StepDraft[]): NonNullable<Change["sections"]> {
  return drafts.flatMap(({ id, repos, doneWhen }) => {
    const note = plan.steps.find((step) => step.id === id);
    const stated = note?.planned.flatMap(({ lines }) => lines).findLast(({ text }) =>
      /^\W*done when/i.test(text)
    )?.text;
    const isNew = doneWhen && !stated?.trimEnd().endsWith(` ${doneWhen}`);
    if (!note?.exists || (!isNew && repos.join() === note.repos.join())) return [];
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

export async function createPlan(workspace: Workspace, draft: PlanDraft): Promise<PlanState> {
  const { env } = workspace;
  const names = (draft.names.length === 1 ? draft.names[0].split("/") : draft.names).map((name) =>
    masked(env, name)
  );
  if (names.length !== 2 || !names.every((name) => /[\p{L}\p{N}]/u.test(name))) {
    throw new Refusal(`Cannot make the plan "${draft.names.join(" ")}": name it FEATURE/TASK.`);
  }
  const id = names.map(slugify).join("/");
  const steps = draftSteps(draft.steps, workspace);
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
    const title = oneLine(masked(env, draft.title ?? names[1]));
    const text = fillTemplate("notes/master-plan.md", {
      created: timestamp(env.now()),
      title,
      goal: prose(masked(env, draft.goal ?? title)),
      steps: stepTable(steps),
    });
    createNote(vaultPath(workspace.vault, `${folder}/${MASTER}.md`), text);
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
    writeStepNotes(workspace, id, steps);
    const current = plan.steps.map((step) => ({ id: step.id, repos: step.listed.repos.known }));
    const number = plan.master.parts.filter((part) => part.kind === "revision").length + 1;
    const body = `${prose(reason)}\n\n${stepTable(steps.length ? steps : current)}`;
    return {
      sections: [...corrections(plan, steps), {
        note: plan.master,
        heading: `Revision ${number}`,
        body,
      }],
    };
  });
  await attachCaller(workspace, id);
  return state;
}
