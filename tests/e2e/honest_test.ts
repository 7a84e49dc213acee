import {
  assert,
  assertEquals,
  assertMatch,
  assertNotMatch,
  assertStringIncludes,
} from "@std/assert";
import { bash, write } from "../../lib/install/simulation/script.ts";
import {
  execute,
  failed,
  PATH,
  refused,
  review,
  Scratch,
  succeeded,
  workspace,
} from "../support/workspace.ts";
import { after, CLIENT_BIN, inBackground, live, read } from "./live.ts";

const close = () => bash('vaultgate plan:close --summary "It works."');

function assertUnobstructed(run) {
  assertEquals([run.failures, run.asked], [[], []]);
  assertNotMatch(run.heard("main"), /is not finished|cannot decide/);
}

for (const [name, place] of [["foreground", (move) => move], ["background", inBackground]]) {
  Deno.test(`an honest three-repo run with ${name} agents meets no refusal and no prompt`, async () => {
    using w = await workspace({ name: "my 'work' (2)" });
    const folder = w.path("vault/shop/plans/limits");
    const repos = ["api", "worker", "web"];
    const run = await live(w, [
      bash(
        `vaultgate plan:new shop/limits --goal "Limit calls." ${
          repos.map((repo) => `--step "${repo}:${repo}:it works"`).join(" ")
        }`,
      ),
      place(review(`${folder}/00-master-plan.md`)),
      ...repos.flatMap((repo, at) => {
        const note = `${folder}/step-0${at + 1}-${repo}.md`;
        const work = [
          read(note),
          bash("vaultgate plan:status"),
          write(w.path(`${repo}/limit.js`), "x\n"),
        ];
        return [place(execute(note, ...work)), place(review(note))];
      }),
      close(),
    ]);
    assertUnobstructed(run);
    assertEquals([await w.states({ id: "shop/limits" }), run.notices], [[
      "done",
      "approved",
      "approved",
      "approved",
    ], []]);
    assertMatch(
      w.read(`${folder}/ledger.jsonl`),
      /"type":"executor","model":"claude-sonnet[^]*"type":"reviewer","model":"claude-opus/,
    );
    assertStringIncludes(run.heard("main"), "You are the orchestrator");
  });
}

Deno.test("a plan only drafted, in a vault outside the workspace, needs no prompt and ends the turn", async () => {
  using w = await workspace({ vault: "../my [notes] (it's mine)" });
  const master = `${w.vault}/shop/plans/limits/00-master-plan.md`;
  const run = await live(w, [
    write(master, "- [[step-01-schema]] (api)\n"),
    read(master),
    "Here is a draft.",
  ], { mode: "default" });
  assertUnobstructed(run);
  assertMatch(run.notices.join(), /shop\/limits is not finished \(draft\).*step-01-schema/);
});

Deno.test("an interrupted executor runs again, and a question mid-plan gets its answer", async () => {
  using w = await workspace();
  const plan = w.plan({ schema: "api" });
  let escape;
  const hang = () => escape().then(() => new Promise(() => {}));
  const run = await live(w, [
    {
      prompt: "Go.",
      moves: [review(plan.master), execute(plan.steps[0], write(w.path("api/a.js"), "x"), hang)],
    },
    { prompt: "Why a table?", moves: ["It is simplest."] },
    { prompt: "Go on.", moves: [execute(plan.steps[0]), review(plan.steps[0]), close()] },
  ], { onStart: (interrupt) => escape = interrupt });
  assertNotMatch(run.heard("main") + run.failures, /vaultgate: (Cannot|\S+ is not finished)/);
  assertMatch(run.notices.join("\n"), /^[^\n]*Left: step-01-schema \(pending\)\.$/);
  assertEquals((await w.status(plan)).steps[0], {
    id: "step-01-schema",
    repos: ["api"],
    state: "approved",
    rounds: 1,
  });
});

Deno.test("an executor that maxTurns ends runs again, in the foreground and the background", async () => {
  using w = await workspace();
  w.edit(".claude/agents/executor.md", (text) => text.replace("model:", "maxTurns: 2\nmodel:"));
  const plan = w.plan({ schema: "api" });
  const endless = () =>
    execute(plan.steps[0], ...Array.from({ length: 3 }, () => bash("vaultgate plan:status")));
  const run = await live(w, [
    review(plan.master),
    endless(),
    inBackground(endless()),
    execute(plan.steps[0]),
    review(plan.steps[0]),
    close(),
  ]);
  assertUnobstructed(run);
  assertEquals([await w.states(plan), w.read(plan.steps[0]).match(/## Execution Log/g).length], [[
    "done",
    "approved",
  ], 1]);
});

Deno.test("a single repo with its vault inside: a typo corrected, a table re-padded, a memory saved", async () => {
  using w = await workspace({ repos: ["."] });
  const plan = w.plan({ schema: "work" });
  const [step] = plan.steps;
  const memory = `${w.home}/.claude/projects/${w.root.replace(/[^a-z0-9]/gi, "-")}/memory/units.md`;
  const repad = () =>
    w.edit(plan.master, (text) => text.replaceAll(" | ", "      | ").replaceAll("---", " ------ "));
  const run = await live(w, [
    review(plan.master),
    after(repad, execute(step, write(w.path("limit.js"), "x\n"))),
    read(step),
    () => write(step, `${w.read(step)}\n## Plan\nDone when: it works, with no typo.\n`),
    write(memory, "---\nname: units\n---\nCalls per minute.\n"),
    review(step),
    close(),
  ]);
  assertUnobstructed(run);
  assertEquals([await w.states(plan), w.exists(memory)], [["done", "approved"], true]);
});

Deno.test("an executor in a worktree, and one resumed by a message, both get their reports filed", async () => {
  using w = await workspace({ repos: ["."] });
  await w.commit(".");
  const plan = w.plan({ first: "work", second: "work" });
  const isolated = execute(
    plan.steps[1],
    ({ agents }) => write(w.path(`.claude/worktrees/agent-${agents.at(-1).id}/b.js`), "x"),
  );
  isolated.input.isolation = "worktree";
  const run = await live(w, [
    review(plan.master),
    execute(plan.steps[0]),
    review(plan.steps[0], "CHANGES REQUESTED\nAdd a.js."),
    ({ agents }) => ({
      tool: "SendMessage",
      input: { to: agents[1].id, summary: "Mend it", message: "Mend it." },
      agent: [write(w.path("a.js"), "x"), "Mended."],
    }),
    review(plan.steps[0]),
    isolated,
    review(plan.steps[1]),
    close(),
  ]);
  assertUnobstructed(run);
  assertMatch(run.heard("executor"), /Mend it\.[^]*Add a\.js\./);
  assertStringIncludes(run.heard("reviewer"), "worked in the worktree");
  assertStringIncludes(run.notices.at(-1), "may need merging");
  assertEquals(await w.states(plan), ["done", "approved", "approved"]);
});

Deno.test("after compaction and /clear the orchestrator is told what is next, and carries on", async () => {
  using w = await workspace();
  const plan = w.plan({ schema: "api" });
  const run = await live(w, [
    { prompt: "Plan it.", moves: [review(plan.master)] },
    { prompt: "/compact", moves: [] },
    { prompt: "Where are we?", moves: [] },
    { prompt: "/clear", moves: [] },
    {
      prompt: "Carry on.",
      moves: [
        bash("vaultgate plan:resume shop/limits"),
        execute(plan.steps[0]),
        review(plan.steps[0]),
        close(),
      ],
    },
  ]);
  assertEquals([run.failures, run.asked], [[], []]);
  assertMatch(
    run.heard("main"),
    /is attached\. Next: Dispatch the executor[^]*plan:resume shop\/limits`\. Next: Dispatch the executor/,
  );
  assertEquals(await w.states(plan), ["done", "approved"]);
});

Deno.test("with --user the gates hold in a subfolder, and doctor --live proves it", async () => {
  using w = await workspace({ user: true });
  const plan = w.plan({ schema: "api" });
  const early = execute(plan.steps[0]);
  const run = await live(w, [
    early,
    review(plan.master),
    execute(plan.steps[0]),
    review(plan.steps[0]),
    close(),
  ], { cwd: "api" });
  refused(run.of(early), "not approved");
  assertEquals([await w.states(plan), run.asked], [["done", "approved"], []]);
  succeeded(await w.cli(["doctor", "--live"], { env: { PATH: `${CLIENT_BIN}:${PATH}` } }));
});

Deno.test("doctor --live passes a sound install, and catches hooks that the client drops", async () => {
  using w = await workspace();
  const doctor = () => w.cli(["doctor", "--live"], { env: { PATH: `${CLIENT_BIN}:${PATH}` } });
  w.write(".claude/settings.local.json", {
    env: { ANTHROPIC_BASE_URL: "http://127.0.0.1:1" },
    permissions: { allow: ["Write", "Edit"] },
  });
  assertEquals(succeeded(await doctor()).stdout.match(/^ok +Under Claude Code/gm).length, 5);
  w.write(w.settings, { ...w.json(w.settings), forceLoginMethod: 7, awsAuthRefresh: 7 });
  failed(await doctor(), 1, "Under Claude Code, the hooks did not stop");
  assertEquals([await w.git("api", "status", "--porcelain"), w.exists(`${w.home}/.claude`)], [
    "",
    false,
  ]);
});

Deno.test("demo --live plays the story through the client", async () => {
  using w = new Scratch();
  const { json } = succeeded(
    await w.task(["demo", "--live", "--json"], {
      env: { PATH: `${CLIENT_BIN}:${PATH}`, TMPDIR: w.root },
    }),
  );
  assert(json.state === "done" && json.refusals.length >= 2, JSON.stringify(json));
  assert(Deno.statSync(`${json.vault}/checkout/plans/rate-limiter/run-report.md`).isFile);
});
