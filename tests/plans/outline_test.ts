import { assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { outlineOf } from "../../lib/plans/outline.ts";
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
  assertMatch(w.read(made.path), /## Approach\n\n(<!--.*\n)+\n> ## Context[^]*> PLAN APPROVED/);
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
