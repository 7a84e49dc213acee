// In a shared vault, a teammate's plan is never a default, and blocks nothing.
import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { copyFolder } from "../../lib/install/setup/copy.ts";
import { bash, dispatch, write } from "../../lib/install/simulation/script.ts";
import { listOwnOpenPlans } from "../../lib/plans/store/select.ts";
import { planned } from "../support/coverage.ts";
import { finished, hosted, ship } from "../support/shipping.ts";
import { failed, launch, play, review, type Scratch, succeeded } from "../support/workspace.ts";

/** A workspace whose vault has an open plan and a closed one, which `name` made on another machine. */
async function sharedWith(name: string): Promise<Scratch> {
  using theirs = await hosted(["api"]);
  theirs.edit(`${theirs.home}/.gitconfig`, (text) => `${text}name = ${name}\n`);
  await finished(theirs, ["api"], "shop/closed");
  const live = await planned(theirs, ["one:api"], "shop/live");
  const session = await theirs.session();
  await play(session, review(live.master));
  await launch(session, "executor", live.steps[0]);
  const w = await hosted(["api"]);
  copyFolder(`${theirs.vault}/shop`, `${w.vault}/shop`);
  return w;
}

Deno.test("a teammate's plan is no command's default, and blocks no work", async () => {
  using w = await sharedWith("teammate");
  assertEquals(await listOwnOpenPlans(w.open()), []);
  for (const command of ["plan:run", "plan:ship", "plan:resume", "plan:check", "plan:close"]) {
    const flags = command === "plan:close" ? ["--summary", "Done."] : [];
    failed(await w.cli([command, ...flags]), 2, "A teammate's plan must be named");
  }
  failed(await w.cli(["plan:override", "abandon", "--reason", "No."]), 2, "must be named");
  assertStringIncludes((await w.cli(["plan:status"])).stdout, "teammate made this plan");
  const line = await w.cli(["statusline"], { input: JSON.stringify({ cwd: w.root }) });
  assertStringIncludes(line.stdout, "no open plan");

  const session = await w.session();
  assertStringIncludes(session.started.context ?? "", "to be left alone: shop/live");
  assert(!session.started.context?.includes("plan:resume shop"), session.started.context);
  await play(
    session,
    dispatch("executor", "Tidy up.", write(w.path("api/a.js"), "a\n"), "Tidied."),
    bash("vaultgate plan:quick Fix"),
  );
  assertEquals(await listOwnOpenPlans(w.open()), ["quick/fix"]);
  await play(session, review(`${w.vault}/quick/plans/fix/step-01-fix.md`));
  assertEquals(succeeded(await ship(w, "--json")).json.plan, "quick/fix");
});

Deno.test("a plan that the person made on another machine is still theirs", async () => {
  using w = await sharedWith("test");
  assertEquals(await listOwnOpenPlans(w.open()), ["shop/live"]);
  assertStringIncludes(succeeded(await w.cli(["plan:resume"])).stdout, "shop/live");
});
