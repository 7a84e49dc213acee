// `plan:check`, `plan:verify` and the push guard give one answer, in every clone.
import { assertEquals } from "@std/assert";
import { INSTALLED_FILES } from "../../lib/evidence/checkouts/checkouts.ts";
import { bash, write } from "../../lib/install/simulation/script.ts";
import { askBoth, cloneInto, otherMachine } from "../support/clones.ts";
import { firstPacket, LONG, planned } from "../support/coverage.ts";
import { bareOf, hosted, verifyIn, worked } from "../support/shipping.ts";
import {
  close,
  execute,
  failed,
  play,
  refused,
  review,
  run,
  succeeded,
} from "../support/workspace.ts";

const BOTH = { guard: true, verify: true };
const NEITHER = { guard: false, verify: false };

Deno.test("a final rejection outlasts a plan review and the fix's review, until a final review approves", async () => {
  using w = await hosted(["api"]);
  await worked(w, ["api"]);
  await w.commit("api");
  assertEquals(await askBoth(w, w.s), BOTH);
  await play(
    w.s,
    review(w.p.master, "CHANGES REQUESTED\nIt leaks."),
    bash("vaultgate plan:revise --reason Again"),
    review(w.p.master),
  );
  assertEquals(await askBoth(w, w.s), NEITHER);
  failed(await w.cli(["plan:check"]), 2, "step-02-final-review");

  const findings = `${w.p.folder}/step-02-final-review.md`;
  await play(w.s, execute(findings, write(w.path("api/limits.js"), "safe\n")), review(findings));
  await w.commit("api");
  assertEquals(await askBoth(w, w.s), NEITHER);
  failed(await close(w), 2, "No final review has approved the code since one rejected it");
  await play(w.s, review(w.p.master, "APPROVED"));
  assertEquals(await askBoth(w, w.s), BOTH);
  succeeded(await close(w));
});

Deno.test("a file that was uncommitted before the plan is not pushed unreviewed", async () => {
  using w = await hosted(["api"]);
  w.write("api/notes.txt", "private\n");
  await worked(w, ["api"]);
  refused(
    await w.s.call(bash("cd api && git add -A && git commit -m x && git push origin HEAD:x")),
    "api:notes.txt",
  );
  await w.commit("api");
  assertEquals(await askBoth(w, w.s), NEITHER);
});

Deno.test("an unreviewed commit that was pushed stays unreviewed in a fresh clone", async () => {
  using w = await hosted(["api"]);
  using fresh = await otherMachine();
  await planned(w, ["one:api"]);
  await firstPacket(w, write(w.path("api/a.js"), "a\n"));
  await w.git("api", "switch", "-qc", "feature");
  w.write("api/late.js", "late\n");
  await w.commit("api");
  await w.git("api", "push", "-q", "origin", "feature");
  await cloneInto(fresh, w);
  for (const each of [w, fresh]) {
    failed(await each.cli(["plan:check"]), 2, "approval: api:late.js.");
  }
});

Deno.test("an executor's work stays the plan's own in a fresh clone, though it reached the trunk", async () => {
  using w = await hosted(["api"]);
  using fresh = await otherMachine();
  await planned(w, ["one:api"]);
  await play(w.s, review(w.p.master), execute(w.p.steps[0], bash("echo ours >> api/shared.js")));
  await w.commit("api");
  await w.git("api", "push", "-q", "origin", "main");
  succeeded(await w.cli(["plan:override", "skip", "--step", "1", "--reason", "Later."]));
  await cloneInto(fresh, w);
  for (const each of [w, fresh]) {
    failed(await each.cli(["plan:check"]), 2, "approval: api:shared.js.");
  }
});

Deno.test("a file that is put back to an earlier step's content is not covered", async () => {
  using w = await hosted(["api"]);
  await planned(w, ["one:api", "two:api"]);
  await firstPacket(w, write(w.path("api/a.js"), "first\n"));
  await play(
    w.s,
    execute(w.p.steps[1], write(w.path("api/a.js"), "second\n")),
    review(w.p.steps[1]),
    review(w.p.master, "APPROVED"),
  );
  w.write("api/a.js", "first\n");
  await w.commit("api");
  assertEquals(await askBoth(w, w.s), NEITHER);
  failed(await w.cli(["plan:check"]), 2, "api:a.js");
});

Deno.test("a branch cannot exempt its files through the manifest, the config or a symlink", async () => {
  using w = await hosted(["."]);
  const { templates } = w.json(".claude/vaultgate/install.json");
  assertEquals(Object.keys(templates).filter((path) => !INSTALLED_FILES.includes(path)), []);
  await w.git(".", "clone", "-q", bareOf(w, "."), "../ci");
  await w.git("../ci", "switch", "-qc", "feature");
  const uncovered = async (result) => (await result).json.uncovered;
  const code = [".claude/settings.json", "src/a.js"];
  for (const path of code) w.write(`../ci/${path}`, "{}\n");
  const named = { ".claude/../src": "x", ".claude/settings.json": "x" };
  w.write("../ci/.claude/vaultgate/install.json", {
    ...w.json(".claude/vaultgate/install.json"),
    templates: named,
  });
  await w.commit("../ci");
  assertEquals(await uncovered(verifyIn(w, "../ci", "--json")), code);

  const inClone = () => uncovered(w.task(["plan:verify", "--json"], { cwd: "../ci" }));
  w.edit("../ci/.claude/vaultgate.json", (text) => text.replace(': "vault"', ': "src"'));
  await w.commit("../ci");
  assertEquals(await inClone(), code);
  await w.git("../ci", "revert", "--no-edit", "HEAD");
  succeeded(await run("sh", ["-c", "rm -rf vault; ln -s src vault"], { cwd: w.path("../ci") }));
  await w.commit("../ci");
  assertEquals(await inClone(), code);
});

for (
  const [name, start] of [["a byte order mark", [0xef, 0xbb, 0xbf]], ["Latin-1 text", [0xe9, 0x0a]]]
) {
  Deno.test(`a clean rebase keeps the coverage of a file with ${name}`, async () => {
    using w = await hosted(["api"]);
    using fresh = await otherMachine();
    const save = (folder, text) =>
      w.write(`${folder}/shared.js`, new Uint8Array([...start, ...new TextEncoder().encode(text)]));
    save("api", LONG);
    await w.commit("api");
    await w.git("api", "push", "-q", "origin", "main");
    await worked(w, ["api"]);
    await w.commit("api");
    await w.git(".", "clone", "-q", bareOf(w, "api"), "../theirs");
    save("../theirs", LONG.replace("line 12\n", "theirs\n"));
    await w.commit("../theirs");
    await w.git("../theirs", "push", "-q");
    await w.git("api", "pull", "-q", "--rebase", "origin", "main");
    await cloneInto(fresh, w);
    assertEquals([await askBoth(w, w.s), await askBoth(fresh, await fresh.session())], [
      BOTH,
      BOTH,
    ]);
    succeeded(await w.cli(["plan:check"]));
  });
}
