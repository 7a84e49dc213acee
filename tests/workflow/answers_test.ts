import { assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import { bash } from "../../lib/install/simulation/script.ts";
import { loadState } from "../../lib/plans/store/load.ts";
import { needsText, statusText } from "../../lib/views/status.ts";
import { execute, failed, play, refused, succeeded, underway } from "../support/workspace.ts";

Deno.test("a question is shown whole with what to type, and only the person answers it", async () => {
  using w = await underway({ schema: "api" });
  failed(await w.cli(["plan:answer", "Yes."]), 2, "no agent waits");
  const question = `${"Some background. ".repeat(60)}Which table?`;
  await play(w.s, execute(w.p.steps[0], `QUESTION: ${question}`));
  const state = await loadState(w.open(), w.p.id);
  assertStringIncludes(needsText([state]), `${question}" Answer with \`vaultgate plan:answer`);
  assertNotMatch(statusText(state, { forPerson: true }), /Dispatch/);

  refused(await w.s.call(bash("vaultgate plan:answer 'Any.'")), "for the person alone");
  failed(await w.cli(["plan:answer", "Any."], { env: { CLAUDECODE: "1" } }), 2, "person alone");
  failed(await w.cli(["plan:answer", "x".repeat(5000)]), 2, "at most 4000");
  succeeded(await w.cli(["plan:answer", "The `orders` table."]));
  assertEquals((await w.status(w.p)).needs, []);
  assertMatch(w.read(w.p.steps[0]), /Which table\?[^]*The `orders` table/);
  await play(w.s, execute(w.p.steps[0]));
  assertStringIncludes(
    w.s.transcript.told.map(({ text }) => text).join("\n"),
    "The `orders` table.",
  );
});
