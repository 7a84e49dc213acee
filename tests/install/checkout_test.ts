import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { copyFolder } from "../../lib/install/setup/copy.ts";
import { COMMANDS } from "../../lib/install/grants.ts";
import { templateNames } from "../../lib/install/setup/templates.ts";
import { SOURCE } from "../../lib/workspace/source.ts";
import { fillTemplate } from "../../lib/workspace/template.ts";
import { CACHE, checkout, Scratch, succeeded } from "../support/workspace.ts";

Deno.test("setup falls back to the adapters, once, and leaves other packages and git alone", async () => {
  using w = new Scratch();
  const source = checkout(w);
  await w.git(source, "init", "-q");
  await w.commit(source);
  const unreachable = {
    VAULTGATE_OFFLINE_STD: "",
    JSR_URL: "http://127.0.0.1:1",
    DENO_DIR: `${w.base}/deno`,
  };
  assertMatch(
    succeeded(await w.task(["setup"], { source, env: unreachable })).stderr,
    /^JSR is out of reach[^\n]*\n$/,
  );
  assertEquals(succeeded(await w.task(["setup"], { source, env: unreachable })).stderr, "");
  Deno.removeSync(join(source, ".std/path/.adapter"));
  for (const name of ["path/mod.ts", "fs/walk.ts"]) {
    w.write(join(source, ".std", name), "// theirs");
  }
  succeeded(await w.task(["setup"], { source, env: { VAULTGATE_OFFLINE_STD: "1" } }));
  assertEquals(w.read(join(source, ".std/path/mod.ts")), "// theirs");
  assertStringIncludes(w.read(join(source, ".std/fs/walk.ts")), "Adapter");
  assertEquals(await w.git(source, "status", "--porcelain"), "");
});

Deno.test("the demo runs in a fresh checkout, and its install outlives that checkout", async () => {
  using w = new Scratch();
  const source = checkout(w);
  if (w.exists(join(SOURCE, ".std"))) copyFolder(join(SOURCE, ".std"), join(source, ".std"));
  const { stdout } = succeeded(
    await w.task(["demo"], { source, env: { ...CACHE, TMPDIR: w.root, CLAUDECODE: "1" } }),
  );
  assertMatch(
    stdout,
    /agents are scripted[^]*forges[^]*REFUSED[^]*rejects[^]*skips[^]*REFUSED[^]*: done, 3 of 3[^]*# Add a rate limiter[^]*Final review: approved[^]*Keep the counts/,
  );
  Deno.removeSync(source, { recursive: true });
  const vault = /^The vault is (.*)$/m.exec(stdout)[1];
  w.launcher = join(vault, "../.claude/vaultgate/bin/vaultgate");
  succeeded(await w.cli(["plan:check"], { cwd: vault }));
  assert(!w.exists(`${w.home}/.claude`));
});

Deno.test("templates are short, name models by alias, and name only commands that exist", () => {
  const block = fillTemplate("rules.md");
  assert(block.length < 3600, `The rules have ${block.length} characters.`);
  const texts = [block, ...templateNames().map((name) => fillTemplate(`claude/${name}`))];
  for (const [, name] of texts.join("\n").matchAll(/(?:`|^)vaultgate ([a-z][\w:-]+)/gm)) {
    assert(name in COMMANDS, name);
  }
  const [full, light, reviewer] = ["executor", "executor-light", "reviewer"].map((name) =>
    fillTemplate(`claude/agents/${name}.md`)
  );
  assertMatch(full, /^model: sonnet\neffort: high$/m);
  assertMatch(light, /^model: sonnet\neffort: medium$/m);
  assertEquals(light.split("\n---\n")[1], full.split("\n---\n")[1]);
  assertMatch(reviewer, /^model: opus\neffort: medium\ntools: Read, Grep, Glob, Bash$/m);
});

Deno.test("a folder is copied though it holds links to a folder and to nothing", () => {
  using w = new Scratch();
  w.write("dotfiles/a.md", "A");
  w.write("agents/b.md", "B");
  for (const name of ["dotfiles", "dotfiles/a.md", "gone.md"]) {
    Deno.symlinkSync(w.path(name), w.path(`agents/${name.split("/").at(-1)}`));
  }
  copyFolder(w.path("agents"), w.path("copy"));
  assertEquals(w.tree("copy"), { "copy/a.md": "A", "copy/b.md": "B" });
});
