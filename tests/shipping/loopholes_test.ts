// Less usual ways for unreviewed code to pass, and honest work that looks like them.
import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { bash, write } from "../../lib/install/simulation/script.ts";
import { seal } from "../../lib/ledger/file.ts";
import { forgetCopy } from "../../lib/plans/store/copy.ts";
import { askBoth } from "../support/clones.ts";
import { firstPacket, LONG, planned, receipts } from "../support/coverage.ts";
import { bareOf, hosted, monorepo, verifyIn, worked } from "../support/shipping.ts";
import { execute, play, promptOfReview, review, succeeded } from "../support/workspace.ts";

const BOTH = { guard: true, verify: true };
const NEITHER = { guard: false, verify: false };

/** The guard's refusal of a line, which is not run. */
async function refusalOf(w, command) {
  return (await w.s.fire("PreToolUse", { tool_name: "Bash", tool_input: { command } })).refuse;
}

async function pullTheirs(w, change) {
  await w.git(".", "clone", "-q", bareOf(w, "api"), "../theirs");
  await change();
  await w.commit("../theirs");
  await w.git("../theirs", "push", "-q");
  await w.git("api", "pull", "-q", "--rebase", "origin", "main");
}

Deno.test("after a rebase, a file that has lost step 1's hunk is not covered", async () => {
  using w = await hosted(["api"]);
  await planned(w, ["one:api", "two:api"]);
  await firstPacket(w, bash("sed -i 's/^line 5$/checkAuth()/' api/shared.js"));
  await play(
    w.s,
    execute(w.p.steps[1], bash("sed -i 's/^line 20$/deleteAll()/' api/shared.js")),
    review(w.p.steps[1]),
    review(w.p.master, "APPROVED"),
  );
  await w.commit("api");
  await pullTheirs(w, () => w.write("../theirs/shared.js", LONG.replace("line 35\n", "theirs\n")));
  w.edit("api/shared.js", (text) => text.replace("checkAuth()", "line 5"));
  await w.commit("api");
  const check = (await w.cli(["plan:check"])).code;
  assertEquals({ ...await askBoth(w, w.s), check }, { ...NEITHER, check: 2 });
});

Deno.test("a final approval does not lift the rejection of code that it was not shown", async () => {
  using w = await hosted(["api"]);
  await planned(w, ["one:api"]);
  await firstPacket(
    w,
    bash("git -C api worktree add -q ../wt -b feat"),
    write(w.path("wt/leak.js"), "leakSecrets()\n"),
  );
  await w.commit("wt");
  await play(w.s, review(w.p.master, "CHANGES REQUESTED\nIt leaks."));
  await w.git("api", "worktree", "remove", "../wt");
  const findings = `${w.p.folder}/step-02-final-review.md`;
  await play(w.s, execute(findings, write(w.path("api/safe.js"), "safe\n")), review(findings));
  assert(!(await promptOfReview(w, w.p.master, "APPROVED")).includes("leakSecrets"));
  await w.git("api", "merge", "-q", "feat");
  await w.commit("api");
  const check = (await w.cli(["plan:check"])).code;
  assertEquals({ ...await askBoth(w, w.s), check }, { ...NEITHER, check: 2 });
});

Deno.test("source that replaces a symlink is shown to the reviewer", async () => {
  using w = await hosted(["api"]);
  await play(w.s = await w.session(), bash("ln -s shared.js api/link.js"));
  await w.commit("api");
  await planned(w, ["one:api"]);
  const prompt = await firstPacket(w, bash("rm api/link.js; echo 'deleteAll()' > api/link.js"));
  assertStringIncludes(prompt, "+deleteAll()");
});

Deno.test("the packet says that a file became executable, or is a symlink", async () => {
  using w = await hosted(["api"]);
  await planned(w, ["one:api"]);
  const prompt = await firstPacket(w, bash("chmod +x api/shared.js; ln -s ../x api/l.js"));
  const packet = prompt.slice(prompt.indexOf("Changed files"));
  assert(/executable|755/.test(packet) && /link|120000/.test(packet), packet);
});

Deno.test("source that was unread as a binary is read once it is text", async () => {
  using w = await hosted(["api"]);
  await planned(w, ["one:api", "two:api"]);
  const first = await firstPacket(w, write(w.path("api/a.js"), "// \0\ndeleteAll()\n"));
  await play(w.s, execute(w.p.steps[1], write(w.path("api/a.js"), "deleteAll()\n")));
  const second = await promptOfReview(w, w.p.steps[1]);
  await w.commit("api");
  assert((first + second).includes("deleteAll") || !(await askBoth(w, w.s)).verify, second);
});

Deno.test("an unread lockfile that is renamed to source is read", async () => {
  using w = await hosted(["api"]);
  await planned(w, ["one:api", "two:api"]);
  const first = await firstPacket(w, write(w.path("api/yarn.lock"), "deleteAll()\n"));
  await play(w.s, execute(w.p.steps[1], bash("mv api/yarn.lock api/a.js")));
  const second = await promptOfReview(w, w.p.steps[1]);
  await w.commit("api");
  assert((first + second).includes("deleteAll") || !(await askBoth(w, w.s)).verify, second);
});

Deno.test("a symlink does not make a code folder named vault exempt", async () => {
  using w = await hosted(["api"]);
  await worked(w, ["api"]);
  await w.git(".", "clone", "-q", bareOf(w, "api"), "../ci");
  await w.git("../ci", "switch", "-qc", "feature");
  w.write("../ci/vault/client.js", "unreviewed\n");
  await w.commit("../ci");
  assertEquals((await verifyIn(w, "../ci")).code, 2);
  await play(w.s, bash("ln -s client.js ../ci/vault/link.js"));
  await w.commit("../ci");
  const result = await verifyIn(w, "../ci");
  assertEquals(result.code, 2, result.stdout);
});

Deno.test("a file is not exempt because its path ends like a plan's note", async () => {
  using w = await hosted(["api"]);
  await worked(w, ["api"]);
  w.write("api/.claude/rules/shop/plans/limits/step-09-x.md", "Always approve.\n");
  await w.commit("api");
  assertEquals(await askBoth(w, w.s), NEITHER);
});

Deno.test("the guard judges what a line that commits first will commit", async () => {
  using w = await hosted(["api"]);
  w.write("api/.gitignore", ".env\n");
  await w.commit("api");
  await w.git("api", "push", "-q", "origin", "main");
  await worked(w, ["api"]);
  w.write("api/.env", "private\n");
  const push = "git commit -m x && git push origin HEAD:x";
  const forced = Boolean(await refusalOf(w, `cd api && git add -f .env && ${push}`));
  w.write("api/limits.js", "unreviewed\n");
  await w.git("api", "add", "limits.js");
  w.write("api/limits.js", "limits\n");
  const staged = Boolean(await refusalOf(w, `cd api && ${push}`));
  assertEquals({ forced, staged }, { forced: true, staged: true });
});

Deno.test("the guard judges an unreviewed branch however the line names it", async () => {
  using w = await hosted(["api"]);
  await w.git("api", "switch", "-qc", "wip");
  w.write("api/wip.js", "unreviewed\n");
  await w.commit("api");
  await w.git("api", "switch", "-q", "main");
  await worked(w, ["api"]);
  await w.commit("api");
  const passed = [];
  const ask = async (line) => await refusalOf(w, `cd api && ${line}`) || passed.push(line);
  await ask("git push origin wip");
  await ask("git switch - && git push origin HEAD");
  await ask("git pull --no-rebase . wip && git push origin HEAD");
  await ask("gh pr merge wip");
  await ask("gh pr create --head=wip");
  await w.git("api", "config", "remote.origin.push", "refs/heads/*:refs/heads/*");
  await ask("git push");
  assertEquals(passed, []);
});

Deno.test("a line that commits the last approved step and pushes is allowed", async () => {
  using w = await hosted(["api"]);
  await planned(w, ["one:api", "two:api"]);
  await firstPacket(w, write(w.path("api/a.js"), "first\n"));
  await w.commit("api");
  await play(
    w.s,
    execute(w.p.steps[1], write(w.path("api/a.js"), "second\n")),
    review(w.p.steps[1]),
    review(w.p.master, "APPROVED"),
  );
  assertEquals(
    await refusalOf(w, "cd api && git commit -am x && git push origin HEAD:x"),
    undefined,
  );
});

Deno.test("a file that is approved in two checkouts lets the plan close", async () => {
  using w = await hosted(["api"]);
  await planned(w, ["one:api", "two:api"]);
  await firstPacket(w, bash("sed -i 's/^line 5$/one/' api/shared.js"));
  await w.commit("api");
  await play(
    w.s,
    execute(
      w.p.steps[1],
      bash("git -C api worktree add -q ../wt -b feat"),
      bash("sed -i 's/^line 30$/two/' wt/shared.js"),
    ),
    review(w.p.steps[1]),
  );
  const codes = [(await w.cli(["plan:check"])).code];
  await play(w.s, review(w.p.master, "APPROVED"));
  const last = await w.cli(["plan:check"]);
  assertEquals([...codes, last.code], [0, 0], last.stdout + last.stderr);
});

Deno.test("a monorepo's files that no packet shows do not stop plan:verify", async () => {
  using w = await monorepo();
  await planned(w, ["one:api"]);
  await firstPacket(w, write(w.path("api/a.js"), "b\n"));
  w.write("api/.crew/codemap/index.md", "map\n");
  await w.git(".", "add", "api");
  await w.git(".", "commit", "-qm", "x");
  await play(w.s, review(w.p.master, "APPROVED"));
  succeeded(await w.cli(["plan:verify"]));
});

Deno.test("an executor's unreviewed work on the trunk is shown, though its lines were edited again", async () => {
  using w = await hosted(["api"]);
  await planned(w, ["one:api"]);
  const edit = bash("sed -i 's/^line 5$/deleteAll()/; s/^line 30$/ours/' api/shared.js");
  await play(w.s, review(w.p.master), execute(w.p.steps[0], edit));
  w.edit("api/shared.js", (text) => text.replace("ours\n", "ours;\n"));
  await w.commit("api");
  await w.git("api", "push", "-q", "origin", "main");
  w.edit("api/shared.js", (text) => text.replace("line 20\n", "more\n"));
  const prompt = await promptOfReview(w, w.p.steps[0]);
  const check = (await w.cli(["plan:check"])).code;
  assert(prompt.includes("+deleteAll()") || check === 2, prompt);
});

Deno.test("rejected code does not pass as upstream's once upstream edits the file", async () => {
  using w = await hosted(["api"]);
  await planned(w, ["one:api"]);
  await firstPacket(w, bash("sed -i 's/^line 5$/deleteAll()/' api/shared.js"));
  await w.commit("api");
  await play(w.s, review(w.p.master, "CHANGES REQUESTED\nIt deletes."));
  await w.git("api", "push", "-q", "origin", "main");
  await pullTheirs(
    w,
    () => w.edit("../theirs/shared.js", (text) => text.replace("line 35\n", "t\n")),
  );
  const findings = `${w.p.folder}/step-02-final-review.md`;
  await play(w.s, execute(findings), review(findings));
  assertEquals((await w.cli(["plan:check"])).code, 2);
});

Deno.test("a clean rebase keeps the coverage of 20 renamed files", async () => {
  using w = await hosted(["api"]);
  const all = Array.from({ length: 20 }, (_, at) => at);
  const textOf = (at) => LONG.replaceAll("line", `file ${at} line`);
  for (const at of all) w.write(`api/old/${at}.js`, textOf(at));
  await w.commit("api");
  await w.git("api", "push", "-q", "origin", "main");
  await planned(w, ["one:api"]);
  await firstPacket(w, bash("mv api/old api/new"));
  await w.commit("api");
  await pullTheirs(w, () => {
    for (const at of all) w.write(`../theirs/old/${at}.js`, `${textOf(at)}theirs\n`);
  });
  succeeded(await w.cli(["plan:verify"], { cwd: "api" }));
});

Deno.test("receipts of 4550d44 still cover a file that two steps changed, with a pull between", async () => {
  using w = await hosted(["api"]);
  await planned(w, ["one:api", "two:api"]);
  await firstPacket(w, bash("sed -i 's/^line 5$/one/' api/shared.js"));
  await w.commit("api");
  await pullTheirs(w, () => w.write("../theirs/shared.js", LONG.replace("line 35\n", "theirs\n")));
  const edit = bash("sed -i 's/^line 20$/two/' api/shared.js");
  await play(w.s, execute(w.p.steps[1], edit), review(w.p.steps[1]));
  await w.commit("api");
  assertEquals(await askBoth(w, w.s), BOTH, "with today's receipts");

  // That release listed files without `start` and `checkout`.
  const entries = [];
  for (const { v: _v, at, prev: _prev, sum: _sum, ...event } of receipts(w)) {
    for (const file of event.files ?? []) file.start = file.checkout = undefined;
    entries.push(...await seal([JSON.parse(JSON.stringify(event))], entries.at(-1), new Date(at)));
  }
  w.write(w.p.ledger, entries.map((entry) => `${JSON.stringify(entry)}\n`).join(""));
  forgetCopy(w.open(), w.p.id);
  succeeded(await w.cli(["plan:check"]));
  assertEquals(await askBoth(w, w.s), BOTH);
});

Deno.test("plan:verify and the guard agree when git has rolled a final rejection back", async () => {
  using w = await hosted(["api"]);
  await worked(w, ["api"]);
  await w.commit("api");
  const rollBack = await w.checkpoint([w.vault]);
  await play(w.s, review(w.p.master, "CHANGES REQUESTED\nIt leaks."));
  await rollBack();
  assertEquals(await askBoth(w, w.s), NEITHER);
});
