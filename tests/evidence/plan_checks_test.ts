// The checks that a whole plan must still pass, whichever review covers its last change.
import { assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { bash } from "../../lib/install/simulation/script.ts";
import {
  close,
  execute,
  play,
  promptOfReview,
  review,
  succeeded,
  workspace,
} from "../support/workspace.ts";

const check = (folder = ".") => bash(`cd ${folder} && vaultgate check; true`);

/** An approved plan with a step in api for each of `checks`. `t.sh` fails while `broken` exists. */
async function withChecks(checks, defaults = {}) {
  const w = await workspace();
  w.write("api/t.sh", "test ! -e broken\n");
  await w.commit("api");
  w.write(".claude/settings.local.json", { permissions: { allow: ["Bash(sh *)"] } });
  w.configure({ checks: defaults });
  w.p = w.plan(Object.fromEntries(checks.map((_, at) => [`s${at}`, "api"])));
  checks.forEach((each, at) => each && w.edit(w.p.steps[at], (text) => `${text}Check: ${each}\n`));
  w.s = await w.session();
  return w;
}

const step = (w, at, ...moves) =>
  play(w.s, execute(w.p.steps[at], ...moves), review(w.p.steps[at]));
const finalReview = (w, folder) => promptOfReview(w, w.p.master, check(folder), "APPROVED");

Deno.test("the step that a failing check adds must pass that check", async () => {
  using w = await withChecks(["`sh t.sh`"]);
  await play(w.s, review(w.p.master));
  await step(w, 0, check());
  w.write("api/broken", "");
  await finalReview(w);
  w.p.steps.push(`${w.p.folder}/step-02-final-review.md`);
  await step(w, 1);
  assertEquals(await w.states(w.p), ["active", "approved", "changes-requested"]);
  await step(w, 1, bash("rm api/broken"), check());
  succeeded(await close(w));
});

Deno.test("a step with no check cannot be used to approve a late change that fails the plan's", async () => {
  using w = await withChecks(["none", ""], { api: "sh t.sh" });
  await play(w.s, review(w.p.master));
  await step(w, 0);
  await step(w, 1, check());
  w.write("api/broken", "");
  await play(w.s, review(w.p.steps[0]));
  assertEquals(await w.states(w.p), ["active", "changes-requested", "approved"]);
});

Deno.test("a default that failed on the base counts once it has passed", async () => {
  using w = await withChecks(["", ""], { api: "sh t.sh" });
  w.write("api/broken", "");
  await play(w.s, review(w.p.master));
  await step(w, 0, check(), bash("rm api/broken; echo a > api/a.js"), check());
  await step(w, 1, bash("touch api/broken"), check());
  assertEquals(await w.states(w.p), ["active", "approved", "changes-requested"]);
});

Deno.test("the first executor in each repo is told to run the default before it edits", async () => {
  using w = await workspace();
  w.configure({ checks: { api: "true", web: "true" } });
  w.p = w.plan({ a: "api", b: "api", c: "web" });
  w.s = await w.session();
  await play(w.s, review(w.p.master));
  const told = [];
  for (const at of [0, 1, 2]) {
    const since = w.s.transcript.told.length;
    await step(w, at, check());
    told.push(
      w.s.transcript.told.slice(since).some(({ text }) => /before your first edit/.test(text)),
    );
  }
  assertEquals(told, [true, false, true]);
});

Deno.test("a check that a later step retired is reported to the final review, and withholds nothing", async () => {
  using w = await withChecks(["`sh t.sh`", "`sh u.sh`"]);
  await play(w.s, review(w.p.master));
  await step(w, 0, check());
  await step(w, 1, bash("mv api/t.sh api/u.sh"), check());
  w.write("api/index.js", "formatted\n");
  await play(w.s, check());
  assertMatch(await finalReview(w), /`sh t.sh` FAILED.*withholds nothing/);
  succeeded(await close(w));
});

Deno.test("each of a plan's checks runs in the package where it passed", async () => {
  using w = await withChecks(["`sh a.sh`", "`sh b.sh`"]);
  for (const name of ["a", "b"]) w.write(`api/${name}/${name}.sh`, "true\n");
  await play(w.s, review(w.p.master));
  await step(w, 0, check("api/a"));
  await step(w, 1, check("api/b"));
  w.write("api/index.js", "formatted\n");
  await play(w.s, bash("vaultgate check"));
  await finalReview(w, "api/a");
  succeeded(await close(w));
});

Deno.test("a step's failed commands outlast a rename of the plan", async () => {
  using w = await withChecks([""]);
  await play(w.s, review(w.p.master), execute(w.p.steps[0], bash("sh missing.sh")));
  Deno.renameSync(w.p.folder, `${w.p.folder}-new`);
  const prompt = await promptOfReview(w, w.p.steps[0].replace("/limits/", "/limits-new/"));
  assertStringIncludes(prompt, "never later passed:\n- `sh missing.sh`");
});

Deno.test("a failure that is excused adds no step to a final review that lacks another check", async () => {
  using w = await workspace();
  w.configure({ checks: { api: "true", web: "false" } });
  [w.p, w.s] = [w.plan({ schema: "api", page: "web" }), await w.session()];
  await play(w.s, review(w.p.master));
  for (const at of [0, 1]) await step(w, at, check());
  w.write("api/index.js", "formatted\n");
  await play(w.s, review(w.p.master, "APPROVED"));
  assertEquals(await w.states(w.p), ["active", "approved", "approved"]);
  await finalReview(w);
  succeeded(await close(w));
});
