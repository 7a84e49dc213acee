// The GitHub actions, each job on an empty machine, with the real client and mocks on loopback.
import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { copyFolder } from "../../lib/install/setup/copy.ts";
import { bash, emptyTranscript } from "../../lib/install/simulation/script.ts";
import { ScriptedModel } from "../../lib/install/simulation/scripted_model.ts";
import { SOURCE } from "../../lib/workspace/source.ts";
import { BusyGitHub } from "../support/busy_github.ts";
import { BRANCH, hosted } from "../support/shipping.ts";
import { CACHE, checkout, failed, PATH, run, succeeded } from "../support/workspace.ts";
import { CLIENT_BIN } from "./live.ts";
import { leftRunning } from "./runner.ts";

const PIN = `acme/vaultgate@${"a".repeat(40)}`;
const TOKEN = "token-of-the-forge";
const VAULT = "vaultgate-vault";
const REGISTRY = (await run("npm", ["config", "get", "registry"], { env: Deno.env.toObject() }))
  .stdout.trim();

const planner = (id, steps, ...last) => [
  "planner",
  bash(
    `vaultgate plan:new ${id} ${steps.map((each) => `--step '${each}:api:it works'`).join(" ")}`,
  ),
  ...last.length ? last : ["Planned."],
];
const executor = (name, text = name) => ["executor", bash(`echo ${text} > ${name}.js`), "Done."];
const approval = ["reviewer", "APPROVED"];
const planApproval = ["reviewer", "PLAN APPROVED"];

/** Records what a program can see of the variables, of its ancestors' and of git's config. */
const SPY = `{ env; git config --list; p=$$
while [ "$p" -gt 1 ] && ! grep -q '^act$' /proc/$p/comm; do tr '\\0' '\\n' </proc/$p/environ; p=$(ps -o ppid= -p $p | tr -d ' '); done
} >>"$SEEN/$1" 2>&1; true\n`;

async function setUp(w, hub) {
  const source = checkout(w);
  copyFolder(`${SOURCE}/.github`, `${source}/.github`);
  const key = `${w.base}/key`;
  succeeded(await run("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]));
  w.write("api/.github/vaultgate_signers", `ci ${w.read(`${key}.pub`)}`);
  w.write("api/spy.sh", SPY);
  for (const name of ["pre-commit", "pre-push", "reference-transaction"]) {
    Deno.chmodSync(w.write(`api/.hooks/${name}`, "#!/bin/sh\nsh spy.sh hook\n"), 0o755);
  }
  w.write("api/.claude/vaultgate.json", {
    vault: "~/vaultgate-vaults/api",
    repos: { api: "." },
    checks: { api: "sh spy.sh check" },
    setup: { api: "git config core.hooksPath .hooks" },
    run: { allow: ["Bash(sh spy.sh *)"] },
  });
  succeeded(await w.cli(["init", "--github", "--action", PIN]));
  await w.commit("api");
  await hub.host("api");
  await w.git(hub.bare("api"), "config", "uploadpack.allowAnySHA1InWant", "true");
  hub.before = (call, { headers }) => {
    const given = headers.get("authorization") ?? "";
    const isSignedIn = [TOKEN, btoa(`x-access-token:${TOKEN}`)].includes(given.split(" ")[1]);
    if (!isSignedIn) return new Response(call, { status: 403 });
  };
  Deno.mkdirSync(`${w.base}/seen`);

  /** Runs one job, through `act` if `workflow` is given. `agents` are their roles and moves, in order. */
  return async (name, payload, agents = [], { workflow, action = "run", onStart } = {}) => {
    const transcript = emptyTranscript();
    const left = [...agents];
    await using model = new ScriptedModel(transcript, () => {
      const [who, ...moves] = left.shift();
      return { who, moves };
    });
    const machine = Deno.makeTempDirSync({ dir: w.base });
    const repository = { "default_branch": "main", "full_name": "acme/api" };
    const event = w.write(`${machine}/event.json`, {
      repository,
      sender: { login: "me" },
      ...payload,
    });
    const noProxy = `127.0.0.1,${new URL(REGISTRY).hostname}`;
    const variables = {
      ...CACHE,
      "VAULTGATE_OFFLINE_STD": "1",
      "HOME": machine,
      "TMPDIR": machine,
      "SEEN": `${w.base}/seen`,
      "GITHUB_SERVER_URL": "http://github.localhost",
      "GITHUB_REPOSITORY": "acme/api",
      "GH_TELEMETRY": "false",
      "HTTP_PROXY": hub.env.HTTP_PROXY,
      "http_proxy": hub.env.HTTP_PROXY,
      "NO_PROXY": noProxy,
      "no_proxy": noProxy,
      "NPM_CONFIG_REGISTRY": REGISTRY,
      "NPM_CONFIG_CACHE": `${w.base}/npm`,
      "ANTHROPIC_BASE_URL": model.url,
      "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    };
    const secrets = w.write(`${machine}/secrets.yml`, {
      GITHUB_TOKEN: TOKEN,
      VAULTGATE_SIGNING_KEY: w.read(key),
      ANTHROPIC_API_KEY: "dummy-key",
    });
    const summary = `${machine}/summary.md`;
    const result = workflow
      ? await run("act", [
        ...[name, "-e", event, "-W", `.github/workflows/vaultgate-${workflow}.yml`],
        ...["-P", "ubuntu-latest=-self-hosted", "--local-repository", `${PIN}=${source}`],
        ...["--no-cache-server", "--action-offline-mode", "--secret-file", secrets],
        ...Object.entries(variables).flatMap((pair) => ["--env", pair.join("=")]),
      ], { cwd: w.path("api"), env: { HOME: machine, ACT_DISABLE_VERSION_CHECK: "1" } })
      : await run(Deno.execPath(), ["run", "-A", `${SOURCE}/scripts/action.ts`, action], {
        cwd: SOURCE,
        input: `${TOKEN}\n${w.read(key)}`,
        onStart,
        env: {
          ...variables,
          PATH: `${CLIENT_BIN}:${PATH}`,
          ANTHROPIC_API_KEY: "dummy-key",
          RUNNER_TEMP: machine,
          GITHUB_EVENT_NAME: name,
          GITHUB_EVENT_PATH: event,
          GITHUB_STEP_SUMMARY: summary,
        },
      });
    assert(
      !model.error && !left.length,
      `${model.error} ${left.length}\n${result.stdout}${result.stderr}`,
    );
    const heard = transcript.told.map(({ text }) => text).join("\n");
    return Object.assign(result, { heard, summary: w.exists(summary) && w.read(summary) });
  };
}

function testAction(name, test) {
  Deno.test(name, async () => {
    using w = await hosted(["api"], null);
    await using hub = new BusyGitHub(w);
    const job = await setUp(w, hub);
    const filesOn = (branch) => w.git(hub.bare("api"), "ls-tree", "-r", "--name-only", branch);
    await test({ w, hub, job, filesOn });
  });
}

function issueOf(number, title = "Limit the calls") {
  return {
    number,
    title,
    body: "Too many.",
    "html_url": `http://github.localhost/acme/api/issues/${number}`,
  };
}

const labelled = (issue) => ({ action: "labeled", label: { name: "vaultgate" }, issue });

testAction(
  "under act, a labelled issue becomes a signed pull request, and a later job fixes its check",
  async ({ w, hub, job, filesOn }) => {
    const title = `$(touch ${w.base}/ran) \`touch ${w.base}/ran\` \${{ secrets.GITHUB_TOKEN }}`;
    const spying = ["executor", bash("sh spy.sh agent"), ...executor("limit").slice(1)];
    const agents = [planner(BRANCH, ["a"]), planApproval, spying, approval];
    const first = succeeded(
      await job("issues", labelled(issueOf(7, title)), agents, { workflow: "run" }),
    );
    assertStringIncludes(first.heard, title);
    assertStringIncludes(hub.pulls[0].body, "Closes http://github.localhost/acme/api/issues/7");
    assert(!w.exists("../ran"));
    for (const who of ["agent", "check", "hook"]) {
      const seen = w.read(`../seen/${who}`);
      assertStringIncludes(seen, "GITHUB_REPOSITORY=acme/api");
      for (const secret of [TOKEN, btoa(`x-access-token:${TOKEN}`), "PRIVATE KEY"]) {
        assert(
          !seen.includes(secret),
          `The ${who} saw ${seen.split("\n").find((line) => line.includes(secret))}`,
        );
      }
    }

    const base = await hub.tip("api", "main");
    hub.mayRerun = false;
    hub.jobsFor = async (commit) => [{
      name: "test",
      passes: commit === base || (await filesOn(commit)).includes("fix.js"),
      log: "Error: too many calls\n",
    }];
    await hub.answer({ query: "query PullRequestByNumber", variables: { pr_number: 1 } });
    const red = {
      action: "completed",
      workflow_run: { conclusion: "failure", pull_requests: [{ number: 1 }] },
    };
    const second = succeeded(
      await job("workflow_run", red, [executor("fix"), approval], { workflow: "run" }),
    );
    assertStringIncludes(second.heard, "too many calls");
    assertMatch(await filesOn(BRANCH), /fix\.js\n.*\nlimit\.js/);
    assertStringIncludes(await filesOn(VAULT), "step-02-pull-request.md");

    const opened = { action: "synchronize", pull_request: await hub.payloadOf(hub.pulls[0]) };
    const verified = succeeded(
      await job("pull_request_target", opened, [], { workflow: "verify" }),
    );
    assertMatch(verified.stdout, /receipts cover the 2 files[^]*signed by ci/);
  },
);

testAction(
  "a stranger starts nothing, a question becomes a comment, and a cancelled job loses one step",
  async ({ w, hub, job, filesOn }) => {
    const issue = issueOf(7);
    const said = (body) => ({ action: "created", issue, comment: { body } });
    const answer = said("/vaultgate answer By the hour.");
    for (const [name, payload] of [["issues", labelled(issue)], ["issue_comment", answer]]) {
      const ignored = await job(name, { ...payload, sender: { login: "stranger" } });
      assertStringIncludes(succeeded(ignored).stdout, "stranger has no write access");
    }
    assert(hub.calls.every((call) => call.endsWith("/permission")), hub.calls.join());

    const asking = planner(BRANCH, ["a", "b"], "QUESTION: By the hour, @team?");
    succeeded(await job("issues", labelled(issue), [asking]));
    assertMatch(hub.comments[0].body, /^> By the hour, `@team`\?\n\n.*\/vaultgate answer/);

    let child;
    const cancel = async () => {
      child.kill("SIGKILL");
      await child.status;
      return "Never heard.";
    };
    const cancelled = await job(
      "issue_comment",
      answer,
      [["planner", "It stands."], planApproval, executor("a"), approval, ["executor", cancel]],
      { onStart: (started) => child = started },
    );
    assertEquals([cancelled.code, await leftRunning(w), hub.pulls], [137, [], []]);
    assertStringIncludes(cancelled.heard, "By the hour.");
    assertStringIncludes(await filesOn(BRANCH), "a.js");

    succeeded(
      await job("issue_comment", said("/vaultgate continue"), [executor("b"), approval, approval]),
    );
    assertMatch(await filesOn(BRANCH), /a\.js\nb\.js/);
    failed(await job("issues", labelled(issue)), 2, "goes on in http");

    // A colleague's commit fails the check until a job has had it reviewed.
    await w.git(".", "clone", "-q", "-b", BRANCH, hub.bare("api"), "../colleague");
    w.write("../colleague/theirs.js", "theirs\n");
    await w.commit("../colleague");
    await w.git("../colleague", "push", "-q");
    const pull_request = await hub.payloadOf(hub.pulls[0]);
    const verify = (name, payload) => job(name, payload, [], { action: "verify" });
    const refused = failed(await verify("pull_request_target", { pull_request }), 2, "theirs.js");
    assertMatch(refused.summary, /2 of 3 files approved[^]*Not approved\n\n- theirs\.js/);
    hub.jobsFor = (commit, attempt) =>
      commit === pull_request.head.sha ? [{ name: "vaultgate verify", passes: attempt > 1 }] : [];
    await hub.answer({ query: "query PullRequestByNumber", variables: { pr_number: 1 } });
    const reviewed = { action: "submitted", pull_request };
    const stranger = await job("pull_request_review", {
      ...reviewed,
      sender: { login: "stranger" },
    });
    assertStringIncludes(stranger.stdout, "no write access");
    succeeded(await job("pull_request_review", reviewed, [approval]));
    assertEquals(hub.runs.at(-1).attempt, 2);

    const inPull = {
      ...said("/vaultgate answer Keep both."),
      issue: { number: 1, pull_request: {} },
    };
    const remarked = await job("issue_comment", inPull, [["executor", "Both are kept."], approval]);
    assertStringIncludes(succeeded(remarked).heard, "Keep both.");

    // A merge queue squashes the branch, which is in a fork by now.
    const bare = hub.bare("api");
    await w.git(".", "clone", "-q", "--mirror", bare, hub.bare("me-api"));
    await w.git(bare, "update-ref", "-d", `refs/vaultgate/${BRANCH}`);
    hub.pulls[0].fork = "me";
    const merge_group = {
      head_ref: "refs/heads/gh-readonly-queue/main/pr-1-abc",
      base_sha: await hub.tip("api", "main"),
      head_sha: await w.git(bare, "commit-tree", "-p", "main", "-m", "Queued", `${BRANCH}^{tree}`),
    };
    assertMatch(
      succeeded(await verify("merge_group", { merge_group })).summary,
      /3 of 3[^]*signed by ci/,
    );

    // Once the pull request is closed, the label starts a new plan, which can be given up.
    Object.assign(hub.pulls[0], { state: "CLOSED", fork: undefined });
    succeeded(
      await job("issues", labelled(issue), [planner("shop/again", ["a"], "QUESTION: Again?")]),
    );
    const abandoned = succeeded(await job("issue_comment", said("/vaultgate abandon")));
    assertStringIncludes(abandoned.stdout, "Abandoned shop/again");
  },
);

testAction(
  "two jobs that push the vault at once both keep their notes",
  async ({ hub, job, filesOn }) => {
    // Neither planner ends before both jobs have cloned the vault.
    const arrived = [Promise.withResolvers(), Promise.withResolvers()];
    const jobs = ["one", "two"].map((name, at) => {
      const meet = async () => {
        arrived[at].resolve();
        await arrived[1 - at].promise;
        return "Planned.";
      };
      const leaving = ["reviewer", `APPROVED\nFollow-up: More of ${name}.`];
      const agents = [planner(`shop/${name}`, ["a"], meet), planApproval, executor(name), leaving];
      return job("issues", labelled(issueOf(at + 1)), agents);
    });
    (await Promise.all(jobs)).forEach(succeeded);
    assertEquals(hub.pulls.length, 2);
    const files = await filesOn(VAULT);
    assertMatch(files, /one\/ledger\.jsonl[^]*two\/ledger\.jsonl/);
    const tasks = files.split("\n").find((path) => path.endsWith("/tasks.md"));
    const { stdout } = await run("git", ["show", `${VAULT}:${tasks}`], { cwd: hub.bare("api") });
    assert(stdout.includes("More of one") && stdout.includes("More of two"), stdout);
  },
);
