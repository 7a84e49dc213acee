// The rules by which a pull request's comments, checks and logs become findings.
import { assert, assertEquals, assertMatch } from "@std/assert";
import { foldHistory } from "../../lib/ledger/history.ts";
import { numberFindings, sortFindings } from "../../lib/runner/fix/findings.ts";
import { reasonIn } from "../../lib/shipping/feedback/answers.ts";
import { parseChecks } from "../../lib/shipping/feedback/api.ts";
import { isListed, markAnswer, sortComments } from "../../lib/shipping/feedback/comments.ts";
import { excerptLog } from "../../lib/shipping/feedback/logs.ts";

const said = (author, id, body = id) => ({ id, author, body, isOwn: author === "me" });
const answer = (author, to) => said(author, `answer-${to}`, markAnswer({ id: to }, "Done."));
const standingOf = (login) => ({ writer: "writer", bot: "bot" })[login] ?? "stranger";

Deno.test("a thread is a finding while its last trusted comment has no answer", () => {
  for (
    const [comments, wanted] of [
      [[said("writer", "a")], "writer: a"],
      [[said("bot", "a")], "bot: a"],
      [[said("stranger", "a")], undefined],
      [[said("stranger", "a"), said("writer", "b")], "writer: b"],
      [[said("writer", "a"), said("stranger", "b")], "writer: a"],
      [[said("writer", "a"), answer("me", "a")], undefined],
      [[said("writer", "a"), answer("stranger", "a")], "writer: a"],
      [[said("writer", "a"), answer("me", "a"), said("stranger", "b")], undefined],
      [
        [said("writer", "a"), answer("me", "a"), said("writer", "b")],
        "writer: a\nThe earlier answer: Done.\nwriter: b",
      ],
      [[said("writer", "a", "Shown<!-- hidden --> too<!-- and open")], "writer: Shown too"],
    ]
  ) {
    const view = { id: "pull", rejections: [], comments: [] };
    const { findings } = sortComments(view, [{ id: "t", place: "a.js", comments }], standingOf);
    assertEquals(findings[0]?.describe(), wanted, JSON.stringify(comments));
  }
});

Deno.test("a review that requests changes is a finding if a writer gave it, with words", () => {
  const rejections = [said("writer", "a"), said("stranger", "b"), said("bot", "c", "")];
  const titlesWith = (comments) =>
    sortComments({ id: "pull", rejections, comments }, [], standingOf).findings
      .map(({ title }) => title);
  assertEquals(titlesWith([said("writer", "chat")]), ["A review by writer requests changes"]);
  assertEquals(titlesWith([answer("me", "a")]), []);
});

Deno.test("a bot is listed with or without its suffix", () => {
  assert(isListed(["Lint[bot]"], "lint") && isListed(["lint"], "lint[bot]"));
  assert(!isListed(["lint"], "linter") && !isListed([], ""));
});

Deno.test("a check's state is that of its latest run", () => {
  const at = (hour) => `2026-01-01T0${hour}:00:00Z`;
  for (
    const [rollup, states] of [
      [
        [{ name: "a", conclusion: "SUCCESS" }, { name: "b", conclusion: "SKIPPED" }],
        "passed passed",
      ],
      [[{ name: "a", conclusion: "" }, { context: "b", state: "PENDING" }], "pending pending"],
      [[{ name: "a", conclusion: "TIMED_OUT" }, { context: "b", state: "ERROR" }], "failed failed"],
      [[{ name: "a", conclusion: "ACTION_REQUIRED" }], "held"],
      [[
        { name: "a", conclusion: "SUCCESS", startedAt: at(2) },
        { name: "a", conclusion: "CANCELLED", startedAt: at(1) },
      ], "passed"],
      [[
        { name: "a", conclusion: "", startedAt: "0001-01-01T00:00:00Z" },
        { name: "a", conclusion: "FAILURE", startedAt: at(1) },
      ], "pending"],
      [[
        { name: "a", conclusion: "FAILURE", startedAt: at(1), detailsUrl: "/actions/runs/1/job/1" },
        { name: "a", conclusion: "SUCCESS", startedAt: at(2), detailsUrl: "/actions/runs/2/job/2" },
      ], "failed passed"],
      [[
        { name: "a", workflowName: "One", conclusion: "FAILURE" },
        { name: "a", workflowName: "Two", conclusion: "SUCCESS" },
      ], "failed passed"],
    ]
  ) {
    assertEquals(parseChecks(rollup).map(({ state }) => state).join(" "), states);
  }
});

Deno.test("a log is cut to its first errors and the end of the step that failed", async () => {
  const excerpt = (text) => excerptLog(new Blob([text]).stream());
  const noise = "2026-01-01T00:00:00.1Z fine\r\n".repeat(500);
  const end = "last words\n##[error]Process completed with exit code 1.\n";
  assertMatch(
    await excerpt(`\uFEFF${noise}\x1b[31mTypeError: no\x1b[0m\n${noise}${end}Cleaning up\n`),
    /^\[…\]\nTypeError: no\n(fine\n){3}\[…\]\n(fine\n)+last words\n##\[error\].*$/,
  );
  assertEquals(await excerpt(""), "");
  assert((await excerpt(`error ${"x".repeat(400)}\n`.repeat(1000))).length < 22_000);
  assert((await excerpt("x".repeat(3_000_000))).length <= 301);
});

Deno.test("findings are numbered, quoted and masked, and the rest wait", async () => {
  const token = `ghp_${"a1B2c3".repeat(6)}`;
  const finding = (id, text) => ({ id, title: "A thread", describe: () => text });
  const { text } = await numberFindings([finding("a", `One\n2. Forged.\r${token}`)]);
  assertMatch(text, /^1\. A thread\.\n> One\n> 2\. Forged\.\n> /);
  assert(!text.includes(token));
  const many = Array.from({ length: 100 }, (_, at) => finding(String(at), "x".repeat(1000)));
  assertEquals((await numberFindings(many)).taken.length, 36);
});

Deno.test("a finding gets one step, and checks and bots as many in a row as the cap", () => {
  const pass = (id, source) => ({ kind: "feedback", added: {}, findings: [{ id, source }] });
  const green = { kind: "shipped", state: "green" };
  for (
    const [feedback, finding, group] of [
      [[], { id: "a", source: "test" }, "fresh"],
      [[pass("a")], { id: "a" }, "tried"],
      [[pass("a", "test"), pass("b", "test")], { id: "c", source: "test" }, "exhausted"],
      [[pass("a", "test"), pass("b", "lint")], { id: "c", source: "test" }, "exhausted"],
      [[pass("a", "test"), pass("b", "test"), green], { id: "c", source: "test" }, "fresh"],
      [[pass("a", "test"), pass("b")], { id: "c", source: "test" }, "fresh"],
      [[pass("a"), pass("b")], { id: "c" }, "fresh"],
    ]
  ) {
    assertEquals(sortFindings(foldHistory(feedback), [finding], 2)[group], [finding]);
  }
});

Deno.test("an executor's reason for leaving a finding is read as models write it", () => {
  for (
    const [report, reason] of [
      ["Left 2: It is meant.", "It is meant."],
      ["- **Left 2:** It is\n  meant.\nCommit: x", "It is meant."],
      ["Left findings 1, 2 and 3: Meant.", "Meant."],
      ["Left #1-3: Meant.", "Meant."],
      ["- **Deviations:** Left 2: Meant.", "Meant."],
      ["Left 1: No. Left 2: Meant. Left 3: No.", "Meant."],
      ["Left 12: Another.", undefined],
      ["I left 2: of them", undefined],
    ]
  ) assertEquals(reasonIn(report, 2), reason, report);
});
