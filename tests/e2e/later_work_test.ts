// A plan's worktrees over several steps, and when they are made again after it was closed.
import { assert, assertEquals, assertNotMatch, assertStringIncludes } from "@std/assert";
import { dispatch, write } from "../../lib/install/simulation/script.ts";
import { bareOf, BRANCH, hook, hosted, pushed, ship } from "../support/shipping.ts";
import { execute, failed, review, succeeded } from "../support/workspace.ts";
import { made, rewrite, unattended } from "./runner.ts";

const final = ({ master }) => review(master, "APPROVED");

/** A repo whose ignored `local.json` is copied into each worktree. */
async function withIncludedFile() {
  const w = await hosted(["api"]);
  w.write("api/.gitignore", "local.json\n");
  w.write("api/.worktreeinclude", "local.json\n");
  await w.commit("api");
  await w.git("api", "push", "-q", "origin", "main");
  w.write("api/local.json", '{"customer":"private"}\n');
  return w;
}

/** The person changes the plan's branch in their own checkout, and goes back to the trunk. */
async function changeBranch(w, change) {
  await w.git("api", "switch", "-q", BRANCH);
  change();
  await w.commit("api");
  await w.git("api", "switch", "-q", "main");
}

Deno.test("an included file is not pushed when a later step stops ignoring it", async () => {
  using w = await withIncludedFile();
  w.configure({ checks: { api: "true" } });
  const { master, steps: [a, b] } = await made(w, ["a:api", "b:api"]);
  const result = await unattended(w, [
    review(master),
    execute(a, write(w.path("api/a.js"), "a\n")),
    review(a),
    execute(b, ...rewrite(w, "api/.gitignore", "node_modules\n")),
    review(b),
    dispatch("executor", b, "BLOCKED: the user must decide."),
  ], ["--ship"]);
  assertEquals([result.code, await pushed(w, "api")], [2, []]);
  assertStringIncludes(result.heard("executor"), "had kept out of git: api:local.json");
});

Deno.test("steps side by side are merged when their worktrees hold an included file", async () => {
  using w = await withIncludedFile();
  const plan = await made(w, ["a:api", "b:api"], ["--after", "b="]);
  const work = plan.steps.flatMap((step, at) => [
    execute(step, write(w.path(`api/${at}.js`), "x\n")),
    review(step),
  ]);
  const { json } = succeeded(await unattended(w, [review(plan.master), ...work, final(plan)]));
  assertEquals(json.stopped, null);
  assertEquals(await w.git("api", "diff", "--name-only", "main", BRANCH), "0.js\n1.js");
});

Deno.test("a file that the person takes off a closed plan's branch gets a review, and the rest ships", async () => {
  using w = await hosted(["api"]);
  const plan = await made(w, ["a:api"]);
  const [step] = plan.steps;
  const files = ["a.js", "NOTES.md"].map((name) => write(w.path(`api/${name}`), "x\n"));
  succeeded(await unattended(w, [review(plan.master), execute(step, ...files), review(step)]));
  await changeBranch(w, () => Deno.removeSync(w.path("api/NOTES.md")));
  failed(await ship(w, plan.id), 2, "approved changes were undone: api:NOTES.md");
  succeeded(await unattended(w, [final(plan)], [plan.id, "--ship"]));
  assertEquals(await w.git(bareOf(w, "api"), "diff", "--name-only", "main", BRANCH), "a.js");
});

Deno.test("work that was taken back, or committed twice, is not called lost", async () => {
  using w = await hosted(["api", "web", "worker"]);
  hook(w, "web", "pre-commit", "! grep -q bad index.js");
  const plan = await made(w, ["a:api,web,worker"]);
  const [step] = plan.steps;
  const edit = (repos, text) => repos.flatMap((repo) => rewrite(w, `${repo}/index.js`, text));
  w.configure({ caps: { step: 3 } });
  succeeded(
    await unattended(w, [
      review(plan.master),
      execute(step, ...edit(["api", "web", "worker"], "bad\n")),
      review(step, "CHANGES REQUESTED\n1. Leave the worker alone."),
      execute(step, ...edit(["worker"], "// empty\n")),
      review(step),
      execute(step, ...edit(["api", "web"], "good\n")),
      review(step),
      final(plan),
    ]),
  );
  await changeBranch(w, () => w.write("api/mine.js", "mine\n"));
  const { json } = succeeded(await unattended(w, [final(plan)], [plan.id, "--ship"]));
  assertNotMatch(json.warnings.join(), /was lost/);
});

Deno.test("a closed plan whose work breaks the set-up goes to an executor", async () => {
  using w = await hosted(["api"]);
  w.configure({
    checks: { api: "true" },
    setup: { api: "test ! -f needs.txt || test -f lock.txt" },
  });
  const plan = await made(w, ["a:api"]);
  const [step] = plan.steps;
  const add = (note, name) => [execute(note, write(w.path(`api/${name}`), "x\n")), review(note)];
  succeeded(await unattended(w, [review(plan.master), ...add(step, "needs.txt")]));
  failed(await ship(w, plan.id), 2, "hands that to an executor");
  const fix = add(`${plan.folder}/step-02-final-review.md`, "lock.txt");
  succeeded(await unattended(w, [...fix, final(plan)], [plan.id, "--ship"]));
  assert(await w.git(bareOf(w, "api"), "show", `${BRANCH}:lock.txt`));
});
