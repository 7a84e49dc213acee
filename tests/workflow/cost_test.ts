// What receipts record of a run's cost, and how it is summed.
import { assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { costText, sumCosts } from "../../lib/ledger/cost.ts";
import { changePlan } from "../../lib/workflow/recording/change_plan.ts";
import { endRuns } from "../../lib/workflow/runs/end_run.ts";
import { fileReport } from "../../lib/workflow/runs/file_report.ts";
import { withSession } from "../../lib/workflow/session.ts";
import { startRun } from "../../lib/workflow/runs/start_run.ts";
import { receipts } from "../support/coverage.ts";
import { clientFile } from "../support/parallel.ts";
import { allowed, launch, succeeded, underway } from "../support/workspace.ts";

const times = (count) => ({
  input: count,
  output: 10 * count,
  cacheRead: 100 * count,
  cacheWrite: 1000 * count,
});

/** Gives an agent a transcript of so many replies, each in two blocks, and a last line cut short. */
function replied(w, agent, count) {
  const usage = {
    input_tokens: 1,
    cache_read_input_tokens: 100,
    cache_creation_input_tokens: 1000,
  };
  const lines = Array.from({ length: count }, (_, at) => [
    ...[1, 10].map((output_tokens) => ({
      type: "assistant",
      message: { id: `${agent.agent_id}-${at}`, usage: { ...usage, output_tokens } },
    })),
    { type: "user", toolUseResult: { usage } },
  ]).flat();
  clientFile(
    w,
    agent,
    "jsonl",
    `${lines.map((line) => JSON.stringify(line)).join("\n")}\n{"usage":`,
  );
}

Deno.test("each reply counts once, with a helper's, also for an agent that is sent back, resumed or lost", async () => {
  using w = await underway();
  const executor = await launch(w.s, "executor", w.p.steps[0]);
  replied(w, executor, 2);
  replied(w, { agent_id: "helper" }, 1);
  clientFile(w, { agent_id: "helper" }, "meta.json", { parentAgentId: executor.agent_id });
  replied(w, { agent_id: "stranger" }, 9);
  await w.s.run(["Done."], executor);

  const reviewer = await launch(w.s, "reviewer", w.p.steps[0]);
  replied(w, reviewer, 1);
  await w.s.run(["Hard to say.", () => (replied(w, reviewer, 2), "CHANGES REQUESTED")], reviewer);

  allowed(
    await w.s.call({ tool: "SendMessage", input: { to: executor.agent_id, message: "Mend it." } }),
  );
  replied(w, executor, 6);
  await w.s.fire("Stop");
  const ends = receipts(w).filter(({ tokens }) => tokens);
  assertEquals(ends.map(({ kind, tokens }) => [kind, tokens]), [["report", times(3)], [
    "review",
    times(2),
  ], ["ended", times(4)]]);
  assertEquals(sumCosts(receipts(w)).tokens, times(9));
});

Deno.test("plan:stats sums a driver's costs by plan, step and role, and counts second opinions", async () => {
  using w = await underway();
  const workspace = w.open();
  const cost = { tokens: times(1), seconds: 60, usd: 0.1 };
  for (
    const [id, role, text] of [["a", "executor"], ["b", "executor", "Done."], [
      "c",
      "reviewer",
      "CHANGES REQUESTED",
    ]]
  ) {
    await withSession(workspace, id, async (context) => {
      const target = { plan: w.p.id, note: "step-01-schema" };
      const { run } = await startRun(context, target, {
        id,
        agent: id,
        role,
        type: role,
        prompt: "",
      });
      if (text) await fileReport(context, run, { text, model: "m", ...cost });
      else await endRuns(context, "it hung", () => true, cost);
    });
  }
  const second = (verdict) => ({
    kind: "review",
    run: verdict,
    note: "final-review",
    type: "second",
    verdict,
  });
  await changePlan(workspace, w.p.id, () => ({ events: [second("changes"), second("approved")] }));

  const { tokens, secondOpinions } = succeeded(await w.cli(["plan:stats", "--json"])).json;
  assertEquals([tokens.output, tokens.usd, tokens.rejections], [30, 0.3, 2]);
  assertEquals(tokens.plans[0].steps[1], {
    id: "step-01-schema",
    ...times(3),
    seconds: 180,
    usd: 0.3,
    rejections: 1,
  });
  assertEquals(tokens.roles.map(({ role, input }) => [role, input]), [["reviewer", 1], [
    "executor",
    2,
  ], ["second", 0]]);
  assertEquals(secondOpinions, { count: 2, disagreed: 1 });
  const { stdout } = succeeded(await w.cli(["plan:stats"]));
  assertMatch(
    stdout,
    /step-01-schema +1 +3\.3k tokens in \(300 cached\), 30 out, 3 min of agent time, \$0\.30/,
  );
  assertStringIncludes(stdout, "disagreed with 1 of 2");
});

Deno.test("a cost is one short line, and none when nothing was recorded", () => {
  assertEquals(costText(sumCosts([{ kind: "report" }])), "");
  assertEquals(
    costText({ tokens: times(2000), seconds: 42 }),
    "2.2M tokens in (200.0k cached), 20.0k out, 42 s of agent time",
  );
});

Deno.test("an agent that goes on after a ruling ended its run is still counted", async () => {
  using w = await underway();
  const executor = await launch(w.s, "executor", w.p.steps[0]);
  succeeded(await w.cli(["plan:override", "skip", "--step", "1", "--reason", "Not needed."]));
  replied(w, executor, 2);
  await w.s.run(["Done."], executor);
  assertEquals([sumCosts(receipts(w)).tokens, (await w.states(w.p))[1]], [times(2), "skipped"]);
});
