import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { digest } from "../../lib/base/digest.ts";
import { isConflictCopy } from "../../lib/markdown/conflict_copies.ts";
import { withLock } from "../../lib/base/lock.ts";
import { search } from "../../lib/knowledge/search/search.ts";
import { failed, Scratch, succeeded, workspace } from "../support/workspace.ts";

function vaultOf(notes) {
  const w = new Scratch();
  w.write(".claude/vaultgate.json", {});
  for (const [name, text] of Object.entries(notes)) w.write(`vault/${name}.md`, text);
  w.results = (query, options) => search(w.open(), w.vault, { query, limit: 9, ...options });
  w.find = async (query, options) =>
    (await w.results(query, options)).map(({ path }) => path.slice(0, -3));
  return w;
}

Deno.test("words of any script, accents, identifiers, titles and aliases are found", async () => {
  const cases = {
    zh: ["我们使用数据库来保存潮汐", "潮汐", "数据库", "潮汐在哪里保存？", "汐"],
    ja: ["東京のサーバーは遅い", "東京", "サーバー"],
    ko: ["서울에서 배포했습니다".normalize("NFD"), "서울", "배포"],
    fr: ["Le cafe\u0301 de Łódź, Straße", "café", "CAFE", "lodz", "strasse"],
    ru: ["Приливы и отливы", "приливы"],
    hi: ["हिन्दी भाषा", "हिन्दी"],
    camel: [
      "Call parseHTTPHeader first.",
      "parseHTTPHeader",
      "parsehttpheader",
      "http header",
      "parse_http_header",
    ],
    snake: ["Set max_retry_count.", "max_retry_count", "maxRetryCount", "retries"],
    alias: ["---\naliases:\n  - Throttle\n---\n# Limiter\nNothing.", "throttling", "limiter"],
    "Only a file name": ["", "file name"],
    dated: ["---\ncreated_at: 2024-03-05T10:00:00Z\n---\nA mentor.", "in March", "mentorship"],
    verb: ["We chose Redis.", "Why did we choose it?"],
    stop: ["To be or not to be", "to be or not"],
  };
  using w = vaultOf(
    Object.fromEntries(Object.entries(cases).map(([name, [text]]) => [name, text])),
  );
  for (const [name, [, ...queries]] of Object.entries(cases)) {
    for (const query of queries) assertEquals((await w.find(query))[0], name, query);
  }
});

Deno.test("words together in one passage beat the same words scattered, and that passage is the snippet", async () => {
  const filler = "Nothing of note happened here.\n\n".repeat(6);
  using w = vaultOf({
    scattered:
      `The worker ran.\n\n${filler}A queue exists.\n\n${filler}It had a timeout. The worker slept.`,
    together: `${filler}${
      "padding ".repeat(60)
    }The worker queue has a timeout of nine seconds.\n\n${filler}`,
    other: filler,
  });
  const [first, second] = await w.results("What is the timeout of the worker's queue?");
  assertEquals([first.path, second.path], ["together.md", "scattered.md"]);
  assertMatch(first.snippet, /^….{0,300}nine seconds\.$/);
});

Deno.test("any text is a valid query", async () => {
  using w = vaultOf({ a: "near the title" });
  for (
    const query of [
      '"near',
      "NEAR(a b)",
      "title:* AND -x ^",
      "near\0 OR",
      "near '; DROP TABLE notes",
      `near ${"w ".repeat(50_000)}`,
      "near \uD800 ́",
    ]
  ) {
    assertEquals(await w.find(query), ["a"], query.slice(0, 30));
  }
  for (const query of ["", " ", "?!", "🙂"]) assertEquals(await w.find(query), []);
});

Deno.test("filters narrow by project, type and tag, and indexes and hidden folders are left out", async () => {
  using w = vaultOf({
    "agent-notes/projects/api/Decisions/a": "---\ntags: [db/sql, x y]\n---\ntide",
    "agent-notes/projects/web/Mistakes/b": "tide #db\n```\n#code\n```",
    "mine": "---\nproject: API\ntype: idea\n---\ntide",
    "agent-notes/projects/api/Index": "tide",
    ".trash/old": "tide",
  });
  w.write(`${w.base}/outside/c.md`, "tide");
  Deno.symlinkSync(`${w.base}/outside`, w.path("vault/linked"));
  const names = async (options) =>
    (await w.find("tide", options)).map((path) => path.split("/").at(-1)).sort().join();
  const filters = [
    {},
    { project: "api" },
    { type: "decision" },
    { type: "Ideas" },
    { tag: "#DB" },
    { tag: "db/sql" },
    { tag: "code" },
    { project: "%" },
  ];
  const found = [];
  for (const filter of filters) found.push(await names(filter));
  assertEquals(found, ["a,b,mine", "a,mine", "a", "mine", "a,b", "a", "", ""]);
});

Deno.test("edits, renames and deletions show in the next search", async () => {
  using w = vaultOf({ "a": "alpha", "deep/b": "beta", "deep/c": "gamma" });
  assertEquals(await w.find("alpha"), ["a"]);
  // The same size and an older time, as a sync tool may leave it.
  Deno.utimeSync(w.write("vault/a.md", "omega"), 1e9, 1e9);
  Deno.renameSync(w.path("vault/deep"), w.path("vault/moved"));
  Deno.removeSync(w.path("vault/moved/c.md"));
  assertEquals([await w.find("alpha gamma"), await w.find("omega"), await w.find("beta")], [[], [
    "a",
  ], ["moved/b"]]);
});

Deno.test("a corrupt, busy or unwritable index costs no result", async () => {
  using w = vaultOf({ a: "alpha" });
  await w.find("alpha");
  const cache = `${w.state}/search`;
  const folder = `${cache}/${[...Deno.readDirSync(cache)][0].name}`;
  const file = `${folder}/${[...Deno.readDirSync(folder)][0].name}`;
  for (
    const damage of [
      (bytes) => bytes.fill(7),
      (bytes) => bytes.fill(7, 4096),
      (bytes) => bytes.slice(0, 5000),
    ]
  ) {
    w.write(file, damage(Deno.readFileSync(file)));
    assertEquals(await w.find("alpha"), ["a"]);
  }
  assertEquals(w.warnings, []);
  assertEquals(await withLock(folder, () => w.find("alpha", { hurry: true })), ["a"]);
  assertEquals([...Deno.readDirSync(folder)].length, 1);
  Deno.removeSync(cache, { recursive: true });
  w.write(cache, "a file in the way");
  assertEquals(await w.find("alpha"), ["a"]);
  assertStringIncludes(w.warnings.join(), "without the saved index");
});

Deno.test("memory:search gives three results as JSON, and changes nothing in the vault", async () => {
  using w = await workspace();
  for (const name of "abcd") {
    w.write(`vault/mine/${name}.md`, `# Note ${name}\n\nThe tide is high.`);
  }
  const before = w.tree("vault");
  const { results } = (await w.cli(["memory", "search", "how", "high?", "--json"])).json;
  assertEquals(results.length, 3);
  assertEquals(results[0], {
    path: "mine/a.md",
    title: "Note a",
    snippet: "The tide is high.",
    state: "unanchored",
  });
  assert(
    (await w.cli(["memory:search", "tide", "--limit", "4"])).stdout.includes(
      `${w.vault}/mine/d.md`,
    ),
  );
  failed(await w.cli(["memory:search", "tide", "--limit", "0"]), 2, "whole number");
  assertEquals(w.tree("vault"), before);
});

Deno.test("the values of other frontmatter fields are found, and their keys are not", async () => {
  using w = vaultOf({
    book: "---\nauthor: 'Ursula Le Guin'\nshelves:\n  - fantasy\nloan:\n  to: Marisol\n---\nText.",
    broken: "---\nurl: https://lighthouse.example\n: [\nsummary: >\n  About harbours\n---\n",
  });
  for (const query of ["ursula", "fantasy", "marisol"]) assertEquals(await w.find(query), ["book"]);
  for (const query of ["lighthouse", "harbour"]) assertEquals(await w.find(query), ["broken"]);
  assertEquals(await w.find("author shelves"), []);
  assertStringIncludes((await w.results("guin"))[0].snippet, "Ursula Le Guin");
});

Deno.test("an index that is over the limit for a note draws no warning", async () => {
  using w = vaultOf({ a: "alpha", "agent-notes/projects/api/Index": "alpha\n".repeat(800_000) });
  assertEquals([await w.find("alpha"), w.warnings], [["a"], []]);
});

Deno.test("a corrected note is marked, and a filter that finds nothing is named", async () => {
  using w = await workspace({ repos: ["api"] });
  succeeded(await w.cli(["memory:add", "Old tides", "Feet."]));
  succeeded(await w.cli(["memory:add", "New units", "Metres.", "--supersedes", "Old tides"]));
  const printed = async (...args) => succeeded(await w.cli(args)).stdout;
  assertMatch(await printed("memory:search", "feet", "--all"), /^Old tides \(superseded\)/);
  assertMatch(await printed("memory:search", "metres", "--type", "decison"), /type "decison"/);
  assertMatch(await printed("memory:list", "--project", "nope"), /"nope" has no notes/);
});

Deno.test("language names, versions, short forms and folder names are words", async () => {
  const cases = {
    c: ["# Strings in C\nC strings end in a zero. C, C, C.", "C strings"],
    sharp: ["# Strings\nIn C# they are immutable.", "C#", "c# strings", "csharp"],
    plus: ["# Strings\nIn C++17 there are views.", "C++", "cpp strings"],
    net: ["Built on ASP.NET", ".NET", "dotnet"],
    loose: ["Step 1 has 0 errors and 21 warnings. 1, 0, 21. The net result."],
    version: ["Pinned to v1.0.21.", '"1.0.21"', "v1.0.21", "1.0"],
    older: ["Pinned to 1.2.0 and Node 22.3", "1.2.0", "node 22"],
    short: ["The k8s config", "kubernetes", "configuration"],
    "elixir/lists": ["# Reverse a list", "reverse a list in elixir"],
    "ruby/lists": ["# Reverse a list", "reverse a list in ruby"],
  };
  using w = vaultOf(
    Object.fromEntries(
      Object.entries(cases).map((
        [name, [text]],
        at,
      ) => [name.includes("/") ? name : `n${at}`, text]),
    ),
  );
  for (const [at, [name, [, ...queries]]] of Object.entries(cases).entries()) {
    for (const query of queries) {
      assertEquals((await w.find(query))[0], name.includes("/") ? name : `n${at}`, query);
    }
  }
});

Deno.test("a sync tool's copy is told by its name", () => {
  for (
    const name of [
      "a.sync-conflict-20240102-030405-ABCDEFG.md",
      "a (Laptop's conflicted copy 2024-01-02).md",
      "a (Conflicted copy phone 202401020304).md",
      "a (SFConflict me@example.invalid 2024-01-02-03-04-05).md",
      "a_conflict-20240102-030405.md",
      "a [conflicted].md",
      "a.Conflict.md",
      "a_REMOTE_123.md",
      "2024-01-02_a 2.md",
      "2024-01-02_a (1).md",
      "2024-01-02_a-DESKTOP-AB12.md",
    ]
  ) assert(isConflictCopy(name), name);
  for (
    const name of [
      "Chapter 2.md",
      "Merge conflict.md",
      "Teams (conflict resolution).md",
      "2024-01-02_a-conflicted-copy.md",
      "2024-01-02_a_030405_2.md",
    ]
  ) assert(!isConflictCopy(name), name);
});

Deno.test("conflict copies and replaced plans are left out, and session logs come last", async () => {
  const log = "agent-notes/projects/api/Sessions/log";
  using w = vaultOf({
    "left": "# Open work\nThe export is left to do, and some other things of little note.",
    "left (conflicted copy 2024-01-02)": "# Open work\nThe export is left to do.",
    [log]: "# Session\nThe export is left. Export left.",
    "a/plans/b/step-01-x":
      "## Plan\nUse pigeons.\n### Export\nLeft.\n\n## Review\nNo.\n\n## Plan\nUse email.",
  });
  assertEquals(await w.find("what export is left to do?"), ["left", log]);
  assertEquals((await w.find("export", { all: true })).length, 3);
  assertEquals([await w.find("pigeons"), await w.find("email")], [[], ["a/plans/b/step-01-x"]]);
});

Deno.test("an index of an earlier version is replaced", async () => {
  using w = vaultOf({ a: "C#" });
  const folder = `${w.state}/search/${await digest(w.vault)}`;
  w.write(`${folder}/index-3.db`, "older");
  assertEquals([await w.find("c#"), w.exists(`${folder}/index-3.db`)], [["a"], false]);
});

Deno.test("--titles lists twenty titles with their paths, and no text", async () => {
  using w = await workspace({ repos: ["api"] });
  for (let at = 0; at < 25; at++) w.write(`vault/${at}.md`, `# Note ${at}\n\nThe tide is high.`);
  const lines = succeeded(await w.cli(["memory:search", "tide", "--titles"])).stdout.trim().split(
    "\n",
  );
  assertEquals([lines.length, lines[0]], [20, `- Note 0: ${w.vault}/0.md`]);
});
