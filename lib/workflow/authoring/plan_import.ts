// Turns a plan written in free form into steps with repos and checks, and says what it found.
import { relative } from "@std/path/posix/relative";
import { Failure, Refusal } from "../../base/errors.ts";
import { absolute, isWithin } from "../../base/paths.ts";
import { readText } from "../../base/read.ts";
import { maskSecrets } from "../../base/secrets.ts";
import { slugify } from "../../base/slug.ts";
import { clip, count, oneLine, someOf } from "../../base/text.ts";
import { shellQuote } from "../../claude/shell.ts";
import type { Line } from "../../markdown/lines.ts";
import { textOf } from "../../markdown/sections.ts";
import { findChecks, type ImportedCheck } from "../../plans/import/checks.ts";
import { type Handover, type Outline, outlineOf } from "../../plans/import/outline.ts";
import { reposIn, reposOfStep } from "../../plans/import/repos.ts";
import { labelOf } from "../../plans/import/words.ts";
import { stepId } from "../../plans/notes/files.ts";
import { MAX_STEPS } from "../../plans/store/parse.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { refuseTooMany, type StepDraft } from "./step_drafts.ts";

const DONE_LENGTH = 600;
const SHOWN = 5;

interface ImportedPlan extends Outline, Handover {
  file: string;
  under?: string;
}

export interface SourceOptions {
  /** The heading under which the steps are. */
  section?: string;
  /** Asks the panel what goes with a plan's text. */
  handoverOf?(workspace: Workspace, text: string): Promise<Handover>;
}

export async function readImportedPlan(
  workspace: Workspace,
  file: string,
  { section: under, handoverOf }: SourceOptions,
): Promise<ImportedPlan> {
  const { env } = workspace;
  const text = readText(absolute(env.cwd, file, env.home));
  if (!text?.trim()) {
    throw new Failure(`Cannot make a plan from "${file}": it is missing or empty.`);
  }
  const outline = outlineOf(maskSecrets(env, text), under);
  return {
    file,
    under,
    ...outline,
    steps: [...new Set(outline.steps).difference(new Set(outline.done))],
    ...await handoverOf?.(workspace, text) ?? { warnings: [] },
  };
}

const asLine = (text: string): Line => ({ text, index: 0, code: false });

function refuseUnclear({ file, under, readings, steps }: ImportedPlan): void {
  if (steps.length) return;
  if (readings.length === 1) {
    throw new Failure(`Cannot make a plan from "${file}": it marks every step as done.`);
  }
  const each = readings.slice(0, SHOWN).map(({ heading, steps }) =>
    `\n- ${heading ? `under "${clip(heading, 200)}"` : "at the top"}: ${
      someOf(steps.map(({ title }) => title), SHOWN)
    }`
  );
  const cause = readings.length
    ? `it has ${readings.length} readings.${each.join("")}\n`
    : `found no steps ${under ? `under "${under}"` : "in it"}. `;
  throw new Refusal(
    `Cannot make a plan from "${file}": ${cause}Nothing was written. Run it again with ` +
      '--section "HEADING" for the section that lists the steps, or with a ' +
      '--step "NAME:REPOS:DONE WHEN" for each. The user can also have a planner read it, with ' +
      `\`vaultgate plan:run --from ${shellQuote(file)}\`.`,
  );
}

/** The source's steps. Each has the repos that it works in, else the one that the whole plan can mean, else none. */
function draftOutlineSteps(source: ImportedPlan, { repos, env, config }: Workspace): StepDraft[] {
  refuseUnclear(source);
  refuseTooMany(source.steps);
  const own = source.steps.map((step) => reposOfStep(step, config.repos));
  const title = asLine(source.title ?? "");
  const inPlan = [...new Set([...own.flat(), ...reposIn([title, ...source.rest], config.repos)])];
  const around = repos.filter(({ path }) => repos.length === 1 || isWithin(path, env.cwd))
    .map(({ name }) => name);
  const usual = inPlan.length > 1 ? [] : inPlan.length ? inPlan : around.slice(0, 1);
  const lead = "this part of the master plan's approach is in place: ";
  return source.steps.map(({ title, lines }, at) => {
    const opening = lines[0].text.slice(0, DONE_LENGTH);
    const words = oneLine(`${labelOf(opening)?.rest ?? opening}\n${textOf(lines.slice(1))}`);
    return {
      id: stepId(at + 1, slugify(title)),
      title,
      repos: own[at].length ? own[at] : usual,
      // A label in the step's own text must not be read as a field of its note.
      doneWhen: lead +
        clip(words, DONE_LENGTH).replace(
          /\b(repo\w*|checks?|done when)([*_]{0,2})[:：]/gi,
          "$1$2,",
        ),
    };
  });
}

function repoAt(folder: string | undefined, { config }: Workspace): string | undefined {
  return Object.keys(config.repos).find((name) =>
    `${folder}/`.replace(/^\.\//, "").startsWith(`${config.repos[name]}/`)
  );
}

/** Commands as one line. A check's first `cd` may start from the workspace, and each later one follows on. */
function asCheck(
  commands: ImportedCheck[],
  step: StepDraft,
  workspace: Workspace,
): string | undefined {
  const isFromWorkspace = commands.some(({ folder }) => repoAt(folder, workspace));
  const top = isFromWorkspace ? workspace.config.repos[step.repos[0]] ?? "." : ".";
  const located = commands.map(({ folder = ".", command }) => ({
    command,
    folder: repoAt(folder, workspace) ? folder : `${top}/${folder}`,
  }));
  let here = "/";
  return [...Map.groupBy(located, ({ folder }) => absolute("/", folder))].flatMap(
    ([folder, list]) => {
      const way = relative(here, folder);
      here = folder;
      const texts = [...new Set(list.map(({ command }) => command))];
      return [
        ...way ? [`cd ${way}`] : [],
        ...texts.map((text) => located.length > 1 && /;|\|\|/.test(text) ? `(${text})` : text),
      ];
    },
  ).join(" && ") || undefined;
}

/**
 * The steps of the plan: those `given` by flags, else the source's. A step gets the commands in its
 * own text. One for the whole plan goes to the last step in its repo, by when it should pass.
 */
export function importSteps(
  source: ImportedPlan,
  given: StepDraft[],
  workspace: Workspace,
): { steps: StepDraft[]; left: string[] } {
  const steps = given.length ? given : draftOutlineSteps(source, workspace);
  const own = source.steps.map(({ lines }) => findChecks(lines, true));
  const commands = steps.map((_, at) => given.length ? [] : own[at]);
  for (const each of [...given.length ? own.flat() : [], ...findChecks(source.rest, false)]) {
    const context = each.context.split("\n").map((text) =>
      asLine(text.replace(/`[^` ]+ [^`]*`/g, ""))
    );
    const [repo] = each.folder
      ? [repoAt(each.folder, workspace)]
      : reposIn(context, workspace.config.repos);
    const at = steps.findLastIndex(({ repos }) => !repo || repos.includes(repo));
    const folder = each.folder ??
      (repo && steps[at]?.repos.length > 1 ? workspace.config.repos[repo] : undefined);
    commands.at(at)!.push(
      at < 0 ? { ...each, unfit: `no step is in ${repo}` } : { ...each, folder },
    );
  }
  const left = commands.flat().flatMap(({ command, folder, unfit }) =>
    unfit ? `\`${folder ? `cd ${folder} && ` : ""}${command}\`, since ${unfit}` : []
  );
  const checked = steps.map((step, at) => ({
    ...step,
    check: asCheck(commands[at].filter(({ unfit }) => !unfit), step, workspace),
  }));
  return { steps: checked, left: [...new Set(left)] };
}

/** What was taken from the source, for the caller to hold against it. */
export function importReport(
  { file, warnings, done, leftOut }: ImportedPlan,
  steps: StepDraft[],
  left: string[],
): string {
  return [
    `From "${file}", ${count(steps.length, "step")}:`,
    ...steps.map(({ title, repos, check }, at) =>
      `  ${at + 1}. ${title} (${repos.join(", ") || "no repo"})${check ? `. Check: ${check}` : ""}`
    ),
    ...done.map(({ title }) => `Left out, since it is done: ${title}`),
    ...leftOut.slice(0, MAX_STEPS).map((title) => `Left out, as no step: ${clip(title, 100)}`),
    ...leftOut.length > MAX_STEPS ? [`Left out: ${leftOut.length - MAX_STEPS} more.`] : [],
    ...left.slice(0, 20).map((text) => `Not made a check: ${text}.`),
    ...warnings.length ? [`The plan holds the panel's ${count(warnings.length, "warning")}.`] : [],
    "If that is not what the plan means, correct it with plan:revise --step or --check.",
  ].join("\n");
}
