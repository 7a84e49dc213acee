// An approval means that the reviewer was shown, or then read, every changed line of source.
import {
  assert,
  assertEquals,
  assertMatch,
  assertNotMatch,
  assertStringIncludes,
} from "@std/assert";
import { bash, dispatch, write } from "../../lib/install/simulation/script.ts";
import { firstPacket, partsIn, planned, read, receipts } from "../support/coverage.ts";
import { putVaultInRepo } from "../support/formatters.ts";
import { hosted, ship } from "../support/shipping.ts";
import {
  close,
  execute,
  failed,
  launch,
  play,
  promptOfReview,
  review,
  succeeded,
  underway,
} from "../support/workspace.ts";

const lines = (length, name) =>
  Array.from({ length }, (_, at) => `const ${name}${at} = ${at};\n`).join("");
const lastTold = (w) => w.s.transcript.told.at(-1).text;

/** A step whose diff is past the budget, with a reviewer at work on it. */
async function pastTheBudget() {
  const w = await underway({ schema: "api" });
  const files = {
    "a_test.js": lines(1500, "t"),
    "huge.js": lines(4000, "h"),
    "src.js": lines(1500, "s"),
  };
  const moves = Object.entries(files).map(([name, text]) => write(w.path(`api/${name}`), text));
  await play(w.s, execute(w.p.steps[0], ...moves));
  const agent = await launch(w.s, "reviewer", w.p.steps[0]);
  const prompt = w.s.transcript.told.findLast(({ text }) => text.includes("Review packet")).text;
  const answer = (text) => w.s.fire("SubagentStop", { ...agent, last_assistant_message: text });
  return Object.assign(w, { agent, prompt, answer });
}

Deno.test("eight files with a stub are all in the prompt, with the step and the report", async () => {
  using w = await underway({ schema: "api" });
  const names = [..."abcdefgh"];
  const moves = names.map((name) => write(w.path(`api/${name}.js`), lines(250, name)));
  const stub = bash("echo '// TODO: enforce it' >> api/h.js");
  await play(w.s, dispatch("executor", w.p.steps[0], ...moves, stub, "I added eight modules."));
  const prompt = await promptOfReview(w, w.p.steps[0]);
  for (const name of names) assertStringIncludes(prompt, `+const ${name}249 = 249;`);
  assertStringIncludes(prompt, "- api:h.js adds a TODO or a stub: +// TODO: enforce it");
  assertMatch(prompt, /> Done when: it works\.[^]*own account:\n> I added eight modules\./);
  assertEquals(await w.states(w.p), ["active", "approved"]);
});

Deno.test("agents get the step, the goal and the request, and no formatter comments", async () => {
  using w = await hosted(["api"]);
  await putVaultInRepo(w);
  w.s = await w.session();
  await w.s.prompt("Please limit *all* calls.");
  await play(
    w.s,
    bash(
      'vaultgate plan:new shop/limits --goal "Fewer  *calls*." --step "one:api:_every_ *call* counts"',
    ),
  );
  const [master, step] = ["00-master-plan", "step-01-one"].map((name) =>
    `${w.vault}/shop/plans/limits/${name}.md`
  );
  await play(w.s, review(master), execute(step), review(step), review(master, "APPROVED"));
  assertStringIncludes(w.read(step), "-ignore-");
  const told = (who) =>
    w.s.transcript.told.filter((each) => each.who === who).map(({ text }) => text).join("\n");
  assertMatch(
    told("executor"),
    /_every_ \*call\* counts[^]*Fewer {2}\*calls\*[^]*Please limit \*all\* calls/,
  );
  assertNotMatch(told("executor") + told("reviewer"), /<!--/);
});

Deno.test("past the budget, source comes first, and an approval waits until the rest is read", async () => {
  using w = await pastTheBudget();
  assertStringIncludes(w.prompt, "+const s1499 = 1499;");
  assertNotMatch(w.prompt, /const [ht]\d/);
  const [first, ...rest] = partsIn(w.prompt);
  assertEquals(partsIn((await w.answer("APPROVED")).refuse), [first, ...rest]);

  for (
    const move of [
      read(first, { limit: 100 }),
      bash(`cat ${first}`),
      ...rest.map((path) => read(path)),
    ]
  ) {
    await w.s.call(move, w.agent);
  }
  await w.s.call(read(first));
  assertStringIncludes((await w.answer("APPROVED")).refuse, `${first} (from line 101)`);
  await w.s.call(read(first, { offset: 101 }), w.agent);
  assertEquals((await w.answer("APPROVED")).refuse, undefined);

  assertMatch(
    [first, ...rest].map((path) => w.read(path)).join(""),
    /h0 = [^]*h3999 = [^]*t1499 = /,
  );
  const { round, files } = receipts(w).at(-1);
  assertEquals([round, files.length, files.filter(({ omitted }) => omitted)], [1, 3, []]);
  succeeded(await close(w));
});

Deno.test("reading the full diff counts as reading its parts", async () => {
  using w = await pastTheBudget();
  const [, full] = /^The full diff is (.*)$/m.exec(w.prompt);
  for (const offset of [1, 2001, 4001]) await w.s.call(read(full, { offset }), w.agent);
  assertEquals((await w.answer("APPROVED")).refuse, undefined);
  succeeded(await close(w));
});

Deno.test("a reviewer that never reads approves nothing and costs no round, and a rejection needs no reading", async () => {
  using w = await pastTheBudget();
  await w.s.run(Array(4).fill("APPROVED"), w.agent);
  const [step] = (await w.status(w.p)).steps;
  assertEquals([step.state, step.rounds], ["in-review", 0]);
  failed(await close(w), 2, "step-01-schema");
  await play(w.s, review(w.p.steps[0], ...Array(4).fill("APPROVED")));
  assertStringIncludes(lastTold(w), "it approved without reading the whole diff");
  await play(w.s, review(w.p.steps[0], "CHANGES REQUESTED\nSplit it."));
  assertEquals(await w.states(w.p), ["active", "changes-requested"]);
});

Deno.test("only lockfiles, binaries and what the base marks as generated go unread, and the pull request names them", async () => {
  using w = await hosted(["api"]);
  w.write("api/.gitattributes", "gen/** linguist-generated\n");
  w.write("api/a_test.js", 'it("works", () => {});\n');
  await w.commit("api");
  await w.git("api", "push", "-q", "origin", "main");
  await planned(w, ["one:api"]);
  const files = {
    ".gitattributes": "gen/** linguist-generated\nhid.js linguist-generated\nbin.js -diff\n",
    "gen/api.js": "made by a tool\n",
    "package-lock.json": "locked\n",
    "logo.png": "a\0b",
    "hid.js": "hidden by a mark\n",
    "bin.js": "hidden as binary\n",
    "dist/auth-lock.json": "// @generated\nhidden by a name\n",
    "lfs.js": "version https://git-lfs.example\nhidden by a header\n",
    "a_test.js": 'it.skip("works", () => {});\n',
  };
  const prompt = await firstPacket(
    w,
    ...Object.entries(files).map(([name, text]) => write(w.path(`api/${name}`), text)),
  );
  assertEquals(prompt.match(/^\+hidden/gm).length, 4);
  assertNotMatch(prompt, /made by a tool|\+locked/);
  assertStringIncludes(prompt, "- api:a_test.js skips a test");
  const [{ body }] = succeeded(await ship(w, "--dry-run", "--json")).json.repos;
  assertMatch(body, /## Worth a look\n\n- `a_test.js` skips a test/);
  assert(
    body.endsWith(
      "## Not read by a reviewer\n\n- `gen/api.js`\n- `logo.png`\n- `package-lock.json`\n\n</details>",
    ),
    body,
  );
});

Deno.test("a conflict marker in a lockfile withholds the approval", async () => {
  using w = await underway({ schema: "api" });
  const [step] = w.p.steps;
  const lock = (text) => execute(step, write(w.path("api/yarn.lock"), text));
  await play(w.s, lock("<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main\n"), review(step));
  assertMatch(w.read(step), /have conflict markers.*api:yarn\.lock/);
  failed(await w.cli(["plan:check", w.p.id]), 2, "changes-requested");
  await play(w.s, lock("a\nb\n"), review(step));
  assertMatch(w.read(step).split("Verdict:").at(-1), /^ \*\*approved/i);
});

const ONE_STEP = {
  "saw all that ships": [() => {}, 0],
  "was not shown the branch's earlier commit": [async (w) => {
    w.write("api/early.js", "early\n");
    await w.commit("api");
  }, 2],

  "did not run the repo's default check": [
    (w) => w.configure({ checks: { api: "false" } }),
    2,
    "Check: none\n",
  ],
};

for (const [name, [prepare, code, field = ""]] of Object.entries(ONE_STEP)) {
  Deno.test(`a one-step plan ${code ? "needs a" : "needs no"} final review if its reviewer ${name}`, async () => {
    using w = await hosted(["api"]);
    await prepare(w);
    await planned(w, ["one:api"]);
    w.write(w.p.steps[0], `## Plan\nRepo: api\nDone when: it works.\n${field}`);
    assertStringIncludes(
      await firstPacket(w, bash("echo ours >> api/a.js")),
      "whether it meets the goal",
    );
    const result = await ship(w);
    assertEquals(
      [result.code, /no approving final review/.test(result.stderr)],
      [code, code === 2],
      result.stderr,
    );
  });
}

Deno.test("a line that was uncommitted before a one-step plan, and that its reviewer was not shown, does not ship", async () => {
  using w = await hosted(["api"]);
  w.write("api/a.js", "mine\n");
  w.edit("api/shared.js", (text) => `mine\n${text}`);
  await planned(w, ["one:api"]);
  await firstPacket(w, bash("echo ours >> api/a.js; echo ours >> api/shared.js"));
  await play(w.s, review(w.p.master, "APPROVED"));
  succeeded(await ship(w));
  const diff = await w.git("api", "diff", "main..origin/shop/limits");
  assertEquals(diff.match(/^\+\w+/gm), ["+ours"]);
});
