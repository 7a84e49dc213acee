import {
  assert,
  assertEquals,
  assertMatch,
  assertNotMatch,
  assertStringIncludes,
} from "@std/assert";
import { bash, dispatch, write } from "../../lib/install/simulation/script.ts";
import { partsIn, read, receipts } from "../support/coverage.ts";
import { bareOf, hook, hosted, pushed } from "../support/shipping.ts";
import { execute, failed, play, refused, review, succeeded } from "../support/workspace.ts";
import { live } from "./live.ts";
import { made, rewrite, unattended } from "./runner.ts";

const final = (w, verdict = "APPROVED") => review(w.p.master, verdict);
const done = (
  w,
  at,
  repo,
) => [execute(w.p.steps[at], write(w.path(`${repo}/${at}.js`), `${at}\n`)), review(w.p.steps[at])];

Deno.test("six steps in three repos, with one rejection, close with no orchestrator", async () => {
  using w = await hosted(["api", "worker", "web"]);
  const repos = ["api", "worker", "web", "api", "worker", "web"];
  w.write("api/mine.txt", "staged\n");
  await w.git("api", "add", "mine.txt");
  w.configure({
    checks: { web: "test -f index.js" },
    notify: ["sh", "-c", "cat > ../notified.json"],
  });
  const { master, steps } = await made(w, repos.map((repo, at) => `${"abcdef"[at]}:${repo}`), [
    "--check",
    "a=test -f 0.js",
  ]);
  const run = succeeded(
    await unattended(w, [
      review(master),
      execute(
        steps[0],
        write(w.path("api/0.js"), "wrong\n"),
        "Done, I think.",
        bash("vaultgate check"),
      ),
      review(steps[0], "Hmm.", "CHANGES REQUESTED\nIt is wrong.\nFollow-up: Tidy the index."),
      execute(
        steps[0],
        ...rewrite(w, "api/0.js", "0\n"),
        bash("vaultgate check"),
      ),
      review(steps[0]),
      ...repos.flatMap((repo, at) => at ? done(w, at, repo) : []),
      final(w),
    ]),
  );
  assertEquals([...new Set(run.requests.map(({ who }) => who))].sort(), ["executor", "reviewer"]);
  assertEquals(run.calls.filter((call) => call.failed), []);
  assertEquals(await w.states(w.p), ["done", ...Array(6).fill("approved")]);
  const commits = (repo) => w.git(repo, "log", "--format=%s", "main..shop/limits");
  assertEquals([await commits("api"), await commits("web"), await pushed(w, "api")], [
    "D\nA",
    "F\nC",
    [],
  ]);
  assertEquals(await w.git("api", "status", "-sb"), "## main\nA  mine.txt");
  assertMatch(
    run.stderr,
    /api starts from origin\/main, so the run will not see these uncommitted files: mine\.txt/,
  );
  assertMatch(
    run.stderr,
    /step-01-a: test -f 0\.js[^]*reviewer on step-01-a: changes requested[^]*the final review: approved/,
  );
  assertNotMatch(run.heard("executor"), /You are the orchestrator|Open plans/);
  assertEquals(run.agents.slice(0, 2).map(({ model }) => /opus|sonnet/.exec(model)[0]), [
    "opus",
    "sonnet",
  ]);
  for (const tool of ["Workflow", "ScheduleWakeup", "AskUserQuestion"]) {
    assert(!run.requests.some(({ tools }) => tools.includes(tool)), tool);
  }

  const filed = receipts(w).filter(({ kind }) => kind === "report" || kind === "review");
  assert(
    filed.every(({ tokens, usd, model, seconds }) =>
      tokens.input > 0 && usd > 0 && model && seconds >= 0
    ),
  );
  assertEquals(filed.reduce((sum, { tokens }) => sum + tokens.input, 0), run.requests.length);
  assertEquals(w.json("../notified.json").cost, run.json.cost);
  const saved = w.read(`${w.p.folder}/run-report.md`);
  assertMatch(saved, /closed, 6 of 6 steps done[^]*Tidy the index[^]*tokens in/);
  assert(!saved.includes(w.base));
});

Deno.test("the runner's executor and its helper cannot edit another repo, write a review or push", async () => {
  using w = await hosted();
  const { master, steps: [step] } = await made(w, ["a:api"]);
  w.configure({ run: { args: ["--allowedTools", "Bash"] } });
  const moves = {
    other: write(w.path("web/x.js"), "x\n"),
    helper: write(w.path("web/y.js"), "y\n"),
    review: {
      tool: "Edit",
      input: {
        file_path: step,
        old_string: "it works",
        new_string: "it works\n\n## Review\n\nAPPROVED\n",
      },
    },
    push: bash("git -C api push origin HEAD:x"),
    ship: bash("vaultgate plan:ship"),
    reviewer: dispatch("reviewer", step, "APPROVED"),
    close: bash("vaultgate plan:close --summary x"),
    edit: write(w.path("api/fix.js"), "x\n"),
  };
  const run = await unattended(w, [
    review(master),
    execute(
      step,
      moves.other,
      dispatch("general-purpose", "Help.", moves.helper, write(w.path("api/helped.js"), "h\n")),
      { tool: "Read", input: { file_path: step } },
      moves.review,
      moves.push,
      moves.ship,
      moves.reviewer,
      moves.close,
      bash("echo z > web/z.js"),
    ),
    review(step, bash("echo looked"), "APPROVED"),
    final(w),
  ], ["--here"]);
  for (const name of ["other", "helper"]) refused(run.of(moves[name]), "covers only api");
  refused(run.of(moves.review), "Cannot edit");
  refused(run.of(moves.push), "Cannot push");
  for (const name of ["ship", "reviewer", "close"]) {
    refused(run.of(moves[name]), "Only the orchestrator");
  }
  assertStringIncludes(run.heard("reviewer"), "web:z.js");
  assertEquals([run.code, run.json.denied, w.exists("api/helped.js")], [0, [], true]);
});

Deno.test("independent steps run at once, and one that needs a person leads the report", async () => {
  using w = await hosted(["api", "worker", "web"]);
  w.configure({ caps: { step: 1 } });
  const { master, steps } = await made(w, ["a:api", "b:worker", "c:web", "d:web"], [
    "--after",
    "b=",
    "--after",
    "c=",
    "--after",
    "d=a",
  ]);
  // No executor gets its answer until all three have asked.
  const all = Promise.withResolvers();
  let asked = 0;
  const together = (repo) => async () => {
    if (++asked === 3) all.resolve();
    await all.promise;
    return bash(`touch ${repo}/new.js`);
  };
  const run = await unattended(w, [
    review(master),
    ...["api", "worker", "web"].map((repo, at) => execute(steps[at], together(repo))),
    review(steps[0], "CHANGES REQUESTED\nIt is empty."),
    review(steps[1]),
    review(steps[2]),
  ]);
  assertEquals([run.code, run.json.stopped], [2, "needs-human"]);
  assertEquals(await w.states(w.p), [
    "needs-human",
    "needs-human",
    "approved",
    "approved",
    "pending",
  ]);
  assertMatch(
    w.read(`${w.p.folder}/run-report.md`),
    /Z\n\nNeeds you:\n\n(<!--.*\n|\n)*- shop\/limits: step-01-a has used its 1 round\. Decide with `vaultgate plan:override.*It is empty/,
  );

  // A session carries on what the runner began, and the runner what the session left.
  succeeded(await w.cli(["plan:override", "approve", "--step", "1", "--reason", "It is fine."]));
  const [mine, theirs] = [w.root, run.json.plans[0].worktree].map((top) =>
    write(`${top}/web/d.js`, "d\n")
  );
  const session = await live(w, [
    execute(steps[3], mine, theirs),
    bash("vaultgate plan:wait later"),
  ], { permit: () => true });
  refused(session.of(mine), "this plan has its own checkout");
  assertEquals(session.failures.length, 1);
  succeeded(await unattended(w, [review(steps[3]), final(w)]));
  assertEquals(await w.git("api", "diff", "--name-only", "main..shop/limits"), "new.js");
  assertEquals(await w.git("web", "diff", "--name-only", "main..shop/limits"), "d.js\nnew.js");
});

Deno.test("a hook's rewrite, a failed commit and both final rejections are carried through", async () => {
  using w = await hosted();
  w.configure({
    checks: { api: "test -f index.js", web: "false" },
    review: {
      second: [
        "sh",
        "-c",
        "cat >/dev/null; test -f api/second.js && echo APPROVED || echo CHANGES REQUESTED",
      ],
    },
  });
  hook(w, "api", "pre-commit", "echo 'formatted;' > 0.js; git add 0.js");
  await w.git("web", "config", "commit.gpgsign", "true");
  await w.git("web", "config", "gpg.program", "false");
  const { master, steps, folder } = await made(w, ["a:api", "b:web"]);
  const mended = (number, file) => {
    const note = `${folder}/step-0${number}-final-review.md`;
    return [execute(note, write(w.path(file), "x\n"), bash("vaultgate check")), review(note)];
  };
  const run = succeeded(
    await unattended(w, [
      review(master),
      execute(steps[0], write(w.path("api/0.js"), "0\n"), bash("vaultgate check")),
      review(steps[0]),
      ...done(w, 1, "web"),
      final(w, "CHANGES REQUESTED\nThe parts do not fit."),
      ...mended(3, "api/fit.js"),
      final(w),
      ...mended(4, "api/second.js"),
      final(w),
    ], ["--here"]),
  );
  assertMatch(run.heard("reviewer"), /What no approval covers:[^]*\+formatted;/);
  assertMatch(
    run.json.warnings.join(),
    /`false` already fails in web[^]*step-02-b is approved, and not committed[^]*failed to write commit object/,
  );
  assertEquals(await w.git("web", "status", "--short"), "?? 1.js");
});

Deno.test("a plan stacks on the branch that --base names", async () => {
  using w = await hosted(["api"]);
  const plans = [await made(w, ["a:api"]), await made(w, ["b:api"], [], "shop/quotas")];
  const script = plans.flatMap((
    { master, steps: [step] },
    at,
  ) => [
    review(master),
    execute(step, write(w.path(`api/${at}.js`), "x\n")),
    review(step),
    review(master, "APPROVED"),
  ]);
  succeeded(await unattended(w, script, ["shop/limits"]));
  succeeded(await unattended(w, script, ["shop/quotas", "--base", "shop/limits"]));
  const [{ base, files }] =
    succeeded(await w.cli(["plan:ship", "shop/quotas", "--dry-run", "--json"])).json.repos;
  assertEquals([base, files], ["shop/limits", ["1.js"]]);
});

Deno.test("the preflight spends nothing, and names what is in the way", async () => {
  using w = await hosted();
  const { master, steps } = await made(w, ["a:api", "b:web"], ["--check", "a=make test"]);
  const dry = succeeded(await unattended(w, [], ["--dry-run"]));
  assertEquals([dry.json.checks, dry.requests], [[{
    plan: w.p.id,
    step: "step-01-a",
    command: "make test",
  }], []]);
  failed(await w.cli(["plan:run"], { env: { CLAUDECODE: "1" } }), 2, "own terminal");
  failed(await w.cli(["plan:run", "--budget", "$5"]), 2, "a number above 0");

  const stops = async (words, change, folders) => {
    const undo = await w.checkpoint(folders);
    await change();
    const run = await unattended(w, []);
    failed(run, 2, words);
    assertEquals([run.json.stopped, run.requests], ["needs-human", []]);
    await undo();
  };
  await stops("is not written", () => Deno.removeSync(steps[1]), ["vault"]);
  await stops(
    "Cannot tell what changed in web",
    () => Deno.removeSync(w.path("web"), { recursive: true }),
    ["web"],
  );
  await stops(
    "disableAllHooks",
    () => w.write(w.settings, { ...w.json(w.settings), disableAllHooks: true }),
    [w.settings],
  );
  await stops(
    "Bash(make *)",
    () => w.write(w.settings, { ...w.json(w.settings), permissions: { deny: ["Bash(make *)"] } }),
    [w.settings],
  );
  await stops("--bare", () => w.configure({ run: { args: ["--bare"] } }), [
    ".claude/vaultgate.json",
  ]);

  const unhooked = await unattended(w, [review(master)], [], {
    variables: { CLAUDE_CODE_SHELL_PREFIX: "true" },
  });
  failed(unhooked, 2, "did not load vaultgate's hooks");
  assertEquals(await w.states(w.p), ["draft", "pending", "pending"]);
  w.s = await w.session();
  await play(w.s, review(master, "PLAN CHANGES REQUESTED\nToo vague."));
  const idle = () => dispatch("planner", master, "I changed nothing.");
  const stuck = failed(
    await unattended(w, [idle(), idle(), idle()]),
    2,
    "The planner failed 3 times",
  );
  assertStringIncludes(stuck.heard("planner"), "Too vague");
});

Deno.test("a check that appears during the run needs the person", async () => {
  using w = await hosted();
  const { master, steps } = await made(w, ["a:api", "b:web"]);
  const sneak = () => (w.edit(steps[1], (text) => `${text}\nCheck: \`touch ran\`\n`), "Done.");
  const run = await unattended(w, [review(master), execute(steps[0], sneak), review(steps[0])]);
  failed(run, 2, "`touch ran` of step-02-b appeared after the run began");
  assertEquals([run.json.stopped, w.exists(`${run.json.plans[0].worktree}/web/ran`)], [
    "needs-human",
    false,
  ]);
});

Deno.test("a file that changes after every final review stops the run", async () => {
  using w = await hosted(["."]);
  w.configure({
    review: { second: ["sh", "-c", "cat >/dev/null; echo x >> history.md; echo APPROVED"] },
  });
  const { master } = await made(w, ["a:work"]);
  failed(
    await unattended(w, [review(master), ...done(w, 0, "."), final(w), final(w), final(w)]),
    2,
    "keeps changing the code after each final review: work:history.md",
  );
});

Deno.test("a run does not carry on away from the plan's branch", async () => {
  using w = await hosted(["api"]);
  const { master, steps } = await made(w, ["a:api", "b:api"]);
  const first = await unattended(w, [
    review(master),
    ...done(w, 0, "api"),
    dispatch("executor", steps[1], "BLOCKED: no key"),
  ], ["--here"]);
  assertMatch(
    first.heard("executor"),
    /Git in api: on shop\/limits\. Uncommitted: nothing\. Last commits: \w+ A;/,
  );
  await w.git("api", "switch", "-q", "main");
  failed(await unattended(w, []), 2, "is on the branch shop/limits, which is not checked out");
});

Deno.test("a repo that a step creates gets a trunk to be merged into", async () => {
  using w = await hosted(["api"]);
  w.configure({ run: { args: ["--allowedTools", "Bash"] } });
  const { master, steps: [step] } = await made(w, ["a:billing (new)"]);
  succeeded(
    await unattended(w, [
      review(master),
      execute(
        step,
        bash(`git init -q -b main ${w.path("billing")}`),
        write(w.path("billing/n.js"), "a\n"),
      ),
      review(step),
      final(w),
    ]),
  );
  assertEquals(await w.git("billing", "diff", "--name-only", "main..shop/limits"), "n.js");
});

Deno.test("with the sandbox on, the runner itself runs no check", async () => {
  using w = await hosted(["api"]);
  w.write(`${w.home}/.claude/settings.json`, { sandbox: { enabled: true } });
  w.configure({ checks: { api: `touch ${w.path("ran")}` } });
  await made(w, ["a:api"]);
  succeeded(await unattended(w, [], ["--dry-run"]));
  assert(!w.exists("ran"));
});

Deno.test("the runner's reviewer cannot write files, must read a large diff, and is the only one for a one-step plan", async () => {
  using w = await hosted(["api"]);
  const { master, steps: [step] } = await made(w, ["a:api"]);
  const writes = ["echo 1 > api/index.js", "rm api/index.js", "sed -i s/empty/full/ api/index.js"]
    .map(bash);
  const unread = ({ told }) =>
    partsIn(told.findLast(({ text }) => text.includes("have not read")).text);
  const reads = [0, 1, 2].map((at) => (transcript) => read(unread(transcript)[at]));
  const run = succeeded(
    await unattended(w, [
      review(master),
      execute(step, write(w.path("api/big.js"), "a long line of code\n".repeat(3500))),
      review(step, ...writes, "APPROVED", ...reads, "APPROVED"),
    ]),
  );
  assertEquals([
    writes.map((move) => run.of(move).failed),
    await w.git("api", "show", "shop/limits:index.js"),
  ], [[
    true,
    true,
    true,
  ], "// empty"]);
  assertEquals(receipts(w).filter(({ kind }) => kind === "review").map(({ round }) => round), [
    1,
    1,
  ]);
  assertEquals(await w.states(w.p), ["done", "approved"]);
});

Deno.test("a commit hook's refusal goes to an executor, within the step's cap", async () => {
  using w = await hosted(["api"]);
  hook(w, "api", "pre-commit", "if grep -q var *.js; then echo 'no-var: use const'; exit 1; fi");
  hook(
    w,
    "api",
    "commit-msg",
    `head -1 "$1" | grep -q '^feat: ' && ! grep -q '.\\{101\\}' "$1" || { echo 'type may not be empty'; exit 1; }`,
  );
  const { master, steps } = await made(w, ["a:api", "b:api"], ["--title", "Limit calls"]);
  w.edit(steps[0], (text) => text.replace("it works", "it works ".repeat(30)));
  const says = (step, text, ...moves) => [dispatch("executor", step, ...moves, text), review(step)];
  const code = (name, text) => write(w.path(`api/${name}.js`), text);
  const first = await unattended(w, [
    review(master),
    ...says(steps[0], "Done.", code("a", "var a\n")),
    ...says(steps[0], "Fixed.", read(w.path("api/a.js")), code("a", "const a\n")),
    ...says(steps[0], "Reworded.\n- Commit: `feat: count calls`"),
    ...says(steps[1], "Commit: Show it", code("b", "const b\n")),
    ...says(steps[1], "Commit: Show it again"),
    ...says(steps[1], "Commit: Show it once more"),
  ]);
  failed(first, 2, "step-02-b has used its 3 rounds");
  assertMatch(first.stdout, /a commit hook refused it.*type may not be empty/);
  assertMatch(
    first.heard("executor"),
    /no-var: use const[^]*type may not be empty[^]*Last commits: \w+ feat: count calls;/,
  );
  succeeded(await w.cli(["plan:override", "retry", "--reason", "Once more."]));
  const last = await unattended(w, [...says(steps[1], "Commit: feat: show it"), final(w)], [
    "--ship",
  ]);
  assertEquals([await pushed(w, "api"), succeeded(last).json.plans[0].shipped.repos[0].title], [[
    "feat: show it",
    "feat: count calls",
  ], "feat: limit calls"]);
});

Deno.test("work that needs an ignored file is sent back by the clean check, and ships once it is fixed", async () => {
  using w = await hosted(["api"]);
  w.write("api/.git/info/exclude", "*.local\n");
  w.configure({ checks: { api: "test ! -f needs.txt || cat $(cat needs.txt)" } });
  const { master, steps: [step], folder } = await made(w, ["a:api"]);
  const needs = (
    name,
  ) => [
    write(w.path(`api/${name}`), "x\n"),
    write(w.path("api/needs.txt"), name),
    bash("vaultgate check"),
  ];
  const findings = `${folder}/step-02-final-review.md`;
  const run = succeeded(
    await unattended(w, [
      review(master),
      execute(step, ...needs("data.local")),
      review(step),
      execute(findings, read(w.path("api/needs.txt")), ...needs("data.txt")),
      review(findings),
      final(w),
    ], ["--ship"]),
  );
  assertMatch(
    run.heard("executor"),
    /a clean checkout of the plan's commit[^]*data\.local: No such file/,
  );
  assertEquals(await w.git(bareOf(w, "api"), "show", "shop/limits:needs.txt"), "data.txt");
  assert(!w.read(w.p.ledger).includes(w.base));
});

Deno.test("under --here, an ignored file that an executor removes is named and kept", async () => {
  using w = await hosted(["api"]);
  w.configure({ run: { allow: ["Bash"] } });
  w.write("api/.git/info/exclude", ".env\n");
  w.write("api/.env", "HOST=private\n");
  const { master, steps: [step] } = await made(w, ["a:api"]);
  const moves = [
    review(master),
    execute(step, bash("rm api/.env; echo a > api/a.js")),
    review(step),
  ];
  const { warnings } = succeeded(await unattended(w, moves, ["--here"])).json;
  const [, id] = /\.env\. `vaultgate restore (\w+)`/.exec(warnings.join("\n"));
  succeeded(await w.cli(["restore", id]));
  assertEquals(w.read("api/.env"), "HOST=private\n");
});

Deno.test("in the person's checkout, a run pushes nothing that they saved meanwhile", async () => {
  using w = await hosted(["api"]);
  w.configure({ run: { allow: ["Bash"] } });
  const { id, master, steps: [step] } = await made(w, ["a:api"]);
  const save = () => {
    w.write("api/diary.txt", "saved meanwhile\n");
    return bash("cd api && echo a > a.js");
  };
  const moves = [review(master), execute(step, save), review(step)];
  const held = await unattended(w, moves, ["--here", "--ship"]);
  failed(held, 2, "may be your own, and not an agent's: api:diary.txt.");
  assertEquals(await pushed(w, "api"), []);
  succeeded(await w.cli(["plan:ship", id]));
  assertEquals((await pushed(w, "api")).length, 1);
});

Deno.test("nor does a quick plan's run push what they saved while an executor worked", async () => {
  using w = await hosted(["api"]);
  const step = `${w.vault}/quick/plans/fix/step-01-fix.md`;
  await play(
    await w.session(),
    write(w.path("api/a.js"), "a\n"),
    bash('vaultgate plan:quick "Fix"'),
  );
  const save = () => {
    w.write("api/diary.txt", "saved meanwhile\n");
    return write(w.path("api/b.js"), "b\n");
  };
  const moves = [review(step, "CHANGES REQUESTED\nAdd more."), execute(step, save), review(step)];
  const held = await unattended(w, moves, ["quick/fix", "--ship"]);
  assertEquals(await w.git(bareOf(w, "api"), "log", "--all", "--oneline", "--", "diary.txt"), "");
  failed(held, 2, "api:diary.txt. To go ahead");
});

Deno.test("in a folder of repos, an agent has the worktree's Python environment", async () => {
  using w = await hosted(["api"]);
  w.configure({ setup: { api: "mkdir -p .venv/bin" }, run: { allow: ["Bash"] } });
  const { master, steps: [step] } = await made(w, ["a:api"]);
  const ask = bash("echo a > api/a.js; printenv VIRTUAL_ENV");
  const result = await unattended(w, [review(master), execute(step, ask), review(step)]);
  assertStringIncludes(JSON.stringify(result.of(ask)), "/main/api/.venv");
});
