// The steps that a new plan or a revision is to have, and their notes.
import { Refusal } from "../base/errors.ts";
import { mentions } from "../base/names.ts";
import { isWithin, vaultPath } from "../base/paths.ts";
import { entryNames } from "../base/read.ts";
import { masked } from "../base/secrets.ts";
import { slugify } from "../base/slug.ts";
import { clip, fold, oneLine } from "../base/text.ts";
import { createNote } from "../base/write.ts";
import { cellText } from "../markdown/table.ts";
import { planFolder, stepId, stepNumber, stepSlug } from "../plans/files.ts";
import type { Outline } from "../plans/outline.ts";
import { MAX_STEPS } from "../plans/parse.ts";
import { idsOf, type Plan } from "../plans/plan.ts";
import { readRepos } from "../plans/repo_names.ts";
import { fillTemplate } from "../workspace/template.ts";
import type { Workspace } from "../workspace/workspace.ts";

const DONE_LENGTH = 600;

export interface StepDraft {
  id: string;
  title: string;
  repos: string[];
  doneWhen: string;
}

function refuseTooMany({ length }: unknown[]): void {
  if (length > MAX_STEPS) throw new Refusal(`A plan has at most ${MAX_STEPS} steps.`);
}

/** Reads `--step` values. A step that the plan already has keeps its note and its number. */
export function draftSteps(specs: string[], workspace: Workspace, plan?: Plan): StepDraft[] {
  refuseTooMany(specs);
  const all = Object.keys(workspace.config.repos);
  const taken = idsOf([...plan?.steps ?? [], ...plan?.dropped ?? []]);
  let last = Math.max(0, ...taken.map(stepNumber));
  const drafts = specs.map((spec): StepDraft => {
    const parts = masked(workspace.env, spec).split(":");
    const [name, given = ""] = parts.map((part) => part.trim());
    const title = oneLine(name).replace(/^step-\d+-/i, "");
    const old = taken.find((key) =>
      fold(key) === fold(name) || String(stepNumber(key)) === name ||
      stepSlug(fold(key)) === slugify(name)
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
    const id = old ?? stepId(++last, slugify(title));
    return { id, title, repos, doneWhen: oneLine(parts.slice(2).join(":")) };
  });
  const twice = drafts.find(({ id }, at) => drafts.findIndex((other) => other.id === id) < at);
  if (twice) throw new Refusal(`Cannot list ${twice.id} twice.`);
  return drafts;
}

export function stepTable(steps: Pick<StepDraft, "id" | "repos">[]): string {
  const rows = steps.map(({ id, repos }) =>
    `| [[${id}]] | ${cellText(repos.join(", "))} | pending |`
  );
  return ["| Step | Repo | Status |", "|---|---|---|", ...rows].join("\n");
}

/** Writes the notes of new steps that came with their done-criteria. */
export function writeStepNotes(workspace: Workspace, id: string, steps: StepDraft[]): void {
  const present = entryNames(`${workspace.vault}/${planFolder(id)}`).map(fold);
  for (const step of steps) {
    if (!step.doneWhen || present.includes(fold(`${step.id}.md`))) continue;
    const text = fillTemplate("notes/step.md", { ...step, repos: step.repos.join(", ") });
    createNote(vaultPath(workspace.vault, `${planFolder(id)}/${step.id}.md`), text);
  }
}

/** An outline's steps. Each has the repos that it names, else the one that the whole plan can mean, else none. */
export function outlinedSteps(
  { steps, title, body }: Outline,
  { repos, env }: Workspace,
): StepDraft[] {
  refuseTooMany(steps);
  const named = (text: string, otherwise: string[] = []): string[] => {
    const folded = fold(text);
    const found = repos.map(({ name }) => name).filter((name) => mentions(folded, fold(name)));
    return found.length ? found : otherwise;
  };
  const inPlan = named(`${title}\n${body}`);
  const around = repos.filter(({ path }) => repos.length === 1 || isWithin(path, env.cwd))
    .map(({ name }) => name);
  const usual = inPlan.length > 1 ? [] : inPlan.length ? inPlan : around.slice(0, 1);
  const lead = "this part of the master plan's approach is in place: ";
  return steps.map(({ title, text }, at) => ({
    id: stepId(at + 1, slugify(title)),
    title,
    repos: named(text, usual),
    doneWhen: lead + clip(oneLine(text), DONE_LENGTH),
  }));
}
