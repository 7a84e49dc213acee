// A vault that is full, read-only, gone, damaged, synced twice or moved.
import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { init } from "../../lib/install/setup/init.ts";
import { write } from "../../lib/install/simulation/script.ts";
import { forgetCopy } from "../../lib/plans/store/copy.ts";
import {
  allowed,
  close,
  execute,
  failed,
  launch,
  play,
  refused,
  review,
  run,
  Scratch,
  succeeded,
  underway,
} from "../support/workspace.ts";

const WRITES = [
  ["memory:add", "a", "b"],
  ["plan:new", "a/b"],
  ["plan:block", "why"],
  ["wiki:add", "a", "b"],
  ["task:add", "a"],
  ["decision:new", "api", "a"],
];

async function inReview() {
  const w = await underway();
  await play(w.s, execute(w.p.steps[0], write(w.path("api/a.js"), "a\n")));
  return w;
}

/** Fires an installed hook's own command, after some lines of shell. */
function fire(w, script, event, fields, { before = "", uid } = {}) {
  const command = w.hookCommand(script, event);
  const input = JSON.stringify({
    session_id: w.s.session,
    cwd: w.root,
    hook_event_name: event,
    ...fields,
  });
  return run("sh", ["-c", before + command], { cwd: w.root, input, uid, env: { HOME: w.home } });
}

Deno.test("when the kernel refuses more bytes, writers say so and change nothing", async () => {
  using w = await inReview();
  const agent = await launch(w.s, "reviewer", w.p.steps[0]);
  const [before, full] = [w.tree("vault"), "trap '' XFSZ; ulimit -f 0; "];
  const files = (tree) => Object.entries(tree).filter(([path]) => !path.endsWith("/")).sort();
  for (const args of WRITES) {
    failed(
      await run("sh", ["-c", `${full}exec "$@"`, "sh", w.launcher, ...args], {
        cwd: w.root,
        env: { HOME: w.home },
      }),
      1,
      "Cannot write",
    );
  }
  const { stdout } = await fire(w, "agent_stop", "SubagentStop", {
    ...agent,
    last_assistant_message: "APPROVED",
  }, { before: full });
  assertStringIncludes(stdout, "could not file");
  assertEquals(files(w.tree("vault")), files(before));
  assertEquals((await w.cli(["plan:check"])).code, 2);
});

Deno.test("a read-only vault can be read and searched, and shuts the gates until a pause", async () => {
  using w = await inReview();
  succeeded(await w.cli(["memory:add", "Tides", "Heights are in millimetres."]));
  // Root writes anywhere, so root runs this as nobody.
  const uid = Deno.uid() === 0 ? 65534 : undefined;
  // The install's Deno is a hard link to the real one, whose owner must not change.
  if (uid) {
    succeeded(
      await run("find", [
        w.base,
        "!",
        "-name",
        "deno",
        "-exec",
        "chown",
        "-h",
        String(uid),
        "{}",
        "+",
      ]),
    );
  }
  succeeded(await run("chmod", ["-R", "a-w", w.vault]));
  try {
    for (const args of WRITES) failed(await w.cli(args, { uid }), 1, "ermission denied");
    assertMatch(succeeded(await w.cli(["plan:status"], { uid })).stdout, /in-review/);
    assertMatch(
      succeeded(await w.cli(["memory:search", "heights"], { uid })).stdout,
      /millimetres/,
    );
    const dispatch = {
      tool_name: "Agent",
      tool_input: { subagent_type: "reviewer", prompt: w.p.steps[0] },
    };
    assertMatch(
      (await fire(w, "dispatch", "PreToolUse", dispatch, { uid })).stdout,
      /"deny".*ermission denied/,
    );
    const pause = { command_name: "vaultgate-override", command_args: "pause --reason x" };
    assertMatch(
      (await fire(w, "typed_command", "UserPromptExpansion", pause, { uid })).stdout,
      /No session is attached.*not recorded.*ermission denied/,
    );
    await play(w.s, write(w.path("api/b.js"), ""));
  } finally {
    await run("chmod", ["-R", "u+w", w.vault]);
  }
});

Deno.test("a vanished vault is never recreated, and all is there when it comes back", async () => {
  using w = await inReview();
  Deno.renameSync(w.vault, `${w.base}/unmounted`);
  for (const args of [...WRITES, ["plan:check"], ["memory:search", "a"]]) {
    failed(await w.cli(args), 1, "no folder is there");
  }
  refused(await w.s.call(review(w.p.steps[0])), "no folder is there");
  for (const event of ["Stop", "SessionEnd"]) allowed(await w.s.fire(event));
  await w.session();
  assert(!w.exists(w.vault));
  Deno.renameSync(`${w.base}/unmounted`, w.vault);
  refused(await w.s.call(write(w.path("api/b.js"), "")), "only its running executor");
  await play(w.s, review(w.p.steps[0]));
});

Deno.test("a half-written approval opens nothing, and the plan goes on", async () => {
  using w = await inReview();
  await play(w.s, review(w.p.steps[0]));
  w.edit(w.p.ledger, (text) => text.slice(0, -30));
  // The copy is written after the ledger, so it never has a receipt that was cut short.
  forgetCopy(w.open(), w.p.id);
  refused(await w.s.call(execute(w.p.steps[1])), "Cannot start the executor");
  succeeded(await w.cli(["plan:resume"]));
  await play(w.s, review(w.p.steps[0]), execute(w.p.steps[1]));
});

for (
  const [name, change, words] of [
    [
      "git conflict markers",
      (text) => `<<<<<<< HEAD\n${text}=======\n>>>>>>> theirs\n`,
      "git conflict marker",
    ],
    [
      "a newer format version",
      (text) => `${text}{"v":99,"kind":"closed"}\n`,
      "newer than this vaultgate",
    ],
  ]
) {
  Deno.test(`a ledger with ${name} shuts its plan, and is left as it is`, async () => {
    using w = await inReview();
    const sound = w.read(w.p.ledger);
    w.edit(w.p.ledger, change);
    refused(await w.s.call(review(w.p.steps[0])), words);
    refused(await w.s.call(write(w.path("api/b.js"), "")), words);
    failed(await close(w), 2, words);
    failed(await w.cli(["plan:override", "approve", "--step", "1", "--reason", "x"]), 2, words);
    assertStringIncludes((await w.s.fire("Stop")).notice, words);
    assertEquals(w.read(w.p.ledger), change(sound));
    w.write(w.p.ledger, sound);
    await play(w.s, review(w.p.steps[0]));
  });
}

Deno.test("sync conflict copies are reported, and count as no step and no approval", async () => {
  using w = await inReview();
  const pending = w.read(w.p.ledger);
  await play(w.s, review(w.p.steps[0]));
  const copies = {
    "step-01-schema (conflicted copy).md": w.read(w.p.steps[0]),
    "step-02-queue.sync-conflict-20260101-120000-ABCDEFG.md":
      "## Plan\nRepo: web\n## Review\nAPPROVED\n",
    "00-master-plan (conflicted copy 2026-01-01).md": w.read(w.p.master),
    "ledger.sync-conflict-20260101-120000-ABCDEFG.jsonl": w.read(w.p.ledger),
  };
  for (const [name, text] of Object.entries(copies)) w.write(`${w.p.folder}/${name}`, text);
  w.write(w.p.ledger, pending);
  // As on a machine where the review did not run.
  forgetCopy(w.open(), w.p.id);
  const { steps, warnings } = await w.status(w.p);
  assertEquals(steps.map(({ state }) => state), ["in-review", "pending"]);
  for (const name of Object.keys(copies)) {
    assertStringIncludes(warnings.join(), `"${name}" is a sync conflict copy`);
  }
  const session = await w.session();
  refused(
    await session.call(review(`${w.p.folder}/${Object.keys(copies)[0]}`)),
    "does not list it",
  );
  await play(session, review(w.p.steps[0]));
});

Deno.test("a vault moved to another machine keeps its approvals, and its plan can finish there", async () => {
  using w = await inReview();
  await play(w.s, review(w.p.steps[0]));
  await w.commit("api");
  using there = new Scratch("elsewhere");
  for (const repo of ["api", "worker", "web"]) {
    await there.git(".", "clone", "-q", w.path(repo), repo);
  }
  Deno.renameSync(w.vault, there.vault);
  await init({ workspace: there.root }, there.environment());
  there.p = w.p;
  assertEquals(await there.states(w.p), ["active", "approved", "pending"]);
  const step = w.p.steps[1].replace(w.root, there.root);
  await play(
    await there.session(),
    execute(step, write(there.path("worker/b.js"), "b\n")),
    review(step),
  );
  succeeded(await close(there));
});
