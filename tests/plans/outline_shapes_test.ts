import { assertEquals } from "@std/assert";
import { outlineOf } from "../../lib/plans/import/outline.ts";
import { findChecks } from "../../lib/plans/import/checks.ts";
import { reposOfStep } from "../../lib/plans/import/repos.ts";
import { fixture } from "../support/workspace.ts";

const titles = (steps) => steps.map(({ title }) => title);

/** Compares every row, so that one failure does not hide the next. */
function assertRows(rows, read) {
  const wrong = rows.map(([text, wanted]) => ({ text, wanted, got: read(text) }))
    .filter(({ wanted, got }) => JSON.stringify(wanted) !== JSON.stringify(got));
  assertEquals(wrong.map((row) => JSON.stringify(row)), []);
}

Deno.test("the sample plans give their steps, with either line ending", () => {
  const cases = JSON.parse(Deno.readTextFileSync(fixture("plans.json")));
  const rows = cases.flatMap((
    { text, steps },
  ) => [[text, steps], [text.replaceAll("\n", "\r\n"), steps]]);
  assertRows(rows, (text) => outlineOf(text).readings.flatMap(({ steps }) => titles(steps)));
});

const AB = ["Add the writer", "Add the button"];
const LIST = "1. Add the writer\n2. Add the button\n";

Deno.test("steps are found in the shapes that tools and people write", () => {
  assertRows(
    [
      // A label that comes again
      [
        "# T\n## Step 1: Add the writer\n## Step 2: Add the button\n## Rollback\n### Step 2: Revert it\n### Step 1: Revert that",
        AB,
      ],
      [
        "# T\n## Task 1: Add the writer\n## Task 2: Add the button\n## Notes\n### Task 2\nIt is blue.",
        AB,
      ],
      [
        "# T\n## Steps\n### Step 1: Add the writer\n### Step 2: Add the button\n## Implementation\n### Step 1: Add the writer\n### Step 2: Add the button",
        AB,
      ],
      ["# T\n## Phase 1\n### Task 1: Tests\n## Phase 2\n### Task 1: Tests", ["Tests", "Tests"]],
      [
        "# T\n## Implementation\n### Iteration 1: Add the writer\n### Iteration 2: Testing the flow",
        ["Add the writer", "Testing the flow"],
      ],
      // Plan mode
      [
        `# T\n## Context\n1. Slow\n## Approach\n1. Stream\n## Implementation steps\n${LIST}## Files to modify\n1. a.ts\n## Verification\n1. Run`,
        AB,
      ],
      [`# T\n## Recommended approach\n${LIST}## Alternatives considered\n1. Use a library`, AB],
      [
        "# T\n## Changes\n### `src/csv.ts`\n- quote\n### `src/page.tsx`\n- link\n### Tests\n- both\n## Verification\nRun.",
        ["src/csv.ts", "src/page.tsx", "Tests"],
      ],
      ["# T\n## Implementation\n### Server\n1. Add the writer\n### Screen\n1. Add the button", AB],
      [`# T\n## Implementation\n### Overview\n1. Fast\n### Data\nx\n### Steps\n${LIST}`, AB],
      [
        "# T\n## Changes\n### 1. Error flow\n### 2. Tests\n## Implementation order\n1. First\n2. Second",
        ["Error flow", "Tests"],
      ],
      ["# T\n## 1. Context\n## 2. Add the writer\n## 3. Add the button\n## 4. Verification", AB],
      ["# T\n## 1. Database\n## 2. Screen", ["Database", "Screen"]],
      ["# T\n## Plan\n**1. Add the writer**\n\nText.\n- a\n\n**2. Add the button**\n\nText.", AB],
      [
        "# T\n## Steps\n1. Add the writer\n\n```ts\nx\n```\nVerify:\n- it works\n\n2. Add the button",
        AB,
      ],
      ["# T\n## Steps\n1. Add the writer\n   1. Quote\n   2. Join\n1. Add the button", AB],
      ["# T\n## Current flow\n### Step 1: Click\n### Step 2: Wait\n## Fix\n" + LIST, AB],
      [
        "# T\n## Step 1 — Add the writer ✅\n## Step 2 (optional): Docs\n## Verification\n### Step 1: Run",
        ["Add the writer", "(optional): Docs"],
      ],
      [
        "# T\n## Phase 1: Files\n## Phase 2: Screen\n## Phase 3 (future): Charts\n## Out of scope\n### Phase 4: PDF",
        ["Files", "Screen"],
      ],
      [
        `# T\n## Option A: Library\n1. Install it\n## Option B: By hand\n1. Write it\n## Steps\n${LIST}`,
        AB,
      ],
      ["# T\n## Steps\n1. [x] Add the writer\n2. Fix 3 bugs\n3. Step 3: Ship", [
        "Add the writer",
        "Fix 3 bugs",
        "Ship",
      ]],
      ["# T\n## Changes\n### Fix 404 pages\n### OAuth2: tokens", [
        "Fix 404 pages",
        "OAuth2: tokens",
      ]],
      ["# T\n## Tasks\n- [x] Add the writer\n- Add the button", AB],
      // spec-kit, Kiro, superpowers and their like
      [
        "# Tasks\n## Phase 3.1: Setup\n- [ ] T001 x\n## Phase 3.2: Story 1 - Export (Priority: P1) 🎯 MVP\n## Phase N: Polish\n## Dependencies & Execution Order\n### Phase Dependencies\n## Implementation Strategy\n1. Complete Phase 1",
        ["Setup", "Story 1 - Export", "Polish"],
      ],
      ["# Tasks\n- [ ] T001 [P] [US1] Add the writer\n- [X] T002 Add the button", AB],
      [
        "# Plan\n## Overview\nx\n## Tasks\n- [x] 1. Add the writer\n- [ ] 1.1 Quote\n- [ ]* 1.2 Test\n- [-] 2. Add the button\n## Notes\n- x",
        AB,
      ],
      [
        "# T\n## Phase 1: Files\n### Task 1.1: Writer\n### Task 1.2: Route\n## Phase 2: Release\nTag it.",
        ["Writer", "Route", "Release"],
      ],
      ["# T\n## Server\n### Task 1: Writer\n## Testing\n### Task 2: Browser test", [
        "Writer",
        "Browser test",
      ]],
      [
        "# T\n## Server\n### Step 1: Writer\n### Step 2: Commit\n## Screen\n### Step 1: Button\n### Step 2: Commit",
        ["Writer", "Commit", "Button", "Commit"],
      ],
      [
        "# T\n## Overview\n### Phase 1: Files\n### Phase 2: Screen\n## Phases\n### Phase 1: Files\nx\n### Phase 2: Screen\ny",
        ["Files", "Screen"],
      ],
      ["# T\n## Part 1: Background\n## Part 2: Work\n### Step 1: Writer\n### Step 2: Button", [
        "Writer",
        "Button",
      ]],
      ["# Phase I: Files\nx\n# Phase II: Screen\ny", ["Files", "Screen"]],
      ["# T\n## PR 1: Writer\n## PR #2: Button", ["Writer", "Button"]],
      ["# T\n## Implementation\n### Unit 1: Writer\n### Unit 2: Button", ["Writer", "Button"]],
      [
        "# T\n<!--\n1. Not this\n-->\n**Step 1: Writer**\n1. a\n2. b\n\n**Step 2: Button**\nStep 1 is needed first.",
        ["Writer", "Button"],
      ],
      [
        "# T\n## Implementation units\n- [ ] **Unit 1: Writer**\n\n- Step 2 (Fetch): no change\n\n- [ ] **Unit 2: Button**",
        ["Writer", "Button"],
      ],
      ["# T\n## Server\n### Step 1: Writer\n## Testing\n### Step 2: Browser test", [
        "Writer",
        "Browser test",
      ]],
      ["# T\n## Context\nSlow.\n### Step 1: Writer\n### Step 2: Button", ["Writer", "Button"]],
      // Checklists, tables and plain text
      [
        "# T\n## TODO\n* [ ] Add the writer\n    * [ ] Quote\n* [x] Add the button\n## Acceptance criteria\n- [ ] It opens",
        AB,
      ],
      ["# T\n## Server\n- [ ] Add the writer\n## Screen\n- [ ] Add the button", AB],
      [
        "# T\n| # | Task | Owner |\n|---|---|---|\n| 1 | Add the writer | x |\n| 2 | Add the button | y |",
        AB,
      ],
      [
        "# T\n## Roadmap\n| Phase | Description |\n|---|---|\n| P1 | Add the writer |\n| P2 | Add the button |",
        AB,
      ],
      [`Goals:\n1. Speed\n\nSteps:\n${LIST}\nRisks:\n1. Size`, AB],
      [`Export\n======\n\nSteps\n-----\n\n${LIST}\nTesting\n-------\n\n1. Open it`, AB],
      ["# 导出\n## 第一步：生成\n## 第二步：按钮", ["生成", "按钮"]],
      ["# Export\n## Étape 1 : Fichier\n## Étape 2 : Bouton", ["Fichier", "Bouton"]],
      ["# Export\n## Schritt 1: Datei\n## Schritt 2: Knopf", ["Datei", "Knopf"]],
      // No steps
      ["# Design\n## 1. Architecture\n## 2. Storage\n## 3. Risks", []],
      ["# Bug\n## Steps to reproduce\n1. Open it\n2. Click\n## Cause\nx", []],
      ["# T\n## Scenario 1: Empty\n## Scenario 2: Full", []],
      ["# T\n## Fields\n| Name | Type |\n|---|---|\n| id | int |", []],
      ["# T\nIt has two states.\n1. Open\n2. Shut\n## Goal\nx", []],
    ],
    (text) =>
      outlineOf(text).readings.flatMap(({ steps }, at) => [...at ? ["or"] : [], ...titles(steps)]),
  );
});

Deno.test("a plan that reads in two ways gives both, and a section's heading picks one", () => {
  const rows = [
    "# T\n## Option A: Library\n1. Install it\n## Option B: By hand\n1. Write it",
    "# T\n## Approach 1\n### Step 1: Install it\n## Approach 2\n### Step 1: Write it",
    "# T\n## Implementation\n### Option 1\n1. Install it\n### Option 2\n1. Write it",
    "# T\n## Steps\n1. Install it\n## Tasks\n1. Write it",
    "# T\n## Original plan\n1. Install it\n## Revised plan\n1. Write it",
  ].map((text) => [text, [["Install it"], ["Write it"]]]);
  assertRows([
    ...rows,
    [`# T\n## Steps\n${LIST}## Rollout\n### Phase 1: Staff`, [["Staff"], AB]],
    ["# T\n## Phase 1: A\n## Phase 2: B\n## Work\n### Task 1: C\n### Task 2: D", [["A", "B"], [
      "C",
      "D",
    ]]],
  ], (text) => outlineOf(text).readings.map(({ steps }) => titles(steps)));
  for (const [text] of rows) {
    const { readings, steps } = outlineOf(text);
    assertEquals(steps, []);
    assertEquals(readings.map(({ heading }) => titles(outlineOf(text, heading).steps)), [[
      "Install it",
    ], ["Write it"]]);
  }
});

Deno.test("a step has the repos that it works in, and none that it mentions", () => {
  const repos = { api: "api", web: "apps/web", worker: "worker" };
  assertRows([
    ["Writer\nEdit `api/csv.ts`, so that web can call it.", ["api"]],
    ["Writer\n- Create: `api/csv.ts`\n- Modify: `apps/web/page.tsx`", ["api", "web"]],
    ["Writer\n**Repo:** worker\nRead `api/csv.ts` first.", ["worker"]],
    ["Writer\nAdd `api/csv.ts`. Do not touch `worker/`.", ["api"]],
    ["Writer\nAdd `api/csv.ts`, like `worker/csv.ts`.", ["api"]],
    ["Writer\nAdd `api/csv.ts`. `worker/job.ts` stays unchanged.", ["api"]],
    ["Writer\nAdd `api/csv.ts`. The worker picks it up, and the web team is told.", ["api"]],
    ["Button (web)\nIt calls `/api/export` through `src/api/client.ts` and the API.", ["web"]],
    ["Button\nAdd it in the web repo. It uses what was added in api.", ["web"]],
    ["Writer\nAdd `api/csv.ts`, then run `cd worker && npm test`.", ["api"]],
    ["Tidy\n```sh\ncd worker\nmake\n```", ["worker"]],
    ["api: add the route", ["api"]],
    ["Rename it in api and worker", ["api", "worker"]],
    ["Update the worker", ["worker"]],
    ["Expose a route for web", []],
    ["Cache\nKeep it in web storage. See api/cache.ts.", []],
  ], (text) => reposOfStep(outlineOf(`# T\n## Task 1: ${text}`).steps[0], repos));
  assertEquals(reposOfStep(outlineOf("# T\n## Worker changes\n1. Call the api").steps[0], repos), [
    "worker",
  ]);
});

Deno.test("verification commands are told from other commands", () => {
  const shown = (list) =>
    list.map(({ command, folder, unfit }) =>
      `${unfit ? "not " : ""}${folder ? `${folder}: ` : ""}${command}`
    );
  assertRows(
    [
      [
        "Run: `pytest a.py::test_x`\nExpected: FAIL\n\nRun: `pytest a.py`\nExpected: PASS\n```bash\ngit commit -m test\n```",
        ["pytest a.py"],
      ],
      ["**Verify:** `sh t.sh` and `cd web && npm run lint`", ["sh t.sh", "web: npm run lint"]],
      ["### Success criteria\n- [ ] It builds: `make all`\n### Notes\nSee `make docs`.", [
        "make all",
      ]],
      ["```sh\n$ cd api\n$ go test ./... # all\ncargo test \\\n  --all\nnpm install\n```", [
        "api: go test ./...",
        "api: cargo test --all",
      ]],
      ["Do not run `npm test` yet. Add `test.ts`, and run `npm run dev`.", []],
      ["```json\nnpm test\n```\nThe script is `npm test`.", []],
    ],
    (text) => shown(findChecks(outlineOf(`# T\n## Task 1: A\n${text}`).steps[0].lines, true)),
  );
  assertRows([
    [
      "## Context\nRun `npm test` today.\n## Verification\n1. `npm run dev`, then `curl localhost/x`\n2. `deno task check`\n3. `pytest <file>`\n4. Open `a.csv`",
      ["not npm run dev", "not curl localhost/x", "deno task check", "not pytest <file>"],
    ],
    ["## Test plan\n```\n./gradlew test\nnpx jest --watch\nnpm run db:migrate\n```", [
      "./gradlew test",
      "not npx jest --watch",
      "not npm run db:migrate",
    ]],
    ["\n**Verification:**\n- `make`\n\nLater we might\n- `make dist`", ["make"]],
  ], (text) => shown(findChecks(outlineOf(`# T\n## Steps\n1. A\n${text}`).rest, false)));
});

Deno.test("each sibling of a step is a step, is done, or is named as left out", () => {
  assertRows(
    [
      ["# T\n## Units\n### U1. Add it\n### U2. Rename Success Criteria", [
        ["Add it", "Rename Success Criteria"],
        [],
        [],
      ]],
      ["## 1. Writer\n- [x] 1.1 Quote\n## 2. Tests\n- [x] 2.1 Cells\n- [ ] 2.2 Rows", [
        ["Writer", "Tests"],
        ["Writer"],
        [],
      ]],
      ["# T\n## High Priority\n- [ ] Slow export\n- [X] Typo\n## Low Priority\n- [ ] Charts ✅", [
        ["Slow export", "Typo", "Charts"],
        ["Typo"],
        [],
      ]],
      [
        "# T\n## Context\n### Why\n## Phase 1: A ✅\n## Phase 2: B\n**Status:** complete\n## Phase 3: C\n## Phase 4 (future): D",
        [["A", "B", "C"], ["A", "B"], ["Context", "Phase 4 (future): D"]],
      ],
      ["# T\n## Server\n- Add it\n## Sign-off\n- [ ] Approved", [[], [], ["Server", "Sign-off"]]],
      [
        "# T\n- [ ] Keys\n## Phase 1: A ✅\n### Task 1: Old\n## Phase 2: B\n- [ ] Back up\n### Task 2: Show ✅ marks\n" +
        "### Task 3: Table\nNeeds:\n- [x] Schema",
        [["Old", "Show", "Table"], ["Old"], ["Keys", "Back up"]],
      ],
      ["# T\n## Tasks\n- [x] Table\n  - [ ] Index", [["Table"], [], []]],
      ["# T\n## Steps\n1. Mark it as done\n\nAlso:\n- Tell the team", [["Mark it as done"], [], [
        "Tell the team",
      ]]],
      [
        '<tasks>\n<task type="auto">\n<name>Task 1: Writer</name>\n<action>\n1. Quote\n2. Join\n</action>\n</task>\n' +
        "<task>\n<name>Button</name>\n- [ ] Add it\n</task>\n</tasks>",
        [["Writer", "Button"], [], []],
      ],
    ],
    (text) => {
      const { steps, done, leftOut } = outlineOf(text);
      return [titles(steps), titles(done), leftOut];
    },
  );
});
