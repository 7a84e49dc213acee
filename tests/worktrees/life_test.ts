import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { bash, write } from "../../lib/install/simulation/script.ts";
import { encodeText } from "../../lib/base/write.ts";
import { defaultSetUp } from "../../lib/worktrees/set_up.ts";
import { changesSharedRefs } from "../../lib/gates/guard/shared_refs.ts";
import { hook, hosted, monorepo, pushed, ship } from "../support/shipping.ts";
import {
  execute,
  failed,
  play,
  refused,
  review,
  run,
  Scratch,
  succeeded,
  withFault,
} from "../support/workspace.ts";
import { inWorktree, runWithoutAgents } from "../support/worktrees.ts";

/** Has a session do a plan's only step in its worktree. */
async function workIn(w, { master, steps: [step] }, ...moves) {
  await runWithoutAgents(w);
  const session = await w.session();
  await play(session, review(master), execute(step, ...moves), review(step));
  return session;
}

Deno.test("the default set-up comes from the lockfiles", () => {
  const table = [
    [[], ""],
    [["package.json"], ""],
    [["package.json", "../host/node_modules/x"], "npm install --no-package-lock"],
    [["package.json", "package-lock.json"], "npm ci"],
    [["package-lock.json", "pnpm-lock.yaml"], "pnpm install --frozen-lockfile"],
    [["yarn.lock", "Gemfile.lock"], "yarn install --frozen-lockfile && bundle install"],
    [["uv.lock"], "uv sync --frozen"],
    [["Cargo.lock", "go.sum"], ""],
  ];
  for (const [files, command] of table) {
    using w = new Scratch();
    for (const file of files) w.write(file, "");
    assertEquals(defaultSetUp(w.root, `${w.base}/host`), command, files.join());
  }
});

Deno.test("a worktree gets the included files, the hooks and the set-up, and none of that is work", async () => {
  using w = await hosted(["api"]);
  w.write("api/.gitignore", ".env\nsecret.key\n.hooks\n");
  const text = "# secret.key\r\n.env \r\nnotes.txt\r\n";
  w.write("api/.worktreeinclude", encodeText({ text, encoding: "utf-16le", bom: true }));
  for (const file of [".env", "secret.key", "notes.txt"]) w.write(`api/${file}`, "mine\n");
  Deno.chmodSync(w.write("api/.hooks/pre-commit", `#!/bin/sh\ntouch ${w.base}/hooked\n`), 0o755);
  await w.git("api", "config", "core.hooksPath", ".hooks");
  const plan = w.plan({ a: "api" });
  w.configure({
    setup: { api: "touch install.log; echo x >> shared.js; echo no such package >&2; exit 1" },
  });
  failed(await runWithoutAgents(w), 2, "failed in the worktree of api: no such package");
  w.configure({ setup: { api: `echo x >> ${w.base}/runs; touch built.js; echo x >> index.js` } });
  await runWithoutAgents(w);
  const present = [".env", "secret.key", "notes.txt", "built.js"].filter((file) =>
    w.exists(inWorktree(w, `api/${file}`))
  );
  assertEquals(present, [".env", "built.js"]);
  await workIn(w, plan, write(inWorktree(w, "api/a.js"), "a\n"));
  succeeded(await runWithoutAgents(w));
  assertEquals(await w.git("api", "diff", "--name-only", "main..shop/limits"), "a.js");
  assertEquals([w.read("../runs"), w.exists("../hooked"), w.exists(inWorktree(w))], [
    "x\n",
    true,
    false,
  ]);
});

Deno.test("no installer in a worktree replaces the person's commit hooks, which still run", async () => {
  using w = await hosted(["api"]);
  hook(w, "api", "pre-commit", `test "$HUSKY" = 0 || touch ${w.base}/hooked`);
  const husky = 'test "$HUSKY" = 0 || git config core.hooksPath .husky/_';
  const lefthook = 'test -n "$CI" || echo > "$(git rev-parse --git-path hooks)/pre-commit"';
  w.configure({ setup: { api: `${husky}; ${lefthook}` }, checks: { api: husky } });
  const work = write(inWorktree(w, "api/a.js"), "a\n");
  await workIn(w, w.plan({ a: "api" }), work, bash("vaultgate check"));
  succeeded(await runWithoutAgents(w));
  assertEquals([w.read("api/.git/config").includes("husky"), w.exists("../hooked")], [false, true]);
});

Deno.test("the set-up waits until a conflict in a lockfile is resolved", async () => {
  using w = await hosted(["api"]);
  w.configure({ setup: { api: `cat yarn.lock >> ${w.base}/installed; true` } });
  const lock = inWorktree(w, "api/yarn.lock");
  await workIn(w, w.plan({ a: "api", b: "api" }), write(lock, "a\n"));
  await runWithoutAgents(w);
  w.write(lock, "<<<<<<< HEAD\n");
  await runWithoutAgents(w);
  w.write(lock, "b\n");
  await runWithoutAgents(w);
  assertEquals(w.read("../installed"), "b\n");
});

Deno.test("what no commit holds is kept when the worktree goes, and the branch can be checked out", async () => {
  using w = await hosted(["api"]);
  w.write("api/.git/info/exclude", "*.local\n");
  const plan = w.plan({ a: "api" });
  await workIn(
    w,
    plan,
    ...["a.js", "settings.local"].map((file) => write(inWorktree(w, `api/${file}`), "kept\n")),
  );
  const { warnings } = succeeded(await runWithoutAgents(w)).json;
  const [, folder] = /In no commit, and kept in "(.*)": settings\.local\./.exec(warnings.join());
  assertEquals(w.read(`${folder}/settings.local`), "kept\n");
  succeeded(await w.cli(["plan:check", plan.id]));
  assertStringIncludes(
    succeeded(await w.cli(["plan:diff", plan.id, "--step", "1"])).stdout,
    "+kept",
  );
  await w.git("api", "switch", "-q", "shop/limits");
  w.write("api/a.js", "the person's edit\n");
  succeeded(await ship(w, plan.id));
  assertEquals([await pushed(w, "api"), w.read("api/a.js")], [["A"], "the person's edit\n"]);
  await w.commit("api");
  assertStringIncludes(
    (await w.cli(["plan:check", plan.id])).stdout,
    "has changed since: api:a.js",
  );
  failed(await ship(w, plan.id), 2, "api:a.js");
});

Deno.test("a session closes and ships a plan that has worktrees, and is told when they are gone", async () => {
  using w = await monorepo();
  const plan = w.plan({ a: "web" });
  await runWithoutAgents(w);
  const session = await w.session();
  await play(session, review(plan.master));
  Deno.removeSync(inWorktree(w), { recursive: true });
  refused(await session.call(execute(plan.steps[0])), "which makes it again from its branch");
  await runWithoutAgents(w);
  await play(
    session,
    execute(plan.steps[0], write(inWorktree(w, "web/new.js"), "x\n")),
    review(plan.steps[0]),
    bash("vaultgate plan:close --summary Done"),
  );
  succeeded(await ship(w, plan.id));
  assertEquals([(await pushed(w, ".")).length, w.exists(inWorktree(w)), w.exists("web/new.js")], [
    1,
    false,
    false,
  ]);
});

Deno.test("approved work that cannot be committed keeps its worktree", async () => {
  using w = await hosted(["api"]);
  hook(w, "api", "reference-transaction", "test ! -f a.js");
  await workIn(w, w.plan({ a: "api" }), write(inWorktree(w, "api/a.js"), "a\n"));
  failed(await runWithoutAgents(w), 2, "Cannot commit");
  assertEquals(w.read(inWorktree(w, "api/a.js")), "a\n");
  hook(w, "api", "reference-transaction", "true");
  succeeded(await runWithoutAgents(w, ["shop/limits"]));
  assertEquals([await w.git("api", "show", "shop/limits:a.js"), w.exists(inWorktree(w))], [
    "a",
    false,
  ]);
});

Deno.test("a submodule is checked out, and work in it keeps the worktree", async () => {
  using w = await hosted(["api"]);
  await w.repo("../library");
  await w.git(
    "api",
    "-c",
    "protocol.file.allow=always",
    "submodule",
    "-q",
    "add",
    w.path("../library"),
    "library",
  );
  await w.commit("api");
  await w.git("api", "push", "-q", "origin", "main");
  const inside = inWorktree(w, "api/library/index.js");
  await workIn(w, w.plan({ a: "api" }), write(inWorktree(w, "api/a.js"), "a\n"));
  w.edit(inside, (text) => `${text}edited\n`);
  failed(await runWithoutAgents(w), 2, "a submodule there has work that is on no remote");
  w.write(inside, "// empty\n");
  succeeded(await runWithoutAgents(w, ["shop/limits"]));
  assertEquals([w.exists(inside), w.read("api/library/index.js")], [false, "// empty\n"]);
});

Deno.test({
  name: "files in Git LFS are checked out whole, and committed as pointers",
  ignore: (await run("git", ["lfs", "version"])).code !== 0,
}, async () => {
  using w = await hosted(["api"]);
  await w.git("api", "lfs", "install");
  await w.git("api", "lfs", "track", "*.bin");
  w.write("api/old.bin", "old content");
  await w.commit("api");
  await w.git("api", "push", "-q", "origin", "main");
  await workIn(w, w.plan({ a: "api" }), write(inWorktree(w, "api/new.bin"), "new content"));
  assertEquals(w.read(inWorktree(w, "api/old.bin")), "old content");
  succeeded(await runWithoutAgents(w));
  assertMatch(await w.git("api", "show", "shop/limits:new.bin"), /^version .*git-lfs/);
  await w.git("api", "switch", "-q", "shop/limits");
  assertEquals(w.read("api/new.bin"), "new content");
});

Deno.test("a kill or a full disk at vaultgate's own writes leaves a plan that the next run finishes", async () => {
  using w = await hosted(["api"]);
  w.write("api/.git/info/exclude", ".env\n");
  w.write("api/.worktreeinclude", ".env\n");
  w.write("api/.env", "PORT=1\n");
  const plan = w.plan({ a: "api" });
  await runWithoutAgents(w, ["--dry-run"]);
  const env = { PATH: `${w.base}/bin:${Deno.env.get("PATH")}` };
  // Each run gets further than the last, until one reaches its end.
  const strikeUntilDone = async () => {
    const stride = Number(Deno.env.get("FAULT_RUNS") ?? 0) > 5 ? 1 : 23;
    for (let moment = 9, kind = 0;; moment += stride) {
      const fault = `${["kill", "full"][kind++ % 2]} ${moment}`;
      const { stderr } = await withFault(w, fault, "scripts/plan_run.ts", [
        plan.id,
        "--hours",
        "0.000000001",
      ], { env });
      if (Number(/changes: (\d+)/.exec(stderr)?.[1]) < moment) return assert(kind > 2, stderr);
    }
  };
  await strikeUntilDone();
  assertEquals(w.read(inWorktree(w, "api/.env")), "PORT=1\n");
  await workIn(w, plan, write(inWorktree(w, "api/a.js"), "a\n"));
  await strikeUntilDone();
  assertEquals([
    await w.git("api", "log", "--format=%s", "--name-only", "main..shop/limits"),
    w.exists(inWorktree(w)),
  ], ["A\n\na.js", false]);
});

Deno.test("a check with an absolute path tests the worktree, and not the person's checkout", async () => {
  using w = await hosted(["api"]);
  w.configure({ checks: { api: `test ! -f ${w.path("api/a.js")}` } });
  const plan = w.plan({ a: "api" });
  await runWithoutAgents(w);
  succeeded(await w.cli(["check", plan.id]));
  w.write(inWorktree(w, "api/a.js"), "a\n");
  failed(await w.cli(["check", plan.id]), 2, "FAILED");
});

Deno.test("the person's commit in a stopped plan's worktree stays, and an executor's is taken back", async () => {
  using w = await hosted(["api"]);
  const { master, steps } = w.plan({ a: "api", b: "api" });
  await runWithoutAgents(w);
  const session = await w.session();
  const folder = inWorktree(w, "api");
  await play(
    session,
    review(master),
    execute(steps[0], bash(`cd ${folder} && touch a.js && git add . && git commit -qm Executor`)),
    review(steps[0]),
  );
  await runWithoutAgents(w);
  await play(session, execute(steps[1], write(`${folder}/b.js`, "b\n")), review(steps[1]));
  await w.commit(folder, "Person");
  await runWithoutAgents(w);
  assertEquals(await w.git("api", "log", "--format=%s", "main..shop/limits"), "Person\nA");
});

Deno.test("a check that rewrites files leaves the worktree clean, and is named in the person's checkout", async () => {
  using w = await hosted(["api"]);
  w.configure({ checks: { api: "echo formatted > index.js; false" } });
  w.write("api/index.js", "the person's line\n");
  w.plan({ a: "api" });
  const { warnings } = (await runWithoutAgents(w)).json;
  assertEquals(await w.git(inWorktree(w, "api"), "status", "--short"), "");
  const [, id] = /rewrote uncommitted work.*?vaultgate restore ([\w-]+)/.exec(warnings.join());
  succeeded(await w.cli(["restore", id]));
  assertStringIncludes(w.read("api/index.js"), "the person's line");
});

Deno.test("the git commands that change what worktrees share are told from those that do not", async () => {
  using w = await hosted(["api"]);
  const options = { cwd: w.path("api"), env: w.environment() };
  const table = {
    true: [
      "stash",
      "stash pop",
      "switch main",
      "checkout main",
      "checkout -b x",
      "branch -D x",
      "worktree add x",
      "update-ref a b",
      "tag v1",
      "fetch origin main:main",
      "rebase a b",
      "config user.name x",
    ],
    false: [
      "stash list",
      "checkout .",
      "checkout -- main",
      "checkout main -- a.js",
      "branch -a",
      "tag -l v*",
      "fetch origin",
      "config user.name",
      "config get user.name",
      "reset --hard",
      "log",
    ],
  };
  for (const [expected, lines] of Object.entries(table)) {
    for (const line of lines) {
      assertEquals(`${await changesSharedRefs(line.split(" "), options)}`, expected, line);
    }
  }
});
