import { assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { bash, write } from "../../lib/install/simulation/script.ts";
import { approved, firstPacket, planned } from "../support/coverage.ts";
import {
  close,
  execute,
  play,
  review,
  succeeded,
  underway,
  workspace,
} from "../support/workspace.ts";

/** Plays a turn, and gives the files that the user is told no review will see. */
async function turn(session, ...moves) {
  await session.prompt("Go on.");
  await play(session, ...moves);
  return /no review of this session will see: (.*)\.$/.exec(
    (await session.fire("Stop")).notice ?? "",
  )?.[1];
}

Deno.test("with no plan in sight nothing is said, unless the workspace is strict", async () => {
  using w = await workspace();
  const session = await w.session();
  assertEquals(await turn(session, bash("echo a > api/a.js")), undefined);
  w.configure({ strict: true });
  assertEquals(await turn(session, bash("echo b > api/b.js")), "api:b.js");
});

Deno.test("a change in another repo during a plan is told once, and is in the summary", async () => {
  using w = await workspace();
  w.s = await w.session();
  await w.s.prompt("Plan it.");
  await planned(w, ["schema:api"]);
  await play(w.s, bash("echo a > web/a.js"));
  assertMatch((await w.s.fire("Stop")).notice, /will see: web:a.js\.$/);
  assertEquals(await turn(w.s, bash("echo again > web/a.js")), undefined);
  w.write("worker/index.js", "the person's edit between turns\n");
  assertEquals(await turn(w.s, bash("echo b > web/b.js")), "web:b.js");
  await firstPacket(w);
  succeeded(await close(w));
  assertMatch(w.read(w.p.master), /outside the plan's repos, and unreviewed: .*web:a.js, web:b.js/);
});

Deno.test("a session is told about its changes in another session's plan, and not about that plan's work", async () => {
  using w = await underway({ schema: "api" });
  const other = await w.session();
  assertEquals(await turn(other, write(w.path("web/a.js"), "a\n")), undefined);
  await other.prompt("Look around.");
  await play(w.s, execute(w.p.steps[0], write(w.path("api/a.js"), "a\n")));
  assertEquals((await other.fire("Stop")).notice, undefined);
  assertEquals(
    await turn(other, write(w.path("api/b.js"), "b\n"), bash("echo c > api/c.js")),
    "api:b.js, api:c.js",
  );
});

Deno.test("changes after the session closed its plan are told, and the plan's own are not", async () => {
  using w = await approved();
  await play(w.s, bash("vaultgate plan:close --summary Done"), bash("echo late > api/late.js"));
  assertStringIncludes((await w.s.fire("Stop")).notice, "will see: api:late.js.");
  assertEquals(
    await turn(w.s, write(w.path("api/a.js"), "simplified\n"), review(w.p.master, "APPROVED")),
    undefined,
  );
  assertEquals(await turn(w.s, write(w.path("web/a.js"), "a\n")), undefined);
});

Deno.test("switching back to the trunk after a plan is closed is no new code", async () => {
  using w = await approved();
  await w.git("api", "switch", "-qc", "feature");
  await w.commit("api");
  await play(w.s, bash("sleep 1; vaultgate plan:close --summary Done"));
  assertEquals(await turn(w.s, bash("git -C api switch -q main; echo b > api/b.js")), "api:b.js");
});

Deno.test("a resumed session still watches the repos of a plan that it closed through the shell alone", async () => {
  using w = await underway({ schema: "api" });
  await play(
    w.s,
    execute(w.p.steps[0], bash("echo a > api/a.js")),
    review(w.p.steps[0]),
    bash("vaultgate plan:close --summary Done"),
  );
  await w.s.run(["Closed."]);
  await w.s.fire("SessionEnd", { reason: "other" });
  const resumed = await w.session({ session: w.s.session, source: "resume" });
  await resumed.prompt("One more thing.");
  await resumed.run([bash("echo b > api/b.js"), "Done."]);
  assertStringIncludes(resumed.transcript.notices.join(), "api:b.js");
});
