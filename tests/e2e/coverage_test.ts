import { assertEquals, assertMatch, assertRejects } from "@std/assert";
import { bash, write } from "../../lib/install/simulation/script.ts";
import { execute, refused, review, workspace } from "../support/workspace.ts";
import { live } from "./live.ts";

const close = () => bash("vaultgate plan:close --summary Done");

function notes(w) {
  const folder = w.path("vault/shop/plans/limits");
  return {
    make: bash(
      'vaultgate plan:new shop/limits --step "one:api:it works" --step "two:api:it works"',
    ),
    master: `${folder}/00-master-plan.md`,
    steps: [`${folder}/step-01-one.md`, `${folder}/step-02-two.md`],
  };
}

Deno.test("edits before the plan, before its review and after its last step all reach a reviewer", async () => {
  using w = await workspace();
  const { make, master, steps } = notes(w);
  const early = close();
  const run = await live(w, [
    write(w.path("api/before.js"), "before the plan\n"),
    make,
    bash("echo before the review > api/early.js"),
    review(master),
    ...steps.flatMap((step) => [execute(step), review(step)]),
    bash("echo after the last step > api/late.js"),
    early,
    review(master, "APPROVED"),
    close(),
    write(w.path("api/closed.js"), "after the close\n"),
  ], { permit: () => true });
  refused(run.of(early), "api:late.js");
  assertEquals(run.failures.length, 1);
  assertMatch(
    run.heard("reviewer"),
    /\+before the plan[^]*\+before the review[^]*What no approval covers:[^]*\+after the last step/,
  );
  assertEquals(await w.states({ id: "shop/limits" }), ["done", "approved", "approved"]);
  assertMatch(run.notices.join(), /will see: api:closed.js\.$/);
});

Deno.test("a user who asks for one step gets one, with no push-back", async () => {
  using w = await workspace();
  const { make, master, steps: [step] } = notes(w);
  const run = await live(w, [
    make,
    review(master),
    execute(step),
    review(step),
    bash('vaultgate plan:wait "Step 1 only"'),
  ]);
  assertEquals([run.failures, run.asked, /is not finished/.test(run.heard("main"))], [
    [],
    [],
    false,
  ]);
  assertMatch(run.notices.join(), /\(active\). Left: step-02-two.*Waiting: Step 1 only/);
});

Deno.test("an API error leaves a line that says what is left", async () => {
  using w = await workspace();
  const fail = () => Promise.reject(new Error("The API refuses."));
  const { make, master, steps: [step] } = notes(w);
  const moves = [make, review(master), execute(step), ...Array(30).fill(fail)];
  await assertRejects(() => live(w, moves), Error, "The API refuses.");
  assertMatch(
    Object.values(w.tree("vault")).join(),
    /(ended the turn|middle of a turn).*Left: step-01-one \(in-review\)/,
  );
});
