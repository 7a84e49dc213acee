import { assert, assertEquals, assertMatch } from "@std/assert";
import { init } from "../../lib/install/setup/init.ts";
import { seeded } from "../support/random.ts";
import { run, Scratch, succeeded, withFault, workspace } from "../support/workspace.ts";

const RUNS = Number(Deno.env.get("FAULT_RUNS") ?? 5);

Deno.test("a killed init or uninstall keeps the user's files, and running it again finishes the job", async () => {
  using tool = await workspace({ repos: ["api"] });
  const random = seeded(7);
  for (let tries = 0; tries < Math.min(RUNS, 80); tries++) {
    using w = new Scratch();
    await w.repo("api");
    w.write("CLAUDE.md", "# Mine\n");
    w.write(".claude/settings.json", { model: "opus" });
    const attempt = (script, moment) =>
      withFault(tool, `kill ${moment}`, `scripts/${script}.ts`, [w.root]);
    for (const script of ["init", "uninstall"]) {
      // Most of an install is copying, which is done aside. The user's files change at its end.
      const changes = Number(
        /changes: (\d+)/.exec(succeeded(await attempt(script, 99999)).stderr)[1],
      );
      if (script === "init") succeeded(await attempt("uninstall", 99999));
      else await init({ workspace: w.root }, w.environment());
      await attempt(script, changes - random.below(Math.min(changes, 110)));
      assertMatch(w.read("CLAUDE.md"), /^# Mine\n/);
      assertEquals(w.json(".claude/settings.json").model, "opus");
      // Rules without hooks would tell the orchestrator of gates that are not there.
      if (script === "init" && w.exists(".claude/rules/vaultgate.md")) {
        assert(w.json(".claude/settings.json").hooks);
      }
      const again = await attempt(script, 99999);
      if (script === "init") {
        assertMatch(
          succeeded(await run(w.launcher, ["doctor"], { cwd: w.root, env: { HOME: w.home } }))
            .stdout,
          /The gates hold/,
          again.stderr,
        );
      }
    }
    assertEquals([w.read("CLAUDE.md"), w.json(".claude/settings.json")], ["# Mine\n", {
      model: "opus",
    }]);
  }
});
