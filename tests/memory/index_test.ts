import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { copyFolder } from "../../lib/install/setup/copy.ts";
import { GENERATED } from "../../lib/markdown/generated.ts";
import { withoutMarks } from "../../lib/markdown/layout.ts";
import { RULES_FILE } from "../../lib/workspace/workspace.ts";
import { fillVault } from "../bench/memory.ts";
import { failed, fixture, succeeded, workspace } from "../support/workspace.ts";

const TIDES = "vault/agent-notes/projects/tide-tables";
const out = async (w, args, options) => succeeded(await w.cli(args, options)).stdout;

Deno.test("a vault written by agent-notes lists, shows, searches, re-indexes and takes new notes", async () => {
  using w = await workspace({ repos: ["tide-tables"] });
  copyFolder(fixture("agent-notes-vault"), w.path("vault/agent-notes"));
  const before = w.tree("vault");
  assertStringIncludes(
    (await w.session()).started.context,
    "mistake: Written before the session note",
  );
  assertMatch(
    await out(w, ["memory:list"]),
    /Decisions \(1\)[^]*Context \(5\)[^]*2026-12-25_ — 潮汐表[^]*Sessions \(2\)/,
  );
  const shown = async (name) => (await w.cli(["memory:show", name, "--json"])).json.notes.length;
  assertEquals(
    await Promise.all(
      ["coder", "patterns", "2026-12-25_", "Приливы", "[[2026-12-25_prefer-tables]]"].map(shown),
    ),
    [4, 2, 1, 1, 1],
  );
  failed(await w.cli(["memory:show", "../../../etc/passwd"]), 1, "No category, agent or note");
  assertStringIncludes(await out(w, ["memory:search", "潮汐"]), "2026-12-25_.md");

  const env = { CLAUDE_CODE_SESSION_ID: "7c1e52aa-0b6d-4f3e-9a41-5d2f8e6b9c10" };
  await out(w, ["memory:add", "Gauges drift", "b", "mistake"], { cwd: "tide-tables", env });
  assertEquals(w.read(`${TIDES}/Index.md`).match(/^- \[\[/gm).length, 13);
  assertStringIncludes(
    w.read(`${TIDES}/Index.md`),
    '[[2026-12-25_sqlite-one-file-per-harbour]] — decision — Why: "small" backups',
  );
  assertEquals(await out(w, ["memory:index"]), "No index needed a change.\n");
  const after = w.tree("vault");
  for (
    const [path, text] of Object.entries(before).filter(([path]) => path !== `${TIDES}/Index.md`)
  ) {
    assertEquals(after[path].replace(/^.*gauges-drift.*\n/m, ""), text, path);
  }
  assertMatch(
    after[`${TIDES}/Sessions/2026-12-25_${env.CLAUDE_CODE_SESSION_ID}.md`],
    /## Linked notes[^#]*gauges-drift/,
  );
});

Deno.test("no odd note stops a command", async () => {
  using w = await workspace();
  const odd = {
    yaml: "---\ntags: [a\n: :\n---\n# Odd yaml\nkraken",
    nulls: "---\ntags:\n  -\n  - null\naliases: ~\ncreated_at:\n---\nkraken",
    template: "---\ndate: {{date}}\ntags: <% tp.x %>\n---\n# {{title}}\nkraken",
    bare: "kraken",
    bom:
      "\uFEFF---\r\ndate: 2020-01-02\r\ndescription: >\r\n  two\r\n  lines\r\n---\r\n# Windows\r\nkraken\r\n",
    latin: Uint8Array.from("# Caf\xe9\nkraken", (character) => character.charCodeAt(0)),
    empty: "",
    huge: "kraken ".repeat(700_000),
  };
  for (const [name, text] of Object.entries(odd)) {
    w.write(`vault/agent-notes/projects/api/Context/${name}.md`, text);
  }
  Deno.mkdirSync(w.path("vault/agent-notes/projects/api/Context/folder.md"));
  await out(w, ["memory:add", "t", "b"], { cwd: "api" });
  assertMatch(
    withoutMarks(w.read("vault/agent-notes/projects/api/Index.md")),
    /context 9[^]*— Café\n[^]*\[\[bom\]\] — context — two lines\n$/,
  );
  assertEquals((await w.cli(["memory:show", "context", "--json"])).json.notes.length, 9);
  const search = succeeded(await w.cli(["memory:search", "kraken", "--limit", "20", "--json"]));
  assertEquals(search.json.results.length, 6);
  assertMatch(search.stderr, /huge\.md.*4 MiB/);
});

Deno.test("indexes follow hand edits, and never replace a file of the user's", async () => {
  using w = await workspace();
  const project = "vault/agent-notes/projects/api";
  w.write("vault/INDEX.md", "My own.");
  w.write(`${project}/Index.md`, "My own too.");
  const { path } = (await w.cli(["memory:add", "First", "b", "--json"], { cwd: "api" })).json;
  assertEquals([w.read("vault/INDEX.md"), Object.values(w.tree(project)).includes("My own too.")], [
    "My own.",
    true,
  ]);
  assertStringIncludes((await w.session()).started.context, "The index is INDEX (vaultgate).md");
  w.edit(path, (text) => text.replace("# First", "# Renamed"));
  w.write(`${project}/Ideas/by-hand.md`, "# By hand");
  await out(w, ["memory:index"]);
  assertMatch(
    w.read("vault/INDEX (vaultgate).md"),
    /^(?=[^]*Context\/[^\n]* — Renamed)(?=[^]*api\/Ideas\/by-hand\]\])/,
  );
  const written = Deno.statSync(w.path(`${project}/Index.md`)).ino;
  await out(w, ["memory:index"]);
  assertEquals(Deno.statSync(w.path(`${project}/Index.md`)).ino, written);
});

Deno.test("INDEX.md and the brief stay bounded as the vault grows", async () => {
  using w = await workspace();
  const index =
    async () => (await out(w, ["memory:index"]), w.read("vault/INDEX.md").trimEnd().split("\n"));
  fillVault(w, 186);
  const rows = (await index()).filter((line) => line.startsWith("- [["));
  assertEquals([rows.length, rows.at(-1).split(" — ")[1]], [160, "27 session logs"]);
  fillVault(w, 1500);
  for (let at = 0; at < 200; at++) {
    w.write(`vault/agent-notes/projects/p${at}/Context/2020-01-01_a.md`, "# A");
  }
  const lines = await index();
  assert(lines.length <= 200, `${lines.length} lines`);
  assertMatch(
    lines.join("\n"),
    /## Newest[^]*note-1499[^]*api\/Index\]\] — api — 12\d\d notes[^]*\d+ more, in/,
  );

  for (let at = 0; at < 9; at++) {
    w.plan(undefined, `${"long".repeat(40)}${at}/${"task".repeat(40)}`);
  }
  const context = (await w.session()).started.context.replace(`\n${w.read(RULES_FILE)}`, "");
  assert(context.length <= 4000, `${context.length} characters`);
  assertMatch(
    context,
    /Open plans[^]*5 more[^]*last session[^]*- decision: [^]*- mistake: [^]*\n14\d\d more notes.*memory:search.*INDEX\.md\.$/,
  );
});

Deno.test("a note of the user's that quotes the generated mark is kept and searched", async () => {
  using w = await workspace();
  const text = `# Mine\n\nThe lighthouse files say:\n\n${GENERATED}\n`;
  w.write("vault/INDEX.md", text);
  await out(w, ["memory:add", "First", "b"]);
  assertEquals(w.read("vault/INDEX.md"), text);
  assertStringIncludes(await out(w, ["memory:search", "lighthouse"]), "vault/INDEX.md");
  w.edit(
    "vault/INDEX (vaultgate).md",
    (old) => `---\nicon: x\n---\n${old}`.replaceAll("\n", "\r\n"),
  );
  await out(w, ["memory:add", "Second", "b"]);
  assertStringIncludes(w.read("vault/INDEX (vaultgate).md"), "Second");
});

Deno.test("the brief reads only recent notes, in the vault and in local storage", async () => {
  using w = await workspace();
  const note = (title, type) => `---\ntype: ${type}\nproject: api\n---\n# ${title}\n`;
  const fill = (size, folderOf) => {
    w.write(`${folderOf("Feedback")}/2020-01-01_old.md`, note("Ancient", "feedback"));
    for (let at = 0; at < size; at++) {
      w.write(
        `${folderOf("Decisions")}/2024-01-01_${at}.md`,
        note("Recent ".repeat(22), "decision"),
      );
    }
  };
  const brief = async () => (await w.session({ cwd: "api" })).started.context;
  fill(1500, (folder) => `vault/agent-notes/projects/api/${folder}`);
  await out(w, ["memory:index"]);
  assertMatch(await brief(), /^(?![^]*Ancient)[^]*decision: Recent[^]*\n1496 more notes/);
  w.configure({ memory: { storage: "local" } });
  fill(600, (folder) => `${w.home}/.claude/agent-memory/${folder}`);
  assertMatch(await brief(), /^(?![^]*Ancient)[^]*decision: Recent[^]*\nAt least 495 more notes/);
});
