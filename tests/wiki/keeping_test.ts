// What the user wrote, or piped in, outlasts later writes to the wiki.
import {
  assert,
  assertEquals,
  assertMatch,
  assertNotMatch,
  assertStringIncludes,
} from "@std/assert";
import { failed } from "../support/workspace.ts";
import { KNOWLEDGE, WIKI, wikiWorkspace } from "./wiki.ts";

const rawText = (w) => Object.values(w.tree(`${KNOWLEDGE}/raw`)).join("\n");

Deno.test("text from a URL is kept, and URLs that differ only in a token have a page each", async () => {
  using w = await wikiWorkspace();
  const pipe = async (input, url) =>
    (await w.ok(["wiki:ingest", "-", "--url", url], { input })).title;
  const shared = (letter) => `https://example.com/share?token=${letter.repeat(24)}1`;
  assertEquals([await pipe("# A\nFIRST", shared("a")), await pipe("# B\nSECOND", shared("b"))], [
    "A",
    "B",
  ]);
  for (const text of ["THIRD", "FOURTH"]) await pipe(`# C\n${text}`, "https://example.com/c");
  for (const text of ["FIRST", "SECOND", "THIRD", "FOURTH"]) assertStringIncludes(rawText(w), text);
});

Deno.test("a file of the user's that a source page cites is no part of its raw text", async () => {
  using w = await wikiWorkspace();
  const file = w.write("paper.md", "# Paper\nOne.\n");
  await w.ok(["wiki:ingest", file]);
  const own = ["raw/paper.pdf", "raw/my-notes.md"];
  for (const name of own) {
    w.write(`${KNOWLEDGE}/${name}`, "Mine.");
    await w.ok(["wiki:add", "Paper", "See [[data.csv]].", "--source", name]);
  }
  assertEquals(await w.lint(), []);
  w.write(file, "# Paper\nTwo.\n");
  await w.ok(["wiki:ingest", file]);
  assert(own.every((name) => w.exists(`${KNOWLEDGE}/${name}`)));
  assertEquals(w.fields("sources/paper").sources, ["raw/paper-source.md", ...own]);
});

Deno.test("a hand-written list gains lines, and keeps its comments and wrapped items", async () => {
  using w = await wikiWorkspace();
  const head = (tag = "", alias = "") =>
    `---\ntags: # mine\n  # keep sorted\n  - alpha\n${tag}aliases:\n  - One\n# why\n  - Two and\n    a half\n${alias}`;
  w.write(`${WIKI}/concepts/yam.md`, `${head()}---\n# Yam\n`);
  await w.ok([
    "wiki:add",
    "Two and a half",
    "More.",
    "--tag",
    "new",
    "--tag",
    "alpha",
    "--alias",
    "Three",
  ]);
  assertStringIncludes(w.page("concepts/yam"), head("  - new\n", "  - Three\n"));
  assertEquals(w.fields("concepts/yam").aliases, ["One", "Two and a half", "Three"]);
});

Deno.test("secrets are left out in their own folder, under longer names and as backups", async () => {
  using w = await wikiWorkspace();
  const names =
    "secrets/db.txt secrets/postgres secrets-prod.yaml secrets.prod.local.yml credentials.json.bak prod.env~ .dev.vars .vault-token";
  for (const name of names.split(" ")) w.write(`api/${name}`, "HIDDEN");
  w.write("api/secrets/load.ts", "// CODE");
  w.write("api/local.settings.json", `AccountKey=HIDDEN1${"a".repeat(40)}==;`);
  await w.ok(["wiki:ingest", "api"]);
  assertMatch(rawText(w), /CODE/);
  assertNotMatch(rawText(w), /HIDDEN/);
});

Deno.test("a page that projects share is not superseded, and new text revives one that was", async () => {
  using w = await wikiWorkspace();
  w.configure({ memory: { storage: "wiki" } });
  for (const project of ["a", "b"]) {
    await w.ok(["memory:add", "Database", project, "--project", project]);
  }
  failed(
    await w.cli(["memory:add", "Store", "c", "--supersedes", "Database"]),
    1,
    "share that page",
  );
  await w.ok(["memory:add", "Queue", "Old."]);
  await w.ok(["memory:add", "Broker", "New.", "--supersedes", "Queue"]);
  await w.ok(["wiki:add", "Queue", "Kangaroos."]);
  assertEquals((await w.ok(["wiki:query", "kangaroos"])).results.length, 1);
});
