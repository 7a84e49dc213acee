import { assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { write } from "../../lib/install/simulation/script.ts";
import { stepGraph } from "../../lib/views/step_graph.ts";
import {
  close,
  execute,
  launch,
  play,
  review,
  succeeded,
  underway,
  workspace,
} from "../support/workspace.ts";

Deno.test("the board shows what needs a person, then open plans, then closed ones", async () => {
  using w = await underway({ schema: "api" });
  await play(w.s, execute(w.p.steps[0]), review(w.p.steps[0]));
  succeeded(await close(w));
  w.configure({ caps: { step: 1 } });
  const stuck = w.plan({ one: "api", two: "worker, web", three: "web" }, "shop/stuck");
  await play(
    w.s,
    review(stuck.master),
    execute(stuck.steps[0]),
    review(stuck.steps[0]),
    execute(stuck.steps[1]),
    review(stuck.steps[1], "CHANGES REQUESTED\nNo."),
  );
  const board = w.read("vault/Board.md");
  assertEquals(board.match(/^## .*/gm), ["## Needs you", "## Open plans", "## Recently closed"]);
  const [, needs, open, closed] = board.split("\n## ");
  assertMatch(
    needs,
    /shop\/stuck\]\] has used the rounds for .*step-02-two.*\/vaultgate-override retry/,
  );
  assertStringIncludes(
    open,
    "| [[shop/plans/stuck/step-02-two\\|step-02-two]] | web, worker | needs-human | 1/1 |",
  );
  assertEquals(open.match(/:::\w+/g), [
    ":::approved",
    ":::approved",
    ":::needs_human",
    ":::pending",
  ]);
  assertMatch(closed, /shop\/limits\]\], closed \d{4}/);
});

Deno.test("names stay text on the board, and a Board.md of the user's own is kept", async () => {
  using w = await workspace();
  w.write("vault/Board.md", "# My kanban\n");
  succeeded(await w.cli(["plan:new", "a/b", "--title", "Pipes | and ]] marks"]));
  w.write('vault/a/plans/b/step-01-end (x); "y".md', "## Plan\nRepo: api\n");
  w.edit(
    "vault/a/plans/b/00-master-plan.md",
    (text) => `${text.trimEnd()}\n| [[step-01-end (x); "y"]] | api | |\n`,
  );
  succeeded(await w.cli(["plan:block", "a/b", "See [[that\n## Heading"]));
  assertEquals(w.read("vault/Board.md"), "# My kanban\n");
  const board = w.read("vault/Board (vaultgate).md");
  assertStringIncludes(board, "### [[a/plans/b/00-master-plan|Pipes and marks]]");
  assertStringIncludes(board, "is blocked: See \\[\\[that ## Heading");
  assertStringIncludes(board, 'n1["1. end #40;x#41;#59; #34;y#34;<br>pending"]');
});

Deno.test("the board names each step that needs the person, and lists follow-ups", async () => {
  using w = await workspace();
  w.configure({ caps: { step: 1 } });
  const [plan, session] = [w.plan({ a: "api", b: "web", c: "worker" }), await w.session()];
  await play(session, review(plan.master), execute(plan.steps[0]));
  await play(session, review(plan.steps[0], "APPROVED\n\nFollow-up: Link [[this]] up."));
  await play(session, execute(plan.steps[1]), review(plan.steps[1], "CHANGES REQUESTED\nNo."));
  // The first step has changed since its only round, so two steps wait.
  w.edit(plan.steps[0], (text) => `${text}\n## Plan\nDone when: it is fast.\n`);
  succeeded(await w.cli(["plan:block", plan.id, "No disk"]));
  const [, needs, open] = w.read("vault/Board.md").split("\n## ");
  assertEquals(needs.match(/(?<=--step )\S+|blocked: .*/g), [
    "step-01-a",
    "step-02-b",
    "blocked: No disk",
  ]);
  assertStringIncludes(open, "- Follow-up: Link \\[\\[this\\]\\] up.");
});

Deno.test("the graph has an arrow for each step that a step waits for", () => {
  const drawn = (...afters) => {
    const steps = afters.map((after, at) => ({
      step: { id: `step-0${at + 1}-s`, key: `${at + 1}`, after: [...after] },
      phase: "pending",
    }));
    const text = stepGraph("approved", steps).join("\n");
    const arrows = [...text.matchAll(/n(\d) --> n(\d)/g)].map(([, from, to]) => from + to);
    return [/flowchart (..)/.exec(text)[1], ...arrows].join(" ");
  };
  assertEquals(drawn("", "1", "2", "3"), "LR 01 12 23 34");
  assertEquals(drawn("", "1", "2", "3", "4"), "TD 01 12 23 34 45");
  assertEquals(drawn("", "1", "1", "23", "", ""), "LR 01 12 13 24 34 05 06");
  assertEquals(drawn("2", "1", "9"), "TD 21 12 03");
});

async function by(w, type, note, model, message, ...moves) {
  const agent = await launch(w.s, type, note);
  await w.s.run([...moves, message], { ...agent, model });
}

Deno.test("plan:stats counts rounds, cap hits, first passes by model, and packets", async () => {
  using w = await underway();
  const [one, two] = w.p.steps;
  await by(w, "executor", one, "claude-sonnet-1", "Done.");
  await by(w, "reviewer", one, "claude-opus-1", "APPROVED");
  for (const round of [1, 2, 3]) {
    await by(
      w,
      "executor",
      two,
      "claude-sonnet-2",
      "Done.",
      write(w.path("worker/a.js"), `${round}\n`.repeat(round * 12_000)),
    );
    await by(w, "reviewer", two, "claude-opus-1", "CHANGES REQUESTED\nNo.");
  }
  const { plans, stepReviews, planReviews, firstPass, packets } =
    succeeded(await w.cli(["plan:stats", "--json"])).json;
  assertEquals(plans, [{
    id: w.p.id,
    planRounds: 1,
    steps: [{ id: "step-01-schema", rounds: 1 }, { id: "step-02-queue", rounds: 3 }],
  }]);
  assertEquals([planReviews, stepReviews], [{ approvedIn: { 1: 1 }, reviewed: 1, capHits: 0 }, {
    approvedIn: { 1: 1 },
    reviewed: 2,
    capHits: 1,
  }]);
  assertEquals(firstPass.map(({ model, approved, steps }) => [model, approved, steps]), [
    ["claude-sonnet-1", 1, 1],
    ["claude-sonnet-2", 0, 1],
    ["claude-opus-1", 1, 2],
  ]);
  assertEquals([packets.count, packets.cut], [4, 2]);
  assertMatch(
    succeeded(await w.cli(["plan:stats"])).stdout,
    /reviewer +claude-opus-1 +1 of 2 \(50%\)/,
  );
  assertEquals(w.s.transcript.notices.map((notice) => notice.split(". ")[0]), [
    "vaultgate: shop/limits is approved",
    "vaultgate: sonnet now resolves to claude-sonnet-2, not claude-sonnet-1",
  ]);
});
