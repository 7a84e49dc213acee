// These use the real `gh` and `actionlint`, which must be on PATH.
import {
  assert,
  assertEquals,
  assertMatch,
  assertNotMatch,
  assertStringIncludes,
} from "@std/assert";
import { bash, write } from "../../lib/install/simulation/script.ts";
import { SOURCE } from "../../lib/workspace/source.ts";
import { GitHub } from "../support/github.ts";
import {
  bareOf,
  BRANCH,
  finished,
  hook,
  hosted,
  pushed,
  squashMerge,
  verifyIn,
  whole,
} from "../support/shipping.ts";
import {
  CACHE,
  execute,
  failed,
  PATH,
  promptOfReview,
  refused,
  review,
  run,
  succeeded,
} from "../support/workspace.ts";
import { live } from "./live.ts";
import { made, unattended } from "./runner.ts";

async function onGitHub(repos = ["api", "web"]) {
  const w = await hosted(repos, null);
  const hub = new GitHub(w);
  for (const repo of repos) await hub.host(repo);
  return [w, hub];
}

/** Hosts the workspace's own repo with the vault committed, so that its notes ship. */
async function trackVault(w, hub) {
  await hub.host("work", ".");
  w.configure({ ship: { notes: true } });
  w.write("vault/Home.md", "# Home\n");
  await w.commit(".");
  await w.git(".", "push", "-q", "origin", "main");
}

const ship = (w, hub, ...args) => w.cli(["plan:ship", ...args], { env: hub.env });

Deno.test("a two-repo feature is reviewed as a whole, rejected, mended, shipped, and verified in CI", async () => {
  const [scratch, server] = await onGitHub();
  using w = scratch;
  await using hub = server;
  const folder = w.path("vault/shop/plans/limits");
  const [master, one, two, findings] = [
    "00-master-plan",
    "step-01-count",
    "step-02-show",
    "step-03-final-review",
  ].map((name) => `${folder}/${name}.md`);
  const [early, push, declined] = [
    bash("vaultgate plan:ship --dry-run"),
    bash("git -C api commit -qam Work && git -C api push origin HEAD:wip"),
    bash("vaultgate plan:ship"),
  ];
  let ships = 0;
  const session = await live(w, [{
    prompt: "Limit checkout calls, whatever Legal thinks.",
    moves: [
      bash(
        'vaultgate plan:new shop/limits --title "Limit calls" --goal "Ten calls a minute." --step "count:api:it counts" --step "show:web:it shows"',
      ),
      review(master),
      execute(one, bash("sed -i 's/^line 10$/limit = 10/' api/shared.js")),
      push,
      review(one, "APPROVED\nFollow-up: Make the limit a setting."),
      execute(two, write(w.path("web/banner.js"), "limit = 20\n")),
      review(two),
      early,
      review(master, "CHANGES REQUESTED\nThe two limits differ."),
      execute(findings, bash("echo 'limit = 10' > web/banner.js")),
      review(findings),
      review(master, "APPROVED"),
      bash("vaultgate plan:close --summary Done"),
      declined,
      () => (assertEquals(hub.pulls, []), bash("vaultgate plan:ship")),
    ],
  }], {
    variables: { PATH, TMPDIR: w.temp, ...hub.env },
    permit: ({ command }) => !command?.includes("plan:ship") || ships++ > 0,
    seconds: 240,
  });
  refused(session.of(push), "api:shared.js");
  refused(session.of(early), "no approving final review");
  refused(session.of(declined), "said no");
  assertEquals(session.failures.length, 3, session.failures.join("\n"));
  assertMatch(session.heard("reviewer"), /This is the final review[^]*whatever Legal thinks/);

  const [api, web] = hub.pulls;
  assertEquals(
    hub.pulls.map((
      { repo, title, headRefName, baseRefName },
    ) => [repo, title, headRefName, baseRefName]),
    ["api", "web"].map((repo) => [repo, "Limit calls", BRANCH, "main"]),
  );
  assertMatch(
    api.body,
    /Ten calls a minute\.[^]*Final review: approved.*after 1 rejection[^]*- \[ \] Make the limit a setting\./,
  );
  assert(api.body.includes(web.url) && web.body.includes(api.url));
  assertNotMatch(api.body, /Legal/);

  const fresh = async () => {
    if (w.exists("../ci")) Deno.removeSync(w.path("../ci"), { recursive: true });
    await w.git(".", "clone", "-q", "--no-local", "-b", BRANCH, bareOf(w, "api"), "../ci");
  };
  await fresh();
  succeeded(await verifyIn(w, "../ci"));
  await w.git("../ci", "switch", "-qc", "squashed", "origin/main");
  await w.git("../ci", "merge", "--squash", BRANCH);
  await w.commit("../ci");
  assertStringIncludes(succeeded(await verifyIn(w, "../ci")).stdout, "cover the 1 file");
  await w.git("../ci", "switch", "-q", "main");
  w.edit("../ci/shared.js", (text) => text.replace("line 30", "upstream"));
  await w.commit("../ci");
  await w.git("../ci", "rebase", "-q", "main", BRANCH);
  await w.git("../ci", "push", "-qf", "origin", "main", BRANCH);
  await fresh();
  assertStringIncludes(succeeded(await verifyIn(w, "../ci")).stdout, "cover the 1 file");
  w.edit("../ci/shared.js", (text) => `${text}one more\n`);
  await w.commit("../ci");
  failed(await verifyIn(w, "../ci"), 2, "  shared.js");
});

Deno.test("a kill at any stage, then a second run, gives one branch, one commit and one pull request for each repo", async () => {
  const [scratch, server] = await onGitHub();
  using w = scratch;
  await using hub = server;
  w.write("api/staged.txt", "staged\n");
  await w.git("api", "add", "staged.txt");
  w.write("web/loose.txt", "loose\n");
  await finished(w);
  const restore = await w.checkpoint([
    "api/.git",
    "web/.git",
    "vault",
    w.state,
    hub.bare("api"),
    hub.bare("web"),
  ]);
  // Each of these kills vaultgate just after the Nth call that changes a repo or a pull request.
  for (const program of ["git", "gh"]) {
    const real = (await run("sh", ["-c", `command -v ${program}`])).stdout.trim();
    const script =
      `#!/bin/sh\n${real} "$@"; code=$?\n[ $(ps -o comm= -p $PPID) = deno ] && case "$1 $2" in config*|branch*|symbolic-ref*|commit*|*reset|push*|"pr create"|"api -X")
  echo >> ${w.base}/calls; [ $(wc -l < ${w.base}/calls) = $KILL_AT ] && kill -9 $PPID ;; esac\nexit $code\n`;
    Deno.chmodSync(w.write(`../bin/${program}`, script), 0o755);
  }
  const finish = async (moment) => {
    succeeded(await ship(w, hub));
    for (const repo of ["api", "web"]) {
      assertEquals(
        [await pushed(w, repo), await w.git(repo, "diff", "--name-only", "main..HEAD")],
        [["limits"], "limits.js\nshared.js"],
        moment,
      );
      assertEquals(
        await w.git(repo, "branch", "--format=%(refname:short)"),
        `main\n${BRANCH}`,
        moment,
      );
    }
    assertEquals(
      [await w.git("api", "status", "--short"), await w.git("web", "status", "--short")],
      ["A  staged.txt", "?? loose.txt"],
      moment,
    );
    assertEquals(hub.pulls.map(({ repo, body }) => [repo, /pull\/\d/.test(body)]), [["api", true], [
      "web",
      true,
    ]], moment);
    hub.pulls = [];
    await restore();
  };
  let kills = 0;
  for (;; kills++) {
    w.write("../calls", "");
    const { code } = await w.cli(["plan:ship"], {
      env: { ...hub.env, PATH: `${w.base}/bin:${PATH}`, KILL_AT: `${kills + 1}` },
    });
    await finish(`after call ${kills + 1}`);
    if (code !== 137) break;
  }
  assert(kills >= 19, `Only ${kills} stages were found.`);

  // In the middle of a commit, together with git.
  hook(w, "web", "pre-commit", "rm $0; kill -9 $(ps -o ppid= -p $PPID) $PPID");
  assertEquals((await ship(w, hub)).code, 137);
  await finish("in a commit");
});

Deno.test("a missing login is a clear error, and a second run opens the pull request", async () => {
  const [scratch, server] = await onGitHub(["api"]);
  using w = scratch;
  await using hub = server;
  await finished(w, ["api"]);
  failed(
    await w.cli(["plan:ship"], { env: { HTTP_PROXY: hub.env.HTTP_PROXY, GH_TELEMETRY: "false" } }),
    1,
    "gh auth login",
  );
  assertEquals(await pushed(w, "api"), ["limits"]);
  succeeded(await ship(w, hub));
  const [pull] = hub.pulls;
  pull.body = `My own words.\r\n\r\n${pull.body.replace("approved", "stale")}`;
  succeeded(await ship(w, hub));
  assertMatch(pull.body, /^My own words\.\n\n<!--[^]*approved in round 1/);

  // Once it is merged and its branch is gone, a plan that stacks on it goes to the trunk.
  Object.assign(pull, { state: "MERGED", headRefOid: await hub.tip("api", BRANCH) });
  await w.git(hub.bare("api"), "branch", "-qM", BRANCH, "main");
  assertStringIncludes(succeeded(await ship(w, hub)).stdout, "merged already");
  await finished(w, ["api"], "shop/quotas");
  succeeded(await ship(w, hub));
  assertEquals([hub.pulls.map(({ baseRefName }) => baseRefName), await hub.tip("api", BRANCH)], [[
    "main",
    "main",
  ], ""]);
});

Deno.test("plan:run --ship takes a two-repo feature through two rejections to pull requests that verify", async () => {
  const [scratch, server] = await onGitHub();
  using w = scratch;
  await using hub = server;
  const { master, folder, steps: [first, second] } = await made(w, ["a:api", "b:web"]);
  const findings = `${folder}/step-03-final-review.md`;
  const script = [
    review(master),
    execute(first, write(w.path("api/a.js"), "a\n")),
    review(first, "CHANGES REQUESTED\nIt has no test."),
    execute(first, write(w.path("api/a_test.js"), 'it.skip("works");\n')),
    review(first),
    execute(second, write(w.path("web/b.js"), "b\n")),
    review(second),
    review(master, "CHANGES REQUESTED\nThe page is not linked."),
    execute(findings, write(w.path("web/link.js"), "link\n")),
    review(findings),
    review(master, "APPROVED"),
  ];
  const { json } = succeeded(await unattended(w, script, ["--ship"], { variables: hub.env }));
  assertEquals(json.plans[0].shipped.repos.map(({ url }) => url), hub.pulls.map(({ url }) => url));
  assertEquals([await pushed(w, "api"), (await pushed(w, "web")).length], [["A"], 2]);
  assertStringIncludes(hub.pulls[0].body, "`a_test.js` skips a test");
  for (const repo of ["api", "web"]) {
    await w.git(".", "clone", "-q", "--no-local", "-b", BRANCH, bareOf(w, repo), `../ci/${repo}`);
    assertStringIncludes(succeeded(await verifyIn(w, `../ci/${repo}`)).stdout, "cover the 2 files");
  }
});

Deno.test("the documented Actions job passes actionlint, and its command runs", async () => {
  using w = await hosted(["api"]);
  const [, job] = /```yaml\n([^]*?)```/.exec(w.read(`${SOURCE}/docs/reference/proof.md`));
  succeeded(await run("actionlint", [w.write("../verify.yml", job)]));

  await finished(w, ["api"]);
  await w.git("api", "switch", "-qc", "feature");
  await w.commit("api");
  await w.git("api", "push", "-q", "origin", "feature");
  await w.git(".", "clone", "-q", bareOf(w, "api"), "../job/code");
  await w.git("../job/code", "switch", "-q", "--detach", "origin/feature");
  Deno.symlinkSync(SOURCE, w.path("../job/vaultgate"));
  const env = {
    ...CACHE,
    PATH: `${Deno.execPath().replace(/\/deno$/, "")}:${PATH}`,
    HOME: w.home,
    VAULTGATE_VAULT: w.vault,
    BASE: "origin/main",
  };
  const { stdout } = succeeded(
    await run("sh", ["-c", /run: (.*)/.exec(job)[1]], { cwd: w.path("../job/code"), env }),
  );
  assertStringIncludes(stdout, "api: receipts cover the 2 files");
});

Deno.test("a stacked plan whose base was edited and merged ships after one more final review", async () => {
  const [scratch, server] = await onGitHub(["api"]);
  using w = scratch;
  await using hub = server;
  await finished(w, ["api"]);
  succeeded(await ship(w, hub, BRANCH));
  w.write("api/limits.js", "mended by hand\n");
  await w.commit("api");
  await w.git("api", "push", "-q");
  await squashMerge(w, "api");
  Object.assign(hub.pulls[0], { state: "MERGED", headRefOid: await hub.tip("api", BRANCH) });
  await w.git("api", "fetch", "-q", bareOf(w, "api"), "+refs/heads/*:refs/remotes/origin/*");
  await whole(w, "shop/other", "api", write(w.path("api/b.js"), "b\n"));
  failed(await ship(w, hub, "shop/other"), 1, `git rebase --onto origin/main ${BRANCH}`);
  assertStringIncludes(await promptOfReview(w, w.p.master, "APPROVED"), "+mended by hand");
  succeeded(await ship(w, hub, "shop/other"));
  assertEquals(hub.pulls[1].baseRefName, "main");
});

Deno.test("in a repo that tracks the vault, each of the runner's plans has its receipts on its branch", async () => {
  using w = await hosted(["."], null);
  await using hub = new GitHub(w);
  await trackVault(w, hub);
  const plans = [await made(w, ["a:work"]), await made(w, ["b:work"], [], "shop/quotas")];
  const script = plans.flatMap(({ master, steps: [step] }, at) => [
    review(master),
    execute(step, write(w.path(`${at}.js`), "x\n")),
    review(step),
    review(master, "APPROVED"),
  ]);
  succeeded(await unattended(w, script, plans.map(({ id }) => id)));
  succeeded(await ship(w, hub, BRANCH));
  await w.git(".", "clone", "-q", "-b", BRANCH, bareOf(w, "."), "../ci");
  const env = { VAULTGATE_VAULT: `${w.base}/ci/vault` };
  succeeded(await w.task(["plan:verify", "--base", "origin/main"], { cwd: "../ci", env }));
});

Deno.test("plan:run --ship gets a closed plan the final review that an edit of its files needs", async () => {
  const [scratch, server] = await onGitHub(["api"]);
  using w = scratch;
  await using hub = server;
  const { master, steps: [step], id } = await made(w, ["a:api"]);
  const final = review(master, "APPROVED");
  const work = execute(step, write(w.path("api/a.js"), "x\n"));
  succeeded(await unattended(w, [review(master), work, review(step), final]));
  const again = (script) => unattended(w, script, [id, "--ship"], { variables: hub.env });
  await w.git("api", "switch", "-q", BRANCH);
  w.write("api/a.js", "tidied\n");
  await w.commit("api");
  failed(await again([]), 2, "has that branch checked out. Switch to another there");
  await w.git("api", "switch", "-q", "main");
  succeeded(await again([review(master, "APPROVED")]));
  assertEquals(await w.git(bareOf(w, "api"), "show", `${BRANCH}:a.js`), "tidied");
  w.write("api/mine.txt", "The person's own.\n");
  assertEquals(succeeded(await again([])).requests.length, 0);
});

Deno.test("plan:run --draft on a teammate's branch commits no secret, and opens a draft into that branch", async () => {
  const [scratch, server] = await onGitHub(["api"]);
  using w = scratch;
  await using hub = server;
  await w.git("api", "switch", "-qc", "production");
  w.write("api/theirs.js", "theirs\n");
  const tip = await w.commit("api");
  await w.git("api", "push", "-qu", "origin", "production");
  // The run fetches its base, and the mock serves no git.
  await w.git(
    "api",
    "config",
    `url.${hub.bare("api")}.insteadOf`,
    "http://github.localhost/acme/api.git",
  );
  const { master, steps: [step] } = await made(w, ["a:api"]);
  const script = [
    review(master),
    execute(step, write(w.path("api/a.js"), "a\n"), write(w.path("api/db.env"), "DB=hunter2\n")),
    review(step),
    execute(step, write(w.path("api/.gitignore"), "db.env\n")),
    review(step),
    review(master, "APPROVED"),
  ];
  succeeded(await unattended(w, script, ["--draft"], { variables: hub.env }));
  const [{ draft, headRefName, baseRefName }] = hub.pulls;
  assertEquals([draft, headRefName, baseRefName], [true, BRANCH, "production"]);
  assertEquals(await hub.tip("api", "production"), tip);
  assertNotMatch(await w.git("api", "log", "-p", "--all"), /hunter2/);
});

Deno.test("notes that could not be committed keep the worktree, and ship later", async () => {
  using w = await hosted(["."], null);
  await using hub = new GitHub(w);
  await trackVault(w, hub);
  hook(w, ".", "commit-msg", '! grep -q "^Record the plan" "$1"');
  const { master, steps: [step] } = await made(w, ["a:work"]);
  const work = execute(step, write(w.path("a.js"), "x\n"));
  assertEquals((await unattended(w, [review(master), work, review(step)])).code, 2);
  Deno.removeSync(w.path(".git/hooks/commit-msg"));
  succeeded(await ship(w, hub, BRANCH));
  const files = await w.git(bareOf(w, "."), "ls-tree", "-r", "--name-only", BRANCH);
  assertStringIncludes(files, "vault/shop/plans/limits/ledger.jsonl");
});
