import {
  assert,
  assertEquals,
  assertMatch,
  assertNotEquals,
  assertNotMatch,
  assertStringIncludes,
} from "@std/assert";
import { extract } from "@std/front-matter/yaml";
import { basename } from "@std/path";
import { withoutMarks } from "../../lib/markdown/layout.ts";
import { fillTemplate } from "../../lib/workspace/template.ts";
import { failed, run, Scratch, succeeded, workspace } from "../support/workspace.ts";

const add = async (w, args, options) =>
  succeeded(await w.cli(["memory:add", "--json", ...args], { cwd: "api", ...options })).json;
const inSession = (id) => ({ env: { CLAUDE_CODE_SESSION_ID: id } });
const stem = ({ path }) => basename(path, ".md");
const INDEX = "vault/agent-notes/projects/api/Index.md";

Deno.test("memory:add works with no configuration, in the default vault", async () => {
  using w = new Scratch();
  await w.repo(".");
  const { stdout } = succeeded(await w.task(["memory:add", "title", "body", "decision", "lead"]));
  assertMatch(
    stdout,
    /home\/Obsidian\/vaultgate\/agent-notes\/projects\/work\/Decisions\/\d{4}-\d\d-\d\d_title\.md\n$/,
  );
  assertEquals((await w.task(["memory:search", "body", "--json"])).json.results[0].title, "title");
  assertEquals((await w.task(["memory:vault", "--json"])).json, {
    storage: "obsidian",
    path: `${w.home}/Obsidian/vaultgate`,
  });
  assertEquals(await w.git(".", "status", "--porcelain"), "");
});

Deno.test("the skill states the format that its own command writes", async () => {
  using w = await workspace();
  const skill = fillTemplate("claude/skills/vault-memory/SKILL.md");
  const [command, path, format] = [/```sh\n(.*)/, /writes `(.*)`/, /```markdown\n([^]*?)```/].map((
    pattern,
  ) => pattern.exec(skill)[1]);
  const env = { HOME: w.home, CLAUDE_CODE_SESSION_ID: "s1" };
  const saved = succeeded(
    await run("sh", ["-c", command.replace("vaultgate", w.launcher)], { cwd: w.path("api"), env }),
  );
  const written = saved.stdout.trim().slice("Saved ".length);
  const general = (text) =>
    text.replace(/\S+T\S+Z/, "<timestamp>").replace(/\d{4}-\d\d-\d\d/, "<date>").replace(
      "s1",
      "<session id>",
    ).replace(/\bapi\b/, "<project>");
  assertEquals([general(written.slice(w.vault.length + 1)), general(w.read(written))], [
    path,
    format,
  ]);
});

Deno.test("titles, tags and names stay text", async () => {
  using w = await workspace();
  const title = '2026-01-02 ../a: "b" [[c]] #d\n---';
  const note = await add(w, [
    title,
    "-",
    "Patterns",
    "true",
    "--description",
    "007",
    "--tag",
    "#a, null",
    "--project",
    "../x",
  ], { input: "- item\n```\nopen" });
  assertMatch(note.path, /vault\/agent-notes\/projects\/x\/Patterns\/[\d-]{10}_a-b-c-d\.md$/);
  const { attrs, body } = extract(w.read(note.path));
  assertEquals([attrs.type, attrs.agent, attrs.description, attrs.tags], [
    "pattern",
    "true",
    "007",
    ["a", "null"],
  ]);
  assertEquals(
    withoutMarks(body).trim(),
    '# 2026-01-02 ../a: "b" [[c]] #d ---\n\n- item\n```\nopen\n```\n\n## Related',
  );
  await add(w, [title, "x"]);
  assertStringIncludes(w.read(INDEX), String.raw`"b" \[\[c\]\] #d`);
  failed(
    await w.cli(["memory:add", "t", "b", "hunch"]),
    2,
    "decision, mistake, pattern, context, feedback, session",
  );
  failed(await w.cli(["memory:add", " ", "b"]), 2, "without a title");
  failed(await w.cli(["memory:add", "t", "-"], { input: "x".repeat(5 * 2 ** 20) }), 1, "4 MiB");
});

Deno.test("a session has one note, across projects and days, with each link inside its section", async () => {
  using w = await workspace();
  const first = await add(w, ["Same", "one"], inSession("s1"));
  const folder = w.path("vault/agent-notes/projects/api/Sessions");
  const log = `${folder}/2020-01-01_s1.md`;
  Deno.renameSync(`${folder}/${Object.keys(w.tree(folder)).map((path) => basename(path))[0]}`, log);
  w.edit(log, (text) => text.replaceAll("\n", "\r\n"));
  assertEquals(
    (await add(w, ["Phase one", "It is done.", "session"], { ...inSession("s1"), cwd: "web" }))
      .path,
    log,
  );
  const second = await add(w, ["Same", "two"], { ...inSession("s1"), cwd: "web" });
  assertMatch(stem(second), /_same_\d{6}$/);
  assertEquals(extract(w.read(second.path)).attrs.session, "2020-01-01_s1");
  const [, links, update] = w.read(log).split(/## Linked notes|## Update \S+/);
  assertEquals(
    links,
    `\r\n\r\n- [[${stem(first)}]] — context — Same\r\n- [[${
      stem(second)
    }]] — context — Same\r\n\r\n`,
  );
  assertEquals(update.trim(), "Phase one\r\n\r\nIt is done.");
  assertNotMatch(w.read(log), /^session:/m);

  assertMatch(stem(await add(w, ["No id", "x", "session"])), /_no-id$/);
  w.write(`${w.home}/.claude/projects/${w.root.replace(/[^a-z0-9]/gi, "-")}/s2.jsonl`, "");
  assertMatch(
    stem(await add(w, ["By transcript", "x", "session"], { env: { CLAUDECODE: "1" } })),
    /_s2$/,
  );
});

Deno.test("sixty processes adding at once lose no note, link or index row", async () => {
  using w = await workspace();
  succeeded(await w.cli(["memory:add", "--help"]));
  const kinds = [["Equal title", "decision"], ["潮汐表", "context"], ["Приливы", "mistake"], [
    "Progress",
    "session",
  ]];
  const results = await Promise.all(
    Array.from(
      { length: 60 },
      (_, at) =>
        w.cli(["memory:add", kinds[at % 4][0], `body-${at}.`, kinds[at % 4][1], "--json"], {
          cwd: "api",
          ...inSession("s1"),
        }),
    ),
  );
  const log = results[3].json.path;
  results.forEach((result, at) => {
    assertEquals([result.code, result.stderr], [0, ""]);
    assertStringIncludes(w.read(result.json.path), `body-${at}.`);
    const once = (path, link) =>
      assertEquals(w.read(path).split(link).length, 2, `${link} in ${path}`);
    if (at % 4 !== 3) once(log, `[[${stem(result.json)}]]`);
    once(INDEX, `[[${stem(result.json)}]]`);
    once("vault/INDEX.md", at % 4 === 3 ? "1 session log" : `/${stem(result.json)}]]`);
  });
  assertEquals(new Set(results.map(({ json }) => json.path)).size, 46);
  assertEquals((await w.cli(["memory:index", "--json"])).json.changed, []);
});

Deno.test("a project is a repo: the same from a subfolder, a worktree or a clone, and not its namesake", async () => {
  using w = await workspace();
  const project = async (cwd) => (await add(w, ["t", "b"], { cwd })).project;
  await w.repo("other/api");
  w.write("api/src/a.js", "");
  await w.git("api", "worktree", "add", "-q", w.path("tree"));
  await w.git(".", "clone", "-q", "api", "clone/api");
  assertEquals([
    await project("api/src"),
    await project("tree"),
    await project("clone/api"),
    await project("."),
  ], ["api", "api", "api", "work"]);
  const namesake = await project("other/api");
  assertMatch(namesake, /^api-[0-9a-f]{6}$/);
  Deno.renameSync(w.path("other"), w.path("moved"));
  assertEquals(await project("moved/api"), namesake);

  for (
    const [folder, url] of [["a/web", "git@example.com:acme/web.git"], [
      "b/web",
      "https://u:p@example.com/Acme/web",
    ], ["c/web", "https://example.com/else/web"]]
  ) {
    await w.repo(folder);
    await w.git(folder, "remote", "add", "origin", url);
  }
  assertEquals([await project("a/web"), await project("b/web")], ["web", "web"]);
  assertNotEquals(await project("c/web"), "web");
  assertNotMatch(w.read("vault/agent-notes/projects/web/project.json"), /u:p/);
});

Deno.test("a superseded note stays, and leaves the brief and default searches", async () => {
  using w = await workspace();
  const old = await add(w, ["Counts in Postgres", "counts", "decision"]);
  failed(
    await w.cli(["memory:add", "t", "b", "--supersedes", "no such note"]),
    1,
    "Nothing was saved",
  );
  const newer = await add(w, [
    "Counts in Redis",
    "counts",
    "decision",
    "--supersedes",
    "Counts in Postgres",
  ]);
  assertEquals(extract(w.read(old.path)).attrs.superseded_by, stem(newer));
  const found = async (...flags) =>
    (await w.cli(["memory:search", "counts", "--json", ...flags])).json.results.length;
  assertEquals([await found(), await found("--all")], [1, 2]);
  assertEquals((await w.session()).started.context.match(/Counts in \w+/g), ["Counts in Redis"]);
});

Deno.test("local storage keeps plain files by agent, and disabled storage says that it saved nothing", async () => {
  using w = await workspace();
  w.configure({ memory: { storage: "local" } });
  const { path } = await add(w, ["Plain", "a local fact", "decision", "lead"], inSession("s1"));
  assertMatch(path, /home\/\.claude\/agent-memory\/lead\/[\d-]{10}_plain\.md$/);
  assertNotMatch(w.read(path), /\[\[/);
  assertStringIncludes((await w.cli(["memory:show", "lead"])).stdout, "a local fact");
  assertEquals((await w.cli(["memory:search", "fact", "--json"])).json.results.length, 1);
  assertStringIncludes((await w.session()).started.context, "decision: Plain");
  w.configure({ memory: { storage: "disabled" } });
  assertStringIncludes(
    succeeded(await w.cli(["memory:add", "t", "b"])).stdout,
    "nothing was saved",
  );
  assert(!Object.keys(w.tree("vault")).length);
});

Deno.test("a title means the current note, however often it was superseded", async () => {
  using w = await workspace();
  const shown = async (name) =>
    succeeded(await w.cli(["memory:show", name, "--json"], { cwd: "api" })).json.notes[0].stem;
  const notes = [await add(w, ["Rate limit", "1"], { cwd: "api" })];
  await add(w, ["Rate limit", "another project's"], { cwd: "web" });
  for (const body of ["2", "3", "4"]) {
    notes.push(await add(w, ["Rate limit", body, "--supersedes", "Rate limit"], { cwd: "api" }));
  }
  assertEquals(notes.map(({ path }) => extract(w.read(path)).attrs.superseded_by), [
    ...notes.slice(1).map(stem),
    undefined,
  ]);
  for (const name of ["Rate limit", "rate-limit"]) assertEquals(await shown(name), stem(notes[3]));
  assertEquals(await shown(stem(notes[0])), stem(notes[0]));
  const renamed = await add(w, ["Other", "5", "--supersedes", "rate-limit"], { cwd: "api" });
  w.edit(renamed.path, (text) => text.replace("# Other", "# Rate limit"));
  assertEquals(await shown("Rate limit"), stem(renamed));
});

Deno.test("tags are made into ones that Obsidian accepts, and are found as they were typed", async () => {
  using w = await workspace();
  const tags = {
    "rate limit": "rate-limit",
    "2024": "_2024",
    "C++": "Cpp",
    "c#": "csharp",
    "v1.2": "v1-2",
    "/db / sql/": "db/sql",
    "潮汐🌊": "潮汐🌊",
  };
  const { path } = await add(w, [
    "Tagged",
    "x",
    ...[...Object.keys(tags), "!?"].flatMap((tag) => ["--tag", tag]),
  ]);
  assertEquals(extract(w.read(path)).attrs.tags, Object.values(tags));
  for (const tag of Object.keys(tags)) {
    assertEquals(
      (await w.cli(["memory:search", "tagged", "--tag", tag, "--json"])).json.results.length,
      1,
      tag,
    );
  }
});

Deno.test("a body's own frontmatter joins the note's, and prose between rules stays text", async () => {
  using w = await workspace();
  await w.git("api", "config", "user.name", "Test Person");
  const input = "---\ntags: [rate limit]\nalias: Throttle\ndescription: Why\ntype: idea\n" +
    "metadata:\n  kind: user\nticket: '007'\n---\n\nThe text.\n";
  const { attrs, body } = extract(
    w.read((await add(w, ["Piped", "-", "--tag", "a"], { input })).path),
  );
  const { created_at: _, ...fields } = attrs;
  assertEquals(fields, {
    type: "context",
    description: "Why",
    project: "api",
    author: "Test Person",
    tags: ["a", "rate-limit"],
    aliases: ["Throttle"],
    source_type: "idea",
    metadata: ["kind: user"],
    ticket: "007",
  });
  assertEquals(body.trim(), "# Piped\n\nThe text.\n\n## Related");
  const prose = "---\nJust a thought.\n---\nMore.";
  assertStringIncludes(w.read((await add(w, ["Ruled", "-"], { input: prose })).path), prose);
  const { path } = (await w.cli(["decision:new", "api", "Queues", "--json"])).json;
  assertEquals(extract(w.read(path)).attrs.author, "Test Person");
});

Deno.test("--asked finds a note by its symptom, and a near repeat is saved and names the first", async () => {
  for (const storage of ["obsidian", "wiki", "local"]) {
    using w = await workspace({ repos: ["api"] });
    w.configure({ memory: { storage } });
    const first = await add(w, [
      "Counts live in Redis",
      "Postgres locked under load.",
      "--asked",
      "429s, after a deploy",
    ]);
    assertEquals(extract(w.read(first.path)).attrs.aliases, ["429s, after a deploy"]);
    assertEquals(
      (await w.cli(["memory:search", "deploy", "--json"])).json.results[0].title,
      "Counts live in Redis",
    );
    assertEquals(
      (await add(w, ["Redis evicts sessions", "Its policy is LRU."])).repeats,
      undefined,
    );
    const again = ["The counts are kept in Redis", "Under load, Postgres locks."];
    const { stdout } = succeeded(await w.cli(["memory:add", ...again], { cwd: "api" }));
    assertMatch(stdout, /^Saved .*kept-in-redis\.md\n/);
    assertStringIncludes(stdout, `It nearly repeats "Counts live in Redis": ${first.path}`);
  }
});
