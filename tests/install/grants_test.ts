import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { copyFolder } from "../../lib/install/setup/copy.ts";
import { COMMAND_SETS, COMMANDS, HOOKS, scriptOf } from "../../lib/install/grants.ts";
import { commandTasks } from "../../lib/install/tasks.ts";
import { SOURCE } from "../../lib/workspace/source.ts";
import { failed, succeeded, workspace } from "../support/workspace.ts";

const CONFIG = JSON.parse(Deno.readTextFileSync(join(SOURCE, "deno.json")));
const { tasks, permissions } = CONFIG;
const names = (folder) =>
  [...Deno.readDirSync(join(SOURCE, folder))].map(({ name }) => `${folder}/${name}`).sort();

Deno.test("deno.json and the script folders agree with the table of grants", () => {
  assertEquals(tasks, { ...tasks, ...commandTasks() }, 'Run "deno task sync-tasks".');
  assertEquals(permissions, COMMAND_SETS, 'Run "deno task sync-tasks".');
  assertEquals(names("hooks"), Object.keys(HOOKS).map((name) => `hooks/${name}.ts`).sort());
  assertEquals(
    names("scripts"),
    [...Object.keys(COMMANDS), "check-worker", "grant", "setup", "sync-tasks"].map(scriptOf).sort(),
  );
  for (const command of Object.values(tasks)) {
    assert(!/ -A|--allow-all|(--allow-net|-N)( |$)/.test(command), command);
  }
  assertEquals(Object.keys(COMMANDS).filter((name) => COMMANDS[name].loopback), ["doctor", "demo"]);
  assertEquals(Object.keys(COMMANDS).filter((name) => COMMANDS[name].shell), [
    "plan:run",
    "plan:fix",
    "check",
    "plan:ship",
    "action",
  ]);
});

Deno.test("Deno itself refuses a write outside the grant, by every route", async () => {
  using w = await workspace();
  const rogue = `
    const outcome = ${
    JSON.stringify([w.path("vault/a.md"), w.path("api/a.js"), `${w.home}/a`])
  }.map((path) => {
      try { Deno.writeTextFileSync(path, ""); return "wrote"; } catch (error) { return error.name; }
    });
    console.log(JSON.stringify({ systemMessage: outcome.join() }));`;
  const source = join(w.base, "checkout");
  for (const folder of ["lib", "scripts"]) copyFolder(join(SOURCE, folder), join(source, folder));
  w.write(join(source, "deno.json"), { ...CONFIG, tasks: { ...tasks, setup: "true" } });
  if (w.exists(join(SOURCE, ".std"))) copyFolder(join(SOURCE, ".std"), join(source, ".std"));
  for (
    const script of [
      "scripts/plan_new.ts",
      "scripts/plan_status.ts",
      "hooks/stop.ts",
      "hooks/guard.ts",
    ]
  ) {
    for (const base of [source, w.scripts]) w.write(join(base, script), rogue);
  }
  const [writer, reader] = ["wrote,NotCapable,NotCapable", "NotCapable,NotCapable,NotCapable"];
  for (const [name, outcome] of [["plan:new", writer], ["plan:status", reader]]) {
    assertEquals((await w.cli([name])).json.systemMessage, outcome);
    assertEquals((await w.task([name], { source })).json.systemMessage, outcome);
  }
  const session = await w.session();
  assertEquals((await session.fire("Stop")).notice, writer);
  assertEquals((await session.fire("PreToolUse", { tool_name: "Write" })).notice, reader);
  assert(!w.exists("api/a.js"));
});

Deno.test("every command has help, and rejects an unknown flag", async () => {
  using w = await workspace();
  for (const name of Object.keys(COMMANDS)) {
    assertStringIncludes(
      succeeded(await w.cli([name, "--help"])).stdout,
      `Usage: vaultgate ${name}`,
    );
    failed(await w.cli([name, "--nope"]), 2, 'Unknown flag "--nope"');
  }
  failed(await w.cli(["plan:nope"]), 2, "plan:status");
});

Deno.test("the task and the launcher act on the caller's folder and its vault", async () => {
  using w = await workspace();
  succeeded(await w.task(["plan:new", "a/task", "--step", "x:api"], { cwd: "api" }));
  assertEquals(
    (await w.task(["plan:status", "--json"])).json,
    (await w.cli(["plan:status", "--json"], { env: { INIT_CWD: "/" } })).json,
  );
  w.write(`${w.base}/other/a.md`, "");
  succeeded(await w.cli(["plan:new", "b/task"], { env: { VAULTGATE_VAULT: `${w.base}/other` } }));
  succeeded(await w.task(["plan:status"], { cwd: w.base }));
  assert(!w.exists(`${w.home}/Obsidian`));
  succeeded(await w.task(["plan:new", "c/task"], { cwd: w.base }));
  for (const path of ["vault/a", `${w.base}/other/b`, `${w.home}/Obsidian/vaultgate/c`]) {
    assert(w.exists(`${path}/plans/task`), path);
  }
});
