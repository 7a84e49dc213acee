// A plan's phase and next action, as docs/gates.md gives them.
import { assertEquals, assertMatch } from "@std/assert";
import { stateOf } from "../../lib/plans/state/state.ts";
import {
  ALL_APPROVED,
  APPROVED_AT_LAST,
  edit,
  FIRST_APPROVED,
  KEYS,
  PLAN_CAPPED,
  planAfter,
  STEP_CAPPED,
} from "../support/plan.ts";

const stateAfter = async (events) => stateOf(await planAfter(events));

/** The next action as the stories name notes, such as "review 1". */
function actionOf({ next }) {
  const note = Object.keys(KEYS).find((name) => KEYS[name] === next.note?.key);
  return note ? `${next.do} ${note}` : next.do;
}

// What happened, then the plan's phase, its first step's phase and the next action.
const STATES = [
  ["a new plan waits for its review", "", "draft", "pending", "review plan"],
  ["a plan under review is waited for", "start reviewer plan", "draft", "pending", "wait plan"],
  ["a typed approval opens no gate", "type approval plan", "draft", "pending", "review plan"],
  ["an unclear plan review approves nothing", "waver on plan", "draft", "pending", "review plan"],
  ["a rejected plan must be revised", "reject plan", "changes-requested", "pending", "revise"],
  [
    "a revised plan is reviewed again",
    "reject plan, revise",
    "changes-requested",
    "pending",
    "review plan",
  ],
  ["a plan rejected twice waits for the person", PLAN_CAPPED, "needs-human", "pending", "ask plan"],
  [
    "a revision buys no third round",
    `${PLAN_CAPPED}, revise`,
    "needs-human",
    "pending",
    "ask plan",
  ],
  [
    "a retry lets the same plan be reviewed",
    `${PLAN_CAPPED}, user retries plan`,
    "changes-requested",
    "pending",
    "review plan",
  ],
  ["a step's error is fixed before the plan review", "misplan 2", "draft", "pending", "fix 2"],
  [
    "a plan with no steps must be fixed",
    edit("plan", () => "# Empty\n"),
    "draft",
    undefined,
    "fix plan",
  ],
  ["an approved plan starts on its first step", "approve plan", "active", "pending", "execute 1"],
  ["a step with no note must be written", "delete 1, approve plan", "active", "pending", "write 1"],
  [
    "a step with an unknown repo must be fixed",
    "approve plan, misplan 1",
    "active",
    "pending",
    "fix 1",
  ],
  [
    "a later step's error holds up no earlier one",
    "approve plan, misplan 2",
    "active",
    "pending",
    "execute 1",
  ],
  [
    "a running executor is waited for",
    "approve plan, start executor 1",
    "active",
    "running",
    "wait 1",
  ],
  [
    "a crashed executor leaves its step ready",
    "approve plan, start executor 1, crash",
    "active",
    "pending",
    "execute 1",
  ],
  ["a reported step goes to review", "approve plan, execute 1", "active", "in-review", "review 1"],
  [
    "a running reviewer is waited for",
    "approve plan, execute 1, start reviewer 1",
    "active",
    "in-review",
    "wait 1",
  ],
  [
    "an unclear review leaves a step in review",
    "approve plan, execute 1, waver on 1",
    "active",
    "in-review",
    "review 1",
  ],
  [
    "a rejected step goes back to the executor",
    "approve plan, execute 1, reject 1",
    "active",
    "changes-requested",
    "execute 1",
  ],
  ["an approved step leads to the next", FIRST_APPROVED, "active", "approved", "execute 2"],
  [
    "an approved step with a new plan is back in review",
    `${FIRST_APPROVED}, replan 1`,
    "active",
    "in-review",
    "review 1",
  ],
  [
    "a revision puts the plan back in review, and keeps its steps' approvals",
    `${FIRST_APPROVED}, revise`,
    "draft",
    "approved",
    "review plan",
  ],
  [
    "a step rejected three times waits for the person",
    STEP_CAPPED,
    "needs-human",
    "needs-human",
    "ask 1",
  ],
  [
    "two rejections, an approval and a new plan leave a step to the person",
    `${APPROVED_AT_LAST}, replan 1`,
    "needs-human",
    "needs-human",
    "ask 1",
  ],
  [
    "a retry sends a capped step back to the executor",
    `${STEP_CAPPED}, user retries 1`,
    "active",
    "changes-requested",
    "execute 1",
  ],
  [
    "the plan goes on without a skipped step",
    `${STEP_CAPPED}, user skips 1`,
    "active",
    "skipped",
    "execute 2",
  ],
  [
    "the plan goes on past a step that the person approved",
    `${STEP_CAPPED}, user approves 1`,
    "active",
    "approved",
    "execute 2",
  ],
  [
    "a BLOCKED report blocks the plan and leaves its step ready",
    "approve plan, block 1",
    "blocked",
    "pending",
    "execute 1",
  ],
  [
    "the person is needed even when there is a blocker",
    `${STEP_CAPPED}, record blocker`,
    "needs-human",
    "needs-human",
    "ask 1",
  ],
  [
    "a plan with every step approved is ready to close",
    ALL_APPROVED,
    "active",
    "approved",
    "close",
  ],
  ["a closed plan is done", `${ALL_APPROVED}, close`, "done", "approved", "nothing"],
  [
    "a closed plan whose step gains a plan is open again",
    `${ALL_APPROVED}, close, replan 1`,
    "active",
    "in-review",
    "review 1",
  ],
  [
    "a closed plan that is revised is open again",
    `${ALL_APPROVED}, close, revise`,
    "draft",
    "approved",
    "review plan",
  ],
  [
    "a closing receipt does not finish a plan that owes a step",
    `${FIRST_APPROVED}, close`,
    "active",
    "approved",
    "execute 2",
  ],
  [
    "an abandoned plan wants nothing",
    "approve plan, user abandons",
    "abandoned",
    "pending",
    "nothing",
  ],
  [
    "a plan stays abandoned when its agent ends later",
    "approve plan, start executor 1, user abandons, crash",
    "abandoned",
    "pending",
    "nothing",
  ],
  [
    "an altered ledger approves nothing and needs the person",
    `${ALL_APPROVED}, alter ledger`,
    "needs-human",
    "pending",
    "repair",
  ],
];

for (const [name, events, ...expected] of STATES) {
  Deno.test(name, async () => {
    const state = await stateAfter(events);
    assertEquals([state.phase, state.steps[0]?.phase, actionOf(state)], expected);
  });
}

const GATES = [
  ["are met", "every step is approved", ALL_APPROVED],
  ["are met", "the plan is closed", `${ALL_APPROVED}, close`],
  ["are met", "the step that is left is skipped", `${FIRST_APPROVED}, user skips 2`],
  [
    "are met",
    "a reviewed revision drops the step that is left",
    `${FIRST_APPROVED}, drop 2, approve plan`,
  ],
  ["are not met", "that revision has had no review", `${FIRST_APPROVED}, drop 2`],
  ["are not met", "a step is left", FIRST_APPROVED],
  ["are not met", "only the steps are approved", "user approves 1, user approves 2"],
  ["are not met", "an agent still runs", `${ALL_APPROVED}, start reviewer 2`],
  ["are not met", "a closed plan's step gains a plan", `${ALL_APPROVED}, close, replan 2`],
  ["are not met", "the master plan is missing", `${ALL_APPROVED}, delete plan`],
  [
    "are not met",
    "a capped step was dropped",
    `${STEP_CAPPED}, drop 1, user approves plan, user approves 2`,
  ],
];

for (const [outcome, name, events] of GATES) {
  Deno.test(`the gates ${outcome} when ${name}`, async () => {
    assertEquals((await stateAfter(events)).met, outcome === "are met");
  });
}

const BLOCKERS = [
  ["a BLOCKED report gives the blocker", "block 1", "no database"],
  ["a recorded blocker gives its reason", "record blocker", "no keys"],
  ["the latest blocker is the one shown", "block 1, record blocker", "no keys"],
  [
    "a blocker outlasts the end of a running agent",
    "start executor 1, record blocker, crash",
    "no keys",
  ],
  ["resuming clears a blocker", "record blocker, resume", undefined],
  ["a dispatch clears a blocker", "block 1, start executor 1", undefined],
  ["a rejection is no blocker", "execute 1, reject 1", undefined],
];

for (const [name, events, expected] of BLOCKERS) {
  Deno.test(name, async () => {
    const { blocker, phase } = await stateAfter(["approve plan", events]);
    assertEquals([blocker, phase], [expected, expected ? "blocked" : "active"]);
  });
}

const WAITING = [
  ["was rejected three times", STEP_CAPPED],
  ["gained a plan after an approval in its last round", `${APPROVED_AT_LAST}, replan 1`],
];

for (const [name, events] of WAITING) {
  Deno.test(`a revision cannot drop a step that ${name}`, async () => {
    const state = await stateAfter([events, "drop 1"]);
    assertEquals([actionOf(state), state.met], ["fix plan", false]);
    assertMatch(state.next.problem, /^step-01-schema has used its rounds/);
  });
}

const DROPPABLE = [
  ["has rounds left", "approve plan, execute 1, reject 1"],
  ["was approved in its last round", APPROVED_AT_LAST],
  ["the person skipped", `${STEP_CAPPED}, user skips 1`],
];

for (const [name, events] of DROPPABLE) {
  Deno.test(`a revision may drop a step that ${name}`, async () => {
    const state = await stateAfter([events, "drop 1"]);
    assertEquals([actionOf(state), state.plan.dropped.map(({ key }) => key)], ["review plan", [
      KEYS[1],
    ]]);
  });
}
