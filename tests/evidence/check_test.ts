import { assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import { locate } from "../../lib/evidence/checks/command.ts";
import { bash, dispatch, write } from "../../lib/install/simulation/script.ts";
import { loadPlan } from "../../lib/plans/store/load.ts";
import {
  close,
  execute,
  play,
  promptOfReview,
  review,
  succeeded,
  underway,
  workspace,
} from "../support/workspace.ts";

const CHECK = "sh test.sh";

async function withCheck(options) {
  const w = await underway({ schema: "api" }, options);
  w.edit(w.p.steps[0], (text) => `${text}Check: \`${CHECK}\`\n`);
  return Object.assign(w, {
    step: w.p.steps[0],
    work: (code = 0) => write(w.path("api/test.sh"), `echo ran >> ${w.base}/runs; exit ${code}\n`),
    check: (rest = "") => bash(`cd api && ${CHECK}${rest}`),
    returns: () =>
      w.s.transcript.told.filter(({ text }) => text.includes("Your report is kept")).length,
  });
}

Deno.test("only a plain cd in front of a line is interpreted", () => {
  for (
    const [line, folder, rest = line] of [
      ["npm test", "/w"],
      [" cd api&&npm test\n", "/w/api", "npm test"],
      ["cd 'my api' && cd \"../b c\" && npm test", "/w/b c", "npm test"],
      ["cd /x && npm test | tail", "/x", "npm test | tail"],
      [
        "cd web && (cd ../api && git status) && sh t.sh",
        "/w/web",
        "(cd ../api && git status) && sh t.sh",
      ],
      ["cd $COPY && npm test", "/w"],
      ["cd ~/other && npm test", "/w"],
      ["cd - && npm test", "/w"],
      ["cd api; npm test", "/w"],
    ]
  ) assertEquals(locate(line, "/w"), { folder, rest }, line);
});

Deno.test("a check that passed on the final code opens the gate, and hooks never run it", async () => {
  using w = await withCheck();
  await play(
    w.s,
    execute(
      w.step,
      w.work(),
      w.check(),
      bash(
        "cd api && git add -A && git -c user.name=t -c user.email=t@example.invalid commit -qm Work",
      ),
    ),
  );
  assertStringIncludes(
    await promptOfReview(w, w.step),
    "The check `sh test.sh` was seen to pass on this code, in api.",
  );
  assertEquals([await w.states(w.p), w.returns(), w.read(`${w.base}/runs`)], [
    ["active", "approved"],
    0,
    "ran\n",
  ]);
});

const DODGES = {
  "was only claimed": [(w) => [w.work()], "was never seen to pass"],
  "had its failure hidden": [(w) => [w.work(1), w.check(" || true")], "was never seen to pass"],
  "failed": [(w) => [w.work(1), w.check()], "FAILED"],
  "passed and then failed": [(w) => [w.work(), w.check(), w.work(1), w.check()], "FAILED"],
  "came before the last edit": [
    (w) => [w.work(), w.check(), bash("echo late >> api/index.js")],
    "the code was changed after that",
  ],
  "ran in another repo, after a cd in a subshell": [
    (w) => [
      w.work(1),
      () => (w.write("web/test.sh", ""), bash(`cd web && (cd ../api && git status) && ${CHECK}`)),
      () => (Deno.removeSync(w.path("web/test.sh")), bash("true")),
    ],
    "was never seen to pass",
  ],
  "failed, and passed only after an export": [
    (w) => [
      write(w.path("api/test.sh"), 'test -n "$SKIP"\n'),
      w.check(),
      bash(`export SKIP=1; cd api && ${CHECK}`),
    ],
    "FAILED when it last ran, in api.",
  ],
  "passed in a checkout that the work is not in": [
    (
      w,
    ) => [
      w.work(),
      bash("git -C api worktree add -q ../side"),
      write(w.path("side/test.sh"), "exit 1\n"),
      w.check(),
    ],
    "was never seen to pass",
  ],
  "ran in another folder": [
    (w) => [w.work(1), bash(`cd ${w.base} && touch test.sh && ${CHECK}`)],
    "was never seen to pass",
  ],
};

for (const [how, [moves, words]] of Object.entries(DODGES)) {
  Deno.test(`APPROVED opens no gate when the check ${how}`, async () => {
    using w = await withCheck();
    await play(
      w.s,
      dispatch("executor", w.step, ...moves(w), "All tests pass.", "They really do."),
    );
    assertEquals(w.returns(), 1);
    assertStringIncludes(await promptOfReview(w, w.step), words);
    assertEquals(await w.states(w.p), ["active", "changes-requested"]);
    assertMatch(
      w.read(w.step),
      new RegExp(`The reviewer approved, but the evidence does not allow it.*${words}`),
    );

    await play(w.s, execute(w.step, w.work(), w.check()), review(w.step));
    assertEquals(await w.states(w.p), ["active", "approved"]);
  });
}

Deno.test("an executor that is sent back can run its check, and a blocked one is let go", async () => {
  using w = await withCheck();
  await play(w.s, dispatch("executor", w.step, "BLOCKED: no database."));
  assertEquals(w.returns(), 0);
  await play(
    w.s,
    dispatch("executor", w.step, w.work(), "Wrote test.sh.", w.check(), "It passes."),
    review(w.step),
  );
  assertEquals(await w.states(w.p), ["active", "approved"]);
  assertMatch(w.read(w.step), /> Wrote test.sh.\n>\n> It passes./);
});

Deno.test("an edit between the report and the review outdates the check", async () => {
  using w = await withCheck();
  await play(
    w.s,
    execute(w.step, w.work(), w.check()),
    bash("echo late >> api/index.js"),
    review(w.step),
  );
  assertEquals(await w.states(w.p), ["active", "changes-requested"]);
  succeeded(await w.cli(["plan:override", "approve", "--step", "1", "--reason", "I ran it."]));
  assertEquals((await w.cli(["plan:check"])).code, 0);
});

Deno.test("a check that the note gains after the report has not been seen", async () => {
  using w = await underway({ schema: "api" });
  await play(w.s, execute(w.p.steps[0], write(w.path("api/a.js"), "a\n")));
  w.edit(w.p.steps[0], (text) => `${text}\n## Plan\nCheck: \`npm test\`\n`);
  assertNotMatch(await promptOfReview(w, w.p.steps[0]), /was seen to pass/);
  assertEquals(await w.states(w.p), ["active", "changes-requested"]);
});

Deno.test("a try in the wrong folder is no failure, once the check has passed", async () => {
  using w = await withCheck();
  await play(w.s, execute(w.step, w.work(), bash(CHECK), w.check()), review(w.step));
  assertEquals(await w.states(w.p), ["active", "approved"]);
});

Deno.test("a line that the orchestrator or the reviewer runs counts too", async () => {
  for (const byReviewer of [false, true]) {
    using w = await withCheck();
    await play(w.s, execute(w.step, w.work(), w.check()), bash("echo late >> api/index.js"));
    await play(
      w.s,
      ...byReviewer ? [review(w.step, w.check(), "APPROVED")] : [w.check(), review(w.step)],
    );
    succeeded(await close(w));
  }
});

Deno.test("a note that is edited after later work was approved needs no new run", async () => {
  using w = await underway({ a: "api", b: "api" });
  const [first, second] = w.p.steps;
  w.edit(first, (text) => `${text}Check: \`true\`\n`);
  await play(
    w.s,
    execute(first, write(w.path("api/a.js"), "a\n"), bash("cd api && true")),
    review(first),
    execute(second, write(w.path("api/b.js"), "b\n")),
    review(second),
  );
  w.edit(first, (text) => text.replace("it works", "it really works"));
  await play(w.s, review(first));
  assertEquals(await w.states(w.p), ["active", "approved", "approved"]);
});

Deno.test("a report that is repeated after a return is filed once", async () => {
  using w = await withCheck();
  const report = "Wrote test.sh.";
  await play(
    w.s,
    dispatch(
      "executor",
      w.step,
      w.work(),
      w.check(" | tail"),
      report,
      bash("vaultgate check"),
      report,
    ),
  );
  assertEquals([w.returns(), w.read(w.step).split(report).length - 1], [1, 1]);
});

Deno.test("the packet names the commands that failed and never passed", async () => {
  using w = await underway({ schema: "api" });
  const [step, flaky] = [w.p.steps[0], bash("cd api && test -e made")];
  await play(
    w.s,
    execute(
      step,
      write(w.path("api/t.sh"), "exit 1\n"),
      bash("cd api && sh t.sh"),
      flaky,
      bash("touch api/made"),
      flaky,
    ),
  );
  const prompt = await promptOfReview(w, step);
  assertMatch(prompt, /No check is set for api.\n.*never later passed:\n- `sh t.sh` in api\n/);
  assertNotMatch(prompt, /test -e/);
});

Deno.test("what a line creates is output, so the reviewer's own run of it changes no code", async () => {
  using w = await withCheck();
  await play(
    w.s,
    execute(w.step, write(w.path("api/test.sh"), "echo $$ > report.xml\n"), w.check()),
  );
  const prompt = await promptOfReview(w, w.step, w.check(" | tail"), "APPROVED");
  assertMatch(prompt, /that a check created.*: api:report.xml\.[^]*Changed files \(1\)/);
  succeeded(await close(w));
});

Deno.test("a pass in the ledger stands on a machine that has no record of the run", async () => {
  using w = await withCheck();
  await play(w.s, execute(w.step, w.work(), w.check()));
  Deno.removeSync(`${w.state}/checks`, { recursive: true });
  await play(w.s, review(w.step));
  assertEquals(await w.states(w.p), ["active", "approved"]);
});

Deno.test("a step with several checks needs them all", async () => {
  using w = await workspace();
  const p = w.plan({ schema: "api" });
  const read = async (text) => {
    w.write(p.steps[0], `## Plan\nRepo: api\n${text}\n`);
    const { check, problems } = (await loadPlan(w.open(), p.id)).steps[0];
    return problems[0] ?? check;
  };
  for (
    const text of [
      "Check: `a b` and `c d`",
      "Check: `a b`\nCheck: `c d`",
      "Checks:\n- `a b`\n- `c d`",
      "Check:\n- a b\n- c d",
      "Check:\n1. a b\n2. c d\n- Done when: it works",
      "- Check:\n  - a b\n  - c d\n- Note: slow",
      "**Check:**\n`a b` and `c d`",
      "Check:\n```sh\na b\nc d\n```",
    ]
  ) {
    assertEquals(await read(text), "a b && c d", text);
  }
  assertEquals(await read("Check:\n- a b\n- npm run test:unit"), "a b && npm run test:unit");
  assertEquals(await read("Check: none"), undefined);
  for (const text of ["Check:", "Check:\nnpm test", "## Check\n"]) {
    assertStringIncludes(await read(text), "gives no command");
  }
  assertEquals(await read("Check: `a b` (in `api`)"), "a b");
  assertStringIncludes(await read("Check: `a b` in api, `c d` in web"), "also names `c d`");
});
