import { assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { write } from "../../lib/install/simulation/script.ts";
import { needsText } from "../../lib/views/status.ts";
import { describeState } from "../../lib/views/status_line.ts";
import { loadState } from "../../lib/plans/store/load.ts";
import { changePlan } from "../../lib/workflow/recording/change_plan.ts";
import {
  close,
  execute,
  launch,
  play,
  review,
  succeeded,
  underway,
  workspace,
} from "../support/workspace.ts";

async function line(w, session, folder = w.root) {
  const input = JSON.stringify({
    session_id: session,
    cwd: "/",
    workspace: { project_dir: folder },
  });
  const { stdout, stderr } = succeeded(await w.cli(["statusline"], { input, cwd: "/" }));
  assertEquals(stderr, "");
  return stdout.replace(/\n$/, "");
}

Deno.test("the status line follows a plan from its draft to its close", async () => {
  using w = await workspace();
  const s = await w.session();
  const shows = async (text) => assertEquals(await line(w, s.session), text);
  await shows("vaultgate: no open plan");
  w.configure({ caps: { step: 2 } });
  const { master, steps: [first, second] } = w.p = w.plan();
  await shows("shop/limits · plan review, round 1/2");
  await play(s, review(master));
  await shows("shop/limits · 0/2 done · step 1 schema next, round 1/2");
  await play(s, execute(first), review(first));
  const rejection = () => review(second, "CHANGES REQUESTED\n\nIt leaks.");
  await play(s, execute(second, write(w.path("worker/a.js"), "1\n")), rejection());
  const agent = await launch(s, "executor", second);
  await shows("shop/limits · 1/2 done · step 2 queue running, round 2/2");
  await s.run([write(w.path("worker/a.js"), "2\n"), "Mended."], agent);
  await shows("shop/limits · 1/2 done · step 2 queue in review, round 2/2");
  await play(s, rejection());
  await shows("shop/limits · NEEDS YOU: rule on step 2 · 1/2 done");
  succeeded(await w.cli(["plan:override", "approve", "--step", "2", "--reason", "Fine."]));
  await shows("shop/limits · ready to close");
  succeeded(await close(w));
  await shows("vaultgate: no open plan");
});

Deno.test("the status line shows each step at work, and one that needs the person", async () => {
  using w = await underway({ a: "api", b: "worker", c: "web" });
  const state = await loadState(w.open(), w.p.id);
  ["running", "needs-human", "in-review"].forEach((phase, at) => state.steps[at].phase = phase);
  assertEquals(
    describeState(state),
    "shop/limits · NEEDS YOU: rule on step 2 · 0/3 done · step 1 running, round 1/3 · step 3 in review, round 1/3",
  );
});

Deno.test("a session sees its own plan, and any other sees the one that needs the person", async () => {
  using w = await underway();
  w.plan({ a: "web" }, "other/task");
  succeeded(await w.cli(["plan:block", "other/task", "No key.\n\x1b[2JAsk ops."]));
  assertMatch(await line(w, w.s.session, w.path("api")), /^shop\/limits · 0\/2 done/);
  assertMatch(
    await line(w, "new"),
    /^other\/task · NEEDS YOU: No key\.\P{Cc}*Ask ops\.\P{Cc}* · more plans open$/u,
  );
  assertEquals(await line(w, w.s.session, w.home), "");
});

Deno.test("the status line exits 0 with one line, whatever is broken", async () => {
  using w = await underway();
  for (const input of ["", "{", "[]", '{"session_id": 7, "workspace": null}', "\ufeff{}"]) {
    assertMatch(succeeded(await w.cli(["statusline"], { input })).stdout, /^shop\/limits[^\n]*\n$/);
  }
  Deno.removeSync(w.p.master);
  w.write(w.p.ledger, "junk\njunk\n");
  assertEquals(await line(w, w.s.session), "shop/limits · NEEDS YOU: the plan is damaged");
  Deno.removeSync(w.vault, { recursive: true });
  assertMatch(await line(w, w.s.session), /^vaultgate: .*doctor"$/);
  w.write(".claude/vaultgate.json", "{");
  assertMatch(await line(w, w.s.session), /^vaultgate: .*doctor"$/);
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
