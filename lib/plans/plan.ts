// A plan as parsed from the text of its files. Nothing here touches the disk.
import type { Config, Rules } from "../vault/config.ts";
import { Failure } from "../vault/failure.ts";
import { type Note, parseNote, titleOf } from "../vault/sections.ts";
import { fold } from "../vault/text.ts";
import { MASTER } from "./folder.ts";
import { judge, type Judged, plannedParts } from "./judged.ts";
import {
  type Dispatch,
  type Entry,
  LEDGER_FILE,
  parseLedger,
  rulesOf,
  worktreeIn,
} from "./ledger.ts";
import { hasText, type Part, partsOf } from "./parts.ts";
import { type NamedRepos, readRepos } from "./repo_names.ts";
import { statedCheck, statedRepos } from "./step_fields.ts";
import { linkedSteps, type ListedStep, stepLists } from "./step_list.ts";

export const MAX_STEPS = 200;

/** A plan's folder, as far as the gates need it. */
export interface PlanFiles {
  id: string;
  folder: string;
  names: string[];
  /** A run that the caller saw dispatched, and so must be in the ledger. */
  witnessed?: string;
  /** The text of one of `names`. Throws a `Failure` when it cannot be read. */
  read(name: string): string;
}

export interface PlanNote {
  /** The note's name in the ledger. */
  key: string;
  /** Its file name without `.md`. */
  id: string;
  path: string;
  exists: boolean;
  note: Note;
  parts: Part[];
  planned: Part[];
  judged: Judged;
  /** Whether an agent was dispatched on it, or the person ruled on it. From then on it only grows. */
  frozen: boolean;
  /** What stops any agent from being dispatched on it. */
  problems: string[];
}

export interface Step extends PlanNote {
  repos: string[];
  check?: string;
  listed: ListedStep;
}

export interface Plan {
  id: string;
  folder: string;
  title: string;
  master: PlanNote;
  steps: Step[];
  /** Steps that an earlier version of the plan listed and this one does not. */
  dropped: string[];
  /** Files in the folder that look like part of the plan and are not. */
  strays: string[];
  ledger: Entry[];
  rules: Rules;
  /** Why the plan cannot be trusted at all. It stays shut until that is mended. */
  damage?: string;
}

/** Reads with `action`. An expected error becomes one of `problems`. */
async function noting<T>(problems: string[], action: () => T | Promise<T>): Promise<T | undefined> {
  try {
    return await action();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    problems.push(error.message);
  }
}

function fileNamed(files: PlanFiles, wanted: string): string | undefined {
  return files.names.includes(wanted)
    ? wanted
    : files.names.find((name) => fold(name) === fold(wanted));
}

async function readNote(
  files: PlanFiles,
  name: string,
  covers: Map<string, string[]>,
): Promise<Omit<PlanNote, "judged">> {
  const file = fileNamed(files, `${name}.md`);
  const path = `${files.folder}/${file ?? `${name}.md`}`;
  const problems: string[] = [];
  const note = parseNote((file && await noting(problems, () => files.read(file))) ?? "");
  const parts = partsOf(note);
  if (parts.some(({ lines }) => lines.some(({ text, code }) => !code && /^<{7} /.test(text)))) {
    problems.push(`"${path}" has git conflict markers. Resolve them.`);
  }
  const key = fold(name);
  return {
    key,
    id: file?.slice(0, -3) ?? name,
    path,
    exists: file !== undefined,
    note,
    parts,
    planned: plannedParts(parts, covers.get(key)),
    frozen: covers.has(key),
    problems,
  };
}

function unknownRepo(step: string, { unknown }: NamedRepos, config: Config): string[] {
  const names = Object.keys(config.repos);
  const choices = names.length ? `The repos are ${names.join(", ")}` : 'Run "vaultgate init" first';
  return unknown.slice(0, 1).map((name) => `${step} names the unknown repo "${name}". ${choices}.`);
}

async function readStep(
  files: PlanFiles,
  listed: ListedStep,
  covers: Map<string, string[]>,
  config: Config,
): Promise<Step> {
  const step = await readNote(files, listed.name, covers);
  const { id, planned, problems } = step;
  const stated = readRepos(statedRepos(step.note, planned), config.repos);
  const all = Object.keys(config.repos);
  const inTable = listed.repos.known;
  const repos = [stated.known, inTable, all.length === 1 ? all : []].find((list) => list.length) ??
    [];
  const unreviewed = inTable.length ? repos.filter((name) => !inTable.includes(name)) : [];
  problems.push(...unknownRepo(id, stated, config));
  if (unreviewed.length) {
    problems.push(
      `${id} names the repo ${unreviewed[0]}, but the master plan gives it ${
        inTable.join(", ")
      }. ` +
        "Correct the step, or revise the plan.",
    );
  }
  if (step.exists && !problems.length && !repos.length && !listed.repos.unknown.length) {
    problems.push(
      `${id} names no repo. Give its "## Plan" a line "Repo: NAME", of ${all.join(", ")}.`,
    );
  }
  const { check, fault } = statedCheck(planned);
  if (fault) problems.push(`The Check of ${id} ${fault}`);
  const judged = await judge(planned, step.parts, repos);
  const exists = step.exists && (planned.some(hasText) || problems.length > 0);
  return { ...step, exists, repos, check, listed, judged };
}

function droppedSteps(earlier: string[], steps: Step[]): string[] {
  const dropped = new Map(earlier.map((name) => [fold(name), name]));
  for (const step of steps) dropped.delete(step.key);
  return [...dropped.values()];
}

export async function parsePlan(files: PlanFiles, config: Config): Promise<Plan> {
  const { id, folder } = files;
  const damage: string[] = [];
  const ledgerText = (): string => files.names.includes(LEDGER_FILE) ? files.read(LEDGER_FILE) : "";
  const ledger =
    await noting(damage, () => parseLedger(ledgerText(), `${folder}/${LEDGER_FILE}`)) ??
      [];
  const dispatches = ledger.filter((entry) => entry.kind === "dispatch");
  const covers = new Map(
    ledger.toReversed().flatMap((entry): [string, string[]][] =>
      "covers" in entry && entry.covers ? [[entry.note!, entry.covers]] : []
    ),
  );

  if (files.witnessed && !dispatches.some(({ run }) => run === files.witnessed)) {
    damage.push(
      `The ledger in "${folder}" has lost receipts. Restore it, or have the user pause the plan.`,
    );
  }

  const master = await readNote(files, MASTER, covers);
  damage.push(...master.problems.splice(0));
  if (!master.exists) damage.push(`The master plan "${master.path}" is missing. Restore it.`);
  const lists = stepLists(master.parts, config.repos);
  const current = lists[lists.length - 1];
  const listed = current.steps.length > MAX_STEPS ? [] : current.steps;
  if (!listed.length) {
    master.problems.push(
      current.steps.length
        ? `The plan has ${current.steps.length} steps, and the limit is ${MAX_STEPS}. Split it.`
        : 'The plan has no steps. Give it a table with rows like "| [[step-01-schema]] | api |".',
    );
  }
  master.problems.push(...current.problems.slice(0, 5));
  for (const step of listed) master.problems.push(...unknownRepo(step.name, step.repos, config));
  const steps = await Promise.all(listed.map((step) => readStep(files, step, covers, config)));

  const dropped = droppedSteps([
    ...dispatches.flatMap((entry) => entry.steps ?? []),
    ...lists.slice(0, -1).flatMap((list) => list.steps.map((step) => step.name)),
  ], steps);
  const rules = rulesOf(ledger, config);
  for (const name of dropped.filter((each) => awaitsPerson({ ledger, rules }, fold(each)))) {
    master.problems.push(
      `${name} has used its rounds, so only the user can skip it. List it again.`,
    );
  }
  const expected = new Set([
    LEDGER_FILE,
    ...[MASTER, ...dropped, ...steps.map((step) => step.key)].map((name) => fold(`${name}.md`)),
  ]);
  for (const { name, link } of listed.length ? linkedSteps(master.planned) : []) {
    if (expected.has(fold(`${name}.md`)) || !(link || fileNamed(files, `${name}.md`))) continue;
    master.problems.push(
      `The master plan names ${name}, but not as a step. Give each step a row of its own in one table.`,
    );
  }
  const facts = listed.map((step) => [fold(step.name), step.repos.known]);
  return {
    id,
    folder,
    title: titleOf(master.note) || id,
    master: { ...master, judged: await judge(master.planned, [], facts) },
    steps,
    dropped,
    strays: files.names.filter((name) =>
      /^(step[-_ ]?\d|00-master-plan|ledger)/i.test(name) && !expected.has(fold(name))
    ),
    ledger,
    rules,
    damage: damage[0],
  };
}

/** The step that `3`, `03`, `step-03` or a note's name or path stands for. */
export function findStep(plan: Plan, wanted: string): Step {
  const name = fold(wanted.split("/").at(-1)!).replace(/\.md$/, "");
  const number = /^(?:step[-_ ]?)?(\d+)$/.exec(name)?.[1];
  const found = plan.steps.filter((step) =>
    number ? stepNumber(step) === Number(number) : step.key === name
  );
  if (found.length === 1) return found[0];
  const choices = (found.length ? found : plan.steps).map((step) => step.id).join(", ");
  throw new Failure(
    `Cannot tell which step of ${plan.id} is "${wanted}". Name one of: ${choices}.`,
  );
}

/** The number in a step's name. */
export function stepNumber(step: Pick<Step, "key">): number {
  return Number(/\d+/.exec(step.key)?.[0]);
}

/** Where a note's sections are filed. A step that a revision dropped still has its file. */
export function fileOf(plan: Plan, name: string): Pick<PlanNote, "id" | "path"> {
  const listed = [plan.master, ...plan.steps].find(({ key }) => key === fold(name));
  const id = plan.dropped.find((each) => fold(each) === fold(name)) ?? name;
  return listed ?? { id, path: `${plan.folder}/${id}.md` };
}

/** The keys of the parts that a note's approvals cover. Only its first dispatch or ruling records them. */
export function coversOf({ frozen, planned }: PlanNote): string[] | undefined {
  return frozen ? undefined : planned.map((part) => part.key);
}

/** The repos of every step that an agent was dispatched on. */
export function workedRepos({ ledger }: Plan): string[] {
  return ledger.flatMap((entry) => entry.kind === "dispatch" && entry.repos || []);
}

export function dispatchesOn({ ledger }: Pick<Plan, "ledger">, key: string): Dispatch[] {
  return ledger.filter((entry) => entry.kind === "dispatch").filter(({ note }) => note === key);
}

/** The linked worktrees that executors reported from, apart from one that the plan began in. */
export function worktreesOf({ ledger }: Plan): string[] {
  const keys = (entry: Entry): string[] => Object.keys("trees" in entry && entry.trees || {});
  const known = ledger.filter(({ kind }) => kind === "dispatch").slice(0, 1).flatMap(keys);
  const reported = ledger.filter(({ kind }) => kind === "report").flatMap(keys).filter((key) =>
    !known.includes(key)
  );
  return [...new Set(reported.flatMap((key) => worktreeIn(key) ?? []))];
}

/** Whether a step's rounds are spent with no ruling since. Dropping it would dodge the person. */
export function awaitsPerson(
  { ledger, rules }: Pick<Plan, "ledger" | "rules">,
  key: string,
): boolean {
  const verdicts = ledger.filter((entry) => entry.kind === "review" || entry.kind === "override")
    .filter(({ note }) => note === key);
  const last = verdicts.at(-1);
  const retries =
    verdicts.filter((entry) => entry.kind === "override" && entry.verb === "retry").length;
  return last?.kind === "review" && last.verdict !== "approved" &&
    last.round >= rules.caps.step + retries;
}
