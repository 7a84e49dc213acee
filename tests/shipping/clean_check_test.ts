import { assertEquals, assertStringIncludes } from "@std/assert";
import { bash, write } from "../../lib/install/simulation/script.ts";
import { subjectIn } from "../../lib/plans/notes/remarks.ts";
import { planned } from "../support/coverage.ts";
import { hosted, pushed, ship } from "../support/shipping.ts";
import { execute, failed, play, review, succeeded } from "../support/workspace.ts";
import { runWithoutAgents } from "../support/worktrees.ts";

/** A session's plan of one approved step, whose check passes in the person's checkout. */
async function approved(w, check) {
  w.configure({ checks: { api: check } });
  await planned(w, ["a:api"], "shop/limits");
  const [step] = w.p.steps;
  const work = execute(step, write(w.path("api/new.js"), "x\n"), bash("vaultgate check"));
  await play(w.s, review(w.p.master), work, review(step));
}

Deno.test("a branch that needs the person's untracked file is not pushed", async () => {
  using w = await hosted(["api"]);
  w.write("api/fixture.json", "{}\n");
  await approved(w, "test ! -f new.js || cat fixture.json");
  failed(await ship(w), 2, "fixture.json: No such file");
  assertEquals(await pushed(w, "api"), []);
  assertEquals([
    await w.git("api", "worktree", "list").then((text) => text.split("\n").length),
    w.exists(`${w.open().worktrees}/shop/limits`),
  ], [1, false]);
});

Deno.test("a check that no clean checkout can pass is said not to be confirmed", async () => {
  using w = await hosted(["api"]);
  w.write("api/database.json", "{}\n");
  await approved(w, "cat database.json");
  const [shipment] = succeeded(await ship(w, "--json")).json.repos;
  assertEquals(shipment.pushed, true);
  assertStringIncludes(shipment.body, "**Not confirmed on a clean checkout:**");
});

Deno.test("a commit that passed its clean check is not checked again", async () => {
  using w = await hosted(["api"]);
  await approved(w, `echo ran >> ${w.base}/runs`);
  w.write("../runs", "");
  succeeded(await ship(w));
  const [shipment] = succeeded(await ship(w, "--json")).json.repos;
  assertEquals([w.read("../runs"), shipment.unconfirmed], ["ran\n", undefined]);
});

Deno.test("a report's commit subject is read as models write it", () => {
  const table = [
    ["Done.\nCommit: feat(api): count calls", "feat(api): count calls"],
    ["- **Commit:** `fix: stop the leak`\r\n", "fix: stop the leak"],
    ['**Commit message**: "Add `--limit`"', "Add `--limit`"],
    ["Commit: Use `a` and `b`", "Use `a` and `b`"],
    ["Commit: First\nCommit: Second", "Second"],
    ["Commit: 1a2b3c4 - Add a limit", "Add a limit"],
    ["Commit: 1a2b3c4", undefined],
    ["Commit: none", undefined],
    ["I did not commit: that is left to vaultgate.", undefined],
  ];
  for (const [report, subject] of table) assertEquals(subjectIn(report), subject, report);
});

Deno.test("a step's check of a new test is not excused by the base, which lacks that test", async () => {
  using w = await hosted(["api"]);
  w.write("api/.git/info/exclude", "*.local\n");
  w.write("api/data.local", "x\n");
  const { master, steps: [step] } = w.plan({ a: "api" });
  w.edit(step, (text) => `${text}Check: \`sh new_test.sh\`\n`);
  await play(
    await w.session(),
    review(master),
    execute(step, write(w.path("api/new_test.sh"), "cat data.local\n"), bash("vaultgate check")),
    review(step),
  );
  failed(await ship(w), 2, "data.local: No such file");
});

Deno.test("a check that fails on the base excuses no other repo's", async () => {
  using w = await hosted();
  w.write("api/fixture.json", "{}\n");
  w.configure({ checks: { web: "test -f mine.txt", api: "test ! -f api.js || cat fixture.json" } });
  w.write("web/mine.txt", "x\n");
  const { master, steps } = w.plan({ a: "web", b: "api" });
  const work = ["web", "api"].flatMap((
    repo,
    at,
  ) => [
    execute(steps[at], write(w.path(`${repo}/${repo}.js`), "x\n"), bash("vaultgate check")),
    review(steps[at]),
  ]);
  await play(await w.session(), review(master), ...work, review(master, "APPROVED"));
  failed(await ship(w), 2, "fixture.json: No such file");
});

Deno.test("Ctrl-C during the clean check pushes nothing", async () => {
  using w = await hosted(["api"]);
  await approved(w, `test -f ${w.base}/slow || exit 0; touch ${w.base}/checking; sleep 600`);
  w.write("../slow", "");
  const onStart = async (child) => {
    while (!w.exists("../checking")) await new Promise((resolve) => setTimeout(resolve, 100));
    child.kill("SIGINT");
  };
  failed(await runWithoutAgents(w, ["--ship"], { onStart }), 2, "interrupted");
  assertEquals(await pushed(w, "api"), []);
});
