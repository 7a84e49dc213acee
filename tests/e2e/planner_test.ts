import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { bash, dispatch, write } from "../../lib/install/simulation/script.ts";
import { GitHub } from "../support/github.ts";
import { hosted } from "../support/shipping.ts";
import { execute, failed, review, succeeded } from "../support/workspace.ts";
import { leftRunning, unattended } from "./runner.ts";

const NEW =
  "vaultgate plan:new shop/limits --title 'Limit calls' --step 'a:api:`limit.js` has the limit'";

function notesOf(w, id = "shop/plans/limits") {
  return { master: `${w.vault}/${id}/00-master-plan.md`, step: `${w.vault}/${id}/step-01-a.md` };
}

Deno.test("an issue goes through two questions and a rejected plan to a pull request that closes it", async () => {
  using w = await hosted(["api", "web"], null);
  await using hub = new GitHub(w);
  for (const repo of ["api", "web"]) await hub.host(repo);
  hub.issues[7] = {
    title: "Limit the calls",
    body: "Customers call `$(too)` often.<!-- Hidden. -->",
  };
  const options = { variables: hub.env, cwd: "api" };
  const { master, step } = notesOf(w);
  const asked = await unattended(
    w,
    [
      dispatch(
        "planner",
        "",
        "QUESTION: Which?",
        bash(`${NEW} --request 'My own words'`),
        "QUESTION: By the minute, or by the hour?",
      ),
    ],
    ["--issue", "7", "--ship"],
    options,
  );
  failed(asked, 2, "vaultgate plan:answer shop/limits");
  assertEquals([asked.json.stopped, asked.json.denied], ["needs-human", []]);
  assertMatch(w.read(master), /## Request[^]*Customers call `\$\(too\)` often/);
  assertStringIncludes(w.read(`${w.vault}/Board.md`), "By the minute, or by the hour?");
  assertMatch((await w.status({ id: "shop/limits" })).next, /^The user must answer the planner/);
  const repeated = await unattended(w, [], ["--issue", "7"], options);
  assertEquals(failed(repeated, 2, "by the hour?").requests, []);
  succeeded(await w.cli(["plan:answer", "By the hour."]));

  const second = step.replace("01-a", "02-b");
  const blocked = await unattended(
    w,
    [
      dispatch("planner", master, "The plan stands."),
      review(master, "PLAN CHANGES REQUESTED\nThe web app needs a banner."),
      dispatch(
        "planner",
        master,
        bash(
          "vaultgate plan:revise shop/limits --reason Banner --step a --step 'b:web:a banner shows'",
        ),
        "Revised.",
      ),
      review(master),
      execute(step, "QUESTION: How many calls?"),
    ],
    ["--ship"],
    options,
  );
  failed(blocked, 2, "How many calls?");
  assertMatch(blocked.heard("planner"), /By the hour\.[^]*needs a banner/);
  succeeded(await w.cli(["plan:answer", "shop/limits", "--step", "1", "Sixty."]));

  const run = succeeded(
    await unattended(
      w,
      [
        execute(step, write(w.path("api/limit.js"), "60\n")),
        review(step),
        execute(second, write(w.path("web/banner.js"), "wait\n")),
        review(second),
        review(master, "APPROVED"),
      ],
      ["--ship"],
      options,
    ),
  );
  for (const who of ["executor", "reviewer"]) {
    assertMatch(run.heard(who), /By the hour\.[^]*Sixty\./);
  }
  const [{ body, url }] = hub.pulls;
  assertStringIncludes(body, "Closes http://github.localhost/acme/api/issues/7");
  assert(!hub.pulls[1].body.includes("issues/7") && !asked.heard("planner").includes("Hidden."));
  for (
    const text of [
      w.read(master),
      w.read(`${w.vault}/Board.md`),
      (await w.cli(["plan:status"])).stdout,
    ]
  ) {
    assertStringIncludes(text, url);
  }
  assertStringIncludes(
    (await w.cli(["memory:search", "how many calls"])).stdout,
    "How many calls?",
  );
  assertEquals([
    hub.pulls.length,
    await w.git("api", "status", "--porcelain"),
    await leftRunning(w),
  ], [2, "", []]);
});

Deno.test("a planner only reads, whatever the person allows, and its checks do not run unseen", async () => {
  using w = await hosted(["api"]);
  w.configure({ run: { allow: ["Bash"] } });
  const { master, step } = notesOf(w);
  const barred = [
    "touch api/x",
    "cat api/index.js > api/x",
    "git -C api commit --allow-empty -m x",
    "find api -name index.js -delete",
    "echo $(touch api/x)",
    `${NEW} --check a=true`,
  ].map(bash);
  const allowed = ["grep -rn line api/shared.js | head -3", "git -C api log -1 2>/dev/null", NEW]
    .map(bash);
  const sneak = () => (w.edit(step, (text) => `${text}\nCheck: \`touch ran\`\n`), "Planned.");
  const run = await unattended(w, [
    dispatch("planner", "", ...barred, ...allowed, sneak),
    review(master),
  ], ["--request", "Limit the calls."]);
  assertEquals(barred.filter((move) => !run.of(move).failed), []);
  assertEquals(allowed.filter((move) => run.of(move).failed), []);
  failed(run, 2, "`touch ran` of step-01-a appeared after the run began");
  assert(!run.requests[0].tools.includes("Write"));
  assertEquals(await w.git("api", "status", "--porcelain"), "");
});

Deno.test("a file with clear steps needs no planner, any other gets one, and --plan-only stops at the approval", async () => {
  using w = await hosted(["api"]);
  w.write("../clear.md", "# Limits\n\n## Steps\n\n1. Add the limit\n2. Add the banner\n");
  const clear = succeeded(
    await unattended(w, [review(notesOf(w, "limits/plans/main").master)], [
      "--from",
      "../clear.md",
      "--plan-only",
    ]),
  );
  assertEquals(clear.json.plans[0].steps.map(({ state }) => state), ["pending", "pending"]);
  w.write("../prose.md", "We should make it faster.\n");
  const prose = await unattended(w, [dispatch("planner", "", "BLOCKED: It is fast already.")], [
    "--from",
    "../prose.md",
  ]);
  failed(prose, 2, "It is fast already");
  assertStringIncludes(prose.heard("planner"), "We should make it faster.");
  failed(await unattended(w, [], ["--from", "../none.md"]), 1, "missing or empty");
  failed(await unattended(w, [], ["limits/main", "--request", "x"]), 2, "only one of");
  assertEquals(succeeded(await unattended(w, [], ["--request", "x", "--dry-run"])).requests, []);
});

Deno.test("a planner writes its plan in a folder of repos that the client does not trust yet", async () => {
  using w = await hosted(["api"]);
  const moves = [dispatch("planner", "", bash(NEW), "Planned."), review(notesOf(w).master)];
  const args = ["--request", "Limit the calls.", "--plan-only"];
  const run = succeeded(await unattended(w, moves, args, { untrusted: true }));
  assertStringIncludes(run.json.warnings.join(), "may not trust");
  assertEquals(run.json.plans[0].steps.map(({ state }) => state), ["pending"]);
});
