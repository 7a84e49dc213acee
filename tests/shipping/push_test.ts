// The checks that every push passes: whose branch it is, and what its commits would publish.
import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { bash, write } from "../../lib/install/simulation/script.ts";
import { firstPacket, lastReview, planned } from "../support/coverage.ts";
import {
  bareOf,
  BRANCH,
  closeIt,
  finished,
  hosted,
  pushed,
  ship,
  TOKEN,
  whole,
  worked,
} from "../support/shipping.ts";
import {
  allowed,
  execute,
  failed,
  play,
  promptOfReview,
  refused,
  review,
  succeeded,
} from "../support/workspace.ts";

const guard = (w, command) =>
  w.s.fire("PreToolUse", { tool_name: "Bash", tool_input: { command: `cd api && ${command}` } });
const accept = (w) => w.cli(["plan:override", "accept", BRANCH, "--reason", "It is revoked."]);
const remoteTip = (w, branch) => w.git(bareOf(w, "api"), "rev-parse", branch);

/** Has a teammate push a branch with a commit of theirs, and gives that commit. */
async function pushTeammatesBranch(w, branch) {
  await w.git(".", "clone", "-q", bareOf(w, "api"), "../theirs");
  w.write("../theirs/theirs.js", "their line\n");
  await w.git("../theirs", "add", "-A");
  await w.git("../theirs", "commit", "-qm", "Theirs", "--author=teammate <mate@example.invalid>");
  await w.git("../theirs", "push", "-q", "origin", `HEAD:refs/heads/${branch}`);
  await w.git("api", "fetch", "-q");
  await w.git("api", "switch", "-q", branch);
  return remoteTip(w, branch);
}

Deno.test("a teammate's branch is the base of the plan's own, and no agent moves it", async () => {
  using w = await hosted(["api"]);
  const tip = await pushTeammatesBranch(w, "production");
  await worked(w, ["api"]);
  assert(!(await promptOfReview(w, w.p.master, "APPROVED")).includes("their line"));
  const [{ branch, base }] = succeeded(await ship(w, "--json")).json.repos;
  assertEquals([branch, base, await remoteTip(w, "production")], [BRANCH, "production", tip]);

  for (
    const rest of ["HEAD:production", "+HEAD:refs/heads/production", ":production", "-d production"]
  ) {
    refused(await guard(w, `git push origin ${rest}`), "it would move origin/production");
  }
  refused(await guard(w, "git push origin HEAD:main"), "it would move origin/main");
  allowed(await guard(w, "git push origin HEAD:new"));
  allowed(await guard(w, "git commit --allow-empty -m More && git push"));
});

Deno.test("a pushed branch with no pull request is a base too, even if it was never fetched", async () => {
  using w = await hosted(["api"]);
  await w.git("api", "switch", "-qc", "staging");
  w.write("api/early.js", "early\n");
  const tip = await w.commit("api");
  await w.git("api", "push", "-q", bareOf(w, "api"), "staging");
  await finished(w, ["api"]);
  const [{ branch, base, files }] = succeeded(await ship(w, "--json")).json.repos;
  assertEquals([branch, base, files], [BRANCH, "staging", ["limits.js", "shared.js"]]);
  assertEquals(await remoteTip(w, "staging"), tip);
});

Deno.test("a branch that the plan's first push made stays its own", async () => {
  using w = await hosted(["api"]);
  await w.git("api", "switch", "-qc", "mine");
  await worked(w, ["api"]);
  await w.commit("api");
  await play(w.s, bash("git -C api push -q origin mine"));
  w.write("api/limits.js", "more\n");
  await closeIt(w);
  allowed(await guard(w, "git commit -am More && git push origin mine"));
  succeeded(await ship(w));
  assertEquals(await pushed(w, "api", "mine"), ["limits", "Change"]);
});

Deno.test("a teammate's branch that has the plan's name is not moved", async () => {
  using w = await hosted(["api"]);
  const tip = await pushTeammatesBranch(w, BRANCH);
  await finished(w, ["api"]);
  failed(await ship(w), 2, `git switch -c NAME ${BRANCH}`);
  await w.git("api", "switch", "-qc", "limits", BRANCH);
  succeeded(await ship(w));
  assertEquals([await remoteTip(w, BRANCH), (await pushed(w, "api", "limits"))[0]], [
    tip,
    "limits",
  ]);
});

Deno.test("a commit that lacks an approved file is not pushed", async () => {
  using w = await hosted(["api"]);
  await finished(w, ["api"]);
  const script = "#!/bin/sh\nrm $0; git rm -q --cached limits.js\n";
  Deno.chmodSync(w.write("api/.git/hooks/pre-commit", script), 0o755);
  failed(await ship(w), 2, "lacks the approved changes to limits.js");
  assertEquals(await pushed(w, "api"), []);
  succeeded(await ship(w));
});

Deno.test("a secret withholds a step's approval until git ignores its file", async () => {
  using w = await hosted(["api"]);
  await planned(w, ["one:api"]);
  const [step] = w.p.steps;
  await firstPacket(w, bash(`cd api; echo a > a.js; echo GH=${TOKEN} > .env`));
  const { verdict, text } = lastReview(w);
  assertEquals(verdict, "changes");
  assertMatch(text, /would publish a secret: api:\.env:1 \(a token\)/);
  await play(w.s, execute(step, write(w.path("api/.gitignore"), ".env\n")), review(step));
  await closeIt(w);
  assertEquals(succeeded(await ship(w, "--json")).json.repos[0].files, [".gitignore", "a.js"]);
  assert(!JSON.stringify(w.tree("vault")).includes(TOKEN));
});

Deno.test("what the base holds, a marked line and the person's accept all pass", async () => {
  using w = await hosted(["api"]);
  w.write("api/old.js", `key("${TOKEN}");\n`);
  w.write("api/.env", "PORT=1\n");
  await w.commit("api");
  await w.git("api", "push", "-q", "origin", "main");
  await planned(w, ["one:api"]);
  await firstPacket(
    w,
    bash("cd api; mv old.js moved.js; echo more >> moved.js; echo DEBUG=1 >> .env"),
    write(w.path("api/marked.js"), `key("${TOKEN}a"); // gitleaks:allow\n`),
    write(w.path("api/new.js"), `key("${TOKEN}b");\n`),
  );
  assertStringIncludes(lastReview(w).text, "secret: api:new.js:1 (a token). ");
  assertStringIncludes(
    succeeded(await accept(w)).stdout,
    "api:new.js:1 (a token), and for nothing else",
  );
  await play(w.s, review(w.p.steps[0]));
  await closeIt(w);
  assertMatch(succeeded(await ship(w, "--json")).json.repos[0].body, /`marked.js` exempts a line/);
});

for (const cure of ["squash", "accept"]) {
  Deno.test(`a secret that only an earlier commit has stops each push, until the person's ${cure}`, async () => {
    using w = await hosted(["api"]);
    const commit = (text) => bash(`cd api; echo ${text} > a.js; git add a.js; git commit -qm Work`);
    await w.git("api", "switch", "-qc", "mine");
    await whole(w, BRANCH, "api", commit("first"), commit(TOKEN), commit("clean"));
    const stopped = await ship(w);
    failed(stopped, 2, "it would publish a secret: api:a.js:1 (a token)");
    refused(await guard(w, "git push origin mine"), "api:a.js:1 (a token)");
    assert(!(stopped.stdout + stopped.stderr).includes(TOKEN));
    assertEquals(await pushed(w, "api", "mine"), []);
    if (cure === "accept") succeeded(await accept(w));
    else await w.git("api", .../`git (reset .*?)`/.exec(stopped.stderr)[1].split(" "));
    succeeded(await ship(w, BRANCH));
    const log = await w.git(bareOf(w, "api"), "log", "-p", "mine");
    assertEquals([log.includes(TOKEN), (await w.states(w.p))[0]], [cure === "accept", "done"]);
  });
}

Deno.test("a secret in one repo's commit message keeps every repo from being pushed", async () => {
  using w = await hosted();
  await finished(w);
  await w.commit("web", `Use ${TOKEN}`);
  failed(await ship(w), 2, "in web (a token)");
  assertEquals([await pushed(w, "api"), await pushed(w, "web")], [[], []]);
});

Deno.test("a submodule's commit must be on its remote, and an edit inside one is named", async () => {
  using w = await hosted(["api"]);
  await w.repo("../library");
  await w.git(
    "api",
    "-c",
    "protocol.file.allow=always",
    "submodule",
    "add",
    "-q",
    w.path("../library"),
    "lib",
  );
  await w.commit("api");
  await w.git("api", "push", "-q", "origin", "main");
  const work = "cd api/lib; echo a > a.js; git add a.js; git commit -qm A; echo b > index.js";
  await whole(w, BRANCH, "api", bash(work));
  failed(await ship(w), 2, "it puts the submodule lib at");
  await w.git("api/lib", "push", "-q", "origin", "HEAD:refs/heads/topic");
  assertStringIncludes(succeeded(await ship(w)).stdout, "left uncommitted: api:lib/index.js");
});

Deno.test("the notes of a vault that the repo tracks are not pushed", async () => {
  using w = await hosted(["."]);
  w.write("vault/Home.md", "# Home\n");
  await w.commit(".");
  await w.git(".", "push", "-q", "origin", "main");
  await finished(w, ["."]);
  succeeded(await ship(w));
  const sent = () => w.git(bareOf(w, "."), "diff", "--name-only", `main..${BRANCH}`);
  assertEquals(await sent(), "limits.js\nshared.js");
  refused(
    await w.s.call(bash("git add -A && git commit -m Notes && git push")),
    "the vault's notes",
  );
  await w.commit(".");
  failed(await ship(w), 2, '"ship": {"notes": true}');
  assertEquals(await sent(), "limits.js\nshared.js");
});
