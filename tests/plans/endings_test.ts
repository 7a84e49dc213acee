// Plans that are closed, given up or revised while work goes on.
import { assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { bash, dispatch, write } from "../../lib/install/simulation/script.ts";
import {
  allowed,
  close,
  execute,
  failed,
  launch,
  play,
  refused,
  review,
  startCommand,
  succeeded,
  underway,
} from "../support/workspace.ts";

const revise = async (w, ...steps) =>
  succeeded(
    await w.cli([
      "plan:revise",
      w.p.id,
      "--reason",
      "x",
      ...steps.flatMap((step) => ["--step", step]),
    ]),
  );

Deno.test("a closed plan that is revised guards code again", async () => {
  for (const byHand of [true, false]) {
    using w = await underway({ schema: "api" });
    await play(w.s, execute(w.p.steps[0]), review(w.p.steps[0]));
    succeeded(await close(w));
    allowed(await w.s.call(write(w.path("web/a.js"), "a")));
    if (byHand) w.edit(w.p.master, (text) => `${text}\n## Revision 1\n- step-02-more (api)\n`);
    else {
      await revise(w, "1", "more:api:it works");
      assertMatch(w.read("vault/Board.md"), /## Open plans\s+### .*Limits/);
    }
    refused(await w.s.call(write(w.path("api/a.js"), "a")), "only its running executor");
  }
});

Deno.test("an executor that goes on after the plan is abandoned does not reopen it", async () => {
  using w = await underway();
  const agent = await launch(w.s, "executor", w.p.steps[0]);
  const endCommand = await startCommand(w.s, agent, bash("make -C web").input);
  succeeded(await w.cli(["plan:override", "abandon", w.p.id, "--reason", "x"]));
  w.write("web/built.js", "built\n");
  await endCommand();
  await w.s.run(["Built."], agent);
  assertStringIncludes(w.read(w.p.steps[0]), "Late report");
  assertEquals((await w.status(w.p)).state, "abandoned");
});

Deno.test("a dropped step keeps a late report, and takes new criteria when it is listed again", async () => {
  using w = await underway();
  const agent = await launch(w.s, "executor", w.p.steps[0]);
  await revise(w, "2");
  succeeded(await w.cli(["plan:resume", w.p.id]));
  await w.s.fire("SubagentStop", { ...agent, last_assistant_message: "What I found." });
  await revise(w, "schema:api:new criteria", "2");
  assertMatch(w.read(w.p.steps[0]), /## Late report[^]*> What I found[^]*Done when: new criteria/);
});

Deno.test("a master plan with no rounds left waits for the person, who cannot skip it", async () => {
  using w = await underway();
  for (const name of ["a", "b"]) {
    await revise(w, `${name}:api:it works`);
    await play(w.s, dispatch("reviewer", w.p.master, "PLAN CHANGES REQUESTED"));
  }
  assertMatch(succeeded(await w.cli(["plan:status"])).stdout, /master plan +needs-human/);
  assertStringIncludes((await w.s.fire("Stop")).notice, "retry|approve shop/limits");
});

Deno.test("a repo may have the name of a ledger field", async () => {
  using w = await underway({ schema: "text" }, { repos: ["text"] });
  await play(w.s, execute(w.p.steps[0]), review(w.p.steps[0]));
  succeeded(await close(w));
});

Deno.test("a closed plan whose step gains a new plan is open to every reader, until that is undone", async () => {
  using w = await underway({ schema: "api" });
  await play(w.s, execute(w.p.steps[0]), review(w.p.steps[0]));
  succeeded(await close(w));
  const readers = async () => {
    const { started } = await w.session();
    const { plans } = succeeded(await w.cli(["wiki:update", "--json"])).json.projects.find((
      { project },
    ) => project === "api");
    return [(await w.status(w.p)).state, started.context.includes("No plan is open"), plans.length];
  };
  assertEquals(await readers(), ["done", true, 1]);
  const closed = w.read(w.p.steps[0]);
  w.write(w.p.steps[0], `${closed}\n## Plan\nRepo: api\nDone when: it is fast.\n`);
  assertEquals(await readers(), ["active", false, 0]);
  await w.s.prompt("What is left?");
  await w.s.fire("Stop");
  assertMatch(
    w.read("vault/Board.md"),
    /shop\/limits: \*\*active\*\*[^]*## Recently closed\s+None/,
  );
  w.write(w.p.steps[0], closed);
  assertEquals(await readers(), ["done", true, 1]);
});

Deno.test("a step that is back at its cap cannot be dropped, by command or by hand", async () => {
  using w = await underway();
  const [step] = w.p.steps;
  for (const verdict of ["CHANGES REQUESTED\nNo.", "CHANGES REQUESTED\nNo.", "APPROVED"]) {
    await play(w.s, execute(step), review(step, verdict));
  }
  w.edit(step, (text) => `${text}\n## Plan\nRepo: api\nDone when: it is fast.\n`);
  assertEquals(await w.states(w.p), ["needs-human", "needs-human", "pending"]);
  failed(
    await w.cli(["plan:revise", "--reason", "Less.", "--step", "queue"]),
    2,
    "it has used its rounds",
  );
  w.edit(
    w.p.master,
    (text) => `${text}\n## Revision 1\n| Step | Repo |\n|-|-|\n| [[step-02-queue]] | worker |\n`,
  );
  assertStringIncludes((await w.status(w.p)).errors.join(), "only the user can skip it");
  refused(await w.s.call(review(w.p.master)), "List it again");
});
