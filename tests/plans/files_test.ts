// The names of a plan's files, as "Plan notes" in docs/gates.md gives them.
import { assertEquals } from "@std/assert";
import {
  noteKey,
  planAt,
  planFolder,
  resemblesPlanFile,
  stepId,
  stepNumber,
  stepSlug,
} from "../../lib/plans/notes/files.ts";

/** Each row is the arguments, then the result. */
function table(name, action, rows) {
  Deno.test(name, () => {
    for (const row of rows) {
      assertEquals(action(...row.slice(0, -1)), row.at(-1), JSON.stringify(row));
    }
  });
}

table("a plan lives in its feature's plans folder", planFolder, [
  ["shop/limit", "shop/plans/limit"],
  ["plans/plans", "plans/plans/plans"],
]);

table("a step's number has at least two digits", stepId, [
  [1, "schema", "step-01-schema"],
  [12, "worker-hook", "step-12-worker-hook"],
  [200, "last", "step-200-last"],
]);

table("a step's name is a number and a slug", (name) => [stepNumber(name), stepSlug(name)], [
  ["step-01-schema", [1, "schema"]],
  ["step-08-worker-hook", [8, "worker-hook"]],
  ["step-200-2fa", [200, "2fa"]],
  ["Step 3 Schema", [3, "Schema"]],
  ["STEP_04_schema", [4, "schema"]],
  ["step5", [5, ""]],
  ["steps-01", [NaN, "steps-01"]],
  ["my-step-01", [NaN, "my-step-01"]],
]);

table("only the master plan and the steps have keys, in any letter case", noteKey, [
  ["00-master-plan.md", "00-master-plan"],
  ["00-Master-Plan.MD", "00-master-plan"],
  ["step-01-schema.md", "step-01-schema"],
  ["Step-01-V1.2.md", "step-01-v1.2"],
  ["step-01-cafe\u0301.md", "step-01-caf\u00e9"],
  ["step-01-schema", undefined],
  ["step-01-schema.md.bak", undefined],
  ["step-by-step.md", undefined],
  ["00-master-plan 2.md", undefined],
  ["ledger.jsonl", undefined],
]);

table("a sync tool's copy resembles a plan's file", resemblesPlanFile, [
  ["00-master-plan (conflicted copy).md", true],
  ["Step-01-schema 2.md", true],
  ["ledger.sync-conflict-20260101.jsonl", true],
  ["notes.md", false],
  ["steps.md", false],
]);

table("a path is in a plan from the task's folder down", planAt, [
  ["shop/plans/limit/step-01-a.md", { id: "shop/limit", file: "step-01-a.md" }],
  ["shop/Plans/limit/img/a.png", { id: "shop/limit", file: "img/a.png" }],
  ["shop/plans/limit", { id: "shop/limit", file: "" }],
  ["shop/plans", undefined],
  ["shop/plans/", undefined],
  ["shop/notes/limit/step-01-a.md", undefined],
  ["old/shop/plans/limit", undefined],
  ["", undefined],
  [undefined, undefined],
]);
