import { assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import { remarksIn } from "../../lib/plans/notes/remarks.ts";
import { close, execute, play, review, succeeded, underway } from "../support/workspace.ts";

Deno.test("follow-ups are read as reviewers write them", () => {
  for (
    const [review, ...wanted] of [
      ["APPROVED\nFollow-up: add an index.", "add an index."],
      ["- **Follow-up:** one\r\n- **Follow up**: two\r\n- Fine otherwise.", "one", "two"],
      ["1. FOLLOWUP (non-blocking): a line\n   that wraps\n\nThanks.", "a line that wraps"],
      ["Follow-up: one\nLesson: no part of it", "one"],
      ["## Follow-ups\n\n- one\n  more\n\n- two\n\nThat is all.\n- not this", "one more", "two"],
      ["Follow-ups:\n- [ ] one\n- one", "one"],
      ["Follow-up:\nOn the next line.", "On the next line."],
      ["Follow-up: none."],
      ["No follow-up: it is complete.\nFollow-up work is not needed."],
      ["```\nFollow-up: in code\n```\n> Follow-up: quoted"],
    ]
  ) assertEquals(remarksIn(review, "followUps"), wanted, review);
});

Deno.test("a follow-up reaches the task list, the board, the summary and the next start, once", async () => {
  using w = await underway({ schema: "api" });
  const [step] = w.p.steps;
  const line = "Follow-up: Index the limits table.";
  await play(w.s, execute(step), review(step, `CHANGES REQUESTED\nNo test.\n${line}`));
  const tasks = async () => succeeded(await w.cli(["task:list"], { cwd: "api" })).stdout;
  assertStringIncludes(await tasks(), "- Index the limits table. (follow-up from shop/limits)");
  await play(w.s, execute(step), review(step, `APPROVED\n${line}`));
  assertStringIncludes(succeeded(await close(w)).stdout, "- Index the limits table.");
  assertEquals((await tasks()).split("Index the").length, 2);
  assertMatch(w.read(w.p.master), /## Summary[^]*Follow-ups:\n\n- Index the limits table\./);
  assertStringIncludes(w.read("vault/Board.md"), "Index the limits table.");
  assertStringIncludes((await w.session()).started.context, "- Index the limits table.");

  succeeded(await w.cli(["task:done", "Index the"], { cwd: "api" }));
  assertNotMatch((await w.session()).started.context, /Reviewers left/);
});

Deno.test("a follow-up reaches a task list in another vault", async () => {
  using w = await underway({ schema: "api" });
  const list = w.write("../wiki/projects/api/tasks.md", "## Next\n");
  w.write(`${w.home}/.obsidian-wiki/config`, `OBSIDIAN_VAULT_PATH=${w.base}/wiki\n`);
  await play(w.s, execute(w.p.steps[0]), review(w.p.steps[0], "APPROVED\nFollow-up: Index it."));
  succeeded(await close(w));
  assertStringIncludes(w.read(list), "- [ ] Index it.");
});
