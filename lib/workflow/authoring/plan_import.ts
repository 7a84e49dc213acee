// Turns a plan written in free form into steps with repos and checks, and says what it found.
import { relative } from "@std/path/posix/relative";
import { Failure, Refusal } from "../../base/errors.ts";
import { absolute, isWithin } from "../../base/paths.ts";
import { readText } from "../../base/read.ts";
import { maskCredentials } from "../../base/secrets.ts";
import { slugify } from "../../base/slug.ts";
import { clip, count, someOf, withoutColours } from "../../base/text.ts";
import { shellQuote } from "../../claude/shell.ts";
import type { Line } from "../../markdown/lines.ts";
import { textOf } from "../../markdown/sections.ts";
import { findChecks, type ImportedCheck } from "../../plans/import/checks.ts";
import { type Handover, type Outline, outlineOf } from "../../plans/import/outline.ts";
import { reposIn, reposOfStep } from "../../plans/import/repos.ts";
import { stepId } from "../../plans/notes/files.ts";
import { MAX_STEPS } from "../../plans/store/parse.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { refuseTooMany, type StepDraft } from "./step_drafts.ts";

const TITLE_LENGTH = 150;
/** A prompt has room for this much of a step. The master plan has all of it. */
const TEXT_LENGTH = 6000;
const SHOWN = 5;

interface ImportedPlan extends Handover, Pick<Outline, "title" | "body"> {
  steps: StepDraft[];
  /** A line for each thing that became no step or no check. */
  remarks: string[];
}

export interface SourceOptions {
  /** A file with a plan in free form. */
  from?: string;
  /** The heading in that file under which the steps are. */
  section?: string;
  /** Asks the panel what goes with a plan's text. */
  handoverOf?(workspace: Workspace, text: string): Promise<Handover>;
}

const asLine = (text: string): Line => ({ text, index: 0, code: false });

function refuseUnclear({ readings, steps }: Outline, file: string, under?: string): void {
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
function draftOutlineSteps(source: Outline, { repos, env, config }: Workspace): StepDraft[] {
  refuseTooMany(source.steps);
  const own = source.steps.map((step) => reposOfStep(step, config.repos));
  const title = asLine(source.title ?? "");
  const inPlan = [...new Set([...own.flat(), ...reposIn([title, ...source.rest], config.repos)])];
  const around = repos.filter(({ path }) => repos.length === 1 || isWithin(path, env.cwd))
    .map(({ name }) => name);
  const usual = inPlan.length > 1 ? [] : inPlan.length ? inPlan : around.slice(0, 1);
  return source.steps.map(({ title, lines }, at) => ({
    id: stepId(at + 1, slugify(title)),
    title,
    repos: own[at].length ? own[at] : usual,
    // This goes in the step's commit, so it has none of the file's text but the title.
    doneWhen: `"${
      clip(title.replaceAll('"', ""), TITLE_LENGTH)
    }" is in place, as the plan describes it.`,
    text: clip(textOf(lines), TEXT_LENGTH),
  }));
}

function repoAt(folder: string | undefined, { config }: Workspace): string | undefined {
  return Object.keys(config.repos).find((name) =>
    `${folder}/`.replace(/^\.\//, "").startsWith(`${config.repos[name]}/`)
  );
}

/** Commands as one line. A check's first `cd` may start from the workspace, and each later one follows on. */
function asCheck(
  found: ImportedCheck[],
  step: StepDraft,
  workspace: Workspace,
): string | undefined {
  const commands = found.filter(({ unfit }) => !unfit);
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

/** Gives each command that is about the whole plan to the last step in its repo, by when it should pass. */
function shareOut(
  commands: ImportedCheck[],
  steps: StepDraft[],
  workspace: Workspace,
): ImportedCheck[][] {
  const { repos } = workspace.config;
  const shares = steps.map((): ImportedCheck[] => []);
  for (const each of commands) {
    const context = each.context.replace(/`[^` ]+ [^`]*`/g, "").split("\n").map(asLine);
    const [repo] = each.folder ? [repoAt(each.folder, workspace)] : reposIn(context, repos);
    const at = steps.findLastIndex((step) => !repo || step.repos.includes(repo));
    if (at < 0) shares[steps.length - 1].push({ ...each, unfit: `no step is in ${repo}` });
    else if (each.folder || !repo || steps[at].repos.length < 2) shares[at].push(each);
    else shares[at].push({ ...each, folder: repos[repo] });
  }
  return shares;
}

function describeLeftOut({ done, leftOut }: Outline): string[] {
  return [
    ...done.map(({ title }) => `Left out, since it is done: ${title}`),
    ...leftOut.slice(0, MAX_STEPS).map((title) => `Left out, as no step: ${clip(title, 100)}`),
    ...leftOut.length > MAX_STEPS ? [`Left out: ${leftOut.length - MAX_STEPS} more.`] : [],
  ];
}

function describeUnfit(commands: ImportedCheck[]): string[] {
  const lines = commands.filter(({ unfit }) => unfit).map(({ command, folder, unfit }) =>
    `Not made a check: \`${folder ? `cd ${folder} && ` : ""}${command}\`, since ${unfit}.`
  );
  return [...new Set(lines)].slice(0, 20);
}

/** Reads the plan in `from`, if there is one. Steps that are `given` by flags replace its own. */
export async function importPlan(
  workspace: Workspace,
  { from, section, handoverOf }: SourceOptions,
  given: StepDraft[],
): Promise<ImportedPlan | undefined> {
  if (section && !from) throw new Refusal('The flag "--section" needs "--from".');
  if (from === undefined) return;
  const { env } = workspace;
  const text = readText(absolute(env.cwd, from, env.home));
  if (!text?.trim()) {
    throw new Failure(`Cannot make a plan from "${from}": it is missing or empty.`);
  }
  const whole = outlineOf(maskCredentials(env, withoutColours(text)), section);
  const outline = { ...whole, steps: [...new Set(whole.steps).difference(new Set(whole.done))] };
  if (!given.length) refuseUnclear(outline, from, section);
  const steps = given.length ? given : draftOutlineSteps(outline, workspace);

  const own = outline.steps.map(({ lines }) => findChecks(lines, true));
  const general = [...given.length ? own.flat() : [], ...findChecks(outline.rest, false)];
  const commands = shareOut(general, steps, workspace)
    .map((share, at) => given.length ? share : [...own[at], ...share]);
  return {
    ...outline,
    ...await handoverOf?.(workspace, text) ?? { warnings: [] },
    steps: steps.map((step, at) => ({ ...step, check: asCheck(commands[at], step, workspace) })),
    remarks: [...given.length ? [] : describeLeftOut(outline), ...describeUnfit(commands.flat())],
  };
}

/** What was taken from the file, for the caller to hold against it. */
export function importReport(file: string, { steps, remarks, warnings }: ImportedPlan): string {
  return [
    `From "${file}", ${count(steps.length, "step")}:`,
    ...steps.map(({ title, repos, check }, at) =>
      `  ${at + 1}. ${title} (${repos.join(", ") || "no repo"})${check ? `. Check: ${check}` : ""}`
    ),
    ...remarks,
    ...warnings.length ? [`The plan holds the panel's ${count(warnings.length, "warning")}.`] : [],
    "If that is not what the plan means, correct it with plan:revise --step or --check.",
  ].join("\n");
}
