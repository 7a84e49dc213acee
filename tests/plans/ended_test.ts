import { assertEquals } from "@std/assert";
import { surveyPlans } from "../../lib/plans/store/ended_plans.ts";
import { changePlan } from "../../lib/workflow/recording/change_plan.ts";
import { workspace } from "../support/workspace.ts";

for (const ids of [["a/one", "b/two"], ["b/two", "a/one"]]) {
  Deno.test(`of ${ids.join(" and ")}, ended within one second, the later begun is the latest`, async () => {
    using w = await workspace({ repos: ["api"] });
    const opened = w.open();
    const record = (id, second, event) => {
      const env = { ...opened.env, now: () => new Date(Date.UTC(2026, 0, 1, 0, 0, second)) };
      return changePlan({ ...opened, env }, id, () => ({ events: [event] }));
    };
    for (const [at, id] of ids.entries()) {
      w.plan({ one: "api" }, id);
      await record(id, at, { kind: "blocker", reason: "Wait." });
      await record(id, 9, { kind: "override", verb: "abandon", reason: "Enough." });
    }
    assertEquals((await surveyPlans(opened)).ended.map(({ id }) => id), ids.toReversed());
  });
}
