import { assertEquals, assertMatch } from "@std/assert";
import { bash, write } from "../../lib/install/simulation/script.ts";
import { execute, refused, review, succeeded, workspace } from "../support/workspace.ts";
import { live, read } from "./live.ts";

Deno.test("an agent cannot change the state that a step shows, and can still correct the step", async () => {
  using w = await workspace();
  succeeded(await w.cli(["plan:new", "shop/limits", "--step", "schema:api:it works"]));
  const [master, step] = ["00-master-plan", "step-01-schema"]
    .map((name) => `${w.vault}/shop/plans/limits/${name}.md`);
  const edit = (old_string, new_string) => ({
    tool: "Edit",
    input: { file_path: step, old_string, new_string },
  });
  const forgery = edit("**pending**", "**approved**");
  const played = await live(w, [
    review(master),
    read(step),
    forgery,
    edit("it works", "it works\n\n## Plan\n\nDone when: it is fast."),
    execute(step, write(w.path("api/a.js"), "1\n")),
    review(step),
    bash("vaultgate plan:close --summary Done"),
  ]);
  refused(played.of(forgery), "only vaultgate writes the block");
  assertEquals(played.failures.length, 1);
  assertMatch(w.read(step), /\*\*approved\*\*[^]*`api:a\.js`[^]*it is fast/);
  assertMatch(w.read(master), /State: \*\*done\*\*, 1 of 1/);
});
