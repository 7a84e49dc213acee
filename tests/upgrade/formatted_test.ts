// Version 1 receipts hash formatting too. They hold, and outlast a formatter.
import { assert, assertEquals } from "@std/assert";
import { dispatch } from "../../lib/install/simulation/script.ts";
import { denoFmt } from "../support/formatters.ts";
import { execute, play, promptOfReview, review, succeeded } from "../support/workspace.ts";
import { installed, NO_HISTORY, RELEASES } from "./release.ts";

Deno.test("version 1 approvals survive formatting, and not a change of words", {
  ignore: NO_HISTORY,
}, async () => {
  using w = await installed(RELEASES[0]);
  w.p = w.plan({ a: "api", b: "api", c: "api" });
  w.s = await w.session();
  const [first, second, third] = w.p.steps;
  for (const note of [w.p.master, ...w.p.steps]) w.edit(note, (text) => `${text}\n* a *b*\n`);
  await play(w.s, review(w.p.master), execute(first), review(first));
  await play(w.s, dispatch("executor", second, "Did\n*it*."), review(second), execute(third));
  succeeded(await w.task(["init", "."]));
  w.s = await w.session();
  const states = ["active", "approved", "approved", "in-review"];
  assertEquals(await w.states(w.p), states);

  const report = w.read(second);
  succeeded(await denoFmt(w, "vault"));
  w.write(second, report);
  assertEquals(await w.states(w.p), states);
  assert(!(await promptOfReview(w, third)).includes("rewritten"));
  succeeded(await denoFmt(w, "vault"));
  assertEquals(await w.states(w.p), states.with(3, "approved"));
  w.edit(first, (text) => text.replace("works", "runs"));
  assertEquals((await w.states(w.p))[1], "in-review");
});
