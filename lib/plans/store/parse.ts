// Parses a plan from the text of its files. Nothing here touches the disk.
import { Failure } from "../../base/errors.ts";
import { createMemo } from "../../base/memo.ts";
import { fold } from "../../base/text.ts";
import type { Entry } from "../../ledger/events.ts";
import { parseLedger } from "../../ledger/file.ts";
import { foldHistory, type History, noteHistory, rulesOf } from "../../ledger/history.ts";
import { parseNote, titleOf } from "../../markdown/sections.ts";
import type { Config } from "../../workspace/config.ts";
import { readAfter } from "../notes/after.ts";
import { contentHash, plannedParts } from "../notes/content_hash.ts";
import { LEDGER_FILE, MASTER, resemblesPlanFile } from "../notes/files.ts";
import { hasText, partsOf } from "../notes/parts.ts";
import { type NamedRepos, readRepos, withNames } from "../notes/repo_names.ts";
import { statedCheck, statedRepos } from "../notes/step_fields.ts";
import { linkedSteps, type ListedStep, stepLists } from "../notes/step_list.ts";
import { asClosed } from "../state/closed.ts";
import type { Plan, PlanNote, Step } from "../state/plan.ts";
import { reviewStateOf } from "../state/review_state.ts";
import { loadVersion1 } from "./histories.ts";
import {
  findRenames,
  type Renames,
  toFirstNames,
  underPresentNames,
  vanishedKeys,
} from "./renamed_steps.ts";

export const MAX_STEPS = 200;

/** `plan:run` reads a plan many times for each step, and only that step's note has changed. */
const rememberStep = createMemo<Promise<Step>>();

/** The files in a plan's folder. */
interface PlanFiles {
  id: string;
  folder: string;
  names: string[];
  /** A run that the caller saw dispatched, and so must be in the ledger. */
  witnessed?: string;
  /** The text of one of `names`. Throws a `Failure` when it cannot be read. */
  read(name: string): string;
}

/** A note's file, as it was read. */
interface NoteFile extends Pick<PlanNote, "key" | "id" | "path" | "exists"> {
  text: string;
  /** Why it could not be read. */
  failure?: string;
}

/** Returns the message of a `Failure`, and throws any other error. */
function messageOf(error: unknown): string {
  if (error instanceof Failure) return error.message;
  throw error;
}

function fileNamed(files: PlanFiles, wanted: string): string | undefined {
  if (files.names.includes(wanted)) return wanted;
  return files.names.find((name) => fold(name) === fold(wanted));
}

async function readLedger({ folder, names, read }: PlanFiles): Promise<Entry[]> {
  const text = names.includes(LEDGER_FILE) ? read(LEDGER_FILE) : "";
  return await parseLedger(text, `${folder}/${LEDGER_FILE}`);
}

function readNoteFile(files: PlanFiles, name: string): NoteFile {
  const file = fileNamed(files, `${name}.md`);
  const id = file?.slice(0, -3) ?? name;
  const path = `${files.folder}/${file ?? `${name}.md`}`;
  const found = { key: fold(name), id, path, exists: file !== undefined };
  try {
    return { ...found, text: file ? files.read(file) : "" };
  } catch (error) {
    return { ...found, text: "", failure: messageOf(error) };
  }
}

/** `covers` lists the sections that the note had at its first dispatch, if it has had one. */
function parsePlanNote(
  { text, failure, ...file }: NoteFile,
  covers?: string[],
): Omit<PlanNote, "hash"> {
  const note = parseNote(text);
  const parts = partsOf(note);
  const problems = failure ? [failure] : [];
  if (parts.some(({ lines }) => lines.some(({ text, code }) => !code && /^<{7} /.test(text)))) {
    problems.push(`"${file.path}" has git conflict markers. Resolve them.`);
  }
  const planned = plannedParts(parts, covers);
  return { ...file, note, parts, planned, frozen: covers !== undefined, problems };
}

function describeUnknownRepo(step: string, { unknown }: NamedRepos, config: Config): string[] {
  const names = Object.keys(config.repos);
  const choices = names.length ? `The repos are ${names.join(", ")}` : 'Run "vaultgate init" first';
  return unknown.slice(0, 1).map((name) => `${step} names the unknown repo "${name}". ${choices}.`);
}

async function parseStep(
  file: NoteFile,
  listed: ListedStep,
  config: Config,
  covers?: string[],
  respell?: (text: string) => string,
): Promise<Step> {
  const step = parsePlanNote(file, covers);
  const { id, planned, problems } = step;
  const stated = readRepos(await statedRepos(step.note, planned), config.repos);
  const all = Object.keys(config.repos);
  const inTable = listed.repos.known;
  const repos = [stated.known, inTable].find((list) => list.length) ??
    (all.length === 1 ? all : []);
  const unreviewed = inTable.length ? repos.filter((name) => !inTable.includes(name)) : [];
  problems.push(...describeUnknownRepo(id, stated, config));
  if (unreviewed.length) {
    problems.push(
      `${id} names the repo ${unreviewed[0]}, but the master plan gives it ` +
        `${inTable.join(", ")}. Correct the step, or revise the plan.`,
    );
  }
  if (step.exists && !problems.length && !repos.length && !listed.repos.unknown.length) {
    problems.push(
      `${id} names no repo. Give its "## Plan" a line "Repo: NAME", of ${all.join(", ")}.`,
    );
  }
  const { check, noCheck, fault } = statedCheck(planned);
  if (fault) problems.push(`The Check of ${id} ${fault}`);
  const hash = await contentHash(planned, step.parts, repos, respell);
  const exists = step.exists && (planned.some(hasText) || problems.length > 0);
  const creates = [listed.repos, stated].flatMap(({ created }) => created ?? []);
  return { ...step, exists, after: [], creates, repos, check, noCheck, listed, hash };
}

/** The steps that an earlier list had and `steps` lacks, each as it was last listed. */
function droppedSteps(history: History, earlier: ListedStep[], steps: Step[]): ListedStep[] {
  // A table that was rewritten in place has left its steps only in the ledger.
  const names = history.dispatches.flatMap(({ steps }) => steps ?? []);
  const recorded = names.map((name) => {
    const known = noteHistory(history, fold(name)).dispatches.at(-1)?.repos ?? [];
    return { name, repos: { known, unknown: [] } };
  });
  const dropped = new Map([...recorded, ...earlier].map((step) => [fold(step.name), step]));
  for (const step of steps) dropped.delete(step.key);
  return [...dropped.values()];
}

/** Finds the steps whose notes were renamed after the ledger recorded them. */
async function findRenamedSteps(
  files: PlanFiles,
  ledger: Entry[],
  config: Config,
): Promise<Renames> {
  const missing = vanishedKeys(ledger, (key) => fileNamed(files, `${key}.md`) !== undefined);
  if (!missing.length) return new Map();
  const { parts } = parsePlanNote(readNoteFile(files, MASTER));
  const listed = stepLists(parts, config.repos).flatMap(({ steps }) => steps.slice(0, MAX_STEPS));
  const latest = new Map(listed.map((step) => [fold(step.name), step]));
  const vanished = missing.filter((key) => !latest.has(key));
  if (!vanished.length) return new Map();
  const steps = [...latest.values()].map((step) =>
    parseStep(readNoteFile(files, step.name), step, config)
  );
  return findRenames(ledger, vanished, await Promise.all(steps));
}

async function parseWith(files: PlanFiles, config: Config): Promise<Plan> {
  const { id, folder } = files;
  const damage: string[] = [];
  const written = await readLedger(files).catch((error): Entry[] => {
    damage.push(messageOf(error));
    return [];
  });
  const renames = await findRenamedSteps(files, written, config);
  const respell = toFirstNames(renames);
  const v1 = await loadVersion1(written);
  const entries = underPresentNames(v1?.withBase(written) ?? written, renames);
  const history = foldHistory(entries);
  if (files.witnessed && !history.dispatches.some(({ run }) => run === files.witnessed)) {
    damage.push(
      `The ledger in "${folder}" has lost receipts. Restore it, or have the user pause the plan.`,
    );
  }

  const master = parsePlanNote(readNoteFile(files, MASTER), noteHistory(history, MASTER).covers);
  damage.push(...master.problems.splice(0));
  if (!master.exists) damage.push(`The master plan "${master.path}" is missing. Restore it.`);
  const lists = stepLists(master.parts, config.repos);
  const current = lists[lists.length - 1];
  const rows = current.steps.length > MAX_STEPS ? [] : current.steps;
  const listed = v1?.withoutProseOrder(rows) ?? rows;
  if (!listed.length) {
    master.problems.push(
      current.steps.length
        ? `The plan has ${current.steps.length} steps, and the limit is ${MAX_STEPS}. Split it.`
        : 'The plan has no steps. Give it a table with rows like "| [[step-01-schema]] | api |".',
    );
  }
  master.problems.push(...current.problems.slice(0, 5));
  for (const step of listed) {
    master.problems.push(...describeUnknownRepo(step.name, step.repos, config));
  }
  const readSteps = (list: ListedStep[]): Promise<Step[]> =>
    Promise.all(list.map(async (listed) => {
      const file = readNoteFile(files, listed.name);
      const { covers } = noteHistory(history, file.key);
      const key = JSON.stringify([file, listed.repos, covers, config.repos, ...renames]);
      const step = await rememberStep(key, () => parseStep(file, listed, config, covers, respell));
      return { ...step, listed };
    }));
  const added = history.addedSteps
    .filter(({ name }) => !listed.some((step) => fold(step.name) === name))
    .map(({ name, repos }) => ({ name, repos: { known: repos, unknown: [] } }));
  const { after, problems } = readAfter(listed);
  master.problems.push(...problems.slice(0, 5));
  const steps = (await readSteps([...listed, ...added])).map((step, at, all) => ({
    ...step,
    after: after.get(step.key) ?? all.slice(0, at).map(({ key }) => key),
  }));

  const earlier = lists.slice(0, -1).flatMap((list) => list.steps);
  const dropped = await readSteps(droppedSteps(history, earlier, steps));
  const rules = rulesOf(history, config);
  for (const { id } of dropped.filter((step) => reviewStateOf(step, history, rules).capped)) {
    master.problems.push(
      `${id} has used its rounds, so only the user can skip it. List it again.`,
    );
  }
  const noteFiles = [master, ...dropped, ...steps].map(({ key }) => `${key}.md`);
  const expected = new Set([LEDGER_FILE, ...noteFiles]);
  for (const { name, link } of listed.length ? linkedSteps(master.planned) : []) {
    if (expected.has(fold(`${name}.md`)) || !(link || fileNamed(files, `${name}.md`))) continue;
    master.problems.push(
      `The master plan names ${name}, but not as a step. Give each step a row of its own in one table.`,
    );
  }
  const facts = listed.map((step) => [fold(step.name), step.repos.known]);
  // Links are hashed without their targets, so the order is hashed as it was read.
  const ordered = listed.some((step) => step.after !== undefined) ? [facts, [...after]] : facts;
  const plan: Plan = {
    id,
    folder,
    title: titleOf(master.note) || id,
    master: { ...master, hash: await contentHash(master.planned, [], ordered, respell) },
    steps,
    dropped,
    newRepos: [],
    namesRepos: Object.keys(config.repos).length !== 1,
    unlisted: files.names.filter((name) => resemblesPlanFile(name) && !expected.has(fold(name))),
    history,
    renames,
    rules,
    damage: damage[0],
  };
  if (!v1) return asClosed(plan);
  const notes = [
    { ...plan.master, facts, parts: [] },
    ...[...steps, ...dropped].map((step) => ({ ...step, facts: step.repos })),
  ];
  const { entries: present, rehashed } = await v1.withPresentHashes(entries, notes, respell);
  return asClosed({ ...plan, history: foldHistory(present), rehashed });
}

/** A step may create a repo, as in `Repo: billing (new)`. The whole plan may then name it. */
export async function parsePlan(files: PlanFiles, config: Config): Promise<Plan> {
  const plan = await parseWith(files, config);
  const named = [...plan.steps, ...plan.dropped].flatMap(({ creates }) => creates);
  if (!named.length) return plan;
  const newRepos = [...new Set(named)];
  const repos = withNames(config.repos, newRepos);
  return { ...await parseWith(files, { ...config, repos }), newRepos };
}
