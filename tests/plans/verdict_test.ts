import { assertEquals } from "@std/assert";
import { readVerdict } from "../../lib/plans/verdict.ts";
import { fixture } from "../support/workspace.ts";

Deno.test("the shared verdict cases are read as labelled", () => {
  for (
    const { gate, reply, reading } of JSON.parse(Deno.readTextFileSync(fixture("verdicts.json")))
  ) {
    assertEquals(readVerdict(reply, gate), reading, reply);
  }
});

const OTHER_SPELLINGS = {
  approved: [
    "Approved.",
    "# Final verdict: __Approved__ 🎉",
    "## Verdict\n\n`APPROVED`",
    "My verdict is APPROVED.",
    "1. Result → approved",
    "APPROVED: no changes needed.",
    "ＡＰＰＲＯＶＥＤ",
    "APPROVED\n\nChanges requested in round 1 are done.\nIf you like, rename it later.",
    "APPROVED\n- Invalid ids are rejected.\n- Approved users can log in.",
    "APPROVED\nA request over the limit is REJECTED with a 429.",
    "APPROVED\n\nAPPROVED",
    "APPROVED. The fix is correct.",
    "APPROVED\nOnce the limit is hit the handler returns 429.\nPending jobs are drained.",
    "APPROVED\nThe status is `REJECTED`.\nThe points of round 1 (CHANGES REQUESTED) are fixed.",
    "APPROVED\nA non-admin cannot approve an order.\nChanges required: none\nBlockers: none",
  ],
  changes: [
    "Changes-Requested",
    "CHANGES REQUESTED\n\nI can't approve this: the test fails.",
    "❌ Decision: rejected",
    "REQUEST CHANGES: the index is missing",
    "CHANGES REQUESTED for two reasons",
    "Status: not yet approved",
  ],
  unclear: [
    "APPROVED, provided the tests pass",
    "APPROVED — but fix the typo first",
    "APPROVED if CI is green",
    "APPROVED\nassuming the migration is rerun",
    "Approved with reservations",
    "APPROVED?",
    "APPROVED\nGood work.\nHowever, the null check must be fixed before merging.",
    "APPROVED\nGood work.\nThis approval is conditional on adding the test.",
    "APPROVED\nGood work.\n**Condition:** add the migration first.",
    "APPROVED\nIf you fix the race first.",
    "APPROVED: no",
    "❌ APPROVED",
    "Tentatively approved",
    "Verdict: mostly approved",
    "Previous verdict: APPROVED",
    "Step 1: approved",
    "    APPROVED",
    "~~~\nAPPROVED",
    "<!--\nAPPROVED\n-->",
    "~~APPROVED~~",
    "APPROVED\nOn reflection this is NOT APPROVED.",
    "APPROVED\nActually, I cannot approve this.",
    "APPROVED\nPLAN CHANGES REQUESTED",
    "Changes requested: none",
    "The executor says APPROVED.",
    "Reply with one of:\nAPPROVED or CHANGES REQUESTED",
  ],
};

Deno.test("the rule reads spellings that are not among the cases", () => {
  const misread = Object.entries(OTHER_SPELLINGS).flatMap(([reading, replies]) =>
    replies.filter((reply) => readVerdict(reply, "step") !== reading)
  );
  assertEquals(misread, []);
  assertEquals(readVerdict("CHANGES REQUESTED", "plan"), "unclear");
  assertEquals(readVerdict("Plan review: plan_approved", "plan"), "approved");
});
