// Builds a plan in memory from the story of what happened to it.
import { appendSection, quote } from "../../lib/markdown/sections.ts";
import { seal } from "../../lib/plans/ledger.ts";
import { parsePlan } from "../../lib/plans/parse.ts";
import { coversOf, idsOf } from "../../lib/plans/plan.ts";
import { reviewStateOf } from "../../lib/plans/review_state.ts";
import { DEFAULT_CONFIG } from "../../lib/workspace/config.ts";

export const KEYS = {
  plan: "00-master-plan",
  1: "step-01-schema",
  2: "step-02-worker",
  3: "step-03-page",
};
export const STEP = "## Plan\n\nRepo: api\nDone when: it works.\n";
/** The code that every reviewer is shown. */
export const TREES = { api: { tree: "reviewed" } };

function tableOf(...steps) {
  const rows = steps.map((step) => `| [[${KEYS[step]}]] | api | pending |\n`);
  return `| Step | Repo | Status |\n|---|---|---|\n${rows.join("")}`;
}

class Story {
  ledger = [];
  notes = {
    plan: `# Limit calls\n\n## Goal\n\nFewer calls.\n\n## Steps\n\n${tableOf(1, 2)}`,
    1: STEP,
    2: STEP,
  };

  constructor(config) {
    this.config = { ...DEFAULT_CONFIG, repos: { api: "api", web: "web" }, ...config };
  }

  plan() {
    const files = Object.fromEntries([
      ...Object.entries(this.notes).map(([note, text]) => [`${KEYS[note]}.md`, text]),
      ["ledger.jsonl", this.ledger.map((entry) => `${JSON.stringify(entry)}\n`).join("")],
    ]);
    const [names, read] = [Object.keys(files), (name) => files[name]];
    return parsePlan({ id: "shop/limit", folder: "/v", names, read }, this.config);
  }

  async record(event) {
    this.ledger.push(...await seal([event], this.ledger.at(-1), new Date(0)));
  }

  append(note, heading, body) {
    this.notes[note] = appendSection(this.notes[note], heading, body);
  }

  async dispatch(note, role) {
    const plan = await this.plan();
    const target = noteOf(plan, note);
    await this.record({
      kind: "dispatch",
      run: `run ${this.ledger.length}`,
      role,
      note: target.key,
      session: "mine",
      judged: target.hash,
      covers: coversOf(target),
      rules: plan.rules,
      ...note === "plan" ? { steps: idsOf(plan.steps) } : { repos: target.repos },
    });
  }

  /** Ends the latest run with an event. */
  end(event) {
    const { run, note, judged } = this.ledger.findLast(({ kind }) => kind === "dispatch");
    return this.record({ run, note, judged, report: `report of ${run}`, ...event });
  }

  async execute(note, blocked) {
    await this.dispatch(note, "executor");
    this.append(note, "Execution Log", quote(blocked ? `BLOCKED: ${blocked}` : "Done."));
    await this.end({ kind: "report", blocked });
  }

  async review(note, verdict, words, withheld) {
    await this.dispatch(note, "reviewer");
    this.append(note, "Review", quote(note === "plan" ? `PLAN ${words}` : words));
    await this.end({ kind: "review", verdict, withheld, trees: TREES });
  }

  async rule(note, verb) {
    const plan = await this.plan();
    const target = noteOf(plan, note);
    const { rounds: round } = reviewStateOf(target, plan.ledger, plan.rules);
    const vouched = verb !== "skip" && verb !== "retry" &&
      { judged: target.hash, covers: coversOf(target) };
    await this.record({ kind: "override", verb, reason: "R", note: target.key, round, ...vouched });
  }
}

/** What can happen. `note` is `plan`, `1` or `2`. */
const EVENTS = {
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
  "alter ledger": (story) => story.ledger[0].session = "another",
};

export function noteOf(plan, note) {
  return [plan.master, ...plan.steps].find(({ key }) => key === KEYS[note]);
}

/** An event that gives the plan an `After` column. Each row is a step's repo and then its cell, like "api 1, 2". */
export function ordered(...rows) {
  return (story) => {
    const lines = rows.map((row, at) => {
      const [, repo, cell] = /^(\w+) (.*)$/.exec(row);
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
export function edit(note, change) {
  return (story) => story.notes[note] = change(story.notes[note]);
}

/**
 * A plan of two steps after `events`: a text such as "approve plan, execute 1, reject 1", or a
 * list of such texts and edits. No gate is asked, so a story may break the rules.
 */
export async function planAfter(events, config = {}) {
  const story = new Story(config);
  for (const event of [events].flat().flatMap((each) => each.split?.(", ") ?? each)) {
    if (typeof event === "function") await event(story);
    else if (event) {
      const [, verb, note] = /^(.*?)(?: (plan|\d))?$/.exec(event);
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
