// The `After` column as people write it, and which steps it lets run at once.
import { assertEquals, assertNotEquals, assertStringIncludes } from "@std/assert";
import { nextAdvice } from "../../lib/plans/state/advice.ts";
import { stateOf } from "../../lib/plans/state/state.ts";
import { dispatchRefusal } from "../../lib/workflow/runs/dispatch_rules.ts";
import { KEYS, ordered, planAfter } from "../support/plan.ts";

const withCell = (cell) => planAfter([ordered("api -", "web -", `api ${cell}`)]);

const CELLS = [
  ...["", "-", "—", "\\-", "none", "*None*", "n/a"].map((cell) => [cell, []]),
  ...[
    "1",
    "01",
    "#1",
    "Step 1",
    "step-01",
    "schema",
    "`Schema`",
    "step-01-schema.md",
    "1, 1",
    "[[step-01-schema]]",
    "[[step-01-schema\\|the schema, first]]",
    "[Schema](./step-01-schema.md)",
  ].map((cell) => [cell, [1]]),
  ...[
    "1, 2",
    "2,1",
    "1 2",
    "1; 2",
    "1 and 2",
    "1, and 2",
    "1 & 2",
    "1+2",
    "1-2",
    "1–2",
    "steps 1 to 2",
    "Steps 1 and 2",
    "step 1, step 2",
    "1<br>2",
    "schema, worker",
    "[[step-01-schema]] [[step-02-worker]]",
    "[[step-01-schema]] and [[step-02-worker]]",
  ].map((cell) => [cell, [1, 2]]),
];

Deno.test("a cell of After is read as numbers, names, links, ranges or none", async () => {
  for (const [cell, steps] of CELLS) {
    const { master, steps: [, , third] } = await withCell(cell);
    assertEquals([cell, master.problems, third.after], [cell, [], steps.map((step) => KEYS[step])]);
  }
});

Deno.test("an unknown name, a step that waits for itself and a cycle are errors that stop the review", async () => {
  const cases = [
    [["api -", "web 7"], 'step-02-worker is to come after "7", which is not one step'],
    [["api -", "web 1, deploy"], 'come after "deploy"'],
    [["api -", "web not 1"], 'come after "not 1"'],
    [["api -", "web 1-9"], 'come after "1-9"'],
    [["api -", "web 2"], "step-02-worker comes after itself"],
    [
      ["api 3", "web 1", "api 2"],
      "step-01-schema comes after step-03-page, which comes after step-02-worker, which comes after step-01-schema",
    ],
  ];
  for (const [rows, words] of cases) {
    const { next, ready } = stateOf(await planAfter([ordered(...rows)]));
    assertEquals([next.do, ready], ["fix", []]);
    assertStringIncludes(next.problem, words);
  }
});

Deno.test("without the column a step waits for the one before it", async () => {
  assertEquals((await planAfter("")).steps.map(({ after }) => after), [[], [KEYS[1]]]);
});

Deno.test("a step that a final review added waits for all", async () => {
  const added = { name: "step-03-final-review", repos: ["api"] };
  const reject = (story) =>
    story.record({ kind: "review", run: "f", note: "final-review", verdict: "changes", added });
  const { steps } = await planAfter([ordered("api -", "web -"), reject]);
  assertEquals(steps[2].after, [KEYS[1], KEYS[2]]);
});

Deno.test("any edit of the order changes what the plan review judged, even inside a link", async () => {
  for (const cells of [["1", "-"], ["[[step-01-schema]]", "[[step-02-worker]]"]]) {
    const [before, after] = await Promise.all(cells.map(withCell));
    assertNotEquals(before.master.hash.plan, after.master.hash.plan);
  }
});

const APART = ["api -", "web -", "web 1"];
const SHARED = ["api -", "api -", "web -"];
const CAPPED = "execute 1, reject 1, execute 1, reject 1, execute 1, reject 1";

// The rows, what happened after the plan's approval, the plan's phase, and what is ready.
const STORIES = [
  ["independent steps are ready together", APART, "", "active", "execute 1, execute 2"],
  ["a running step leaves the other ready", APART, "start executor 1", "active", "execute 2"],
  ["two reviews are ready together", APART, "execute 1, execute 2", "active", "review 1, review 2"],
  [
    "a step waits for a repo as well as for its turn",
    APART,
    "execute 2, execute 1, approve 1",
    "active",
    "review 2",
  ],
  ["a step may come after a later one", ["api 2", "web -"], "", "active", "execute 2"],
  [
    "of two steps in one repo only the first is offered",
    SHARED,
    "",
    "active",
    "execute 1, execute 3",
  ],
  ["whichever starts first holds the repo", SHARED, "execute 2", "active", "review 2, execute 3"],
  [
    "a rejected step holds its repo",
    SHARED,
    "execute 2, reject 2",
    "active",
    "execute 2, execute 3",
  ],
  [
    "an interrupted step holds its repo",
    SHARED,
    "start executor 2, crash",
    "active",
    "execute 2, execute 3",
  ],
  ["a step that needs a person holds its repo", SHARED, CAPPED, "active", "execute 3"],
  ["a skip frees the repo", SHARED, `${CAPPED}, user skips 1`, "active", "execute 2, execute 3"],
  [
    "a step that needs a person holds up only those that wait",
    APART,
    CAPPED,
    "active",
    "execute 2",
  ],
  [
    "the plan needs a person once nothing else can go on",
    APART,
    `${CAPPED}, execute 2, approve 2`,
    "needs-human",
    "",
  ],
  [
    "a blocked step holds up only those that wait",
    APART,
    "block 1, execute 2",
    "active",
    "review 2",
  ],
  [
    "the plan is blocked once nothing else can go on",
    APART,
    "block 1, execute 2, approve 2",
    "blocked",
    "",
  ],
  [
    "resuming makes a blocked step ready",
    APART,
    "block 1, resume",
    "active",
    "execute 1, execute 2",
  ],
  ["plan:block stops every step", APART, "record blocker", "blocked", ""],
  [
    "a skipped step passes its own wait on",
    ["api -", "web 1", "web 2"],
    "user skips 2",
    "active",
    "execute 1",
  ],
  [
    "a holder yields to a reopened step that it waits for",
    ["api -", "api 1"],
    "execute 1, approve 1, execute 2, replan 1",
    "active",
    "review 1",
  ],
  [
    "a reopened step waits for an independent holder",
    ["api -", "api -"],
    "execute 1, approve 1, execute 2, replan 1",
    "active",
    "review 2",
  ],
  ["a revision waits for the agents at work", APART, "start executor 1, revise", "draft", ""],
];

for (const [name, rows, events, phase, ready] of STORIES) {
  Deno.test(name, async () => {
    const state = stateOf(await planAfter([ordered(...rows), "approve plan", events]));
    const shown = state.ready.map((next) => `${next.do} ${next.note.key[6]}`).join(", ");
    assertEquals([state.phase, shown], [phase, ready]);
    for (const next of state.ready) {
      const role = next.do === "execute" ? "executor" : "reviewer";
      assertEquals(
        dispatchRefusal(state, { role, note: next.note.key, session: "mine" }),
        undefined,
      );
      assertStringIncludes(nextAdvice(state), `Dispatch the ${role} on "${next.note.path}"`);
    }
  });
}

Deno.test("a refusal names the step that holds the repo, or the agent in the way", async () => {
  const cases = [
    [SHARED, "execute 2, reject 2", 1, "step-02-worker holds api until it is approved or skipped"],
    [SHARED, "start executor 2", 1, "apart from independent steps in different repos"],
    [APART, "execute 1", 3, "step-01-schema is not approved"],
  ];
  for (const [rows, events, step, words] of cases) {
    const state = stateOf(await planAfter([ordered(...rows), "approve plan", events]));
    assertStringIncludes(
      dispatchRefusal(state, { role: "executor", note: KEYS[step], session: "mine" }),
      words,
    );
  }
});

Deno.test("a blocked step keeps its blocker while others work, is named, and may still be dispatched", async () => {
  const state = stateOf(await planAfter([ordered(...APART), "approve plan, block 1, execute 2"]));
  assertEquals([state.blocker, state.steps[0].blocker], [undefined, "no database"]);
  assertStringIncludes(nextAdvice(state), "step-01-schema is blocked");
  assertEquals(
    dispatchRefusal(state, { role: "executor", note: KEYS[1], session: "mine" }),
    undefined,
  );
});

Deno.test("prose under After in a version 1 plan leaves its steps in line", async () => {
  const first = (story) => story.record({ kind: "resumed", v: 1 });
  const { master, steps } = await planAfter([ordered("api -", "web the deploy"), first]);
  assertEquals([master.problems, steps[1].after], [[], [KEYS[1]]]);
});
