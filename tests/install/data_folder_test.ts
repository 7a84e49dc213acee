// What init keeps outside the workspace: the scripts, the working state, the worktrees and a repo's vault.
import {
  assert,
  assertEquals,
  assertMatch,
  assertNotEquals,
  assertStringIncludes,
} from "@std/assert";
import { basename } from "@std/path";
import { lockIfFree, withLock } from "../../lib/base/lock.ts";
import { folderNames } from "../../lib/base/read.ts";
import { remove } from "../../lib/base/write.ts";
import { keepLostFiles } from "../../lib/evidence/safety/rescues.ts";
import { workTreeAt } from "../../lib/git/work_tree.ts";
import { init } from "../../lib/install/setup/init.ts";
import { uninstall } from "../../lib/install/setup/uninstall.ts";
import { bash, write } from "../../lib/install/simulation/script.ts";
import { runnerFolder } from "../../lib/workspace/sessions.ts";
import { openWorkspace } from "../../lib/workspace/workspace.ts";
import { dataOf } from "../support/shared_scripts.ts";
import {
  allowed,
  checkout,
  execute,
  failed,
  play,
  refused,
  review,
  run,
  succeeded,
  underway,
  workspace,
} from "../support/workspace.ts";

const CONFIG = ".claude/vaultgate.json";
const versions = (w) => folderNames(`${w.home}/.local/share/vaultgate/versions`);
const launch = (w, root, ...args) =>
  run(`${root}/.claude/vaultgate/bin/vaultgate`, args, { cwd: root, env: { HOME: w.home } });

async function addWorktree(w, repo, path) {
  await w.git(repo, "worktree", "add", "-q", "--detach", path);
  return path;
}

Deno.test("workspaces share a version, a changed one gets its own folder, and an unused one goes", async () => {
  using w = await workspace({ repos: ["api"] });
  const other = `${w.base}/other`;
  await w.repo(`${other}/api`);
  succeeded(await w.cli(["init", other]));
  const [stock, ...more] = versions(w);
  assertEquals(more, []);

  const changed = `${w.base}/changed`;
  succeeded(await run("cp", ["-R", `${w.scripts}/.`, changed]));
  w.edit(`${changed}/templates/rules.md`, (text) => `${text}\nOne more rule.\n`);
  const installChanged = async (root) =>
    succeeded(
      await run(
        Deno.execPath(),
        ["run", "-RWE", "--allow-run", `${changed}/scripts/init.ts`, root],
        {
          cwd: changed,
          env: { HOME: w.home },
        },
      ),
    );
  await installChanged(other);
  assertEquals([versions(w).length, basename(Deno.realPathSync(w.scripts))], [2, stock]);
  const settings = w.read(w.settings);
  await installChanged(w.root);
  assertEquals([versions(w).length, versions(w).includes(stock)], [1, false]);
  assertEquals(w.read(w.settings), settings);

  succeeded(await w.cli(["uninstall", other]));
  succeeded(await w.cli(["doctor"]));
  succeeded(await w.cli(["uninstall"]));
  assertEquals(folderNames(`${w.home}/.local/share`), []);
});

Deno.test("XDG_DATA_HOME places the data folder, and no later variable moves it", async () => {
  using w = await workspace({ repos: ["api"] });
  succeeded(await w.cli(["uninstall"]));
  failed(await w.task(["init", "."], { env: { XDG_DATA_HOME: `${w.base}/a,b` } }), 1, "comma");
  succeeded(await w.task(["init", "."], { env: { XDG_DATA_HOME: `${w.base}/it's $data` } }));
  const { data } = w;
  assert(data.startsWith(`${w.base}/it's $data/vaultgate/workspaces/work-`), data);
  const env = { HOME: `${w.base}/later`, XDG_DATA_HOME: `${w.base}/later` };
  succeeded(await w.cli(["init"], { env }));
  succeeded(await w.cli(["plan:new", "shop/limits", "--step", "a:api"], { env }));
  const { state, worktrees } = openWorkspace(w.root, w.environment(env));
  assertEquals([state, worktrees], [`${data}/state`, `${data}/worktrees`]);
  assert(w.exists(`${state}/receipts/shop/limits`) && !w.exists(`${w.base}/later/vaultgate`));
  succeeded(await w.cli(["doctor"]));
});

Deno.test("a moved workspace keeps its working state, and a copy gets its own", async () => {
  using w = await underway({ a: "api" });
  const { state } = w;
  w.write(`${state}/mark`, "first");
  const [copy, moved] = [`${w.base}/copy`, `${w.base}/moved`];
  const stateOf = (root) => openWorkspace(root, w.environment()).state;
  succeeded(await run("cp", ["-R", w.root, copy]));
  assertNotEquals(stateOf(copy), state);
  succeeded(await launch(w, copy, "init"));
  assertNotEquals(stateOf(copy), state);
  assertEquals([stateOf(w.root), w.read(`${stateOf(copy)}/mark`)], [state, "first"]);

  Deno.renameSync(w.root, moved);
  w.root = moved;
  refused(await (await w.session()).call(write(w.path("api/a.js"), "")), "was moved or removed");
  failed(await launch(w, moved, "doctor"), 1, "moved or copied");
  succeeded(await launch(w, moved, "plan:new", "shop/later", "--step", "a:api"));
  succeeded(await launch(w, moved, "init"));
  assertEquals([stateOf(moved), w.read(`${state}/mark`)], [state, "first"]);
  assert(w.exists(`${state}/receipts/shop/later`));
  succeeded(await launch(w, moved, "doctor"));
});

Deno.test("a single repo's vault is outside it, and a plan outlasts git clean", async () => {
  using w = await workspace({ repos: ["."], vault: undefined });
  assertMatch(w.json(CONFIG).vault, /^~\/vaultgate-vaults\/work-\w{6}$/);
  const [plan, session] = [w.plan({ a: "work" }), await w.session()];
  await play(
    session,
    review(plan.master),
    execute(plan.steps[0], write(w.path("index.js"), "1\n")),
  );
  assertMatch(await w.git(".", "status", "--porcelain"), /^M index\.js\n\?\? \.claude\/$/);

  const { state } = w;
  await w.git(".", "clean", "-fdxq");
  refused(await session.call(write(w.path("a.js"), "")), "Run init again");
  const { vault } = succeeded(await w.task(["init", ".", "--json"])).json;
  assertEquals([vault, w.state], [w.vault, state]);
  await play(session, review(plan.steps[0]), bash("vaultgate plan:close --summary Done"));
  assertEquals(await w.states(plan), ["done", "approved"]);
});

Deno.test("a teammate's clone gets a vault of their own, and a lost vault is never made anew", async () => {
  using w = await workspace({ repos: ["."], vault: undefined });
  w.configure({ run: { allow: ["Bash(make test)"] } });
  await w.commit(".");
  await w.git(".", "clone", "-q", ".", "../clone");
  const home = `${w.base}/teammate`;
  const { vault, notes } = await init({ workspace: `${w.base}/clone` }, {
    ...w.environment({ HOME: home }),
    home,
  });
  assertEquals(vault, w.vault.replace(w.home, home));
  assertMatch(notes.join("\n"), /new on this machine[^]*without asking:\n {2}Bash\(make test\)/);
  assertEquals([w.exists(vault), await w.git("../clone", "status", "--porcelain")], [true, ""]);
  remove(w.vault);
  failed(await w.cli(["init"]), 1, "no folder is there");
});

Deno.test("a repo's existing vault stays where it is", async () => {
  using w = await workspace({ repos: ["."] });
  w.plan({ a: "work" });
  remove(w.path(".claude"));
  assertEquals(succeeded(await w.task(["init", ".", "--json"])).json.vault, w.path("vault"));
});

Deno.test("hooks in the user's settings act in the repos' worktrees and for the workspace's runner", async () => {
  using w = await workspace({ repos: ["api"], user: true });
  await w.repo("../stranger");
  const linked = await addWorktree(w, "api", `${w.base}/else where`);
  const installed = await addWorktree(w, "api", `${w.base}/installed`);
  w.write(`${installed}/.claude/vaultgate/bin/vaultgate`, "");
  for (const folder of [`${linked}/src`, `${w.worktrees}/shop/limits/main`]) {
    w.write(`${folder}/a`, "");
  }
  Deno.symlinkSync(w.root, `${w.base}/link`);
  const runner = (root) => ({ VAULTGATE_RUN: "run-1", VAULTGATE_WORKSPACE: root });
  for (
    const [cwd, acts, variables] of [
      [linked, true],
      [`${linked}/src`, true],
      [`${w.base}/link/api`, true],
      [`${w.worktrees}/shop/limits/main`, true],
      [w.home, true, runner(w.root)],
      [w.home, false, runner(`${w.root}-2`)],
      [w.home, false, { VAULTGATE_WORKSPACE: w.root }],
      [installed, false],
      ["../stranger", false],
      [await addWorktree(w, "../stranger", `${w.base}/theirs`), false],
    ]
  ) {
    const session = await w.session({ cwd, variables });
    const input = { file_path: w.path(CONFIG), content: "" };
    const { refuse } = await session.fire("PreToolUse", { tool_name: "Write", tool_input: input });
    assertEquals(refuse?.includes("no agent changes"), acts || undefined, cwd);
  }
  remove(`${w.home}/.local`);
  allowed(await (await w.session({ cwd: "../stranger" })).call(write(w.path("../stranger/a"), "")));
  refused(await (await w.session()).call(write(w.path("api/a"), "")), "vaultgate doctor");
});

Deno.test("a command among the worktrees acts on their workspace, and not on a committed config", async () => {
  using w = await workspace({ repos: ["api"] });
  w.write(`api/${CONFIG}`, { vault: "elsewhere" });
  await w.commit("api");
  const cwd = await addWorktree(w, "api", `${w.worktrees}/shop/limits/main/api`);
  succeeded(await w.cli(["plan:new", "shop/one", "--step", "a:api"], { cwd }));
  succeeded(await w.task(["plan:new", "shop/two", "--step", "a:api"], { cwd }));
  assertEquals(folderNames(`${w.vault}/shop/plans`), ["one", "two"]);
  assertEquals(
    succeeded(await w.cli(["init", "--dry-run", "--json"], { cwd })).json.workspace,
    w.root,
  );
});

Deno.test("doctor names leftover, deleted and orphaned worktrees", async () => {
  using w = await underway({ a: "api" }, { user: true });
  const add = (plan, repo) => addWorktree(w, repo, `${w.worktrees}/${plan}/main/${repo}`);
  const [open, left, deleted] = [
    await add(w.p.id, "api"),
    await add("shop/gone", "api"),
    await add(w.p.id, "web"),
  ];
  const orphan = await add(w.p.id, "worker");
  remove(deleted);
  remove(w.path("worker/.git/worktrees"));
  const doctor = async () => succeeded(await w.cli(["doctor"])).stdout;
  const report = await doctor();
  for (
    const line of [
      `ok      The open plan ${w.p.id} has the worktree "${open}"`,
      `warning The worktree "${left}" is left over from shop/gone, which is not in the vault`,
      `warning The repo web lists the worktree "${deleted}", whose folder is gone`,
      `warning The worktree "${orphan}" of ${w.p.id} has lost its repo`,
      "ok      Among the worktrees, the hooks stopped",
    ]
  ) assertStringIncludes(report, line);
  succeeded(
    await run("sh", ["-c", /To free its branch, run: (.*)/.exec(report)[1]], {
      env: { HOME: w.home },
    }),
  );
  succeeded(await w.cli(["plan:override", "abandon", w.p.id, "--reason", "Not needed."]));
  const later = await doctor();
  assertStringIncludes(later, `"${open}" is left over from ${w.p.id}, which has ended`);
  assert(!later.includes("folder is gone"), later);
  w.write(`${w.data}/scope`, "#!/bin/sh\nexit 1\n");
  failed(await w.cli(["doctor"]), 1, "Among the worktrees, the hooks did not stop");
});

Deno.test("uninstall names open plans and worktrees, keeps them, and init carries on", async () => {
  using w = await underway({ a: "api" });
  await play(w.s, execute(w.p.steps[0], write(w.path("api/a.js"), "a\n")));
  const worktree = await addWorktree(w, "web", `${w.worktrees}/shop/other/2/web`);
  const draft = w.write(`${worktree}/draft.js`, "uncommitted\n");
  const { state } = w;
  {
    using _runner = lockIfFree(`${state}/sessions/run-1/agents`);
    failed(await w.cli(["uninstall"]), 1, "while plan:run is at work");
  }
  const { stdout } = succeeded(await w.cli(["uninstall"]));
  assertStringIncludes(stdout, `run init again:\n  ${w.p.id}\n`);
  assertStringIncludes(stdout, `\n  ${worktree}\n`);
  assertEquals([w.read(draft), versions(w)], ["uncommitted\n", []]);
  succeeded(await w.task(["init", "."]));
  assertEquals(w.state, state);
  await play(await w.session(), review(w.p.steps[0]));
});

Deno.test("uninstall keeps the only copy of lost work, and any stray file among the worktrees", async () => {
  using w = await workspace({ repos: ["api"] });
  const workTree = workTreeAt(w.path("api"));
  w.write("api/draft.js", "mine\n");
  const entry = `100644 ${await w.git("api", "hash-object", "-w", "draft.js")}`;
  remove(w.path("api/draft.js"));
  await keepLostFiles(w.open(), workTree, "A reset removed work", [{ path: "draft.js", entry }]);
  const stray = w.write(`${w.worktrees}/notes.txt`, "");
  const [, id] = /vaultgate restore (\w+)/.exec(succeeded(await w.cli(["uninstall"])).stdout);
  assertStringIncludes(succeeded(await w.task(["uninstall", "."])).stdout, "is not installed");
  succeeded(await w.task(["init", "."]));
  succeeded(await w.cli(["restore", id]));
  assertEquals(w.read("api/draft.js"), "mine\n");
  remove(`${w.state}/rescued`);
  const { data } = w;
  succeeded(await w.cli(["uninstall"]));
  assertEquals([folderNames(data), w.exists(stray)], [["worktrees"], true]);
});

Deno.test("after a move, init finds the state that uninstall kept", async () => {
  using w = await workspace({ repos: ["api", "worker"], vault: undefined });
  w.plan();
  w.write(`${w.state}/kept`, "the only copy");
  const moved = `${w.base}/moved`;
  Deno.renameSync(w.root, moved);
  const env = { ...w.environment(), cwd: moved };
  await init({ workspace: moved }, env);
  assertEquals((await uninstall(moved, env)).plans, ["shop/limits"]);
  await init({ workspace: moved }, env);
  assert(w.exists(`${dataOf(moved)}/state/kept`), "The workspace has a new, empty state.");
});

Deno.test("an upgrade does not take a running plan:run's scripts away", async () => {
  using w = await workspace({ repos: ["api"], vault: undefined });
  const old = Deno.realPathSync(`${w.data}/current`);
  const source = checkout(w);
  w.edit(`${source}/lib/base/slug.ts`, (text) => `${text}// newer\n`);
  const folder = runnerFolder({ state: w.state }, "run");
  Deno.mkdirSync(folder, { recursive: true });
  await withLock(folder, async () => {
    const result = await w.task(["init", w.root], { source });
    assert(w.exists(old), "The running version was deleted.");
    failed(result, 1, "plan:run is at work");
    succeeded(await w.cli(["init"]));
  });
});

Deno.test("a vault in the home folder is named from ~ in the config", async () => {
  using w = await workspace({ repos: ["."], vault: "~/vaultgate-vaults/team" });
  assertEquals(w.json(CONFIG).vault, "~/vaultgate-vaults/team");
});
