import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { bash, dispatch, write } from "../../lib/install/simulation/script.ts";
import { appears } from "../support/checks.ts";
import { hook, hosted } from "../support/shipping.ts";
import { execute, failed, play, review, succeeded } from "../support/workspace.ts";
import { apiError, leftRunning, made, unattended } from "./runner.ts";

/** A plan of one step, with its plan review done. */
async function ready(flags) {
  const w = await hosted(["api"]);
  await made(w, ["a:api"], flags);
  await play(await w.session(), review(w.p.master));
  return Object.assign(w, {
    step: w.p.steps[0],
    partial: write(w.path("api/partial.js"), "half\n"),
  });
}

const rest = (
  w,
) => [
  execute(w.step, write(w.path("api/whole.js"), "whole\n")),
  review(w.step),
  review(w.p.master, "APPROVED"),
];
const never = () => new Promise(() => {});
const NO_RETRIES = { variables: { CLAUDE_CODE_MAX_RETRIES: "0" } };

async function assertFinished(w) {
  const { state, steps: [{ rounds }] } = await w.status(w.p);
  assertEquals([state, rounds, await leftRunning(w)], ["done", 1, []]);
}

/** Nothing of the first run is left, and a second finishes the plan in its first round. */
async function assertRecovers(w, script = rest(w)) {
  assertEquals([await leftRunning(w), (await w.status(w.p)).steps[0].rounds], [[], 0]);
  const run = succeeded(await unattended(w, script));
  await assertFinished(w);
  return run;
}

function stoppedFor(run, reason, words) {
  failed(run, 2, words);
  assertEquals(run.json.stopped, reason);
}

for (const status of [429, 529]) {
  Deno.test(`a ${status} stops a run that may not wait, and the next executor is told of the partial edits`, async () => {
    using w = await ready();
    stoppedFor(
      await unattended(
        w,
        [execute(w.step, w.partial, ...apiError(status))],
        ["--no-wait"],
        NO_RETRIES,
      ),
      "rate-limit",
      `${status}`,
    );
    assertMatch((await assertRecovers(w)).heard("executor"), /cut short[^]*api:partial\.js/);
  });
}

Deno.test("limits are waited out, for longer each time, and never past --hours", async () => {
  using w = await ready();
  const limited = (status) => execute(w.step, ...apiError(status));
  const late = await unattended(w, [limited(429)], [], {
    ...NO_RETRIES,
    fakeClock: { hours: 0.008 },
  });
  assertEquals([late.json.stopped, late.json.waited], ["time", 0]);
  const run = await unattended(
    w,
    [limited(429), limited(529), limited(429), limited(429), ...rest(w)],
    [],
    { ...NO_RETRIES, fakeClock: {} },
  );
  assertEquals([run.json.stopped, Math.round(run.json.waited / 30_000) / 2], [
    undefined,
    0.5 + 1 + 2 + 5,
  ]);
  await assertFinished(w);
});

Deno.test("a 401 stops the run for the person", async () => {
  using w = await ready();
  stoppedFor(await unattended(w, [execute(w.step, ...apiError(401))]), "needs-human", "401");
  await assertRecovers(w);
});

Deno.test("a hung agent is ended and started again, three times at most", async () => {
  using w = await ready();
  const hung = () => execute(w.step, never);
  w.configure({ run: { idleMinutes: 0.1 } });
  stoppedFor(
    await unattended(w, [hung(), hung(), hung()]),
    "blocked",
    "failed 3 times. The last time, it was silent",
  );
  w.configure({ run: {} });
  await assertRecovers(w);
});

Deno.test("a denied command is reported with the rule that allows it", async () => {
  using w = await ready();
  const test = () => bash("cd api && node --version && npm test -- --silent");
  const run = await unattended(w, [
    dispatch("executor", w.step, test(), "BLOCKED: I may not run the tests."),
  ]);
  stoppedFor(run, "blocked", "I may not run the tests");
  const [{ rules }] = run.json.denied;
  assert(rules.includes("Bash(npm test *)"), rules);

  const settings = w.json(w.settings);
  w.write(w.settings, {
    ...settings,
    permissions: { allow: [...settings.permissions.allow, ...rules] },
  });
  const again = await assertRecovers(w, [execute(w.step, test()), ...rest(w).slice(1)]);
  assertEquals(again.json.denied, []);
});

Deno.test("the reviewer is told that a denied command never ran", async () => {
  using w = await ready();
  const run = await assertRecovers(w, [
    execute(w.step, w.partial, bash("cd api && npm test")),
    ...rest(w).slice(1),
  ]);
  assertStringIncludes(run.heard("reviewer"), "`npm test` was denied by the permissions");
});

Deno.test("any 5xx is waited out, and an overflowing context gets a fresh agent", async () => {
  using w = await ready();
  const tooLong = apiError(400, {}, "prompt is too long: 250000 tokens > 200000 maximum");
  const down = [503, 500, 502, 503].map((status) => execute(w.step, ...apiError(status)));
  const script = [...down, execute(w.step, ...tooLong), ...rest(w)];
  const run = await unattended(w, script, [], { ...NO_RETRIES, fakeClock: {} });
  assertEquals([run.json.stopped, Math.floor(run.json.waited / 30_000)], [undefined, 17]);
  await assertFinished(w);
});

Deno.test("run.agentMinutes and --hours end an agent at work, and its edits are kept", async () => {
  using w = await ready();
  w.configure({ run: { agentMinutes: 0.25 } });
  const script = [
    execute(w.step, w.partial, never),
    execute(w.step, never),
    execute(w.step, never),
  ];
  const run = await unattended(w, script, ["--hours", "0.01"]);
  stoppedFor(run, "time", "that --hours allows");
  assertStringIncludes(run.stderr, '"run.agentMinutes" allows');
  w.configure({ run: {} });
  assertStringIncludes((await assertRecovers(w)).heard("executor"), "api:partial.js");
});

Deno.test("--hours ends a set-up that keeps printing", async () => {
  using w = await ready();
  w.configure({ setup: { api: "while sleep 0.2; do echo waiting; done" } });
  stoppedFor(await unattended(w, [], ["--hours", "0.002"]), "time", "that --hours allows");
  assertEquals(await leftRunning(w), []);
  w.configure({ setup: {} });
  // A run that is done does not wait for its hours to pass.
  succeeded(await unattended(w, rest(w), ["--hours", "5"]));
});

Deno.test("a report ends its agent's commands, and the person's Stop hook does not replace it", async () => {
  using w = await ready();
  const command = `grep -q '"stop_hook_active":true' || { echo Say goodbye. >&2; exit 2; }`;
  const hooks = { Stop: [{ hooks: [{ type: "command", command }] }] };
  w.configure({
    run: { allow: ["Bash(sleep *)"], args: ["--settings", JSON.stringify({ hooks })] },
  });
  const server = { tool: "Bash", input: { command: "sleep 900", run_in_background: true } };
  const run = await assertRecovers(w, [
    execute(w.step, w.partial, server, "It is written.", "Goodbye."),
    review(w.step, "APPROVED", "Goodbye."),
  ]);
  assertMatch(run.heard("reviewer"), /It is written[^]*Goodbye/);
});

Deno.test("a subscription pays in place of a stray key, and nohup outlasts a closed terminal", async () => {
  using w = await ready();
  let runner;
  const hangUp = () => (runner.kill("SIGHUP"), w.partial);
  const run = succeeded(
    await unattended(w, [execute(w.step, hangUp), review(w.step)], [], {
      variables: { CLAUDE_CODE_OAUTH_TOKEN: "dummy-token" },
      wrapper: ["nohup"],
      onStart: (child) => runner = child,
    }),
  );
  assertStringIncludes(run.stderr, "Your subscription pays");
  assertEquals([...run.credentials], ["Bearer dummy-token"]);
  await assertFinished(w);
});

Deno.test("a signer that waits hangs no run, and outlives none", async () => {
  using w = await ready();
  w.write("../signer", `#!/bin/sh\ntouch ${w.base}/signing\nsleep 900\n`);
  Deno.chmodSync(w.path("../signer"), 0o755);
  await w.git("api", "config", "commit.gpgSign", "true");
  await w.git("api", "config", "gpg.program", w.path("../signer"));
  let script = rest(w);
  for (const signal of ["SIGTERM", "SIGKILL"]) {
    const onStart = (child) => appears(w, "../signing").then(() => child.kill(signal));
    const run = await unattended(w, script, [], { onStart });
    assertEquals([run.code, await leftRunning(w)], [signal === "SIGKILL" ? 137 : 2, []]);
    Deno.removeSync(w.path("../signing"));
    script = [];
  }
  w.configure({ run: { idleMinutes: 0.1 } });
  assertStringIncludes((await unattended(w, [])).stderr, "It took more than 6 seconds");
  await assertFinished(w);
  await w.git("api", "config", "commit.gpgSign", "false");
  succeeded(await unattended(w, [], [w.p.id, "--ship"]));
  assertEquals(await w.git("api", "show", `${w.p.id}:whole.js`), "whole");
});

for (const jobs of [1, 3]) {
  Deno.test(`looping agents end within a request each of the budget, with ${jobs} at once`, async () => {
    using w = await hosted(["api"]);
    const names = [..."abc"].slice(0, jobs);
    await made(
      w,
      names.map((name) => `${name}:api`),
      names.flatMap((name) => ["--after", `${name}=`]),
    );
    await play(await w.session(), review(w.p.master));
    const loop = (step, at) =>
      execute(step, write(w.path(`api/${at}.js`), "half\n"), ...Array(200).fill(bash("ls")));
    const run = await unattended(w, w.p.steps.map(loop), ["--budget", "0.0003"]);
    stoppedFor(run, "budget", "--budget allows");
    const { usd } = run.json.cost;
    assert(usd >= 0.0003 && usd <= 0.0003 + jobs * usd / run.requests.length, `${usd}`);
    const again = succeeded(
      await unattended(w, [
        ...w.p.steps.flatMap((step) => [execute(step), review(step)]),
        review(w.p.master, "APPROVED"),
      ], ["--budget", "1"]),
    );
    assertMatch(again.heard("executor"), /cut short[^]*api:0\.js/);
  });
}

for (const signal of ["SIGINT", "SIGKILL"]) {
  Deno.test(`${signal} ends the agent, its command and its check, and a second runner cannot start before that`, async () => {
    using w = await ready([
      "--check",
      "a=test -f whole.js || { touch ~/../checking; sleep 600; }",
    ]);
    w.configure({ run: { args: ["--allowedTools", "Bash(sleep *)"] } });
    const background = { tool: "Bash", input: { command: "sleep 601", run_in_background: true } };
    let rival;
    const onStart = async (child) => {
      while (!w.exists("../checking")) await new Promise((resolve) => setTimeout(resolve, 100));
      rival = await w.cli(["plan:run"]);
      child.kill(signal);
    };
    const run = await unattended(
      w,
      [execute(w.step, w.partial, background, bash("vaultgate check"))],
      [],
      { onStart },
    );
    failed(rival, 2, "another plan:run is at work");
    if (signal === "SIGINT") stoppedFor(run, "needs-human", "interrupted");
    else assertEquals(run.code, 137);
    const script = [
      execute(w.step, write(w.path("api/whole.js"), "whole\n"), bash("vaultgate check")),
      ...rest(w).slice(1),
    ];
    assertStringIncludes((await assertRecovers(w, script)).heard("executor"), "api:partial.js");
  });
}

const SETTING_ASIDE = {
  "puts them back": `trap 'sleep 0.3; cp .git/aside index.js; exit 1' INT`,
  "does not": "",
};

for (const [outcome, trap] of Object.entries(SETTING_ASIDE)) {
  Deno.test(`Ctrl-C loses no edits that a commit hook has set aside, if it ${outcome}`, async () => {
    using w = await hosted(["api"]);
    const setAside = "cp index.js .git/aside; git show HEAD:index.js > index.js";
    hook(w, "api", "pre-commit", `${trap}\n${setAside}; kill -INT $(cat .git/runner); sleep 20`);
    const { master, steps: [step] } = await made(w, ["a:api"]);
    const save = () => {
      w.write("api/index.js", "mine\n");
      return "APPROVED";
    };
    const moves = [
      review(master),
      execute(step, write(w.path("api/a.js"), "a\n")),
      review(step, save),
    ];
    const onStart = ({ pid }) => w.write("api/.git/runner", `${pid}`);
    const { json } = await unattended(w, moves, ["--here"], { onStart });
    const [, id] = /index\.js\. `vaultgate restore (\w+)`/.exec(json.warnings.join()) ?? [];
    assertEquals([json.stopped, id === undefined], ["needs-human", trap !== ""]);
    if (id) succeeded(await w.cli(["restore", id]));
    assertEquals(w.read("api/index.js"), "mine\n");
  });
}
