import { assertEquals, assertMatch } from "@std/assert";
import { bash } from "../../lib/claude/script.ts";
import { execute, review, workspace } from "../support/workspace.ts";
import { live } from "./live.ts";

Deno.test("a note saved in one session is given to the next, and to its executor", async () => {
  using w = await workspace();
  const first = await live(w, [
    bash(
      'cd api && vaultgate memory:add "Schema changes need a lock timeout" "Else they stall." mistake lead',
    ),
  ]);
  assertEquals([first.failures, first.asked], [[], []]);

  const plan = w.plan();
  const second = await live(w, [
    { tool: "Skill", input: { skill: "vault-memory" } },
    review(plan.master),
    execute(plan.steps[0], bash('vaultgate memory:search "why do they stall?"')),
    bash("vaultgate plan:block enough"),
  ]);
  assertEquals([second.failures, second.asked], [[], []]);
  assertMatch(
    second.heard("main"),
    /- mistake: Schema changes need a lock timeout \(agent-notes[^]*Save what was hard to find out/,
  );
  assertMatch(
    second.heard("executor"),
    /Session note: [^]*- Schema changes need a lock timeout: \//,
  );
  assertMatch(second.calls.find(({ who }) => who === "executor").result, /Else they stall/);
});
