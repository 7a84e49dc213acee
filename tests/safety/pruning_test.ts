// Closing a plan frees snapshots, but none that a runner may still be using.
import { assert } from "@std/assert";
import { lockIfFree } from "../../lib/base/lock.ts";
import { freeSnapshots } from "../../lib/evidence/coverage/reclaim.ts";
import { loadPlan } from "../../lib/plans/store/load.ts";
import { runnerLock } from "../../lib/workspace/sessions.ts";
import { approved } from "../support/coverage.ts";
import { close, succeeded } from "../support/workspace.ts";

Deno.test("no snapshot is freed while a runner holds a plan that it has closed", async () => {
  using w = await approved();
  const workspace = w.open();
  const other = w.plan({ a: "api" }, "shop/other");
  succeeded(await w.cli(["plan:override", "abandon", other.id, "--reason", "Not now."]));
  const countObjects = () => Object.keys(w.tree(`${w.state}/snapshots`)).length;
  const before = countObjects();
  const lock = lockIfFree(runnerLock(workspace, other.id));
  succeeded(await close(w));
  assert(countObjects() >= before);
  lock.close();
  await freeSnapshots(workspace, await loadPlan(workspace, w.p.id));
  assert(countObjects() < before);
});
