import { assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import { checkFolder } from "../../lib/evidence/check_command.ts";
import { bash, dispatch, write } from "../../lib/install/simulation/script.ts";
import { loadPlan } from "../../lib/plans/store.ts";
import {
  close,
  execute,
  failed,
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
      w.s.transcript.told.filter(({ text }) => text.includes("Run exactly that")).length,
  });
}

Deno.test("a command counts only if a failing check would fail it", () => {
  const counts = [
    "npm test",
    "npm  'test'",
    "npm test 2>&1",
    "npm test > /tmp/log",
    "npm test;",
    "git status; npm test",
    "npm ci && npm test",
    "npm test && git add -A && git commit -m 'a; b | c'",
    "(npm test)",
    "CI=1 npm test",
    "timeout 300 npm test",
    "time npm test",
  ];
  for (const command of counts) {
    assertEquals(checkFolder("npm test", command, "/w/api"), "/w/api", command);
  }
  const hidden = [
    "npm test || true",
    "npm test | tail",
    "npm test 2>&1 | tee log",
    "npm test; echo done",
    "npm test\ntrue",
    "npm test &",
    "true || npm test",
    "! npm test",
    "echo npm test",
    "echo $(npm test)",
    "# npm test",
    "npm test -- one.js",
    "npm tests",
    "exit 0; npm test",
    "npm() { true; }; npm test",
    "if npm test; then true; fi",
    "trap 'exit 0' EXIT; npm test",
    "npm test && sed -i s/a/b/ a.js",
    "npm test && echo x > a.js",
    "cat <<E\nnpm test\nE",
    "npm test && true || true",
    "PATH=/tmp/fake npm test",
    "SKIP=1 npm test",
    "cd ~/other && npm test",
    "cd $COPY && npm test",
    "true || (true; npm test)",
  ];
  for (const command of hidden) {
    assertEquals(checkFolder("npm test", command, "/w/api"), undefined, command);
  }
  assertEquals(checkFolder("npm test", "cd ../web && npm test", "/w/api"), "/w/web");
  assertEquals(checkFolder("make && make test", "make && make test", "/w"), "/w");
  assertEquals(checkFolder("make && make test", "make; make test", "/w"), undefined);
  assertEquals(checkFolder("ls | grep a", "ls | grep a", "/w"), "/w");
  assertEquals(checkFolder("test $(wc -l < a) = 3", "test $(wc -l < a) = 3", "/w"), "/w");
  assertEquals(checkFolder("test $(wc -l < a) = 3", "test $(echo 3) = 3", "/w"), undefined);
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
  "passed only in a subfolder": [
    (
      w,
    ) => [w.work(1), write(w.path("api/ui/test.sh"), ""), w.check(), bash(`cd api/ui && ${CHECK}`)],
    "FAILED when the executor last ran it, in api.",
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

Deno.test("an edit between the report and the review outdates the check, and another's run is none", async () => {
  using w = await withCheck();
  await play(
    w.s,
    execute(w.step, w.work(), w.check()),
    bash("echo late >> api/index.js"),
    w.check(),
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

Deno.test("drift after the last approval needs the check again, and an edited note alone does not", async () => {
  using w = await withCheck();
  await play(
    w.s,
    execute(w.step, w.work(), w.check()),
    review(w.step),
    bash("echo late >> api/index.js"),
  );
  failed(await close(w), 2, "Dispatch the executor");
  await play(w.s, execute(w.step, w.check()), review(w.step));
  succeeded(await w.cli(["plan:check"]));
  await play(w.s, bash("echo 'exit 1' > api/test.sh"), review(w.step));
  failed(await close(w), 2, "step-01-schema (needs-human)");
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
