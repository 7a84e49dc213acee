import { assertEquals, assertStringIncludes } from "@std/assert";
import { branchOf } from "../../lib/knowledge/tasks/branch.ts";
import { pairCommits } from "../../lib/knowledge/tasks/pairing.ts";
import { failed, Scratch, succeeded, workspace } from "../support/workspace.ts";

const commit = (w, repo, subject) => w.git(repo, "commit", "-q", "--allow-empty", "-m", subject);

Deno.test("tasks pair with commits by their telling words, or a ticket", () => {
  const commits = [
    ["Limit the checkout rates", ""],
    ["Add a favicon", ""],
    ["Tidy up", "Closes SHOP-12."],
    ["Rework errors", "Failed webhooks are now retried."],
  ].map(([subject, body]) => ({ subject, body }));
  const wanted = {
    "Add rate limiting to checkout": ["Limit the checkout rates"],
    "Add a dark theme": [],
    "SHOP-12: whatever the customer meant by that": ["Tidy up"],
    "Retry failed webhooks": ["Rework errors"],
    'NEAR("a" OR *': [],
    "😀": [],
  };
  assertEquals(
    pairCommits(Object.keys(wanted), commits).map((own) => own.map(({ subject }) => subject)),
    Object.values(wanted),
  );
});

Deno.test("the base is found whatever it is called", async () => {
  using w = new Scratch();
  const git = (...args) => w.git("a", ...args);
  const found = async (repo = "a") => {
    const { base, commits } = await branchOf({ cwd: w.path(repo), env: w.environment() });
    return [base, ...commits.map(({ subject }) => subject)];
  };
  await w.repo("a");
  assertEquals(await found(), [undefined, "Start"]);
  await git("branch", "-m", "stable");
  await git("branch", "ancient");
  await commit(w, "a", "base");
  await git("checkout", "-qb", "feature");
  assertEquals(await found(), ["stable"]);
  await commit(w, "a", "one");
  await git("branch", "backup");
  await commit(w, "a", "two");
  assertEquals(await found(), ["stable", "two", "one"]);

  await git("branch", "-m", "backup", "main");
  await git("checkout", "-qb", "stacked");
  await commit(w, "a", "three");
  assertEquals(await found(), ["feature", "three"]);
  await git("branch", "-D", "main", "feature");
  await git("branch", "copy");
  await git("reflog", "expire", "--expire=now", "--all");
  assertEquals(await found(), ["stable", "three", "two", "one"]);

  await git("checkout", "-q", "stable");
  await w.git(".", "clone", "-q", "a", "b");
  await commit(w, "b", "unpushed");
  assertEquals(await found("b"), ["origin/stable", "unpushed"]);
  await w.git("b", "checkout", "-q", "stacked");
  assertEquals(await found("b"), ["stable", "three", "two", "one"]);
  await w.git("b", "checkout", "-q", "--detach");
  assertEquals(await found("b"), ["stable", "three", "two", "one"]);
});

Deno.test("task:match pairs each repo's list with its own branch, and changes nothing", async () => {
  using w = await workspace({ repos: ["api", "web"] });
  await commit(w, "api", "Write the changelog");
  for (const repo of ["api", "web"]) await w.git(repo, "checkout", "-qb", "work");
  await commit(w, "api", "Limit checkout calls");
  assertStringIncludes(
    succeeded(await w.cli(["task:match"])).stdout,
    "1 commit since main, merge base",
  );
  assertEquals((await w.cli(["task:match", "--json"])).json.lists, []);
  for (const name of ["api", "web", "work"]) {
    w.write(`vault/projects/${name}/tasks.md`, "## Next\n- Limit checkout\n- Changelog\n");
  }
  const before = w.tree("vault");
  const matches = async (args, cwd) =>
    succeeded(await w.cli(["task:match", "--json", ...args], { cwd })).json.matches.map((
      { project, text },
    ) => `${project}: ${text}`);
  assertEquals(await matches([], "."), ["api: Limit checkout", "work: Limit checkout"]);
  assertEquals(await matches([], "web"), []);
  assertEquals(await matches(["--repo", "api", "--project", "api", "--base", "main~1"]), [
    "api: Limit checkout",
    "api: Changelog",
  ]);
  failed(await w.cli(["task:match", "--base=--all"]), 2, "no branch or commit has that name");
  assertEquals(w.tree("vault"), before);
});
