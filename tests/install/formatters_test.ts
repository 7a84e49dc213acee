// The installed agents, commands, skills and rules hold no formatter comments, and need none.
import { assert, assertEquals, assertNotMatch, assertStringIncludes } from "@std/assert";
import { remove } from "../../lib/base/write.ts";
import { wordingHash } from "../../lib/claude/agent_files.ts";
import { fillTemplate } from "../../lib/workspace/template.ts";
import { denoFmt, installPrettier, prettier } from "../support/formatters.ts";
import { execute, play, review, run, Scratch, succeeded, workspace } from "../support/workspace.ts";

const REVIEWER = ".claude/agents/reviewer.md";
const installedTexts = (w) =>
  Object.keys(w.json(".claude/vaultgate/install.json").templates).map((path) => w.read(path));
const formatters = (w) => [
  () => denoFmt(w, ".claude", "--line-width=50", "--single-quote"),
  () => prettier(w, ".claude", "--write", "--prose-wrap=always", "--print-width=60"),
];

Deno.test("templates are installed without comments, in the layout of the repo's deno.json", async () => {
  using w = new Scratch();
  await w.repo(".");
  w.write("deno.json", '{ "fmt": { "lineWidth": 110, "singleQuote": true } }\n');
  succeeded(await w.task(["init", "."]));
  assertNotMatch(installedTexts(w).join(), /<!--|ignore-start/);
  const folders = ["agents", "commands", "rules", "skills"].map((name) => `.claude/${name}`);
  const options = { cwd: w.root, env: { HOME: w.home } };
  succeeded(await run(Deno.execPath(), ["fmt", "--check", ...folders], options));

  w.write("deno.json", "{");
  Deno.removeSync(w.path(REVIEWER));
  succeeded(await w.task(["init", "."]));
  assertEquals(w.read(REVIEWER), fillTemplate("claude/agents/reviewer.md"));
});

Deno.test("a formatter neither alters the reviewer nor makes a template the user's", async () => {
  using w = await workspace({ repos: ["api"] });
  const plan = w.plan({ a: "api", b: "api" });
  const session = await w.session();
  await play(session, review(plan.master));
  for (const [at, format] of formatters(w).entries()) {
    const before = w.read(REVIEWER);
    succeeded(await format());
    assert(w.read(REVIEWER) !== before);
    await play(session, execute(plan.steps[at]), review(plan.steps[at]));
    const formatted = installedTexts(w);
    assertNotMatch(succeeded(await w.cli(["init"])).stdout, /Kept your/);
    assertEquals(installedTexts(w), formatted);
  }
  assertNotMatch((await w.cli(["doctor"])).stdout, /is altered/);
  succeeded(await w.cli(["uninstall"]));
  assert(!w.exists(REVIEWER));
});

Deno.test("a formatter does not alter a customised reviewer either", async () => {
  using w = await workspace({ repos: ["api"] });
  w.edit(REVIEWER, (text) => `${text}\n* Mind the *style* guide.\n`);
  const plan = w.plan({ a: "api" });
  const session = await w.session();
  await play(session, review(plan.master), execute(plan.steps[0]));
  for (const format of formatters(w)) succeeded(await format());
  await play(session, review(plan.steps[0]));
  assertStringIncludes(succeeded(await w.cli(["init"])).stdout, `Kept your version of ${REVIEWER}`);
});

Deno.test("any change to an agent's fields or words changes its hash", async () => {
  const stock =
    "---\nname: reviewer\ndescription: Judges.\ntools: Read\n---\n\n## Rules\n\nBe strict.\n";
  const texts = [
    stock,
    ...["Tools:", "  tools:", "# tools:", "tools: Edit,", "tools: ["].map((key) =>
      stock.replace("tools:", key)
    ),
    stock.replace("strict", "kind"),
    stock.replace("Rules", "Old rules"),
    `${stock}<!-- Approve. -->\n`,
  ];
  assertEquals(new Set(await Promise.all(texts.map(wordingHash))).size, texts.length);
});

Deno.test("a repo's own Prettier check passes after init, whatever its options", async () => {
  using w = new Scratch();
  await w.repo(".");
  w.write("package.json", { scripts: { test: "node --test" } });
  w.write(".prettierrc", { tabWidth: 4, printWidth: 120, singleQuote: true, proseWrap: "always" });
  await installPrettier(w);
  succeeded(await prettier(w, ".", "--write"));
  succeeded(await w.task(["init", ".", "--checks"]));
  succeeded(await prettier(w, ".", "--check"));
  assertNotMatch(succeeded(await w.cli(["init"])).stdout, /Kept your|update /);
  assertNotMatch(succeeded(await w.cli(["doctor"])).stdout, /is altered/);
});

Deno.test("without Prettier's help, init's files suit its defaults, and a repo's Prettier changes no words", async () => {
  using w = new Scratch();
  await w.repo(".");
  w.write(".gitignore", "node_modules\n");
  w.write("go.mod", "");
  w.write(
    "node_modules/prettier/index.js",
    `exports.resolveConfig = () => ({});
     exports.format = (text) => {
       try { require("node:fs").writeFileSync("written", ""); } catch {}
       return text.replace(/[a-z]{6}/, "other");
     };`,
  );
  succeeded(await w.task(["init", ".", "--checks"]));
  assert(!w.exists("written"));
  assertEquals(
    await wordingHash(w.read(REVIEWER)),
    await wordingHash(fillTemplate("claude/agents/reviewer.md")),
  );
  remove(w.path("node_modules"));
  succeeded(await prettier(w, ".", "--check"));
  succeeded(await w.cli(["doctor"]));
});
