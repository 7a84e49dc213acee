// Two people share a vault through git, each with a workspace and a home of their own.
import {
  assert,
  assertEquals,
  assertMatch,
  assertNotMatch,
  assertStringIncludes,
} from "@std/assert";
import { write } from "../../lib/install/simulation/script.ts";

import {
  execute,
  failed,
  play,
  review,
  run,
  Scratch,
  succeeded,
  workspace,
} from "../support/workspace.ts";
import { init } from "../../lib/install/setup/init.ts";
import { installed, NO_HISTORY } from "../upgrade/release.ts";

const WIKI = "vault/agent-notes/knowledge/wiki";
const ok = async (w, args, options) => succeeded(await w.cli(args, options));

/** A teammate's workspace, with a clone of `source` at `top`: the vault, or the repo around it. */
async function teammate(name, source, top) {
  const w = Object.assign(new Scratch(), { name, top });
  w.write(`${w.home}/.gitconfig`, `[user]\nname = ${name}\n`);
  await w.git(".", "clone", "-q", source.path(top), top);
  if (top === "vault") await w.git(".", "clone", "-q", source.path("api"), "api");
  await init({ workspace: w.root, vault: "vault" }, w.environment());
  // Each has an install of their own.
  if (top === ".") w.write(".git/info/exclude", ".claude\nCLAUDE.md\n");
  return w;
}

/** Adds one of everything, and commits it. */
async function work(w) {
  const { name, top } = w;
  const [cwd, repo] = top === "." ? [".", "work"] : ["api", "api"];
  const session = await w.session();
  const options = { cwd, env: { CLAUDE_CODE_SESSION_ID: session.session } };
  await ok(w, ["memory:add", `Note of ${name}`, "Text.", "decision"], options);
  await ok(w, ["wiki:add", `Page of ${name}`, "About the overview."], options);
  w.write(`${cwd}/${name}.txt`, `Source of ${name}.\n`);
  await ok(w, ["wiki:ingest", `${name}.txt`, "--entity", "Redis"], options);
  await w.commit(top === "." ? "." : "api");
  await ok(w, ["task:add", `Task of ${name}`], options);
  const memory = w.write(`${w.home}/.claude/projects/shop/memory/${name}.md`, "A fact.\n");
  await ok(w, ["pointer:save", "--file", memory, "--tag", "fact", "--apply"]);
  const id = `shop/${name.toLowerCase()}`;
  await ok(w, ["plan:new", id, "--step", `one:${repo}:it works`]);
  const note = (file) => `${w.vault}/${id.replace("/", "/plans/")}/${file}.md`;
  const edit = write(w.path(`${cwd}/${name}.js`), "1\n");
  await play(session, review(note("00-master-plan")));
  await play(session, execute(note("step-01-one"), edit), review(note("step-01-one")));
  await ok(w, ["plan:close", id, "--summary", "Done."]);
  const { token } = (await ok(w, ["wiki:update", "--json"], options)).json;
  await ok(w, ["wiki:update", "--mark", token], options);
  await w.commit(top);
}

const pull = (w, from, ...flags) =>
  w.git(
    w.top,
    "pull",
    "-q",
    "--no-edit",
    ...flags.length ? flags : ["--no-rebase"],
    from.path(from.top),
    "mine",
  );

async function assertMerges(source, top) {
  using one = await teammate("One", source, top);
  using two = await teammate("Two", source, top);
  const project = top === "." ? "work" : "api";
  for (const w of [one, two]) {
    await work(w);
    await w.git(top, "branch", "mine");
  }

  // A merge on GitHub uses no driver. Only lines that both added to one file then conflict.
  await one.git(top, "fetch", "-q", two.path(top), "mine");
  const attributes = one.write(`${top}/.git/info/attributes`, "* !merge\n");
  const { stdout } = await run("git", [
    "merge-tree",
    "--write-tree",
    "--name-only",
    "--no-messages",
    "HEAD",
    "FETCH_HEAD",
  ], { cwd: one.path(top) });
  assertEquals(stdout.trim().split("\n").slice(1).map((path) => path.split("/").at(-1)), [
    "overview.md",
    "redis.md",
    "tasks.md",
  ]);
  Deno.removeSync(attributes);

  await pull(one, two);
  await pull(two, one, "--rebase");
  for (const w of [one, two]) {
    const { context } = (await w.session()).started;
    for (const name of ["One", "Two"]) {
      const plan = `shop/plans/${name.toLowerCase()}/00-master-plan`;
      for (
        const [text, wanted] of [
          [context, `Note of ${name}`],
          [w.read(`vault/agent-notes/projects/${project}/Index.md`), `Note of ${name}`],
          [w.read("vault/INDEX.md"), `Note of ${name}`],
          [w.read("vault/INDEX.md"), plan],
          [w.read("vault/INDEX.md").toLowerCase(), `memories/shop/${name.toLowerCase()}`],
          [w.read("vault/Board.md"), plan],
          [w.read(`${WIKI}/index.md`), `Page of ${name}`],
          [w.read(`${WIKI}/log.md`), `add | Page of ${name}`],
          [w.read(`${WIKI}/concepts/overview.md`), `[[page-of-${name.toLowerCase()}]]`],
          [w.read(`${WIKI}/concepts/page-of-${name.toLowerCase()}.md`), `\nauthor: ${name}\n`],
          [w.read(`vault/${plan}.md`), `\nauthor: ${name}\n`],
          [(await ok(w, ["task:list"])).stdout, `Task of ${name}`],
        ]
      ) assertStringIncludes(text, wanted);
    }
    assertEquals(w.read(`${WIKI}/log.md`).match(/add \| Overview/g).length, 1);
    assertEquals(w.read(`${WIKI}/entities/redis.md`).match(/^created_at/gm).length, 1);
    assertEquals((await ok(w, ["memory:index"])).stdout, "No index needed a change.\n");
    assertNotMatch((await w.cli(["wiki:lint"])).stdout, /Stale index|Changed sources|Broken/);
    assertNotMatch(await w.git(top, "status", "--porcelain"), /index\.md|Board|log|project/i);
    for (const [path, text] of Object.entries(w.tree("vault"))) {
      if (path.includes("/.git/")) continue;
      for (const { base } of [source, one, two]) assert(!text.includes(base), `${path}: ${text}`);
    }
    assertStringIncludes(w.read("vault/.gitignore"), ".obsidian/workspace.json\n");
    assertMatch(w.read("vault/.gitattributes"), /\*\.png binary$/);
  }
}

async function seed(w, top) {
  const cwd = top === "." ? "." : "api";
  w.write("vault/.gitignore", ".obsidian/workspace.json\n");
  w.write("vault/.gitattributes", "*.png binary");
  await ok(w, ["memory:add", "First", "Text."], { cwd });
  await ok(w, ["wiki:add", "Overview", "See the page of one, and the page of two."]);
  await ok(w, ["plan:new", "shop/first", "--step", `one:${top === "." ? "work" : "api"}`]);
  await ok(w, ["plan:override", "abandon", "shop/first", "--reason", "Later."]);
  if (top === ".") w.write(".git/info/exclude", ".claude\nCLAUDE.md\n");
  else await w.git(top, "init", "-q", "-b", "main");
  await w.commit(top);
}

Deno.test("a vault in a code repo merges in either order, and each index is then right", async () => {
  using w = await workspace({ repos: ["."] });
  await seed(w, ".");
  assertNotMatch(await w.git(".", "ls-files"), /index\.md|Board|log\.md|project\./i);
  await assertMerges(w, ".");
});

Deno.test("so does a vault that is its own repo, and has the indexes of 0510bec in git", {
  ignore: NO_HISTORY,
}, async () => {
  using w = await installed("0510bec");
  await seed(w, "vault");
  assertMatch(await w.git("vault", "ls-files"), /Board\.md[^]*log\.md[^]*project\.json/);
  await assertMerges(w, "vault");
});

Deno.test("a finished task does not come back with a merge, and one that is added again stays", async () => {
  using source = await workspace({ repos: ["api"] });
  await source.git("vault", "init", "-q", "-b", "main");
  for (const task of ["Rotate keys", "Tune limits"]) await ok(source, ["task:add", task]);
  await source.commit("vault");
  using one = await teammate("One", source, "vault");
  using two = await teammate("Two", source, "vault");
  await ok(one, ["task:done", "Tune"]);
  await ok(two, ["task:add", "Write docs"]);
  for (const w of [one, two]) await w.commit("vault");
  await two.git("vault", "branch", "mine");
  await pull(one, two);
  const open = async () =>
    (await ok(one, ["task:list", "--json"])).json.tasks.map(({ text }) => text);
  await one.session();
  assertEquals(await open(), ["Rotate keys", "Write docs"]);
  assertMatch(one.read("vault/projects/work/tasks-done.md"), /: Tune limits \(by One\)\n/);

  await one.commit("vault");
  await ok(one, ["task:add", "Tune limits"]);
  await ok(one, ["task:done", "Rotate"]);
  await ok(one, ["task:add", "Rotate keys"]);
  await one.commit("vault");
  await one.session();
  assertEquals(await open(), ["Write docs", "Tune limits", "Rotate keys"]);
});

Deno.test("git keeps the user's own Board.md, and an index that they ask it to keep", async () => {
  using w = await workspace();
  await w.git("vault", "init", "-q");
  w.write("vault/Board.md", "# My kanban\n");
  w.write("vault/.gitignore", "!/INDEX.md\r\n");
  w.write("vault/Plans.base", "views: []\n");
  await ok(w, ["plan:new", "a/b"]);
  await w.commit("vault");
  assertEquals((await ok(w, ["memory:add", "First", "Text."])).stderr, "");
  const tracked = (await w.git("vault", "ls-files")).split("\n").filter((path) =>
    !path.includes("/")
  );
  assertEquals(tracked, [
    ".gitattributes",
    ".gitignore",
    "Board.md",
    "INDEX.md",
    "Memory.base",
    "Plans.base",
  ]);
  assertNotMatch(w.read("vault/.gitignore"), /[^\r]\n/);
  assertEquals(w.read("vault/Plans.base"), "views: []\n");
});

Deno.test("a project.json with folders in it still decides, and loses them at the next note", async () => {
  using w = await workspace({ repos: ["api"] });
  await w.repo("other/api");
  const claim = (project) => `vault/agent-notes/projects/${project}/project.json`;
  w.write(claim("api"), { places: [w.path("other/api"), "example.com/else/api"] });
  w.write(claim("api-0a1b2c"), { places: [w.path("api")] });
  for (const _ of ["with the folders", "without them"]) {
    for (const [cwd, project] of [["api", "api-0a1b2c"], ["other/api", "api"]]) {
      assertEquals(
        (await ok(w, ["memory:add", "t", "b", "--json"], { cwd })).json.project,
        project,
      );
    }
  }
  assertEquals(w.json(claim("api")), { places: ["example.com/else/api"] });
  assert(!JSON.stringify(w.tree("vault")).includes(w.base));
});

Deno.test("a sync tool's conflict copies are in no index, unless the original is gone", async () => {
  using w = await workspace();
  const { path } = (await ok(w, ["memory:add", "Merge conflict", "b", "--json"])).json;
  const page = (await ok(w, ["wiki:add", "Bucket", "b", "--json"])).json.path;
  const indexes = () =>
    ["vault/INDEX.md", "vault/agent-notes/projects/work/Index.md", `${WIKI}/index.md`].map((each) =>
      w.read(each)
    );
  const before = indexes();
  for (
    const mark of [
      " (Conflicted copy Laptop 202411281430)",
      " (Laptop's conflicted copy 2024-11-28)",
      ".sync-conflict-20241128-143000-ABCDEF1",
      "_conflict-20241128-143000",
      " (SFConflict a@example.com 2024-11-28-14-30-00)",
      "_Laptop_Nov-28-143000-2024_Conflict",
      " 2",
      " (1)",
      "-DESKTOP-4F2K9",
    ]
  ) for (const each of [path, page]) w.write(each.replace(/\.md$/, `${mark}.md`), w.read(each));
  await ok(w, ["memory:index"]);
  assertEquals(indexes(), before);
  const kept = [
    "Chapter",
    "Chapter 2",
    "lone (Conflicted copy Laptop 202411281430)",
    "bucket (conflict rules)",
  ];
  for (const name of kept) w.write(`${WIKI}/concepts/${name}.md`, "Text.");
  await ok(w, ["memory:index"]);
  for (const name of kept) assertStringIncludes(indexes()[2], `[[${name}]]`);
});

Deno.test("a project.json that cannot be read is named, and is not taken over", async () => {
  using w = await workspace({ repos: ["api"] });
  const claim = w.write("vault/agent-notes/projects/api/project.json", "<<<<<<< HEAD\n{}\n");
  const add = ["memory:add", "A title", "A body", "context"];
  failed(await w.cli(add, { cwd: "api" }), 1, `"${claim}": it is not valid JSON`);
  assertEquals(w.read(claim), "<<<<<<< HEAD\n{}\n");
});

Deno.test("properties that only look alike are not a merge's repeats", async () => {
  using w = await workspace({ repos: ["api"] });
  await w.git("vault", "init", "-q");
  const text = "---\ndc:title: Raft\ndc:creator: Ongaro\nURL: https://a.example\n" +
    "url: https://b.example\n---\n# Raft\n\nConsensus.\n";
  const page = w.write("vault/agent-notes/knowledge/wiki/sources/raft.md", text);
  succeeded(await w.cli(["memory:index"]));
  assertEquals(w.read(page), text);
});
