import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { readTextFile } from "../../lib/base/read.ts";
import { encodeText } from "../../lib/base/write.ts";
import { withoutMarks } from "../../lib/markdown/layout.ts";
import { parseNote } from "../../lib/markdown/sections.ts";
import { parseTables } from "../../lib/markdown/table.ts";
import { failed, succeeded } from "../support/workspace.ts";
import { KNOWLEDGE, WIKI, wikiWorkspace } from "./wiki.ts";

Deno.test("the wiki that agent-notes left opens and takes new pages", async () => {
  using w = await wikiWorkspace();
  w.inherit();
  const findings = [
    "broken-link concepts/datum",
    "orphan concepts/cache-predictions",
    "orphan concepts/datum",
    "stub concepts/harmonic-analysis",
    "stub entities/brest-gauge",
  ];
  assertEquals(await w.lint(), findings);
  failed(await w.cli(["wiki:lint"]), 1, "concepts/datum.md: [[chart-zero]]");
  const [log, datum] = [w.page("log"), w.page("concepts/datum")];
  await w.ok(["memory:add", "Zero level", "Every height refers to the zero level."]);
  const titles = async (...args) =>
    (await w.ok(["wiki:query", ...args])).results.map(({ title }) => title);
  assertEquals(await titles("zero level"), ["Datum"]);
  assertEquals(await titles("harmonic analysis", "--type", "source"), ["Gauge Reader"]);
  assertEquals(await titles("archived anyway"), []);

  await w.ok([
    "wiki:add",
    "Chart zero",
    "The lowest tide. Unlike a datum, we never cache predictions of it.",
  ]);
  assertEquals(w.related("concepts/chart-zero"), ["datum", "cache-predictions"]);
  await w.ok(["wiki:add", "harmonic analysis", "A sum of sines."]);
  await w.ok(["wiki:add", "Brest gauge", "In the harbour."]);
  assertEquals(succeeded(await w.cli(["wiki:lint"])).stdout, "0 findings in 6 pages.\n");
  assert(w.page("log").startsWith(log));
  assertEquals(w.page("concepts/datum"), datum);
  assertMatch(w.page("index"), /## Concepts \(4\)[^]*\[\[chart-zero\]\]/);
});

Deno.test("whole-word mentions are linked in both directions, once", async () => {
  using w = await wikiWorkspace();
  const bodies = {
    wraps: "A **token\nbucket** refills.",
    alias: "We use a LEAKY-BUCKET.",
    han: "我们用令牌桶限流。",
    part: "Subtoken buckets, and a token. Bucket lists.",
    code: "```\ntoken bucket\n```\nhttps://example.com/token-bucket",
    language: "Written in C++.",
  };
  for (const [name, body] of Object.entries(bodies)) {
    w.write(`${WIKI}/concepts/${name}.md`, `# Page ${name}\n\n${body}\n\n## Related\n\n## Notes\n`);
  }
  await w.ok(["wiki:add", "C", "A language."]);
  for (const _ of [1, 2]) {
    await w.ok([
      "wiki:add",
      "Token bucket",
      "See page part.",
      "--alias",
      "Leaky bucket",
      "--alias",
      "令牌桶",
    ]);
  }
  const linking = Object.keys(bodies).filter((name) => w.related(`concepts/${name}`).length);
  assertEquals(linking, ["wraps", "alias", "han"]);
  assertEquals([w.related("concepts/wraps"), w.related("concepts/token-bucket")], [
    ["token-bucket"],
    ["part"],
  ]);
});

Deno.test("writing a page again keeps its encoding, line endings and other keys", async () => {
  using w = await wikiWorkspace();
  const text =
    "---\nmine: [unclosed\nupdated_at: 2020-01-01\ntags:\n  - a\nlast: x\n---\n# Tides\n\nOld.\n"
      .replaceAll("\n", "\r\n");
  const path = w.write(
    `${WIKI}/entities/My Tides.md`,
    encodeText({ text, encoding: "utf-16le", bom: true }),
  );
  assertEquals(
    (await w.ok(["wiki:add", "tides", "-", "--tag", "A", "--tag", "b"], { input: "New.\nMore.\n" }))
      .path,
    path,
  );
  const file = readTextFile(path);
  assertEquals({ ...file, text: withoutMarks(file.text).replace(/\d{4}-\S+Z/g, "NOW") }, {
    encoding: "utf-16le",
    bom: true,
    text: text.replace("2020-01-01", "NOW").replace("\r\n  - a", "\r\n  - a\r\n  - b") +
      "\r\n## Update NOW\r\n\r\nNew.\r\nMore.\r\n",
  });
  const latin = new Uint8Array([...new TextEncoder().encode("# Old\n\nMoon caf"), 0xe9]);
  w.write(`${WIKI}/concepts/old.md`, latin);
  failed(await w.cli(["wiki:add", "Old", "More."]), 1, "not UTF-8");
  assertStringIncludes(
    succeeded(await w.cli(["wiki:add", "Moon", "Round."])).stderr,
    "Cannot add a link",
  );
  assertEquals(Deno.readFileSync(w.path(`${WIKI}/concepts/old.md`)), latin);
});

Deno.test("titles and tags stay text, and credentials are masked", async () => {
  using w = await wikiWorkspace();
  const titles = [
    "../../escape",
    "a | b ]] [[c",
    "true",
    "😀",
    "back\\|slash <!-- x",
    "- item: #1",
  ];
  const tags = ["x: y", "a|b", "[[t]]", "007"];
  for (const title of titles) {
    const { path } = await w.ok([
      "wiki:add",
      title,
      `ghp_${"a1".repeat(18)}`,
      ...tags.flatMap((tag) => ["--tag", tag]),
    ]);
    const name = /\/wiki\/(concepts\/[\w-]+)\.md$/.exec(path)[1];
    assertEquals(w.fields(name).tags, ["x-y", "a-b", "t", "_007"]);
    assertStringIncludes(withoutMarks(w.page(name)), `# ${title}\n\n[masked token]\n`);
  }
  const [{ rows }] = parseNote(w.page("index")).sections.flatMap(({ lines }) => parseTables(lines));
  assertEquals(rows.map(({ cells }) => cells.length), titles.map(() => 3));
  assert((await w.lint()).every((finding) => finding.startsWith("orphan")));
  failed(await w.cli(["wiki:add", "A", "b", "--type", "note"]), 2, "concept, entity");
  failed(await w.cli(["wiki:add", " ", "b"]), 2, "without a title");
});

Deno.test("lint follows links as Obsidian does, and sees edits to raw text and to pages", async () => {
  using w = await wikiWorkspace();
  assertEquals(await w.ok(["wiki:lint"]), { pages: 0, findings: [] });
  w.write("vault/My note.md", "Mine.");
  await w.ok(["wiki:add", "Alpha", "First."]);
  await w.ok(["wiki:add", "Beta", "Second."]);
  const summary =
    "[[my note|x]] [[Alpha#Top]] [b](../concepts/beta.md) [c](My%20note.md) `[[code]]` ![[a.png]] [[#Here]]";
  await w.ok(["wiki:ingest", "--title", "Paste", "--summary", summary], { input: "One.\nTwo.\n" });
  assertEquals(await w.lint(), []);
  w.write(`${KNOWLEDGE}/raw/paste-source.md`, "One.\r\nTwo.\r\n");
  assertEquals(await w.lint(), []);
  w.write(`${KNOWLEDGE}/raw/paste-source.md`, "Edited.");
  Deno.removeSync(w.path(`${WIKI}/concepts/beta.md`));
  assertEquals(await w.lint(), [
    "broken-link sources/paste",
    "changed-source sources/paste",
    "stale-index index",
  ]);
  await w.ok(["memory:index"]);
  await w.ok(["wiki:ingest", "--title", "Paste"], { input: "One.\nTwo.\n" });
  assertEquals(await w.lint(), ["broken-link sources/paste"]);
  assert(Object.values(w.tree(`${KNOWLEDGE}/raw/earlier`)).includes("Edited."));
});

Deno.test("the user's own index is never overwritten", async () => {
  using w = await wikiWorkspace();
  w.write(`${WIKI}/index.md`, "# Mine\n");
  await w.ok(["wiki:add", "Alpha", "First."]);
  assertEquals(w.page("index"), "# Mine\n");
  assertStringIncludes(w.page("index (vaultgate)"), "[[alpha]]");
  assertEquals(await w.lint(), ["orphan concepts/alpha"]);
});

Deno.test("parallel writers lose nothing", async () => {
  using w = await wikiWorkspace();
  const numbers = [1, 2, 3, 4, 5, 6];
  await Promise.all(numbers.flatMap((n) => [
    w.ok(["wiki:add", "Shared", `Fact ${n}.`, "--tag", `t${n}`]),
    w.ok(["wiki:ingest", "--title", `Paper ${n}`, "--summary", "Read.", "--concept", "Shared"], {
      input: `Text ${n}`,
    }),
  ]));
  for (const n of numbers) {
    assertStringIncludes(w.page("concepts/shared"), `Fact ${n}.`);
    assertStringIncludes(w.page("concepts/shared"), `[[paper-${n}]]`);
  }
  assertEquals([w.fields("concepts/shared").tags.length, w.page("log").match(/^## /gm).length], [
    6,
    12,
  ]);
  assertEquals(await w.lint(), []);
});

Deno.test("frontmatter that opens a body joins a new page's, and stays text in an update", async () => {
  using w = await wikiWorkspace();
  const body = (status) =>
    `---\ntype: essay\nstatus: ${status}\ntags: [rate limit]\nsources: RFC 6585\n---\n\nRefill.`;
  await w.ok(["wiki:add", "Buckets", body("draft"), "--tag", "api", "--source", "Book"]);
  const { type, source_type, status, tags, sources } = w.fields("concepts/buckets");
  assertEquals([type, source_type, status], ["concepts", "essay", "draft"]);
  assertEquals([tags, sources], [["api", "rate-limit"], ["Book", "RFC 6585"]]);
  assertStringIncludes(w.page("concepts/buckets"), "# Buckets\n\nRefill.\n");
  await w.ok(["wiki:add", "Buckets", body("final")]);
  assertEquals(w.fields("concepts/buckets").status, "draft");
  assertStringIncludes(w.page("concepts/buckets"), "status: final");
});
