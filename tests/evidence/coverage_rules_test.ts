// The coverage rule, in process. A content is a letter, and an approval such as "a>b" leads from one to the next.
import { assertEquals } from "@std/assert";
import { coverage } from "../../lib/evidence/coverage/coverage.ts";

const content = (letter) => `100644 ${letter}`;

function change(text) {
  const [before, after] = text.split(">").map(content);
  return { before, after };
}

function approval(text, facts = {}) {
  return { repo: "api", path: "a.js", plan: "p", at: "1", kind: "step", ...change(text), ...facts };
}

const other = (text, facts) => approval(text, { plan: "q", ...facts });
const rejected = (text) => approval(text, { rejectedAt: "5" });
const pending = (text) => other(text, { kind: "pending" });
const own = (letter) => ({ lastApproved: content(letter) });

const CASES = [
  ["nobody approved it", "a>b", [], "unreviewed"],
  ["one approval", "a>b", ["a>b"], "approved"],
  ["a chain of approvals", "a>c", ["a>b", "b>c"], "approved"],
  ["a chain across plans", "a>c", ["a>b", other("b>c")], "approved"],
  ["a gap in the chain", "a>d", ["a>b", "c>d"], "unreviewed"],
  ["an edit on top of an approval", "a>c", ["a>b"], "unreviewed"],
  ["lines that were uncommitted before the plan", "a>c", ["b>c"], "unreviewed"],
  [
    "those lines, once a final review saw them",
    "a>c",
    ["b>c", approval("a>c", { kind: "final" })],
    "approved",
  ],
  ["an approval in another repo", "a>b", [approval("a>b", { repo: "web" })], "unreviewed"],
  ["an approval of another file", "a>b", [approval("a>b", { path: "b.js" })], "unreviewed"],
  ["another mode", "a>b", [approval("a>b", { after: "100755 b" })], "unreviewed"],

  ["an earlier step's content", "a>b", ["a>b", "b>c"], "superseded"],
  ["content that the plan went back to on purpose", "a>b", ["a>b", "b>c", "c>b"], "approved"],
  ["content that only another plan has replaced", "a>b", ["a>b", other("b>c")], "approved"],
  ["approved work that was undone", "a>a", ["a>b"], "superseded", own("b")],
  ["approved work that another plan undid", "a>a", ["a>b", other("b>a")], "before-plan", own("b")],
  [
    "the plan's edit on top of another's, undone",
    "a>b",
    [other("a>b"), "b>c"],
    "superseded",
    own("c"),
  ],
  ["approved work that a pull replaced", "u>u", ["a>b"], "superseded", {
    ...own("v"),
    pulled: true,
  }],

  ["another checkout's later approval of other content", "a>b", [
    approval("a>b", { checkout: "api" }),
    approval("a>c", { checkout: "api@./side" }),
  ], "approved"],
  ["a worktree's content that was merged and replaced", "a>b", [
    approval("a>b", { checkout: "api@./side" }),
    approval("b>c", { checkout: "api" }),
  ], "superseded"],

  ["a final rejection", "a>b", [rejected("a>b")], "rejected"],
  [
    "a fix that only a step's reviewer approved",
    "a>c",
    [rejected("a>b"), rejected("b>c")],
    "rejected",
  ],
  [
    "another plan's edit on top of rejected code",
    "a>c",
    [rejected("a>b"), other("b>c")],
    "rejected",
  ],
  ["rejected code that another plan's step approves", "a>b", [
    rejected("a>b"),
    other("a>b", { at: "9" }),
  ], "rejected"],
  ["rejected code with an earlier final approval", "a>b", [
    other("a>b", { kind: "final" }),
    rejected("a>b"),
  ], "rejected"],
  ["rejected code with a later final approval", "a>b", [
    rejected("a>b"),
    other("a>b", { kind: "final", at: "9" }),
  ], "approved"],
  [
    "an earlier plan's content below rejected code",
    "a>b",
    [other("a>b"), rejected("b>c")],
    "approved",
  ],
  ["rejected code that was pushed to the trunk", "b>b", [rejected("a>b")], "rejected", {
    ...own("b"),
    pulled: true,
  }],

  ["a file as it was", "a>a", [], "before-plan"],
  ["a pulled file", "u>u", [], "upstream", { pulled: true }],
  ["an edit on top of a pull", "u>v", [], "unreviewed", { pulled: true }],
  ["an approval over a pull", "u>w", ["a>b", approval("v>w", { start: content("u") })], "approved"],
  ["a rebase", "u>v", ["a>b"], "approved", { replays: [change("a>b")] }],
  ["a rebase with one more edit", "u>v", ["a>b"], "unreviewed", { replays: [change("a>c")] }],
  ["a rebase of rejected code", "u>v", [rejected("a>b")], "rejected", { replays: [change("a>b")] }],
  ["a rebase of an earlier step's content", "u>v", ["a>b", "b>c"], "superseded", {
    replays: [change("a>b")],
  }],
  ["another open plan's work", "a>b", [pending("a>b")], "other-plan"],
  ["that work on top of an approval", "a>c", ["a>b", pending("b>c")], "other-plan"],
  ["an edit on top of that work", "a>c", [pending("a>b")], "unreviewed"],
];

for (const [name, edit, approvals, status, facts] of CASES) {
  Deno.test(`coverage: ${name} is ${status}`, () => {
    const listed = approvals.map((each) => typeof each === "string" ? approval(each) : each);
    const files = [{ path: "a.js", ...change(edit), ...facts }];
    assertEquals(coverage(listed, { repo: "api", plan: "p", files }), [{ path: "a.js", status }]);
  });
}
