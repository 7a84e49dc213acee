import { assert, assertEquals, assertMatch, assertNotMatch } from "@std/assert";
import { run, succeeded, workspace } from "../support/workspace.ts";

const numbered = (change = (all) => all) =>
  `${change(Array.from({ length: 30 }, (_, at) => `line ${at + 1}`)).join("\n")}\n`;
const check = async (w, note) => (await w.cli(["anchor:check", "--json", note])).json.notes[0];
const add = async (w, cwd, body) =>
  (await w.cli(["memory:add", "Note", body, "--json"], { cwd })).json.path;

/** A note with a section for each text. Gives a function that tells each one's state. */
function citing(w, commit, texts) {
  const sections = texts.map((text, at) => `## ${at}\n${text}\n`).join("");
  const note = w.write("vault/n.md", `---\nanchor: api@${commit}\n---\n${sections}`);
  return async () =>
    Object.fromEntries((await check(w, note)).sections.map(({ state }, at) => [texts[at], state]));
}

const all = (texts, state) => Object.fromEntries(texts.map((text) => [text, state]));
const spans = (...texts) => texts.map((text) => `\`${text}\``);

Deno.test("a file is cited however its path is written", async () => {
  using w = await workspace();
  for (const path of ["src/a.ts", "src/a b.ts", "test/t.ts"]) w.write(`api/${path}`, numbered());
  const cited = [
    ...spans("src/a.ts:5,9", "src/a.ts:1-2, 8-10", "src/a.ts:verify", "src/a.ts#verify"),
    ...spans("src/a.ts::A::b", "src/a.ts:A.b", "src/a.ts (verify)", "src/a.ts:9:4", "src/a.ts#L9"),
    ...spans("api/src/a.ts", "api/src/a.ts:9", "./api/src/a.ts#verify", "api:src/a.ts:verify"),
    ...spans(w.path("api/src/a.ts"), "/Users/kim/code/api/src/a.ts", "/src/a.ts", "src//a.ts"),
    ...spans("src", "api:src", "api/src", "./src", "a.ts", "a.ts:9"),
    "``src/a.ts``",
    "`` ` `` and `src/a.ts`",
    "Run `npm\ntest` on `src/a b.ts`",
    "> See `src/a\n> b.ts`",
    "See `src/\na.ts`",
    "A stray ` before `src/a.ts`",
  ];
  const others = [
    ...spans(
      "src/a.ts:5,12",
      "a.ts:5",
      "api/src/a.ts:5",
      "api",
      "test:e2e",
      "/src",
      ".",
      "rc/a.ts",
    ),
    ...spans(
      "node:fs/promises",
      "https://example.com/a.js",
      "localhost:3000/a.js",
      "x".repeat(400),
    ),
    "```\n`src/a.ts`\n```",
    "`a` src `b`",
  ];
  const states = citing(w, await w.commit("api"), [...cited, ...others]);
  assertEquals(await states(), all([...cited, ...others], "fresh"));
  for (const path of ["src/a.ts", "src/a b.ts", "test/t.ts"]) {
    w.write(`api/${path}`, numbered((lines) => lines.with(8, "other")));
  }
  assertEquals(await states(), { ...all(cited, "stale"), ...all(others, "fresh") });
});

Deno.test("a file of a repo that is absent, or has no anchor, is unresolvable", async () => {
  using w = await workspace();
  w.configure({ repos: { api: "api", worker: "worker", mail: "services/mail" } });
  const texts = spans(
    ...["billing:src/a.ts", "billing:a.ts:4", "billing:src/", "mail:Makefile", "worker/index.js"],
    ...["services/mail/a.ts", w.path("worker/index.js")],
  );
  const states = citing(w, await w.git("api", "rev-parse", "HEAD"), texts);
  assertEquals(await states(), all(texts, "unresolvable"));
  assertMatch((await check(w, "n")).reason, /It cites billing, and has no anchor for it/);
});

Deno.test("changes are seen in a submodule, through symlinks, and under a new name", async () => {
  using w = await workspace();
  for (const name of ["a", "b", "c"]) w.write(`web/${name}.ts`, numbered());
  await w.commit("web");
  await w.git(
    "api",
    "-c",
    "protocol.file.allow=always",
    "submodule",
    "add",
    "-q",
    "../web",
    "vendor/ui",
  );
  for (const name of ["real/a.ts", "real/b.ts", "real/c.ts", "old.ts"]) {
    w.write(`api/${name}`, name + numbered());
  }
  const links = { "link.ts": "real/a.ts", dir: "real", "far.ts": "hop.ts", "hop.ts": "real/b.ts" };
  for (
    const [link, target] of Object.entries({ ...links, loop: "loop", "out.ts": w.write("o", "") })
  ) {
    Deno.symlinkSync(target, w.path(`api/${link}`));
  }
  const cited = spans(
    ...["vendor/ui/a.ts", "vendor/ui/a.ts:9", "vendor/ui/b.ts", "vendor/ui", "vendor/"],
    ...["link.ts", "link.ts:9", "dir/a.ts", "dir/a.ts:verify", "far.ts", "new.ts"],
  );
  const others = spans("vendor/ui/c.ts", "vendor/ui/a.ts:5", "link.ts:5", "dir/b.ts", "loop");
  const states = citing(w, await w.commit("api"), [...cited, ...others, "`out.ts`"]);
  const outside = { "`out.ts`": "unresolvable" };
  assertEquals(await states(), { ...all([...cited, ...others], "fresh"), ...outside });

  w.edit("api/vendor/ui/a.ts", (text) => text.replace("line 9", "other"));
  await w.commit("api/vendor/ui");
  w.write("api/vendor/ui/b.ts", "uncommitted");
  w.edit("api/real/a.ts", (text) => text.replace("line 9", "other"));
  Deno.removeSync(w.path("api/hop.ts"));
  Deno.symlinkSync("real/c.ts", w.path("api/hop.ts"));
  await w.git("api", "mv", "old.ts", "new.ts");
  const expected = { ...all(cited, "stale"), ...all(others, "fresh"), ...outside };
  assertEquals(await states(), expected);
  await w.commit("api");
  assertEquals(await states(), expected);
  assertEquals((await check(w, "n")).sections[0].changed, ["vendor/ui/a.ts"]);
});

Deno.test("only cited files are read, until one is gone, and never a large untracked one", async () => {
  using w = await workspace();
  for (const name of ["a", "b", "c"]) w.write(`api/src/${name}.ts`, name + numbered());
  const states = citing(w, await w.commit("api"), spans("src/a.ts", "data/"));
  // Git passes each file that it reads through this filter.
  await w.git("api", "config", "filter.log.clean", `echo %f >> ${w.base}/read; cat`);
  w.write("api/.git/info/attributes", "*.bin filter=log\n");
  w.write("api/other.bin", "small");
  w.write("api/data/dump.bin", new Uint8Array(5 << 20));
  w.write("api/src/a.ts", "changed");
  assertEquals(await states(), all(spans("src/a.ts", "data/"), "stale"));
  assert(!w.exists(`${w.base}/read`));
  await w.git("api", "checkout", "src/a.ts");
  Deno.renameSync(w.path("api/src/a.ts"), w.path("api/moved.ts"));
  assertEquals((await check(w, "n")).sections[0].details[0].to, "moved.ts");
  assertNotMatch(w.read(`${w.base}/read`), /dump/);
});

Deno.test("a merge conflict, or a folder that became a link, does not stop a check", async () => {
  using w = await workspace();
  for (const path of ["src/a.ts", "lib/b.ts"]) w.write(`api/${path}`, path);
  const states = citing(w, await w.commit("api"), spans("src/a.ts", "lib/b.ts"));
  const blob = await w.git("api", "rev-parse", "HEAD:index.js");
  const input = `0 ${blob}\tindex.js\n100644 ${blob} 2\tindex.js\n100644 ${blob} 3\tindex.js\n`;
  succeeded(await run("git", ["update-index", "--index-info"], { cwd: w.path("api"), input }));
  Deno.renameSync(w.path("api/lib"), w.path("api/lib2"));
  Deno.symlinkSync("lib2", w.path("api/lib"));
  assertEquals(await states(), { "`src/a.ts`": "fresh", "`lib/b.ts`": "stale" });
});

Deno.test("lines cited among uncommitted edits are never taken for the commit's", async () => {
  using w = await workspace();
  w.write("api/a.ts", numbered());
  await w.commit("api");
  w.write("api/a.ts", numbered((lines) => lines.toSpliced(4, 0, ...Array(10).fill("new"))));
  const [below, above] = [await add(w, "api", "`a.ts:20-21`"), await add(w, "api", "`a.ts:1-2`")];
  const old = w.write("vault/old.md", "anchor: **api**@`0000000`\n\n`a.ts:20-21`\n");
  assertMatch(succeeded(await w.cli(["anchor:stamp", old])).stderr, /uncommitted edits/);
  assertMatch(w.read(below), /^anchor: api@\w{12} dirty$/m);
  await w.git("api", "stash");
  assertEquals((await check(w, below)).state, "unresolvable");
  await w.git("api", "stash", "pop");
  // Line 20 now is the commit's line 10.
  w.edit("api/a.ts", (text) => text.replace("line 10\n", "other\n"));
  await w.commit("api");
  const states = () =>
    Promise.all([below, old, above].map(async (each) => (await check(w, each)).state));
  assertEquals(await states(), ["stale", "stale", "fresh"]);
  const { stderr } = succeeded(await w.cli(["anchor:stamp", below, old, "--renumber"]));
  assertMatch(stderr, /Cannot tell whether the lines of `a.ts:20-21` have moved/);
  assertMatch(w.read(old), /^anchor: \*\*api\*\*@`\w{12}`\n\n`a.ts:20-21`\n$/);
  assertEquals(await states(), ["fresh", "fresh", "fresh"]);
});

Deno.test("stamping leaves citations as written, and warns of those that moved or are gone", async () => {
  using w = await workspace();
  for (const name of ["a", "gone", "old", "dir/x"]) w.write(`api/${name}.ts`, name + numbered());
  const body = "`a.ts:10-12,20` `a.ts:1` `gone.ts` `old.ts:3` `dir/`\n```\n`a.ts:10-12,20`\n```\n";
  const text = `anchor: api@${await w.commit("api")}\n\n${body}`;
  const [kept, renumbered] = ["kept", "renumbered"].map((name) =>
    w.write(`vault/${name}.md`, text)
  );
  w.edit("api/a.ts", (old) => old.replace("line 3\n", "line 3\nnew\nnew\n"));
  await w.git("api", "rm", "-rq", "gone.ts", "dir");
  await w.git("api", "mv", "old.ts", "new.ts");
  const head = (await w.commit("api")).slice(0, 12);
  const { stderr } = succeeded(await w.cli(["anchor:stamp", kept]));
  assertEquals(w.read(kept), `anchor: api@${head}\n\n${body}`);
  assertEquals(stderr.match(/(?<=": )(?:What was )?`.*?`/g), [
    ...spans("gone.ts", "old.ts:3", "dir/"),
    "What was `a.ts:10-12,20`",
  ]);
  assertMatch(stderr, /gone.ts was deleted[^]*old.ts was renamed to new.ts[^]*now `a.ts:12-14,22`/);
  succeeded(await w.cli(["anchor:stamp", renumbered, "--renumber"]));
  assertEquals(w.read(renumbered), w.read(kept).replace("10-12,20", "12-14,22"));
});

Deno.test("memory:add anchors a path from the workspace's top or from the caller's folder", async () => {
  using w = await workspace();
  const files = ["src/a.ts", "my, src/index.js", "lib/b.ts"];
  for (const path of files) w.write(`api/${path}`, path);
  await w.commit("api");
  const notes = [
    await add(w, ".", "`api/src/a.ts`"),
    await add(w, ".", "`src/a.ts`"),
    await add(w, "web", "`api:src`"),
    await add(w, "web", "`../api/src/a.ts`"),
    await add(w, "web", `\`${w.path("api/src/a.ts")}\``),
    await add(w, "api/src", "`a.ts`"),
    await add(w, "api/src", "`../lib/b.ts`"),
    await add(w, "api/my, src", "`index.js`"),
  ];
  const states = async () =>
    (await w.cli(["anchor:check", "--json", ...notes])).json.notes.map(({ state }) => state);
  assertEquals(await states(), notes.map(() => "fresh"));
  for (let round = 0; round < 2; round++) {
    for (const path of files) w.write(`api/${path}`, `round ${round}`);
    assertEquals(await states(), notes.map(() => "stale"));
    await w.commit("api");
    succeeded(await w.cli(["anchor:stamp", ...notes]));
    assertEquals(await states(), notes.map(() => "fresh"));
  }
  assertNotMatch(w.read(await add(w, ".", "Each repo has an `index.js`.")), /anchor/);
});

Deno.test("a repo that is one folder of a checkout is checked from that folder", async () => {
  using w = await workspace({ repos: ["."] });
  w.configure({ repos: { api: "packages/api" } });
  const files = ["packages/api/src/a.ts", "packages/api/b.ts", "packages/api/c.ts", "b.ts"];
  for (const path of files) w.write(path, path + numbered());
  await w.git(".", "add", ...files);
  await w.git(".", "commit", "-qm", "Add");
  const cited = spans("src/a.ts:9", "packages/api/src/a.ts", "src", "c.ts", "new.ts");
  const others = spans("src/a.ts:5", "b.ts");
  const states = citing(w, await w.git(".", "rev-parse", "HEAD"), [...cited, ...others]);
  for (const path of [files[0], "b.ts"]) w.edit(path, (text) => text.replace("line 9", "other"));
  Deno.renameSync(w.path(files[2]), w.path("packages/api/new.ts"));
  assertEquals(await states(), { ...all(cited, "stale"), ...all(others, "fresh") });
});
