// Builds a plan in memory from the story of what happened to it.
import { assert } from "@std/assert";
import { appendSection, quote } from "../../lib/markdown/sections.ts";
import {
  type Entry,
  type LedgerEvent,
  type OverrideVerb,
  type Role,
  type Trees,
} from "../../lib/ledger/events.ts";
import { seal } from "../../lib/ledger/file.ts";
import { parsePlan } from "../../lib/plans/store/parse.ts";
import {
  coversOf,
  idsOf,
  type Plan,
  type PlanNote,
  type Step,
} from "../../lib/plans/state/plan.ts";
import { reviewStateOf } from "../../lib/plans/state/review_state.ts";
import type { Verdict } from "../../lib/plans/notes/verdict.ts";
import { type Config, DEFAULT_CONFIG } from "../../lib/workspace/config.ts";

/** `plan` names the master plan, and a number names a step. */
export type NoteName = string | number;

/** Something that happens to a story. */
export type StoryEvent = (story: Story) => unknown;

/** A story's receipts leave out the fields that no rule reads, such as the agent and its model. */
type Receipt = Partial<LedgerEvent> & Pick<LedgerEvent, "kind">;

export const KEYS: Record<NoteName, string> = {
  plan: "00-master-plan",
  1: "step-01-schema",
  2: "step-02-worker",
  3: "step-03-page",
};
export const STEP = "## Plan\n\nRepo: api\nDone when: it works.\n";
/** The code that every reviewer is shown. */
export const TREES: Trees = { api: { tree: "reviewed" } };

function tableOf(...steps: number[]): string {
  const rows = steps.map((step) => `| [[${KEYS[step]}]] | api | pending |\n`);
  return `| Step | Repo | Status |\n|---|---|---|\n${rows.join("")}`;
}

class Story {
  readonly config: Config;
  ledger: Entry[] = [];
  notes: Record<NoteName, string> = {
    plan: `# Limit calls\n\n## Goal\n\nFewer calls.\n\n## Steps\n\n${tableOf(1, 2)}`,
    1: STEP,
    2: STEP,
  };

  constructor(config: Partial<Config>) {
    this.config = { ...DEFAULT_CONFIG, repos: { api: "api", web: "web" }, ...config };
  }

  plan(): Promise<Plan> {
    const files: Record<string, string> = Object.fromEntries([
      ...Object.entries(this.notes).map(([note, text]) => [`${KEYS[note]}.md`, text]),
      ["ledger.jsonl", this.ledger.map((entry) => `${JSON.stringify(entry)}\n`).join("")],
    ]);
    const names = Object.keys(files);
    const read = (name: string): string => files[name];
    return parsePlan({ id: "shop/limit", folder: "/v", names, read }, this.config);
  }

  async record(event: Receipt): Promise<void> {
    this.ledger.push(...await seal([event as LedgerEvent], this.ledger.at(-1), new Date(0)));
  }

  append(note: NoteName, heading: string, body: string): void {
    this.notes[note] = appendSection(this.notes[note], heading, body);
  }

  async dispatch(note: NoteName, role: Role): Promise<void> {
    const plan = await this.plan();
    const target = requireNote(plan, note);
    await this.record({
      kind: "dispatch",
      run: `run ${this.ledger.length}`,
      role,
      note: target.key,
      session: "mine",
      judged: target.hash,
      covers: coversOf(target),
      rules: plan.rules,
      ..."repos" in target ? { repos: target.repos } : { steps: idsOf(plan.steps) },
    });
  }

  /** Ends the latest run with an event. */
  end(event: Receipt & { kind: "report" | "review" | "ended" }): Promise<void> {
    const latest = this.ledger.findLast((entry) => entry.kind === "dispatch");
    assert(latest, "Cannot end a run: the story has started none.");
    const { run, note, judged } = latest;
    const receipt = { run, note, judged, report: `report of ${run}`, ...event };
    return this.record(receipt);
  }

  async execute(note: NoteName, blocked?: string): Promise<void> {
    await this.dispatch(note, "executor");
    this.append(note, "Execution Log", quote(blocked ? `BLOCKED: ${blocked}` : "Done."));
    await this.end({ kind: "report", blocked });
  }

  async review(note: NoteName, verdict: Verdict, words: string, withheld?: boolean): Promise<void> {
    await this.dispatch(note, "reviewer");
    this.append(note, "Review", quote(note === "plan" ? `PLAN ${words}` : words));
    await this.end({ kind: "review", verdict, withheld, trees: TREES });
  }

  async rule(note: NoteName, verb: OverrideVerb): Promise<void> {
    const plan = await this.plan();
    const target = requireNote(plan, note);
    const { rounds: round } = reviewStateOf(target, plan.history, plan.rules);
    const vouched = verb !== "skip" && verb !== "retry" &&
      { judged: target.hash, covers: coversOf(target) };
    await this.record({ kind: "override", verb, reason: "R", note: target.key, round, ...vouched });
  }
}

/** What can happen. `note` is `plan`, `1` or `2`. */
const EVENTS: Record<string, (story: Story, note: NoteName) => unknown> = {
  // Agents.
  "execute": (story, note) => story.execute(note),
  "block": (story, note) => story.execute(note, "no database"),
  "approve": (story, note) => story.review(note, "approved", "APPROVED"),
  "reject": (story, note) => story.review(note, "changes", "CHANGES REQUESTED"),
  "withhold": (story, note) => story.review(note, "changes", "APPROVED", true),
  "waver on": (story, note) => story.review(note, "unclear", "Hard to say."),
  "start executor": (story, note) => story.dispatch(note, "executor"),
  "start reviewer": (story, note) => story.dispatch(note, "reviewer"),
  "crash": (story) => story.end({ kind: "ended", why: "a crash" }),
  // Commands.
  "record blocker": (story) => story.record({ kind: "blocker", reason: "no keys" }),
  "resume": (story) => story.record({ kind: "resumed" }),
  "close": (story) => story.record({ kind: "closed" }),
  // The person's rulings.
  "user approves": (story, note) => story.rule(note, "approve"),
  "user accepts": (story, note) => story.rule(note, "accept"),
  "user skips": (story, note) => story.rule(note, "skip"),
  "user retries": (story, note) => story.rule(note, "retry"),
  "user abandons": (story) => story.record({ kind: "override", verb: "abandon", reason: "R" }),
  // Changes to the files.
  "revise": (story) => story.append("plan", "Revision 1", tableOf(1, 2)),
  "drop": (story, note) => story.append("plan", "Revision 1", tableOf(note === "1" ? 2 : 1)),
  "replan": (story, note) => story.append(note, "Plan", "Repo: api\nDone when: it is fast."),
  "misplan": (story, note) => story.append(note, "Plan", "Repo: nowhere"),
  "delete": (story, note) => delete story.notes[note],
  "type approval": (story, note) =>
    story.append(note, "Review", note === "plan" ? "PLAN APPROVED" : "APPROVED"),
  "alter ledger": (story) => Object.assign(story.ledger[0], { session: "another" }),
};

export function noteOf(plan: Plan, note: NoteName): PlanNote | Step | undefined {
  return [plan.master, ...plan.steps].find(({ key }) => key === KEYS[note]);
}

function requireNote(plan: Plan, note: NoteName): PlanNote | Step {
  const found = noteOf(plan, note);
  assert(found, `Cannot build the plan: it has no note "${note}".`);
  return found;
}

/** An event that gives the plan an `After` column. Each row is a step's repo and then its cell, like "api 1, 2". */
export function ordered(...rows: string[]): StoryEvent {
  return (story) => {
    const lines = rows.map((row, at) => {
      const [, repo, cell] = /^(\w+) (.*)$/.exec(row) ?? [];
      story.notes[at + 1] = STEP.replace("api", repo);
      return `| [[${KEYS[at + 1]}]] | ${repo} | ${cell} |\n`;
    });
    story.notes.plan = story.notes.plan.replace(
      /\| Step[^]*/,
      `| Step | Repo | After |\n|---|---|---|\n${lines.join("")}`,
    );
  };
}

/** An event that rewrites a note's text. */
export function edit(note: NoteName, change: (text: string) => string): StoryEvent {
  return (story) => story.notes[note] = change(story.notes[note]);
}

/**
 * A plan of two steps after `events`: a text such as "approve plan, execute 1, reject 1", or a
 * list of such texts and edits. No gate is asked, so a story may break the rules.
 */
export async function planAfter(
  events: string | StoryEvent | (string | StoryEvent)[],
  config: Partial<Config> = {},
): Promise<Plan> {
  const story = new Story(config);
  const sequence = [events].flat().flatMap<string | StoryEvent>((each) =>
    typeof each === "string" ? each.split(", ") : each
  );
  for (const event of sequence) {
    if (typeof event === "function") await event(story);
    else if (event) {
      const [, verb, note] = /^(.*?)(?: (plan|\d))?$/.exec(event) ?? [];
      if (!EVENTS[verb]) throw new Error(`Cannot build the plan: "${event}" is no event.`);
      await EVENTS[verb](story, note);
    }
  }
  return story.plan();
}

// Stories that many tests start from.
export const FIRST_APPROVED = "approve plan, execute 1, approve 1";
export const ALL_APPROVED = `${FIRST_APPROVED}, execute 2, approve 2`;
export const REJECTED_TWICE = "approve plan, execute 1, reject 1, execute 1, reject 1";
export const STEP_CAPPED = `${REJECTED_TWICE}, execute 1, reject 1`;
export const APPROVED_AT_LAST = `${REJECTED_TWICE}, execute 1, approve 1`;
export const PLAN_CAPPED = "reject plan, revise, reject plan";
