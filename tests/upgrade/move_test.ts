// An upgrade takes the scripts and the working state out of the workspace.
import { assert, assertEquals } from "@std/assert";
import { lockIfFree } from "../../lib/base/lock.ts";
import { remove } from "../../lib/base/write.ts";
import { write } from "../../lib/install/simulation/script.ts";
import {
  execute,
  failed,
  play,
  refused,
  review,
  succeeded,
  withFault,
  workspace,
} from "../support/workspace.ts";
import { installed, NO_HISTORY, RELEASES } from "./release.ts";

const OLD_STATE = ".claude/vaultgate/state";
/** The changes to the disk at the end of an upgrade, once the scripts have been copied aside. */
const LAST_CHANGES = 110;
const STRIDE = Deno.env.get("FAULT_RUNS") ? 1 : 18;

const stateFiles = (w, folder) =>
  Object.entries(w.tree(folder)).filter(([path]) => !path.endsWith("/"))
    .map(([path, text]) => [path.slice(folder.length), text]).sort();

async function begun() {
  const w = await installed(RELEASES.at(-1));
  const [p, s] = [w.plan({ a: "api", b: "api" }), await w.session()];
  await play(s, review(p.master), execute(p.steps[0], write(w.path("api/a.js"), "a\n")));
  return Object.assign(w, { p, s });
}

Deno.test("a killed upgrade opens no gate, and a second one brings the whole working state", {
  ignore: NO_HISTORY,
}, async () => {
  using tool = await workspace({ repos: [] });
  using w = await begun();
  const tryEdit = async () => refused(await w.s.call(write(w.path("api/b.js"), "")), "vaultgate");
  await tryEdit();
  const before = stateFiles(w, OLD_STATE);
  const restore = await w.checkpoint([".claude"]);
  const upgrade = (moment) =>
    withFault(tool, `kill ${moment}`, "scripts/init.ts", [w.root], { env: { HOME: w.home } });
  const changes = Number(/changes: (\d+)/.exec(succeeded(await upgrade(99999)).stderr)[1]);
  for (let back = 0; back < LAST_CHANGES; back += STRIDE) {
    await restore();
    remove(`${w.home}/.local`);
    assertEquals((await upgrade(changes - back)).code, 137);
    await tryEdit();
    succeeded(await upgrade(99999));
    assertEquals(stateFiles(w, w.state), before, `${back} changes from the end`);
    assert(!w.exists(OLD_STATE));
  }
  await play(await w.session(), review(w.p.steps[0]));
  assertEquals(await w.states(w.p), ["active", "approved", "pending"]);
});

Deno.test("an upgrade does not move the working state from under a runner", {
  ignore: NO_HISTORY,
}, async () => {
  using w = await begun();
  using _runner = lockIfFree(w.path(`${OLD_STATE}/sessions/run-1/agents`));
  const before = w.tree(".claude");
  failed(await w.task(["init", "."]), 1, "while plan:run is at work");
  assertEquals(w.tree(".claude"), before);
});
