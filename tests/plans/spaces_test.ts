// Text that is pasted from a web page, or typed in French, has spaces that only look ordinary.
import { assertEquals, assertStringIncludes } from "@std/assert";
import { remarksIn } from "../../lib/plans/notes/remarks.ts";
import { loadState } from "../../lib/plans/store/load.ts";
import { succeeded, workspace } from "../support/workspace.ts";

const SPACES = ["\u00a0", "\u202f", "\u3000"];

Deno.test("plan:new --from loses no step or check to an unusual space, and keeps the source", async () => {
  using w = await workspace();
  for (const [at, space] of SPACES.entries()) {
    const heading = "### Step 1 : Count calls in api".replaceAll(" ", space);
    const check = "Verify: `npm test`".replaceAll(" ", space);
    w.write("plan.md", `# Limits\n\n${heading}\n${check}\n\n### Step 2: Reset counts in worker\n`);
    const { id, path } = succeeded(
      await w.cli(["plan:new", `shop/limits-${at}`, "--from", "plan.md", "--json"]),
    ).json;
    const { steps } = (await loadState(w.open(), id)).plan;
    assertEquals(steps.map(({ id, check }) => [id, check ?? "none"]), [
      ["step-01-count-calls-in-api", "npm test"],
      ["step-02-reset-counts-in-worker", "none"],
    ]);
    assertStringIncludes(w.read(path), heading);
  }
});

Deno.test("a step's check is not passed over for an unusual space in its label", async () => {
  using w = await workspace();
  const plan = w.plan({ schema: "api" });
  for (const space of SPACES) {
    const fields = "Repo : api\nDone when : it works\nCheck : `npm test`\n".replaceAll(" ", space);
    w.write(plan.steps[0], `# Schema\n\n## Plan\n\n${fields}`);
    const [{ repos, check }] = (await loadState(w.open(), plan.id)).plan.steps;
    assertEquals([repos, check], [["api"], "npm test"]);
  }
});

Deno.test("a follow-up or a lesson is not lost to an unusual space in its label", () => {
  for (const space of SPACES) {
    const review = "Follow up : Cap it.\nLesson learned : Test it.".replaceAll(" ", space);
    assertEquals(remarksIn(review, "followUps"), ["Cap it."]);
    assertEquals(remarksIn(review, "lessons"), ["Test it."]);
  }
});
