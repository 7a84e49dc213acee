import {
  assert,
  assertEquals,
  assertMatch,
  assertNotMatch,
  assertStringIncludes,
} from "@std/assert";
import { bash, write } from "../../lib/install/simulation/script.ts";
import { firstPacket, planned, receipts } from "../support/coverage.ts";
import {
  bareOf,
  BRANCH,
  finished,
  hook,
  hosted,
  pushed,
  ship,
  worked,
} from "../support/shipping.ts";
import { execute, failed, play, promptOfReview, review, succeeded } from "../support/workspace.ts";

const filesOf = (w, repo, range) => w.git(repo, "diff", "--name-only", range);

Deno.test("each repo gets a branch with the plan's files, and the person's own stay as they were", async () => {
  using w = await hosted();
  w.write("api/staged.txt", "staged\n");
  await w.git("api", "add", "staged.txt");
  w.write("api/index.js", "unstaged\n");
  await finished(w);
  w.write("api/later.txt", "after the review\n");
  const before = await w.git("api", "status", "--short");

  const dry = succeeded(await ship(w, "--dry-run")).stdout;
  assertMatch(
    dry,
    /api: would ship 2 files on shop\/limits, into main[^]*\| 1\. api +\| api +\| approved in round 1/,
  );
  assertEquals([await w.git("api", "status", "--short"), await w.git("api", "branch")], [
    before,
    "* main",
  ]);

  const { stdout } = succeeded(await ship(w));
  assertMatch(
    stdout,
    /Open a pull request from shop\/limits into main\. Its description is in /,
  );
  assertStringIncludes(stdout, "left uncommitted: api:later.txt.");
  for (const repo of ["api", "web"]) {
    assertEquals(await pushed(w, repo), ["limits"]);
    assertEquals(await filesOf(w, repo, "main..HEAD"), "limits.js\nshared.js");
  }
  assertEquals(
    await w.git("api", "status", "-sb"),
    `## ${BRANCH}...origin/${BRANCH}\n M index.js\nA  staged.txt\n?? later.txt`,
  );
  assertEquals(await w.states(w.p), ["done", "approved", "approved"]);

  // Also from the trunk, where the person may have gone back to.
  await w.git("web", "switch", "-q", "main");
  succeeded(await ship(w));
  assertEquals([await pushed(w, "api"), await pushed(w, "web")], [["limits"], ["limits"]]);
  assertEquals(receipts(w).filter(({ kind }) => kind === "committed").length, 2);
});

Deno.test("nothing ships without a final review of the code as it is", async () => {
  using w = await hosted();
  await worked(w);
  failed(await ship(w), 2, "no approving final review");
  await play(w.s, review(w.p.master, "APPROVED"));
  w.write("web/limits.js", "late\n");
  failed(await ship(w), 2, "code changed after its final review: web:limits.js");
  await w.git("web", "stash", "-qu");
  failed(await ship(w), 2, "web:limits.js, web:shared.js");
  assertEquals(await w.git("api", "branch"), "* main");
});

Deno.test("commits that only the local trunk has are reviewed before they are pushed", async () => {
  using w = await hosted(["api"]);
  w.write("api/notes.txt", "never reviewed\n");
  await finished(w, ["api"]);
  await w.git("api", "add", "notes.txt");
  await w.git("api", "commit", "-qm", "Mine");
  failed(await ship(w), 2, "no receipt covers what the branch would bring: api:notes.txt");
  assertStringIncludes(await promptOfReview(w, w.p.master, "APPROVED"), "+never reviewed");
  succeeded(await ship(w));
  assertEquals(await pushed(w, "api"), ["limits", "Mine"]);
});

Deno.test("a hook that rewrites the commit stops it, until a final review has seen that", async () => {
  using w = await hosted();
  await finished(w);
  hook(w, "web", "pre-commit", "echo 'limits;' > limits.js; git add limits.js");
  const stopped = await ship(w);
  failed(stopped, 2, "a commit hook changed the content, so nothing was pushed: web:limits.js");
  assertMatch(stopped.stderr, /vaultgate check[^]*final review, and ship again/);
  assertEquals([await pushed(w, "api"), await w.git("web", "status", "--short")], [[], ""]);
  await play(w.s, review(w.p.master, "APPROVED"));
  succeeded(await ship(w));
  assertEquals(await w.git(bareOf(w, "web"), "show", `${BRANCH}:limits.js`), "limits;");
});

Deno.test("a hook that adds everything does not get the person's files committed", async () => {
  using w = await hosted(["api"]);
  w.write("api/private.txt", "mine\n");
  await finished(w, ["api"]);
  hook(w, "api", "pre-commit", "git add -A");
  failed(await ship(w), 1, "not the plan's: private.txt");
  assertEquals([await filesOf(w, "api", "main..HEAD"), await w.git("api", "diff", "--cached")], [
    "",
    "",
  ]);
});

Deno.test("a detached HEAD, a failing hook and a rejected push each get their cause, and lose nothing", async () => {
  using w = await hosted();
  await finished(w);
  await w.git("web", "switch", "-q", "--detach");
  failed(await ship(w), 1, "its HEAD is detached");
  await w.git("web", "switch", "-q", "main");

  hook(w, "web", "pre-commit", "echo 'lint: 2 problems' >&2; exit 1");
  failed(await ship(w), 1, "lint: 2 problems");
  assertEquals(await w.git("web", "status", "--short"), "M shared.js\n?? limits.js");
  hook(w, "web", "pre-commit", "true");

  await w.git(".", "clone", "-q", bareOf(w, "api"), "../theirs");
  await w.git("../theirs", "commit", "-q", "--allow-empty", "-m", "Theirs");
  await w.git("../theirs", "push", "-q", "origin", `HEAD:${BRANCH}`);
  failed(await ship(w), 1, "[rejected]");
  assertEquals([await pushed(w, "api"), await pushed(w, "web")], [["Theirs"], ["limits"]]);
  await w.git("api", "pull", "-q", "--rebase", "origin", BRANCH);
  succeeded(await ship(w));
  assertEquals(await pushed(w, "api"), ["limits", "Theirs"]);
});

Deno.test("titles, notes and file names stay text", async () => {
  using w = await hosted(["api"]);
  const title = "#1 --amend $(touch pwned) `id` 'x' \"y\"";
  const goal = "Tell @everyone <!-- hidden";
  const made = await w.cli([
    "plan:new",
    "--title",
    title,
    "--goal",
    goal,
    "--step",
    "a|b:api:works",
    "--",
    "-f ~x/..lock",
  ]);
  const { id, path } = succeeded(await w.cli(["plan:status", "--json"])).json.plans[0];
  succeeded(made);
  Object.assign(w, {
    s: await w.session(),
    p: { id, master: path, steps: [path.replace("00-master-plan", "step-01-a-b")] },
  });

  await firstPacket(
    w,
    write(w.path("api/*.js"), "star\n"),
    write(w.path("api/-n é.js"), "dash\n"),
    bash("rm api/index.js"),
  );
  await play(w.s, review(w.p.master, "APPROVED\n\nFollow-up: ask @owner about [this](http://x)"));
  w.write("api/keep.js", "the person's\n");
  const [{ branch, body }] = succeeded(await ship(w, id, "--json")).json.repos;
  assertEquals([branch, await pushed(w, "api", branch)], ["f-x/lock", [title]]);
  assertEquals(await w.git("api", "status", "--short"), "?? keep.js");
  assertMatch(
    body,
    /Tell `@everyone` \\<!-- hidden[^]*1\. a\\\|b[^]*- \[ \] ask `@owner` about \\\[this\]/,
  );
  assert(!w.exists("api/pwned"));
});

Deno.test("the description names the rulings and what no reviewer read, and never the prompts", async () => {
  using w = await hosted(["api"]);
  w.s = await w.session();
  await w.s.prompt("My boss is wrong about limits, add them anyway.");
  await planned(w, ["one:api", "two:api"]);
  await firstPacket(w, bash("printf '\\0\\1' > api/logo.bin; echo a > api/a.js"));
  succeeded(await w.cli(["plan:override", "skip", "--step", "2", "--reason", "Not needed."]));
  await play(w.s, review(w.p.master, "APPROVED"));
  const [{ body }] = succeeded(await ship(w, "--dry-run", "--json")).json.repos;
  assertMatch(
    body,
    /skipped by the user[^]*## Not read by a reviewer\n\n- `logo.bin`\n\n## Rulings\n\n- `skip` on step-02-two.*: Not needed\./,
  );
  succeeded(await ship(w));
  assertNotMatch(body + await w.git("api", "log"), /boss/);
});

Deno.test("a plan begun on another plan's branch stacks on it", async () => {
  using w = await hosted(["api"]);
  await finished(w, ["api"]);
  succeeded(await ship(w));
  await finished(w, ["api"], "shop/quotas");
  const [{ branch, base, files }] = succeeded(await ship(w, "--json")).json.repos;
  assertEquals([branch, base, files], ["shop/quotas", BRANCH, ["quotas.js"]]);
  assertEquals(await pushed(w, "api", branch), ["quotas", "limits"]);
});

Deno.test("the person's own branch is shipped as it is, into its base", async () => {
  using w = await hosted(["api"]);
  await w.git("api", "switch", "-qc", "mine");
  await finished(w, ["api"]);
  const [{ branch, base }] = succeeded(await ship(w, "--json")).json.repos;
  assertEquals([branch, base, await pushed(w, "api", "mine")], ["mine", "main", ["limits"]]);
});

Deno.test("with no remote it commits, and says what is left", async () => {
  using w = await hosted(["api"], null);
  await w.git("api", "branch", "shop");
  await finished(w, ["api"]);
  assertMatch(
    succeeded(await ship(w)).stdout,
    /^committed, 2 files on shop-limits, into main\.\n.*no remote/,
  );
  assertEquals(await w.git("api", "status", "-sb"), "## shop-limits");
});

Deno.test("with ship.notes, a repo that tracks the vault gets the plan's folder too, and verifies from its own copy", async () => {
  using w = await hosted(["."]);
  w.configure({ ship: { notes: true } });
  w.write("vault/Home.md", "# Home\n");
  await w.commit(".");
  await w.git(".", "push", "-q", "origin", "main");
  await finished(w, ["."]);
  w.write(`${w.p.folder}/scratch.txt`, "Not a note of the plan.\n");
  assertStringIncludes(succeeded(await ship(w)).stdout, "2 files and the plan's notes");
  succeeded(await ship(w));
  assertEquals(await pushed(w, "."), ["Record the plan and reviews of shop/limits", "limits"]);
  assertMatch(
    await filesOf(w, ".", "main..HEAD"),
    /^limits.js\nshared.js(\nvault\/shop\/plans\/limits\/.*){3}$/,
  );
  await w.git(".", "clone", "-q", "-b", BRANCH, bareOf(w, "."), "../ci");
  const env = { VAULTGATE_VAULT: `${w.base}/ci/vault` };
  assertStringIncludes(
    succeeded(await w.task(["plan:verify"], { cwd: "../ci", env })).stdout,
    "cover the 2 files",
  );
  assertEquals(await w.git("../ci", "status", "--short", "--ignored"), "");
});

Deno.test("work that was done in a worktree is shipped from there", async () => {
  using w = await hosted(["api"]);
  await planned(w, ["one:api"]);
  await firstPacket(
    w,
    bash("git -C api worktree add -q -b side ../side && echo side > side/side.js"),
  );
  await play(w.s, review(w.p.master, "APPROVED"));
  succeeded(await ship(w));
  assertEquals([await pushed(w, "api", "side"), await w.git("api", "branch", "--show-current")], [[
    "limits",
  ], "main"]);
});

function second(w, script) {
  w.configure({ review: { second: ["sh", "-c", `cat > ../asked.txt; ${script}`] } });
}

Deno.test("a second reviewer gets the final review's prompt, and its failure is no approval", async () => {
  using w = await hosted(["api"]);
  await finished(w, ["api"]);
  second(w, "echo APPROVED; echo 'out of credit' >&2; exit 3");
  succeeded(await ship(w, "--dry-run"));
  assert(!w.exists("../asked.txt"));
  failed(await ship(w), 1, "out of credit");
  second(w, "echo 'Hard to say.'");
  failed(await ship(w), 1, "no clear verdict");
  w.configure({ review: { second: ["no-such-program"] } });
  failed(await ship(w), 1, "not on PATH");
  assertEquals([await w.git("api", "branch"), await w.states(w.p)], ["* main", [
    "done",
    "approved",
  ]]);

  second(w, "echo APPROVED");
  assertMatch(
    succeeded(await ship(w, "--json")).json.repos[0].body,
    /Second opinion: approved \(sh\)/,
  );
  assertMatch(w.read("../asked.txt"), /This is the final review[^]*\+line 10 for limits/);
  second(w, "exit 1");
  succeeded(await ship(w));
});

Deno.test("a second reviewer's rejection adds a step, has a cap, and can be overruled", async () => {
  using w = await hosted(["api"]);
  await finished(w, ["api"]);
  second(w, "printf 'CHANGES REQUESTED\\n\\nIt races.\\n'");
  failed(await ship(w), 2, "the second reviewer asks for changes");
  const findings = `${w.p.folder}/step-02-final-review.md`;
  assertStringIncludes(w.read(findings), "It races.");
  await play(w.s, execute(findings, write(w.path("api/lock.js"), "lock\n")), review(findings));
  failed(await ship(w), 2, "no approving final review");
  await play(w.s, review(w.p.master, "APPROVED"));
  failed(await ship(w), 2, "the final review has used its 2 rounds");
  succeeded(await w.cli(["plan:override", "approve", "--reason", "It cannot race."]));
  assertMatch(
    succeeded(await ship(w, "--json")).json.repos[0].body,
    /\| 2\. final review \|[^]*Second opinion: changes requested, and overruled[^]*It cannot race/,
  );
});

Deno.test("the person can overrule a second reviewer's first rejection", async () => {
  using w = await hosted(["api"]);
  await finished(w, ["api"]);
  second(w, "echo 'CHANGES REQUESTED'");
  failed(await ship(w), 2, "/vaultgate-override approve");
  succeeded(await w.cli(["plan:override", "approve", "--reason", "It is wrong."]));
  succeeded(await ship(w));
  assertEquals(await pushed(w, "api"), ["limits"]);
});

Deno.test("a quick plan's one approval is its final review, and its reviewer sees the request", async () => {
  using w = await hosted(["api"]);
  w.s = await w.session();
  await w.s.prompt("Fix the typo on line 3.");
  await play(
    w.s,
    bash("sed -i 's/^line 3$/line three/' api/shared.js"),
    bash("vaultgate plan:quick 'Fix a typo'"),
  );
  const step = `${w.vault}/quick/plans/fix-a-typo/step-01-fix-a-typo.md`;
  assertStringIncludes(await promptOfReview(w, step), "Fix the typo on line 3.");
  await play(w.s, bash("vaultgate plan:close --summary Done"));
  succeeded(await ship(w));
  assertEquals(await pushed(w, "api", "quick/fix-a-typo"), ["Fix a typo"]);
});
