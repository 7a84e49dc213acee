// The text that is published: a pull request's description, and commit messages.
import { assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import { withoutLocalPaths } from "../../lib/plans/store/worktree_paths.ts";
import { hideValues } from "../../lib/base/variables.ts";
import { bash, dispatch } from "../../lib/install/simulation/script.ts";
import { descriptionsIn } from "../../lib/plans/notes/descriptions.ts";
import { publicLine, publicMarkdown, publicMessage } from "../../lib/shipping/public_text.ts";
import { planned } from "../support/coverage.ts";
import { BRANCH, hosted, ship, whole } from "../support/shipping.ts";
import {
  allowed,
  execute,
  failed,
  play,
  promptOfReview,
  refused,
  review,
  succeeded,
} from "../support/workspace.ts";

const TEMPLATE = "## Why\n\n## Checklist\n\n- [ ] I tried it";

function assertTable(action, cases) {
  for (const [given, wanted = given] of cases) assertEquals(action(given), wanted);
}

Deno.test("an agent's line closes no issue and mentions nobody", () => {
  assertTable(publicLine, [
    ["fix #12 later", "fix (see #12) later"],
    ["Closes: acme/api#3, resolved GH-4", "Closes: (see acme/api#3), resolved (see GH-4)"],
    ["**Fixes** #1", "**Fixes** (see #1)"],
    ["implements issue #5", "implements issue (see #5)"],
    ["fixed https://github.com/a/b/issues/6.", "fixed (see https://github.com/a/b/issues/6)."],
    ["ask @owner, _@other or @acme/team", "ask `@owner`, _`@other` or `@acme/team`"],
    ["`` @owner `", "\\`\\` `@owner` \\`"],
    ["&#64;owner", "\\&#64;owner"],
    ["/merge", "\\/merge"],
    ["a prefix #1, see #2, `@types/node` and me@example.com"],
  ]);
});

Deno.test("a commit message closes no issue and mentions nobody", () => {
  assertTable(publicMessage, [
    ["Fix #12 for @owner\n\nCloses\n#13", "Fix (see #12) for owner\n\nCloses\n(see #13)"],
    ["fix(@acme/api): count calls"],
  ]);
});

Deno.test("a reviewer's description keeps its Markdown, and hides and ticks nothing", () => {
  assertTable(publicMarkdown, [
    ["## Why\n\n- See [the guide](docs/a.md).\n\n```ts\n@Get() a: List<T>\n```"],
    ["- [x] Tested\n  1. [X] Read", "- [ ] Tested\n  1. [ ] Read"],
    ["<details> ![a](http://example.com/a.png)", "\\<details> !\\[a](http://example.com/a.png)"],
    ["Fixes [#1](issues/1)\n/close", "Fixes see [#1](issues/1)\n\\/close"],
    ["```\nunclosed", "```\nunclosed\n```"],
  ]);
});

Deno.test("descriptions are read from a review's fenced blocks", () => {
  const cases = [
    ["APPROVED\nThe description is fine.", undefined],
    ["~~~description\n<!-- A hint -->\nText\n~~~\nFollow-up: x", { "": "Text" }],
    ["```description api\nA\n```\nx\n```\n```\n~~~description web\nB", {
      api: "A\n```\nx\n```",
      web: "B",
    }],
  ];
  for (const [text, wanted] of cases) assertEquals(descriptionsIn(text), wanted);
});

Deno.test("the values of a command's variables are hidden", () => {
  assertTable(hideValues, [
    ["A=1 b='x y' npm test", "A=… b=… npm test"],
    [
      'cd a && export KEY="x y"z; docker run -e B=2 --env=C=3 i',
      "cd a && export KEY=…; docker run -e B=… --env=C=… i",
    ],
    ['sh -c "A=1 make"', 'sh -c "A=… make"'],
    ['A=$B C="${D}" pytest --maxfail=1'],
  ]);
});

Deno.test("the final reviewer describes each repo's change in its template, above the folded evidence", async () => {
  using w = await hosted();
  w.write("api/.github/PULL_REQUEST_TEMPLATE.md", TEMPLATE);
  w.write("web/docs/pull_request_template.md", "## Screenshots");
  for (const repo of ["api", "web"]) {
    await w.commit(repo);
    await w.git(repo, "push", "-q", "origin", "main");
  }
  const { master, steps } = await planned(w, ["api:api", "web:web"]);
  await play(
    w.s,
    review(master),
    execute(steps[0], bash("echo a > api/a.js")),
    review(steps[0], "APPROVED\n\nFollow-up: fix #12 later"),
    execute(steps[1], bash("echo a > web/a.js")),
    review(steps[1]),
  );
  const filled =
    "## Why\n\nCalls had no limit. Fixes #3.\n\n## Required changes\n\n- [x] I tried it";
  const reply = `APPROVED\n\nFollow-up: tell both teams\n\n~~~description api\n${filled}\n~~~`;
  assertStringIncludes(await promptOfReview(w, w.p.master, reply), "> - [ ] I tried it");
  const [api, web] = succeeded(await ship(w, "--dry-run", "--json")).json.repos;
  assertMatch(
    api.body,
    /^## Why\n\nCalls had no limit\. Fixes \(see #3\)\.[^]*- \[ \] I tried it\n\n<details>\n<summary>Reviewed with vaultgate: 1 step, 1 follow-up<\/summary>\n\n## Steps[^]*fix \(see #12\) later\n\n<\/details>/,
  );
  assertMatch(web.body, /^## Screenshots\n\n<details>/);
});

Deno.test("the only step's reviewer writes the description, and no check's value is published", async () => {
  using w = await hosted(["api"]);
  const check = "PGPASSWORD=Zq8vLm3xTt9w DB=Hs6fGa5PoV true";
  failed(
    await w.cli(["plan:new", "a/b", "--step", "x:api:y", "--check", `x=${check}`]),
    2,
    "credential",
  );
  w.configure({ checks: { api: check } });
  await planned(w, ["one:api"]);
  const [step] = w.p.steps;
  const work = [bash("echo a > api/a.js"), bash("vaultgate check")];
  await play(
    w.s,
    review(w.p.master),
    dispatch("executor", step, ...work, `I ran \`${check}\` on Hs6fGa5PoV.`),
  );
  const reply = "APPROVED\n\n~~~description\nAdds a.\n~~~";
  assertStringIncludes(await promptOfReview(w, step, reply), '"~~~description"');
  await play(w.s, bash("vaultgate plan:close --summary Done"));
  const [{ body }] = succeeded(await ship(w, "--json")).json.repos;
  assertMatch(body, /^Adds a\.\n[^]*`PGPASSWORD=… DB=… true` passed/);
  assertNotMatch(body + JSON.stringify(w.tree("vault")), /Zq8vLm3xTt9w|Hs6fGa5PoV/);
});

Deno.test("a plan's title and goal close no issue and mention nobody in its commit", async () => {
  using w = await hosted(["api"]);
  await planned(w, ["one:api"]);
  w.edit(w.p.master, (text) => text.replace(/(## Goal\n+).*/, "$1It fixes #7 for @owner."));
  const [step] = w.p.steps;
  await play(w.s, review(w.p.master), execute(step, bash("echo a > api/a.js")), review(step));
  succeeded(await ship(w));
  assertStringIncludes(await w.git("api", "log", "-1"), "It fixes (see #7) for owner.");
});

Deno.test("an executor's own commit closes no issue and mentions nobody", async () => {
  using w = await hosted(["api"]);
  const attempt = (command, agent = { agent_id: "one", agent_type: "executor" }) =>
    w.s.fire("PreToolUse", { tool_name: "Bash", tool_input: { command }, ...agent });
  await planned(w, ["one:api"]);
  for (
    const command of [
      'git commit -am "Fixes #7"',
      "git -C api commit --message='Thanks, @owner'",
      `git commit -m "$(cat <<'EOF'\nAdd it\n\nCloses #7\nEOF\n)"`,
    ]
  ) {
    refused(await attempt(command), "would close an issue");
    allowed(await attempt(command, {}));
  }
  allowed(
    await attempt('git commit -m "Add it, see #7" -m "By <a@example.invalid>" src/@types/a.ts'),
  );
});

Deno.test("a description does not name the person's files that stay behind", async () => {
  using w = await hosted(["api"]);
  w.write("api/mine_test.js", 'it("works");\n');
  w.write("api/mine.bin", "\0");
  const edit = `echo 'it.skip("more");' >> mine_test.js; echo 1 >> mine.bin; echo a > a.js`;
  await whole(w, BRANCH, "api", bash(`cd api; ${edit}`));
  const [{ files, body }] = succeeded(await ship(w, "--dry-run", "--json")).json.repos;
  assertEquals(files, ["a.js"]);
  assertNotMatch(body, /mine/);
});

Deno.test("this machine's folders are taken out of a text, and parts of other paths are not", () => {
  const workspace = {
    root: "/app",
    vault: "/app/notes",
    worktrees: "/root/w",
    env: { home: "/root" },
  };
  const cases = {
    "`/root/w/shop/limits/main/api/a.js:1`": "`./api/a.js:1`",
    "See /app/a.js, /app/notes/b.md and /root/.npmrc in /app.":
      "See ./a.js, ./b.md and ~/.npmrc in ..",
    "src/app.ts src/root/a.ts /app.js /application":
      "src/app.ts src/root/a.ts /app.js /application",
  };
  for (const [text, shown] of Object.entries(cases)) {
    assertEquals(withoutLocalPaths(workspace, text), shown);
  }
});
