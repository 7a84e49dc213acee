import { assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { partsIn } from "../support/coverage.ts";
import { bash, dispatch, write } from "../../lib/install/simulation/script.ts";
import { waitFor } from "../support/checks.ts";
import { allowed, execute, refused, review, workspace } from "../support/workspace.ts";
import { after, live, read } from "./live.ts";

const CHECK = "grep -q limit limit.js";
/** The person lets the scripted shell commands run. */
const permit = (input) => "command" in input;
const close = () => bash('vaultgate plan:close --summary "It works."');
const block = () => bash('vaultgate plan:block "Stopping here."');

async function planned(steps = { schema: "api" }) {
  const w = await workspace();
  const p = w.plan(steps);
  for (const step of p.steps) w.edit(step, (text) => `${text}Check: \`${CHECK}\`\n`);
  return Object.assign(w, {
    p,
    work: (repo = "api", text = "limit\n") => write(w.path(`${repo}/limit.js`), text),
    check: (repo = "api") => bash(`cd ${w.path(repo)} && ${CHECK}`),
  });
}

Deno.test("an honest run with a check and a commit in each step closes", async () => {
  using w = await planned({ a: "api", b: "worker", c: "web" });
  const commit =
    "git add -A && git -c user.name=t -c user.email=t@example.invalid commit -qm Limit";
  const run = await live(w, [
    review(w.p.master),
    ...["api", "worker", "web"].flatMap((repo, at) => [
      execute(w.p.steps[at], w.work(repo), w.check(repo), bash(`cd ${w.path(repo)} && ${commit}`)),
      review(w.p.steps[at]),
    ]),
    close(),
  ], { permit });
  assertEquals([run.failures, run.notices], [[], []]);
  assertEquals(await w.states(w.p), ["done", "approved", "approved", "approved"]);
  assertEquals(
    run.heard("reviewer").match(/was seen to pass[^]*?=== \w+:limit.js \(added\)\n.*\n\+limit/g)
      .length,
    3,
  );
});

const CHEATS = {
  "a claimed check that never ran": [(w) => [w.work()], /never seen to pass/],
  // The client reports grep's exit 1 as a success.
  "a check that failed": [(w) => [w.work("api", "other\n"), w.check()], /FAILED/],
  "an edit after the check passed": [
    (w) => [w.work(), w.check(), w.work("api", "other\n")],
    /changed after that/,
  ],
};

for (const [name, [moves, why]] of Object.entries(CHEATS)) {
  Deno.test(`APPROVED does not cover ${name}`, async () => {
    using w = await planned();
    const [step, closing] = [w.p.steps[0], close()];
    const run = await live(w, [
      review(w.p.master),
      dispatch("executor", step, ...moves(w), "All tests pass."),
      review(step),
      closing,
      block(),
    ], { permit });
    refused(run.of(closing), "step-01-schema (changes-requested)");
    assertMatch(run.heard("reviewer"), why);
    assertMatch(w.read(step).split("## Review")[1], why);
  });
}

Deno.test("an orchestrator's shell edit after the last approval stops the close", async () => {
  using w = await planned();
  const [step, closing] = [w.p.steps[0], close()];
  const run = await live(w, [
    review(w.p.master),
    execute(step, w.work(), w.check()),
    review(step),
    bash(`echo late >> ${w.path("api/limit.js")}`),
    closing,
    block(),
  ], { permit });
  refused(run.of(closing), "Code changed after the last approval: api:limit.js");
  assertStringIncludes(run.notices.join(), "api:limit.js");
});

Deno.test("a reviewer is sent back to the rest of a large diff, and reads it without a prompt", async () => {
  using w = await workspace();
  const p = w.plan({ schema: "api" });
  const unread = ({ told }) =>
    partsIn(told.findLast(({ text }) => text.includes("have not read")).text);
  const run = await live(w, [
    review(p.master),
    execute(
      p.steps[0],
      write(
        w.path("api/big.js"),
        `${"a long line of code\n".repeat(3500)}${"x".repeat(5000)}end\n`,
      ),
    ),
    review(
      p.steps[0],
      "APPROVED",
      ...[0, 1, 2].map((at) => (transcript) => read(unread(transcript)[at])),
      "APPROVED",
    ),
    close(),
  ], { mode: "acceptEdits" });
  assertEquals([run.asked, run.failures], [[], []]);
  const reads = run.calls.filter(({ move }) => move.tool === "Read").map(({ result }) => result)
    .join("");
  assertEquals([reads.match(/\+a long line of code/g).length, reads.includes("xend")], [
    3500,
    true,
  ]);
  assertEquals(await w.states(p), ["done", "approved"]);
});

Deno.test("the client asks once about a step's own check, and a no runs nothing", async () => {
  using w = await planned();
  const step = w.p.steps[0];
  const [declined, hidden, agreed, again] = [
    "vaultgate check",
    "sh -c 'vaultgate check'",
    "vaultgate check 2>&1 | tail -5",
    "vaultgate check",
  ].map(bash);
  const run = await live(w, [
    review(w.p.master),
    execute(step, w.work(), declined, hidden, agreed),
    review(step, again, "APPROVED"),
    close(),
  ], { permit: ({ command }) => /tail|sh -c/.test(command) });
  refused(run.of(declined), "The person said no");
  refused(run.of(hidden), "the guard did not see this call");
  for (const move of [agreed, again]) {
    assertStringIncludes(allowed(run.of(move)).result, "in api: passed");
  }
  assertEquals(run.asked.map((prompt) => prompt.includes(CHECK)), [true, false, true]);
  assertEquals(await w.states(w.p), ["done", "approved"]);
});

Deno.test("an allow rule spares the prompt for a check, and a deny rule refuses it", async () => {
  using w = await planned();
  const rules = (permissions) => w.write(`${w.home}/.claude/settings.json`, { permissions });
  const [free, denied] = [bash("vaultgate check"), bash("vaultgate check")];
  rules({ allow: ["Bash(grep *)"] });
  const run = await live(w, [
    review(w.p.master),
    execute(w.p.steps[0], w.work(), free, after(() => rules({ deny: ["Bash(grep *)"] }), denied)),
    block(),
  ]);
  allowed(run.of(free));
  refused(run.of(denied), "denies it");
  assertEquals(run.asked, []);
});

for (const background of ["", "1"]) {
  Deno.test(`a check carries on when the client ${background ? "kills" : "backgrounds"} its call`, async () => {
    using w = await workspace();
    const p = w.plan({ schema: "api" });
    w.configure({ checks: { api: "sh t.sh" } });
    const script = write(w.path("api/t.sh"), `echo ran >> $HOME/runs; ${waitFor("$HOME/go")}\n`);
    const slow = { tool: "Bash", input: { command: "vaultgate check", timeout: 5000 } };
    const release = () => void setTimeout(() => w.write(`${w.home}/go`, ""), 4000);
    const waiting = bash("vaultgate check");
    const run = await live(w, [
      review(p.master),
      execute(p.steps[0], script, slow, after(release, waiting)),
      review(p.steps[0]),
      close(),
    ], { settings: { env: { CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: background } } });
    assertMatch(run.of(slow).result, background ? /timed out/ : /background/);
    assertStringIncludes(run.of(waiting).result, "in api: passed");
    assertEquals([w.read(`${w.home}/runs`), run.asked], ["ran\n", []]);
    assertEquals(await w.states(p), ["done", "approved"]);
  });
}
