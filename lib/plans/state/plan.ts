// A parsed plan, and what can be looked up in one.
import { Failure } from "../../base/errors.ts";
import { clip, fold, inline } from "../../base/text.ts";
import type { ListedFile } from "../../ledger/events.ts";
import { dateSnapshots, type History, worktreeIn } from "../../ledger/history.ts";
import type { Note } from "../../markdown/sections.ts";
import type { Rules } from "../../workspace/config.ts";
import type { ContentHash } from "../notes/content_hash.ts";
import { FINAL, MASTER } from "../notes/files.ts";
import type { Part } from "../notes/parts.ts";
import { type ListedStep, matchSteps } from "../notes/step_list.ts";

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
  hash: ContentHash;
  /** Whether it has had a dispatch or an override. From then on, edits may only append to it. */
  frozen: boolean;
  /** Errors that prevent any dispatch on this note. */
  problems: string[];
}

export interface Step extends PlanNote {
  repos: string[];
  check?: string;
  /** Whether it says `Check: none`, which also turns off its repos' default checks. */
  noCheck: boolean;
  listed: ListedStep;
  /** The unknown repos that it marks as `(new)`. */
  creates: string[];
  /** The keys of the steps that it waits for. */
  after: string[];
}

export interface Plan {
  id: string;
  folder: string;
  title: string;
  master: PlanNote;
  steps: Step[];
  /** Steps that an earlier version of the plan listed and this one does not. */
  dropped: Step[];
  /** Files in the folder that look like part of the plan and are not. */
  unlisted: string[];
  /** The repos that its steps create, and that the config does not have. */
  newRepos: string[];
  /** Whether the workspace has several repos, so that people must be told which is meant. */
  namesRepos: boolean;
  /** The plan's history, with renamed steps under their present names and old hashes converted. */
  history: History;
  /** Each former key of a step whose note was renamed, with its present one. */
  renames: Map<string, string>;
  /** Maps version 1 hashes to their present form. The next ledger entry records this. */
  rehashed?: Record<string, string>;
  rules: Rules;
  /** Why the plan's files cannot be trusted. Every gate refuses until that is fixed. */
  damage?: string;
}

/** The step that a number, a title or a note's name or path stands for. */
export function findStep(plan: Plan, wanted: string): Step {
  const ids = matchSteps(idsOf(plan.steps), wanted);
  const found = plan.steps.filter(({ id }) => ids.includes(id));
  if (found.length === 1) return found[0];
  const choices = (found.length ? found : plan.steps).map((step) => step.id).join(", ");
  throw new Failure(
    `Cannot tell which step of ${plan.id} is "${wanted}". Name one of: ${choices}.`,
  );
}

/** Returns the file that receives a note's reports and reviews, even if the step was dropped. */
export function fileOf(plan: Plan, name: string): Pick<PlanNote, "id" | "path"> {
  const wanted = name === FINAL ? MASTER : plan.renames.get(fold(name)) ?? fold(name);
  return [plan.master, ...plan.steps, ...plan.dropped].find(({ key }) => key === wanted) ??
    { id: name, path: `${plan.folder}/${name}.md` };
}

export function idsOf(notes: PlanNote[]): string[] {
  return notes.map(({ id }) => id);
}

/**
 * Returns the keys of the sections that a note's approvals cover. They are recorded once, at its
 * first dispatch or override.
 */
export function coversOf({ frozen, planned }: PlanNote): string[] | undefined {
  // A formatter rewrites an underlined heading with `##`, which makes it start a section.
  const underlined = planned.flatMap(({ lines }) =>
    lines.filter(({ text, code }, at) =>
      !code && text.trim() && /^(?:=+|-+)\s*$/.test(lines[at + 1]?.text ?? "")
    ).map(({ text }) => `${fold(text.trim())}#1`)
  );
  return frozen ? undefined : [...planned.map((part) => part.key), ...underlined];
}

/** The repos of its steps, and of any dropped step that was worked on. */
export function planRepos({ steps, history }: Plan): string[] {
  return [...new Set([...steps.flatMap(({ repos }) => repos), ...history.workedRepos])];
}

/** The linked worktrees that executors reported from, apart from one that the plan began in. */
export function worktreesOf({ history: { bases, dispatches, ends } }: Plan): string[] {
  const known = (bases[0] ?? dispatches[0])?.trees ?? {};
  const reported = ends.flatMap(({ kind, trees = {} }) =>
    kind === "report" ? Object.keys(trees) : []
  );
  return [
    ...new Set(reported.filter((key) => !known[key]).flatMap((key) => worktreeIn(key) ?? [])),
  ];
}

/**
 * The plan as one step sees it. For a step with worktrees of its own, those are the plan's, and its
 * repos start at the commits that they were made from.
 */
export function planForStep(plan: Plan, key: string | undefined): Plan {
  const { history } = plan;
  const apart = key === undefined ? undefined : history.notes.get(key)?.apart;
  if (!apart?.worktrees) return plan;
  const { top, repos } = apart.worktrees;
  const isElsewhere = ({ repo }: ListedFile): boolean => !Object.hasOwn(repos, repo);
  return {
    ...plan,
    history: {
      ...history,
      worktrees: { top, repos: { ...history.worktrees?.repos, ...repos } },
      start: { ...history.start, ...dateSnapshots(apart) },
      approvals: history.approvals.map((each) => ({
        ...each,
        files: each.files?.filter(isElsewhere),
      })),
    },
  };
}

/** Whether `plan:run` has made a worktree of the repo for the plan. */
export function hasWorktree({ history }: Pick<Plan, "history">, repo: string): boolean {
  return Object.hasOwn(history.worktrees?.repos ?? {}, repo);
}

/** A title for the log of a session that did something to the plan. `verb` is like "Finished". */
export function logTitle(verb: string, { title }: Plan): string {
  return `${verb} "${inline(clip(title, 80))}"`;
}
