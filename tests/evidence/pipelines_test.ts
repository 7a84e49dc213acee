import { assertEquals } from "@std/assert";
import { bash } from "../../lib/install/simulation/script.ts";
import { wantedChecks } from "../../lib/evidence/checks/wanted.ts";
import { loadPlan } from "../../lib/plans/store/load.ts";
import { checked } from "../support/checks.ts";
import { execute, play, succeeded, underway, workspace } from "../support/workspace.ts";

Deno.test("a pipeline fails when its command does, and a reader that leaves early changes nothing", async () => {
  using w = await underway({ schema: "api" });
  for (
    const [command, passes] of [
      ["false 2>&1 | head -80", false],
      ["(seq 300000; false) | head -1", false],
      ["false | tee /dev/null | tail -1", false],
      ["seq 300000 | head -1", true],
      ["seq 300000 | grep -q 1", true],
      ["seq 3 | grep -q 4", false],
      ["seq 300000 | grep -q .", true],
      ["true | grep -v warning | head", true],
      ["true && false | tail -1 && true", false],
      ["! (echo error; false) | grep -q error", false],
      ["(echo error; false) | grep -q error && exit 1; true", false],
      ["seq 3 | while read n; do head -1 index.js; done | wc -l | grep -q 3", true],
    ]
  ) {
    w.configure({ checks: { api: command } });
    assertEquals((await w.cli(["check"])).code === 0, passes, command);
  }
});

Deno.test("a pipeline that an agent runs in its own shell is no passing check", async () => {
  using w = await checked("false | head -1");
  await play(
    w.s,
    execute(w.step, w.script("x"), bash("cd api && false | head -1"), "Done.", "Done."),
  );
  assertEquals(w.returns(), 1);
});

Deno.test("an imported check runs beside the repo's default, and one that a flag gives in its place", async () => {
  using w = await workspace({ repos: ["api"] });
  w.configure({ checks: { api: "npm test" } });
  w.write(
    "plan.md",
    "# Limits\n\n## Steps\n\n1. Add the limit. Run `make build`.\n2. Add the banner\n",
  );
  succeeded(await w.cli(["plan:new", "a/b", "--from", "plan.md", "--check", "2=make lint"]));
  const plan = await loadPlan(w.open(), "a/b");
  assertEquals(
    plan.steps.map((step) => wantedChecks(w.open(), plan, step).map(({ command }) => command)),
    [["make build", "npm test"], ["make lint"]],
  );
});
