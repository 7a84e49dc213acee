// `plan:quick`, through the installed command and hooks.
import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { bash, write } from "../../lib/install/simulation/script.ts";
import { foldHistory } from "../../lib/ledger/history.ts";
import { check } from "../support/checks.ts";
import { receipts } from "../support/coverage.ts";
import {
  execute,
  failed,
  play,
  promptOfReview,
  refused,
  review,
  succeeded,
  underway,
  workspace,
} from "../support/workspace.ts";

/** A session that has changed a file from the shell and asked for a quick review. */
async function quick({ repo = "api", before, ...options } = {}) {
  const w = await workspace(options);
  await before?.(w);
  w.s = await w.session();
  await play(
    w.s,
    bash(`echo fixed > ${repo}/a.js`),
    bash('vaultgate plan:quick "Fix: Check: none"'),
  );
  const folder = `${w.vault}/quick/plans/fix-check-none`;
  w.p = {
    id: "quick/fix-check-none",
    master: `${folder}/00-master-plan.md`,
    ledger: `${folder}/ledger.jsonl`,
  };
  return Object.assign(w, { step: `${folder}/step-01-fix-check-none.md` });
}

Deno.test("one approval of all that would ship closes a quick plan", async () => {
  using w = await quick({
    async before(w) {
      await w.git("api", "checkout", "-qb", "topic");
      w.write("api/earlier.js", "committed\n");
      await w.commit("api");
    },
  });
  assertStringIncludes(w.s.transcript.calls.at(-1).result, `Dispatch the reviewer on "${w.step}"`);
  const prompt = await promptOfReview(w, w.step);
  for (const words of ["+fixed", "+committed", "Fix: Check: none"]) {
    assertStringIncludes(prompt, words);
  }
  assert(!/unreviewed|NOT IN THE LOG/.test(prompt + w.read(w.p.master)), prompt);
  assertEquals([await w.states(w.p), foldHistory(receipts(w)).quick], [["done", "approved"], true]);
  assertEquals(receipts(w).find(({ files }) => files).files.map(({ path }) => path).sort(), [
    "a.js",
    "earlier.js",
  ]);
  succeeded(await w.cli(["plan:check", w.p.id]));
  w.write("api/a.js", "again\n");
  const again = () => w.cli(["plan:quick", "fix check none"]);
  assertStringIncludes(succeeded(await again()).stdout, "quick/fix-check-none-2: active");
  failed(await again(), 2, "Choose another title");
});

Deno.test("a quick plan works in a workspace that is one repo, with written approvals", async () => {
  using w = await quick({
    repos: ["."],
    repo: ".",
    before: (w) => w.configure({ approvals: "written" }),
  });
  await play(w.s, review(w.step));
  assertEquals(await w.states(w.p), ["done", "approved"]);
});

Deno.test("the session mends a rejection itself, up to the cap", async () => {
  using w = await quick();
  for (const round of [1, 2, 3]) {
    await play(
      w.s,
      write(w.path("api/a.js"), `${round}\n`),
      review(w.step, "CHANGES REQUESTED\nNo."),
    );
    if (round === 1) refused(await w.s.call(review(w.step)), "Deal with the review yourself");
  }
  assertEquals(await w.states(w.p), ["needs-human", "needs-human"]);
  failed(await w.cli(["plan:quick", "Again"]), 2, `the open plan ${w.p.id} names api`);
});

Deno.test("under strict an executor mends it", async () => {
  using w = await quick({ before: (w) => w.configure({ strict: true }) });
  await play(w.s, review(w.step, "CHANGES REQUESTED\nNo."));
  const mend = write(w.path("api/a.js"), "mended\n");
  refused(await w.s.call(mend), "only its running executor");
  await play(w.s, execute(w.step, mend), review(w.step));
  assertEquals(await w.states(w.p), ["done", "approved"]);
});

Deno.test("the repo's check must pass, whatever the title says", async () => {
  using w = await quick({ before: (w) => w.configure({ checks: { api: "grep -q mended a.js" } }) });
  refused(await w.s.call(check()), "FAILED");
  await play(w.s, review(w.step));
  assertEquals(await w.states(w.p), ["active", "changes-requested"]);
  await play(w.s, write(w.path("api/a.js"), "mended\n"), check(), review(w.step));
  assertEquals(await w.states(w.p), ["done", "approved"]);
});

Deno.test("an edit during the review keeps the plan open", async () => {
  using w = await quick();
  await play(w.s, review(w.step, bash("echo more > api/b.js"), "APPROVED"));
  assertEquals(await w.states(w.p), ["active", "approved"]);
  failed(await w.cli(["plan:close", w.p.id, "--summary", "Done."]), 2, "api:b.js");
  const prompt = await promptOfReview(w, w.p.master);
  assert(prompt.includes("+more") && !prompt.includes("NOT IN THE LOG"), prompt);
});

Deno.test("a quick plan that is revised, and a plan written by hand in quick/, meet the ordinary gates", async () => {
  using w = await quick();
  await play(w.s, bash('vaultgate plan:revise --reason More --step 1 --step "big:web:it works"'));
  refused(await w.s.call(review(w.step)), "the master plan has changed since its review");
  refused(await w.s.call(write(w.path("web/a.js"), "")), "only its running executor");
  await play(w.s, review(w.p.master));
  assertEquals(foldHistory(receipts(w)).quick, false);
  refused(await w.s.call(review(w.step)), "no executor has reported");
  const typed = w.plan({ typed: "worker" }, "quick/typed");
  refused(await w.s.call(review(typed.steps[0])), "the master plan is not approved");
});

Deno.test("plan:quick says why it cannot start, and writes nothing", async () => {
  using w = await underway({ schema: "api" });
  const start = (...args) => w.cli(["plan:quick", ...args]);
  failed(await start("Fix"), 2, "no uncommitted change in any repo");
  for (const repo of ["api", "web"]) w.write(`${repo}/a.js`, "a\n");
  failed(await start("Fix"), 2, "several repos have changes (api, web)");
  failed(await start("Fix", "--repo", "worker"), 2, "no uncommitted change in worker");
  failed(await start("Fix", "--repo", "shop"), 2, '"shop" is not a known repo');
  failed(await start("Fix", "--repo", "api"), 2, "the open plan shop/limits names api");
  failed(await start("?", "--repo", "web"), 2, "needs a title");
  assertEquals(w.exists(`${w.vault}/quick`), false);
  assertEquals(succeeded(await start("Fix", "--repo", "web", "--json")).json.id, "quick/fix");
});
