// Who may be dispatched on what, as the table of gates in docs/gates.md gives it.
import { assertEquals, assertStringIncludes } from "@std/assert";
import { stateOf } from "../../lib/plans/state/state.ts";
import { dispatchRefusal } from "../../lib/workflow/runs/dispatch_rules.ts";
import {
  ALL_APPROVED,
  APPROVED_AT_LAST,
  FIRST_APPROVED,
  KEYS,
  PLAN_CAPPED,
  planAfter,
  REJECTED_TWICE,
  STEP_CAPPED,
  TREES,
} from "../support/plan.ts";

const REJECTED = "approve plan, execute 1, reject 1";
const RUNNING = "approve plan, start executor 1";
const UNCOVERED = { uncovered: true };

/** `wanted` is a role and a note, such as "executor 1". */
async function refusalOf(events, wanted, more) {
  const [role, note] = wanted.split(" ");
  const request = { role, note: KEYS[note] ?? note, session: "mine", trees: TREES, ...more };
  return dispatchRefusal(stateOf(await planAfter(events)), request);
}

const ALLOWED = [
  ["a new plan may be reviewed", "", "reviewer plan"],
  ["a rejected plan may be reviewed once revised", "reject plan, revise", "reviewer plan"],
  ["an approved plan may be reviewed once revised", "approve plan, revise", "reviewer plan"],
  ["a retry allows a third plan review", `${PLAN_CAPPED}, user retries plan`, "reviewer plan"],
  ["the first step may start once the plan is approved", "approve plan", "executor 1"],
  ["a step may start after an approved one", FIRST_APPROVED, "executor 2"],
  ["a step may start after a skipped one", "approve plan, user skips 1", "executor 2"],
  ["a step may run again after a crash", `${RUNNING}, crash`, "executor 1"],
  [
    "a demand that was answered with BLOCKED may be reviewed",
    "approve plan, execute 1, reject 1, block 1",
    "reviewer 1",
  ],
  ["a step may run again after a BLOCKED report", "approve plan, block 1", "executor 1"],
  ["a step may run a third time", REJECTED_TWICE, "executor 1"],
  ["a retry allows a fourth run", `${STEP_CAPPED}, user retries 1`, "executor 1"],
  ["a reported step may be reviewed", "approve plan, execute 1", "reviewer 1"],
  ["an unclear review may be repeated", "approve plan, execute 1, waver on 1", "reviewer 1"],
  ["a withheld approval may be sought again", "approve plan, execute 1, withhold 1", "reviewer 1"],
  ["a rejected step may be reviewed with a new report", `${REJECTED}, execute 1`, "reviewer 1"],
  ["a rejected step may be reviewed with a new plan", `${REJECTED}, replan 1`, "reviewer 1"],
  ["a rejected step may be reviewed with new code", REJECTED, "reviewer 1", {
    trees: { api: { tree: "new" } },
  }],
  [
    "a closed plan's step may be reviewed once it gains a plan",
    `${ALL_APPROVED}, close, replan 1`,
    "reviewer 1",
  ],
  [
    "an approved step may be reviewed when its code has changed",
    FIRST_APPROVED,
    "reviewer 1",
    UNCOVERED,
  ],
  ["a change after the last step may go to an executor", ALL_APPROVED, "executor 2", UNCOVERED],
];

for (const [name, ...request] of ALLOWED) {
  Deno.test(name, async () => assertEquals(await refusalOf(...request), undefined));
}

// Each refusal gives its cause and what to do instead.
const REFUSED = [
  [
    "no executor starts before the plan is approved",
    "",
    "executor 1",
    "master plan is not approved",
    'reviewer on "/v/00-master-plan.md"',
  ],
  [
    "no executor starts on a typed approval",
    "type approval plan",
    "executor 1",
    "master plan is not approved",
    "/vaultgate-override adopt",
  ],
  [
    "no executor starts on a revision that had no review",
    "approve plan, revise",
    "executor 1",
    "changed since its review",
    'reviewer on "/v/00-master-plan.md"',
  ],
  [
    "no executor works on the master plan",
    "approve plan",
    "executor plan",
    "one step",
    'executor on "/v/step-01-schema.md"',
  ],
  [
    "an approved plan is not reviewed again",
    "approve plan",
    "reviewer plan",
    "already approved",
    "Dispatch the executor",
  ],
  [
    "a rejected plan is not reviewed unchanged",
    "reject plan",
    "reviewer plan",
    "has not changed",
    "plan:revise",
  ],
  [
    "a plan gets no third round",
    `${PLAN_CAPPED}, revise`,
    "reviewer plan",
    "no rounds left",
    "retry|approve shop/limit",
  ],
  [
    "a plan with an error is not reviewed",
    "misplan 2",
    "reviewer plan",
    "has an error",
    'unknown repo "nowhere"',
  ],
  [
    "a revision that drops a capped step is not reviewed",
    `${STEP_CAPPED}, drop 1`,
    "reviewer plan",
    "has an error",
    "List it again",
  ],
  [
    "approving that revision starts no later step",
    `${STEP_CAPPED}, drop 1, user approves plan`,
    "executor 2",
    "has an error",
    "List it again",
  ],
  [
    "steps run in order",
    "approve plan, execute 1",
    "executor 2",
    "step-01-schema is not approved",
    'reviewer on "/v/step-01-schema.md"',
  ],
  [
    "a changed step holds up the next",
    `${FIRST_APPROVED}, replan 1`,
    "executor 2",
    "step-01-schema is not approved",
    "changed since it was approved",
  ],
  [
    "one agent runs at a time",
    RUNNING,
    "reviewer 1",
    "one agent runs at a time",
    "Wait for the executor",
  ],
  [
    "another session is told how to take over",
    RUNNING,
    "executor 1",
    "one agent runs at a time",
    "plan:resume shop/limit",
    { session: "other" },
  ],
  [
    "a step that is not listed does not start",
    "approve plan",
    "executor step-03-extra",
    "does not list it",
    "step-01-schema.md",
  ],
  [
    "a step with no note does not start",
    "delete 1, approve plan",
    "executor 1",
    "not written",
    'Write "/v/step-01-schema.md"',
  ],
  [
    "a step with an error does not start",
    "approve plan, misplan 1",
    "executor 1",
    "has an error",
    'unknown repo "nowhere"',
  ],
  [
    "a review needs an executor's report",
    "approve plan",
    "reviewer 1",
    "no executor has reported",
    "Dispatch the executor",
  ],
  [
    "a crashed executor leaves no earlier report to review",
    `${REJECTED}, start executor 1, crash`,
    "reviewer 1",
    "no executor has reported",
    "Dispatch the executor",
  ],
  [
    "a rejected step is not reviewed unchanged",
    REJECTED,
    "reviewer 1",
    "neither the note nor the code has changed",
    "make the requested changes",
  ],
  [
    "a rejected step is not reviewed for want of a snapshot",
    REJECTED,
    "reviewer 1",
    "neither the note nor the code has changed",
    "make the requested changes",
    { trees: {} },
  ],
  ["a step gets no fourth run", STEP_CAPPED, "executor 1", "no rounds left", "retry|approve|skip"],
  [
    "a new plan buys a step no fourth review",
    `${APPROVED_AT_LAST}, replan 1`,
    "reviewer 1",
    "no rounds left",
    "retry|approve|skip",
  ],
  [
    "an approved step does not run again",
    FIRST_APPROVED,
    "executor 1",
    "already approved",
    "step-02-worker.md",
  ],
  [
    "a skipped step does not run",
    "approve plan, user skips 1",
    "executor 1",
    "already skipped",
    "step-02-worker.md",
  ],
  [
    "a change reopens no step to an executor while another is left",
    FIRST_APPROVED,
    "executor 1",
    "already approved",
    "step-02-worker.md",
    UNCOVERED,
  ],
  [
    "a change buys a step no fourth review",
    APPROVED_AT_LAST,
    "reviewer 1",
    "no rounds left",
    "step-02-worker.md",
    UNCOVERED,
  ],
  [
    "nothing starts on a closed plan",
    `${ALL_APPROVED}, close`,
    "executor 2",
    "the plan is done",
    "closed",
  ],
  [
    "nothing starts on an abandoned plan",
    "approve plan, user abandons",
    "executor 1",
    "the plan is abandoned",
    "closed",
  ],
  [
    "nothing starts on a damaged plan",
    "approve plan, alter ledger",
    "reviewer plan",
    "the plan is damaged",
    "line 1 was not written by vaultgate",
  ],
];

for (const [name, events, wanted, cause, instead, more] of REFUSED) {
  Deno.test(name, async () => {
    const refusal = await refusalOf(events, wanted, more) ?? "It was allowed.";
    assertStringIncludes(refusal.split(". ")[0], cause);
    assertStringIncludes(refusal, instead);
  });
}

Deno.test("a refusal names the role, the note, the cause and the next action", async () => {
  assertEquals(
    await refusalOf("approve plan", "executor 2"),
    "Cannot start the executor on step-02-worker: step-01-schema is not approved. " +
      'Dispatch the executor on "/v/step-01-schema.md".',
  );
});
