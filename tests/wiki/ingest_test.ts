import {
  assert,
  assertEquals,
  assertMatch,
  assertNotMatch,
  assertStringIncludes,
} from "@std/assert";
import { digest } from "../../lib/base/digest.ts";
import { MIB } from "../../lib/base/read.ts";
import { encodeText } from "../../lib/base/write.ts";
import { splitParts } from "../../lib/knowledge/wiki/raw.ts";
import { failed, killedAt, succeeded } from "../support/workspace.ts";
import { KNOWLEDGE, WIKI, wikiWorkspace } from "./wiki.ts";

const TOKEN = "ghp_" + "a1".repeat(18);
const filesIn = (w, { raw }) =>
  raw.flatMap((path) => w.read(`vault/${path}`).match(/(?<=^--- FILE: ).*(?= ---$)/gm) ?? []);

Deno.test("a folder is ingested without what must stay out, and once only", async () => {
  using w = await wikiWorkspace();
  const files = {
    ".gitignore": "private/\n*.log\n",
    "private/draft.md": "ignored",
    "run.log": "ignored",
    ".env.local": "A=1",
    "config/credentials.json": "{}",
    "deploy": `-----BEGIN RSA PRIVATE KEY-----\n${"A".repeat(64)}\n-----END RSA PRIVATE KEY-----\n`,
    "logo.png": new Uint8Array([137, 80, 78, 71, 13, 10, 26, 10, 0, 0, 0, 13]),
    "src/secrets.ts": `const key = "${TOKEN}";\n`,
    "src/wide é.txt": encodeText({ text: "Marée", encoding: "utf-16le", bom: true }),
    "moved/a.md": "tracked",
  };
  for (const [name, text] of Object.entries(files)) w.write(`api/${name}`, text);
  await w.commit("api");
  w.write(`${w.base}/outside/a.md`, "from outside");
  Deno.removeSync(w.path("api/moved"), { recursive: true });
  Deno.symlinkSync(`${w.base}/outside`, w.path("api/moved"));
  Deno.symlinkSync(`${w.base}/outside/a.md`, w.path("api/link.md"));
  await w.repo("api/nested");
  const args = [
    "wiki:ingest",
    "api",
    "--summary",
    "The checkout service.",
    "--concept",
    "Token bucket",
    "--entity",
    "Redis",
    "--tag",
    "#shop,io",
  ];
  const result = await w.ok(args);
  assertEquals(filesIn(w, result), [
    ".gitignore",
    "index.js",
    "nested/index.js",
    "src/secrets.ts",
    "src/wide é.txt",
  ]);
  assertEquals(Object.fromEntries(result.leftOut.map(({ path, reason }) => [path, reason])), {
    ".env.local": "secret-looking",
    "config/credentials.json": "secret-looking",
    "deploy": "secret-looking",
    "link.md": "a symlink",
    "logo.png": "binary",
    "moved": "a symlink",
    "moved/a.md": "a symlink",
  });
  const raw = w.read(`${KNOWLEDGE}/raw/api-folder.md`);
  assertMatch(raw, /\[masked token\][^]*Marée/);
  const { type, tags, sources, content_hash } = w.fields("sources/api");
  assertEquals([type, tags, sources, content_hash], ["sources", ["shop", "io"], [
    "raw/api-folder.md",
  ], await digest(raw)]);
  assertEquals(w.related("sources/api"), ["token-bucket", "redis"]);
  assertEquals(w.read(`${KNOWLEDGE}/.obsidianignore`), "raw/\n");
  assertMatch(w.page("log"), /^## \[\d{4}-\d\d-\d\dT[\d:]{8}Z\] ingest \| api$/m);
  assertStringIncludes(w.read("vault/INDEX.md"), "wiki/concepts/token-bucket]]");
  assertEquals(await w.lint(), ["stub concepts/token-bucket", "stub entities/redis"]);

  const before = w.tree("vault");
  assertEquals((await w.ok(args)).action, "unchanged");
  assertEquals(
    (await w.ok(["wiki:ingest", ".", "--concept", "Other"], { cwd: "api" })).action,
    "unchanged",
  );
  assertEquals(w.tree("vault"), before);
  await w.ok([...args, "--concept", "Other", "--force"]);
  assertEquals(w.related("sources/api"), ["token-bucket", "redis", "other"]);
  assertNotMatch(w.page("sources/api"), /## Update/);

  w.write("api/index.js", "// changed\n");
  assert((await w.lint()).includes("changed-source sources/api"));
  await w.ok(["wiki:ingest", "api", "--summary", "It has changed.", "--tag", "new"]);
  assertMatch(
    w.page("sources/api"),
    /The checkout service\.[^]*## Update \S+\n\nThe source changed.*\n\nIt has changed\.\n$/,
  );
  assertEquals(w.fields("sources/api").tags, ["shop", "io", "new"]);
  assert((await w.lint()).every((finding) => finding.startsWith("stub")));
  assertEquals(Object.keys(w.tree(`${KNOWLEDGE}/raw`)), [`${KNOWLEDGE}/raw/api-folder.md`]);
});

Deno.test("a folder in no repo follows its .gitignore, and one that holds the vault leaves it out", async () => {
  using w = await wikiWorkspace();
  w.write("api/.gitignore", "out\n");
  w.write("api/out", "built");
  w.write(".gitignore", ".claude/\nCLAUDE.md\n");
  w.write("node_modules/x/index.js", "a package");
  assertEquals(filesIn(w, await w.ok(["wiki:ingest", "."])), [
    ".gitignore",
    "api/.gitignore",
    "api/index.js",
  ]);
  assertEquals((await w.ok(["wiki:ingest", "."])).action, "unchanged");
  await w.ok(["memory:add", "A note", "Its body."]);
  await w.ok(["wiki:ingest", "vault"]);
  assertEquals((await w.ok(["wiki:ingest", "vault"])).action, "unchanged");
});

Deno.test("a large folder is stored in parts of 2 MiB, which go when it shrinks", async () => {
  using w = await wikiWorkspace();
  for (const name of "abc") w.write(`big/${name}.txt`, `${name} marée\n`.repeat(150_000));
  const result = await w.ok(["wiki:ingest", "big"]);
  assertEquals([result.raw.length, filesIn(w, result)], [3, ["a.txt", "b.txt", "c.txt"]]);
  assertEquals(await w.lint(), ["stub sources/big"]);
  for (const name of "bc") Deno.removeSync(w.path(`big/${name}.txt`));
  await w.ok(["wiki:ingest", "big"]);
  assertEquals(Object.keys(w.tree(`${KNOWLEDGE}/raw`)), [`${KNOWLEDGE}/raw/big-folder.md`]);
  for (const text of ["a" + "😀".repeat(MIB), "x".repeat(2 * MIB), "x".repeat(2 * MIB + 1)]) {
    const parts = splitParts(text);
    assert(parts.join("") === text);
    assert(
      parts.every((part) =>
        part.isWellFormed() && new TextEncoder().encode(part).length <= 2 * MIB
      ),
    );
  }
});

Deno.test("sources that share a name lose no text", async () => {
  using w = await wikiWorkspace();
  for (const name of ["a", "b"]) {
    await w.ok(["wiki:ingest", w.write(`${name}/README.md`, `Text of ${name}.`)]);
  }
  assertEquals(w.read(`${KNOWLEDGE}/raw/readme-2-source.md`), "Text of b.");
  assertEquals((await w.ok(["wiki:ingest", "b/README.md"])).action, "unchanged");
  for (const input of ["First paste.", "Second paste."]) {
    await w.ok(["wiki:ingest", "--title", "README"], { input });
  }
  w.write(`${KNOWLEDGE}/raw/mine-source.md`, "My own file.");
  await w.ok(["wiki:ingest", "-", "--url", "https://example.com/x"], {
    input: "# Mine\n\nFetched.",
  });
  assertEquals(w.fields("sources/mine").origin, "https://example.com/x");
  const texts = Object.values(w.tree(`${KNOWLEDGE}/raw`));
  for (
    const text of ["Text of a.", "Text of b.", "First paste.", "Second paste.", "My own file."]
  ) assert(texts.includes(text), text);
  assertEquals((await w.lint()).filter((finding) => !finding.startsWith("stub")), []);
});

Deno.test("a source and its subject can have one name, and an alias finds its page", async () => {
  using w = await wikiWorkspace();
  await w.ok(["wiki:add", "PostgreSQL", "A database.", "--type", "entity", "--alias", "Postgres"]);
  await w.ok([
    "wiki:ingest",
    "--title",
    "Redis",
    "--summary",
    "A manual.",
    "--entity",
    "Redis",
    "--concept",
    "postgres",
  ], { input: "text" });
  assertEquals(w.related("sources/redis"), ["postgresql", "entities/redis"]);
  assertEquals(w.related("entities/postgresql"), ["sources/redis"]);
  assertStringIncludes(w.page("entities/redis"), "[[sources/redis]]");
  assertEquals(await w.lint(), ["stub entities/redis"]);
});

Deno.test("what cannot be ingested is refused with its cause, and nothing is written", async () => {
  using w = await wikiWorkspace();
  w.write("keys/.env", "A=1");
  w.write("a.pdf", "%PDF-1.4\n");
  w.write("empty.md", "\n");
  const before = w.tree("vault");
  for (
    const [name, code, words, input] of [
      ["absent", 1, "nothing is there"],
      ["keys/.env", 1, "secret-looking"],
      ["keys", 1, "no file that is text"],
      ["a.pdf", 1, "it is binary"],
      ["empty.md", 1, "it is empty"],
      ["https://example.com/a", 2, "--url"],
      ["-", 1, "it is empty"],
      ["-", 2, "--title", "No heading."],
    ]
  ) failed(await w.cli(["wiki:ingest", name], { input }), code, words);
  assertEquals(w.tree("vault"), before);
  Deno.mkdirSync(w.path(KNOWLEDGE), { recursive: true });
  Deno.symlinkSync(w.home, w.path(`${KNOWLEDGE}/raw`));
  failed(await w.cli(["wiki:ingest", "api"]), 1, "outside the vault");
});

Deno.test("an ingest that is killed is completed by the next", async () => {
  using w = await wikiWorkspace();
  for (let step = 1, killed = true; killed; step += 5) {
    const args = [
      w.write(`${step}.md`, `Text ${step}`),
      "--summary",
      "Said once.",
      "--concept",
      `Idea ${step}`,
    ];
    killed = await killedAt(w, step, "wiki_ingest", args);
    succeeded(await w.cli(["wiki:ingest", ...args]));
    assertEquals(w.read(`${WIKI}/sources/${step}.md`).match(/Said once/g).length, 1);
    assertEquals((await w.lint()).filter((finding) => !finding.startsWith("stub concepts")), []);
  }
});
