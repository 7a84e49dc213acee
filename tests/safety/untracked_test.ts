// A file that the person left untracked ships only if they add it, and no agent is told to remove it.
import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { bash, dispatch, write } from "../../lib/install/simulation/script.ts";
import { changePlan } from "../../lib/workflow/recording/change_plan.ts";
import { firstPacket, planned } from "../support/coverage.ts";
import { closeIt, hosted, ship } from "../support/shipping.ts";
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

async function besideOldFiles(): Promise<Underway> {
  const w = await hosted(["api"]) as Underway;
  w.write("api/.env", "HOST=private\n");
  w.write("api/dump.sql", "customers\n");
  w.s = await w.session();
  return w;
}

async function shippedFiles(w: Underway): Promise<string[]> {
  return succeeded(await ship(w, "--json")).json.repos[0].files;
}

function quickStep(w: Underway): string {
  return `${w.vault}/quick/plans/fix/step-01-fix.md`;
}

Deno.test("plan:quick neither reviews nor pushes what was untracked before the session", async () => {
  using w = await besideOldFiles();
  refused(await w.s.call(bash("vaultgate plan:quick Fix")), "api:.env, api:dump.sql");
  await play(w.s, bash("echo fix > api/new.js"), write(w.path("api/.env"), "HOST=private\nA=1\n"));
  await w.s.fire("SessionStart", { source: "compact" });
  const { result } = await w.s.call(bash("vaultgate plan:quick Fix"));
  assertStringIncludes(result, "runs `git add` first: api:.env, api:dump.sql");
  await play(w.s, write(w.path("api/.env"), "HOST=private\nA=2\n"), bash("git -C api add new.js"));
  assert(!(await promptOfReview(w, quickStep(w))).includes("customers"));
  assertEquals(await shippedFiles(w), ["new.js"]);
  assertEquals(await w.git("api", "status", "--short"), "?? .env\n?? dump.sql");
});

Deno.test("plan:quick takes an old file that the person adds, and not one that an agent adds", async () => {
  using w = await besideOldFiles();
  await w.git("api", "add", "dump.sql");
  await play(w.s, bash("cd api && echo fix > new.js && git add -A"));
  refused(await w.s.call(bash("vaultgate plan:quick Fix")), "an agent staged .env, which");
  await play(w.s, bash("git -C api restore --staged .env; vaultgate plan:quick Fix"));
  await play(w.s, review(quickStep(w)));
  assertEquals(await shippedFiles(w), ["dump.sql", "new.js"]);
});

Deno.test("with no session on record, plan:quick takes no untracked file", async () => {
  using w = await hosted(["api"]);
  w.write("api/new.js", "new\n");
  failed(await w.cli(["plan:quick", "Fix"]), 2, "runs `git add` first: api:new.js");
  await w.git("api", "add", "new.js");
  succeeded(await w.cli(["plan:quick", "Fix"]));
});

Deno.test("a plan that edits the person's untracked file ships it only once they add it", async () => {
  using w = await besideOldFiles();
  await play(w.s, write(w.path("api/dump.sql"), "customers\nmore\n"));
  await planned(w, ["one:api"]);
  await firstPacket(
    w,
    bash("cd api; echo A=1 >> .env; echo again >> dump.sql; echo a > a.js"),
    bash("git -C api add ."),
  );
  const added = w.s.transcript.calls.findLast(({ who }) => who === "executor")!;
  refused(added, "Cannot add .env, dump.sql");
  await closeIt(w);
  assertStringIncludes(succeeded(await ship(w, "--dry-run")).stderr, "plan: .env, dump.sql.");
  assertEquals(await shippedFiles(w), ["a.js"]);

  await w.git("api", "add", "dump.sql");
  failed(await ship(w), 2, "api:dump.sql");
  assertStringIncludes(await promptOfReview(w, w.p.master, "APPROVED"), "+customers");
  assertEquals(await shippedFiles(w), ["a.js", "dump.sql"]);
});

Deno.test("the reviewer and the next executor are told which files may be the person's", async () => {
  using w = await besideOldFiles();
  await planned(w, ["one:api"]);
  const [step] = w.p.steps;
  await play(w.s, review(w.p.master));
  const agent = await launch(w.s, "executor", step);
  w.write("api/notes.txt", "notes\n");
  const report = "- Files: built.js\n- Deviations: notes.txt is not mine.";
  await w.s.run([write(w.path("api/a.js"), "a\n"), bash("echo b > api/built.js"), report], agent);
  const packet = await promptOfReview(w, step, "CHANGES REQUESTED\nRemove notes.txt.");
  assertMatch(packet, /may be the user's own: api:notes\.txt\. Never ask/);
  await play(w.s, execute(step));
  assertMatch(
    w.s.transcript.told.findLast(({ text }) => text.includes("Your step:"))!.text,
    /uncommitted work: api:\.env, api:dump\.sql, api:notes\.txt\. Never remove/,
  );
});

Deno.test("a plan in worktrees of its own holds neither the session nor plan:quick", async () => {
  using w = await hosted(["api"]) as Underway;
  await planned(w, ["one:api"]);
  const edit = write(w.path("api/a.js"), "a\n");
  refused(await w.s.call(edit), "only its running executor");
  const worktrees = { top: "limits", repos: {} };
  await changePlan(
    w.open(),
    w.p.id,
    () => ({ events: [{ kind: "checkout", worktrees, trees: {} }] }),
  );
  await play(
    w.s,
    edit,
    dispatch("executor", "Tidy up.", "Done."),
    bash("vaultgate plan:quick Fix"),
  );
});
