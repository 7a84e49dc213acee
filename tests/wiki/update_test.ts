import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { execute, failed, play, review, run, succeeded } from "../support/workspace.ts";
import { wikiWorkspace } from "./wiki.ts";

const brief = ({ projects }) =>
  Object.fromEntries(projects.map(({ project, commits, plans, decisions, stale }) => [
    project,
    [
      ...commits.map(({ subject }) => subject),
      ...[...plans, ...decisions, ...stale].map(({ title }) => title),
    ],
  ]));

Deno.test("a mark covers what was printed, and nothing that came after", async () => {
  using w = await wikiWorkspace({ repos: ["api", "web"] });
  const api = { cwd: "api" };
  await w.ok(["memory:add", "Use Redis", "See `index.js`.", "decision"], api);
  await w.ok(["memory:add", "Not a decision", "b", "mistake"], api);
  const [plan, session] = [w.plan({ schema: "api" }), await w.session()];
  await play(session, review(plan.master), execute(plan.steps[0]), review(plan.steps[0]));
  succeeded(await w.cli(["plan:close", plan.id, "--summary", "Done."]));
  const before = w.tree("vault");
  const first = await w.ok(["wiki:update"], api);
  assertEquals(brief(first), { api: ["Start", "Limits", "Use Redis"] });
  assertEquals(w.tree("vault"), before);

  w.write("api/index.js", "// changed\n");
  await w.commit("api", "Came late");
  w.write(
    "vault/agent-notes/projects/api/Decisions/2001-01-01_synced.md",
    "# Synced in with an old date",
  );
  const second = await w.ok(["wiki:update"], api);
  assertEquals(await w.ok(["wiki:update", "--mark", first.token]), { marked: ["api"] });
  assertEquals(brief(await w.ok(["wiki:update"])), {
    api: ["Came late", "Synced in with an old date", "api:index.js changed"],
    web: ["Start"],
  });
  assertMatch(
    succeeded(await w.cli(["wiki:update"], api)).stdout,
    /^# api, since \S+Z\nCommits:\n[^]*--mark [0-9a-f]{16}\n$/,
  );
  for (const { token } of [second, first]) await w.ok(["wiki:update", "--mark", token]);
  assertEquals(
    succeeded(await w.cli(["wiki:update"], api)).stdout,
    "Nothing is new since the last sync.\n",
  );
  assertEquals(w.page("log").match(/ sync \| api$/gm).length, 2);
  for (const token of ["0123456789abcdef", "../x"]) {
    failed(await w.cli(["wiki:update", "--mark", token]), 1, "no report has that token");
  }
});

Deno.test("branches, a rewritten history and commits to the vault itself do not confuse a sync", async () => {
  using w = await wikiWorkspace({ repos: ["."] });
  const sync = async () => {
    const news = await w.ok(["wiki:update"]);
    if (news.token) await w.ok(["wiki:update", "--mark", news.token]);
    return brief(news).work ?? [];
  };
  const change = (name) => (w.write(name, name), w.commit(".", name));
  await change("installed");
  assertEquals(await sync(), ["installed", "Start"]);
  await w.commit(".", "Only the vault");
  assertEquals(await sync(), []);
  await w.git(".", "checkout", "-qb", "feature");
  await change("on-feature");
  assertEquals(await sync(), ["on-feature"]);
  await w.git(".", "commit", "-q", "--amend", "-m", "reworded");
  await w.git(".", "reflog", "expire", "--expire=now", "--all");
  await w.git(".", "gc", "-q", "--prune=now");
  assertEquals(await sync(), ["reworded"]);
  await w.git(".", "checkout", "-qm", "main");
  await w.git(".", "merge", "-q", "--no-ff", "feature", "-m", "Merge");
  assertEquals(await sync(), []);
});

Deno.test("notes that do not fit in one report are in the next", async () => {
  using w = await wikiWorkspace();
  for (let n = 10; n < 42; n++) {
    w.write(`vault/repos/api/decisions/20${n}-01-01_a.md`, `# Choice ${n}`);
  }
  const { token, projects: [{ decisions, waiting }] } = await w.ok(["wiki:update"]);
  assert(decisions.length === 30 && waiting === 2);
  await w.ok(["wiki:update", "--mark", token]);
  assertEquals(brief(await w.ok(["wiki:update"])), { api: ["Choice 40", "Choice 41"] });
  for (const storage of ["wiki", "local"]) {
    w.configure({ memory: { storage } });
    await w.ok(["memory:add", `Stored as ${storage}`, "b", "decision"], { cwd: "api" });
    assertStringIncludes(succeeded(await w.cli(["wiki:update"])).stdout, `Stored as ${storage} (`);
  }
  assertStringIncludes(succeeded(await w.cli(["wiki:update"])).stdout, "Stored as wiki (");
});

Deno.test("a first sync lists recent commits only, and passes over a repo that nobody has touched", async () => {
  using w = await wikiWorkspace({ repos: ["api", "web", "busy"] });
  const env = { HOME: w.home, GIT_COMMITTER_DATE: "2019-01-01T00:00:00Z" };
  const old = [
    "-c",
    "user.name=t",
    "-c",
    "user.email=t@example.invalid",
    "commit",
    "--amend",
    "-m",
    "Ancient",
  ];
  for (const repo of ["api", "web"]) succeeded(await run("git", old, { cwd: w.path(repo), env }));
  for (let n = 0; n < 8; n++) await w.git("busy", "commit", "--allow-empty", "-m", `${n}`);
  await w.git("api", "commit", "--allow-empty", "-m", "Recent");
  const news = await w.ok(["wiki:update"]);
  assertEquals(brief(news), { api: ["Recent"], busy: ["7", "6", "5", "4", "3"] });
  assertEquals(news.projects.map(({ earlierCommits }) => earlierCommits), [1, 4]);
  await w.ok(["wiki:update", "--mark", news.token]);
  assertEquals(await w.ok(["wiki:update"]), { projects: [] });
  assertEquals((await w.ok(["wiki:update"], { cwd: "web" })).projects[0].earlierCommits, 1);
});

Deno.test("the marks that the first release kept in one file still count", async () => {
  using w = await wikiWorkspace();
  const heads = [await w.git("api", "rev-parse", "HEAD")];
  w.write("vault/agent-notes/knowledge/sync/api.json", {
    at: "2026-01-01T00:00:00Z",
    heads,
    seen: [],
  });
  await w.git("api", "commit", "--allow-empty", "-m", "Later");
  assertEquals(brief(await w.ok(["wiki:update"], { cwd: "api" })), { api: ["Later"] });
});
