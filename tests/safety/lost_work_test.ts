// Uncommitted work that an agent destroys is named, and `restore` brings it back.
import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { describeLostWork, keepLostFiles, listRescues } from "../../lib/evidence/safety/rescues.ts";
import { workTreeAt } from "../../lib/git/work_tree.ts";
import { bash, write } from "../../lib/install/simulation/script.ts";
import { firstPacket, LONG, planned } from "../support/coverage.ts";
import { closeIt, hosted } from "../support/shipping.ts";
import {
  execute,
  failed,
  launch,
  play,
  refused,
  review,
  type Scratch,
  succeeded,
  type Underway,
} from "../support/workspace.ts";

/** A repo with an edit, an untracked script, and a file that is staged in another version. */
async function withPersonsWork(): Promise<Underway> {
  const w = await hosted(["api"]) as Underway;
  w.write("api/index.js", "staged\n");
  await w.git("api", "add", "index.js");
  w.write("api/index.js", "unstaged\n");
  w.write("api/shared.js", `mine\n${LONG}`);
  Deno.chmodSync(w.write("api/my notes/run.sh", "echo mine\n"), 0o755);
  w.s = await w.session();
  return w;
}

function readCheckout(w: Scratch): Promise<string[]> {
  return Promise.all([
    w.git("api", "diff"),
    w.git("api", "diff", "--cached"),
    w.read("api/my notes/run.sh"),
    String(Deno.statSync(w.path("api/my notes/run.sh")).mode),
  ]);
}

/** Runs each `restore` command that the person was shown. */
async function restoreAll(w: Underway): Promise<void> {
  const ids = new Set(w.s.transcript.notices.join().match(/(?<=`vaultgate restore )\w+/g));
  assert(ids.size, w.s.transcript.notices.join("\n"));
  for (const id of ids) succeeded(await w.cli(["restore", id]));
}

const DESTROYERS = {
  "git reset and git clean": bash("cd api && git reset -q --hard && git clean -fdq"),
  "rm, git add and a redirection": bash(
    "cd api && rm -r my* && git add index.js && echo 1 > index.js && git show HEAD:shared.js > shared.js",
  ),
  "a script": bash("sh ../wipe.sh"),
};

for (const [name, move] of Object.entries(DESTROYERS)) {
  Deno.test(`what an executor destroys with ${name} comes back, after the plan closes and git gc`, async () => {
    using w = await withPersonsWork();
    w.write("../wipe.sh", "cd api; git reset -q --hard; git clean -fdq");
    const before = await readCheckout(w);
    await planned(w, ["one:api"]);
    await firstPacket(w, move);
    await closeIt(w);
    await w.git("api", "gc", "-q", "--prune=now");
    const { notice = "" } = await w.s.fire("Stop");
    for (const path of ["index.js", "shared.js", "my notes/run.sh"]) {
      assertStringIncludes(notice, path);
    }
    assertEquals((await w.s.fire("Stop")).notice, undefined);
    assertEquals(describeLostWork(w.open(), w.s.session).length, 1);
    await restoreAll(w);
    assertEquals(await readCheckout(w), before);
  });
}

Deno.test("what the main thread discards with no plan comes back, and so does what restoring replaces", async () => {
  using w = await withPersonsWork();
  await play(w.s, bash("git -C api checkout -q ."));
  assertStringIncludes((await w.s.fire("Stop")).notice ?? "", "vaultgate restore");
  w.write("api/shared.js", "newer\n");
  await restoreAll(w);
  assertEquals([w.read("api/index.js"), w.read("api/shared.js")], ["unstaged\n", `mine\n${LONG}`]);
  const { kept } = succeeded(await w.cli(["restore", "--json"])).json;
  succeeded(await w.cli(["restore", kept[1].id]));
  assertEquals(w.read("api/shared.js"), "newer\n");
  failed(await w.cli(["restore", "nothing"]), 1, "Cannot find the kept work");
});

Deno.test("what the person writes during a plan comes back, whichever agent removes it", async () => {
  using w = await hosted(["api"]) as Underway;
  await planned(w, ["one:api"]);
  const [step] = w.p.steps;
  await play(w.s, review(w.p.master));
  const agent = await launch(w.s, "executor", step);
  w.write("api/early.txt", "early\n");
  await w.s.call(bash("git -C api clean -fq"), agent);
  w.write("api/notes.txt", "notes\n");
  w.write("api/todo.txt", "todo\n");
  await w.s.run([write(w.path("api/a.js"), "a\n"), "Done."], agent);
  await play(
    w.s,
    review(step, bash("rm api/todo.txt"), "CHANGES REQUESTED\nRemove notes.txt."),
    execute(step, bash("rm api/notes.txt")),
  );
  await restoreAll(w);
  assertEquals(["early", "notes", "todo"].map((name) => w.read(`api/${name}.txt`)), [
    "early\n",
    "notes\n",
    "todo\n",
  ]);
});

Deno.test("an uncommitted file that a reviewer overwrites comes back", async () => {
  using w = await hosted(["api"]) as Underway;
  w.write("api/notes.txt", "mine\n");
  await planned(w, ["one:api"]);
  const [step] = w.p.steps;
  await play(w.s, review(w.p.master), execute(step, write(w.path("api/a.js"), "a\n")));
  await play(w.s, review(step, bash("sed -i s/mine/lost/ api/notes.txt"), "APPROVED"));
  await restoreAll(w);
  assertEquals(w.read("api/notes.txt"), "mine\n");
});

Deno.test("the person's lines are missed also when a later step overwrites them", async () => {
  using w = await withPersonsWork();
  await planned(w, ["one:api", "two:api"]);
  await firstPacket(w, bash("echo one >> api/shared.js"));
  assertEquals(listRescues(w.open()), []);
  await play(w.s, execute(w.p.steps[1], write(w.path("api/shared.js"), `${LONG}one\ntwo\n`)));
  await restoreAll(w);
  assertEquals(w.read("api/shared.js"), `mine\n${LONG}one\n`);
});

Deno.test("ordinary work loses nothing, and names nothing", async () => {
  using w = await withPersonsWork();
  await planned(w, ["one:api", "two:api"]);
  const [one, two] = w.p.steps;
  await play(
    w.s,
    review(w.p.master),
    execute(one, write(w.path("api/draft.js"), "draft\n"), bash("echo 1 > api/a.js")),
    review(one, "CHANGES REQUESTED\nNo draft."),
    execute(one, bash("cd api; rm draft.js; echo 2 > a.js; echo x > tmp"), bash("rm api/tmp")),
    review(one),
    execute(
      two,
      bash("cd api; sed -i 's/line 9/nine/' shared.js; echo 3 > a.js; mv 'my notes' notes"),
      bash("cd api; git stash -q; git checkout -q main"),
      bash("cd api; git stash pop -q --index; git commit -qm Staged; git reset -q"),
    ),
    review(two),
  );
  assertEquals(listRescues(w.open()), []);
});

Deno.test("a large file is not cleaned away, is named if it is removed, and a rescue goes after 30 days", async () => {
  using w = await hosted(["api"]) as Underway;
  w.write("api/dump.sql", new Uint8Array(5_000_000));
  w.s = await w.session();
  refused(await w.s.call(bash("git -C api clean -fq")), "over 4 MiB, so no copy is kept");
  assertEquals(w.exists("api/dump.sql"), true);
  await play(w.s, bash("rm api/dump.sql"));
  assertStringIncludes(w.s.transcript.asked.join(), "over 4 MiB, so no copy is kept");
  assertStringIncludes(w.s.transcript.notices.join(), "There is no copy of dump.sql");
  const entry = `100644 ${await w.git("api", "rev-parse", "HEAD:index.js")}`;
  for (const [days, kept] of [[29, 2], [31, 2]]) {
    const opened = w.open();
    opened.env.now = () => new Date(Date.now() + days * 86_400_000);
    await keepLostFiles(opened, workTreeAt(w.path("api"))!, "Later", [{ path: "a", entry }]);
    assertEquals(listRescues(opened).length, kept);
  }
});
