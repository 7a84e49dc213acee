// Formatters and Obsidian's plugins, on plans and on everything else that vaultgate writes.
import { assert, assertEquals, assertNotEquals, assertStringIncludes } from "@std/assert";
import { dispatch, write } from "../../lib/install/simulation/script.ts";
import { canonicalText } from "../../lib/plans/notes/content_hash.ts";
import { stateOf } from "../../lib/plans/state/state.ts";
import { statedDoneWhen } from "../../lib/plans/notes/step_fields.ts";
import { loadPlan } from "../../lib/plans/store/load.ts";
import { assertFormatted, denoFmt, prettier } from "../support/formatters.ts";
import { ALL_APPROVED, edit, planAfter } from "../support/plan.ts";
import {
  close,
  execute,
  failed,
  play,
  promptOfReview,
  review,
  Scratch,
  succeeded,
  workspace,
} from "../support/workspace.ts";

const LONG =
  "the limit holds for *every* customer, and __nobody__ else waits on `rate_limit` for long";
const UNTIDY = `Summary\n=======\n* ${LONG} ${LONG}\n* 2 * 3 in src/*.ts\n\n\n1) one\n1) two\n\n` +
  "|a|b|\n|-|:-:|\n|ccc|*d*|\n\n***\n\n```ts\nconst f = x => {return ['a',x]}\n```\n\n" +
  "```yaml\na:\n    b:   'c'\n```\n\n~~~python\nif a:\n    b()\n~~~\n\n" +
  `See [[docs/design notes|the design]], [spec](../a/spec.md) and https://example.com/a_b.\n${LONG}`;
const NOTE = `# The *first* step\n\n## Plan\nRepo: api\nDone when: ${LONG}.\n` +
  `Check: \`npm test -- --grep "a b"\`\n\n## *Why* so\n${UNTIDY}\n\n## Execution Log\n` +
  `${UNTIDY.replace(/^/gm, "> ")}\n`;

const stepOf = async (text) => (await planAfter([edit(1, () => text)])).steps[0];
const fieldsOf = (step) => [step.repos, step.check, step.problems];

Deno.test("formatting changes neither a note's hash, nor its fields, nor what a reviewer is shown", async () => {
  using w = new Scratch();
  const formatted = [];
  for (
    const format of [
      () => denoFmt(w, "."),
      () => denoFmt(w, ".", "--prose-wrap=never"),
      () => prettier(w, ".", "--write"),
      () => prettier(w, ".", "--write", "--prose-wrap=always"),
    ]
  ) {
    w.write("a.md", NOTE);
    succeeded(await format());
    formatted.push(w.read("a.md"));
  }
  const linted = [
    NOTE.replace("## Plan", "## PLAN").replace("*Why* so", "Why So:"),
    NOTE.replace(/^\* /gm, "+ ").replaceAll("*every*", "_every_").replaceAll("__", "**"),
    NOTE.replace(/^(Repo|Done when|Check):/gm, "\n**$1:**"),
    NOTE.replace(/^(Repo|Done when|Check):/gm, "- $1:"),
    NOTE.replaceAll("docs/design", "old/2024/design").replaceAll(
      "[spec](../a/spec.md)",
      "[[spec]]",
    ),
    NOTE.replaceAll("https://example.com/a_b", "<$&>"),
  ];
  const before = await stepOf(NOTE);
  for (const text of [...formatted, ...linted]) {
    const step = await stepOf(text);
    const now = canonicalText(step.planned);
    assertEquals(
      canonicalText(before.planned).split("\n").filter((line) => !now.includes(line)),
      [],
      now,
    );
    assertEquals([step.hash, fieldsOf(step)], [before.hash, fieldsOf(before)], text);
    const covered = await planAfter([edit(1, () => NOTE), "start executor 1", edit(1, () => text)]);
    assertEquals(covered.steps[0].hash, before.hash, text);
  }
  assertEquals((await stepOf(NOTE.replaceAll("design notes", "outline"))).hash, before.hash);
});

Deno.test("a change of words or code changes the hash", async () => {
  const { hash } = await stepOf(NOTE);
  for (
    const [from, to] of [
      ["*every*", "*one*"],
      ["`rate_limit`", "`ratelimit`"],
      ["2 * 3", "2 + 3"],
      ["src/*.ts", "src/.ts"],
      ["['a',x]", "['a ',x]"],
      ["    b()", "b()"],
      ["    b:", "b:"],
      ["|the design", "|no design"],
      ["example.com", "example.org"],
      ["|ccc|", "|cc|"],
    ]
  ) assertNotEquals((await stepOf(NOTE.replace(from, to))).hash.plan, hash.plan, to);
});

Deno.test("fields are read from joined and wrapped lines", async () => {
  const wide = "x".repeat(46);
  for (
    const [text, check, done = "it works."] of [
      ["Repo: api Done when: it works. Check: `npm test`", "npm test"],
      ["Repo: api Done when: it\nworks. Check:\n`npm test`", "npm test"],
      ["**Repo:** api **Done when:** it works. **Check:** `npm\ntest`", "npm test"],
      ["Some words. Check: npm test Repo: api Files: a.js Done\nwhen: it works.", "npm test"],
      [`Repo: api Done when: it works. Check: ${"x".repeat(40)}\ntest`, `${"x".repeat(40)} test`],
      [`Repo: api Done when: ${wide} Check: make\ntest`, "make test", wide],
      ["Repo: api\nIt is small.\nDone when: it works.\nCheck: make\nThen stop.", "make"],
      ["Repo: api\nDone when: `Check: x` is read", undefined, "`Check: x` is read"],
      ["Repo: api\nDone when: we check: all", undefined, "we check: all"],
    ]
  ) {
    const step = await stepOf(`## Plan\n${text}\n`);
    assertEquals(
      [...fieldsOf(step), statedDoneWhen(step.planned)],
      [["api"], check, [], done],
      text,
    );
    assertEquals(step.noCheck, false);
  }
  for (const none of ["none", "`none`", "None (docs only)", "_none_."]) {
    const step = await stepOf(`## Plan\nCheck: \`make\`\n\n## Plan\nRepo: api Check: ${none}\n`);
    assertEquals([step.check, step.noCheck], [undefined, true], none);
  }
});

Deno.test("only a revision or a new ## Plan reopens a closed plan", async () => {
  const phase = async (...events) =>
    stateOf(await planAfter([ALL_APPROVED, "close", ...events])).phase;
  assertEquals(await phase(edit(1, (text) => text.replace("works", "runs"))), "done");
  assertEquals(await phase(edit(2, (text) => text.replace("api", "gone"))), "done");
  assertEquals(await phase(edit("plan", (text) => text.replace("Fewer", "No"))), "done");
  assertEquals(await phase("replan 1"), "active");
  assertEquals(await phase("revise"), "draft");
});

Deno.test("every note that vaultgate writes passes both formatters", async () => {
  using w = await workspace({ repos: ["."] });
  w.s = await w.session();
  const cli = async (...args) => succeeded(await w.cli(args));
  const steps = ["--step", `A *b*::${LONG}`, "--step", "two::it works", "--check", "2=none"];
  await cli("plan:new", "shop/limits", "--title", "A *fine* plan", "--goal", UNTIDY, ...steps);
  const [master, first, second] = ["00-master-plan", "step-01-a-b", "step-02-two"]
    .map((name) => `${w.vault}/shop/plans/limits/${name}.md`);
  w.p = { id: "shop/limits" };
  await play(w.s, review(master, `PLAN APPROVED\n${UNTIDY}`), dispatch("executor", first, UNTIDY));
  await play(w.s, review(first, `CHANGES REQUESTED\n${UNTIDY}\n\`\`\`js\nopen(`));
  await assertFormatted(w, "vault");
  await cli("plan:revise", "--reason", UNTIDY, "--step", "1", "--step", `2::${LONG}`);
  await play(w.s, review(master), execute(first, write(w.path("a.js"), "1\n")), review(first));
  await cli("plan:override", "skip", "--step", "2", "--reason", UNTIDY);
  await cli("plan:close", "shop/limits", "--summary", UNTIDY);
  const env = { CLAUDE_CODE_SESSION_ID: w.s.session };
  for (const type of ["decision", "mistake", "session"]) {
    const flags = ["--description", `It's "${LONG}"`, "--tag", LONG.replace(/\W/g, "")];
    succeeded(await w.cli(["memory:add", `The "${LONG}"`, UNTIDY, type, ...flags], { env }));
  }
  await cli("wiki:add", "Token bucket", UNTIDY, "--alias", LONG);
  await cli("wiki:add", "Leaky *bucket*", `Like a token bucket. ${LONG}`);
  await cli("wiki:add", "Token bucket", UNTIDY);
  await cli("decision:new", "work", "Use *Redis*");
  for (const task of ["Short", LONG, "Last"]) await cli("task:add", task);
  await assertFormatted(w, "vault");
  for (const task of ["Short", "every", "Last"]) await cli("task:done", task);
  await assertFormatted(w, "vault");
  assertStringIncludes(w.read(second), "Check: none");
  assertStringIncludes((await cli("memory:show", "decision")).stdout, UNTIDY);
});

Deno.test("a plan that is formatted halfway carries on, and stays closed whatever is edited", async () => {
  using w = await workspace({ repos: ["."] });
  w.p = w.plan({ a: "work", b: "work" });
  w.s = await w.session();
  const [first, second] = w.p.steps;
  for (const step of w.p.steps) {
    w.write(step, `## Plan\nRepo: work\nDone when: ${LONG}\n\n${UNTIDY}\n`);
  }
  await play(w.s, review(w.p.master), dispatch("executor", first, UNTIDY), review(first));
  await play(w.s, execute(second));
  succeeded(await denoFmt(w, "vault"));
  assertEquals(await w.states(w.p), ["active", "approved", "in-review"]);
  assert(!(await promptOfReview(w, second)).includes("rewritten"));
  succeeded(await denoFmt(w, "vault", "--check"));
  succeeded(await close(w));
  const isListed = async () => (await w.session()).started.context.includes("- shop/limits");
  w.edit(first, (text) => text.replace("customer", "client"));
  w.edit(w.p.master, (text) => text.replace(/.*step-02.*\n/, "$&| [[step-03-later]] | work | |\n"));
  assertEquals([await isListed(), (await w.status(w.p)).state], [false, "done"]);
  w.edit(second, (text) => `${text}\n## Plan\n\nDone when: it is fast.\n`);
  assertEquals(await isListed(), true);
});

Deno.test("--check gives a step its check, which a revision keeps unless it gives another", async () => {
  using w = await workspace();
  const steps = ["--step", "schema:api:it works", "--step", "queue:worker"];
  const made = (...checks) =>
    w.cli(["plan:new", "a/b", ...steps, ...checks.flatMap((each) => ["--check", each])]);
  failed(await made("third=make"), 2, "The steps are step-01-schema, step-02-queue");
  failed(await made("make test"), 2, "STEP=COMMAND");
  failed(await made("1=a", "schema=b"), 2, "has one already");
  const commands = ["A=1 npm test -- --grep 'Repo: *x*'", "test `id -u` = 0"];
  succeeded(await made(`schema=${commands[0]}`, `02=${commands[1]}`));
  const checks = async () =>
    (await loadPlan(w.open(), "a/b")).steps.map((step) => step.noCheck || step.check);
  assertEquals(await checks(), commands);
  const revise = async (...args) =>
    succeeded(await w.cli(["plan:revise", "--reason", "R", ...args]));
  await revise("--step", "schema:web:it is fast", "--step", "queue");
  assertEquals(await checks(), commands);
  await revise("--check", "1=none", "--check", "step-02-queue=make");
  await revise("--step", "schema:api", "--step", "queue");
  assertEquals(await checks(), [true, "make"]);
});

Deno.test("an install in a repo passes the formatters", async () => {
  using w = await workspace({ repos: ["."] });
  succeeded(await denoFmt(w, ".", "--check"));
  succeeded(await prettier(w, ".", "--check"));
});
