// Renames in Obsidian, which rewrites the links, and folders that cannot be read.
import { assert, assertEquals } from "@std/assert";
import { write } from "../../lib/install/simulation/script.ts";
import {
  close,
  execute,
  launch,
  play,
  promptOfReview,
  refused,
  review,
  run,
  succeeded,
  underway,
} from "../support/workspace.ts";

function renameNote(w, from, to) {
  Deno.renameSync(`${w.p.folder}/${from}.md`, `${w.p.folder}/${to}.md`);
  for (const [path, text] of Object.entries(w.tree(w.p.folder))) {
    if (path.endsWith(".md")) w.write(path, text.replaceAll(`[[${from}`, `[[${to}`));
  }
  return `${w.p.folder}/${to}.md`;
}

Deno.test("a step whose note is renamed keeps its approval and its rounds", async () => {
  using w = await underway({ a: "api", b: "api", c: "api" });
  w.edit(w.p.steps[1], (text) => `${text}It follows [[step-01-a]].\n`);
  await play(w.s, execute(w.p.steps[0]), review(w.p.steps[0]));
  await play(w.s, execute(w.p.steps[1]), review(w.p.steps[1], "CHANGES REQUESTED"));
  renameNote(w, "step-01-a", "step-10-First one");
  const third = renameNote(w, "step-03-c", "step-03-last");
  await play(w.s, execute(renameNote(w, "step-02-b", "step-02-middle")));
  const second = renameNote(w, "step-02-middle", "step-02-centre");
  assertEquals(await w.states(w.p), ["active", "approved", "in-review", "pending"]);
  assert(!(await promptOfReview(w, second)).includes("rewritten"));
  assert(w.read(second).includes("Round 2, by reviewer"));
  await play(w.s, execute(third), review(third));
  succeeded(await close(w));
  assert(!w.read(w.p.master).includes("Dropped"));
  renameNote(w, "step-03-last", "step-03-end");
  assertEquals(await w.states(w.p), ["done", "approved", "approved", "approved"]);
});

Deno.test("another step in the place of one is no rename", async () => {
  using w = await underway();
  await play(w.s, execute(w.p.steps[0]), review(w.p.steps[0]));
  w.write(renameNote(w, "step-01-schema", "step-01-other"), "## Plan\nDone when: other.\n");
  assertEquals(await w.states(w.p), ["draft", "pending", "pending"]);
});

Deno.test("a review that is under way is filed in the renamed note", async () => {
  using w = await underway();
  await play(w.s, execute(w.p.steps[0], write(w.path("api/a.js"), "1\n")));
  const agent = await launch(w.s, "reviewer", w.p.steps[0]);
  const note = renameNote(w, "step-01-schema", "step-01-tables");
  await w.s.fire("SubagentStop", { ...agent, last_assistant_message: "APPROVED" });
  assert(w.read(note).includes("Round 1, by reviewer"));
  await play(w.s, execute(w.p.steps[1]), review(w.p.steps[1]));
  succeeded(await close(w));
});

Deno.test("a session follows a plan whose folder is renamed, even while an agent runs", async () => {
  using w = await underway();
  const agent = await launch(w.s, "executor", w.p.steps[0]);
  Deno.renameSync(w.p.folder, `${w.vault}/shop/plans/caps`);
  await w.s.fire("SubagentStop", { ...agent, last_assistant_message: "Done." });
  Deno.renameSync(`${w.vault}/shop`, `${w.vault}/store`);
  refused(await w.s.call(write(w.path("api/a.js"), "")), "store/caps");
  const [first, second] = w.p.steps.map((path) =>
    path.replace("shop/plans/limits", "store/plans/caps")
  );
  await play(w.s, review(first), execute(second), review(second));
  w.p.id = "store/caps";
  succeeded(await close(w));
  assertEquals((await w.s.fire("Stop")).notice, undefined);
  await play(w.s, write(w.path("api/a.js"), ""));
});

Deno.test("a folder in the vault that cannot be read fails no command", async () => {
  using w = await underway();
  const uid = Deno.uid() === 0 ? 65534 : undefined;
  if (uid) succeeded(await run("chown", ["-R", `${uid}`, w.base]));
  const folders = ["lost+found", "private", "agent-notes/projects/theirs"].map((name) =>
    `${w.vault}/${name}`
  );
  for (const folder of folders) {
    Deno.mkdirSync(folder, { recursive: true });
    Deno.chmodSync(folder, 0);
  }
  try {
    for (
      const args of [
        ["plan:new", "a/b", "--step", "one:api:it works"],
        ["plan:revise", "a/b", "--reason", "R"],
        ["plan:status"],
        ["plan:stats"],
        ["memory:add", "A kraken", "Never retry.", "mistake"],
        ["memory:search", "kraken"],
        ["memory:list", "--all"],
        ["memory:index"],
        ["wiki:lint"],
        ["wiki:add", "Bucket", "It refills."],
        ["wiki:query", "bucket"],
        ["anchor:check"],
        ["task:add", "Tune it"],
        ["task:list"],
      ]
    ) assert(!succeeded(await w.cli(args, { uid })).stderr.includes("lost+found"), args[0]);
  } finally {
    for (const folder of folders) Deno.chmodSync(folder, 0o755);
  }
});
