import { assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import { bash, write } from "../../lib/install/simulation/script.ts";
import { approved, firstPacket, planned, withUpstream } from "../support/coverage.ts";
import {
  close,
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

const REJECTION = "CHANGES REQUESTED\nRepo: web\nCheck: the limit is off by one.";
const rule = (w, verb) => w.cli(["plan:override", verb, "--reason", "I looked."]);
const findings = (w, number) => `${w.p.folder}/step-0${number}-final-review.md`;

Deno.test("a commit hook's formatting needs one final review and no executor", async () => {
  using w = await approved();
  Deno.chmodSync(
    w.write("api/.git/hooks/pre-commit", "#!/bin/sh\necho 'a;' > a.js; git add a.js\n"),
    0o755,
  );
  await w.commit("api");
  failed(await close(w), 2, `Dispatch the reviewer on "${w.p.master}"`);
  const prompt = await promptOfReview(w, w.p.master, "APPROVED");
  assertMatch(
    prompt,
    /The goal:\n> Limit calls.[^]*What no approval covers:\n.*\n.*\n-a\n\+a;\n\nThe whole diff:\n=== api:a.js \(added\)/,
  );
  assertMatch(w.read(w.p.master), /## Final Review\n\nVerdict: \*\*APPROVED\*\*/);
  refused(await w.s.call(review(w.p.master)), "it has approved this code");
  succeeded(await close(w));
  assertEquals((await w.status(w.p)).warnings, []);
});

Deno.test("the final review sees the whole branch, and the plan's files without the person's earlier lines", async () => {
  using w = await workspace();
  await withUpstream(w, "api");
  await w.git("api", "switch", "-qc", "feature");
  w.write("api/before.js", "committed before the plan\n");
  await w.commit("api");
  w.write("api/index.js", "uncommitted line\n");
  w.write("api/scratch.txt", "never shipped\n");
  await planned(w, ["schema:api"]);
  await firstPacket(w, bash("echo ours >> api/index.js"));
  const prompt = await promptOfReview(w, w.p.master, "APPROVED");
  assertMatch(prompt, /\+committed before the plan[^]*\+ours/);
  assertNotMatch(prompt, /never shipped|shared.js|uncommitted line/);
});

Deno.test("there is no final review while a step is left", async () => {
  using w = await underway();
  refused(await w.s.call(review(w.p.master)), "the final review comes after the last step");
});

Deno.test("a rejection adds a last step that holds the findings, and reopens a closed plan", async () => {
  using w = await approved();
  succeeded(await close(w));
  await play(w.s, review(w.p.master, "APPROVED"));
  assertEquals(await w.states(w.p), ["done", "approved"]);
  w.write("api/a.js", "simplified\n");
  await play(w.s, review(w.p.master, REJECTION));
  assertEquals(await w.states(w.p), ["active", "approved", "pending"]);
  const { steps, errors } = await w.status(w.p);
  assertEquals([steps[1].repos, errors], [["api"], []]);
  assertStringIncludes(w.read(findings(w, 2)), "off by one");
  failed(await close(w), 2, "step-02-final-review");
  await play(w.s, execute(findings(w, 2), write(w.path("api/b.js"), "fixed\n")));
  assertMatch(await promptOfReview(w, findings(w, 2)), /\+simplified[^]*\+fixed/);
  failed(await close(w), 2, "for a final review");
  await play(w.s, review(w.p.master, "APPROVED"));
  succeeded(await close(w));
  assertEquals(await w.states(w.p), ["done", "approved", "approved"]);
});

Deno.test("the final review has its own rounds, and then the person rules", async () => {
  using w = await workspace();
  w.configure({ caps: { plan: 1 } });
  await planned(w, ["schema:api"]);
  await firstPacket(w);
  w.write("api/late.js", "late\n");
  await play(w.s, review(w.p.master, REJECTION));
  assertMatch((await w.status(w.p)).next, /the final review has used its 1 round/);
  refused(await w.s.call(execute(findings(w, 2))), "ask the user");
  succeeded(await rule(w, "retry"));
  await play(w.s, execute(findings(w, 2)), review(findings(w, 2)));
  w.write("api/later.js", "later\n");
  await play(w.s, review(w.p.master, REJECTION));
  failed(await close(w), 2, "the final review (needs-human)");
  succeeded(await rule(w, "approve"));
  assertStringIncludes(
    succeeded(await close(w)).stdout,
    "Skipped by the user: step-03-final-review",
  );
});

Deno.test("a revision keeps the step that a final review added", async () => {
  using w = await approved();
  await play(
    w.s,
    review(w.p.master, REJECTION),
    bash("vaultgate plan:revise --reason Skip --step schema"),
    review(w.p.master),
  );
  failed(await close(w), 2, "step-02-final-review");
});

Deno.test("the final review waits for the check at no cost, and a failing check adds a step", async () => {
  using w = await workspace();
  w.write("api/test.sh", "! grep -q broken index.js\n");
  w.configure({ checks: { api: "sh test.sh" }, caps: { plan: 2 } });
  await planned(w, ["schema:api"]);
  await firstPacket(w, bash("vaultgate check"));
  w.write("api/index.js", "formatted\n");
  await play(w.s, review(w.p.master, "APPROVED"), review(w.p.master, "APPROVED"));
  assertEquals(await w.states(w.p), ["active", "approved"]);
  failed(await close(w), 2, "api:index.js");
  await play(w.s, bash("vaultgate check"), review(w.p.master, "APPROVED"));
  succeeded(await close(w));
  w.write("api/index.js", "broken\n");
  await play(w.s, review(w.p.master, bash("vaultgate check"), "APPROVED"));
  assertEquals(await w.states(w.p), ["active", "approved", "pending"]);
});

Deno.test("the step with the findings is restored when git removes it", async () => {
  using w = await underway({ schema: "work" }, { repos: ["."] });
  await play(w.s, execute(w.p.steps[0]), review(w.p.steps[0]));
  await w.commit(".");
  await play(w.s, review(w.p.master, REJECTION));
  await w.git(".", "reset", "-q", "--hard");
  await w.git(".", "clean", "-qfd");
  await w.s.fire("Stop");
  assertStringIncludes(w.read(findings(w, 2)), "off by one");
});
