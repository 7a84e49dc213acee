import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { handlersOf } from "../../lib/claude/settings.ts";
import { runShell } from "../../lib/install/simulation/fire_hooks.ts";
import { bash, write } from "../../lib/install/simulation/script.ts";
import {
  allowed,
  execute,
  fixture,
  PATH,
  play,
  refused,
  run,
  underway,
  workspace,
} from "../support/workspace.ts";

async function assertFailsClosed(w) {
  for (const move of [write(w.path("api/a.js"), ""), execute(w.p.steps[0])]) {
    refused(await w.s.call(move), "vaultgate doctor");
  }
  refused(await w.s.fire("TaskCompleted", { task_subject: "x" }), "vaultgate doctor");
  assertStringIncludes(allowed(await w.s.fire("Stop")).notice, "could not check");
  assertStringIncludes(
    allowed(await w.s.fire("SubagentStop", { agent_type: "reviewer" })).notice,
    "could not file",
  );
  allowed(await w.s.prompt("Hello"));
  allowed(await w.s.fire("PreToolUse", { tool_name: "Read" }));
}

Deno.test("with Deno missing or a script crashing, gates refuse and Stop tells the user", async () => {
  using w = await underway();
  w.write(`${w.scripts}/lib/claude/hook.ts`, 'throw new Error("No such file or directory");');
  await assertFailsClosed(w);
  Deno.removeSync(w.path(`${w.scripts}/deno`));
  await assertFailsClosed(w);
});

Deno.test("a broken config refuses with its cause, and leaves the shell working", async () => {
  using w = await underway();
  for (
    const [config, words] of [
      ["{", "not valid JSON"],
      [{ Strict: true }, '"Strict" is not a setting'],
      [{ caps: { step: "3" } }, '"caps.step" is "3"'],
      [" ".repeat(2 ** 20 + 1), "over the limit of 1 MiB"],
    ]
  ) {
    w.write(".claude/vaultgate.json", config);
    refused(await w.s.call(write(w.path("api/a.js"), "")), words);
  }
  await assertFailsClosed(w);
  allowed(await w.s.call(bash("git -C api status")));
  refused(await w.s.call(bash("vaultgate doctor")), "The install is broken");
});

Deno.test("a vanished vault stops its sessions and no others", async () => {
  using w = await underway();
  Deno.removeSync(w.vault, { recursive: true });
  refused(await w.s.call(write(w.path("api/a.js"), "")), "no folder is there");
  assertStringIncludes((await w.s.fire("Stop")).notice, "no folder is there");
  await play(await w.session(), write(w.path("api/a.js"), ""));
  assert(!w.exists("vault"));
});

Deno.test("input that is not a payload is refused", async () => {
  using w = await workspace();
  const { command } = w.json(w.settings).hooks.PreToolUse[0].hooks[0];
  for (
    const [input, words] of [["", "not valid JSON"], ["{}", "it has no"], [
      " ".repeat(33 * 2 ** 20),
      "32 MiB",
    ]]
  ) {
    const { stdout } = await runShell(command, {
      cwd: w.root,
      variables: { PATH, HOME: w.home },
      input,
    });
    assertStringIncludes(JSON.parse(stdout).hookSpecificOutput.permissionDecisionReason, words);
  }
});

Deno.test("the deadline passes input and status through, and ends a hang", async () => {
  using w = await workspace();
  const deadline = w.path(`${w.scripts}/deadline`);
  const { code, stdout } = await run(deadline, ["60", "sh", "-c", "cat; exit 3"], {
    input: "payload",
  });
  assertEquals([code, stdout], [3, "payload"]);
  assertEquals((await run(deadline, ["1", "sleep", "600"])).code, 137);
});

Deno.test("conflict markers or CommonJS above the scripts do not break them", async () => {
  using w = await underway({ schema: "work" }, { repos: ["."] });
  w.write("deno.json", "<<<<<<< HEAD\n");
  for (const text of ["<<<<<<< HEAD\n", '{"type":"commonjs"}']) {
    w.write("package.json", text);
    await play(w.s, execute(w.p.steps[0]), bash("vaultgate plan:status"));
  }
});

Deno.test("a free session's captured payloads all pass, each tool call through one process at most", async () => {
  using w = await workspace();
  const session = await w.session();
  const guards = handlersOf(w.json(w.settings).hooks).filter(({ event }) => event === "PreToolUse");
  for (const { name } of Deno.readDirSync(fixture("payloads"))) {
    const payload = JSON.parse(
      w.read(fixture(`payloads/${name}`)).replaceAll("/home/user/project", w.root),
    );
    if (/^PreToolUse.(Agent|ExitPlanMode)/.test(name)) continue;
    assertEquals(
      allowed(await session.fire(payload.hook_event_name, { ...payload, cwd: w.root })).notice,
      undefined,
      name,
    );
    assert(
      guards.filter(({ matcher }) => new RegExp(matcher).test(payload.tool_name)).length <= 1,
      name,
    );
  }
});
