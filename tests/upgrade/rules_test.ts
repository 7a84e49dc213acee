// A release kept the orchestrator's rules in CLAUDE.md.
import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { RULES_FILE } from "../../lib/workspace/workspace.ts";
import { succeeded } from "../support/workspace.ts";
import { installed, NO_HISTORY } from "./release.ts";

Deno.test("an upgrade moves the rules out of CLAUDE.md, and loses nothing of the user's", {
  ignore: NO_HISTORY,
}, async () => {
  using w = await installed("0510bec");
  const restore = await w.checkpoint([w.root]);
  const upgrade = async (prepare) => {
    await restore();
    prepare();
    return succeeded(await w.task(["init", "."])).stdout;
  };
  assertStringIncludes(await upgrade(() => {}), "remove CLAUDE.md");
  const stock = w.read(RULES_FILE);
  assert(!w.exists("CLAUDE.md") && stock.includes("You are the orchestrator"));

  await upgrade(() =>
    w.edit("CLAUDE.md", (text) => `# Mine\n\n${text}More.\n`.replaceAll("\n", "\r\n"))
  );
  assertEquals([w.read("CLAUDE.md"), w.read(RULES_FILE)], ["# Mine\r\nMore.\r\n", stock]);

  // A teammate's clone has the block and no manifest.
  await upgrade(() => Deno.removeSync(w.path(".claude/vaultgate"), { recursive: true }));
  assertEquals([w.exists("CLAUDE.md"), w.read(RULES_FILE)], [false, stock]);

  const own = () =>
    w.edit("CLAUDE.md", (text) => text.replace("Save tokens", "Use British spelling"));
  assertStringIncludes(await upgrade(own), `Kept your version of ${RULES_FILE}`);
  succeeded(await w.cli(["init"]));
  assertEquals([w.exists("CLAUDE.md"), w.read(RULES_FILE).includes("British")], [false, true]);
  assertStringIncludes((await w.session()).started.context, "Use British spelling");

  await restore();
  succeeded(await w.task(["uninstall", "."]));
  assert(!w.exists("CLAUDE.md"));
});
