// Shipping among ordinary git habits, other plans and monorepos.
import { assertEquals, assertStringIncludes } from "@std/assert";
import { bash, dispatch, write } from "../../lib/install/simulation/script.ts";
import { CODEMAP } from "../../lib/base/paths.ts";
import { loadPlan } from "../../lib/plans/store/load.ts";
import { pullRequestTitle, stepMessage } from "../../lib/shipping/messages.ts";
import { firstPacket, planned } from "../support/coverage.ts";
import {
  bareOf,
  BRANCH,
  closeIt,
  finished,
  hosted,
  monorepo,
  pushed,
  ship,
  verifyIn,
  whole,
  worked,
} from "../support/shipping.ts";
import {
  execute,
  failed,
  launch,
  play,
  refused,
  review,
  startCommand,
  succeeded,
} from "../support/workspace.ts";

Deno.test("the person's uncommitted edit to a file of their branch is not shipped", async () => {
  using w = await hosted(["api"]);
  await w.git("api", "switch", "-qc", "topic");
  w.write("api/config.js", "host = prod\n");
  await w.commit("api");
  w.write("api/config.js", "host = my-laptop\n");
  await finished(w, ["api"]);
  succeeded(await ship(w));
  assertEquals(await w.git(bareOf(w, "api"), "show", "topic:config.js"), "host = prod");
});

Deno.test("the second reviewer is shown the branch that is pushed", async () => {
  using w = await hosted(["api"]);
  await finished(w, ["api"]);
  await w.git("api", "remote", "set-url", "origin", `${w.base}/nowhere.git`);
  await ship(w); // Committed and not pushed, as plan:run leaves it.
  await w.git("api", "remote", "set-url", "origin", bareOf(w, "api"));
  await w.git("api", "switch", "-q", "main");
  w.configure({ review: { second: ["sh", "-c", "cat > ../asked.txt; echo APPROVED"] } });
  failed(await ship(w), 1, "Switch to it");
  assertEquals([await pushed(w, "api"), w.exists("../asked.txt")], [[], false]);
});

Deno.test("shipping one plan does not carry another open plan's edit", async () => {
  using w = await hosted(["api"]);
  await finished(w, ["api"]);
  await planned(w, ["one:api", "two:api"], "shop/other");
  await firstPacket(
    w,
    write(w.path("api/dep.js"), "dep\n"),
    bash("echo 'import ./dep.js' >> api/shared.js"),
  );
  failed(await ship(w, BRANCH), 2, "api:shared.js");
});

Deno.test("work committed on the last plan's branch is shipped", async () => {
  using w = await hosted(["api"]);
  await finished(w, ["api"]);
  succeeded(await ship(w));
  await whole(
    w,
    "shop/other",
    "api",
    bash("cd api && echo b > b.js && git add b.js && git commit -qm B"),
  );
  succeeded(await ship(w, "shop/other"));
  assertEquals(await pushed(w, "api", "shop/other"), ["B", "limits"]);
});

Deno.test("work committed on the last plan's branch does not get into that plan's request", async () => {
  using w = await hosted(["api"]);
  await finished(w, ["api"]);
  succeeded(await ship(w));
  await whole(
    w,
    "shop/other",
    "api",
    bash("cd api && echo b > b.js && git add b.js && git commit -qm B && echo c > c.js"),
  );
  succeeded(await ship(w, "shop/other"));
  await ship(w, BRANCH);
  assertEquals(await pushed(w, "api"), ["limits"]);
});

Deno.test("monorepo: a branch's commit outside the plan's repo has a way on", async () => {
  using w = await monorepo();
  await w.git(".", "switch", "-qc", "topic");
  await whole(w, "shop/first", "web", write(w.path("web/b.js"), "b\n"));
  succeeded(await ship(w, "shop/first"));
  await whole(w, "shop/second", "api", write(w.path("api/b.js"), "b\n"));
  succeeded(await ship(w, "shop/second"));
  w.write("README.md", "unreviewed\n");
  await w.git(".", "add", "README.md");
  await w.git(".", "commit", "-qm", "Mine");
  failed(await ship(w, "shop/second"), 2, "outside the plan's repos");
});

Deno.test("monorepo: a lock file at the top that a step changed is shipped or named", async () => {
  using w = await monorepo();
  await whole(
    w,
    "shop/first",
    "api",
    write(w.path("api/b.js"), "b\n"),
    bash("echo dep >> shared.js"),
  );
  const result = succeeded(await ship(w));
  assertStringIncludes(
    result.stdout + w.read(w.p.master) + await w.git(".", "diff", "--name-only", "main..HEAD"),
    "shared.js",
  );
});

Deno.test("a closed plan's session cannot push unreviewed code on a branch that is not checked out", async () => {
  using w = await hosted(["api"]);
  await finished(w, ["api"]);
  succeeded(await ship(w));
  await play(w.s, bash("cd api && echo bad >> limits.js && git commit -qam More"));
  refused(await w.s.call(bash(`git -C api push -q origin ${BRANCH}`)), "no approval");
  await play(w.s, bash("git -C api switch -q main"));
  const outcome = await w.s.call(bash(`git -C api push -q origin ${BRANCH}`));
  refused(outcome, "no approval");
});

Deno.test("a stacked plan ships after its base is squash-merged and it is rebased", async () => {
  using w = await hosted(["api"]);
  await finished(w, ["api"]);
  succeeded(await ship(w));
  await whole(w, "shop/other", "api", write(w.path("api/b.js"), "b\n"));
  succeeded(await ship(w, "shop/other"));
  await w.git(".", "clone", "-q", bareOf(w, "api"), "../theirs");
  await w.git("../theirs", "merge", "--squash", `origin/${BRANCH}`);
  await w.commit("../theirs");
  w.write("../theirs/teammate.js", "t\n");
  await w.commit("../theirs");
  await w.git("../theirs", "push", "-q", "origin", "main", `:${BRANCH}`);
  await w.git("api", "fetch", "-qp");
  await w.git("api", "rebase", "-q", "--onto", "origin/main", BRANCH);
  await w.git("api", "branch", "-D", BRANCH);
  succeeded(await w.cli(["plan:verify"], { cwd: "api" }));
  succeeded(await ship(w, "shop/other", "--dry-run"));
});

Deno.test("a large file and a filtered one are shipped", async () => {
  using w = await hosted(["api"]);
  w.write("api/.gitattributes", "*.up filter=up\n*.txt text eol=crlf\n");
  await w.git("api", "config", "filter.up.clean", "tr a-z A-Z");
  await w.commit("api");
  await w.git("api", "push", "-q", "origin", "main");
  await whole(
    w,
    BRANCH,
    "api",
    bash("cd api; head -c 5000000 /dev/zero > big.bin; echo abc > a.up; printf 'a\\r\\n' > a.txt"),
  );
  succeeded(await ship(w));
});

Deno.test("a quick plan does not take over a closed plan's unshipped files", async () => {
  using w = await hosted(["api"]);
  await finished(w, ["api"]);
  await play(w.s, bash("sleep 1; echo fix > api/unrelated.js"), bash("vaultgate plan:quick Fix"));
  await play(w.s, review(`${w.vault}/quick/plans/fix/step-01-fix.md`));
  for (const id of ["quick/fix", BRANCH]) {
    succeeded(await ship(w, id));
  }
  assertEquals(await w.git("api", "diff", "--name-only", "main..quick/fix"), "unrelated.js");
});

Deno.test("staged content of a plan's file, and a step's own git mv", async () => {
  using w = await hosted(["api"]);
  await whole(
    w,
    BRANCH,
    "api",
    bash("cd api; git mv shared.js moved.js; git rm -q index.js; echo x > 'a b*.js'"),
  );
  succeeded(await ship(w));
  assertEquals(await w.git("api", "status", "--short"), "");
});

Deno.test("stash, pull, pop and ship, with upstream's edit in the same file", async () => {
  using w = await hosted(["api"]);
  await finished(w, ["api"]);
  await w.git(".", "clone", "-q", bareOf(w, "api"), "../theirs");
  w.edit("../theirs/shared.js", (text) => text.replace("line 12\n", "theirs\n"));
  await w.commit("../theirs");
  await w.git("../theirs", "push", "-q");
  await w.git("api", "pull", "-q", "--rebase", "--autostash", "origin", "main");
  succeeded(await ship(w));
});

Deno.test("a branch that tracks another name keeps its upstream", async () => {
  using w = await hosted(["api"]);
  await worked(w, ["api"]);
  await w.git("api", "switch", "-qc", "release");
  await w.git("api", "push", "-qu", "origin", "release:their-name");
  await closeIt(w);
  succeeded(await ship(w));
  assertEquals(await w.git("api", "config", "branch.release.merge"), "refs/heads/their-name");
});

Deno.test("verify fails a branch that holds the code that the final review rejected", async () => {
  using w = await hosted(["api"]);
  await w.git("api", "switch", "-qc", "topic");
  await worked(w, ["api"]);
  await w.commit("api");
  await play(w.s, review(w.p.master, "CHANGES REQUESTED\n\nlimits.js is unsafe."));
  const added = `${w.p.folder}/step-02-final-review.md`;
  await play(w.s, execute(added, bash("echo safe > api/limits.js")), review(added));
  await closeIt(w);
  // The mend is not committed, so HEAD is the very code that was rejected.
  const result = await w.cli(["plan:verify"], { cwd: "api" });
  assertEquals(result.code, 2, result.stdout);
});

Deno.test("a second repo is retried after the first was squash-merged and pulled", async () => {
  using w = await hosted();
  await finished(w);
  await w.git("web", "remote", "set-url", "origin", `${w.base}/nowhere.git`);
  await ship(w);
  await w.git("web", "remote", "set-url", "origin", bareOf(w, "web"));
  await w.git(".", "clone", "-q", bareOf(w, "api"), "../theirs");
  await w.git("../theirs", "merge", "--squash", `origin/${BRANCH}`);
  await w.commit("../theirs");
  w.edit("../theirs/limits.js", (text) => `${text}teammate\n`);
  await w.commit("../theirs");
  await w.git("../theirs", "push", "-q", "origin", "main");
  await w.git("api", "switch", "-q", "main");
  await w.git("api", "pull", "-q", "origin", "main");
  await w.git("api", "branch", "-D", BRANCH);
  succeeded(await ship(w));
});

Deno.test("a later plan's mend of a file does not fail the earlier plan's branch", async () => {
  using w = await hosted(["api"]);
  await finished(w, ["api"]);
  succeeded(await ship(w));
  await planned(w, ["one:api"], "shop/other");
  await firstPacket(w, write(w.path("api/b.js"), "b\n"));
  await play(w.s, review(w.p.master, "CHANGES REQUESTED\n\nlimits.js must import b.js."));
  const added = `${w.p.folder}/step-02-final-review.md`;
  await play(w.s, execute(added, bash("echo 'import b' >> api/limits.js")), review(added));
  await w.git(".", "clone", "-q", "-b", BRANCH, bareOf(w, "api"), "../ci");
  succeeded(await verifyIn(w, `${w.base}/ci`, "--base", "origin/main"));
});

Deno.test("a quick plan takes over the files of an abandoned plan", async () => {
  using w = await hosted(["api"]);
  await planned(w, ["one:api", "two:api"]);
  await firstPacket(w, write(w.path("api/dep.js"), "dep\n"));
  succeeded(await w.cli(["plan:override", "abandon", "--reason", "Too much."]));
  await play(w.s, bash("vaultgate plan:quick Keep"));
  await play(w.s, review(`${w.vault}/quick/plans/keep/step-01-keep.md`));
  assertEquals(succeeded(await ship(w, "quick/keep", "--json")).json.repos[0].files, ["dep.js"]);
});

Deno.test("a quick plan keeps those files when the abandoned plan's executor goes on", async () => {
  using w = await hosted();
  await planned(w, ["one:api", "two:api"]);
  await firstPacket(w, write(w.path("api/dep.js"), "dep\n"));
  const agent = await launch(w.s, "executor", w.p.steps[1]);
  const endCommand = await startCommand(w.s, agent, bash("make -C web").input);
  succeeded(await w.cli(["plan:override", "abandon", "--reason", "Too much."]));
  const session = await w.session();
  await play(session, bash("vaultgate plan:quick Keep"));
  w.write("web/built.js", "built\n");
  await endCommand();
  await w.s.run(["Built."], agent);
  assertStringIncludes(w.read(w.p.steps[1]), "Late report");
  await play(session, review(`${w.vault}/quick/plans/keep/step-01-keep.md`));
  const { repos } = succeeded(await ship(w, "quick/keep", "--json")).json;
  assertEquals(repos.map(({ files }) => files), [["dep.js"]]);
});

Deno.test("a renamed file counts once, and both of its names are committed", async () => {
  using w = await hosted(["api"]);
  await whole(w, BRANCH, "api", bash("cd api; mv shared.js moved.js; echo more >> moved.js"));
  assertStringIncludes(succeeded(await ship(w, "--dry-run")).stdout, "would ship 1 file on");
  assertEquals(succeeded(await ship(w, "--json")).json.repos[0].files, ["moved.js"]);
  assertEquals(await w.git("api", "status", "--short"), "");
});

Deno.test("a change that only moves a file among the code maps ships", async () => {
  using w = await hosted(["api"]);
  const move = `cd api; mkdir -p ${CODEMAP}; git mv shared.js ${CODEMAP}/a.md; git commit -qm Move`;
  await whole(w, BRANCH, "api", bash(move));
  assertEquals(succeeded(await ship(w, "--json")).json.repos[0].files, ["shared.js"]);
});

Deno.test("an imported step is quoted whole in its note, and only its title is committed", async () => {
  using w = await hosted(["api"]);
  const text = "Globex asks for it.\n\n```yaml\nrepository: a/b\nchecks:\n  - lint\n```";
  const source =
    `# PickType throws\n\n## Step 1: Add it\n\n${text}\n\n## Step 2: Use it\n\nCall it.\n`;
  succeeded(await w.cli(["plan:new", BRANCH, "--from", w.write("../plan.md", source)]));
  const folder = `${w.vault}/shop/plans/limits`;
  const note = `${folder}/step-01-add-it.md`;
  w.s = await w.session();
  await play(
    w.s,
    review(`${folder}/00-master-plan.md`),
    dispatch("executor", note, "Commit: feat: add it"),
  );
  const told = w.s.transcript.told.find(({ who }) => who === "executor").text;
  assertStringIncludes(told.replace(/^[> ]*> ?/gm, ""), text);
  const plan = await loadPlan(w.open(), BRANCH);
  assertEquals([plan.steps[0].repos, plan.steps[0].check], [["api"], undefined]);
  assertEquals(
    stepMessage(plan, plan.steps[0]),
    'feat: add it\n\nDone when: "Add it" is in place, as the plan describes it.\n\nStep 1 of shop/limits.\n',
  );
  assertEquals(pullRequestTitle(plan), "feat: `PickType` throws");
});
