import {
  assert,
  assertEquals,
  assertMatch,
  assertNotMatch,
  assertStringIncludes,
} from "@std/assert";
import { checkoutsOf } from "../../lib/evidence/checkouts/checkouts.ts";
import { outputsOf } from "../../lib/evidence/checkouts/outputs.ts";
import { snapshotCheckouts } from "../../lib/evidence/checkouts/snapshots.ts";
import { describeCheckEvidence } from "../../lib/evidence/checks/evidence.ts";
import { judgeChecks } from "../../lib/evidence/checks/judgement.ts";
import { readCheckRuns } from "../../lib/evidence/checks/results.ts";
import { bash, dispatch, write } from "../../lib/install/simulation/script.ts";
import { readHistory } from "../../lib/plans/store/histories.ts";
import { loadPlan } from "../../lib/plans/store/load.ts";
import { appears, check, checked, waitFor } from "../support/checks.ts";
import {
  close,
  execute,
  failed,
  launch,
  PATH,
  play,
  promptOfReview,
  review,
  succeeded,
} from "../support/workspace.ts";

const APPROVED = ["active", "approved"];
const WITHHELD = ["active", "changes-requested"];

Deno.test("the result is recorded however the output is piped, and goes in the receipt", async () => {
  using w = await checked("sh t.sh");
  await play(w.s, execute(w.step, w.script("exit 3"), check(" | tail -1")), review(w.step));
  assertEquals([await w.states(w.p), w.returns()], [WITHHELD, 1]);
  await play(w.s, execute(w.step, w.script("seq 99999"), check(" 2>&1 | head -1")), review(w.step));
  assertEquals([await w.states(w.p), w.returns()], [APPROVED, 1]);
  assertEquals(
    (await readHistory(w.open(), w.p.id)).reviews.flatMap(({ checks }) => checks ?? []),
    ["failed", "passed"].map((result) => ({ repo: "api", command: "sh t.sh", result })),
  );
});

Deno.test("it prints a tail and the log, and the command gets the caller's environment", async () => {
  using w = await checked("sh t.sh");
  w.write(
    "api/t.sh",
    'seq 500; echo "$MINE $LD_LIBRARY_PATH [$VAULTGATE_WORKSPACE]" >&2; exit 3\n',
  );
  const options = { env: { MINE: "mine", LD_LIBRARY_PATH: "/nowhere" } };
  const result = await w.cli(["check", "--step", "1"], options);
  failed(result, 2, "500\nmine /nowhere []\n\n`sh t.sh` in api: FAILED with exit code 3.");
  assert(result.stdout.split("\n").length < 40);
  const { passed, checks: [{ log, code, repos }] } = (await w.task(["check:run", "--json"])).json;
  assertEquals([passed, code, repos], [false, 3, ["api"]]);
  assertMatch(w.read(log), /^1\n2\n/);
  failed(await w.cli(["check", "--step", "9"]), 1, "Cannot tell which step");
});

Deno.test("a step in two repos must pass in both", async () => {
  using w = await checked("sh t.sh", { both: "api, web" });
  await play(
    w.s,
    execute(w.step, w.script("true"), w.script("false", "web"), bash("cd api && sh t.sh")),
  );
  assertMatch(
    await promptOfReview(w, w.step),
    /never seen to pass on this code, in web.\nRun `vaultgate check/,
  );
  assertEquals(await w.states(w.p), WITHHELD);
  await play(w.s, execute(w.step, w.script("true", "web"), check()), review(w.step));
  assertEquals(await w.states(w.p), APPROVED);
});

Deno.test("the last run in a repo decides, and the packet lists each with its line", async () => {
  using w = await checked("sh t.sh");
  const inPackage = bash("cd api/pkg && SKIP=1 vaultgate check");
  await play(w.s, execute(w.step, w.script('test "$SKIP"', "api/pkg"), check(), inPackage));
  assertStringIncludes(
    await promptOfReview(w, w.step),
    "- `sh t.sh` in api, by `vaultgate check`: FAILED\n" +
      "- `sh t.sh` in api/pkg, by `cd api/pkg && SKIP=… vaultgate check`: passed",
  );
  assertEquals([await w.states(w.p), w.returns()], [APPROVED, 0]);
  failed(
    await w.cli(["check", "--step", "1"]),
    2,
    `It passed in ${w.path("api/pkg")}, so call this again`,
  );
});

Deno.test("a check that opens with cd runs once, from the workspace or else the repo", async () => {
  for (const [dir, folder] of [["web", "web"], ["pkg", "web/pkg"], [".", "."]]) {
    using w = await checked(`cd ${dir} && pwd >> $HOME/runs`, { both: "api, web" });
    await play(w.s, execute(w.step, w.script("", "web/pkg"), check()), review(w.step));
    assertEquals([w.read(`${w.home}/runs`), await w.states(w.p)], [
      `${w.path(folder)}\n`,
      APPROVED,
    ]);
  }
});

Deno.test("work in a worktree is checked there", async () => {
  for (const command of ["sh t.sh", "cd api && sh t.sh"]) {
    using w = await checked(command);
    const branch = bash("git -C api worktree add -q ../side");
    await play(w.s, execute(w.step, branch, w.script("true", "side"), check()));
    assertStringIncludes(await promptOfReview(w, w.step), "seen to pass on this code, in side.");
    assertEquals(await w.states(w.p), APPROVED);
  }
});

Deno.test("a run by the reviewer counts, though the check rewrites a tracked file", async () => {
  using w = await checked("sh t.sh");
  await play(
    w.s,
    execute(w.step, w.script("echo $$ > index.js")),
    review(w.step, check(), "APPROVED"),
  );
  assertEquals(await w.states(w.p), APPROVED);
});

Deno.test("a default runs at the top without a prompt, and a step may replace it or opt out", async () => {
  using w = await checked(undefined, { a: "api", b: "api", c: "api" });
  w.configure({ checks: { api: "sh t.sh" } });
  const [a, b, c] = w.p.steps;
  w.edit(b, (text) => `${text}Check: none\n`);
  w.edit(c, (text) => `${text}Check: \`true\`\n`);
  await play(
    w.s,
    execute(a, w.script("false"), w.script("true", "api/ui"), bash("cd api/ui && sh t.sh")),
    review(a),
  );
  assertEquals((await w.states(w.p))[1], "changes-requested");
  await play(w.s, execute(a, w.script("true"), bash("cd api/ui && vaultgate check")), review(a));
  assertEquals(w.s.transcript.asked, []);
  await play(w.s, execute(b, w.script("false")));
  assertStringIncludes(succeeded(await w.cli(["check"])).stdout, "Check: none");
  assertStringIncludes(await promptOfReview(w, b), "opts out of checks");
  await play(w.s, execute(c, check()), review(c));
  assertEquals(await w.states(w.p), ["active", "approved", "approved", "approved"]);
});

Deno.test("a default that was seen to fail on the base withholds nothing, and a step's own does", async () => {
  for (const [own, states] of [[undefined, APPROVED], ["sh t.sh", WITHHELD]]) {
    using w = await checked(own);
    w.configure({ checks: { api: "sh t.sh" } });
    await play(w.s, execute(w.step, check(), w.script("false"), check()));
    const prompt = await promptOfReview(w, w.step);
    assertEquals([await w.states(w.p), /already failed before/.test(prompt)], [states, !own]);
  }
});

Deno.test("with no step under way, each repo has its default or else its steps' checks", async () => {
  using w = await checked("echo own", { a: "api, web", b: "worker" });
  w.configure({ checks: { api: "echo default" } });
  const evidence = async () => {
    const [open, plan] = [w.open(), await loadPlan(w.open(), w.p.id)];
    const trees = await snapshotCheckouts(open, checkoutsOf(open, plan.ledger));
    const scope = { workspace: open, plan, trees };
    return { ...await judgeChecks(scope), lines: await describeCheckEvidence(scope) };
  };
  assertEquals((await evidence()).objections.length, 2);
  const { checks } = succeeded(await w.cli(["check", "--json"])).json;
  assertEquals(checks.map(({ repos, tail }) => `${repos} ${tail}`), ["api default", "web own"]);
  const { objections, lines } = await evidence();
  assertEquals(objections, []);
  assert(lines.includes("No check is set for worker."));
});

Deno.test("a formatter's pass holds for the code that it leaves", async () => {
  using w = await checked("sed -i s/ugly/neat/ a.js");
  await play(w.s, execute(w.step, bash("echo ugly > api/a.js"), check()));
  assertMatch(await promptOfReview(w, w.step), /api:a.js \(added[^]*\+neat/);
  assertEquals(w.returns(), 0);
  succeeded(await close(w));
});

Deno.test("what a check creates is no change until it is tracked, or an edit tool writes it", async () => {
  using w = await checked("sh t.sh");
  const script = w.script(
    "mkdir -p out; for f in a b c; do test -e out/$f || echo 1 > out/$f; done",
  );
  await play(
    w.s,
    execute(
      w.step,
      script,
      check(),
      write(w.path("api/out/a"), "2\n"),
      bash("git -C api add out/b"),
      check(),
    ),
  );
  const prompt = await promptOfReview(w, w.step, bash("echo 3 > api/out/c"), "APPROVED");
  assertMatch(prompt, /never ship: api:out\/c\.\n[^]*- api:out\/a \(added.*\n- api:out\/b \(added/);
  assertNotMatch(prompt, /out\/c \(added/);
  assertEquals(outputsOf(w.open(), w.path("api")), ["out/c"]);
  succeeded(await close(w));
});

Deno.test("a check outlives its caller, and the next call waits for it", async () => {
  using w = await checked("sh t.sh");
  w.write("api/t.sh", `echo ran >> $HOME/runs; ${waitFor("$HOME/go")}\n`);
  const start = () =>
    new Deno.Command(w.launcher, {
      args: ["check"],
      cwd: w.root,
      clearEnv: true,
      env: { PATH, HOME: w.home },
      stdout: "null",
      stderr: "piped",
    }).spawn();
  const first = start();
  await appears(w, `${w.home}/runs`);
  first.kill("SIGKILL");
  await Promise.all([first.status, first.stderr.cancel()]);
  const second = start();
  const reader = second.stderr.pipeThrough(new TextDecoderStream()).getReader();
  assertStringIncludes((await reader.read()).value, "already running");
  w.write(`${w.home}/go`, "");
  assertEquals([(await second.status).code, w.read(`${w.home}/runs`)], [0, "ran\n"]);
  await reader.cancel();
});

Deno.test("what is written while a check runs is neither its output nor passed by it", async () => {
  using w = await checked("sh t.sh");
  w.write(
    "api/t.sh",
    `test ! -e bad.js || exit 1; touch $HOME/began; ${waitFor("$HOME/go")}; touch report\n`,
  );
  const agent = await launch(w.s, "executor", w.step);
  const running = w.s.call(check(), agent);
  await appears(w, `${w.home}/began`);
  await w.s.call(write(w.path("api/bad.js"), ""), agent);
  await w.s.call(bash("touch api/shell.js"), agent);
  w.write(`${w.home}/go`, "");
  assertStringIncludes((await running).result, "FAILED");
  assertEquals(outputsOf(w.open(), w.path("api")), ["report"]);
});

Deno.test("in a folder that is no repo, an edit tool's write outdates the check", async () => {
  using w = await checked("sh t.sh", { schema: "work" }, { repos: [] });
  await play(
    w.s,
    dispatch(
      "executor",
      w.step,
      w.script("true", "."),
      check(),
      w.script("true # more", "."),
      "Done.",
      check(),
      "Ran it.",
    ),
    review(w.step),
  );
  assertEquals([await w.states(w.p), w.returns()], [APPROVED, 1]);
});

Deno.test("Ctrl-C ends the check, and records nothing", async () => {
  using w = await checked("sh t.sh");
  w.write(
    "api/t.sh",
    `trap 'touch $HOME/ended; exit 1' TERM; touch $HOME/began; ${waitFor("$HOME/go")}\n`,
  );
  const options = { args: ["check"], cwd: w.root, clearEnv: true, env: { PATH, HOME: w.home } };
  const child = new Deno.Command(w.launcher, options).spawn();
  await appears(w, `${w.home}/began`);
  child.kill("SIGINT");
  assertEquals((await child.status).code, 130);
  await appears(w, `${w.home}/ended`);
  assertEquals(readCheckRuns(w.open(), "api"), []);
});

Deno.test("in one repo that holds the vault, only the check's own files are its output", async () => {
  using w = await checked("sh t.sh", { schema: "work" }, { repos: ["."] });
  await play(w.s, execute(w.step, w.script("echo $$ | tee report vault/note.md", "."), check()));
  await play(w.s, review(w.step, check(), "APPROVED"));
  assertEquals([outputsOf(w.open(), w.root), w.returns()], [["report"], 0]);
  succeeded(await close(w));
});
