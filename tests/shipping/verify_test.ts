import { assertEquals, assertStringIncludes } from "@std/assert";
import { bash } from "../../lib/install/simulation/script.ts";
import { firstPacket, LONG, planned } from "../support/coverage.ts";
import { bareOf, hosted, verifyIn, worked } from "../support/shipping.ts";
import { failed, play, review, succeeded } from "../support/workspace.ts";

/** Commits api's work on a branch, and clones that as CI would, under another name. */
async function cloned(w) {
  await w.git("api", "switch", "-qc", "feature");
  await w.commit("api");
  await w.git("api", "push", "-q", "origin", "feature");
  await w.git(".", "clone", "-q", "-b", "feature", bareOf(w, "api"), "../ci");
}

/** Rebases the clone's branch over an edit on the trunk, and drops every blob that it had before. */
async function rebased(w, change) {
  await w.git("../ci", "switch", "-q", "main");
  w.edit("../ci/shared.js", change);
  await w.commit("../ci");
  await w.git("../ci", "rebase", "-q", "main", "feature");
  await w.git("../ci", "push", "-qf", "origin", "main", "feature");
  Deno.removeSync(w.path("../ci"), { recursive: true });
  await w.git(".", "clone", "-q", "--no-local", "-b", "feature", bareOf(w, "api"), "../ci");
}

Deno.test("a rebase over an edit right beside the change keeps coverage, and dropping that edit does not", async () => {
  using w = await hosted(["api"]);
  await worked(w, ["api"]);
  await cloned(w);
  await rebased(w, (text) => text.replace("line 12\n", "upstream's 12\n"));
  assertEquals(succeeded(await verifyIn(w, "../ci", "--json")).json.repos[0].covered, [
    "limits.js",
    "shared.js",
  ]);

  w.write("../ci/shared.js", LONG.replace("line 10", "line 10 for limits"));
  await w.commit("../ci");
  failed(await verifyIn(w, "../ci"), 2, "1 of the 2 files changed");
});

Deno.test("a renamed file that upstream edited stays covered", async () => {
  using w = await hosted(["api"]);
  await planned(w, ["move:api"]);
  await firstPacket(w, bash("mv api/shared.js api/moved.js; echo more >> api/moved.js"));
  await cloned(w);
  await rebased(w, (text) => text.replace("line 2\n", "upstream's 2\n"));
  succeeded(await verifyIn(w, "../ci"));
});

Deno.test("every kind of unreviewed change is listed", async () => {
  using w = await hosted(["api"]);
  await worked(w, ["api"]);
  await cloned(w);
  Deno.chmodSync(w.path("../ci/limits.js"), 0o755);
  Deno.removeSync(w.path("../ci/index.js"));
  w.write("../ci/.github/workflows/x.yml", "on: push\n");
  w.write("../ci/shop/plans/limits/run.js", "hidden\n");
  w.write("../ci/src/a.js", "a\n");
  w.write("../ci/.claude/vaultgate.json", { vault: "src", repos: { api: ".", other: "src" } });
  await w.commit("../ci");
  const result = await verifyIn(w, "../ci", "--json");
  assertEquals([result.code, result.json.uncovered], [2, [
    ".github/workflows/x.yml",
    "index.js",
    "limits.js",
    "shop/plans/limits/run.js",
    "src/a.js",
  ]]);
});

Deno.test("receipts count only for their own repo, while they are whole and not rejected", async () => {
  using w = await hosted(["api", "web"]);
  await worked(w, ["api"]);
  await cloned(w);
  succeeded(await verifyIn(w, "../ci"));
  failed(await verifyIn(w, "../ci", "--repo", "web"), 2, "limits.js");
  const whole = w.read(w.p.ledger);
  w.edit(w.p.ledger, (text) => text.replace('"round":1', '"round":2'));
  failed(await verifyIn(w, "../ci"), 2, "was not written by vaultgate");
  w.write(w.p.ledger, whole);
  await play(w.s, review(w.p.master, "CHANGES REQUESTED\nIt leaks."));
  failed(await verifyIn(w, "../ci"), 2, "limits.js");
});

Deno.test("it never passes for want of a base or a vault", async () => {
  using w = await hosted(["api"]);
  await worked(w, ["api"]);
  await cloned(w);
  await w.git(
    ".",
    "clone",
    "-q",
    "--depth=1",
    "-b",
    "feature",
    `file://${bareOf(w, "api")}`,
    "../shallow",
  );
  failed(await verifyIn(w, "../shallow"), 2, "shallow clone");
  failed(await verifyIn(w, "../ci", "--base", "nowhere"), 2, "no branch or commit has that name");
  failed(await w.task(["plan:verify"], { cwd: "../ci" }), 2, "No statement counts");
  await w.git("../ci", "switch", "-q", "--detach");
  succeeded(await verifyIn(w, "../ci"));
  assertStringIncludes(
    succeeded(await w.cli(["plan:verify"])).stdout,
    "api: receipts cover the 2 files",
  );
});
