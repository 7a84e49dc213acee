// What a ledger's events say about the final review.
import { assertEquals } from "@std/assert";
import { foldHistory } from "../../lib/ledger/history.ts";

const FINDINGS = "step-02-final-review";
const approve = (note, facts) => ({
  kind: "review",
  note,
  verdict: "approved",
  trees: {},
  ...facts,
});
const rule = (verb, note, facts) => ({ kind: "override", verb, note, ...facts });
const execute = (note) => ({ kind: "dispatch", role: "executor", note, repos: ["api"] });
const reject = {
  kind: "review",
  note: "final-review",
  verdict: "changes",
  added: { name: FINDINGS, repos: [] },
};

const CASES = [
  ["a step's approval", [approve("step-01-a")], "none"],
  ["a final approval", [approve("final-review")], "approved"],
  [
    "the approval of an only step that showed all",
    [approve("step-01-a", { final: true })],
    "approved",
  ],
  ["more work after a final approval", [approve("final-review"), execute("step-01-a")], "none"],
  ["a final rejection", [reject], "rejected"],
  ["a plan review after it", [reject, approve("00-master-plan", { trees: undefined })], "rejected"],
  [
    "the person's approval of the master plan after it",
    [reject, rule("approve", "00-master-plan")],
    "rejected",
  ],
  ["the fix's approval after it", [reject, execute(FINDINGS), approve(FINDINGS)], "rejected"],
  ["the person's skip of another step after it", [reject, rule("skip", "step-01-a")], "rejected"],
  ["a later final approval", [reject, approve(FINDINGS), approve("final-review")], "approved"],
  ["the person's approval over it", [reject, rule("approve", "final-review")], "approved"],
  ["the person's skip of its findings", [reject, rule("skip", FINDINGS)], "none"],
  ["that skip taken back", [reject, rule("skip", FINDINGS), rule("retry", FINDINGS)], "rejected"],
  ["the person's acceptance of the rejected code", [
    reject,
    approve(FINDINGS),
    rule("accept", undefined, { overrules: true }),
  ], "none"],
];

for (const [name, events, expected] of CASES) {
  Deno.test(`the final verdict after ${name} is ${expected}`, () => {
    const { final } = foldHistory(
      events.map((event) => ({ ...event, at: "2026-01-01T00:00:00Z" })),
    );
    assertEquals(final.rejectedAt ? "rejected" : final.approved ? "approved" : "none", expected);
  });
}
