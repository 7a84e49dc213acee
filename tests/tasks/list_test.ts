import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { encodeText } from "../../lib/base/write.ts";
import { openItems, withTask } from "../../lib/knowledge/tasks/items.ts";
import { foreignProjects } from "../../lib/knowledge/tasks/location.ts";
import { withoutMarks } from "../../lib/markdown/layout.ts";
import { failed, killedAt, Scratch, succeeded, workspace } from "../support/workspace.ts";

const LIST = "vault/projects/api/tasks.md";
const DONE = "vault/projects/api/tasks-done.md";
const ok = async (w, args, cwd = "api") =>
  succeeded(await w.cli([...args, "--json"], { cwd })).json;
const open = async (w, cwd) => (await ok(w, ["task:list"], cwd)).tasks.map(({ text }) => text);

const SAMPLE = `---
owner: [me
---
# API

## Someday
* Ship the limiter to Mars

## Next

* [ ] Ship the limiter
  before Friday
\t* [x] Write it

\t* [ ] Announce it
  \`\`\`
- code
  \`\`\`
* [x] Old task
  * its detail
* Plain task  
  1. Nested step
* * *
<!--
- hidden
-->
%%
- hidden too
%%
### Later this week
+ [/] Started

## Notes
- Not a task`;

Deno.test("open tasks are the items under Next that are not ticked", () => {
  assertEquals(openItems(SAMPLE).map(({ text, depth }) => [text, depth]), [
    ["Ship the limiter before Friday", 0],
    ["Announce it", 1],
    ["Plain task", 0],
    ["Nested step", 1],
    ["Started", 0],
  ]);
  assertEquals(openItems("# Next\n- a\n## Done\n- b").map(({ text }) => text), ["a"]);
  assertEquals(
    openItems("## **NEXT:**\n- [a](b)\n- [1] c\n- [ ]\n## Next year\n- d").map(({ text }) => text),
    ["[a](b)", "[1] c"],
  );
});

Deno.test("a new task follows the list's style", () => {
  for (
    const [before, after] of [
      [
        "## Next\r\n* a\r\n  * b\r\n\r\nText\r\n",
        "## Next\r\n* a\r\n  * b\r\n* [ ] new\r\n\r\nText\r\n",
      ],
      ["## Next\n9. a", "## Next\n9. a\n10. [ ] new"],
      ["## Next\n\n## Other\n", "## Next\n\n- [ ] new\n\n## Other\n"],
      ["# Mine", "# Mine\n\n## Next\n\n- [ ] new\n"],
      ["## Next\n- a\n  ```\n  open", "## Next\n- a\n  ```\n  open\n```\n\n## Next\n\n- [ ] new\n"],
    ]
  ) assertEquals(withTask(before, "new"), after);
});

Deno.test("finishing a task keeps every other byte", async () => {
  using w = await workspace({ repos: ["api"] });
  for (const form of [{ encoding: "utf-8", bom: true }, { encoding: "utf-16le", bom: true }]) {
    const bytes = (text) => encodeText({ ...form, text: text.replaceAll("\n", "\r\n") });
    const path = w.write(LIST, bytes(SAMPLE));
    await ok(w, ["task:done", "nested", "STEP"]);
    const rest = SAMPLE.replace("  1. Nested step\n", "");
    assertEquals(Deno.readFileSync(path), bytes(rest));
    assertEquals((await ok(w, ["task:done", "limiter"])).nested, ["Announce it"]);
    assertEquals(
      Deno.readFileSync(path),
      bytes(rest.replace(/\* \[ \] Ship[^]*?(?=\* \[x\] Old)/, "")),
    );
  }
  assertMatch(
    withoutMarks(w.read(DONE)),
    /^# Done\n\n- \[x\] \d{4}-\d\d-\d\d: Nested step\n- \[x\] \S+ Ship the limiter\n {2}before Friday\n\t\* \[x\] Write it\n/,
  );
});

Deno.test("task:done needs exactly one match, and lists the candidates otherwise", async () => {
  using w = await workspace({ repos: ["api"] });
  failed(await w.cli(["task:done", "a"]), 1, "no task list");
  const text = "## Next\n- Fix login\n- Fix login page\n- a.*b\n";
  w.write(LIST, text);
  failed(await w.cli(["task:done", "fix login"]), 2, "line 2: Fix login\n  line 3: Fix login page");
  failed(await w.cli(["task:done", "F.x"]), 1, "line 4: a.*b");
  failed(await w.cli(["task:done", "login", "--line", "4"]), 1, "No open task on line 4");
  failed(await w.cli(["task:done", " "]), 2, "some of its text");
  assertEquals([w.read(LIST), w.exists(DONE)], [text, false]);
  await ok(w, ["task:done", "fix login", "--line", "2"]);
  assertEquals(await open(w), ["Fix login page", "a.*b"]);
  w.write(LIST, "## Todo\n- a\n");
  assertStringIncludes(succeeded(await w.cli(["task:list"])).stderr, 'no "## Next" heading');
});

Deno.test("tasks stay text, in the project's own list", async () => {
  using w = await workspace({ repos: ["My_Big App", "api"] });
  assertEquals(await ok(w, ["task:list"]), { lists: [], tasks: [] });
  const texts = ["007", "[x] boxed", "- item", "## Next\nline", `key ghp_${"a1".repeat(18)}`];
  for (const text of texts) await ok(w, ["task:add", text], "My_Big App");
  assertEquals((await ok(w, ["task:add", "007"], "My_Big App")).added, false);
  assertEquals(await open(w, "."), [
    "007",
    "[x] boxed",
    "- item",
    "## Next line",
    "key [masked token]",
  ]);
  assertEquals(await open(w), []);
  assert(w.exists("vault/projects/my-big-app/tasks.md"));
  assertEquals(
    (await ok(w, ["task:add", "a", "--project", "../../x"])).path,
    w.path("vault/projects/x/tasks.md"),
  );
});

Deno.test("a list in obsidian-wiki's vault is used, and only its projects folder can be written", async () => {
  using w = await workspace({ repos: ["api", "web"] });
  const other = `${w.home}/Other Vault`;
  w.write(`${other}/projects/api/tasks.md`, "## Next\n- Theirs\n");
  w.write(`${w.home}/.obsidian-wiki/config`, `OBSIDIAN_VAULT_PATH="${other}"\n`);
  await ok(w, ["task:add", "Added"]);
  succeeded(await w.task(["task:done", "theirs"], { cwd: "api" }));
  assertEquals(w.read(`${other}/projects/api/tasks.md`), "## Next\n- [ ] Added\n");
  assertStringIncludes(w.read(`${other}/projects/api/tasks-done.md`), "Theirs");
  assertEquals(
    (await ok(w, ["task:add", "Ours"], "web")).path,
    w.path("vault/projects/web/tasks.md"),
  );
  w.write(
    `${w.scripts}/scripts/task_add.ts`,
    `Deno.writeTextFileSync(${JSON.stringify(`${other}/a.md`)}, "");`,
  );
  assertStringIncludes((await w.cli(["task:add", "a"])).stderr, "NotCapable");
});

Deno.test("obsidian-wiki's config is read as a shell would read it", () => {
  using w = new Scratch();
  w.write(`${w.home}/My Vault/a.md`, "");
  const read = (
    text,
  ) => (w.write(`${w.home}/.obsidian-wiki/config`, text), foreignProjects(w.environment()));
  for (
    const text of [
      '\uFEFFOBSIDIAN_VAULT_PATH="~/My Vault/"\r\n',
      'OBSIDIAN_VAULT_PATH=/old\nexport OBSIDIAN_VAULT_PATH="${HOME}/My Vault" # mine\n# OBSIDIAN_VAULT_PATH=/x',
      "OBSIDIAN_VAULT_PATH=$HOME/My\\ Vault # mine",
      'OBSIDIAN_VAULT_PATH=~/"My Vault"',
      `OBSIDIAN_VAULT_PATH = '${w.home}/My Vault'`,
    ]
  ) assertEquals(read(text), `${w.home}/My Vault/projects`, text);
  assertEquals([read('OBSIDIAN_VAULT_PATH=""'), w.warnings], [undefined, []]);
  assertEquals(read('OBSIDIAN_VAULT_PATH="~/Unmounted"'), undefined);
  assertStringIncludes(w.warnings[0], "~/Unmounted");
});

Deno.test("a kill never loses a task, and a retry does not record it twice", async () => {
  using w = await workspace({ repos: ["api"] });
  for (let step = 1, killed = true; killed; step++) {
    w.write(DONE, "");
    Deno.utimeSync(w.write(LIST, "## Next\n- Ship\n- Stay\n"), 1e9, 1e9);
    killed = await killedAt(w, step, "task_done", ["ship"]);
    if (w.read(LIST).includes("Ship")) await ok(w, ["task:done", "ship"]);
    assertEquals([w.read(LIST), w.read(DONE).match(/Ship/g)], ["## Next\n- Stay\n", ["Ship"]]);
  }
  await ok(w, ["task:add", "Ship"]);
  await ok(w, ["task:done", "ship"]);
  assertEquals(w.read(DONE).match(/Ship/g).length, 2);
});

Deno.test("parallel writers lose no task", async () => {
  using w = await workspace({ repos: ["api"] });
  const numbers = [1, 2, 3, 4, 5];
  w.write(LIST, `## Next\n${numbers.map((n) => `- old ${n}\n`).join("")}`);
  await Promise.all(
    numbers.flatMap((n) => [ok(w, ["task:add", `new ${n}`]), ok(w, ["task:done", `old ${n}`])]),
  );
  assertEquals((await open(w)).sort(), numbers.map((n) => `new ${n}`));
  assertEquals(w.read(DONE).match(/old \d/g).sort(), numbers.map((n) => `old ${n}`));
});

Deno.test("a task ends with its own code and its own sentence, and comments hold no sections", async () => {
  using w = await workspace({ repos: ["api"] });
  const lead = "<!--\n## Next\n- [ ] Example\n-->\n\n## Next\n%%\n## Old\n%%\n";
  const rest = "- [ ] Last\nLater:\n\n## Notes\nMine\n";
  w.write(
    LIST,
    `${lead}- [ ] Run\n  - \`\`\`sh\n    make\n    \`\`\`\n- [ ] Call about\nthe refund\n${rest}`,
  );
  assertEquals(await open(w), ["Run", "Call about the refund", "Last"]);
  for (const text of ["Run", "refund"]) await ok(w, ["task:done", text]);
  assertEquals(w.read(LIST), lead + rest);
  w.write(LIST, `## Next\n- [ ] Run\n  \`\`\`\n${rest}`);
  failed(await w.cli(["task:done", "Run"], { cwd: "api" }), 1, "never closed");
});

Deno.test("a branch that was merged into dev for a trial keeps the base that it was made from", async () => {
  using w = await workspace({ repos: ["api"] });
  await w.git("api", "branch", "dev");
  await w.git("api", "checkout", "-qb", "feat");
  for (const name of ["a", "b"]) {
    await w.git("api", "branch", "-f", "dev", "feat");
    w.write(`api/${name}.js`, name);
    await w.commit("api");
  }
  w.write(LIST, "## Next\n- [ ] Ship\n");
  assertMatch(
    succeeded(await w.cli(["task:match"], { cwd: "api" })).stdout,
    /2 commits since main/,
  );
});
