// What vaultgate commits in the person's checkout, and what it leaves as it was.
import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { combineVersions } from "../../lib/git/lines.ts";
import { git } from "../../lib/git/run.ts";
import { bash } from "../../lib/install/simulation/script.ts";
import { firstPacket, LONG, planned } from "../support/coverage.ts";
import {
  bareOf,
  BRANCH,
  closeIt,
  finished,
  hook,
  hosted,
  pushed,
  ship,
  whole,
} from "../support/shipping.ts";
import {
  execute,
  failed,
  play,
  review,
  type Scratch,
  succeeded,
  type Underway,
} from "../support/workspace.ts";

async function pushedFile(w: Scratch, path: string): Promise<string> {
  return `${await w.git(bareOf(w, "api"), "show", `${BRANCH}:${path}`)}\n`;
}

Deno.test("the person's staged and unstaged lines in a plan's file stay theirs", async () => {
  using w = await hosted(["api"]);
  w.write("api/shared.js", `${LONG}staged\n`);
  await w.git("api", "add", "shared.js");
  w.write("api/shared.js", `${LONG}private\n`);
  await whole(w, BRANCH, "api", bash("echo plan >> api/shared.js"));
  assertStringIncludes(succeeded(await ship(w)).stderr, "own uncommitted lines: shared.js");
  succeeded(await ship(w));
  assertEquals(
    [
      await pushedFile(w, "shared.js"),
      await w.git("api", "show", ":shared.js"),
      w.read("api/shared.js"),
    ],
    [`${LONG}plan\n`, `${LONG}staged\nplan`, `${LONG}private\nplan\n`],
  );
  succeeded(await w.cli(["plan:verify"], { cwd: "api" }));
});

Deno.test("where a step changes the person's own line, that is said, and the staged version is kept", async () => {
  using w = await hosted(["api"]);
  w.write("api/index.js", "staged\n");
  await w.git("api", "add", "index.js");
  w.write("api/index.js", "mine\n");
  await whole(w, BRANCH, "api", bash("sed -i 's/$/ and the plan/' api/index.js"));
  const { stderr } = succeeded(await ship(w));
  assertStringIncludes(stderr, "changes that may be the user's own: index.js");
  assertEquals(await w.git("api", "status", "--short"), "");
  succeeded(await w.cli(["restore", /restore (\w+)/.exec(stderr)![1]]));
  assertEquals(await w.git("api", "show", ":index.js"), "staged");
});

Deno.test("what the person changes between a report and its review is named when it ships", async () => {
  using w = await hosted(["api"]) as Underway;
  await planned(w, ["one:api", "two:api"]);
  await firstPacket(w, bash("echo a > api/a.js"));
  w.write("api/index.js", "mine\n");
  await play(w.s, execute(w.p.steps[1], bash("echo b >> api/a.js")), review(w.p.steps[1]));
  await closeIt(w);
  assertStringIncludes(succeeded(await ship(w, "--dry-run")).stderr, "the user's own: index.js.");
});

Deno.test("a lock on the index leaves no commit that the index would undo", async () => {
  using w = await hosted(["api"]);
  await finished(w, ["api"]);
  const lock = w.write("api/.git/index.lock", "");
  failed(await ship(w), 1, "another program holds");
  assertEquals(await w.git("api", "log", "--format=%s", "main..HEAD"), "");
  Deno.removeSync(lock);

  hook(w, "api", "pre-commit", "touch .git/index.lock");
  succeeded(await ship(w));
  Deno.removeSync(lock);
  assertEquals([await pushed(w, "api"), await w.git("api", "status", "--short")], [["limits"], ""]);
});

Deno.test("an executor's commit on the trunk is named, with a command that takes it off", async () => {
  using w = await hosted(["api"]) as Underway;
  await whole(w, BRANCH, "api", bash("cd api; echo a > a.js; git add a.js; git commit -qm A"));
  assertStringIncludes(w.read(w.p.master), "The local main of api has 1 unpushed commit");
  const command = /`git (branch -f .*?)`/.exec(succeeded(await ship(w)).stderr)![1];
  await w.git("api", ...command.split(" "));
  assertEquals([await w.git("api", "log", "origin/main..main"), await pushed(w, "api")], ["", [
    "A",
  ]]);
});

for (const flag of ["--assume-unchanged", "--skip-worktree"]) {
  Deno.test(`an approved file that is ${flag} is committed, and keeps that flag`, async () => {
    using w = await hosted(["api"]);
    await w.git("api", "update-index", flag, "index.js");
    const flags = await w.git("api", "ls-files", "-v");
    await whole(w, BRANCH, "api", bash("echo plan > api/index.js"));
    succeeded(await ship(w));
    assertEquals([await pushedFile(w, "index.js"), await w.git("api", "ls-files", "-v")], [
      "plan\n",
      flags,
    ]);
  });
}

Deno.test({
  name: "an approved file whose name is not UTF-8 is not counted as pushed until it is committed",
  // The file systems of macOS refuse such a name.
  ignore: Deno.build.os === "darwin",
  async fn() {
    using w = await hosted(["api"]);
    await whole(w, BRANCH, "api", bash(`echo a > api/a.js; echo b > "api/$(printf 'caf\\351')"`));
    failed(await ship(w), 1, "not UTF-8");
    assertEquals(await pushed(w, "api"), []);
    await w.commit("api");
    succeeded(await ship(w));
    assert((await w.git(bareOf(w, "api"), "ls-tree", BRANCH)).includes("caf\\351"));
  },
});

const COMBINATIONS: [string, string, string, string | undefined][] = [
  ["a b c", "A b c", "a B c", "A B c"],
  ["a b c", "a c", "a b x c", "a x c"],
  ["a b c", "a x b c", "a c", "a x c"],
  ["a", "a x", "a y", "a x y"],
  ["a b", "x a b", "x a b y", "x a b y"],
  ["a", "a x", "a x y", undefined],
  ["a b c", "a B c", "a X c", undefined],
  ["a b c d", "a d", "a b x c d", undefined],
];

Deno.test("two versions combine unless they change the same lines", async () => {
  using w = await hosted(["api"], null);
  const options = { cwd: w.path("api"), env: w.environment() };
  const store = async (words: string): Promise<string> => {
    const input = `${words.replaceAll(" ", "\n")}\n`;
    return `100644 ${(await git(["hash-object", "-w", "--stdin"], { ...options, input })).trim()}`;
  };
  for (const [base, first, second, expected] of COMBINATIONS) {
    assertEquals(
      await combineVersions(await store(base), [await store(first), await store(second)], options),
      expected && await store(expected),
      `${first} with ${second}`,
    );
  }
});

Deno.test("the person's lines that an executor commits are named, and not called left out", async () => {
  using w = await hosted(["api"]);
  w.write("api/index.js", "mine\n");
  await whole(w, BRANCH, "api", bash("cd api; echo a >> shared.js; git commit -qam All"));
  const { stderr } = succeeded(await ship(w, "--dry-run"));
  assertStringIncludes(stderr, "may be the user's own: index.js");
  assert(!stderr.includes("Left out"), stderr);
});
