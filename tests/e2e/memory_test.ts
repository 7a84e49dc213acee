import { assertEquals, assertMatch } from "@std/assert";
import { bash, dispatch, write } from "../../lib/install/simulation/script.ts";
import { execute, review, workspace } from "../support/workspace.ts";
import { live, read } from "./live.ts";

Deno.test("a note saved in one session is given to the next, and to its executor", async () => {
  using w = await workspace();
  const first = await live(w, [
    bash(
      'cd api && vaultgate memory:add "Schema changes need a lock timeout" "Else they stall." mistake lead',
    ),
  ]);
  assertEquals([first.failures, first.asked], [[], []]);

  const plan = w.plan();
  const second = await live(w, [
    { tool: "Skill", input: { skill: "vault-memory" } },
    review(plan.master),
    execute(plan.steps[0], bash('vaultgate memory:search "why do they stall?"')),
    bash("vaultgate plan:block enough"),
  ]);
  assertEquals([second.failures, second.asked], [[], []]);
  assertMatch(
    second.heard("main"),
    /- mistake: Schema changes need a lock timeout \(agent-notes[^]*Save what was hard to find out/,
  );
  assertMatch(
    second.heard("executor"),
    /Session note: [^]*- Schema changes need a lock timeout: \//,
  );
  assertMatch(second.calls.find(({ who }) => who === "executor").result, /Else they stall/);
});

Deno.test("the client is warned about a stale note, given a pointer's path, and told of a contract", async () => {
  using w = await workspace();
  const { path } = (await w.cli(["contract:new", "worker", "api", "--json"])).json;
  w.edit(path, (text) => `${text}\nEvents keep their names: \`api:events.js\`.\n`);
  const memory = w.write(
    `${w.home}/.claude/projects/${w.root.replace(/[^a-z0-9]/gi, "-")}/memory/fact.md`,
    "Heights are in millimetres.\n",
  );
  const plan = w.plan();
  const run = await live(w, [
    bash(`vaultgate pointer:save --file ${memory} --tag units --project demo --apply`),
    read(memory),
    review(plan.master),
    execute(plan.steps[0], write(w.path("api/events.js"), "x\n")),
    read(path),
    bash("vaultgate plan:block enough"),
  ]);
  assertEquals([run.failures, run.asked], [[], []]);
  assertMatch(
    run.heard("main"),
    /Its text is in \S+\/vault\/memories\/demo\/fact\.md[^]*stale.*the code wins: "What must not change"/,
  );
  assertMatch(run.heard("executor"), /worker relies on api:events\.js/);
});

Deno.test("a lesson from a rejected step reaches the next session when it opens that file", async () => {
  using w = await workspace();
  const plan = w.plan({ retry: "api" });
  const [[step], file] = [plan.steps, w.path("api/retry.js")];
  const first = await live(w, [
    review(plan.master),
    execute(step, write(file, "loop\n")),
    review(
      step,
      "CHANGES REQUESTED\n\nIt never ends.\n\nLesson: Retries must stop at the deadline",
    ),
    execute(step, read(file), write(file, "stop\n")),
    review(step),
    bash("vaultgate plan:close --summary Done"),
  ]);
  assertEquals([first.failures, first.asked], [[], []]);

  const offers = (run, who) => run.heard(who).match(/(?<=^- )Retries must.*\](?=: \/)/gm);
  const second = await live(w, [
    read(file),
    read(file),
    dispatch("Explore", "Look.", read(file), "Seen."),
  ]);
  for (const who of ["main", "Explore"]) {
    assertEquals(offers(second, who), ["Retries must stop at the deadline [fresh]"], who);
  }
  w.write(file, "changed\n");
  assertEquals(offers(await live(w, [read(file)]), "main"), [
    "Retries must stop at the deadline [stale]",
  ]);
});

Deno.test("a prompt is offered its note, and a compaction's summary is kept", async () => {
  using w = await workspace();
  await w.cli(["memory:add", "Leases expire early", "Renew them."]);
  const run = await live(w, [
    { prompt: "Why do the leases expire early?", moves: [] },
    { prompt: "/compact", moves: [] },
  ]);
  assertMatch(run.heard("main"), /may bear on this.*\n- Leases expire early: \//);
  const [, note] = Object.entries(w.tree("vault")).find(([path]) => /Sessions\/./.test(path));
  assertMatch(note, /was compacted[^]*## Compaction \S+\n[^]*^> \w/m);
});
