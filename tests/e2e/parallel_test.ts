// Parallel steps, a quick review and cost, under the real client.
import { assertEquals } from "@std/assert";
import { bash, write } from "../../lib/install/simulation/script.ts";
import { receipts } from "../support/coverage.ts";
import { addOrder } from "../support/parallel.ts";
import { execute, review, workspace } from "../support/workspace.ts";
import { inBackground, live } from "./live.ts";

Deno.test("two executors work at once, and each receipt has its own agent's tokens", async () => {
  using w = await workspace();
  w.p = addOrder(w, w.plan(), ["-", "-"]);
  const [one, two] = w.p.steps;
  // The scripted model tells agents apart by who speaks first, so both do the same, in whichever repo they may.
  const edits = () => ["api", "worker"].map((repo) => write(w.path(`${repo}/a.js`), "a\n"));
  const run = await live(w, [
    review(w.p.master),
    inBackground(execute(one, ...edits()), inBackground(execute(two, ...edits()))),
    bash("vaultgate plan:wait 'Only the executors'"),
  ]);
  assertEquals(run.failures.map((text) => /covers only (\w+)/.exec(text)?.[1]).sort(), [
    "api",
    "worker",
  ]);
  assertEquals(await w.states(w.p), ["active", "in-review", "in-review"]);
  const ends = receipts(w).filter(({ kind }) => kind === "report" || kind === "review");
  assertEquals(ends.map(({ tokens }) => [tokens.input, tokens.output]), [[1, 1], [3, 3], [3, 3]]);
});

Deno.test("a small change gets one reviewer run, which closes its plan", async () => {
  using w = await workspace();
  const run = await live(w, [
    write(w.path("api/a.js"), "fixed\n"),
    bash('vaultgate plan:quick "Fix a"'),
    review(`${w.vault}/quick/plans/fix-a/step-01-fix-a.md`),
  ]);
  assertEquals([run.failures, run.agents.map(({ type }) => type)], [[], ["reviewer"]]);
  assertEquals(await w.states({ id: "quick/fix-a" }), ["done", "approved"]);
});
