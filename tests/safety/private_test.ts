// The ordinary ways in which a person's private things could reach a remote, or be deleted.
import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { matchSecrets } from "../../lib/evidence/secrets/scan.ts";
import { isRebuilt } from "../../lib/git/ignored.ts";
import { bash, write } from "../../lib/install/simulation/script.ts";
import { firstPacket, lastReview, planned } from "../support/coverage.ts";
import {
  bareOf,
  BRANCH,
  closeIt,
  hosted,
  pushed,
  ship,
  TOKEN,
  whole,
} from "../support/shipping.ts";
import {
  allowed,
  execute,
  failed,
  launch,
  play,
  promptOfReview,
  refused,
  review,
  succeeded,
} from "../support/workspace.ts";
import { inWorktree, runWithoutAgents } from "../support/worktrees.ts";

/** It is put together here, so that no scanner takes this file for a leak. */
const RANDOM = ["Xk29fjq8Lm", "3zPw7Rt5Vb"].join("");

const accept = (w, id = BRANCH) => w.cli(["plan:override", "accept", id, "--reason", "Mine."]);
const reword = (w) => w.edit(w.p.master, (text) => text.replace("## Goal\n", "## Goal\n\nNew.\n"));
const pushedFiles = (w, branch = BRANCH) =>
  w.git(bareOf(w, "api"), "diff", "--name-only", "--no-renames", "main", branch);

/** A repo whose trunk has those files, on its remote too. */
async function holding(files) {
  const w = await hosted(["api"]);
  for (const [path, text] of Object.entries(files)) w.write(`api/${path}`, text);
  await w.commit("api");
  await w.git("api", "push", "-q", "origin", "main");
  return w;
}

Deno.test("a moved folder and an edited .gitignore bring in none of the person's files", async () => {
  using w = await holding({
    "src/a.js": "a\n",
    ".gitignore": "/src/local.json\n/src/raw/\n*.csv\n",
  });
  for (const path of ["src/notes.txt", "src/local.json", "src/raw/1.txt", "customers.csv"]) {
    w.write(`api/${path}`, `private ${path}\n`);
  }
  await planned(w, ["one:api"]);
  await firstPacket(w, bash("cd api && git mv src lib && sed -i /csv/d .gitignore"));
  const { withheld, text } = lastReview(w);
  assert(withheld);
  assertStringIncludes(
    text,
    "api:customers.csv, api:lib/local.json (from src/local.json), " +
      "api:lib/notes.txt (from src/notes.txt), api:lib/raw/1.txt (from src/raw/).",
  );

  const ignore = write(w.path("api/.gitignore"), "local.json\nnotes.txt\nraw/\n*.csv\n");
  await play(w.s, execute(w.p.steps[0], ignore), review(w.p.steps[0]));
  await closeIt(w);
  succeeded(await ship(w));
  assertEquals(await pushedFiles(w), ".gitignore\nlib/a.js\nsrc/a.js");
});

Deno.test("a file that a worktree got a copy of ships under a new name only once accepted", async () => {
  using w = await holding({
    "config/a.js": "a\n",
    ".gitignore": "/config/local.yml\n",
    ".worktreeinclude": "config/local.yml\n",
  });
  w.write("api/config/local.yml", "host: private\n");
  const { master, steps: [step] } = w.p = w.plan({ a: "api" });
  await runWithoutAgents(w);
  const s = await w.session();
  const move = bash(`cd ${inWorktree(w, "api")} && mv config settings`);
  await play(s, review(master), execute(step, move), review(step));
  assertStringIncludes(lastReview(w).text, "api:settings/local.yml (from config/local.yml)");
  succeeded(await accept(w));
  await play(s, execute(step), review(step));
  assertEquals(lastReview(w).verdict, "approved");
});

Deno.test("a private file is known by its content, under any name", async () => {
  using w = await holding({ "logo.svg": "<svg></svg>\n", ".gitignore": ".env\nraw/\nsite/\n" });
  for (const path of [".env", "notes.txt", "raw/2026/a.csv"]) {
    w.write(`api/${path}`, `private ${path}\n`);
  }
  w.write("api/site/logo.svg", "<svg></svg>\n");
  w.write("api/raw/empty.json", "{}\n");
  await planned(w, ["one:api"]);
  const lines = [
    "cd api && mv notes.txt design.md && cat .env > .env.example && cp raw/2026/a.csv rows.csv",
    "git mv logo.svg icon.svg && echo {} > options.json",
  ];
  await firstPacket(w, bash(lines.join(" && ")));
  assertStringIncludes(
    lastReview(w).text,
    ": api:.env.example (from .env), api:design.md (from notes.txt), api:rows.csv (from raw/2026/a.csv).",
  );
});

Deno.test("so is one that is copied over a tracked file, or to its own path in another repo", async () => {
  using w = await hosted(["api", "web"]);
  w.write("web/sample.yml", "host:\n");
  await w.commit("web");
  w.write("api/.git/info/exclude", "local.yml\n");
  w.write("api/local.yml", "host: private\n");
  await planned(w, ["one:web"]);
  await firstPacket(w, bash("cp api/local.yml web/sample.yml"));
  assertStringIncludes(lastReview(w).text, "web:sample.yml (from local.yml)");
  const copy = bash("git -C web checkout -q sample.yml && cp api/local.yml web/");
  await play(w.s, execute(w.p.steps[0], copy), review(w.p.steps[0]));
  assertStringIncludes(lastReview(w).text, "web:local.yml.");
});

Deno.test("the person's copy of a plan's file, and boilerplate that an agent types, are no leak", async () => {
  using w = await holding({ ".gitignore": ".env\nlib/\n" });
  w.write("api/lib/types.js", "export {};\n");
  const { steps: [, two] } = await planned(w, ["one:api", "two:api"]);
  await w.s.prompt("Begin.");
  await firstPacket(w, bash("echo HOST=localhost > api/.env.example"));
  await play(w.s, bash("vaultgate plan:wait Later"));
  await w.s.fire("Stop", {});
  w.write("api/.env", w.read("api/.env.example"));
  await w.s.prompt("Go on.");
  await play(w.s, execute(two, write(w.path("api/global.d.ts"), "export {};\n")), review(two));
  await closeIt(w);
  succeeded(await ship(w));
  assertEquals(await pushedFiles(w), ".env.example\nglobal.d.ts");
});

Deno.test("a copy that only an earlier commit holds stops the push", async () => {
  using w = await holding({ ".gitignore": "*.csv\n" });
  w.write("api/customers.csv", "private rows\n");
  const lines = [
    "cd api && git switch -qc work && cp customers.csv rows.txt && git add rows.txt",
    "git commit -qm Rows && echo made,up > rows.txt && git commit -qam Mend",
  ];
  await whole(w, BRANCH, "api", bash(lines.join(" && ")));
  const refusal = await ship(w);
  failed(refusal, 2, "api:rows.txt (from customers.csv)");
  assertStringIncludes(refusal.stderr, "git reset --soft");
  assertEquals(await pushed(w, "api", "work"), []);
});

Deno.test("an agent's scratch file in an ignored folder stays its own in the next turn", async () => {
  using w = await holding({ ".gitignore": "tmp/\n" });
  w.write("api/tmp/old.txt", "private rows\n");
  await planned(w, ["one:api"]);
  await w.s.prompt("Make some rows.");
  await play(w.s, bash("echo 'made by an agent' > api/tmp/rows.json; sleep 0.05"));
  await play(w.s, bash("vaultgate plan:wait Later"));
  await w.s.fire("Stop", {});
  await w.s.prompt("Go on.");
  await firstPacket(w, bash("cp api/tmp/rows.json api/fixture.json"));
  assertEquals(lastReview(w).verdict, "approved");
});

Deno.test("a file that the person saves before the first prompt is theirs", async () => {
  using w = await hosted(["api"]);
  w.s = await w.session();
  w.write("api/diary.txt", "mine\n");
  await w.s.prompt("Fix it.");
  await play(w.s, bash("echo made > api/made.js"), bash("vaultgate plan:quick Fix"));
  await promptOfReview(w, `${w.vault}/quick/plans/fix/step-01-fix.md`);
  succeeded(await ship(w));
  assertEquals(await pushedFiles(w, "quick/fix"), "made.js");
});

Deno.test("a quick change cannot rename a private file either", async () => {
  using w = await hosted(["api"]);
  w.write("api/notes.txt", "private notes\n");
  w.s = await w.session();
  await play(w.s, bash("mv api/notes.txt api/design.md"), bash("vaultgate plan:quick Fix"));
  await promptOfReview(w, `${w.vault}/quick/plans/fix/step-01-fix.md`);
  failed(await ship(w), 2, "Cannot ship");
  assertStringIncludes(w.read(`${w.vault}/quick/plans/fix/step-01-fix.md`), "(from notes.txt)");
});

Deno.test("a plan's own file may be renamed in a later session", async () => {
  using w = await hosted(["api"]);
  const { steps: [, two] } = await planned(w, ["one:api", "two:api"]);
  await firstPacket(w, bash("echo 'the first step' > api/a.js"));
  w.s = await w.session();
  await play(w.s, execute(two, bash("mv api/a.js api/b.js")), review(two));
  assertEquals(lastReview(w).verdict, "approved");
});

Deno.test("before a push the person is asked about the changes that no agent claims", async () => {
  using w = await hosted(["api"]);
  const { master, steps: [step] } = await planned(w, ["one:api"]);
  await play(w.s, review(master));
  const agent = await launch(w.s, "executor", step);
  w.write("api/diary.txt", "saved meanwhile\n");
  w.write("api/index.js", "edited meanwhile\n");
  const moves = [
    write(w.path("api/a.js"), "a\n"),
    bash("cd api && echo b > b.js && cat diary.txt index.js > /dev/null"),
    bash("git -C api config -f made.js a.b c"),
    bash("git -C api config -f yarn.lock a.b c"),
    "Made made.js, and no old-diary.txt.",
  ];
  await w.s.run(moves, agent);
  await play(w.s, review(step));
  await closeIt(w);
  const doubt = "may be your own, and not an agent's: api:diary.txt, api:index.js.";
  const call = { tool_name: "Bash", tool_input: { command: "vaultgate plan:ship" } };
  assertStringIncludes((await w.s.fire("PreToolUse", call)).ask, doubt);

  const wrapper = ["sh", "-c", `script -qec "$0 $1" /dev/null`];
  failed(await w.cli(["plan:ship"], { wrapper, input: "n\n" }), 2, doubt);
  assertEquals(await pushed(w, "api"), []);
  succeeded(await w.cli(["plan:ship"], { wrapper, input: "y\n" }));
  assertEquals((await pushed(w, "api")).length, 1);
  assert(!(await w.s.fire("PreToolUse", call)).ask.includes("your own"));
});

Deno.test("a removed worktree's ignored files are kept, unless set-up or a build made them", async () => {
  using w = await holding({
    ".gitignore": "*.local\ndata/\ndist/\n",
    ".worktreeinclude": "*.local\n",
  });
  for (const name of ["edited", "same"]) w.write(`api/${name}.local`, "copied\n");
  w.configure({ setup: { api: "echo made > set-up.local" } });
  const { master, steps: [step] } = w.plan({ a: "api" });
  await runWithoutAgents(w);
  const s = await w.session();
  for (const path of ["edited.local", "data/labels.csv", "dist/a.js"]) {
    w.write(inWorktree(w, `api/${path}`), "by hand\n");
  }
  await play(
    s,
    review(master),
    execute(step, write(inWorktree(w, "api/a.js"), "a\n")),
    review(step),
  );
  const { warnings } = succeeded(await runWithoutAgents(w)).json;
  const [, folder, names] = /kept in "(.*)": (.*)\./.exec(warnings.join("\n"));
  assertEquals(names, "data/labels.csv, edited.local");
  assertEquals(w.read(`${folder}/edited.local`), "by hand\n");
});

Deno.test("a path is rebuilt if it has the name of packages, output or a cache", () => {
  const rebuilt = [
    "node_modules/",
    "a/dist/b.js",
    ".pytest_cache/",
    ".eslintcache",
    "a.pyc",
    ".husky/_/h",
  ];
  const others = [".env", "data/", "distribution/a", "config/local.yml", ".vscode/", "out.csv"];
  assertEquals([...rebuilt, ...others].filter(isRebuilt), rebuilt);
});

Deno.test("a file that the person saves between turns is theirs, and one that the shell wrote is not", async () => {
  using w = await holding({ ".gitignore": ".env\ndist/\n" });
  w.s = await w.session();
  await w.s.prompt("Generate it.");
  await play(w.s, bash("echo made > api/made.js"));
  await w.s.fire("Stop", {});
  for (const path of ["export.csv", "draft.md", ".env", "dist/a.js"]) {
    w.write(`api/${path}`, `${path}\n`);
  }
  await w.s.prompt("Tidy up, and ship it.");

  refused(await w.s.call(bash("git -C api clean -fdX")), "api/.env");
  allowed(await w.s.call(bash("git -C api clean -fdX -- dist")));
  await play(w.s, bash("rm api/draft.md"));
  assertStringIncludes(succeeded(await w.cli(["restore"])).stdout, "draft.md");

  await play(w.s, bash("vaultgate plan:quick Fix"));
  await promptOfReview(w, `${w.vault}/quick/plans/fix/step-01-fix.md`);
  succeeded(await ship(w));
  assertEquals(await pushedFiles(w, "quick/fix"), "made.js");
});

Deno.test("an agent does not add vaultgate's own files to a plan's commits", async () => {
  using w = await hosted(["."]);
  await w.git(".", "rm", "-q", "--cached", ".claude/vaultgate.json");
  await planned(w, ["one:work"]);
  refused(await w.s.call(bash("git add -A")), ".claude/vaultgate.json");
});

for (const cure of ["push", "accept"]) {
  Deno.test(`commits on the person's own trunk wait for their ${cure}`, async () => {
    using w = await hosted(["api"]);
    w.write("api/wip.txt", "private\n");
    await w.commit("api", "Do not push yet");
    await whole(w, BRANCH, "api", write(w.path("api/a.js"), "a\n"));
    const refusal = await ship(w);
    failed(refusal, 2, "only the user's local main has");
    assertStringIncludes(refusal.stderr, "Do not push yet");
    assertEquals(await pushed(w, "api"), []);
    if (cure === "push") await w.git("api", "push", "-q", "origin", "main");
    else succeeded(await accept(w));
    succeeded(await ship(w));
    assertEquals((await pushed(w, "api")).length, cure === "push" ? 1 : 2);
  });
}

Deno.test("the first push to an empty remote is scanned from the first commit", async () => {
  using w = await hosted(["api"], null);
  w.write("api/old.js", `const key = "${TOKEN}";\n`);
  await w.commit("api");
  await w.git("api", "rm", "-q", "old.js");
  await w.commit("api");
  await w.git(".", "init", "-q", "--bare", "-b", "main", bareOf(w, "api"));
  await w.git("api", "remote", "add", "origin", bareOf(w, "api"));
  await whole(w, BRANCH, "api", write(w.path("api/a.js"), "a\n"));
  failed(await ship(w), 2, "api:old.js:1 (a token)");
  assertEquals(await w.git(bareOf(w, "api"), "for-each-ref"), "");
});

Deno.test("a random password stops a push wherever its place gives it away, and a plain one does not", () => {
  for (
    const [path, text, stops] of [
      ["db.js", `url = "postgres://app:${RANDOM}@db.example.com/prod"`, true],
      ["run.sh", `PGPASSWORD=${RANDOM.slice(0, 16)} psql`, true],
      ["get.sh", `curl -H "Authorization: Bearer ${RANDOM}" $URL`, true],
      ["compose.yml", "url: postgres://postgres:p4ssw0rd@db/app", false],
      ["db.js", "url = `postgres://app:${process.env.PASSWORD}@db/prod`", false],
      ["tests/db.js", `url = "postgres://app:${RANDOM}@db.example.com/prod"`, false],
    ]
  ) assertEquals(matchSecrets(path, text).length > 0, stops, text);
});

Deno.test("accepting an edited note accepts no secret with it", async () => {
  using w = await hosted(["api"]);
  await planned(w, ["one:api"]);
  await firstPacket(w, write(w.path("api/a.js"), `key = "${TOKEN}"\n`));
  reword(w);
  assertMatch(succeeded(await accept(w)).stdout, /^Recorded "accept" for the master plan of/);
  await play(w.s, execute(w.p.steps[0]), review(w.p.steps[0]));
  assert(lastReview(w).withheld);
});

Deno.test("accepting an edited note accepts no code with it", async () => {
  using w = await hosted(["api"]);
  const { steps: [, two] } = await planned(w, ["one:api", "two:api"]);
  await firstPacket(w, write(w.path("api/a.js"), "a\n"));
  await play(
    w.s,
    execute(two, write(w.path("api/bad.js"), "bad\n")),
    review(two, "CHANGES REQUESTED\nNo."),
  );
  succeeded(await w.cli(["plan:override", "skip", "--step", "2", "--reason", "Drop it."]));
  reword(w);
  succeeded(await accept(w));
  failed(await w.cli(["plan:close", "--summary", "Done"]), 2, "api:bad.js");
});

Deno.test("one repo's description tells nothing of another repo's steps", async () => {
  using w = await hosted(["api", "web"]);
  const { master, steps: [first, second] } = await planned(w, ["pricing:api", "hook:web"]);
  await play(
    w.s,
    review(master),
    execute(first, write(w.path("api/a.js"), "a\n")),
    review(first, "APPROVED\n\nFollow-up: guard the refund route"),
    execute(second, write(w.path("web/a.js"), "a\n")),
    review(second),
  );
  const summary = "APPROVED\n\n~~~description\nThe pricing now has a hook.\n~~~";
  await play(w.s, review(master, summary), bash("vaultgate plan:close --summary Done"));
  const bodies = succeeded(await ship(w, "--json")).json.repos.map(({ body }) => body);
  assertEquals(bodies.map((body) => body.match(/pricing|refund|hook/gi).join().toLowerCase()), [
    "pricing,refund",
    "hook",
  ]);
});

Deno.test("an executor drops no stash, and may bring one back", async () => {
  using w = await hosted(["api"]);
  await planned(w, ["one:api"]);
  const attempt = (command) =>
    w.s.fire("PreToolUse", {
      tool_name: "Bash",
      tool_input: { command },
      agent_id: "one",
      agent_type: "executor",
    });
  refused(await attempt("git stash && git -C api stash drop"), "the user's work");
  refused(await attempt("git stash clear"), "the user's work");
  allowed(await attempt("git stash && npm test; git stash pop"));
});

Deno.test("the main thread asks before it drops a stash, and still stashes and pops its own", async () => {
  using w = await hosted(["api"]);
  w.write("api/index.js", "the person's\n");
  await w.git("api", "stash", "push", "-qm", "mine");
  const session = await w.session();
  for (const command of ["git -C api stash drop", "cd api && env git stash clear"]) {
    const { ask } = await session.fire("PreToolUse", {
      tool_name: "Bash",
      tool_input: { command },
    });
    assertMatch(ask, /drops a stash, which may hold your own work/);
  }
  const own = "cd api && echo x > index.js && git stash push -qm drop && git stash pop -q";
  allowed(await session.call(bash(own)));
  assertEquals(w.read("api/index.js"), "x\n");
  assertEquals(await w.git("api", "stash", "list", "--format=%s"), "On main: mine");
});
