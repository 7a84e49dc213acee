import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { write } from "../../lib/install/simulation/script.ts";
import { execute, refused, workspace } from "../support/workspace.ts";
import { live } from "./live.ts";

const FAULTS = {
  "a missing Deno": (w) => Deno.removeSync(w.path(`${w.scripts}/deno`)),
  "a crashing hook": (w) =>
    w.write(
      `${w.scripts}/lib/claude/hook.ts`,
      'export const hook = () => Deno.readTextFileSync("/none");',
    ),
  "a hanging hook": (w) => {
    w.write(
      `${w.scripts}/lib/claude/hook.ts`,
      "export const hook = () => new Promise(() => setTimeout(Deno.exit, 20_000));",
    );
    // The same wiring, with less waiting.
    w.edit(
      w.settings,
      (text) =>
        text.replaceAll('"timeout": 30', '"timeout": 4').replaceAll(
          'deadline\\" 25',
          'deadline\\" 1',
        ),
    );
  },
};

for (const [name, damage] of Object.entries(FAULTS)) {
  Deno.test(`with ${name}, the gates refuse and the user is told`, async () => {
    using w = await workspace();
    const plan = w.plan();
    damage(w);
    const attempts = [execute(plan.steps[0]), write(w.path("api/a.js"), "x")];
    const complete = { tool: "TaskUpdate", input: { taskId: "1", status: "completed" } };
    const run = await live(w, [...attempts, {
      tool: "TaskCreate",
      input: { subject: "Step 1", description: plan.id },
    }, complete]);
    for (const move of attempts) {
      refused(run.of(move), name.includes("hanging") ? "hook" : "vaultgate doctor");
    }
    refused(run.of(complete), "vaultgate doctor");
    assertEquals(run.agents, []);
    assert(!w.exists("api/a.js"));
    assertStringIncludes(run.notices.at(-1), "could not check for unfinished plans");
  });
}
