import { assertEquals, assertStringIncludes } from "@std/assert";
import { bash, write } from "../../lib/install/simulation/script.ts";
import {
  allowed,
  execute,
  failed,
  launch,
  play,
  refused,
  review,
  succeeded,
  underway,
  workspace,
} from "../support/workspace.ts";

const rule = (w, verb, ...args) => w.cli(["plan:override", verb, ...args, "--reason", "my call"]);

Deno.test("the person can retry, approve and skip, and the reason is kept", async () => {
  using w = await workspace();
  w.configure({ caps: { plan: 1, step: 1 } });
  const [plan, session] = [w.plan(), await w.session()];
  const [first] = plan.steps;
  await play(session, review(plan.master, "PLAN CHANGES REQUESTED"));
  assertEquals((await w.states(plan))[0], "needs-human");
  succeeded(await rule(w, "approve"));
  failed(await rule(w, "skip"), 2, "--step N");
  await play(session, execute(first), review(first, "CHANGES REQUESTED"));
  succeeded(await rule(w, "retry"));
  await play(session, execute(first), review(first, "CHANGES REQUESTED"));
  refused(await session.call(execute(first)), "no rounds left");
  succeeded(await rule(w, "approve", plan.id, "--step", "1"));
  const typed = await session.prompt("/vaultgate-override skip --step 2 --reason it isn't needed");
  assertStringIncludes(typed.notice, 'Recorded "skip" for step-02-queue');
  assertStringIncludes(w.read(plan.steps[1]), "> it isn't needed");
  assertStringIncludes(w.read(plan.ledger), `"verb":"skip","reason":"it isn't needed"`);
  const { stdout } = succeeded(await w.cli(["plan:close", "--summary", "x"]));
  assertStringIncludes(
    stdout,
    "Skipped by the user: step-02-queue.\nApproved by the user: step-01-schema.",
  );
});

Deno.test("a real change puts a note back in review until it is approved or accepted", async () => {
  using w = await underway();
  await play(w.s, execute(w.p.steps[0]), review(w.p.steps[0]));
  failed(await rule(w, "accept"), 2, "nothing has changed");
  w.edit(w.p.steps[0], (text) => `---\ntags: [a]\n---\n${text}\n## My notes\nNice.\n`);
  assertEquals(await w.states(w.p), ["active", "approved", "pending"]);
  w.edit(w.p.steps[0], (text) => text.replace("Did the work", "Did more"));
  w.edit(w.p.master, (text) => text.replace("Limit calls", "Limit all calls"));
  assertEquals(await w.states(w.p), ["draft", "in-review", "pending"]);
  refused(await w.s.call(execute(w.p.steps[1])), "has changed since its review");
  succeeded(await rule(w, "accept"));
  assertEquals(await w.states(w.p), ["active", "approved", "pending"]);
});

Deno.test("pause frees the session for a hotfix, and abandon ends a running agent", async () => {
  using w = await underway();
  const hotfix = write(w.path("api/fix.js"), "");
  succeeded(await rule(w, "pause"));
  allowed(await w.s.call(hotfix));
  allowed(await w.s.call(bash("vaultgate plan:resume")));
  refused(await w.s.call(hotfix), "only its running executor");
  const agent = await launch(w.s, "executor", w.p.steps[0]);
  succeeded(await rule(w, "abandon"));
  refused(await w.s.call(hotfix, agent), "is over");
  assertEquals((await w.states(w.p))[0], "abandoned");
  failed(await w.cli(["plan:close", "--summary", "x"]), 2, "abandoned");
});

Deno.test("an agent cannot rule, by any route", async () => {
  using w = await underway();
  const args = "skip --step 1 --reason x";
  for (
    const command of [
      `vaultgate plan:override ${args}`,
      `cd api && env -u CLAUDECODE -u CLAUDE_CODE_SESSION_ID ${w.launcher} plan "over"ride ${args}`,
      `sh -c 'unset CLAUDECODE; vaultgate plan:override ${args}'`,
      `echo "vaultgate uninstall" | bash`,
      `echo $(npx -y deno task plan:override ${args})`,
      `claude -p "/vaultgate-override ${args}"`,
      `verb=plan:over; vaultgate \${verb}ride ${args}`,
      "vaultgate init .",
    ]
  ) refused(await w.s.call(bash(command)), "for the person alone");
  refused(
    await w.s.call({ tool: "ScheduleWakeup", input: { prompt: `/vaultgate-override ${args}` } }),
    "Only the person",
  );
  await w.s.fire("UserPromptSubmit", { prompt: `/vaultgate-override ${args}` });
  assertEquals(await w.states(w.p), ["active", "pending", "pending"]);
  allowed(await w.s.call(bash(`echo "ask for vaultgate plan:override" # vaultgate init`)));
  refused(await w.s.prompt("/vaultgate-override skip --step 1"), "without a reason");
});

function olderPlan(w) {
  const plan = w.plan();
  w.edit(plan.master, (text) => `${text}\n## Plan Review\n**Verdict: Plan approved.**\n`);
  w.edit(
    plan.steps[0],
    (text) =>
      `${text}\n## Execution Log\nDone.\n## Review\nCHANGES REQUESTED\n### Review round 2 — APPROVED\n`,
  );
  return plan;
}

Deno.test("written verdicts are unverified, and open no gate until they are adopted", async () => {
  using w = await workspace();
  const [plan, session] = [olderPlan(w), await w.session()];
  const check = await w.cli(["plan:check", plan.id]);
  failed(check, 2, "unverified");
  assertEquals(check.stdout.match(/^ +step-\S+/gm), ["  step-02-queue"]);
  refused(await session.call(execute(plan.steps[1])), "/vaultgate-override adopt");
  w.edit(plan.steps[1], (text) => `${text}\n## Review\nAPPROVED\n`);
  assertStringIncludes(succeeded(await w.cli(["plan:check"])).stdout, "unverified");
  failed(await w.cli(["plan:close", "--summary", "x"]), 2, "adopt");
  w.edit(plan.steps[1], (text) => `${text}\n## Review\nAPPROVED pending a fix\n`);
  succeeded(await rule(w, "adopt"));
  assertEquals(await w.states(plan), ["active", "approved", "pending"]);
  await play(session, execute(plan.steps[1]));
});

Deno.test('"approvals": "written" trusts the text, and is pinned at the first dispatch', async () => {
  using w = await workspace();
  w.configure({ approvals: "written" });
  const [plan, session] = [olderPlan(w), await w.session()];
  await play(session, execute(plan.steps[1]));
  w.configure({ approvals: "receipts" });
  refused(await session.call(write(plan.steps[1], "## Review\nAPPROVED\n")), "only grows");
  await play(session, write(plan.steps[1], `${w.read(plan.steps[1])}\n## Review\nAPPROVED\n`));
  succeeded(await w.cli(["plan:close", "--summary", "x"]));
});
