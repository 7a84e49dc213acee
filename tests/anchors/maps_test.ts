import { assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { write } from "../../lib/install/simulation/script.ts";
import { allowed, failed, launch, succeeded, underway, workspace } from "../support/workspace.ts";

Deno.test("new maps, decisions and contracts are anchored, and are never overwritten", async () => {
  using w = await workspace();
  const made = async (args, cwd) =>
    succeeded(await w.cli([...args, "--json"], { cwd })).json.path.slice(w.root.length + 1);
  assertEquals(
    [
      await made(["codemap:new", "Auth flow"], "api"),
      await made(["decision:new", "web", "../No SSR"]),
      await made(["contract:new", "worker", "api"]),
    ],
    [
      "api/.crew/codemap/auth-flow.md",
      "vault/repos/web/decisions/no-ssr.md",
      "vault/contracts/worker--api.md",
    ],
  );
  assertEquals(succeeded(await w.cli(["anchor:check"])).stdout, "3 of 3 notes fresh.\n");
  failed(await w.cli(["contract:new", "worker", "api"]), 1, "it exists");
  failed(await w.cli(["codemap:new", "auth"]), 2, "Cannot tell which repo");
  failed(await w.cli(["contract:new", "api", "nope"]), 2, '"nope" is not a git repo');
});

Deno.test("a linked map is indexed, searched and stamped, and a real folder is never replaced", async () => {
  using w = await workspace();
  const { path } = (await w.cli(["codemap:new", "api", "auth", "--json"])).json;
  w.edit(path, (text) => `${text}\nTokens are verified in \`index.js\`.\n`);
  w.write("vault/repos/web/codemap/mine.md", "Mine.");
  failed(await w.cli(["codemap:link", "web"]), 1, "a real folder");
  w.write(`${w.base}/elsewhere/b.md`, "Tokens too.");
  Deno.mkdirSync(w.path("vault/repos/worker"));
  Deno.symlinkSync(`${w.base}/elsewhere`, w.path("vault/repos/worker/codemap"));
  failed(await w.cli(["codemap:link", "worker"]), 1, "it leads to");
  for (const _ of [1, 2]) succeeded(await w.cli(["codemap:link"], { cwd: "api" }));
  assertEquals([
    Deno.readLinkSync(w.path("vault/repos/api/codemap")),
    w.read("vault/repos/web/codemap/mine.md"),
  ], ["../../../api/.crew/codemap", "Mine."]);
  assertStringIncludes(w.read("vault/INDEX.md"), "[[repos/api/codemap/auth]]");

  w.write("api/index.js", "changed");
  await w.commit("api");
  const found = async () =>
    (await w.cli(["memory:search", "tokens", "--json"])).json.results.map((each) =>
      `${each.path} ${each.state}`
    );
  assertEquals(await found(), ["repos/api/codemap/auth.md stale"]);
  succeeded(await w.cli(["anchor:stamp", "repos/api/codemap/auth.md"]));
  await w.commit("api");
  assertEquals(await found(), ["repos/api/codemap/auth.md fresh"]);
});

Deno.test("an executor's first edit of a file that a contract cites says who relies on it", async () => {
  using w = await underway();
  const { path } = (await w.cli(["contract:new", "worker", "api", "--json"])).json;
  w.edit(path, (text) => `${text}\n\`api:src/events.js:1-9\` is read by \`worker:index.js\`.\n`);
  const agent = await launch(w.s, "executor", w.p.steps[0]);
  const told = async (file) =>
    allowed(
      await w.s.fire("PreToolUse", {
        ...agent,
        tool_name: "Write",
        tool_input: write(w.path(file), "").input,
      }),
    ).context;
  assertEquals(await told("api/index.js"), undefined);
  assertMatch(
    await told("api/src/events.js"),
    /worker relies on api:src\/events\.js.*worker--api\.md/,
  );
  assertEquals(await told("api/src/events.js"), undefined);
});
