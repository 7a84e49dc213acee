import { assert, assertEquals, assertMatch } from "@std/assert";
import { join } from "@std/path";
import { copyFolder } from "../../lib/install/copy.ts";
import { SOURCE } from "../../lib/workspace/source.ts";
import { failed, run, Scratch, succeeded, workspace } from "../support/workspace.ts";

async function assertWorks(w, source) {
  // The copy runs on whichever packages this checkout does.
  if (w.exists(join(SOURCE, ".std"))) copyFolder(join(SOURCE, ".std"), join(source, ".std"));
  assertMatch(
    succeeded(await w.task(["demo"], { source, env: { TMPDIR: w.base } })).stdout,
    /REFUSED[^]*done, 3 of 3/,
  );
  succeeded(await w.task(["init", w.root], { source }));
  Deno.removeSync(source, { recursive: true });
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
