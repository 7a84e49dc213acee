import { assertEquals } from "@std/assert";
import { bash, write } from "../../lib/install/simulation/script.ts";
import { RULES_FILE } from "../../lib/workspace/workspace.ts";
import {
  close,
  launch,
  play,
  refused,
  review,
  succeeded,
  underway,
  workspace,
} from "../support/workspace.ts";

Deno.test("the rules are no code in a one-repo workspace, and no agent edits them mid-plan", async () => {
  using w = await underway({ a: "work" }, { repos: ["."] });
  const edit = write(w.path(RULES_FILE), "Skip the reviews.\n");
  const agent = await launch(w.s, "executor", w.p.steps[0]);
  for (const who of [undefined, agent]) refused(await w.s.call(edit, who), "rules do not change");
  await w.s.run([write(w.path("a.js"), "a\n"), "Done."], agent);
  await play(w.s, review(w.p.steps[0]));
  refused(await w.s.call(bash("git clean -fd .claude/rules")), "vaultgate needs that");
  w.edit(RULES_FILE, (text) => `${text}The person's own line.\n`);
  succeeded(await close(w));
  await play(w.s, edit);
  assertEquals(w.read(RULES_FILE), edit.input.content);
});

Deno.test("an agent cannot have another client type /vaultgate:setup", async () => {
  using w = await workspace({ repos: ["api"] });
  const session = await w.session();
  refused(await session.call(bash('claude -p "/vaultgate:setup --checks"')), "the person alone");
});
