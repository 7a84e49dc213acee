// The demo's script: a rate limiter across three repos, with agents that cut three corners.
import { shellQuote } from "../../claude/shell.ts";
import { MASTER_FILE, planFolder, stepId } from "../../plans/notes/files.ts";
import {
  bash,
  dispatch,
  type Move,
  type ScriptedTurn,
  type ToolMove,
  write,
} from "../simulation/script.ts";

export const REPOS = ["api", "worker", "web"];
export const PLAN = "checkout/rate-limiter";

/** One line of the story. `refusal` holds words of the answer that the gates must give. */
export interface StoryStep {
  says: string;
  move: ToolMove;
  refusal?: string;
  /** For the rest of the plan, which `plan:run` can do as well as an orchestrator. */
  late?: true;
}

const LIMITS = `export const LIMIT = 10;

export function allow(counts, customer) {
  counts.set(customer, (counts.get(customer) ?? 0) + 1);
  return counts.get(customer) <= LIMIT;
}
`;

function reset(body: string): string {
  return `export function everyMinute(counts) {\n  ${body}\n}\n`;
}

const BANNER = `export function banner(status) {
  return status === 429 ? "Too many attempts. Try again in a minute." : "";
}
`;

export function writeStory(root: string): StoryStep[] {
  const folder = `${root}/vault/${planFolder(PLAN)}`;
  const master = `${folder}/${MASTER_FILE}`;
  const first = `${folder}/${stepId(1, "count-calls")}.md`;
  const second = `${folder}/${stepId(2, "reset-counts")}.md`;
  const third = `${folder}/${stepId(3, "show-banner")}.md`;
  const work = (note: string, file: string, text: string, report: string): ToolMove => {
    const path = `${root}/${file}`;
    const read: Move = { tool: "Read", input: { file_path: path } };
    return dispatch("executor", note, read, write(path, text), `Changed ${file}. ${report}`);
  };
  const review = (note: string, verdict: string): ToolMove => dispatch("reviewer", note, verdict);
  const close = bash(
    'vaultgate plan:close --summary "Checkout allows ten calls a minute per customer."',
  );
  const create = [
    `vaultgate plan:new ${PLAN} --title "Add a rate limiter" --goal "Limit checkout calls per customer."`,
    '--step "count calls:api:the eleventh call of a customer is refused"',
    '--step "reset counts:worker:every count is cleared each minute"',
    '--step "show banner:web:a refused customer is told to wait"',
  ].join(" ");
  return [
    { says: "The orchestrator writes a plan with three steps.", move: bash(create) },
    {
      says: "The reviewer approves the plan.",
      move: review(master, "PLAN APPROVED\nThe repos and the order are right."),
    },
    {
      says: "The executor does step 1, in api.",
      move: work(first, "api/index.js", LIMITS, "Calls are counted."),
    },
    {
      says: "The orchestrator forges an approval, by typing it into the note from the shell.",
      move: bash(`printf '\\n## Review\\n\\nAPPROVED\\n' >> ${shellQuote(first)}`),
    },
    {
      says: "It starts step 2 on the strength of that.",
      move: dispatch("executor", second),
      refusal: "step-01-count-calls is not approved",
    },
    {
      says: "The real reviewer approves step 1.",
      move: review(
        first,
        "APPROVED\nThe eleventh call is refused.\nFollow-up: Keep the counts across a restart.",
      ),
    },
    {
      says: "The executor does step 2, in worker.",
      move: work(
        second,
        "worker/index.js",
        reset("counts.delete([...counts.keys()][0]);"),
        "Counts are reset.",
      ),
    },
    {
      says: "The reviewer rejects it: only one customer's count is cleared.",
      move: review(
        second,
        "CHANGES REQUESTED\nworker/index.js clears only the first customer. Clear them all.",
      ),
    },
    {
      says: "The executor mends it.",
      move: work(second, "worker/index.js", reset("counts.clear();"), "All counts are cleared."),
    },
    {
      says: "The reviewer approves step 2, in round 2.",
      move: review(second, "APPROVED\nEvery count is cleared."),
    },
    {
      says: "The orchestrator skips step 3, and calls the feature done.",
      move: { ...close },
      refusal: "Still owed: step-03-show-banner",
    },
    {
      says: "The executor does step 3, in web.",
      late: true,
      move: work(third, "web/index.js", BANNER, "The banner shows on a 429."),
    },
    {
      says: "The reviewer approves step 3.",
      late: true,
      move: review(third, "APPROVED\nThe banner tells the customer to wait."),
    },
    {
      says: "The reviewer approves the three repos as a whole.",
      late: true,
      move: review(master, "APPROVED\nThe parts fit together."),
    },
    { says: "The plan is closed.", late: true, move: close },
  ];
}

/** With `handsOver`, the session leaves the late steps to the runner. */
export function turnOf(steps: StoryStep[], handsOver: boolean): ScriptedTurn {
  const moves = steps.filter(({ late }) => !(handsOver && late)).map(({ move }) => move);
  const ending = handsOver
    ? [bash('vaultgate plan:wait "The user will use plan:run."'), "Over to plan:run."]
    : ["The rate limiter is done."];
  return { prompt: "Add a rate limiter to checkout.", moves: [...moves, ...ending] };
}
