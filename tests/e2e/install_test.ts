// Getting vaultgate, under the real client.
import { assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import { dirname, join } from "@std/path";
import { bash, dispatch, write } from "../../lib/install/simulation/script.ts";
import { RULES_FILE } from "../../lib/workspace/workspace.ts";
import { pluginCheckout } from "../support/plugin.ts";
import {
  allowed,
  execute,
  NETWORK,
  PATH,
  refused,
  review,
  run,
  Scratch,
  succeeded,
  workspace,
} from "../support/workspace.ts";
import { CLIENT_BIN, live } from "./live.ts";

const RULES = "You are the orchestrator";
const BRIEF = "vaultgate: the vault is";
const NO_SANDBOX =
  (await run("sh", ["-c", "command -v socat && bwrap --ro-bind / / --unshare-all true"])).code !==
    0;

/** How often each text reached the main thread. */
function counts(transcript, ...texts) {
  return texts.map((text) => transcript.heard("main").split(text).length - 1);
}

/** Runs `claude plugin`, which calls no model. */
async function plugin(w, ...args) {
  const env = {
    HOME: w.home,
    CLAUDE_CONFIG_DIR: `${w.home}/.claude`,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  };
  return succeeded(
    await run(join(CLIENT_BIN, "claude"), ["plugin", ...args], { cwd: w.base, env }),
  );
}

async function installPlugin(w) {
  const source = pluginCheckout(w);
  await plugin(w, "install", "vaultgate", "--marketplace", source);
  return source;
}

Deno.test("the rules load once beside AGENTS.md: at the top, in a worktree, and under --user", async () => {
  using w = await workspace({ repos: ["."] });
  w.write("AGENTS.md", "Indent with tabs.\n");
  await w.git(".", "add", "AGENTS.md");
  await w.git(".", "commit", "-qm", "Say how to indent");
  const loaded = async (options) =>
    counts(await live(w, [], options), "Indent with tabs", RULES, BRIEF);
  assertEquals(await loaded(), [1, 1, 1]);
  assertEquals(await loaded({ args: ["--worktree", "uncommitted"] }), [1, 1, 1]);
  await w.git(".", "add", ".claude/rules");
  await w.git(".", "commit", "-qm", "Add the rules");
  assertEquals(await loaded({ args: ["--worktree", "committed"] }), [1, 1, 1]);

  using many = await workspace({ repos: ["api"], user: true });
  many.write("api/AGENTS.md", "Indent with tabs.\n");
  assertEquals(counts(await live(many, [], { cwd: "api" }), "Indent with tabs", RULES, BRIEF), [
    1,
    1,
    1,
  ]);
  assertEquals(counts(await live(many, [], { cwd: many.home }), RULES, BRIEF), [0, 0]);
});

Deno.test("under --user, the gates hold in a repo's worktree outside the workspace", async () => {
  using w = await workspace({ repos: ["api"], user: true });
  const cwd = `${w.base}/elsewhere`;
  await w.git("api", "worktree", "add", "-q", "--detach", cwd);
  const move = execute(w.plan({ a: "api" }).steps[0]);
  const played = await live(w, [move], { cwd });
  refused(played.of(move), "is not approved");
  assertEquals(counts(played, RULES, BRIEF), [1, 1]);
});

/** Plays a session, and gives how often each thread had the rules in its requests. */
async function rulesSent(w, script, options) {
  const sent = {};
  const onRequest = (who, body) => (sent[who] ??= new Set()).add(body.split(RULES).length - 1);
  await live(w, script, { ...options, onRequest });
  return Object.fromEntries(Object.entries(sent).map(([who, counts]) => [who, [...counts]]));
}

Deno.test("no subagent is sent the orchestrator's rules, or a formatter comment", async () => {
  using w = await workspace({ repos: ["."] });
  await w.commit(".");
  const plan = w.plan({ a: "work" });
  const planFile = w.write(`${w.home}/.claude/plans/limit.md`, "# Plan\n\nLimit calls.\n");
  const readCode = { tool: "Read", input: { file_path: w.path("index.js") } };
  const moves = [
    review(plan.master),
    execute(plan.steps[0], readCode),
    dispatch("plan-critic", planFile),
  ];
  const bodies = [];
  const played = await live(w, moves, { onRequest: (who, body) => bodies.push({ who, body }) });
  assertEquals(played.agents.map(({ type }) => type), ["reviewer", "executor", "plan-critic"]);
  for (const { who, body } of bodies) {
    assertEquals(body.split(RULES).length - 1, who === "main" ? 1 : 0, who);
    assertNotMatch(body, /(prettier|deno-fmt)-ignore/, who);
  }
  const helper = () => [dispatch("general-purpose", "Look around.")];
  const onlyMain = { "main": [1], "general-purpose": [0] };
  assertEquals(await rulesSent(w, helper(), { args: ["--worktree", "x"] }), onlyMain);

  using user = await workspace({ repos: ["api"], user: true, name: "my (own) [code] {x}+!" });
  for (const cwd of [".", "api"]) assertEquals(await rulesSent(user, helper(), { cwd }), onlyMain);
});

Deno.test("the main thread has the rules once after a resume, a fork, a compaction and /clear", async () => {
  using w = await workspace({ repos: ["api"] });
  const id = crypto.randomUUID();
  const turns = ["Go.", "/compact", "Go.", "/clear", "Go."].map((prompt) => ({
    prompt,
    moves: [],
  }));
  const once = { main: [1] };
  assertEquals(await rulesSent(w, [], { args: ["--session-id", id] }), once);
  assertEquals(await rulesSent(w, [], { args: ["--resume", id, "--fork-session"] }), once);
  assertEquals(await rulesSent(w, turns, { args: ["--resume", id] }), once);

  w.edit(RULES_FILE, (text) => `${text}\n${"Mind the style guide. ".repeat(500)}`);
  assertMatch(
    (await live(w, [])).heard("main"),
    /Save tokens[^]*Mind the style[^]*Read the rest in/,
  );
});

Deno.test("a client that does not finish in time is ended", async () => {
  using w = await workspace({ repos: ["api"] });
  const never = () => new Promise(() => {});
  const error = await live(w, [never], { seconds: 3 }).catch((error) => error);
  assertStringIncludes(error.message, "did not finish in time");
});

Deno.test("the flags that doctor and the manual name load no hook", async () => {
  using w = await workspace({ repos: ["api"] });
  for (
    const args of [["--bare"], ["--safe-mode"], ["--restricted"], ["--setting-sources", "user"]]
  ) {
    assertEquals(counts(await live(w, [], { args }), BRIEF), [0], args[0]);
    assertStringIncludes((await w.cli(["doctor"])).stdout, args[0]);
  }
});

Deno.test("in the client's sandbox, a plan and a note reach a vault outside the workspace", {
  ignore: NO_SANDBOX,
}, async () => {
  using w = await workspace({ repos: ["."], vault: "../notes" });
  w.write(`${w.home}/.claude/settings.json`, {
    sandbox: { enabled: true, failIfUnavailable: true },
  });
  const [master, step] = ["00-master-plan", "step-01-a"].map((name) =>
    `${w.vault}/a/plans/b/${name}.md`
  );
  w.configure({ checks: { work: "test -s a.js" } });
  const played = await live(w, [
    bash("vaultgate plan:new a/b --step 'a:work:it works'"),
    bash("vaultgate memory:add Tides 'In millimetres.' decision"),
    review(master),
    execute(step, write(w.path("a.js"), "x\n"), bash("vaultgate check")),
    review(step),
    bash("vaultgate plan:close --summary Done."),
  ]);
  assertEquals([played.failures, played.asked], [[], []]);
  assertEquals(await w.states({ id: "a/b" }), ["done", "approved"]);

  w.write(w.settings, { ...w.json(w.settings), sandbox: undefined });
  const without = await live(w, [bash("vaultgate plan:new a/c")]);
  assertMatch(without.failures.join(), /read-only/i);
});

Deno.test("the plugin validates and installs, and only a typed /vaultgate:setup gates the workspace", async () => {
  using w = new Scratch();
  await w.repo("api");
  const source = await installPlugin(w);
  for (const path of [source, `${source}/.claude-plugin/plugin.json`]) {
    await plugin(w, "validate", "--strict", path);
  }
  // An empty HOME, and no Deno on PATH: setup gets it from npm.
  const variables = {
    ...NETWORK,
    TMPDIR: w.temp,
    PATH: PATH.split(":").filter((folder) => !w.exists(`${folder}/deno`)).join(":"),
  };
  const before = w.tree();
  const skill = { tool: "Skill", input: { skill: "vaultgate:setup" } };
  const script = bash(`sh ${source}/.claude-plugin/setup.sh`);
  const agent = await live(w, [skill, script, "/vaultgate:setup"], {
    variables,
    permit: () => true,
  });
  refused(agent.of(skill), "disable-model-invocation");
  refused(agent.of(script), "Only the person");
  assertEquals([w.tree(), agent.notices], [before, []]);

  const typed = [{ prompt: "/vaultgate:setup --strict", moves: [] }];
  const offline = await live(w, typed, {
    variables: {
      ...variables,
      NPM_CONFIG_REGISTRY: "http://127.0.0.1:1",
      npm_config_fetch_retry_mintimeout: "1",
      npm_config_fetch_retry_maxtimeout: "1",
    },
  });
  assertMatch(offline.notices.join(), /no gate was added[^]*Cannot fetch Deno/);
  assertEquals(w.tree(), before);
  const setup = await live(w, typed, { variables, seconds: 400 });
  assertMatch(setup.notices.join(), /Installed vaultgate[^]*start a new one/);

  await plugin(w, "uninstall", "vaultgate");
  for (const path of [source, `${w.home}/.npm`]) Deno.removeSync(path, { recursive: true });
  const [edit, status] = [write(w.path("api/a.js"), ""), bash("vaultgate plan:status")];
  const gated = await live(w, [edit, status], { variables });
  refused(gated.of(edit), "vaultgate");
  allowed(gated.of(status));
});

Deno.test("the plugin warns of a start below a workspace exactly when the gates did not load", async () => {
  using w = new Scratch();
  await installPlugin(w);
  for (const repo of ["many/api", "one", "mono"]) await w.repo(repo);
  for (const path of ["one/src/a", "mono/app/src/a"]) w.write(path, "");
  for (const root of ["many", "one", "mono/app"]) succeeded(await w.task(["init", root]));
  await w.repo("one/nested");
  for (
    const [cwd, loads, args] of [
      ["many", true],
      ["many/api", false],
      ["one/src", true],
      ["one", true, ["--worktree", "x"]],
      ["one/nested", false],
      ["mono/app/src", false],
    ]
  ) {
    const session = await live(w, [], { cwd, args });
    const warned = session.heard("main").includes("has no gates");
    assertEquals([counts(session, BRIEF)[0] > 0, warned], [loads, !loads], cwd);
  }
  const elsewhere = await live(w, [], { cwd: dirname(w.root) });
  assertEquals(counts(elsewhere, "vaultgate:"), [0]);
});
