// Ctrl-C during each kind of program that a run starts. Agents and checks are in runner_faults_test.ts.
import { assertEquals } from "@std/assert";
import { write } from "../../lib/install/simulation/script.ts";
import { appears } from "../support/checks.ts";
import { GitHub } from "../support/github.ts";
import { hook, hosted, writeProgram } from "../support/shipping.ts";
import { execute, PATH, review, run, succeeded } from "../support/workspace.ts";
import { leftRunning, made, unattended } from "./runner.ts";

Deno.test("Ctrl-C during each program of a run leaves no process, and loses no round", async (t) => {
  using w = await hosted(["api"], null);
  await using hub = new GitHub(w);
  await hub.host("api");
  const stall = w.path("../stall");
  writeProgram(
    w,
    stall,
    `[ "$(cat ${w.base}/stage)" != "$1" ] || { touch ${w.base}/stalled; sleep 900; }`,
  );
  const gh = (await run("sh", ["-c", "command -v gh"], { env: { PATH } })).stdout.trim();
  writeProgram(w, "../bin/gh", `${stall} gh\nexec ${gh} "$@"`);
  const url = await w.git("api", "config", "remote.origin.url");
  await w.git("api", "config", `url.${hub.bare("api")}.insteadOf`, url);
  await w.git("api", "config", "remote.origin.uploadpack", `${stall} fetch; git-upload-pack`);
  for (const name of ["pre-commit", "pre-push"]) hook(w, "api", name, `${stall} ${name}`);
  w.configure({
    setup: { api: `${stall} setup` },
    review: { second: ["sh", "-c", `${stall} second; echo APPROVED`] },
    notify: [stall, "notify"],
  });
  const { id, master, steps: [step] } = await made(w, ["a:api"]);
  const work = [review(master), execute(step, write(w.path("api/a.js"), "a\n")), review(step)];
  const go = (script, onStart) =>
    unattended(w, script, [id, "--ship"], {
      variables: hub.env,
      path: `${w.base}/bin:${PATH}`,
      // A terminal signals the whole foreground process group.
      wrapper: ["setsid"],
      onStart,
    });

  const stages = {
    "fetch": [],
    "setup": [],
    "pre-commit": work,
    "second": [],
    "pre-push": [],
    "gh": [],
    "notify": [],
  };
  for (const [stage, script] of Object.entries(stages)) {
    await t.step(stage, async () => {
      w.write("../stage", stage);
      const interrupt = ({ pid }) => appears(w, "../stalled").then(() => Deno.kill(-pid, "SIGINT"));
      const { stderr } = await go(script, interrupt);
      assertEquals([w.exists("../stalled"), await leftRunning(w)], [true, []], stderr);
      Deno.removeSync(w.path("../stalled"));
    });
  }

  w.write("../stage", "");
  succeeded(await go([]));
  const { state, steps: [{ rounds }] } = await w.status(w.p);
  assertEquals([state, rounds, hub.pulls.length], ["done", 1, 1]);
  assertEquals(await w.git(hub.bare("api"), "diff", "--name-status", "main", id), "A\ta.js");
});
