import { assertEquals, assertStringIncludes } from "@std/assert";
import { needsText } from "../../lib/views/status.ts";
import { describeState } from "../../lib/views/status_line.ts";
import { changePlan } from "../../lib/workflow/recording/change_plan.ts";
import { succeeded, workspace } from "../support/workspace.ts";

Deno.test("properties that only look alike are not a merge's repeats", async () => {
  using w = await workspace({ repos: ["api"] });
  await w.git("vault", "init", "-q");
  const text = "---\ndc:title: Raft\ndc:creator: Ongaro\nURL: https://a.example\n" +
    "url: https://b.example\n---\n# Raft\n\nConsensus.\n";
  const page = w.write("vault/agent-notes/knowledge/wiki/sources/raft.md", text);
  succeeded(await w.cli(["memory:index"]));
  assertEquals(w.read(page), text);
});

Deno.test("an ornament on the heading of the steps marks none as done", async () => {
  using w = await workspace({ repos: ["api"] });
  w.write(
    "plan.md",
    "# Limits\n\n## 🎯 Goal\nLimit calls.\n\n## ✅ Tasks\n\n1. Add the table\n2. Add the queue\n",
  );
  const { stdout } = succeeded(await w.cli(["plan:new", "shop/limits", "--from", "plan.md"]));
  assertStringIncludes(stdout, "2 steps");
});

Deno.test("the status line says that the planner's question needs the person", async () => {
  using w = await workspace({ repos: ["api"] });
  const { id } = w.plan({ schema: "api" });
  const state = await changePlan(w.open(), id, () => ({
    events: [{ kind: "planned", question: "Per user or per key?" }],
  }));
  assertStringIncludes(needsText([state]), "Per user or per key?");
  assertStringIncludes(describeState(state), "NEEDS YOU: Per user or per key?");
});
