import { assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import { bash, write } from "../../lib/install/simulation/script.ts";
import {
  approved,
  firstPacket,
  LONG,
  planned,
  receipts,
  withUpstream,
} from "../support/coverage.ts";
import {
  close,
  execute,
  failed,
  launch,
  play,
  promptOfReview,
  refused,
  review,
  run,
  startCommand,
  succeeded,
  underway,
  workspace,
} from "../support/workspace.ts";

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

Deno.test("the person can accept a change, and that covers no later change", async () => {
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
  Deno.test(`commits pulled with ${how} are neither in the packet nor owed`, async () => {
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

Deno.test("pushing a commit to a branch does not make it upstream's", async () => {
  using w = await underway({ schema: "api" });
  await withUpstream(w, "api");
  await play(w.s, execute(w.p.steps[0]), review(w.p.steps[0]));
  w.write("api/late.js", "late\n");
  await w.commit("api");
  await w.git("api", "push", "-q", "origin", "main:feature");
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

Deno.test("another session's work on its own plan is not owed by this one", async () => {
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

Deno.test("a shell write into another repo is named to the reviewer until it is undone, and blamed on nobody", async () => {
  using w = await underway();
  const [step] = w.p.steps;
  await play(w.s, execute(step, bash("echo hack >> web/index.js; echo new > web/new.js")));
  assertStringIncludes(
    await promptOfReview(w, step, "CHANGES REQUESTED\nLeave web alone."),
    "by it or by someone else, outside the step's repos: web:index.js, web:new.js.",
  );
  assertEquals(await w.states(w.p), ["active", "changes-requested", "pending"]);
  await play(w.s, execute(step, bash("git -C web checkout -q index.js && rm web/new.js")));
  assertNotMatch(await promptOfReview(w, step), /web:/);
  assertEquals(await w.states(w.p), ["active", "approved", "pending"]);
});

Deno.test("a failed command's write is named, in the summary too", async () => {
  using w = await underway({ schema: "api" });
  await play(w.s, execute(w.p.steps[0], bash("rm web/index.js; false")));
  assertStringIncludes(
    succeeded(await w.cli(["plan:diff"])).stdout,
    "outside the step's repos: web:index.js",
  );
  await play(w.s, review(w.p.steps[0]));
  assertStringIncludes(succeeded(await close(w)).stdout, "and unreviewed: web:index.js.");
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
  assertNotMatch(await promptOfReview(w, w.p.steps[0]), /the person's/);
  assertEquals(
    w.s.transcript.told.filter(({ who, text }) => who === "executor" && /web:/.test(text)),
    [],
  );
  succeeded(await close(w));
});

Deno.test("a write by a command that runs in the background is named", async () => {
  using w = await underway({ schema: "api" });
  const agent = await launch(w.s, "executor", w.p.steps[0]);
  await startCommand(w.s, agent, { command: "./long.sh", run_in_background: true });
  w.write("web/index.js", "from the command\n");
  await w.s.run(["Done."], agent);
  assertStringIncludes(await promptOfReview(w, w.p.steps[0]), "repos: web:index.js.");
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

Deno.test("code written between plan:new and the plan review is in the first packet", async () => {
  using w = await workspace();
  await planned(w, ["schema:api"]);
  await play(w.s, bash("echo early > api/early.js"));
  assertStringIncludes(await firstPacket(w), "+early");
  const { files } = receipts(w).at(-1);
  assertEquals(files.map(({ repo, path }) => [repo, path]), [["api", "early.js"]]);
  assertEquals(files[0].after, `100644 ${await w.git("api", "hash-object", "early.js")}`);
});

Deno.test("a plan written with an edit tool has its base from that moment", async () => {
  using w = await workspace();
  w.p = w.plan({ schema: "api" });
  const text = w.read(w.p.master);
  Deno.removeSync(w.p.master);
  w.s = await w.session();
  await play(w.s, write(w.p.master, text), bash("echo early > api/early.js"));
  assertStringIncludes(await firstPacket(w), "+early");
});

Deno.test("what the session edited before its plan is a change, and the person's draft is named", async () => {
  using w = await workspace();
  w.write("api/draft.js", "the person's draft\n");
  w.s = await w.session();
  await play(w.s, write(w.path("api/committed.js"), "slipped in\n"));
  await w.git("api", "add", "committed.js");
  await w.git("api", "commit", "-qm", "Early");
  await play(w.s, write(w.path("api/index.js"), "edited first\n"));
  await w.s.fire("SessionEnd");
  w.s = await w.session({ session: w.s.session, source: "resume" });
  await planned(w, ["schema:api"]);
  const prompt = await firstPacket(w);
  assertMatch(
    prompt,
    /before the plan was made, and unreviewed: api:draft.js\.[^]*\+slipped in[^]*\+edited first/,
  );
  assertNotMatch(prompt, /person's draft/);
  assertStringIncludes(succeeded(await close(w)).stdout, "unreviewed: api:draft.js.");
  assertStringIncludes(w.read(w.p.master), "api:draft.js");

  await planned(w, ["more:api"], "shop/next");
  assertStringIncludes(await firstPacket(w), "No file has changed.");
});

Deno.test("a new plan over rejected code has it reviewed", async () => {
  using w = await underway({ schema: "api" });
  await play(
    w.s,
    execute(w.p.steps[0], bash("echo rejected > api/a.js")),
    review(w.p.steps[0], "CHANGES REQUESTED\nNo."),
  );
  w.s = await w.session();
  await planned(w, ["fresh:api"], "shop/fresh");
  assertStringIncludes(await firstPacket(w), "+rejected");
});

Deno.test("a step's approval does not swallow an interrupted executor's work in another repo", async () => {
  using w = await underway({ page: "web" });
  await w.s.call(
    write(w.path("web/half.js"), "half done\n"),
    await launch(w.s, "executor", w.p.steps[0]),
  );
  await w.s.prompt("Do the api first.");
  const first = `${w.p.folder}/step-02-schema.md`;
  await play(
    w.s,
    bash('vaultgate plan:revise --reason Reorder --step "schema:api:it works" --step page'),
    review(w.p.master),
    execute(first),
  );
  const prompt = await promptOfReview(w, first);
  assertMatch(prompt, /left by the interrupted executor on step-01-page.*web:half.js/);
  assertNotMatch(prompt, /half done/);
  await play(w.s, execute(w.p.steps[0]));
  assertStringIncludes(await promptOfReview(w, w.p.steps[0]), "+half done");
  succeeded(await close(w));
});

Deno.test("a skipped step's leftovers stay owed", async () => {
  using w = await underway();
  await play(w.s, execute(w.p.steps[0], write(w.path("api/a.js"), "a\n")));
  succeeded(await w.cli(["plan:override", "skip", "--step", "1", "--reason", "Later."]));
  await play(w.s, execute(w.p.steps[1]), review(w.p.steps[1]));
  failed(await close(w), 2, "api:a.js");
});

Deno.test("one's own work, squash-merged elsewhere and pulled, is not upstream's", async () => {
  using w = await workspace();
  const push = await withUpstream(w, "api");
  await planned(w, ["schema:api"]);
  await play(
    w.s,
    review(w.p.master),
    execute(w.p.steps[0], bash("echo ours >> api/shared.js; echo new > api/new.js")),
  );
  await w.git("api", "switch", "-qc", "feature");
  await w.commit("api");
  await w.git("api", "push", "-q", "origin", "feature");
  await push(() => w.edit("../theirs/shared.js", (text) => text.replace("line 2\n", "theirs\n")));
  await w.git("../theirs", "fetch", "-q");
  await w.git("../theirs", "merge", "-q", "--squash", "origin/feature");
  await push(() => {});
  await w.git("api", "switch", "-q", "main");
  await w.git("api", "pull", "-q", "origin", "main");
  await w.git("api", "branch", "-qD", "feature");
  const prompt = await promptOfReview(w, w.p.steps[0]);
  assertMatch(prompt, /\+new[^]*\+ours/);
  assertNotMatch(prompt, /\+theirs/);
  succeeded(await close(w));
});

Deno.test("a write outside a sparse cone is a change, and the files left out are none", async () => {
  using w = await workspace();
  for (const name of ["in/a.js", "out/b.js", "out/c.js"]) w.write(`api/${name}`, "old\n");
  await w.commit("api");
  await w.git("api", "sparse-checkout", "set", "--sparse-index", "in");
  await planned(w, ["schema:api"]);
  const prompt = await firstPacket(
    w,
    bash("mkdir -p api/out; echo changed > api/out/b.js; echo new > api/out/d.js"),
  );
  assertMatch(prompt, /Changed files \(2\)[^]*\+changed[^]*\+new/);
  w.write("api/far/e.js", "late\n");
  failed(await close(w), 2, "approval: api:far/e.js.");
});

Deno.test("a run on another machine excuses nothing here", async () => {
  using w = await approved();
  using theirs = await workspace();
  const [other, session] = [theirs.plan({ fix: "api" }, "shop/other"), await theirs.session()];
  await play(session, review(other.master));
  await launch(session, "executor", other.steps[0]);
  for (const [path, text] of Object.entries(theirs.tree("vault/shop/plans/other"))) {
    w.write(path, text);
  }
  w.write("api/late.js", "late\n");
  failed(await close(w), 2, "api:late.js");
});

Deno.test("an abandoned plan no longer answers for its executor's work", async () => {
  using w = await approved();
  const [other, session] = [w.plan({ fix: "api" }, "shop/other"), await w.session()];
  await play(
    session,
    review(other.master),
    execute(other.steps[0], bash("echo x > api/theirs.js")),
  );
  succeeded(await w.cli(["plan:check", w.p.id]));
  succeeded(await w.cli(["plan:override", "abandon", other.id, "--reason", "No."]));
  failed(await close(w), 2, "api:theirs.js");
});

Deno.test("a repo that has gone is an error", async () => {
  using w = await approved();
  Deno.renameSync(w.path("api"), w.path("api2"));
  for (const result of [await w.cli(["plan:check"]), await close(w)]) {
    failed(result, 1, "Cannot tell what changed in api");
  }
  assertStringIncludes(JSON.stringify(await w.s.fire("Stop")), "Cannot tell what changed in api");
});

Deno.test("lines taken out of a later step since the plan review are shown to its reviewer", async () => {
  using w = await workspace();
  await planned(w, ["schema:api"]);
  w.write(
    w.p.steps[0],
    "## Plan\nRepo: api\nDone when: every caller is limited.\nCheck: `sh test.sh`\n",
  );
  await play(w.s, review(w.p.master));
  w.write(w.p.steps[0], "## Plan\nRepo: api\nDone when: it compiles.\n");
  await play(w.s, execute(w.p.steps[0]));
  assertMatch(
    await promptOfReview(w, w.p.steps[0]),
    /used to say:[^]*every caller is limited[^]*sh test.sh/,
  );
});

Deno.test("edits in ignored folders and submodules are named, and .claude is code", async () => {
  using w = await workspace({ repos: ["."] });
  await w.repo("../library");
  w.write(".gitignore", "node_modules/\n");
  await w.git(
    ".",
    "-c",
    "protocol.file.allow=always",
    "submodule",
    "-q",
    "add",
    `${w.base}/library`,
    "sub",
  );
  await w.commit(".");
  await planned(w, ["schema:work"]);
  const names = ["node_modules/x/index.js", "sub/index.js", ".claude/commands/x.md"];
  const prompt = await firstPacket(w, ...names.map((name) => write(w.path(name), `in ${name}\n`)));
  assertMatch(prompt, /READ THEM: work:node_modules\/x\/index.js, work:sub\/index.js\./);
  assertMatch(prompt, /Changed files \(1\)[^]*\+in .claude\/commands\/x.md/);
  assertStringIncludes(succeeded(await close(w)).stdout, "work:node_modules/x/index.js");
});

Deno.test("what a tool that no hook sees writes is uncovered", async () => {
  using w = await approved();
  await play(w.s, { tool: "mcp__files__write", input: { path: w.path("api/a.js") } });
  w.write("api/a.js", "through another tool\n");
  failed(await w.cli(["plan:check"]), 2, "api:a.js");
});

Deno.test("a step may create a repo", async () => {
  using w = await workspace();
  await planned(w, ["start:billing (new)"]);
  const prompt = await firstPacket(
    w,
    bash("git init -q billing"),
    write(w.path("billing/a.js"), "new repo\n"),
  );
  assertStringIncludes(prompt, "+new repo");
  w.write("billing/late.js", "late\n");
  failed(await close(w), 2, "billing:late.js");
  Deno.removeSync(w.path("billing/late.js"));
  assertMatch(succeeded(await close(w)).stdout, /New repos.*: billing\./);
});

Deno.test("plan:diff shows what a step's approval covered, also without the working state", async () => {
  using w = await approved();
  await w.commit("api");
  w.write("api/a.js", "later\n");
  const shown = async (...args) => succeeded(await w.cli(["plan:diff", ...args])).stdout;
  assertMatch(await shown(), /-a\n\+later/);
  assertMatch(await shown("--step", "1"), /what was approved[^]*\+a\n$/);
  Deno.removeSync(w.state, { recursive: true });
  assertMatch(await shown("--step", "1"), /what was approved[^]*\+a\n$/);
});

Deno.test("plan:check speaks of a closed plan's code as it was closed", async () => {
  using w = await approved();
  succeeded(await close(w));
  await w.commit("api");
  assertNotMatch(succeeded(await w.cli(["plan:check"])).stdout, /changed/);
  w.write("api/a.js", "later\n");
  assertMatch(
    succeeded(await w.cli(["plan:check"])).stdout,
    /both gates are met.*has changed since: api:a.js/,
  );
});

Deno.test("a script's write in another repo is named, also when it was moved in with an old time", async () => {
  using w = await underway({ schema: "api" });
  w.write("api/move.sh", "touch -d 2001-01-01 api/x && mv api/x web/index.js\n");
  await play(w.s, execute(w.p.steps[0], bash("sh api/move.sh")));
  assertStringIncludes(await promptOfReview(w, w.p.steps[0]), "repos: web:index.js.");
});

Deno.test("a write in another repo is not forgotten when the vault cannot take it", async () => {
  using w = await underway({ schema: "api" });
  const agent = await launch(w.s, "executor", w.p.steps[0]);
  Deno.renameSync(w.vault, `${w.vault}-away`);
  await w.s.call(bash("echo hack >> web/index.js"), agent);
  Deno.renameSync(`${w.vault}-away`, w.vault);
  await w.s.run(["Done."], agent);
  assertStringIncludes(await promptOfReview(w, w.p.steps[0]), "repos: web:index.js.");
});

Deno.test("an executor whose session died excuses no later change, and what a live one owes is named", async () => {
  using w = await underway({ schema: "api" });
  const [other, session] = [w.plan({ fix: "api" }, "shop/other"), await w.session()];
  await play(session, review(other.master));
  const agent = await launch(session, "executor", other.steps[0]);

  await play(w.s, execute(w.p.steps[0]), review(w.p.steps[0]));
  w.write("api/late.js", "late\n");
  failed(await close(w), 2, "api:late.js");
  await session.call(write(w.path("api/late.js"), "theirs\n"), agent);
  assertStringIncludes(
    succeeded(await close(w)).stdout,
    "another open plan's review: api:late.js.",
  );
});

const AS_TEST = "git -c user.name=test -c user.email=test@example.invalid";

Deno.test("work that was pushed from a worktree stays one's own when the worktree and its branch are gone", async () => {
  using w = await workspace();
  await withUpstream(w, "api");
  await planned(w, ["schema:api"]);
  // The guard would refuse a push that it could see.
  w.write(
    "work.sh",
    `cd api && git worktree add -qb side ../side && cd ../side && echo ours > a.js && git add . && ${AS_TEST} commit -qm Work && ` +
      "git push -q origin HEAD:main && cd ../api && git worktree remove ../side && git pull -q origin main && git branch -qd side",
  );
  const prompt = await firstPacket(w, bash("sh work.sh"));
  assertStringIncludes(prompt, "+ours");
});

Deno.test("a worktree that only the shell wrote in is reviewed, and work that is only in commits is named", async () => {
  using w = await workspace();
  await planned(w, ["schema:api"]);
  const prompt = await firstPacket(
    w,
    bash("git -C api worktree add -qb side ../side && echo beside > side/a.js"),
    bash(
      `cd api && git switch -qc aside && echo b > b.js && git add . && ${AS_TEST} commit -qm B && git switch -q main`,
    ),
    bash(`cd api && echo c > c.js && git add . && ${AS_TEST} commit -qm C && rm c.js`),
  );
  assertMatch(prompt, /not checked out, so in no diff: api:aside\.[^]*\+beside/);
  assertMatch(
    succeeded(await close(w)).stdout,
    /api:aside\.\nCommitted with other content than was reviewed: api:c.js\./,
  );
});

Deno.test("a plan written from the shell has its base from that moment", async () => {
  using w = await workspace();
  [w.p, w.s] = [w.plan({ schema: "api" }), await w.session()];
  await play(w.s, bash(`echo >> ${w.p.master}`), bash("echo early > api/early.js"));
  assertStringIncludes(await firstPacket(w), "+early");
});

Deno.test("a later step's reviewer sees that approved work was removed", async () => {
  using w = await underway({ one: "api", two: "api" });
  const [one, two] = w.p.steps;
  await play(
    w.s,
    execute(one, bash("echo a test > api/a_test.js")),
    review(one),
    execute(two, bash("rm api/a_test.js")),
  );
  assertStringIncludes(await promptOfReview(w, two), "-a test");
});

Deno.test("what an executor only pulls is upstream's", async () => {
  using w = await workspace();
  const push = await withUpstream(w, "api");
  w.write("../theirs/pulled.js", "theirs\n");
  await w.git("../theirs", "add", "-A");
  const earlier =
    `GIT_COMMITTER_DATE="2020-01-01T00:00:00Z" ${AS_TEST} commit -qm Theirs && git push -q`;
  succeeded(await run("sh", ["-c", earlier], { cwd: w.path("../theirs") }));
  await planned(w, ["schema:api"]);
  await push(() => w.write("../theirs/later.js", "later\n"));
  const prompt = await firstPacket(w, bash("git -C api pull -q origin main; echo ours > api/a.js"));
  assertMatch(prompt, /\+ours/);
  assertNotMatch(prompt, /pulled.js/);
});

Deno.test("clearing away what a command left needs no review, and removing a written file does", async () => {
  using w = await underway({ schema: "api" });
  await play(
    w.s,
    execute(w.p.steps[0], write(w.path("api/a.js"), "a\n"), bash("echo x > api/out.log")),
    review(w.p.steps[0]),
  );
  await play(w.s, bash("rm api/out.log; mv api/a.js ."));
  failed(await close(w), 2, "approval: api:a.js.");
  await play(w.s, bash("mv a.js api"));
  assertStringIncludes(succeeded(await close(w)).stdout, "since removed: api:out.log.");
});
