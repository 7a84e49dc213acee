import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { extract } from "@std/front-matter/yaml";
import { resolvePointer } from "../../lib/knowledge/pointers/resolve.ts";
import { failed, killedAt, succeeded, workspace } from "../support/workspace.ts";

const HEAD = "\uFEFF---\r\nname: 'Tide: units'\r\nmetadata:\r\n  type: project\r\n---\r\n";
const BODY = "\r\nHeights are in millimetres.\r\n\r\n## Update 2020-01-01\r\n```\r\nstill so";
const NOTE = "vault/memories/demo/Tide- units.md";
const exact = (path) =>
  new TextDecoder("utf-8", { ignoreBOM: true }).decode(Deno.readFileSync(path));

async function withMemory() {
  const w = await workspace();
  w.folder = `${w.home}/.claude/projects/demo/memory`;
  w.file = w.write(`${w.folder}/fact.md`, HEAD + BODY);
  w.save = (...flags) => w.cli(["pointer:save", "--file", w.file, "--tag", "tides", ...flags]);
  return w;
}

Deno.test("save previews, then leaves a pointer, and restore gives the body back", async () => {
  using w = await withMemory();
  const pointer = "vault: memory | note: memories/demo/Tide- units.md";
  assertStringIncludes(
    succeeded(await w.save()).stdout,
    `vault: memory\nnote: memories/demo/Tide- units.md\naction: create\npointer: ${pointer}\n`,
  );
  assertEquals([w.tree("vault"), exact(w.file)], [{}, HEAD + BODY]);
  assertStringIncludes(succeeded(await w.save("--apply")).stdout, "pointer-written");
  assertEquals(exact(w.file), `${HEAD}${pointer}\r\n`);
  const { created: _, updated: __, ...fields } = extract(w.read(NOTE)).attrs;
  assertEquals(fields, {
    type: "concept",
    title: "Tide: units",
    status: "seed",
    tags: ["tides"],
    project: "demo",
    memory_id: "fact",
  });
  assertStringIncludes(succeeded(await w.save("--apply")).stdout, "already-pointer");

  succeeded(await w.cli(["pointer:restore", "--file", w.file]));
  assertStringIncludes(exact(w.file), pointer);
  succeeded(await w.cli(["pointer:restore", "--file", w.file, "--apply"]));
  assertEquals([exact(w.file), w.exists(NOTE)], [HEAD + BODY, true]);

  const actions = [];
  for (const body of [BODY, "Now in metres.\n", "Now in metres.", "in metres."]) {
    w.write(w.file, HEAD + body);
    actions.push(succeeded(await w.save("--apply", "--json")).json.action);
  }
  assertEquals(actions, ["unchanged", "append", "unchanged", "append"]);
  assertMatch(w.read(NOTE), /still so\n```\n\n## Update [\d-]{10}\n\nNow in metres\.\n/);
});

Deno.test("a save that is refused keeps the full text", async () => {
  using w = await withMemory();
  w.write("vault/mine.md", "My own.");
  w.write("vault/other.md", "---\nmemory_id: other\n---\nx");
  Deno.symlinkSync(w.path("api"), w.path("vault/linked"));
  for (
    const [note, words] of [
      ["mine.md", "Collision"],
      ["other.md", "Collision"],
      ["../a.md", "climbs out"],
      ["linked/a.md", "symlink"],
      ["a|b.md", "a pipe"],
    ]
  ) {
    const result = await w.save("--apply", "--note", note);
    failed(result, 1, words);
    assertStringIncludes(result.stdout, "kept-full-text: ");
  }
  failed(await w.cli(["pointer:save", "--file", w.file]), 2, "--tag");
  assertEquals([exact(w.file), w.read("vault/mine.md"), w.exists("api/a.md")], [
    HEAD + BODY,
    "My own.",
    false,
  ]);
  const secret = `The key is ghp_${"aB3".repeat(12)}`;
  w.write(w.file, secret);
  failed(await w.save("--apply"), 1, "credential");
  assertEquals([exact(w.file), w.read("vault/memories/demo/fact.md").includes("aB3")], [
    secret,
    false,
  ]);
});

Deno.test("notes go to the sole primary vault, else the default, else the first", async () => {
  using w = await withMemory();
  const chosen = async (a, b) => {
    w.write(`${w.home}/.claude/obsidian/config.json`, {
      vaults: { a: { path: w.vault, ...a }, b: { path: w.vault, ...b } },
    });
    const { vault, reason } = (await w.save("--json")).json;
    return vault ?? /\d vaults/.exec(reason)[0];
  };
  const [primary, recall] = [{ role: "primary" }, { role: "recall" }];
  assertEquals(
    [
      await chosen({ default: true }, primary),
      await chosen({}, { default: true }),
      await chosen(),
      await chosen(primary, primary),
      await chosen(recall),
    ],
    ["b", "b", "a", "2 vaults", "0 vaults"],
  );
});

Deno.test("migrate goes on past a refusal", async () => {
  using w = await withMemory();
  for (const [name, text] of Object.entries({ MEMORY: "index", bad: "vault:", last: "Prose." })) {
    w.write(`${w.folder}/${name}.md`, text);
  }
  const { code, json } = await w.cli([
    "pointer:migrate",
    "--memory-dir",
    w.folder,
    "--tag",
    "t",
    "--apply",
    "--json",
  ]);
  assertEquals([code, json.counts, w.read(`${w.folder}/MEMORY.md`)], [1, {
    "kept-full-text": 1,
    "pointer-written": 2,
  }, "index"]);
});

Deno.test("a kill at each step of a save leaves the full text or a working pointer", async () => {
  using w = await withMemory();
  for (const body of [BODY, "A later text."]) {
    const before = w.exists(NOTE) && w.read(NOTE);
    const outcomes = new Set();
    for (let step = 1, killed = true; killed; step++) {
      w.write(w.file, HEAD + body);
      if (before) w.write(NOTE, before);
      else if (w.exists(NOTE)) Deno.removeSync(w.path(NOTE));
      killed = await killedAt(w, step, "pointer_save", ["--file", w.file, "--tag", "t", "--apply"]);
      const { state, path } = resolvePointer(w.file, w.environment());
      assert(
        state === "resolved" ? w.read(path).includes(body) : exact(w.file) === HEAD + body,
        `step ${step}: ${state}`,
      );
      if (killed) outcomes.add(`${state}, note ${w.exists(NOTE) && w.read(NOTE).includes(body)}`);
    }
    assertEquals([...outcomes], [
      "full-text, note false",
      "full-text, note true",
      "resolved, note true",
    ]);
  }
});

Deno.test("a saved note is listed in the workspace's INDEX.md, and no other vault gets one", async () => {
  using w = await withMemory();
  succeeded(await w.save("--apply"));
  assertStringIncludes(w.read("vault/INDEX.md"), "[[memories/demo/Tide- units]]");
  const migrate = () => w.cli(["pointer:migrate", w.folder, "--tag", "t", "--apply"]);
  w.write(`${w.folder}/second.md`, "Text.");
  succeeded(await migrate());
  assertStringIncludes(w.read("vault/INDEX.md"), "[[memories/demo/second]]");
  w.write("other/a.md", "");
  w.write(`${w.home}/.claude/obsidian/config.json`, {
    vaults: { work: { path: w.path("other") } },
  });
  w.write(w.file, "Text.");
  succeeded(await w.save("--apply"));
  assertEquals([w.exists("other/memories/demo/fact.md"), w.exists("other/INDEX.md")], [
    true,
    false,
  ]);
});

Deno.test("a saved note has formatter comments only in a vault that is inside a code repo", async () => {
  using w = await withMemory();
  for (const [folder, isMarked] of [[`${w.home}/notes`, false], [w.path("api/notes"), true]]) {
    w.write(`${folder}/a.md`, "");
    w.write(`${w.home}/.claude/obsidian/config.json`, { vaults: { work: { path: folder } } });
    for (const body of ["*  one\n", "*  two\n"]) {
      w.write(w.file, body);
      succeeded(await w.save("--apply"));
      assertEquals(w.read(`${folder}/memories/demo/fact.md`).includes("<!--"), isMarked, folder);
    }
  }
});
