// Commands, flags and the `After` column all find a step by the same names.
import { assertEquals, assertStringIncludes, assertThrows } from "@std/assert";
import { readAfter } from "../../lib/plans/notes/after.ts";
import { matchSteps } from "../../lib/plans/notes/step_list.ts";
import { findStep } from "../../lib/plans/state/plan.ts";
import { withOrder } from "../../lib/workflow/authoring/step_order.ts";
import { execute, play, review, succeeded, underway } from "../support/workspace.ts";

const IDS = [
  "step-01-one",
  "step-02-two",
  "step-03-ci-cd-setup",
  "step-04-404",
  "step-05-docs",
  "step-05-tests",
  "step-06-docs",
  "step-07-last",
];
const STEPS = IDS.map((id) => ({ id, key: id }));

const byCommand = (name) => findStep({ id: "a/b", steps: STEPS }, name).id;
const byFlag = (name) => withOrder(STEPS, [`last=${name}`]).at(-1).after.join();
const byColumn = (name) =>
  readAfter(IDS.map((id) => ({ name: id, after: id === "step-07-last" ? name : "-" })));

const NAMES = {
  "step-02-two": [
    ...["2", "02", "#2", " 2 ", "step-02", "Step 2", "step-02-two", "STEP-02-TWO", "two", "Two"],
    ...["step-02-two.md", "./step-02-two.md", "/vault/a/plans/b/step-02-two.md"],
  ],
  "step-03-ci-cd-setup": ["ci-cd-setup", "CI/CD setup"],
  "step-04-404": ["4", "404", "step-04-404"],
  "step-05-docs": ["step-05-docs"],
};

Deno.test("a step is found by its number, name, path, slug or title, wherever it is named", () => {
  for (const [id, names] of Object.entries(NAMES)) {
    for (const name of names) {
      const found = [
        byCommand(name),
        byFlag(name),
        byColumn(name).after.get("step-07-last").join(),
      ];
      assertEquals(found, [id, id, id], name);
    }
  }
});

Deno.test("an ambiguous name is refused with the choices", () => {
  const cases = { "5": "step-05-docs, step-05-tests", "docs": "step-05-docs, step-06-docs" };
  for (const [name, choices] of Object.entries(cases)) {
    const advice = `Name one of: ${choices}.`;
    assertThrows(() => byCommand(name), Error, advice);
    assertThrows(() => byFlag(name), Error, advice);
    assertStringIncludes(byColumn(name).problems.join(), advice);
  }
});

Deno.test("a part of a name, or the wrong number with a slug, is no step", () => {
  for (const name of ["", "9", "tw", "step-01-two", "1/2", "setup", "step"]) {
    assertEquals(matchSteps(IDS, name), [], name);
  }
});

Deno.test("plan:diff takes a step's slug", async () => {
  using w = await underway({ one: "api", two: "api" }, { repos: ["api"] });
  await play(w.s, execute(w.p.steps[0]), review(w.p.steps[0]), execute(w.p.steps[1]));
  const diff = async (name) => succeeded(await w.cli(["plan:diff", "--step", name])).stdout;
  assertEquals(await diff("two"), await diff("2"));
});
