import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { handlersOf } from "../../lib/claude/settings.ts";
import { write } from "../../lib/install/simulation/script.ts";
import { wiring } from "../../lib/install/wiring.ts";
import { SOURCE } from "../../lib/workspace/source.ts";
import {
  execute,
  failed,
  play,
  refused,
  review,
  underway,
  workspace,
} from "../support/workspace.ts";

Deno.test("the wiring is short enough to read", () => {
  assert(Deno.statSync(join(SOURCE, "deno.json")).size < 12_000);
  const home = "/home/some one";
  const root = `${home}/code`;
  const data = `${home}/.local/share/vaultgate/workspaces/code-0123abcd`;
  for (const user of [false, true]) {
    const commands = handlersOf(
      wiring({ root, data, vault: "/elsewhere/a long path/to the vault", user }),
    )
      .map(({ handler }) => handler.command.replaceAll(root, "").replaceAll(home, ""));
    assert(commands.length >= 18);
    assertEquals(commands.filter(({ length }) => length >= 450), []);
  }
});

Deno.test("a gate whose permission sets are lost or altered refuses, and doctor says why", async () => {
  using w = await underway();
  const config = `${w.data}/grants.json`;
  const sound = w.json(config);
  for (
    const content of ["{", {
      ...sound,
      permissions: { ...sound.permissions, guard: undefined, write: undefined },
    }]
  ) {
    w.write(config, content);
    for (const move of [write(w.path("api/a.js"), ""), execute(w.p.steps[0])]) {
      refused(await w.s.call(move), "vaultgate doctor");
    }
  }
  failed(await w.cli(["doctor"]), 1, "are altered or out of date");
});

Deno.test("hooks may write the vault that VAULTGATE_VAULT names, through a symlink, and no more", async () => {
  using w = await workspace({ repos: ["api"] });
  const configured = w.vault;
  w.vault = join(w.base, "other vault");
  const plan = w.plan({ schema: "api" });
  Deno.symlinkSync(w.vault, `${w.base}/link`);
  const session = await w.session({ variables: { VAULTGATE_VAULT: `${w.base}/link` } });
  await play(session, review(plan.master));
  assertStringIncludes(w.read(plan.master), "PLAN APPROVED");
  w.write(
    `${w.scripts}/hooks/stop.ts`,
    `
    const may = (path) => Deno.permissions.querySync({ name: "write", path }).state === "granted";
    console.log(JSON.stringify({ systemMessage: ${
      JSON.stringify([w.vault, configured, w.root])
    }.map(may).join() }));`,
  );
  assertEquals((await session.fire("Stop")).notice, "true,false,false");
  Deno.removeSync(w.path(`${w.scripts}/writable`));
  assertStringIncludes((await session.fire("Stop")).notice, "could not check");
});

Deno.test("a Deno or npm workspace around the install does not reach its scripts", async () => {
  using w = await underway({ schema: "work" }, { repos: ["."] });
  w.write("deno.json", {
    workspace: ["./a"],
    imports: { "@std/path/": "./absent/" },
    permissions: { guard: {} },
  });
  w.write("package.json", { workspaces: ["*", ".claude/*"] });
  await play(w.s, execute(w.p.steps[0], write(w.path("a.js"), "a\n")));
  refused(await w.s.call(write(w.path("b.js"), "")), "only its running executor");
});
