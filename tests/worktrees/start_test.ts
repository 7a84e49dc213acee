import { assert, assertEquals, assertMatch } from "@std/assert";
import { bash, write } from "../../lib/install/simulation/script.ts";
import { bareOf, hosted } from "../support/shipping.ts";
import {
  execute,
  failed,
  play,
  promptOfReview,
  refused,
  review,
  succeeded,
} from "../support/workspace.ts";
import { inWorktree, runWithoutAgents } from "../support/worktrees.ts";

const plan = async (w, cwd) =>
  succeeded(await w.cli(["plan:new", "shop/limits", "--step", "a:api:it works"], { cwd }));

async function commit(w, folder, subject) {
  w.write(`${folder}/${subject}.js`, "x\n");
  await w.commit(folder, subject);
}

async function onBranch(w, name, { push = false } = {}) {
  await w.git("api", "switch", "-qc", name);
  await commit(w, "api", "Branch");
  if (push) await w.git("api", "push", "-q", "origin", name);
}

/** The subject of the commit that the worktree is at, and the branch that it is to be merged into. */
async function startOf(w) {
  const folder = inWorktree(w, "api");
  const base = await w.git(folder, "config", "branch.shop/limits.gh-merge-base");
  return [await w.git(folder, "log", "-1", "--format=%s"), base];
}

const STARTS = {
  "the remote's trunk, freshly fetched": [["Theirs", "main"], async (w) => {
    await w.git(".", "clone", "-q", bareOf(w, "api"), "../colleague");
    await commit(w, "../colleague", "Theirs");
    await w.git("../colleague", "push", "-q");
    await commit(w, "api", "Mine");
  }],
  "the remote's branch that was checked out when it was made": [
    ["Branch", "release"],
    (w) => onBranch(w, "release", { push: true }),
  ],
  "the trunk, if that branch is only local": [["Change", "main"], (w) => onBranch(w, "wip")],
  "the trunk, if that branch is another plan's": [["Change", "main"], async (w) => {
    succeeded(await w.cli(["plan:new", "shop/other", "--step", "a:api:it works"]));
    await onBranch(w, "shop/other", { push: true });
  }],
  "the local trunk, with no remote": [["Mine", "main"], async (w) => {
    await w.git("api", "remote", "remove", "origin");
    await commit(w, "api", "Mine");
    await onBranch(w, "wip");
  }],
  "what was last fetched, if the remote does not answer": [
    ["Change", "main"],
    (w) => w.git("api", "remote", "set-url", "origin", `${w.base}/gone.git`),
  ],
};

for (const [name, [expected, arrange]] of Object.entries(STARTS)) {
  Deno.test(`a plan starts from ${name}`, async () => {
    using w = await hosted(["api"]);
    await arrange(w);
    await plan(w);
    await w.git("api", "switch", "-q", "--detach");
    assertEquals((await runWithoutAgents(w, ["shop/limits"])).json.stopped, "time");
    assertEquals(await startOf(w), expected);
    assert(!w.exists("api/.git/FETCH_HEAD"));
  });
}

Deno.test("the start can be chosen anew until an executor has run", async () => {
  using w = await hosted(["api"]);
  await commit(w, "api", "Mine");
  w.write("api/notes.txt", "private\n");
  await plan(w);
  const { warnings } = (await runWithoutAgents(w, ["--dry-run"])).json;
  assertMatch(
    warnings.join(),
    /will not see these commits: \w+ Mine\..*uncommitted files: notes\.txt/,
  );
  assertEquals([await w.git("api", "branch"), w.exists(inWorktree(w))], ["* main", false]);

  await runWithoutAgents(w);
  assertEquals(await startOf(w), ["Change", "main"]);
  failed(await runWithoutAgents(w, ["--base", "nothing"]), 2, "no branch or commit has that name");
  failed(await runWithoutAgents(w, ["--here"]), 2, "api has uncommitted files: notes.txt");
  Deno.removeSync(w.path("api/notes.txt"));
  await runWithoutAgents(w, ["--here"]);
  assertEquals([await w.git("api", "branch"), w.exists(inWorktree(w, "api"))], ["* main", false]);
  await runWithoutAgents(w, ["--base", "HEAD"]);
  await runWithoutAgents(w);
  assertEquals(await startOf(w), ["Mine", "main"]);

  const folder = `${w.vault}/shop/plans/limits`;
  const work = execute(`${folder}/step-01-a.md`, write(inWorktree(w, "api/a.js"), "a\n"));
  await play(await w.session(), review(`${folder}/00-master-plan.md`), work);
  for (const flags of [["--here"], ["--base", "origin/main"]]) {
    failed(await runWithoutAgents(w, flags), 2, "its work has begun, and carries on where it is");
  }
});

Deno.test("a plan that a session began carries on in the person's checkout", async () => {
  using w = await hosted(["api"]);
  const { master, steps: [step] } = w.plan({ a: "api", b: "api" });
  const work = execute(step, write(w.path("api/a.js"), "a\n"));
  await play(await w.session(), review(master), work, review(step));
  assertMatch(
    (await runWithoutAgents(w)).stderr,
    /was begun in your checkout, and carries on there/,
  );
  assertEquals(
    await w.git("api", "show", "--format=%D", "--name-only"),
    "HEAD -> shop/limits\n\na.js",
  );
});

Deno.test("a run from a linked worktree starts from its branch, and changes neither checkout", async () => {
  using w = await hosted(["api"]);
  await w.git("api", "worktree", "add", "-q", "-b", "release", "../api-release");
  await commit(w, "api-release", "Release");
  await w.git("api-release", "push", "-q", "origin", "release");
  await plan(w, "api-release");
  failed(
    await runWithoutAgents(w, ["--here"], { cwd: "api-release" }),
    2,
    "it is a linked worktree",
  );
  await runWithoutAgents(w, [], { cwd: "api-release" });
  assertEquals(await startOf(w), ["Release", "release"]);
  const branches = ["api", "api-release"].map((each) => w.git(each, "branch", "--show-current"));
  assertEquals(await Promise.all(branches), ["main", "release"]);
});

Deno.test("a branch of the plan's name that has the person's commits is not taken over", async () => {
  using w = await hosted(["api"]);
  await onBranch(w, "shop/limits");
  await w.git("api", "switch", "-q", "main");
  await plan(w);
  failed(
    await runWithoutAgents(w),
    2,
    "it exists. Rename it, or build on it with --base shop/limits",
  );
  await runWithoutAgents(w, ["--base", "shop/limits"]);
  assertEquals(await startOf(w), ["Branch", "main"]);
});

Deno.test("a worktree that somebody else makes while an executor runs is no part of the plan", async () => {
  using w = await hosted(["api"]);
  const { master, steps: [step] } = w.plan({ a: "api" });
  const meanwhile = async () => {
    await w.git("api", "worktree", "add", "-q", "-b", "mine", "../mine");
    w.write("mine/private.js", "private\n");
    return bash("echo work > api/a.js");
  };
  w.s = await w.session();
  await play(w.s, review(master), execute(step, meanwhile));
  const prompt = await promptOfReview(w, step);
  assertEquals([prompt.includes("+work"), prompt.includes("private")], [true, false]);
  succeeded(await w.cli(["plan:check"], { cwd: "mine" }));
});

Deno.test("choosing anew never deletes a branch that alone has the person's commits", async () => {
  using w = await hosted(["api"]);
  await onBranch(w, "shop/limits");
  await w.git("api", "switch", "-q", "main");
  await plan(w);
  await runWithoutAgents(w, ["--base", "shop/limits"]);
  failed(await runWithoutAgents(w, ["--base", "origin/main"]), 2, "it exists");
  await runWithoutAgents(w, ["--here"]);
  assertEquals(await w.git("api", "log", "-1", "--format=%s", "shop/limits"), "Branch");
});

Deno.test("a repo that a revision adds is not worked on until it has a worktree", async () => {
  using w = await hosted();
  await plan(w);
  await runWithoutAgents(w);
  const folder = `${w.vault}/shop/plans/limits`;
  const [master, first, second] = ["00-master-plan", "step-01-a", "step-02-b"].map((name) =>
    `${folder}/${name}.md`
  );
  const session = await w.session();
  await play(
    session,
    review(master),
    execute(first, write(inWorktree(w, "api/a.js"), "a\n")),
    review(first),
  );
  await play(
    session,
    bash("vaultgate plan:revise --reason More --step 'a:api:it works' --step 'b:web:it works'"),
    review(master),
  );
  refused(await session.call(execute(second)), "has none of web yet");
  await runWithoutAgents(w);
  await play(session, execute(second, write(inWorktree(w, "web/b.js"), "b\n")));
  assertEquals(await w.git("web", "status", "-sb"), "## main");
});
