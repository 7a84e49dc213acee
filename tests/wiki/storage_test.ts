import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { succeeded } from "../support/workspace.ts";
import { WIKI, wikiWorkspace } from "./wiki.ts";

const listed = async (w, ...args) =>
  (await w.ok(["memory:list", ...args], { cwd: "api" })).notes.map(({ type, title }) =>
    `${type} ${title}`
  ).sort();

Deno.test("with wiki storage, records are pages, and the memory commands read them", async () => {
  using w = await wikiWorkspace({ repos: ["api", "web"] });
  const add = (args, cwd = "api") => w.ok(["memory:add", ...args], { cwd });
  await add(["Before", "A record.", "pattern"]);
  w.configure({ memory: { storage: "wiki" } });
  w.inherit();
  assertEquals(
    await add(["Counts in Redis", "See `index.js`.", "decision", "lead", "--tag", "shop"]),
    {
      storage: "wiki",
      path: w.path(`${WIKI}/concepts/counts-in-redis.md`),
      project: "api",
      type: "decision",
    },
  );
  const { type, tags, agent, project, anchor } = w.fields("concepts/counts-in-redis");
  assertEquals([type, tags, agent, project], ["concepts", ["decision", "shop"], "lead", "api"]);
  assertMatch(anchor, /^api@/);
  await add(["Only web", "Its own."], "web");
  await add(["Counts in Redis", "They were lost once.", "mistake"], "web");
  assertEquals(await listed(w), [
    "decision Cache predictions",
    "decision Counts in Redis",
    "mistake Counts in Redis",
    "pattern Before",
  ]);
  assert((await listed(w, "--project", "web")).includes("mistake Counts in Redis"));
  assertEquals((await w.ok(["memory:show", "lead"])).notes.length, 2);
  assertStringIncludes((await w.ok(["memory:show", "Counts in Redis"])).notes[0].text, "lost once");
  assertEquals((await w.ok(["memory:vault"])).pages, w.path(WIKI));

  const found = async () => (await w.ok(["memory:search", "walruses"])).results.length;
  await add(["Queue", "Walruses.", "decision"]);
  await add(["Broker", "Safer.", "decision", "--supersedes", "queue"]);
  assertEquals([w.fields("concepts/queue").superseded_by, await found()], ["broker", 0]);
  await add(["Queue", "Back again.", "decision"]);
  assertEquals(await found(), 1);
});

Deno.test("with wiki storage, a session has one page, which links its notes and takes the hooks' entries", async () => {
  using w = await wikiWorkspace();
  w.configure({ memory: { storage: "wiki" } });
  const options = { env: { CLAUDE_CODE_SESSION_ID: "abc-123" } };
  for (const body of ["One.", "Two."]) {
    await w.ok(["memory:add", "Keep counts", body, "decision"], options);
  }
  const { path } = await w.ok(["memory:add", "Progress", "Half done.", "session"], options);
  succeeded(await w.cli(["plan:new", "shop/limits"], options));
  assertMatch(path, /wiki\/sessions\/\d{4}-\d\d-\d\d_abc-123\.md$/);
  assertEquals(w.read(path).match(/.*\[\[keep-counts\]\].*/g), [
    "- [[keep-counts]] — decision — Keep counts",
  ]);
  assertMatch(w.read(path), /Progress\n\nHalf done\.[^]*Made the plan/);
  assertEquals(await listed(w), ["decision Keep counts", "session Session abc-123"]);
  assertEquals(await w.lint(), []);
});

Deno.test("with wiki storage, hooks start the session's page, and the brief and search know the types", async () => {
  using w = await wikiWorkspace();
  w.configure({ memory: { storage: "wiki" } });
  const options = { env: { CLAUDE_CODE_SESSION_ID: "abc-123" } };
  succeeded(await w.cli(["plan:new", "shop/limits"], options));
  await w.ok(["memory:add", "Keep counts", "In Redis.", "decision"], { ...options, cwd: "api" });
  const { context } = (await w.session()).started;
  assertMatch(context, /wiki\/sessions\/\S+_abc-123\.md\. It stopped at: Made the plan/);
  assertStringIncludes(
    context,
    "- decision: Keep counts (agent-notes/knowledge/wiki/concepts/keep-counts.md)",
  );
  assertEquals((await w.ok(["memory:search", "counts", "--type", "decision"])).results.length, 1);
  assertEquals(await w.lint(), []);
});

Deno.test("with wiki storage, a later entry adds its tags to the session's page", async () => {
  using w = await wikiWorkspace({ repos: ["api"] });
  w.configure({ memory: { storage: "wiki" } });
  const options = { cwd: "api", env: { CLAUDE_CODE_SESSION_ID: "one" } };
  await w.ok(["memory:add", "First", "One.", "session", "--tag", "aa"], options);
  const { path } = await w.ok(["memory:add", "Second", "Two.", "session", "--tag", "bb"], options);
  assertEquals(w.fields(path.slice(w.path(WIKI).length + 1, -".md".length)).tags, ["aa", "bb"]);
});
