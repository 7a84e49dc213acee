// A plan in the person's checkout stops when the branch changes under it.
import { assertEquals, assertStringIncludes } from "@std/assert";
import { bash, write } from "../../lib/install/simulation/script.ts";
import { loadPlan } from "../../lib/plans/store/load.ts";
import { commitStep } from "../../lib/shipping/commits.ts";
import { firstPacket, planned } from "../support/coverage.ts";
import { bareOf, BRANCH, closeIt, hosted, ship } from "../support/shipping.ts";
import {
  execute,
  failed,
  launch,
  play,
  promptOfReview,
  refused,
  review,
  succeeded,
  type Underway,
} from "../support/workspace.ts";

/** A plan of two steps whose first is approved. */
async function afterFirstStep(branch?: string): Promise<Underway> {
  const w = await hosted(["api"]) as Underway;
  if (branch) await w.git("api", "switch", "-qc", branch);
  await planned(w, ["one:api", "two:api"]);
  await firstPacket(w, write(w.path("api/a.js"), "a\n"));
  return w;
}

function secondStep(w: Underway): Promise<void> {
  return play(w.s, execute(w.p.steps[1], write(w.path("api/b.js"), "b\n")), review(w.p.steps[1]));
}

async function shippedBranch(w: Underway): Promise<string> {
  await closeIt(w);
  const [{ branch, files }] = succeeded(await ship(w, "--json")).json.repos;
  assertEquals(files, ["a.js", "b.js"]);
  return branch;
}

Deno.test("a branch that the person starts while an agent runs stops the plan, until they go back", async () => {
  using w = await afterFirstStep();
  const agent = await launch(w.s, "executor", w.p.steps[1]);
  await w.git("api", "switch", "-qc", "hotfix", "main");
  await w.s.run([write(w.path("api/b.js"), "b\n"), "Done."], agent);
  refused(await w.s.call(review(w.p.steps[1])), "is on the branch main, which is not checked out");
  refused(await w.s.call(execute(w.p.steps[1])), `/vaultgate-override accept ${BRANCH}`);
  const plan = await loadPlan(w.open(), w.p.id);
  const error = await commitStep(w.open(), plan, plan.steps[0]).catch((error) => error);
  assertStringIncludes(error.message, "Cannot commit. The work of shop/limits in api");

  await w.git("api", "switch", "-q", "main");
  await play(w.s, review(w.p.steps[1]));
  assertEquals(await shippedBranch(w), BRANCH);
  assertEquals(await w.git("api", "rev-parse", "hotfix"), await w.git("api", "rev-parse", "main"));
  assertEquals(await w.git(bareOf(w, "api"), "branch", "--list", "hotfix"), "");
});

Deno.test("a branch without the plan's commits stops it, and accepting that branch approves no code", async () => {
  using w = await afterFirstStep("topic");
  await w.commit("api");
  await w.git("api", "switch", "-qc", "hotfix", "main");
  refused(await w.s.call(execute(w.p.steps[1])), "is on the branch topic");
  await w.git("api", "switch", "-q", "--detach");
  refused(await w.s.call(execute(w.p.steps[1])), "is on the branch topic");
  await w.git("api", "switch", "-q", "hotfix");
  w.write("api/late.js", "late\n");
  const { notice } = await w.s.prompt("/vaultgate-override accept --reason Here");
  assertStringIncludes(notice ?? "", "the branch hotfix of api, and for nothing else");
  await play(w.s, execute(w.p.steps[1]));
  assertStringIncludes(await promptOfReview(w, w.p.steps[1]), "+late");
});

Deno.test("a closed plan does not ship on a branch with the person's own commit, unless they say so", async () => {
  using w = await afterFirstStep();
  await secondStep(w);
  await closeIt(w);
  await w.git("api", "switch", "-qc", "hotfix");
  w.write("api/index.js", "fixed\n");
  await w.git("api", "commit", "-qm", "Fix", "index.js");
  failed(await ship(w), 2, "is on the branch main");
  refused(await w.s.call(review(w.p.master, "APPROVED")), "is on the branch main");
  succeeded(await w.cli(["plan:override", "accept", "--reason", "Together."]));
  assertEquals((await w.states(w.p))[0], "done");
  failed(await ship(w), 2, "no receipt covers what the branch would bring: api:index.js");
  await play(w.s, review(w.p.master, "APPROVED"));
  assertEquals(succeeded(await ship(w, "--json")).json.repos[0].branch, "hotfix");
});

Deno.test("a plan follows a branch that its executor starts, and that the person renames", async () => {
  using w = await afterFirstStep();
  const agent = await launch(w.s, "executor", w.p.steps[1]);
  const start = bash(
    "cd api && git switch -qc feature && echo b > b.js && git add . && git commit -qm B",
  );
  await w.s.run([start, "Done."], agent);
  const reviewer = await launch(w.s, "reviewer", w.p.steps[1]);
  await w.git("api", "branch", "-m", "limits");
  await w.s.run(["APPROVED"], reviewer);
  assertEquals(await shippedBranch(w), "limits");
});

Deno.test("a plan follows a branch that the person starts between steps, and its rebase", async () => {
  using w = await afterFirstStep();
  await w.git("api", "switch", "-qc", "feature");
  await w.commit("api");
  await secondStep(w);
  await w.git(".", "clone", "-q", bareOf(w, "api"), "../theirs");
  w.write("../theirs/theirs.js", "theirs\n");
  await w.commit("../theirs");
  await w.git("../theirs", "push", "-q");
  await w.git("api", "pull", "-q", "--rebase", "origin", "main");
  assertEquals(await shippedBranch(w), "feature");
});
