// What users stored with a release opens whole after an upgrade.
import { assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { handlersOf } from "../../lib/claude/settings.ts";
import { bash, write } from "../../lib/install/simulation/script.ts";
import { critic, PASS, PLAN } from "../support/panel.ts";
import {
  allowed,
  execute,
  failed,
  launch,
  play,
  refused,
  review,
  succeeded,
} from "../support/workspace.ts";
import { installed, NO_HISTORY, RELEASES } from "./release.ts";

const NOTES = [
  [
    "memory:add",
    "Café: 007",
    "Counts live in Redis. See `api/index.js:1`.",
    "decision",
    "--tag",
    "1.10",
    "--description",
    "null",
  ],
  ["memory:add", "It's kept", "Never retry a kraken.", "mistake", "--tag", "it's"],
  ["wiki:add", "Token bucket", "It refills.", "--alias", "Leaky, bucket"],
  ["task:add", "Tune the limit"],
];
const READS = [
  ["plan:status"],
  ["plan:stats"],
  ["memory:list", "--all"],
  ["memory:show", "decision", "--all"],
  ["memory:search", "Redis", "--tag", "1.10"],
  ["wiki:query", "leaky"],
  ["task:list"],
  ["anchor:check"],
];

/** The parts of `now` that `before` had, since a later version may add keys. */
function sameKeys(now, before) {
  if (typeof before !== "object" || !before || !now) return now;
  if (Array.isArray(before)) return now.map((each, at) => sameKeys(each, before[at]));
  return Object.fromEntries(
    Object.keys(before).map((key) => [key, sameKeys(now[key], before[key])]),
  );
}

/** A closed plan, then a second that is halfway: one step approved, and the next one's executor at work. */
async function halfway(w) {
  const s = await w.session();
  const closed = w.plan({ first: "api" }, "shop/earlier");
  await play(
    s,
    review(closed.master),
    execute(closed.steps[0], write(w.path("api/first.js"), "0\n")),
    review(closed.steps[0]),
    bash("vaultgate plan:close --summary Done"),
  );
  const plan = w.plan({ schema: "api", banner: "web", docs: "api" });
  w.edit(plan.steps[1], (text) => `${text}Check: \`sh check.sh\`\n`);
  await play(
    s,
    review(plan.master),
    execute(plan.steps[0], write(w.path("api/schema.js"), "1\n")),
    review(plan.steps[0], "CHANGES REQUESTED\nAdd an index."),
    execute(plan.steps[0], write(w.path("api/schema.js"), "2\n")),
    review(plan.steps[0]),
  );
  const agent = await launch(s, "executor", plan.steps[1]);
  for (const move of [write(w.path("web/check.sh"), "true\n"), bash("cd web && sh check.sh")]) {
    allowed(await s.call(move, agent));
  }
  return { s, closed, plan, agent };
}

for (const commit of RELEASES) {
  Deno.test(`a plan begun under ${commit} is finished after an upgrade, with every note`, {
    ignore: NO_HISTORY,
  }, async () => {
    using w = await installed(commit);
    w.configure({ caps: { step: 4 }, packet: { budget: 9000 }, panel: { reviews: 2 } });
    const { s: old, closed, plan, agent } = await halfway(w);
    for (const args of NOTES) succeeded(await w.cli(args));
    let planning = await w.session();
    const planFilePath = w.write(`${w.home}/.claude/plans/limit.md`, PLAN);
    await play(planning, critic(planFilePath, PASS));
    const read = () =>
      Promise.all(READS.map(async (args) => succeeded(await w.cli([...args, "--json"])).json));
    const stored = () => [w.tree("vault"), w.read(".claude/vaultgate.json")];
    const [answers, files] = [await read(), stored()];
    const ledger = w.read(plan.ledger);

    succeeded(await w.task(["init", "."]));
    assertEquals(stored(), files);
    const left = Object.keys(w.tree(".claude/vaultgate")).map((path) => path.split("/").at(-1));
    assertEquals(left.sort(), [
      "",
      ".gitignore",
      ".prettierrc",
      "data",
      "install.json",
      "vaultgate",
    ]);
    assertEquals(sameKeys(await read(), answers), answers);
    assertMatch(succeeded(await w.cli(["doctor"])).stdout, /The gates hold/);
    const manifest = w.json(".claude/vaultgate/install.json");
    assertEquals(handlersOf(w.json(w.settings).hooks), handlersOf(manifest.hooks));
    succeeded(await w.cli(["plan:check", closed.id]));

    // These two sessions were open during the upgrade. The scripts that their hook commands name are gone.
    refused(await old.call(write(w.path("web/a.js"), "")), "vaultgate doctor");
    const s = await w.session({ session: old.session, source: "compact" });
    planning = await w.session({ session: planning.session, source: "compact" });
    // The first release's record of a check does not count.
    if (commit === RELEASES[0]) allowed(await s.call(bash("cd web && sh check.sh"), agent));
    refused(await s.call(write(w.path("web/a.js"), "")), "only its running executor");
    refused(await s.call(write(w.path("api/a.js"), ""), agent), "covers only web");
    await s.run(["Added web/check.sh."], agent);
    refused(await s.call(execute(plan.steps[2])), "is not approved");
    await play(s, review(plan.steps[1]));
    const prompt = s.transcript.told.findLast(({ who, text }) =>
      who === "reviewer" && text.includes("packet")
    ).text;
    assertMatch(prompt, /seen to pass[^]*web:check\.sh/);
    assertStringIncludes((await s.fire("Stop")).refuse, "step-03-docs");
    const exit = { tool: "ExitPlanMode", input: { planFilePath, plan: PLAN } };
    refused(await planning.call(exit), "has 1 of 2 reviews");
    await play(planning, critic(planFilePath, PASS), exit);

    const fresh = await w.session();
    assertStringIncludes(fresh.started.context, "shop/limits: active, 2 of 3 steps done");
    failed(await w.cli(["plan:check", plan.id]), 2, "step-03-docs");
    await play(
      fresh,
      execute(plan.steps[2], write(w.path("api/README.md"), "Limits.\n")),
      review(plan.steps[2]),
      bash("vaultgate plan:close --summary Done"),
    );
    succeeded(await w.cli(["plan:check", plan.id]));
    assertEquals((await w.status(plan)).steps.map(({ rounds }) => rounds), [2, 1, 1]);
    assertEquals(w.read(plan.ledger).slice(0, ledger.length), ledger);

    succeeded(await w.cli(["uninstall"]));
    assertEquals(Object.keys(w.tree(".claude")), [".claude/vaultgate.json"]);
  });
}

Deno.test("under a version 1 approval, only what is new in .claude is a change", {
  ignore: NO_HISTORY,
}, async () => {
  using w = await installed("0510bec");
  const [plan, s] = [w.plan({ schema: "api" }), await w.session()];
  w.write("api/.claude/commands/old.md", "old\n");
  await play(s, review(plan.master), execute(plan.steps[0]), review(plan.steps[0]));
  succeeded(await w.task(["init", "."]));
  succeeded(await w.cli(["plan:check"]));
  const later = new Date(Date.now() + 2000);
  Deno.utimeSync(w.write("api/.claude/commands/new.md", "new\n"), later, later);
  failed(await w.cli(["plan:check"]), 2, "approval: api:.claude/commands/new.md.");
});
