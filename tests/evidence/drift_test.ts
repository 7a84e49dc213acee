import { assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import { bash, dispatch, write } from "../../lib/install/simulation/script.ts";
import {
  close,
  execute,
  failed,
  launch,
  play,
  promptOfReview,
  refused,
  review,
  succeeded,
  underway,
} from "../support/workspace.ts";

const LONG = Array.from({ length: 40 }, (_, at) => `line ${at}\n`).join("");

async function approved() {
  const w = await underway({ schema: "api" });
  await play(w.s, execute(w.p.steps[0], write(w.path("api/a.js"), "a\n")), review(w.p.steps[0]));
  return w;
}

/** Gives the repo an origin, and a teammate's clone of it outside the workspace. */
async function withUpstream(w, repo) {
  w.write(`${repo}/shared.js`, LONG);
  await w.commit(repo);
  await w.git(".", "clone", "-q", "--bare", repo, "../origin.git");
  await w.git(repo, "remote", "add", "origin", `${w.base}/origin.git`);
  await w.git(".", "clone", "-q", "../origin.git", "../theirs");
  return async (change) => {
    change();
    await w.commit("../theirs");
    await w.git("../theirs", "push", "-q");
  };
}

const accept = (w) => w.cli(["plan:override", "accept", "--reason", "I made that change."]);

Deno.test("code changed after the last approval stops the close until it is reviewed", async () => {
  using w = await approved();
  await play(w.s, bash("echo late >> api/a.js"));
  failed(await close(w), 2, "Code changed after the last approval: api:a.js.");
  failed(await w.cli(["plan:check"]), 2, "api:a.js");
  refused(await w.s.fire("Stop"), "api:a.js. Dispatch the reviewer");
  await w.s.prompt("What is left?");
  assertStringIncludes(
    (await w.s.fire("Stop")).notice,
    "Code changed after the last approval: api:a.js.",
  );
  assertStringIncludes(await promptOfReview(w, w.p.steps[0]), "+late");
  succeeded(await close(w));
});

Deno.test("the person can accept drift, and that covers no later change", async () => {
  using w = await approved();
  failed(await accept(w), 2, "Nothing to accept");
  refused(await w.s.call(review(w.p.steps[0])), "already approved");
  w.write("api/mine.js", "by hand\n");
  succeeded(await accept(w));
  w.write("api/more.js", "by hand\n");
  failed(await close(w), 2, "approval: api:more.js.");
  Deno.removeSync(w.path("api/more.js"));
  succeeded(await close(w));
});

Deno.test("an edit made while the reviewer reads is not covered by its approval", async () => {
  using w = await underway({ schema: "api" });
  await play(
    w.s,
    execute(w.p.steps[0]),
    review(w.p.steps[0], bash("echo fixed >> api/index.js"), "APPROVED"),
  );
  failed(await close(w), 2, "api:index.js");
});

for (const how of ["--rebase", "--no-rebase"]) {
  Deno.test(`commits pulled with ${how} are neither in the packet nor drift`, async () => {
    using w = await underway({ one: "api", two: "api" });
    const push = await withUpstream(w, "api");
    await play(
      w.s,
      execute(w.p.steps[0], write(w.path("api/shared.js"), LONG.replace("line 1\n", "ours\n"))),
      review(w.p.steps[0]),
    );
    await w.commit("api");
    await push(() => {
      w.edit("../theirs/shared.js", (text) => text.replace("line 20\n", "theirs\n"));
      w.write("../theirs/pulled.js", "theirs\n");
    });
    await w.git("api", "pull", "-q", how, "origin", "main");
    await play(
      w.s,
      execute(
        w.p.steps[1],
        bash("sed -i.bak 's/line 38/second/' api/shared.js && rm api/shared.js.bak"),
      ),
    );
    const prompt = await promptOfReview(w, w.p.steps[1]);
    assertMatch(prompt, /Changed files \(1\):\n- api:shared.js \(modified, \+1 -1\)/);
    assertNotMatch(prompt, /theirs|pulled.js/);
    await w.commit("api");
    await push(() => w.write("../theirs/later.js", "theirs\n"));
    await w.git("api", "pull", "-q", how, "origin", "main");
    succeeded(await close(w));
  });
}

Deno.test("pushing a commit does not make it upstream's", async () => {
  using w = await underway({ schema: "api" });
  await withUpstream(w, "api");
  await play(w.s, execute(w.p.steps[0]), review(w.p.steps[0]));
  w.write("api/late.js", "late\n");
  await w.commit("api");
  await w.git("api", "push", "-q", "origin", "main");
  failed(await close(w), 2, "api:late.js");
});

Deno.test("a branch switch counts by what it does to the code", async () => {
  using w = await underway({ one: "api", two: "api" });
  await play(w.s, execute(w.p.steps[0], write(w.path("api/a.js"), "a\n")), review(w.p.steps[0]));
  await w.git("api", "switch", "-qc", "feature");
  await w.commit("api");
  await play(w.s, execute(w.p.steps[1], write(w.path("api/b.js"), "b\n")));
  assertStringIncludes(await promptOfReview(w, w.p.steps[1]), "Changed files (1):\n- api:b.js");
  await w.commit("api");
  await w.git("api", "switch", "-q", "main");
  failed(await close(w), 2, "api:a.js, api:b.js");
  await w.git("api", "merge", "-q", "feature");
  succeeded(await close(w));
});

Deno.test("another session's work on its own plan is no drift", async () => {
  using w = await approved();
  const [other, session] = [w.plan({ fix: "api" }, "shop/other"), await w.session()];
  await play(
    session,
    review(other.master),
    execute(other.steps[0], write(w.path("api/theirs.js"), "theirs\n")),
  );
  succeeded(await w.cli(["plan:check", w.p.id]));
  w.write("api/nobodys.js", "x\n");
  failed(await close(w), 2, "approval: api:nobodys.js.");
});

Deno.test("an executor's shell write into another repo withholds approval until it is undone", async () => {
  using w = await underway();
  const [step] = w.p.steps;
  await play(w.s, execute(step, bash("echo hack >> web/index.js; echo new > web/new.js")));
  assertMatch(
    w.s.transcript.told.map(({ text }) => text).join(),
    /outside the step's repos: web:index.js, web:new.js. The step cannot/,
  );
  await play(w.s, review(step));
  assertEquals(await w.states(w.p), ["active", "changes-requested", "pending"]);
  assertMatch(w.read(step), /evidence does not allow it.*web:index.js/);
  await play(
    w.s,
    execute(step, bash("git -C web checkout -q index.js && rm web/new.js")),
    review(step),
  );
  assertEquals(await w.states(w.p), ["active", "approved", "pending"]);
});

Deno.test("a failed command's write counts, and the person can accept it", async () => {
  using w = await underway({ schema: "api" });
  await play(w.s, execute(w.p.steps[0], bash("rm web/index.js; false")));
  assertStringIncludes(
    succeeded(await w.cli(["plan:diff"])).stdout,
    "outside the step's repos: web:index.js",
  );
  succeeded(await accept(w));
  await play(w.s, review(w.p.steps[0]));
  succeeded(await close(w));
});

Deno.test("the person can edit another repo while an executor works", async () => {
  using w = await underway({ schema: "api" });
  const agent = await launch(w.s, "executor", w.p.steps[0]);
  await w.s.call(bash("echo a > api/a.js"), agent);
  w.write("web/index.js", "the person's edit\n");
  w.write("web/new.js", "the person's file\n");
  await w.s.call(bash("echo b > api/b.js"), agent);
  Deno.removeSync(w.path("worker/index.js"));
  await w.s.run(["Done."], agent);
  assertNotMatch(await promptOfReview(w, w.p.steps[0]), /web|worker/);
  succeeded(await close(w));
});

Deno.test("a write by a command that runs in the background counts", async () => {
  using w = await underway({ schema: "api" });
  const agent = await launch(w.s, "executor", w.p.steps[0]);
  await w.s.fire("PreToolUse", {
    ...agent,
    tool_name: "Bash",
    tool_use_id: "cut",
    tool_input: { command: "./long.sh", run_in_background: true },
  });
  w.write("web/index.js", "from the command\n");
  await w.s.run(["Done."], agent);
  await play(w.s, dispatch("reviewer", w.p.steps[0], "APPROVED"));
  assertEquals(await w.states(w.p), ["active", "changes-requested"]);
});

Deno.test("another plan's interrupted executor excuses only what it did", async () => {
  using w = await approved();
  const [other, session] = [w.plan({ fix: "api" }, "shop/other"), await w.session()];
  await play(session, review(other.master));
  await session.call(
    write(w.path("api/theirs.js"), "theirs\n"),
    await launch(session, "executor", other.steps[0]),
  );
  await session.prompt("Never mind.");
  w.write("api/late.js", "late\n");
  failed(await close(w), 2, "approval: api:late.js.");
});

Deno.test("undoing what was pulled is a change, and upstream's own merges and code maps are none", async () => {
  using w = await underway({ schema: "api" });
  const push = await withUpstream(w, "api");
  await play(w.s, execute(w.p.steps[0]), review(w.p.steps[0]));
  await w.git("../theirs", "switch", "-qc", "side");
  w.write("../theirs/index.js", "side\n");
  await w.commit("../theirs");
  await w.git("../theirs", "switch", "-q", "main");
  await push(() =>
    ["index.js", "auth_test.js", ".crew/codemap/a.md"].forEach((name) =>
      w.write(`../theirs/${name}`, "main\n")
    )
  );
  await w.git("../theirs", "merge", "-q", "--no-commit", "-s", "ours", "side");
  await push(() => w.write("../theirs/index.js", "resolved\n"));
  await w.git("api", "pull", "-q", "origin", "main");
  succeeded(await w.cli(["plan:check"]));
  w.write("api/index.js", "// empty\n");
  Deno.removeSync(w.path("api/auth_test.js"));
  failed(await close(w), 2, "approval: api:auth_test.js, api:index.js.");
});
