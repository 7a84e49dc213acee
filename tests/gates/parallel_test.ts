// Two steps in flight, through the installed hooks.
import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { bash, write } from "../../lib/install/simulation/script.ts";
import { loadState } from "../../lib/plans/store/load.ts";
import { fileReport } from "../../lib/workflow/runs/file_report.ts";
import { withSession } from "../../lib/workflow/session.ts";
import { startRun } from "../../lib/workflow/runs/start_run.ts";
import { appears, check, waitFor } from "../support/checks.ts";
import { receipts } from "../support/coverage.ts";
import { clientFile, sideBySide } from "../support/parallel.ts";
import {
  allowed,
  close,
  execute,
  failed,
  launch,
  play,
  promptOfReview,
  refused,
  review,
  succeeded,
} from "../support/workspace.ts";

const both = async (w, type = "executor", options = undefined) => [
  await launch(w.s, type, w.p.steps[0], options),
  await launch(w.s, type, w.p.steps[1], options),
];

/** Dispatches on the first two steps in one message. The agents start in the other order. */
async function inOneMessage(w, type) {
  const calls = [0, 1].map((at) => ({
    tool_name: "Agent",
    tool_use_id: `${type}-${at}`,
    tool_input: { subagent_type: type, prompt: w.p.steps[at] },
  }));
  (await Promise.all(calls.map((call) => w.s.fire("PreToolUse", call)))).forEach(allowed);
  return [await w.s.startAgent(type, ""), await w.s.startAgent(type, "")].reverse();
}

Deno.test("agents that start together get the runs that the client's records give them", async () => {
  using w = await sideBySide();
  assertStringIncludes(
    w.s.transcript.told.find(({ who }) => who === "reviewer").text,
    'Judge the "After" column',
  );
  const record = (agents, type) =>
    agents.forEach((agent, at) =>
      clientFile(w, agent, "meta.json", { agentType: type, toolUseId: `${type}-${at}` })
    );
  const [a, b] = await inOneMessage(w, "executor");
  refused(await w.s.call(write(w.path("api/a.js"), "x"), a), "only its running executor");
  record([a, b], "executor");
  refused(await w.s.call(write(w.path("api/b.js"), "x"), b), "step-02-queue covers only worker");
  allowed(await w.s.call(write(w.path("api/a.js"), "a\n"), a));
  await Promise.all([w.s.run(["Schema."], a), w.s.run(["Queue."], b)]);
  assertStringIncludes(w.read(w.p.steps[1]), "> Queue.");

  const reviewers = await inOneMessage(w, "reviewer");
  record(reviewers, "reviewer");
  await Promise.all([
    w.s.run(["APPROVED"], reviewers[0]),
    w.s.run(["CHANGES REQUESTED\nNo."], reviewers[1]),
  ]);
  assertEquals(await w.states(w.p), ["active", "approved", "changes-requested", "pending"]);
});

Deno.test("a verdict from a reviewer that cannot be told from another approves nothing, and costs no round", async () => {
  using w = await sideBySide();
  await play(w.s, execute(w.p.steps[0]), execute(w.p.steps[1]));
  for (const agent of await inOneMessage(w, "reviewer")) await w.s.run(["APPROVED"], agent);
  await w.s.fire("Stop");
  const { steps } = await w.status(w.p);
  assertEquals(steps.slice(0, 2).map(({ state, rounds }) => [state, rounds]), [["in-review", 0], [
    "in-review",
    0,
  ]]);
});

Deno.test("a change in a running step's repo is that step's, and no other approval covers it", async () => {
  using w = await sideBySide();
  const [a, b] = await both(w);
  const slow = w.s.call(bash(`echo schema > api/a.js; ${waitFor("worker/b.js")}`), a);
  await appears(w, "api/a.js");
  allowed(await w.s.call(bash("echo queue > worker/b.js"), b));
  await slow;
  await w.s.run(["Done."], a);
  const packet = await promptOfReview(w, w.p.steps[0]);
  assert(packet.includes("+schema") && !packet.includes("b.js"), packet);
  refused(await w.s.call(execute(w.p.steps[2])), "one agent runs at a time");
  await w.s.run(["Done."], b);
  assertStringIncludes(await promptOfReview(w, w.p.steps[1]), "+queue");
  const reports = receipts(w).filter(({ kind }) => kind === "report");
  assertEquals(reports.map(({ changed }) => Object.keys(changed)), [["api"], ["worker"]]);
  await play(w.s, execute(w.p.steps[2]), review(w.p.steps[2]));
  succeeded(await close(w));
});

Deno.test("an outside write is named to its own step's reviewer, and no approval of another repo covers it", async () => {
  using w = await sideBySide();
  const [a, b] = await both(w);
  await w.s.run(["Done."], b);
  await w.s.run([bash("echo stray > web/s.js"), "Done.", "Done."], a);
  const named = "outside the step's repos: web:s.js";
  assert(!(await promptOfReview(w, w.p.steps[1])).includes(named));
  assertStringIncludes(await promptOfReview(w, w.p.steps[0]), named);
  await play(w.s, execute(w.p.steps[2]));
  assertStringIncludes(await promptOfReview(w, w.p.steps[2]), "+stray");
});

Deno.test("a write to a finished neighbour's repo is still owed to a review", async () => {
  using w = await sideBySide({ schema: "api", queue: "worker" });
  const [a, b] = await both(w);
  await w.s.run(["Done."], b);
  await play(w.s, review(w.p.steps[1]));
  await w.s.run([bash("echo late > worker/late.js"), "Done."], a);
  await play(w.s, review(w.p.steps[0]));
  failed(await close(w), 2, "worker:late.js");
});

Deno.test("each of two executors runs its own step's check", async () => {
  using w = await sideBySide();
  w.configure({ checks: { api: "test -e a.js", worker: "test -e b.js" } });
  const [a, b] = await both(w);
  const call = `vaultgate check ${w.p.id} --step step-01-schema`;
  assertStringIncludes(w.s.transcript.told.find(({ who }) => who === "executor").text, call);
  refused(await w.s.call(check(), a), call);
  await w.s.run([write(w.path("api/a.js"), "a"), bash(call), "Done."], a);
  await w.s.run([write(w.path("worker/b.js"), "b"), bash("cd worker && test -e b.js"), "Done."], b);
  assertEquals(receipts(w).flatMap(({ check }) => check?.result ?? []), ["passed", "passed"]);
});

Deno.test("a neighbour's shell command does not turn a check's output into code", async () => {
  using w = await sideBySide();
  w.configure({ checks: { api: `echo report > out.txt; ${waitFor("../go")}` } });
  const [a, b] = await both(w);
  const checking = w.s.call(check(" --step 1"), a);
  await appears(w, "api/out.txt");
  allowed(await w.s.call(bash("true"), b));
  w.write("go", "");
  allowed(await checking);
  await w.s.run(["Done."], a);
  assertStringIncludes(await promptOfReview(w, w.p.steps[0]), "never ship: api:out.txt");
});

Deno.test("status and Stop name all that can be dispatched, and Stop asks only once while an agent works", async () => {
  using w = await sideBySide();
  const { next, ready } = await w.status(w.p);
  assertEquals(ready, w.p.steps.slice(0, 2).map((path) => ({ role: "executor", path })));
  for (const { path } of ready) assertStringIncludes(next, path);
  const { agent_id: id } = await launch(w.s, "executor", w.p.steps[0], { background: true });
  const stop = () =>
    w.s.fire("Stop", { background_tasks: [{ id, type: "subagent", status: "running" }] });
  refused(await stop(), `Dispatch the executor on "${w.p.steps[1]}"`);
  allowed(await stop());
  assertEquals(await w.states(w.p), ["active", "running", "pending", "pending"]);
});

Deno.test("a ruling finds the step that needs it and leaves the other at work, and resuming elsewhere ends both", async () => {
  using w = await sideBySide();
  for (const round of [1, 2, 3]) {
    await play(
      w.s,
      execute(w.p.steps[1], write(w.path("worker/b.js"), `${round}`)),
      review(w.p.steps[1], "CHANGES REQUESTED\nNo."),
    );
  }
  await launch(w.s, "executor", w.p.steps[0], { background: true });
  assertStringIncludes((await w.status(w.p)).next, "step-02-queue has used its 3 rounds");
  succeeded(await w.cli(["plan:override", "retry", "--reason", "Once more."]));
  await launch(w.s, "executor", w.p.steps[1], { background: true });
  assertEquals(await w.states(w.p), ["active", "running", "running", "pending"]);
  succeeded(await w.cli(["plan:resume", w.p.id]));
  assertEquals(await w.states(w.p), ["active", "pending", "changes-requested", "pending"]);
});

Deno.test("a driver may start and file runs at the same moment, each in a session of its own", async () => {
  using w = await sideBySide({ schema: "api", queue: "worker", limit: "api" }, ["-", "-", "-"]);
  const workspace = w.open();
  const start = (note, id) =>
    withSession(
      workspace,
      id,
      (context) =>
        startRun(context, { plan: w.p.id, note }, {
          id,
          agent: id,
          role: "executor",
          type: "executor",
          prompt: "",
        }),
    );
  const results = await Promise.allSettled(
    ["step-01-schema", "step-02-queue", "step-03-limit"].map((note, at) => start(note, `s${at}`)),
  );
  const started = results.flatMap(({ value }) => value?.run ?? []);
  assertEquals(started.map(({ repos }) => repos[0]).sort(), ["api", "worker"]);
  await Promise.all(
    started.map(({ id }) =>
      withSession(
        workspace,
        id,
        (context) => fileReport(context, context.session.runs[0], { text: "Done.", model: "" }),
      )
    ),
  );
  const { runs, ready } = await loadState(workspace, w.p.id);
  assertEquals([runs, ready.map((next) => next.do)], [[], ["review", "review"]]);
});
