import { assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { failed, PATH, succeeded, workspace } from "../support/workspace.ts";

/** Runs doctor with a `claude` that only tells its version, in place of any real one. */
function doctor(w, version = "2.1.358", options = {}) {
  Deno.chmodSync(
    w.write(`${w.base}/bin/claude`, `#!/bin/sh\necho "${version} (Claude Code)"\n`),
    0o755,
  );
  return w.cli(["doctor"], { ...options, env: { PATH: `${w.base}/bin:${PATH}` } });
}

Deno.test("doctor proves a sound install, and leaves nothing behind", async () => {
  using w = await workspace();
  const before = w.tree();
  const { stdout } = succeeded(await doctor(w, undefined, { cwd: "api" }));
  assertMatch(stdout, /@std is the (offline adapters|real packages)/);
  assertMatch(stdout, /warning Start Claude Code in [^]*warning Claude Code does not trust/);
  assertEquals(stdout.match(/^ok +The hooks stopped/gm).length, 7);
  const marks = ["sessions/", "cited/", "cited/due"].map((
    name,
  ) => [`${w.state}/${name}`, ""]);
  assertEquals([w.tree(), w.tree(w.state)], [before, Object.fromEntries(marks)]);
  assertStringIncludes(succeeded(await doctor(w, "")).stdout, 'warning No "claude" on PATH');
  failed(await doctor(w, "2.1.99"), 1, "Upgrade to 2.1.295");
});

Deno.test("doctor finds each way that hooks fail to load or to block", async () => {
  using w = await workspace();
  const settings = w.json(w.settings);
  const sibling = {
    ...settings.hooks,
    PreToolUse: [...settings.hooks.PreToolUse, { hooks: [{ type: "command" }] }],
  };
  for (
    const [path, content, words] of [
      [w.settings, "{", "not valid JSON"],
      [
        w.settings,
        { ...settings, cleanupPeriodDays: "x" },
        '"cleanupPeriodDays" must be of type number',
      ],
      [w.settings, { ...settings, hooks: sibling }, "a PreToolUse hook is malformed"],
      [w.settings, { ...settings, hooks: {} }, "missing, altered or out of date"],
      [".claude/settings.local.json", { disableAllHooks: true }, "disableAllHooks"],
      [".claude/settings.local.json", { hooks: settings.hooks }, "installed twice"],
      [
        `${w.scripts}/hooks/dispatch.ts`,
        "Deno.exit(0);",
        "did not stop an executor before the plan review",
      ],
      [`${w.scripts}/hooks/guard.ts`, "Deno.exit(0);", "did not stop a code edit"],
      [`${w.scripts}/hooks/guard.ts`, "throw 1;", "did not stop a forged review"],
      [`${w.scripts}/lib/gates/agent_stop.ts`, "throw 1;", "have been altered"],
      [".claude/vaultgate.json", { repos: { api: "api" }, cap: 1 }, '"cap" is not a setting'],
      [".claude/agents/reviewer.md", "---\nname: [\n---\n", "cannot load"],
      [".claude/agents/reviewer.md", "\n---\nname: reviewer\n---\n", 'first line must be "---"'],
      [".claude/vaultgate.json", { vault: "gone", repos: { api: "api" } }, "no folder is there"],
    ]
  ) {
    const original = w.exists(path) ? w.read(path) : "{}";
    w.write(path, content);
    failed(await doctor(w), 1, words);
    w.write(path, original);
  }
  assertEquals(await w.git("api", "status", "--porcelain"), "");
  w.edit(".claude/agents/executor.md", (text) => text.replace("sonnet", "claude-sonnet-5-6"));
  w.write(".claude/agents/reviewer.md", "---\nname: reviewer\n---\nReview and mend.");
  await w.repo("new");
  assertMatch(
    succeeded(await doctor(w)).stdout,
    /pins the model "claude-sonnet-5-6"[^]*has edit tools[^]*"new" is not in the config/,
  );
});
