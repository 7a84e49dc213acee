import { assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { outlineOf } from "../../lib/plans/import/outline.ts";
import { loadState } from "../../lib/plans/store/load.ts";
import { PLAN } from "../support/panel.ts";
import { execute, failed, play, review, succeeded, workspace } from "../support/workspace.ts";

Deno.test("steps are read from numbered headings or a numbered list", () => {
  const titles = (text) => outlineOf(text).steps.map(({ title }) => title);
  assertEquals(titles(PLAN), ["Count calls", "Reset the counts in worker"]);
  assertEquals(
    titles(
      "# T\n## Changes\n### 1. Add the table\n1. a\n2. b\n### 2) `Wire` it\n#### 1. Deep\n## Tests",
    ),
    ["Add the table", "Wire it"],
  );
  assertEquals(titles("# T\n## 1. Context\n## Phase 1: Schema\n## Phase 2 — Hook"), [
    "Schema",
    "Hook",
  ]);
  assertEquals(titles("## Tasks\n\x1b[32m- [ ] Add it\x1b[0m\n- [ ] Use it"), ["Add it", "Use it"]);
  assertEquals(titles("# My plan\r\n\r\n1. do it\r\n```\r\n2. not this\r\n```"), ["do it"]);
  assertEquals(
    titles("# T\n## Backend changes\n1. a\n## Frontend changes\n1. b\n## Verification steps\n1. c"),
    ["a", "b"],
  );
  assertEquals(titles("# T\n## Risks\n### 1. Data loss\n## Steps\n1. a"), ["a"]);
  assertEquals(titles("# T\n## Files to modify\n1. a\n## Implementation and tests\n1. b"), ["b"]);
  assertEquals(titles("Only prose."), []);
});

Deno.test("plan:new --from starts a gated plan that holds the whole source", async () => {
  using w = await workspace();
  const source =
    `${PLAN}\n## Review\n\nPLAN APPROVED\n\n| Step | Repo |\n|---|---|\n| [[step-09-old]] | web |\n`;
  w.write("api/plan.md", source);
  const made = succeeded(
    await w.cli(["plan:new", "shop/limits", "--from", "plan.md", "--json"], { cwd: "api" }),
  ).json;
  assertEquals([
    made.state,
    made.title,
    made.errors,
    made.steps.map(({ id, repos }) => [id, repos]),
  ], ["draft", "Limit checkout calls", [], [
    ["step-01-count-calls", ["api"]],
    ["step-02-reset-the-counts-in-worker", ["worker"]],
  ]]);
  assertMatch(w.read(made.path), /## Approach\n\n> ## Context[^]*> PLAN APPROVED/);
  const step = w.path("vault/shop/plans/limits/step-01-count-calls.md");
  assertStringIncludes(w.read(step), "Keep counts per customer.");
  await play(await w.session(), review(made.path), execute(step), review(step));

  const given = succeeded(
    await w.cli(["plan:new", "--from", "api/plan.md", "--step", "all:web:it works", "--json"]),
  ).json;
  assertEquals([given.id, given.steps.map(({ id }) => id)], ["limit-checkout-calls/main", [
    "step-01-all",
  ]]);
  w.write("vague.md", "# Vague\n\n1. Do it\n");
  assertStringIncludes(
    succeeded(await w.cli(["plan:new", "--from", "vague.md"])).stdout,
    "step-01-do-it names no repo",
  );
  failed(await w.cli(["plan:new", "a/b", "--from", "none.md"]), 1, "missing or empty");
  failed(await w.cli(["plan:new"]), 2, "FEATURE/TASK");
});

const EXPORT = `# Export

## Changes

### 1. Add the writer
Create \`api/csv.js\`, so that worker can use it later.

Check: \`cd api && sh t.sh\`

### 2. Add the button
Edit \`web/page.js\`.

## Verification
- In api: \`npm test\`
- \`cd web/ui && npm run lint\`, then \`npm run build\`
- \`cd worker && npm test\`
- \`npm run dev\`
`;

Deno.test("plan:new --from carries verification commands over, and prints what it found", async () => {
  using w = await workspace();
  w.write("plan.md", EXPORT);
  const { stdout } = succeeded(await w.cli(["plan:new", "a/b", "--from", "plan.md"]));
  const checks = async (id) => (await loadState(w.open(), id)).plan.steps.map(({ check }) => check);
  const wanted = [
    "cd api && sh t.sh && npm test",
    "cd web/ui && npm run lint && cd .. && npm run build",
  ];
  assertEquals(await checks("a/b"), wanted);
  for (
    const line of [
      `1. Add the writer (api). Check: ${wanted[0]}\n`,
      "2. Add the button (web). Check: ",
      "Not made a check: `npm run dev`, since it does not end by itself.",
      "Not made a check: `cd worker && npm test`, since no step is in worker.",
    ]
  ) assertStringIncludes(stdout, line);
  succeeded(await w.cli(["plan:new", "a/c", "--from", "plan.md", "--check", "1=none"]));
  assertEquals(await checks("a/c"), [undefined, wanted[1]]);
  succeeded(await w.cli(["plan:new", "a/d", "--from", "plan.md", "--step", "server:api:it works"]));
  assertEquals(await checks("a/d"), [wanted[0] + " && npm run build"]);
});

Deno.test("with no steps or two readings, plan:new --from writes nothing, and each way on works", async () => {
  using w = await workspace({ repos: ["api"] });
  w.write("none.md", "# Export\n\nOnly prose.\n");
  w.write("two.md", "# Export\n## Option A\n1. Install it\n## Option B\n1. Write it\n");
  const before = w.tree("vault");
  const from = (...args) => w.cli(["plan:new", "a/b", "--from", ...args]);
  failed(await from("none.md"), 2, "found no steps");
  failed(await from("two.md"), 2, '- under "Option A": Install it\n- under "Option B": Write it');
  failed(await from("two.md", "--section", "Option C"), 2, 'found no steps under "Option C"');
  failed(await w.cli(["plan:new", "a/b", "--section", "Steps"]), 2, '"--from"');
  assertEquals(w.tree("vault"), before);
  assertStringIncludes(
    succeeded(await from("two.md", "--section", "option b")).stdout,
    "step-01-write-it",
  );
  succeeded(await w.cli(["plan:new", "a/c", "--from", "none.md", "--step", "all"]));
});

Deno.test("plan:new --from makes no step of ticked work, and prints what it leaves out", async () => {
  using w = await workspace({ repos: ["api"] });
  w.write(
    "plan.md",
    "# Export\n## Tasks\n- [x] Add the writer\n- [ ] Add the button\n## Risks\nNone.",
  );
  assertMatch(
    succeeded(await w.cli(["plan:new", "a/b", "--from", "plan.md"])).stdout,
    /1 step:\n {2}1\. Add the button.*\nLeft out, since it is done: Add the writer\nLeft out, as no step: Risks\n/,
  );
  w.edit("plan.md", (text) => text.replace("[ ]", "[x]"));
  failed(await w.cli(["plan:new", "a/c", "--from", "plan.md"]), 1, "every step as done");
});

Deno.test("an ornament on the heading of the steps marks none as done", async () => {
  using w = await workspace({ repos: ["api"] });
  w.write(
    "plan.md",
    "# Limits\n\n## 🎯 Goal\nLimit calls.\n\n## ✅ Tasks\n\n1. Add the table\n2. Add the queue\n",
  );
  const { stdout } = succeeded(await w.cli(["plan:new", "shop/limits", "--from", "plan.md"]));
  assertStringIncludes(stdout, "2 steps");
});
