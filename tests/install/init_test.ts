import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { digest } from "../../lib/base/digest.ts";
import { handlersOf } from "../../lib/claude/settings.ts";
import { init } from "../../lib/install/setup/init.ts";
import { uninstall } from "../../lib/install/setup/uninstall.ts";
import { bash, write } from "../../lib/install/simulation/script.ts";
import {
  allowed,
  execute,
  failed,
  play,
  refused,
  review,
  run,
  Scratch,
  succeeded,
  workspace,
} from "../support/workspace.ts";

const CONFIG = ".claude/vaultgate.json";
const LOCAL = ".claude/settings.local.json";
const THEIRS = '{\r\n\t"model": "sonnet", "env": {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "0"},\r\n' +
  '\t"permissions": {"allow": ["Bash(vaultgate *)", "Bash(ls)"]},\r\n' +
  '\t"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}\r\n}';

Deno.test("init keeps everything of the user's, changes nothing the second time, and uninstall undoes it", async () => {
  using w = new Scratch();
  await Promise.all(["api", "services/api", "services/jobs"].map((name) => w.repo(name)));
  w.write(".claude/settings.json", THEIRS);
  w.write("CLAUDE.md", "# Mine\r\nBe brief.");
  w.write("notes/.obsidian/app.json", "{}");
  w.write("notes/INDEX.md", "Mine.");
  const before = w.tree();
  assertStringIncludes(
    succeeded(await w.task(["init", ".", "--dry-run"])).stdout,
    "create .claude/rules/vaultgate.md",
  );
  assertEquals(w.tree(), before);

  const { vault, repos } = succeeded(await w.task(["init", ".", "--json"])).json;
  assertEquals([vault, repos], [w.path("notes"), {
    "api": "api",
    "services/api": "services/api",
    "jobs": "services/jobs",
  }]);
  const { model, env, hooks } = w.json(".claude/settings.json");
  assertEquals([model, env, hooks.Stop[0].hooks[0].command], [
    "sonnet",
    JSON.parse(THEIRS).env,
    "true",
  ]);
  assertEquals(w.read("CLAUDE.md"), before["CLAUDE.md"]);
  const installed = w.tree();
  succeeded(await w.cli(["init"]));
  assertEquals(w.tree(), installed);

  succeeded(await w.cli(["uninstall"]));
  assertEquals(w.tree(), before);
});

Deno.test("an upgrade replaces what init wrote, and keeps what the user edited or added since", async () => {
  using w = await workspace();
  const manifest = w.json(".claude/vaultgate/install.json");
  manifest.templates[".claude/agents/executor.md"] = await digest("An older template.");
  w.write(".claude/vaultgate/install.json", manifest);
  w.write(".claude/agents/executor.md", "An older template.\n");
  w.write(`${w.scripts}/hooks/guard.ts`, "// an older script");
  w.edit(".claude/agents/reviewer.md", (text) => `${text}Mind our style guide.\n`);
  w.write(w.settings, { ...w.json(w.settings), theme: "dark" });

  w.configure({ repos: { backend: "api" }, caps: { step: 5 } });
  await w.repo("later");
  assertStringIncludes(
    succeeded(await w.task(["init", "."])).stdout,
    "Kept your version of .claude/agents/reviewer.md",
  );
  assertStringIncludes(w.read(".claude/agents/executor.md"), "model: sonnet");
  assertStringIncludes(w.read(`${w.scripts}/hooks/guard.ts`), "await hook(");
  const { repos, caps } = w.json(".claude/vaultgate.json");
  assertEquals([repos, caps], [{ backend: "api", later: "later" }, { step: 5 }]);

  const plan = w.plan();
  succeeded(await w.task(["uninstall", w.root]));
  assertEquals(Object.keys(w.tree(".claude")).sort(), [
    ".claude/agents/",
    ".claude/agents/reviewer.md",
    ".claude/settings.json",
    ".claude/vaultgate.json",
  ]);
  assertEquals(
    [w.json(".claude/settings.json"), w.exists("CLAUDE.md"), w.exists(plan.master)],
    [{ theme: "dark" }, false, true],
  );
});

Deno.test("init refuses what it cannot do safely, and changes nothing", async () => {
  for (
    const [name, file, content, words] of [
      ["work", ".claude/settings.json", '{"a": 1,}', "not valid JSON"],
      ["work", ".claude/settings.json", '{"hooks": []}', '"hooks" must be of type object'],
      ["work", ".claude/vaultgate.json", '{"vault": "gone"}', "no folder is there"],
      ["work", "CLAUDE.md", "<!-- vaultgate:begin -->\nMine", "vaultgate:end"],
      ["work", "vault/main.go", "package main", "more than notes"],
      ["a,b", "x.txt", "", "comma"],
      ["a\\b", "x.txt", "", "backslash"],
    ]
  ) {
    using w = new Scratch(name);
    w.write(file, content);
    const before = w.tree();
    failed(await w.task(["init", "."]), 1, words);
    assertEquals(w.tree(), before);
  }
});

Deno.test("paths with spaces, quotes, parentheses and dollars work", async () => {
  using w = await workspace({ name: `it's a "$HOME" (x) é`, vault: "../my {{root}} `vault`" });
  const [plan, session] = [w.plan({ schema: "api" }), await w.session()];
  await play(
    session,
    review(plan.master),
    execute(plan.steps[0]),
    review(plan.steps[0]),
    bash("cd / && vaultgate plan close --summary x"),
  );
  assertEquals(await w.states(plan), ["done", "approved"]);
  succeeded(await w.cli(["doctor"]));
  succeeded(await w.cli(["uninstall"]));
  assertEquals(Object.keys(w.tree(".claude")), [".claude/vaultgate.json"]);
});

Deno.test("in a git repo, nothing with this machine's paths can be committed", async () => {
  using w = await workspace({ repos: ["."] });
  await w.commit(".");
  assertEquals(w.settings, w.path(".claude/settings.local.json"));
  assertEquals((await run("git", ["grep", "-l", w.base], { cwd: w.root })).stdout, "");
  assertEquals(w.json(w.settings).env, { CLAUDE_CODE_ENABLE_TODO_TOOLS: "1" });
  succeeded(await w.cli(["uninstall"]));
  assert(!w.read(".git/info/exclude").includes("vaultgate"));
});

Deno.test("of two workspaces in one git repo, the last to go takes the excludes", async () => {
  using w = new Scratch();
  await w.repo(".");
  for (const name of ["a", "b"]) {
    w.write(`${name}/index.js`, "");
    await init({ workspace: w.path(name) }, w.environment());
  }
  await uninstall(w.path("a"), w.environment());
  assertEquals(
    await w.git(".", "check-ignore", "b/.claude/settings.local.json"),
    "b/.claude/settings.local.json",
  );
  await uninstall(w.path("b"), w.environment());
  assert(!w.read(".git/info/exclude").includes("vaultgate"));
});

Deno.test("--user moves the hooks to user level, where they act only inside the workspace", async () => {
  using w = await workspace();
  succeeded(await w.cli(["init", "--user"]));
  succeeded(await w.cli(["init"]));
  assertEquals(w.settings, `${w.home}/.claude/settings.json`);
  assertEquals(
    handlersOf(w.json(w.settings).hooks).filter(({ event }) => event === "Stop").length,
    1,
  );
  assertEquals([
    w.exists(".claude/settings.json"),
    w.exists(`${w.home}/.claude/agents/reviewer.md`),
  ], [false, true]);
  const plan = w.plan();
  refused(await (await w.session({ cwd: "api" })).call(execute(plan.steps[0])), "not approved");
  failed(await w.task(["init", "api"]), 1, "would run twice");

  w.write(`${w.root}-2/a.txt`, "");
  const outside = await w.session({ cwd: `${w.root}-2` });
  assertEquals(outside.started.context, undefined);
  Deno.removeSync(w.path(`${w.scripts}/deno`));
  allowed(await outside.call(write(`${w.root}-2/a.txt`, "x")));
  succeeded(await w.task(["uninstall", "."]));
  assert(!w.exists(`${w.home}/.claude`));
});

Deno.test("a copied workspace refuses until init gives it hooks of its own", async () => {
  using w = await workspace();
  const copy = `${w.base}/copy`;
  succeeded(await run("cp", ["-R", w.root, copy]));
  refused(
    await (await w.session({ cwd: copy })).call(write(`${copy}/api/a.js`, "")),
    "needs its own init",
  );
  succeeded(
    await run(`${copy}/.claude/vaultgate/bin/vaultgate`, ["init"], {
      cwd: copy,
      env: { HOME: w.home },
    }),
  );
  assert(!w.read(`${copy}/.claude/settings.json`).includes(w.root));
});

Deno.test("uninstall works on a broken install", async () => {
  using w = await workspace();
  const settings = w.settings;
  const text = w.read(settings);
  for (const path of [".claude/vaultgate.json", ".claude/vaultgate/install.json"]) {
    w.write(path, "{");
  }
  w.write(settings, `${text},`);
  failed(await w.cli(["uninstall"]), 1, "not valid JSON");
  w.write(settings, text);
  succeeded(await w.cli(["uninstall"]));
  assertEquals([w.json(settings).hooks, w.exists(".claude/vaultgate"), w.exists("vault")], [
    undefined,
    false,
    true,
  ]);
});

Deno.test("settings of the user's own outlast uninstall and init", async () => {
  for (
    const [options, settings] of [[{}, { caps: { step: 5 } }], [{ strict: true }], [{
      vault: "../Notes",
    }]]
  ) {
    using w = await workspace({ repos: ["api"], ...options });
    w.configure(settings);
    const config = w.read(".claude/vaultgate.json");
    assertStringIncludes(succeeded(await w.cli(["uninstall"])).stdout, "Kept your settings");
    succeeded(await w.task(["init", "."]));
    assertEquals(w.read(".claude/vaultgate.json"), config);
  }
});

Deno.test("init says when notes will go to another vault than before", async () => {
  using w = await workspace();
  const init = async (...args) => succeeded(await w.cli(["init", ...args, "--dry-run"])).stdout;
  assertStringIncludes(await init("api"), `inside the workspace "${w.root}"`);
  assertStringIncludes(await init(".", "--vault", "Ntoes"), `The vault was "${w.vault}"`);
  assertStringIncludes(await init(".", "--vault", "n/agent-notes"), `--vault "${w.path("n")}"`);
  assertStringIncludes((await w.cli(["doctor", "api"])).stdout, `the workspace "${w.root}"`);
  assertStringIncludes(succeeded(await w.cli(["help", "plan", "new"])).stdout, "FEATURE/TASK");
});

Deno.test("init suggests default checks, and adopts them only with --checks", async () => {
  using w = await workspace();
  w.write("api/package.json", { scripts: { test: "vitest run" } });
  w.write("api/pnpm-lock.yaml", "");
  w.write("web/package.json", { scripts: { test: 'echo "Error: no test specified" && exit 1' } });
  w.write("worker/go.mod", "");
  w.configure({ checks: { worker: "make ci" } });
  const checks = () => w.json(".claude/vaultgate.json").checks;
  assertStringIncludes(
    succeeded(await w.cli(["init"])).stdout,
    "init again with --checks\n  api: pnpm test\nShow",
  );
  assertEquals(checks(), { worker: "make ci" });
  succeeded(await w.cli(["init", "--checks"]));
  assertEquals(checks(), { worker: "make ci", api: "pnpm test" });
  w.configure({ checks: { apo: "npm test" } });
  failed(await w.cli(["plan:status"]), 1, '"checks" names "apo", which is not a repo');
});

Deno.test("init writes no hooks into a settings.local.json that git tracks", async () => {
  using w = new Scratch();
  await w.repo(".");
  w.write(LOCAL, { permissions: { allow: ["Bash(npm test)"] } });
  await w.commit(".");
  const cause = await init({ workspace: w.root }, w.environment()).then(() => "", String);
  assertEquals(await w.git(".", "diff", "--stat"), "");
  assertStringIncludes(cause, "git rm --cached");
  await w.git(".", "rm", "--cached", LOCAL);
  await init({ workspace: w.root }, w.environment());
});

Deno.test("repos that the person listed outlast uninstall", async () => {
  using w = await workspace({ repos: ["."], vault: undefined });
  const repos = { api: "packages/api", web: "packages/web" };
  for (const folder of Object.values(repos)) w.write(`${folder}/index.js`, "");
  w.configure({ repos });
  await uninstall(w.root, w.environment());
  assert(w.exists(CONFIG), "The config was deleted.");
});

Deno.test("a first init leaves a monorepo's committed repos as they are", async () => {
  using w = new Scratch();
  await w.repo(".");
  const repos = { api: "packages/api", web: "packages/web" };
  for (const folder of Object.values(repos)) w.write(`${folder}/index.js`, "");
  w.write(CONFIG, { vault: "~/vaultgate-vaults/shop-123456", repos });
  await w.commit(".");
  assertEquals((await init({ workspace: w.root }, w.environment())).repos, repos);
});

Deno.test("init keeps the options that the person gave vaultgate's status line", async () => {
  using w = await workspace({ repos: ["."], statusline: true });
  const settings = w.json(LOCAL);
  w.write(LOCAL, { ...settings, statusLine: { ...settings.statusLine, padding: 2 } });
  await init({ workspace: w.root }, w.environment());
  assertEquals(w.json(LOCAL).statusLine.padding, 2);
});

Deno.test("a teammate's uninstall leaves the agents that the repo commits", async () => {
  using w = await workspace({ repos: ["."], vault: undefined });
  await w.commit(".");
  const clone = `${w.base}/clone`;
  await w.git(".", "clone", "-q", ".", clone);
  await init({ workspace: clone }, w.environment());
  await uninstall(clone, w.environment());
  assertEquals(await w.git(clone, "status", "--short"), "");
});
