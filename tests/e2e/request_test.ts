import { assertEquals, assertStringIncludes } from "@std/assert";
import { bash, dispatch } from "../../lib/install/simulation/script.ts";
import { requestOf } from "../../lib/plans/notes/request.ts";
import { loadState } from "../../lib/plans/store/load.ts";
import { review, workspace } from "../support/workspace.ts";
import { inBackground, live } from "./live.ts";

const NEW = (id) => bash(`vaultgate plan:new ${id} --step 'a:api:it works'`);
const turn = (prompt, ...moves) => ({ prompt, moves });
const request = async (w, id) => requestOf((await loadState(w.open(), id)).plan);

Deno.test("the request has the person's prompts and no machine's, and reaches the reviewer", async () => {
  using w = await workspace();
  w.write(".claude/commands/feature.md", "Build this with care: $ARGUMENTS\n");
  const run = await live(w, [
    turn("Limit the calls.", inBackground(dispatch("Explore", "Look.", "An agent's words."))),
    turn("Remind me.", { tool: "CronCreate", input: { cron: "0 0 1 1 *", prompt: "Look again." } }),
    // As the client would send it, when that time came.
    turn("Look again."),
    turn("/feature per customer", NEW("a/b")),
    turn(
      "And by the hour.",
      bash("vaultgate plan:revise --reason Hours"),
      review(w.path("vault/a/plans/b/00-master-plan.md")),
    ),
  ]);
  assertEquals(run.failures, []);
  assertEquals(
    await request(w, "a/b"),
    "Limit the calls.\n\nRemind me.\n\n/feature per customer\n\n(Later, for Revision 1:)\nAnd by the hour.",
  );
  assertStringIncludes(run.heard("reviewer"), "> Limit the calls.");
  assertStringIncludes(run.heard("reviewer"), "> And by the hour.");
});

Deno.test("the request outlasts an exit, a compaction and forks, and not /clear", async () => {
  using w = await workspace();
  const ids = Array.from({ length: 3 }, () => crypto.randomUUID());
  const fork = (at) => ({
    args: ["--resume", ids[at - 1], "--fork-session", "--session-id", ids[at]],
  });
  await live(w, [turn("First.")], { args: ["--session-id", ids[0]] });
  await live(w, [turn("Resumed."), turn("/compact")], { args: ["--resume", ids[0]] });
  await live(w, [turn("Forked.")], fork(1));
  await live(w, [turn("Only in the parent.")], { args: ["--resume", ids[0]] });
  await live(
    w,
    [turn("Forked again.", NEW("a/b")), turn("/clear"), turn("Afresh.", NEW("a/c"))],
    fork(2),
  );
  assertEquals(await request(w, "a/b"), "First.\n\nResumed.\n\nForked.\n\nForked again.");
  assertEquals(await request(w, "a/c"), "Afresh.");
});
