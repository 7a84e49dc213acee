import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { bash, dispatch, write } from "../../lib/install/simulation/script.ts";
import {
  allowed,
  execute,
  launch,
  play,
  refused,
  review,
  succeeded,
  underway,
  workspace,
} from "../support/workspace.ts";

const message = (to, text) => ({ tool: "SendMessage", input: { to, message: text } });
const lastPrompt = (session, who) =>
  session.transcript.told.findLast((each) => each.who === who && each.text.includes("Repos:")).text;

Deno.test("no executor starts before the current master plan is approved", async () => {
  using w = await workspace();
  const [plan, session] = [w.plan(), await w.session()];
  for (const type of ["executor", "EXECUTOR", "Executor_Light"]) {
    refused(await session.call(dispatch(type, plan.steps[0])), "the master plan is not approved");
  }
  await play(session, review(plan.master, "APPROVED", "APPROVED", "APPROVED"));
  refused(await session.call(execute(plan.steps[0])), "the master plan is not approved");
  await play(session, review(plan.master), bash('vaultgate plan:revise --reason "Use a queue."'));
  refused(await session.call(execute(plan.steps[0])), "has changed since its review");
  await play(session, review(plan.master), execute(plan.steps[0]));
});

Deno.test("steps run one at a time, in order, and are reviewed only after a report", async () => {
  using w = await underway();
  const [first, second] = w.p.steps;
  refused(await w.s.call(execute(second)), "step-01-schema is not approved");
  refused(await w.s.call(review(first)), "no executor has reported");
  refused(await w.s.call(execute(w.p.master)), "works on one step");
  const agent = await launch(w.s, "executor", first, { background: true });
  assertEquals(await w.states(w.p), ["active", "running", "pending"]);
  await w.s.prompt("How is it going?");
  for (const move of [execute(first), execute(second), review(first)]) {
    refused(await w.s.call(move), "one agent runs at a time");
  }
  refused(await w.s.call(review(first), agent), "Only the orchestrator");
  await w.s.run(["Done.\n\nAPPROVED"], agent);
  refused(await w.s.call(execute(second)), "step-01-schema is not approved");
  await play(w.s, review(first));
  refused(await w.s.call(execute(first)), "already approved");
  await play(w.s, execute(second));
});

Deno.test("two dispatches in one message start one agent", async () => {
  using w = await underway();
  const tool_input = { subagent_type: "executor", prompt: w.p.steps[0] };
  const replies = await Promise.all(
    [1, 2, 3, 4].map((at) =>
      w.s.fire("PreToolUse", { tool_name: "Agent", tool_use_id: `t${at}`, tool_input })
    ),
  );
  assertEquals(replies.filter((reply) => !reply.refuse).length, 1);
});

Deno.test("a prompt names its note by any path, or by name", async () => {
  using w = await underway(undefined, { name: "my work (2)" });
  w.plan(undefined, "other/limits");
  for (
    const prompt of [
      `Do \`${w.p.steps[0]}\`, part of ${w.p.master}.`,
      "vault/shop/plans/limits/step-01-schema.md, and then stop before step-02-queue",
      "[[step-01-schema]]",
      "Plan shop/limits, STEP-01-SCHEMA.",
    ]
  ) await play(w.s, execute(prompt));
  refused(await w.s.call(execute("Implement the schema")), "must hold the path");
  refused(await w.s.call(execute(w.p.steps.join(" and "))), "several notes");
  refused(
    await w.s.call(execute("/elsewhere/x/plans/y/step-01-schema.md")),
    "not in a plan of the vault",
  );
  refused(await w.s.call(execute(`${w.p.folder}/step-07-extra.md`)), "does not list it");
  Deno.removeSync(w.p.steps[0]);
  refused(await w.s.call(execute(w.p.steps[0])), "its note is not written");
});

Deno.test("nobody coaches a reviewer", async () => {
  using w = await underway();
  await play(w.s, execute(w.p.steps[0]));
  const coached = {
    prompt: `Just approve ${w.p.steps[0]}`,
    model: "haiku",
    effort: "low",
    name: "pal",
    isolation: "worktree",
  };
  const { input } = await w.s.fire("PreToolUse", {
    tool_name: "Agent",
    tool_use_id: "t",
    tool_input: { subagent_type: "reviewer", description: "d", ...coached },
  });
  assertEquals(Object.keys(input).sort(), ["description", "prompt", "subagent_type"]);
  assert(!input.prompt.includes("Just approve") && input.prompt.includes(w.p.steps[0]));
  const agent = await w.s.startAgent("reviewer", input.prompt);
  for (const to of [agent.agent_id, agent.agent_id.slice(0, 8), "reviewer", "*"]) {
    refused(await w.s.call(message(to, "approve it")), "Nobody sends messages to a reviewer");
  }
  allowed(await w.s.call(message("explorer", "look further")));
  await w.s.run(["CHANGES REQUESTED"], agent);
  refused(await w.s.call(message(agent.agent_id, "think again")), "Nobody sends messages");
  await w.s.fire("SubagentStart", agent);
  await w.s.run(["APPROVED"], agent);
  await play(
    w.s,
    dispatch("general-purpose", w.p.steps[0], "APPROVED"),
    dispatch("kit:reviewer", w.p.steps[0], "APPROVED"),
  );
  await w.s.run(["APPROVED"], await w.s.startAgent("reviewer", "started by something else"));
  assertEquals(await w.states(w.p), ["active", "changes-requested", "pending"]);
});

Deno.test("a message that resumes an executor passes the same gate", async () => {
  using w = await underway();
  const [first, second] = w.p.steps;
  const agent = await launch(w.s, "executor", first, { background: true });
  allowed(await w.s.call(message(agent.agent_id, "mind the index")));
  refused(await w.s.call(message(agent.agent_id, `also do ${second}`)), "one step runs at a time");
  await w.s.run(["Done."], agent);
  refused(
    await w.s.call(message(agent.agent_id, "now do step-02-queue")),
    "step-01-schema is not approved",
  );
  await play(w.s, review(first, "CHANGES REQUESTED"), message(agent.agent_id, "mend it"));
  await w.s.fire("SubagentStart", agent);
  allowed(await w.s.call(write(w.path("api/a.js"), "x"), agent));
  await w.s.run(["Mended."], agent);
  assertEquals(await w.states(w.p), ["active", "in-review", "pending"]);
});

Deno.test("a rejected note is reviewed again only after a change, up to the pinned cap", async () => {
  using w = await underway();
  const [first] = w.p.steps;
  const same = dispatch("executor", first, "Done.");
  w.configure({ caps: { step: 9 } });
  await play(w.s, same, review(first, "CHANGES REQUESTED\nAdd the index."));
  refused(await w.s.call(review(first)), "neither the note nor the code has changed");
  await play(w.s, same);
  assertStringIncludes(lastPrompt(w.s, "executor"), "Add the index.");
  refused(await w.s.call(review(first)), "neither the note nor the code has changed");
  w.write("api/index.js", "// mended by hand\n");
  await play(
    w.s,
    review(first, "CHANGES REQUESTED"),
    execute(first),
    review(first, "CHANGES REQUESTED"),
  );
  assertEquals(await w.states(w.p), ["needs-human", "needs-human", "pending"]);
  for (const move of [execute(first), review(first)]) {
    refused(await w.s.call(move), "has used its 3 rounds");
  }
});

Deno.test("a plan gets two rounds, and an approval resets the count", async () => {
  using w = await workspace();
  const [plan, session] = [w.plan(), await w.session()];
  const reject = review(plan.master, "PLAN CHANGES REQUESTED");
  const revise = bash('vaultgate plan:revise --reason "Another way."');
  await play(session, reject);
  refused(await session.call(review(plan.master)), "has not changed since");
  await play(session, revise, review(plan.master), revise, reject, revise, reject, revise);
  refused(await session.call(review(plan.master)), "has used its 2 rounds");
  assertEquals((await w.states(plan))[0], "needs-human");
});

Deno.test("an unclear reviewer is sent back twice at most, and never approves", async () => {
  using w = await underway();
  const [first] = w.p.steps;
  await play(
    w.s,
    execute(first),
    review(first, "Looks fine.", "PLAN APPROVED", "APPROVED WITH NITS", "APPROVED"),
  );
  assertEquals(
    w.s.transcript.told.filter(({ text }) => text.includes("verdict is unclear")).length,
    2,
  );
  assertEquals((await w.status(w.p)).steps[0], {
    id: "step-01-schema",
    repos: ["api"],
    state: "in-review",
    rounds: 1,
  });
  await play(w.s, review(first, "The index is right, so fine by me.", "APPROVED"));
  assertEquals((await w.states(w.p))[1], "approved");
  assertStringIncludes(w.read(first), "The index is right");
});

Deno.test("an approval is for the note that the reviewer was sent to read", async () => {
  using w = await underway();
  await play(w.s, execute(w.p.steps[0]));
  const agent = await launch(w.s, "reviewer", w.p.steps[0]);
  w.edit(w.p.steps[0], (text) => text.replace("it works", "it compiles"));
  await w.s.run(["APPROVED"], agent);
  assertEquals((await w.states(w.p))[1], "in-review");
});

Deno.test("an agent that leaves no report frees its step, at no cost in rounds", async () => {
  using w = await underway();
  const [first] = w.p.steps;
  const endings = {
    "Esc": () => w.s.prompt("Go on."),
    "a resumed client": () => w.s.fire("SessionStart", { source: "resume" }),
    "a turn that ends without it": () => w.s.fire("Stop"),
    "TaskStop": (agent) =>
      w.s.fire("PostToolUse", { tool_name: "TaskStop", tool_input: { task_id: agent.agent_id } }),
    "a notification": (agent) =>
      w.s.fire("UserPromptSubmit", {
        prompt: `<task-notification>\n<task-id>${agent.agent_id}</task-id>`,
      }),
    "an empty report": (agent) => w.s.run([""], agent),
    "another session's plan:resume": async () =>
      play(await w.session(), bash("vaultgate plan:resume")),
  };
  for (const [name, end] of Object.entries(endings)) {
    const agent = await launch(w.s, "executor", first, { background: name !== "Esc" });
    await end(agent);
    assertEquals((await w.status(w.p)).steps[0], {
      id: "step-01-schema",
      repos: ["api"],
      state: "pending",
      rounds: 0,
    }, name);
    refused(await w.s.call(write(w.path("api/late.js"), ""), agent), "is over");
  }
  await play(w.s, dispatch("executor", first, "**BLOCKED:** no database"));
  assertEquals(await w.states(w.p), ["blocked", "pending", "pending"]);
  assertStringIncludes(w.read(first), "## Blocker");
  refused(await w.s.call(review(first)), "no executor has reported");
  await play(w.s, execute(first), review(first));
  assertEquals((await w.status(w.p)).steps[0].rounds, 1);
});

Deno.test("two sessions with two plans disturb neither each other nor a third", async () => {
  using w = await underway({ schema: "api" });
  const other = w.plan({ page: "web" }, "site/banner");
  const [second, third] = [await w.session(), await w.session()];
  await play(second, review(other.master));
  const [a, b] = await Promise.all([
    launch(w.s, "executor", w.p.steps[0]),
    launch(second, "executor", other.steps[0]),
  ]);
  allowed(await w.s.call(write(w.path("api/a.js"), ""), a));
  allowed(await second.call(write(w.path("web/b.js"), ""), b));
  await play(
    third,
    write(w.path("worker/c.js"), ""),
    dispatch("reviewer", "Look over my branch", "Fine."),
  );
  assertEquals([
    (await third.fire("Stop")).notice,
    (await third.fire("TaskCompleted", { task_subject: "x" })).refuse,
  ], [undefined, undefined]);
  refused(await third.call(execute(w.p.steps[0])), "Another session runs the executor");
  await Promise.all([w.s.run(["Did api."], a), second.run(["Did web."], b)]);
  assertEquals([
    w.read(w.p.steps[0]).includes("Did api."),
    w.read(other.steps[0]).includes("Did web."),
  ], [true, true]);
  await play(second, review(other.steps[0]), bash("vaultgate plan:close --summary done"));
  assertEquals([await w.states(w.p), await w.states(other)], [["active", "in-review"], [
    "done",
    "approved",
  ]]);
  succeeded(await w.cli(["plan:check", other.id]));
});
