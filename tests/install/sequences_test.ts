// Installing, upgrading and uninstalling around what the person or their team has set up.
import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { withLock } from "../../lib/base/lock.ts";
import { init } from "../../lib/install/setup/init.ts";
import { uninstall } from "../../lib/install/setup/uninstall.ts";
import { dataOf } from "../support/shared_scripts.ts";
import { runnerFolder } from "../../lib/workspace/sessions.ts";
import { checkout, failed, Scratch, succeeded } from "../support/workspace.ts";

const CONFIG = ".claude/vaultgate.json";
const LOCAL = ".claude/settings.local.json";

async function installed(repos: string[], options = {}): Promise<Scratch> {
  const w = new Scratch();
  for (const repo of repos) await w.repo(repo);
  w.vault = (await init({ workspace: w.root, ...options }, w.environment())).vault;
  return w;
}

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
  using w = await installed(["."]);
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

Deno.test("after a move, init finds the state that uninstall kept", async () => {
  using w = await installed(["api", "worker"]);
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
  using w = await installed(["api"]);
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
  using w = await installed(["."], { vault: "~/vaultgate-vaults/team" });
  assertEquals(w.json(CONFIG).vault, "~/vaultgate-vaults/team");
});

Deno.test("init keeps the options that the person gave vaultgate's status line", async () => {
  using w = await installed(["."], { statusline: true });
  const settings = w.json(LOCAL);
  w.write(LOCAL, { ...settings, statusLine: { ...settings.statusLine, padding: 2 } });
  await init({ workspace: w.root }, w.environment());
  assertEquals(w.json(LOCAL).statusLine.padding, 2);
});

Deno.test("a teammate's uninstall leaves the agents that the repo commits", async () => {
  using w = await installed(["."]);
  await w.commit(".");
  const clone = `${w.base}/clone`;
  await w.git(".", "clone", "-q", ".", clone);
  await init({ workspace: clone }, w.environment());
  await uninstall(clone, w.environment());
  assertEquals(await w.git(clone, "status", "--short"), "");
});
