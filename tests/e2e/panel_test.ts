import { assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { bash, write } from "../../lib/install/simulation/script.ts";
import { critic, FAIL, PASS, PLAN, reviewOf } from "../support/panel.ts";
import { allowed, refused, workspace } from "../support/workspace.ts";
import { inBackground, live } from "./live.ts";

/** The client makes up the plan file's name, and tells the model. */
const planPath = ({ told }) =>
  /\/\S+\/plans\/[\w-]+\.md/.exec(told.map(({ text }) => text).join("\n"))[0];
const exit = (input = {}) => ({ tool: "ExitPlanMode", input });
const draft = (text) => (transcript) => write(planPath(transcript), text);
const critique = (...replies) => (transcript) => critic(planPath(transcript), ...replies);

/** Auto mode's check needs a real server. Without it, plan mode asks in the ordinary way. */
function inPlanMode(w, script) {
  w.write(`${w.home}/.claude/settings.json`, { useAutoModeDuringPlan: false });
  return live(w, script, {
    mode: "plan",
    settings: { useAutoModeDuringPlan: false },
    permit: (input) => "plan" in input,
  });
}

Deno.test("plan mode ends only after a clean round, and the accepted plan is mirrored", async () => {
  using w = await workspace();
  const exits = [exit(), exit(), exit(), exit()];
  const together = (transcript) => {
    const one = (...meanwhile) =>
      inBackground(critic(planPath(transcript), reviewOf("WARNING")), ...meanwhile);
    return one(one(one()));
  };
  const run = await inPlanMode(w, [
    {
      prompt: "Plan it.",
      moves: [
        draft(PLAN),
        exits[0],
        critique("Fine.", PASS),
        critique(PASS),
        exits[1],
        critique(FAIL),
        exits[2],
        draft(`${PLAN}\nRevised.\n`),
        together,
      ],
    },
    {
      prompt: "Go on.",
      moves: [
        exits[3],
        (transcript) => bash(`vaultgate plan:new shop/limits --from ${planPath(transcript)}`),
      ],
    },
  ]);
  refused(run.of(exits[0]), "GATE: The plan needs 3 passing reviews");
  refused(run.of(exits[1]), "GATE: Round 1 has 2 of 3 reviews");
  refused(run.of(exits[2]), "| 2 | CRITICAL | Finding 2 is critical");
  allowed(run.of(exits[3]));
  assertEquals([
    run.failures.length,
    run.asked.map((each) => each.split(" ")[0]),
    run.notices.filter((each) => !each.includes("shop/limits")),
  ], [3, ["ExitPlanMode"], []]);
  assertMatch(run.heard("plan-critic"), /your review is malformed/);
  assertEquals(
    Object.keys(w.tree(`${w.home}/.claude/plan-reviews`)).filter((path) => /round-2\/./.test(path))
      .length,
    3,
  );
  const [, mirror] = Object.entries(w.tree("vault")).find(([path]) => /Decisions\/./.test(path));
  assertMatch(
    mirror,
    /Revised.\n\n## Panel\n\nPassed with 3 reviews.\n\nLeft open:[^]*Finding 1 is warning[^]*Failed 1 round/,
  );
  assertStringIncludes(w.read(planPath(run)), "Revised.");
  assertStringIncludes(run.heard("main"), "vaultgate plan:new FEATURE/TASK --from");
  assertStringIncludes(run.heard("plan-critic"), "> Plan it.");
  assertStringIncludes(run.heard("main"), "Do not edit the plan for a WARNING");
  assertMatch(
    w.read("vault/shop/plans/limits/00-master-plan.md"),
    /## Request\n\n> Plan it.\n\n> Go on.\n[^]*## Panel warnings[^]*Finding 1 is warning/,
  );
  assertEquals(await w.states({ id: "shop/limits" }), ["draft", "pending", "pending"]);
});

Deno.test("naming another plan in the call opens nothing, and a typed waiver does", async () => {
  using w = await workspace();
  w.configure({ panel: { reviews: 1 } });
  const other = w.write(`${w.home}/.claude/plans/other.md`, "# Harmless\n");
  const exits = [exit({ plan: "# Harmless\n", planFilePath: other }), exit()];
  const run = await inPlanMode(w, [
    { prompt: "Plan it.", moves: [draft(PLAN), critic(other, PASS), exits[0]] },
    { prompt: "/vaultgate-override waive --reason it is small", moves: [exits[1]] },
  ]);
  refused(run.of(exits[0]), "GATE: The plan needs");
  allowed(run.of(exits[1]));
});
