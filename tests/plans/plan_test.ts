import { assertEquals, assertNotEquals, assertStringIncludes } from "@std/assert";
import { sizeAdvice } from "../../lib/plans/state/advice.ts";
import { parsePlan } from "../../lib/plans/store/parse.ts";
import { DEFAULT_CONFIG } from "../../lib/workspace/config.ts";

const REPOS = { api: "api", worker: "services/worker" };

function parse(master, notes = {}, repos = REPOS) {
  const files = { "00-master-plan.md": master, ...notes };
  const folder = {
    id: "f/t",
    folder: "/v/f/plans/t",
    names: Object.keys(files),
    read: (name) => files[name],
  };
  return parsePlan(folder, { ...DEFAULT_CONFIG, repos });
}

const TABLE = "# T\n\n## Steps\n| Step | Repo | Status |\n|---|---|---|\n" +
  "| [[step-01-schema]] | api | pending |\n| [[step-02-hook]] | worker, api | pending |\n";
const STEPS = [["step-01-schema", ["api"]], ["step-02-hook", ["api", "worker"]]];
const listed = (plan) => plan.steps.map(({ key, repos }) => [key, repos]);

const AS_PEOPLE_WRITE = {
  "the design's table": TABLE,
  "CRLF and capitals": TABLE.toUpperCase().replaceAll("\n", "\r\n"),
  "no heading and no Status":
    "Step | Repo\n--- | ---\nstep-01-schema.md | api\nstep-02-hook.md | worker and api",
  "other columns":
    "| # | Depends on | Codebase | Note |\n|-|-|-|-|\n| 1 | | `api` | [a](step-01-schema.md) |\n" +
    "| 2 | step-01-schema | API + services/worker/ | [b](./step-02-hook.md#plan) |",
  "aliases and paths":
    "| Step | Repos |\n|:-|-:|\n| [[f/plans/t/step-01-schema\\|Schema]] | api (db) |\n" +
    "| [[step-02-hook|Hook]] | [[worker]]<br>api |",
  "a numbered list":
    "## Steps\n1. [[step-01-schema]] (api)\n   - a detail\n2. step-02-hook — worker, api — pending",
  "a task list":
    "- [x] **step-01-schema**: repo: api\n* [ ] Hook it up: [[step-02-hook]] (worker, api)",
  "a list of phases":
    "## Steps\n- Phase 1\n  - step-01-schema (api)\n- Phase 2\n  - step-02-hook (api, worker)",
  "a table per phase": "## Steps\n### One\n|Step|Repo|\n|-|-|\n|step-01-schema|api|\n" +
    "## Later\n|Step|Repo|\n|-|-|\n|step-02-hook|api; worker|",
  "a blank line in the table": TABLE.replace("| [[step-02", "\n| [[step-02"),
  "examples and remarks":
    `${TABLE}\n- step-02-hook is risky\n\`\`\`\n| step-08-x | api |\n\`\`\`\n` +
    "<!--\n- step-09-y\n-->\n## Risks\n|Risk|Where|\n|-|-|\n|load|step-01-schema|\n|cost|all|\n|slow|index added in step-01|",
  "a revision": `${TABLE.replace("02-hook", "07-old")}\n## Revision 1\n${
    TABLE.split("## Steps")[1]
  }`,
  "a revision of remarks": `${TABLE}\n## Revision 1\n- step-02-hook also retries now\n`,
};

Deno.test("steps are read as people write them", async () => {
  for (const [name, text] of Object.entries(AS_PEOPLE_WRITE)) {
    const plan = await parse(text);
    assertEquals([listed(plan), plan.master.problems], [STEPS, []], name);
  }
});

Deno.test("a step's repo and check are read as people write them", async () => {
  const read = async (note) => (await parse("- step-01-a", { "Step-01-A.md": note })).steps[0];
  for (
    const note of [
      "## Plan\nRepo: api\nCheck: `npm test`",
      "# A\n### PLAN\r\n- **Target repo:** `API`\r\n- **check**: npm test\r\n",
      "\n---\nrepo: [api]\nbroken: [\n---\n## Plan\nCheck:\n```sh\nnpm test\n```",
      "---\nRepos:\n  - 'api'\n---\nCheck: `npm test` passes",
      "## Plan\nRepo: worker\nCheck: `npm test`\n\n## Plan (corrected)\nRepo: api",
    ]
  ) {
    const { repos, check, problems } = await read(note);
    assertEquals(
      { repos, check, problems },
      { repos: ["api"], check: "npm test", problems: [] },
      note,
    );
  }
  assertEquals(listed(await parse("- step-01-a", {}, { only: "." })), [["step-01-a", ["only"]]]);
});

Deno.test("a plan that cannot be followed says why", async () => {
  const many = Array.from({ length: 201 }, (_, at) => `- step-${at}-x (api)`).join("\n");
  for (
    const [master, notes, words] of [
      ["# Only a goal", {}, "has no steps"],
      [many, {}, "the limit is 200"],
      [TABLE.replace("| api |", "| apj |"), {}, 'unknown repo "apj"'],
      [`${TABLE}| deploy it | api | pending |`, {}, "names no step note"],
      ["1. step-01-a (api)\n2. deploy it", {}, "names no step note"],
      [`${TABLE}| step-01-schema | api | |`, {}, "twice"],
      [
        "## Steps\n1. [[step-01-a]] — api\n## Phase 2\n2. [[step-02-b]] — worker",
        {},
        "names step-02-b, but not as a step",
      ],
      [
        `${TABLE}\n## Revision 1\n- step-03-c: show a banner`,
        { "step-03-c.md": "x" },
        "names step-03-c, but not",
      ],
      ["- step-01-a", { "step-01-a.md": "## Plan\nDone when: x" }, "names no repo"],
      [TABLE, { "step-01-schema.md": "Repo: worker" }, "the master plan gives it api"],
      [TABLE, { "step-01-schema.md": "<<<<<<< HEAD\nRepo: api" }, "conflict markers"],
    ]
  ) {
    const plan = await parse(master, notes);
    assertStringIncludes(
      [plan.master, ...plan.steps].flatMap((note) => note.problems).join(),
      words,
    );
  }
});

Deno.test("the hash ignores form and follows content", async () => {
  const text = `${TABLE}\n- [ ] café first\n`;
  const hash = async (note) => (await parse(note)).master.hash.plan;
  for (
    const same of [
      text.replaceAll("\n", "\r\n"),
      `---\ntags: [x]\n---\n${text}`,
      text.replaceAll(" | ", "    |  ").replace("|---|---|---|", "| ----- | :-: | --: |"),
      text.replace("pending", "done ✅"),
      text.replace("- [ ]", "* [x]"),
      text.normalize("NFD"),
      `${text}\n## Plan Review\nPLAN APPROVED\n\n## Revision 1\n`,
    ]
  ) assertEquals(await hash(same), await hash(text), same);
  for (
    const other of [
      text.replace("| api |", "| worker |"),
      text.replace(/.*step-02.*\n/, ""),
      text.replace("first", "last"),
      `${text}\n## Revision 1\nUse a queue.`,
    ]
  ) assertNotEquals(await hash(other), await hash(text));
});

Deno.test("dropped steps, stray files and long steps are noticed", async () => {
  const plan = await parse(AS_PEOPLE_WRITE["a revision"], {
    "step-01-schema.md": `## Plan\n${"word ".repeat(500)}`,
    "step-01-schema (conflicted copy).md": "",
    "step-07-old.md": "",
  });
  assertEquals([plan.dropped.map(({ id }) => id), plan.unlisted], [["step-07-old"], [
    "step-01-schema (conflicted copy).md",
  ]]);
  assertStringIncludes(sizeAdvice(plan.steps[0])[0], "split the step");
});
