// The person and the machine get in the way of a run in worktrees, under the real client.
import { assert, assertEquals } from "@std/assert";
import { bash, write } from "../../lib/install/simulation/script.ts";
import { seeded } from "../support/random.ts";
import { bareOf, hosted } from "../support/shipping.ts";
import { execute, PATH, review, run, succeeded } from "../support/workspace.ts";
import { leftRunning, made, unattended } from "./runner.ts";

/** All that is the person's in their checkout. */
async function personsState(w) {
  const refs = await w.git(".", "for-each-ref", "refs/heads", "refs/stash", "refs/tags");
  return {
    // The run writes to these two meanwhile, so a file in them may be gone before it is read.
    files: w.tree(".", [".git", "vault"]),
    index: Deno.readFileSync(w.path(".git/index")).toHex(),
    isLocked: w.exists(".git/index.lock"),
    head: w.read(".git/HEAD"),
    stash: await w.git(".", "stash", "list"),
    refs: refs.split("\n").filter((line) => !line.includes("refs/heads/shop/")),
  };
}

for (const seed of (Deno.env.get("PERSON_SEEDS") ?? "1").split(",").map(Number)) {
  Deno.test(`the person works on while executors reset, clean and commit, with seed ${seed}`, async () => {
    using w = await hosted(["."]);
    await w.git(".", "rm", "-rq", "--cached", "--ignore-unmatch", "vault", ".claude");
    w.write(".git/info/exclude", "vault\n.claude\n");
    await w.commit(".");
    await w.git(".", "push", "-q", "origin", "main");
    await w.git(".", "clone", "-q", bareOf(w, "."), "../colleague");
    w.configure({ run: { allow: ["Bash(git *)"] } });
    const plans = [
      await made(w, ["a:work", "b:work"], [], "shop/one"),
      await made(w, ["c:work"], [], "shop/two"),
    ];
    const { below } = seeded(seed);
    let turn = 0;
    const actions = [
      () => w.write("shared.js", `${w.read("shared.js")}mine ${turn}\n`),
      () => w.write(`notes-${turn}.txt`, "private\n"),
      () => (w.write("index.js", `staged ${turn}\n`), w.git(".", "add", "index.js")),
      () => (w.write("index.js", `stashed ${turn}\n`), w.git(".", "stash", "-q")),
      () => w.git(".", "switch", "-qc", `hotfix-${turn}`),
      async () => {
        w.write(`../colleague/theirs-${turn}.js`, "x\n");
        await w.commit("../colleague");
        await w.git("../colleague", "push", "-q");
        await w.git(".", "pull", "-q", "--ff-only", "origin", "main");
      },
      () => w.write(".git/index.lock", ""),
    ];
    const order = actions.map((action) => [below(1000), action]).sort(([a], [b]) => a - b);
    let left = await personsState(w);
    let queue = Promise.resolve();
    const act = async () => {
      assertEquals(await personsState(w), left);
      if (left.isLocked) Deno.removeSync(w.path(".git/index.lock"));
      await order[turn++ % order.length][1]();
      left = await personsState(w);
    };
    const meanwhile = (move) => async () => (await (queue = queue.then(act)), move);
    const work = (step, file) => [
      execute(
        step,
        ...[
          bash("git reset -q --hard && git clean -qfdx"),
          write(w.path(file), "work\n"),
          bash("git add -A && git commit -qm Mine"),
          bash("git stash clear"),
        ].map(meanwhile),
      ),
      review(step, meanwhile("APPROVED")),
    ];
    const result = succeeded(
      await unattended(w, [
        ...plans.map(({ master }) => review(master)),
        ...work(plans[0].steps[0], "a.js"),
        ...work(plans[0].steps[1], "b.js"),
        ...work(plans[1].steps[0], "c.js"),
        review(plans[0].master, meanwhile("APPROVED")),
      ], ["--all", "--ship"]),
    );
    assertEquals(await personsState(w), left);
    assertEquals(
      result.calls.filter((call) => call.failed).map(({ move }) => move.input.command),
      Array(3).fill("git stash clear"),
    );
    const shipped = (branch) =>
      w.git(bareOf(w, "."), "log", "--format=%s", "--name-only", `main..${branch}`);
    assertEquals([await shipped("shop/one"), await shipped("shop/two")], [
      "B\n\nb.js\nA\n\na.js",
      "C\n\nc.js",
    ]);
  });
}

/** Each is tried once: the git command, what it leaves behind, and how the runner then fails. */
const FAULTS = [
  ["branch --no-track*", '"$GIT" "$@"', "kill"],
  ["worktree add*", '"$GIT" "$@"; rm "$4/index.js"', "kill"],
  ["worktree add*", 'mkdir -p "$4/half"', "full"],
  ["worktree add -q --detach*", '"$GIT" "$@"; rm "$5/shared.js"', "kill"],
  ["add -A --pathspec*", 'touch "$("$GIT" rev-parse --git-dir)/index.lock"', "kill"],
  ["*cherry-pick*", '"$GIT" "$@"', "kill"],
  ["reset -q", ":", "kill"],
  ["commit -q*", '"$GIT" "$@"', "kill"],
  ["*cherry-pick*", ":", "full"],
  ["worktree remove*/main/api", ":", "kill"],
];

Deno.test("a kill or a full disk at each stage of making, merging and removing loses nothing", async () => {
  using w = await hosted(["api"]);
  const { master, steps } = await made(w, ["a:api", "b:api"], ["--after", "b="]);
  const git = (await run("sh", ["-c", "command -v git"])).stdout.trim();
  const endings = { kill: "kill -9 $PPID", full: "echo 'fatal: No space left on device' >&2" };
  const cases = FAULTS.map(([command, effect, ending], at) =>
    `case "$*" in ${
      command.replaceAll(" ", "\\ ")
    }) if mkdir "${w.base}/fault-${at}" 2>/dev/null; then ${effect}; ${
      endings[ending]
    }; exit 128; fi ;; esac`
  );
  Deno.chmodSync(
    w.write(`${w.base}/bin/git`, `#!/bin/sh\nGIT=${git}\n${cases.join("\n")}\nexec "$GIT" "$@"\n`),
    0o755,
  );
  let result;
  for (let runs = 0; result?.code !== 0; runs++) {
    assert(runs <= FAULTS.length, result?.stderr + result?.stdout);
    const work = steps.flatMap((
      step,
      at,
    ) => [execute(step, write(w.path(`api/${at}-${runs}.js`), "x\n")), review(step)]);
    result = await unattended(w, [review(master), ...work, review(master, "APPROVED")], [], {
      path: `${w.base}/bin:${PATH}`,
    });
    assertEquals(await leftRunning(w), []);
  }
  assertEquals(FAULTS.filter((_, at) => !w.exists(`../fault-${at}`)), []);
  const { state, steps: rows } = await w.status(w.p);
  assertEquals([state, rows.map(({ rounds }) => rounds)], ["done", [1, 1]]);
  assertEquals((await w.git("api", "log", "--format=%s", "main..shop/limits")).split("\n").sort(), [
    "A",
    "B",
  ]);
  const changes = (await w.git("api", "diff", "--name-status", "main..shop/limits")).split("\n");
  assertEquals([...new Set(changes.map((line) => line.slice(0, 3)))], ["A\t0", "A\t1"]);
  assertEquals([
    (await w.git("api", "worktree", "list")).split("\n").length,
    w.exists(`${w.open().worktrees}/shop/limits`),
  ], [1, false]);
  succeeded(await w.cli(["plan:ship", "--dry-run"]));
});
