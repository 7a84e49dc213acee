// Git commands in a repo that holds the vault.
import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { bash, write } from "../../lib/install/simulation/script.ts";
import {
  allowed,
  close,
  execute,
  launch,
  play,
  refused,
  review,
  succeeded,
  underway,
  workspace,
} from "../support/workspace.ts";

const oneRepo = () => underway({ a: "work", b: "work" }, { repos: ["."] });
const fire = (w, tool_name, tool_input, agent) =>
  w.s.fire("PreToolUse", { tool_name, tool_input, ...agent });

for (const command of [["checkout", "--", "."], ["reset", "--hard"], ["stash"]]) {
  Deno.test(`a plan that git ${command[0]} rolled back is healed, and the user is told`, async () => {
    using w = await oneRepo();
    await w.commit(".");
    await play(w.s, execute(w.p.steps[0]), review(w.p.steps[0]));
    const files = () =>
      JSON.stringify(Object.entries(w.tree(w.p.folder)).sort()).replace(/ +/g, " ");
    const before = files();
    await w.git(".", ...command);
    assertEquals(await w.states(w.p), ["active", "approved", "pending"]);
    assertStringIncludes((await w.cli(["plan:status", w.p.id])).stderr, "rolled back");
    assertStringIncludes((await w.s.fire("Stop")).notice, "has restored");
    assertEquals(files(), before);
    await play(w.s, execute(w.p.steps[1]), review(w.p.steps[1]));
    succeeded(await close(w));
  });
}

Deno.test("an executor that stashes goes on editing, and can pop its stash", async () => {
  using w = await oneRepo();
  await w.commit(".");
  const agent = await launch(w.s, "executor", w.p.steps[0]);
  const ledger = w.read(w.p.ledger);
  await w.git(".", "stash");
  const reply = allowed(await fire(w, "Write", { file_path: w.path("a.js"), content: "" }, agent));
  assertStringIncludes(reply.notice, "rolled back");
  await w.git(".", "stash", "pop");
  assertEquals(w.read(w.p.ledger), ledger);
});

Deno.test("notes are healed without their ledger, and keep what was added since", async () => {
  using w = await workspace({ repos: ["."] });
  [w.p, w.s] = [w.plan({ a: "work" }), await w.session()];
  const [step] = w.p.steps;
  await w.commit(".");
  await play(w.s, review(w.p.master), execute(step), review(step, "CHANGES REQUESTED\nA stub."));
  await w.git(".", "checkout", "--", ".");
  w.edit(step, (text) => `${text}\n## Plan\n\nDone when: it is real.\n`);
  await play(w.s, execute(step));
  assert(/A stub[^]*it is real[^]*Did the work/.test(w.read(step)));
  assertStringIncludes(w.read(w.p.master), "PLAN APPROVED");
});

Deno.test("an open plan follows its session to another branch, and a closed one does not", async () => {
  using w = await oneRepo();
  await w.git(".", "add", ".claude");
  await w.git(".", "commit", "-qm", "Install");
  const leave = async (branch) => {
    await w.git(".", "checkout", "-qb", branch);
    await w.commit(".");
    await w.git(".", "checkout", "-q", "main");
    Deno.mkdirSync(w.vault, { recursive: true });
  };
  await leave("first");
  for (const step of w.p.steps) await play(w.s, execute(step), review(step));
  succeeded(await close(w));
  await leave("second");
  await play(w.s, write(w.path("a.js"), "free\n"));
  allowed(await w.s.fire("Stop"));
  assert(!w.exists(w.p.folder));
});

Deno.test("the person can still pause a plan, delete its ledger and adopt it", async () => {
  using w = await oneRepo();
  await play(w.s, execute(w.p.steps[0]), review(w.p.steps[0]));
  w.edit(w.p.ledger, (text) => text.replace("reviewer", "x"));
  assertEquals((await w.status(w.p)).state, "needs-human");
  const rule = async (verb) =>
    succeeded(await w.cli(["plan:override", verb, w.p.id, "--reason", "R"]));
  await rule("pause");
  Deno.removeSync(w.p.ledger);
  await rule("adopt");
  await play(w.s, execute(w.p.steps[1]));
  assertEquals(JSON.parse(w.read(w.p.ledger).split("\n")[0]).verb, "adopt");
});

Deno.test("git clean and git stash -u are refused only when vaultgate's files would go", async () => {
  using w = await oneRepo();
  const guard = (command) => fire(w, "Bash", { command });
  const sweeps = [
    "git clean -fd",
    "git stash -u",
    'git -C . stash push -um "a b"',
    "git clean -fd -e x",
  ];
  for (const command of [...sweeps, "cd vault && env A=1 git clean -df", "git clean -fd $DIR"]) {
    refused(await guard(command), "would go with it");
  }
  for (
    const command of [
      "git clean -fd -e vault -e .claude",
      "git stash -u -- src",
      "git stash show -u",
      "git commit -m clean",
    ]
  ) {
    allowed(await guard(command));
  }
  await w.commit(".");
  for (const junk of ["junk.txt", "vault/junk.tmp"]) w.write(junk, "");
  for (const command of sweeps) allowed(await guard(command));
  for (const command of ["git clean -fdx", "git clean -fdX", "git stash --all"]) {
    refused(await guard(command), "would go with it");
  }
  allowed(await guard("git clean -fd --no-dry-run"));
  assert(w.exists("junk.txt"));
  await play(w.s, bash("git clean -fd"));
  assert(!w.exists("junk.txt"));
  w.write("vault/An idea.md", "Mine.\n");
  refused(await guard("git clean -f"), "An idea.md");
});
