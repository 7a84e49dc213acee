import { assert, assertEquals, assertMatch } from "@std/assert";
import { join } from "@std/path";
import { entryNames } from "../../lib/base/read.ts";
import { remove } from "../../lib/base/write.ts";
import { failed, NETWORK, run, Scratch, succeeded, workspace } from "../support/workspace.ts";

/** Runs on an empty HOME and so an empty Deno cache, as on a new machine. */
async function assertWorks(w, source) {
  const env = { ...NETWORK, HOME: Deno.makeTempDirSync({ dir: w.base }), TMPDIR: w.temp };
  const task = (...args) => run(Deno.execPath(), ["task", "-q", ...args], { cwd: source, env });
  assertMatch(succeeded(await task("demo")).stdout, /REFUSED[^]*done, 3 of 3/);
  succeeded(await task("init", w.root));
  // Only the data folder is left of what init used.
  const others = entryNames(env.HOME).filter((name) => name !== ".local");
  for (const path of [source, ...others.map((name) => join(env.HOME, name))]) remove(path);
  assertMatch(succeeded(await w.cli(["doctor"])).stdout, /The gates hold/);
}

Deno.test("a package runs demo and init wherever it is unpacked, and so does a clone", async () => {
  using w = new Scratch();
  await w.repo("api");
  const { path } = succeeded(await w.task(["package", "../out/my copy.tar.gz", "--json"])).json;
  assertEquals(path, `${w.base}/out/my copy.tar.gz`);
  const place = `${w.base}/some où (else), too`;
  w.write(`${place}/package.json`, { type: "commonjs" });
  succeeded(await run("tar", ["-xzf", path], { cwd: place }));
  const source = `${place}/vaultgate`;
  assert(![".std", ".cache", ".git"].some((name) => w.exists(join(source, name))));
  assert(w.exists(join(source, ".claude-plugin/plugin.json")));
  await w.git(source, "init", "-q");
  await w.commit(source);
  await w.git(w.base, "clone", "-q", `file://${source}`, "clone");
  await assertWorks(w, source);
  await assertWorks(w, `${w.base}/clone`);
});

Deno.test("package refuses another kind of file, and an installed copy", async () => {
  using w = await workspace({ repos: ["api"] });
  failed(await w.task(["package", "api/index.js"]), 2, ".tar.gz");
  failed(await w.cli(["package"]), 1, "in a checkout");
});
