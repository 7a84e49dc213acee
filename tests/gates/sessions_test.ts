// Who has which rights: forks, helpers, an orchestrator outside its plan, and a paused plan.
import { assert, assertEquals, assertNotMatch, assertStringIncludes } from "@std/assert";
import { bash, dispatch, write } from "../../lib/install/simulation/script.ts";
import { RULES_FILE } from "../../lib/workspace/workspace.ts";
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

const HELD = "only its running executor";
const code = (w, repo) => write(w.path(`${repo}/${crypto.randomUUID()}.js`), "x\n");

/** Starts an agent for `parent`, with the record that the client keeps of it. */
async function helperOf(w, parent) {
  const agent = await w.s.startAgent("general-purpose", "Help.");
  record(w, agent, { parentAgentId: parent?.agent_id });
  if (parent && !w.exists(recordPath(w, parent))) record(w, parent);
  return agent;
}

const recordPath = (w, { agent_id }) =>
  `${w.home}/transcripts/${w.s.session}/subagents/agent-${agent_id}.meta.json`;
const record = (w, agent, fields) =>
  w.write(recordPath(w, agent), { agentType: agent.agent_type, ...fields });
const running = ({ agent_id }) => ({ id: agent_id, type: "subagent", status: "running" });
const end = (w, agent, text, ...tasks) =>
  w.s.fire("SubagentStop", {
    ...agent,
    last_assistant_message: text,
    background_tasks: tasks.map(running),
  });

Deno.test("a fork follows the session that its transcript names, and no other", async () => {
  using w = await underway();
  const free = await w.session();
  const fork = async (line) => {
    const session = await w.session({ source: "fork" });
    await session.prompt("Go on.");
    w.write(`${w.home}/transcripts/${session.session}.jsonl`, `${JSON.stringify(line)}\n`);
    return session;
  };
  const branch = await fork({ forkedFrom: { sessionId: w.s.session } });
  refused(await branch.fire("TaskCompleted", { task_subject: "Step 1" }), "still owes");
  refused(await branch.call(code(w, "api")), HELD);
  const second = await fork({ requestSessionId: branch.session });
  assertStringIncludes((await second.fire("Stop")).notice, "shop/limits is not finished");
  const quoted = JSON.stringify({ requestSessionId: w.s.session });
  await play(await fork({ requestSessionId: free.session, message: quoted }), code(w, "api"));
  const orphan = await fork({});
  await play(orphan, code(w, "api"));
  assertStringIncludes(orphan.transcript.notices.join(), "Cannot tell which session");
});

Deno.test("an executor's helpers have its rights and no more, while its run lasts", async () => {
  using w = await underway();
  const executor = await launch(w.s, "executor", w.p.steps[0], { background: true });
  const call = { tool_name: "Agent", tool_input: { prompt: "Help.", run_in_background: true } };
  const { input } = await w.s.fire("PreToolUse", { ...call, ...executor });
  assertEquals(input.run_in_background, false);
  const helper = await helperOf(w, executor);
  for (const agent of [await helperOf(w, helper), helper]) {
    allowed(await w.s.call(code(w, "api"), agent));
    refused(await w.s.call(code(w, "web"), agent), "covers only api");
  }
  refused(await w.s.call(bash("vaultgate plan:close"), helper), "Only the orchestrator");
  refused(await w.s.call(review(w.p.steps[0]), helper), "Only the orchestrator");
  refused(await w.s.call(code(w, "api"), await helperOf(w)), HELD);

  await end(w, helper, "Helped.");
  await w.s.fire("UserPromptSubmit", {
    prompt: `<task-notification>\n<task-id>${helper.agent_id}</task-id>`,
  });
  await w.s.fire("PostToolUse", {
    tool_name: "TaskStop",
    tool_input: { task_id: helper.agent_id },
  });
  assertEquals((await w.states(w.p))[1], "running");
  await end(w, executor, "Done.");
  refused(await w.s.call(code(w, "api"), helper), "is over");
  const reviewer = await launch(w.s, "reviewer", w.p.steps[0]);
  refused(await w.s.call(code(w, "web"), await helperOf(w, reviewer)), "changes nothing");
});

Deno.test("an executor that stops to wait for its helper has not reported", async () => {
  using w = await underway();
  const executor = await launch(w.s, "executor", w.p.steps[0], { background: true });
  const helper = await helperOf(w, executor);
  await end(w, executor, "Waiting.", executor, helper);
  record(w, executor, { finished: true });
  await w.s.prompt("How is it going?");
  await w.s.fire("Stop", { background_tasks: [running(helper)] });
  allowed(await w.s.call(code(w, "api"), helper));
  await w.s.fire("SubagentStart", executor);
  await end(w, executor, "All done.", executor);
  assertEquals((await w.states(w.p))[1], "in-review");
  assertNotMatch(w.read(w.p.steps[0]), /Waiting/);
});

Deno.test("a finished step in a prompt or a message is only context", async () => {
  using w = await underway();
  const [first, second] = w.p.steps;
  await play(w.s, execute(first), review(first));
  await play(w.s, bash('vaultgate plan:revise --reason "Again."'));
  await play(w.s, dispatch("reviewer", `${first} is done. See ${w.p.master}`, "PLAN APPROVED"));
  await play(w.s, execute("After step-01-schema, do step-02-queue."));
  const agent = await launch(w.s, "executor", `${first} made the table. Do ${second}`);
  const input = { to: agent.agent_id, message: `Name it as in ${first}` };
  allowed(await w.s.fire("PreToolUse", { tool_name: "SendMessage", tool_input: input }));
  await end(w, agent, "Done.");
  await play(w.s, review(`${second}, which follows ${first}`));
  assertEquals(await w.states(w.p), ["active", "approved", "approved"]);
});

Deno.test("the orchestrator edits outside its plan's repos, as the plan now stands", async () => {
  using w = await workspace();
  const session = await w.session();
  await play(session, bash("vaultgate plan:new shop/limits --step a:api"), code(w, "web"));
  refused(await session.call(code(w, "api")), "/vaultgate-override pause shop/limits");
  await play(session, code(w, "worker"));
  await play(session, bash("vaultgate plan:revise --reason x --step 1 --step b:worker"));
  refused(await session.call(code(w, "worker")), HELD);
  const master = "vault/shop/plans/limits/00-master-plan.md";
  const row = (repo) => `\n## Revision 2\n| Step | Repo |\n|---|---|\n| step-03-c | ${repo} |\n`;
  await play(session, code(w, "web"));
  w.edit(master, (text) => text + row("web"));
  refused(await session.call(code(w, "web")), HELD);
  w.edit(master, (text) => text.replace(row("web"), row("wbe")));
  refused(await session.call(code(w, "worker")), HELD);
  w.edit(master, (text) => text.replace(row("wbe"), row("api")));
  await play(session, code(w, "web"));
  refused(await session.call(code(w, "web"), { agent_id: "a1", agent_type: "executor" }), HELD);
  w.configure({ strict: true });
  const strict = await session.call(code(w, "web"));
  refused(strict, HELD);
  assertNotMatch(strict.result, /pause/);
});

Deno.test("nothing urges a paused plan on, until it is resumed or dispatched on", async () => {
  using w = await underway();
  for (const move of [bash("vaultgate plan:resume shop/limits"), execute(w.p.steps[0])]) {
    await w.s.prompt("/vaultgate-override pause --reason a hotfix");
    await play(w.s, code(w, "api"));
    const brief = (await w.session()).started.context.replace(w.read(RULES_FILE), "");
    assertStringIncludes(brief, "(paused)");
    assertNotMatch(brief, /Dispatch|To carry on/);
    const { state, paused, next } = await w.status(w.p);
    assertEquals([state, paused], ["active", true]);
    assertStringIncludes(next, "The user paused it");
    const { refuse, notice } = await w.s.fire("Stop");
    assertEquals([refuse, notice], [undefined, undefined]);
    await play(w.s, move);
    assert(!(await w.status(w.p)).paused);
  }
});

Deno.test("pause frees the session when the vault has gone", async () => {
  using w = await underway();
  Deno.renameSync(w.vault, `${w.base}/unmounted`);
  refused(await w.s.call(code(w, "api")), "no folder is there");
  const { stdout } = succeeded(await w.cli(["plan:override", "pause", "--reason", "x"]));
  assertStringIncludes(stdout, "The pause is not recorded");
  await play(w.s, code(w, "api"));
});

Deno.test("a task that names no step completes, unless it is the last while work is owed", async () => {
  using w = await underway();
  const task = (id, status) =>
    w.write(`${w.home}/.claude/tasks/${w.s.session}/${id}.json`, { id, status });
  const complete = (task_subject) => w.s.fire("TaskCompleted", { task_id: "1", task_subject });
  task("1", "in_progress");
  task("2", "pending");
  allowed(await complete("Read the docs"));
  for (const subject of ["Step 2", "Finish shop/limits", "Limits"]) {
    refused(await complete(subject), "still owes");
  }
  task("2", "completed");
  refused(await complete("Read the docs"), "It is the last open task");
});

Deno.test("work can be reviewed as it stands after BLOCKED, once there is any", async () => {
  using w = await underway();
  const [first, second] = w.p.steps;
  const blocked = (note, ...moves) => dispatch("executor", note, ...moves, "BLOCKED: not in web.");
  await play(w.s, execute(first, code(w, "api")), review(first, "CHANGES REQUESTED\nMend web."));
  await play(w.s, blocked(first));
  assertStringIncludes((await w.status(w.p)).next, "Or dispatch the reviewer");
  await play(w.s, review(first, "CHANGES REQUESTED\nStill."));
  refused(await w.s.call(review(first)), "neither the note nor the code has changed");
  await play(w.s, dispatch("executor", first, "BLOCKED: still not."), review(first));

  await play(w.s, blocked(second));
  refused(await w.s.call(review(second)), "its code has not changed");
  w.write("worker/by-hand.js", "x\n");
  await play(w.s, review(second));
  assertEquals(await w.states(w.p), ["active", "approved", "approved"]);
});
