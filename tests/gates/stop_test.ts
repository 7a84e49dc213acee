import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { bash } from "../../lib/install/simulation/script.ts";
import { allowed, execute, launch, play, refused, review, underway } from "../support/workspace.ts";

Deno.test("a stalling orchestrator is sent back three times, and then a blocker is recorded", async () => {
  using w = await underway();
  await play(w.s, execute(w.p.steps[0]));
  refused(await w.s.fire("Stop"), `Dispatch the reviewer on "${w.p.steps[0]}"`);
  await play(w.s, review(w.p.steps[0]));
  for (let returns = 0; returns < 3; returns++) {
    refused(await w.s.fire("Stop"), `Dispatch the executor on "${w.p.steps[1]}"`);
    await launch(w.s, "executor", w.p.steps[1]);
  }
  assertStringIncludes(
    allowed(await w.s.fire("Stop")).notice,
    "Left: step-02-queue (pending). Blocker:",
  );
  assertEquals((await w.states(w.p))[0], "blocked");
  assertStringIncludes(w.read(w.p.steps[1]), "## Blocker");
  await play(w.s, bash("vaultgate plan:resume"));
  assertEquals((await w.states(w.p))[0], "active");
});

Deno.test("a draft, a question and a blocker end the turn, with one line naming what is left", async () => {
  using w = await underway();
  const ends = async () => {
    const { notice } = allowed(await w.s.fire("Stop", { last_assistant_message: "All done!" }));
    assert(
      /shop\/limits is not finished.*step-01-schema.*step-02-queue/.test(notice) &&
        !notice.includes("\n"),
      notice,
    );
  };
  await ends();
  await play(w.s, execute(w.p.steps[0]));
  await w.s.prompt("Why that index?");
  await ends();
  await play(
    w.s,
    review(w.p.steps[0], "CHANGES REQUESTED"),
    bash('vaultgate plan:block "need\na key"'),
  );
  await ends();
});

Deno.test("Stop is silent while an agent runs, and pushes back once it has reported", async () => {
  using w = await underway();
  const agent = await launch(w.s, "executor", w.p.steps[0], { background: true });
  const waiting = {
    background_tasks: [{ id: agent.agent_id, type: "subagent", status: "running" }],
  };
  await w.s.prompt("How is it going?");
  assertEquals(allowed(await w.s.fire("Stop", waiting)).notice, undefined);
  await w.s.run(["Done."], agent);
  const { context } = await w.s.fire("UserPromptSubmit", {
    prompt: `<agent-message from="${agent.agent_id}">`,
  });
  assertStringIncludes(context, "Dispatch the reviewer");
  refused(
    await w.s.fire("Stop", { background_tasks: [{ id: "b1", type: "shell", status: "running" }] }),
    "Dispatch the reviewer",
  );
});

Deno.test("a task completes only when the work that it stands for is approved", async () => {
  using w = await underway();
  const complete = (session, task_subject, task_description = "") =>
    session.fire("TaskCompleted", { task_subject, task_description });
  refused(await complete(w.s, "Step 1: schema"), "still owes step-01-schema");
  allowed(await complete(w.s, "Write the master plan"));
  await play(w.s, execute(w.p.steps[0]), review(w.p.steps[0]));
  for (const subject of ["Step 1: schema", "step-01", "Add schema (api)", "1. The table"]) {
    allowed(await complete(w.s, subject, "Comes before step 2."));
  }
  allowed(await complete(w.s, "Do the first part", w.p.steps[0]));
  for (
    const subject of [
      "Steps 1-2",
      "steps 1 and 2",
      "Add the rate limiter",
      "Create plan limits table",
      "Wire the queue to the schema",
    ]
  ) {
    refused(await complete(w.s, subject, "Uses the table from step 1."), "step-02-queue");
  }
  const free = await w.session();
  allowed(await complete(free, "Step 2"));
  refused(await complete(free, "Finish it", w.p.steps[1]), "step-02-queue");
});

Deno.test("a new or compacted session is told what is open, and carries on from the vault alone", async () => {
  using w = await underway();
  await play(w.s, execute(w.p.steps[0]));
  const next = `Next: Dispatch the reviewer on "${w.p.steps[0]}"`;
  assertStringIncludes(
    (await w.s.fire("SessionStart", { source: "compact" })).context,
    `This session is attached. ${next}`,
  );
  Deno.removeSync(w.state, { recursive: true });
  const cleared = await w.session({ source: "clear" });
  assertStringIncludes(cleared.started.context, `\`vaultgate plan:resume shop/limits\`. ${next}`);
  await play(cleared, review(w.p.steps[0]), execute(w.p.steps[1]), review(w.p.steps[1]));
  refused(await cleared.fire("Stop"), "plan:close");
  await play(cleared, bash("vaultgate plan:close --summary x"));
  assertStringIncludes((await w.session()).started.context, "No plan is open");
});

Deno.test("plan:wait lets one turn end, and the user sees why and what is left", async () => {
  using w = await underway();
  await play(w.s, execute(w.p.steps[0]), review(w.p.steps[0]));
  refused(await w.s.fire("Stop"), "plan:wait");
  refused(await w.s.call(bash("vaultgate plan:wait")), "without a reason");
  await play(w.s, bash('vaultgate plan:wait "The user asked for step 1 only"'));
  const { refuse, notice } = await w.s.fire("Stop");
  assertEquals(refuse, undefined);
  assertMatch(notice, /\(active\). Left: step-02-queue.*Waiting: The user asked for step 1 only\./);
  await w.s.prompt("Go on.");
  await play(w.s, execute(w.p.steps[1]));
  refused(await w.s.fire("Stop"), "not finished");
});

Deno.test("an API error that ends the turn says what is left", async () => {
  using w = await underway();
  assertEquals(
    (await w.s.fire("StopFailure", { error: "rate_limit", agent_id: "a1" })).notice,
    undefined,
  );
  const { notice } = await w.s.fire("StopFailure", { error: "rate_limit" });
  assertMatch(notice, /rate_limit.*Left: step-01-schema \(pending\), step-02-queue/);
});
