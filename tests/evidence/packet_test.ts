import {
  assert,
  assertEquals,
  assertMatch,
  assertNotMatch,
  assertStringIncludes,
} from "@std/assert";
import { init } from "../../lib/install/setup/init.ts";
import { bash, dispatch, write } from "../../lib/install/simulation/script.ts";
import { partsIn, read, receipts } from "../support/coverage.ts";
import {
  close,
  execute,
  failed,
  launch,
  play,
  promptOfReview,
  review,
  Scratch,
  succeeded,
  underway,
  workspace,
} from "../support/workspace.ts";

const lines = (length, line) => Array.from({ length }, (_, at) => `${line(at)}\n`).join("");
const diff = async (w, ...args) =>
  succeeded(await w.cli(["plan:diff", w.p.id, "--json", ...args])).json;

async function begin(w, steps) {
  Object.assign(w, { p: w.plan(steps), s: await w.session() });
  await play(w.s, review(w.p.master));
}

Deno.test("the packet has the step's real changes, and neither earlier nor ignored work", async () => {
  using w = await workspace();
  w.write("api/.gitignore", "build/\n");
  w.write("api/old name.js", lines(20, (at) => `const kept${at} = ${at};`));
  await w.commit("api");
  w.write("api/draft.js", "the user's own draft\n");
  await begin(w);
  failed(await w.cli(["plan:diff", w.p.id, "--step", "9"]), 1, "Cannot tell which step");
  await play(
    w.s,
    dispatch(
      "executor",
      w.p.steps[0],
      write(w.path("api/limit.js"), "export const limit = 5;\n"),
      bash(
        "cd api && echo quiet >> index.js && mv 'old name.js' 'né w.js' && mkdir build && echo x > build/out.js",
      ),
      "Added limit.js.",
    ),
  );
  const gitFiles = () =>
    w.git("api", "status", "--porcelain=v2", "--branch").then((
      status,
    ) => [
      status,
      Deno.readFileSync(w.path("api/.git/index")),
      Object.keys(w.tree("api/.git/objects")),
    ]);
  const before = await gitFiles();
  const printed = await diff(w);
  assertEquals(printed.files, ["api:index.js", "api:limit.js", "api:né w.js"]);
  const prompt = await promptOfReview(w, w.p.steps[0]);
  assertStringIncludes(prompt, printed.text);
  assertMatch(
    prompt,
    /api:index.js \(modified, \+1 -0\) NOT IN THE LOG\n- api:limit.js \(added, \+1 -0\)\n/,
  );
  assertStringIncludes(prompt, "renamed from old name.js");
  assertStringIncludes(prompt, "+export const limit = 5;");
  assertEquals(await gitFiles(), before);

  await w.commit("api");
  assertEquals((await diff(w)).files, []);
});

Deno.test("a change in an earlier step's repo is named in the next packet, and stays owed", async () => {
  using w = await underway();
  await play(w.s, execute(w.p.steps[0], write(w.path("api/a.js"), "a\n")), review(w.p.steps[0]));
  await play(
    w.s,
    bash("echo slipped >> api/a.js"),
    execute(w.p.steps[1], write(w.path("worker/b.js"), "b\n")),
  );
  const prompt = await promptOfReview(w, w.p.steps[1]);
  assertMatch(prompt, /Outside the step's repos, changed outside any step.*api:a.js/);
  assertMatch(w.s.transcript.told.at(-1).text, /Next for .*api:a.js. Dispatch the reviewer/);
  failed(await close(w), 2, "api:a.js");
});

Deno.test("code that the orchestrator writes before the first executor is reviewed too", async () => {
  using w = await underway({ schema: "api" });
  await play(w.s, bash("echo early > api/early.js"), execute(w.p.steps[0]));
  assertEquals((await diff(w)).files, ["api:early.js"]);
});

Deno.test("5,000 changed lines and a lockfile fit the budget, and show the one deleted assertion", async () => {
  using w = await workspace();
  const test = lines(300, (at) => `  assertEquals(limit(${at}), ${at * 2});`);
  w.write("api/tests/limit_test.js", test);
  for (let file = 0; file < 50; file++) {
    w.write(
      `api/src/m${file}.js`,
      lines(100, (at) => `const a${at} = ${file};`),
    );
  }
  await w.commit("api");
  await begin(w, { schema: "api" });
  const agent = await launch(w.s, "executor", w.p.steps[0]);
  for (let file = 0; file < 50; file++) {
    w.edit(`api/src/m${file}.js`, (text) => text.replaceAll("const", "let"));
  }
  w.write("api/package-lock.json", lines(4000, (at) => `"locked-${at}": "1.0.0",`));
  w.write("api/tests/limit_test.js", test.replace("  assertEquals(limit(250), 500);\n", ""));
  await w.s.run(["Tidied."], agent);
  const { text, full, files } = await diff(w);
  assert(text.length <= 60_000, `${text.length} characters`);
  assertEquals(files.length, 52);
  const warning =
    "api:tests/limit_test.js removes or changes an assertion: -  assertEquals(limit(250), 500);";
  assertStringIncludes(text, warning);
  assertMatch(text, /api:package-lock.json \(added, a lockfile: NOT READ/);
  assertNotMatch(text, /locked-\d/);
  assertStringIncludes(text, full);
  for (const line of ["locked-3999", "+let a99 = 49;"]) assertStringIncludes(w.read(full), line);

  w.configure({ packet: { budget: 2000 } });
  const small = (await diff(w)).text;
  assert(small.length <= 2000, `${small.length} characters`);
  assertStringIncludes(small, warning);
  await play(w.s, review(w.p.steps[0], ...partsIn(small).map((part) => read(part)), "APPROVED"));
  const listed = receipts(w).at(-1).files;
  assertEquals(listed.filter(({ omitted }) => omitted).map(({ path }) => path), [
    "package-lock.json",
  ]);
  assertEquals(listed.length, 52);
});

Deno.test("auth, migrations and files under contract come before other hunks", async () => {
  using w = await underway({ schema: "api" });
  w.write("vault/contracts/web--api.md", "# Web on api\n\nIt reads `api:shape.js`.\n");
  const agent = await launch(w.s, "executor", w.p.steps[0]);
  for (const name of ["a.js", "b.js", "c.js", "shape.js", "z/auth.js", "z/migrations/1.sql"]) {
    w.write(`api/${name}`, lines(200, (at) => `row ${at} of ${name}`));
  }
  await w.s.run(["Done."], agent);
  w.configure({ packet: { budget: 16_000 } });
  const { text } = await diff(w);
  assertEquals(text.match(/(?<=^=== api:)\S+/gm), ["z/auth.js", "z/migrations/1.sql", "shape.js"]);
  assertMatch(text, /Contracts that cite a changed file: .*web--api.md/);
});

Deno.test("on a retry, what changed since the last review comes first", async () => {
  using w = await underway();
  const [step] = w.p.steps;
  await play(
    w.s,
    execute(step, write(w.path("api/a.js"), "first\n")),
    review(step, "CHANGES REQUESTED\nAdd z."),
    execute(step, write(w.path("api/z.js"), "second\n")),
  );
  assertMatch(
    await promptOfReview(w, step),
    /Since the last review:\n=== api:z.js \(added\)\n.*\n\+second\n\nThe whole diff:\n=== api:a.js/,
  );
});

Deno.test("an empty repo, a vault inside the repo, and a folder without git", async () => {
  using single = new Scratch();
  await single.git(".", "init", "-q");
  await init({ workspace: single.root, vault: "vault" }, single.environment());
  await begin(single, { schema: "work" });
  await play(single.s, execute(single.p.steps[0], write(single.path("a.js"), "a\n")));
  assertEquals((await diff(single)).files, ["work:a.js"]);
  await play(single.s, review(single.p.steps[0]));
  await single.commit(".");
  succeeded(await close(single));

  using plain = await workspace({ repos: [] });
  await begin(plain, { schema: "work" });
  await play(plain.s, execute(plain.p.steps[0], write(plain.path("a.js"), "a\n")));
  assertStringIncludes(
    await promptOfReview(plain, plain.p.steps[0]),
    "work is not a git repo, so there is no diff. Review it from the log",
  );
  succeeded(await close(plain));
});

Deno.test("work in a worktree is reviewed, and merging it afterwards is covered", async () => {
  using w = await underway({ schema: "api" });
  await w.git("api", "worktree", "add", "-q", "-b", "side", "../side");
  await play(w.s, execute(w.p.steps[0], write(w.path("side/a.js"), "in the worktree\n")));
  assertMatch(
    await promptOfReview(w, w.p.steps[0]),
    /worked in the worktree .*side\n[^]*\+in the worktree/,
  );
  await w.commit("side");
  await w.git("api", "merge", "-q", "side");
  await w.git("api", "worktree", "remove", "../side");
  succeeded(await close(w));
});

Deno.test("the ledger alone is enough to tell the changes when the snapshots are lost", async () => {
  using w = await workspace();
  w.write("api/draft.js", "earlier\n");
  await begin(w);
  await play(w.s, execute(w.p.steps[0], write(w.path("api/a.js"), "a\n")));
  Deno.removeSync(`${w.state}/snapshots`, { recursive: true });
  const { text, files } = await diff(w);
  assertEquals(files, ["api:a.js"]);
  assertStringIncludes(text, "+a");
});

Deno.test("the packet says what it cannot show, and shows no credential", async () => {
  using w = await workspace();
  w.write("api/.env", "PLAIN=only-in-env\n");
  await w.git("api", "update-index", "--assume-unchanged", "index.js");
  await begin(w);
  await play(
    w.s,
    execute(
      w.p.steps[0],
      bash(
        "cd api && echo .env > .gitignore && printf 'a\\0b' > data.bin && echo hidden > index.js",
      ),
      write(w.path("api/key.js"), `const key = "ghp_${"a".repeat(30)}";\n`),
    ),
  );
  const { text } = await diff(w);
  assertMatch(
    text,
    /api:.env \(now ignored by git[^]*api:data.bin \(added, binary to git: CONTENT NOT SHOWN[^]*\+hidden[^]*\[masked token\]/,
  );
  assertNotMatch(text, /only-in-env|ghp_/);
});

Deno.test("a step that makes a folder a git repo is reviewed whole", async () => {
  using w = await workspace({ repos: [] });
  await begin(w, { schema: "work" });
  await play(w.s, execute(w.p.steps[0], bash("git init -q && echo new > a.js")));
  assertMatch(await promptOfReview(w, w.p.steps[0]), /no earlier snapshot of work[^]*\+new/);
});

Deno.test("a report is kept when its code cannot be recorded", async () => {
  using w = await underway();
  await play(
    w.s,
    dispatch("executor", w.p.steps[0], bash("echo broken > api/.git/index"), "What I found."),
  );
  assertMatch(
    w.read(w.p.steps[0]),
    /It does not count. Cannot run git \w+-files[^]*index[^]*> What I found./,
  );
  assertEquals(await w.states(w.p), ["blocked", "pending", "pending"]);
});

Deno.test("a change to a file that git is told not to look at is still in the packet", async () => {
  using w = await underway();
  const hide = "git update-index --assume-unchanged a.js && git update-index --skip-worktree b.js";
  await play(
    w.s,
    execute(
      w.p.steps[0],
      bash(`cd api && touch a.js b.js && git add . && ${hide} && echo one >a.js && echo two >b.js`),
    ),
  );
  assertMatch(await promptOfReview(w, w.p.steps[0]), /\+one[^]*\+two/);
});

Deno.test("work in a worktree outside the workspace leaves no absolute path in the plan", async () => {
  using w = await underway({ schema: "api" });
  w.configure({ checks: { api: "test -e a.js" } });
  await w.git("api", "worktree", "add", "-q", "-b", "side", `${w.base}/side`);
  await play(
    w.s,
    execute(w.p.steps[0], write(`${w.base}/side/a.js`, "a\n"), bash("vaultgate check")),
    review(w.p.steps[0]),
  );
  assertStringIncludes(succeeded(await close(w)).stdout, "../side");
  assertEquals(Object.values(w.tree(w.p.folder)).filter((text) => text.includes(w.base)), []);
});
