// The steps that a new plan or a revision is to have, and their notes.
import { Refusal } from "../../base/errors.ts";
import { vaultPath } from "../../base/paths.ts";
import { entryNames } from "../../base/read.ts";
import { hasCredentials, maskCredentials } from "../../base/secrets.ts";
import { slugify } from "../../base/slug.ts";
import { clip, fold, oneLine } from "../../base/text.ts";
import { createNote } from "../../base/write.ts";
import { formatFields } from "../../markdown/field_lines.ts";
import { protectFromFormatters } from "../../markdown/layout.ts";
import { quote } from "../../markdown/sections.ts";
import { cellText, formatTable, withColumnIf } from "../../markdown/table.ts";
import { plainWords } from "../../markdown/wording.ts";
import { planFolder, stepId, stepNumber, stepSlug } from "../../plans/notes/files.ts";
import { readRepos, withNames } from "../../plans/notes/repo_names.ts";
import { statedDoneWhen, stepFields } from "../../plans/notes/step_fields.ts";
import { matchSteps } from "../../plans/notes/step_list.ts";
import { idsOf, type Plan, type Step } from "../../plans/state/plan.ts";
import { MAX_STEPS } from "../../plans/store/parse.ts";
import { fillTemplate } from "../../workspace/template.ts";
import type { Workspace } from "../../workspace/workspace.ts";

export interface StepDraft {
  id: string;
  title: string;
  repos: string[];
  doneWhen: string;
  /** What an imported plan says of it. Its note quotes that, so that no line of it is read as a field. */
  text?: string;
  /** A command, or `none`. */
  check?: string;
  /** The ids of the steps that it waits for, where the plan sets an order. */
  after?: string[];
}

export function refuseTooMany({ length }: unknown[]): void {
  if (length > MAX_STEPS) throw new Refusal(`A plan has at most ${MAX_STEPS} steps.`);
}

/** The id that a flag's name for a step stands for, if there is one. An ambiguous name is refused. */
function findId(ids: string[], name: string): string | undefined {
  const found = matchSteps(ids, name);
  if (found.length < 2) return found[0];
  throw new Refusal(
    `Cannot tell which step is "${name.trim()}". Name one of: ${found.join(", ")}.`,
  );
}

/** The id of the step that a flag names. */
export function requireId(
  steps: StepDraft[],
  name: string,
  refusal: (cause: string) => Refusal,
): string {
  const ids = steps.map(({ id }) => id);
  const id = findId(ids, name);
  if (id) return id;
  const advice = ids.length ? `The steps are ${ids.join(", ")}` : "Add --step";
  throw refusal(`no step is "${name.trim()}". ${advice}.`);
}

/** Reads `--step` values. A step that the plan already has keeps its note and its number. */
export function draftSteps(specs: string[], workspace: Workspace, plan?: Plan): StepDraft[] {
  refuseTooMany(specs);
  const all = Object.keys(workspace.config.repos);
  const created = specs.flatMap((spec) =>
    readRepos(spec.split(":")[1] ?? "", workspace.config.repos).created ?? []
  );
  const choices = withNames(workspace.config.repos, [...plan?.newRepos ?? [], ...created]);
  const listed = idsOf(plan?.steps ?? []);
  const dropped = idsOf(plan?.dropped ?? []);
  let last = Math.max(0, ...[...listed, ...dropped].map(stepNumber));
  const drafts = specs.map((spec): StepDraft => {
    const parts = maskCredentials(workspace.env, spec).split(":");
    const [name, given = ""] = parts.map((part) => part.trim());
    const title = oneLine(name).replace(/^step-\d+-/i, "");
    const old = findId(listed, name) ?? findId(dropped, name);
    const { known, unknown } = readRepos(given, choices);
    const inherited = plan?.steps.find((step) => step.id === old)?.repos ?? [];
    const repos = [known, inherited, all.length === 1 ? all : []].find((list) => list.length);
    if (!repos || unknown.length) {
      const cause = unknown.length ? `"${unknown[0]}" is not a known repo` : "it names no repo";
      const names = all.join(", ") || 'set by "vaultgate init"';
      throw new Refusal(
        `Cannot add the step "${spec}": ${cause}. Write NAME:REPO, where the repos are ${names}. ` +
          'Add " (new)" to one that the step creates.',
      );
    }
    const id = old ?? stepId(++last, slugify(title));
    return { id, title, repos, doneWhen: oneLine(parts.slice(2).join(":")) };
  });
  const twice = drafts.find(({ id }, at) => drafts.findIndex((other) => other.id === id) < at);
  if (twice) throw new Refusal(`Cannot list ${twice.id} twice.`);
  return drafts;
}

/** The steps with the checks that `--check` values give them. */
export function withChecks(steps: StepDraft[], specs: string[], { env }: Workspace): StepDraft[] {
  const checks = new Map<string, string>();
  for (const spec of specs) {
    const [name, ...rest] = spec.split("=");
    const command = rest.join("=").trim();
    const refusal = (cause: string): Refusal =>
      new Refusal(`Cannot add the check "${clip(maskCredentials(env, spec), 200)}": ${cause}`);
    if (!command) throw refusal('write it as "STEP=COMMAND", or "STEP=none".');
    if (/[\r\n]|```/.test(command)) throw refusal("give one line, with any parts joined by &&.");
    if (hasCredentials(command)) {
      throw refusal("it holds a credential. Have the command read that from the environment.");
    }
    const id = requireId(steps, name, refusal);
    if (checks.has(id)) throw refusal(`${id} has one already. Join the two with &&.`);
    checks.set(id, command);
  }
  return steps.map((step) => ({ ...step, check: checks.get(step.id) ?? step.check }));
}

export function stepTable(
  steps: Pick<StepDraft, "id" | "repos" | "after" | "doneWhen">[],
  { config }: Workspace,
): string {
  const marked = (repo: string): string =>
    Object.hasOwn(config.repos, repo) ? repo : `${repo} (new)`;
  // Steps that a person named may share a number.
  const short = (id: string): string =>
    steps.filter((step) => stepNumber(step.id) === stepNumber(id)).length === 1
      ? String(stepNumber(id))
      : id;
  const rows = steps.map(({ id, repos, after }) => [
    `[[${id}]]`,
    cellText(repos.map(marked).join(", ")),
    ...after ? [after.map(short).join(", ") || "-"] : [],
    "pending",
  ]);
  const header = ["Step", "Repo", ...steps.some(({ after }) => after) ? ["After"] : [], "Status"];
  const named = new Set([...Object.keys(config.repos), ...steps.flatMap(({ repos }) => repos)]);
  // A step whose note is still to be written may get its repo from here alone.
  const needsColumn = named.size !== 1 || steps.some(({ doneWhen }) => !doneWhen);
  return formatTable(withColumnIf(needsColumn, 1, [header, ...rows])).join("\n");
}

/** Writes the notes of new steps that came with their done-criteria or a check. */
export function writeStepNotes(workspace: Workspace, id: string, steps: StepDraft[]): void {
  const present = entryNames(`${workspace.vault}/${planFolder(id)}`).map(fold);
  for (const step of steps) {
    if (!(step.doneWhen || step.check) || present.includes(fold(`${step.id}.md`))) continue;
    const doneWhen = step.doneWhen || (/^none$/i.test(step.check ?? "") ? "" : "its check passes.");
    const fields = stepFields({ ...step, doneWhen }) + (step.text ? `\n\n${quote(step.text)}` : "");
    const body = protectFromFormatters(
      fillTemplate("notes/step.md", { title: step.title, fields }),
    );
    const text = `${formatFields({ status: "pending" })}\n${body}`;
    createNote(vaultPath(workspace.vault, `${planFolder(id)}/${step.id}.md`), text);
  }
}

/** A plan's steps as they are listed. */
export function draftListedSteps({ steps }: Plan): StepDraft[] {
  return steps.map(({ id, repos }) => ({ id, title: stepSlug(id), repos, doneWhen: "" }));
}

/** The body of a new `## Plan` for a written step, if the draft changes what its note says. */
export function correctFields(note: Step, draft: StepDraft): string | undefined {
  const stated = {
    ...draft,
    repos: note.repos,
    doneWhen: statedDoneWhen(note.planned),
    check: note.noCheck ? "none" : note.check,
  };
  const doneWhen = plainWords(draft.doneWhen) === plainWords(stated.doneWhen) ? "" : draft.doneWhen;
  const fields = stepFields({
    ...draft,
    doneWhen: doneWhen || stated.doneWhen,
    check: draft.check ?? stated.check,
  });
  return fields === stepFields(stated) ? undefined : fields;
}
