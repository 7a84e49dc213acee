import {
  assert,
  assertEquals,
  assertMatch,
  assertNotMatch,
  assertStringIncludes,
} from "@std/assert";
import { findSecrets } from "../../lib/base/secrets.ts";
import { bash, dispatch, write } from "../../lib/install/simulation/script.ts";
import {
  allowed,
  execute,
  launch,
  play,
  review,
  run,
  succeeded,
  underway,
  workspace,
} from "../support/workspace.ts";

const sessionNotes = (w) =>
  Object.entries(w.tree("vault")).filter(([path]) => /Sessions\/./.test(path)).map(([, text]) =>
    text
  );

Deno.test("the session note keeps itself, and the next session is told where it stopped", async () => {
  using w = await workspace();
  await (await w.session()).play([{
    prompt: "Hello",
    moves: [write(w.path("api/a.js"), ""), dispatch("Explore", "look")],
  }]);
  assertEquals(w.tree("vault"), {});

  const session = await w.session();
  const folder = w.path("vault/a/plans/b");
  const [master, step] = [`${folder}/00-master-plan.md`, `${folder}/step-01-x.md`];
  await play(
    session,
    write(master, "- step-01-x (api)\n"),
    write(step, "Do it."),
    review(master),
    execute(step),
    bash("vaultgate plan:block no-key"),
  );
  await session.fire("SessionStart", { source: "compact" });
  succeeded(await w.cli(["plan:override", "approve", "--step", "1", "--reason", "fine"]));
  await play(session, bash("vaultgate plan:close --summary s"));
  const [note, ...others] = sessionNotes(w);
  assertEquals(others, []);
  assertMatch(
    note,
    /Made the plan[^]*Dispatched the reviewer[^]*PLAN APPROVED[^]*Dispatched the executor[^]*reported[^]*no-key[^]*compacted[^]*approve: fine[^]*Closed the plan/,
  );
  assertStringIncludes(w.read("vault/INDEX.md"), "[[a/plans/b/00-master-plan]]");
  assertStringIncludes((await w.session()).started.context, "It stopped at: Closed the plan");
});

Deno.test("a session note has its own title, a line for each event, summaries and updates in order", async () => {
  using w = await underway({ schema: "work" }, { repos: ["."] });
  await w.s.fire("SessionStart", { source: "compact" });
  const compact_summary =
    `<analysis>Musing.</analysis>\n<summary>\n## Left\nThe quota header. ${TOKEN}\n</summary>`;
  await w.s.fire("PostCompact", { compact_summary });
  await w.s.fire("PostCompact", { compact_summary: "A helper's.", agent_id: "x" });
  assertStringIncludes((await w.session()).started.context, "It stopped at: ## Left The quota");
  await play(w.s, bash("vaultgate memory:add Halfway Done. session"), execute(w.p.steps[0]));
  const [note] = sessionNotes(w);
  assertMatch(note, /^# Worked on "Limits", [\d-]{10} \d\d:\d\d \(\w{8}\)$/m);
  assertEquals(note.match(/(?<=^## )\w+/gm), ["Related", "Log", "Compaction", "Update", "Log"]);
  assertEquals(note.match(/^- [\d-]{10} \d\d:\d\d \w/gm).length, 5);
  assertStringIncludes(note, "> ## Left\n> The quota header. [masked");
  assertNotMatch(note, /Musing|summary>|helper/);
  succeeded(
    await run(Deno.execPath(), ["fmt", "--check", "--no-config", w.path("vault/agent-notes")]),
  );
});

Deno.test("subagents are told where memory is, and an executor which three notes bear on its step", async () => {
  using w = await underway();
  w.write(
    w.p.steps[0],
    "## Plan\nRepo: api\nDone when: the migration adds an index to the limits table.\n",
  );
  for (
    const title of [
      "Migrations lock the table",
      "Index names are global",
      "Limits are per customer",
      "Fonts load late",
      "Adding is easy",
    ]
  ) {
    succeeded(await w.cli(["memory:add", title, "Found out the hard way.", "mistake"]));
  }
  const told = async (agent) => (await w.s.fire("SubagentStart", agent)).context;
  const context = await told(await launch(w.s, "executor", w.p.steps[0]));
  assertMatch(context, /Index: .*vault\/INDEX\.md\nSession note: .*Sessions\//);
  assertEquals(context.match(/(?<=^- )\w+(?=.*: \/.*\.md$)/gm).sort(), [
    "Index",
    "Limits",
    "Migrations",
  ]);
  assertNotMatch(context, /hard way/);
  assertMatch(await told({ agent_id: "x", agent_type: "Explore" }), /Index: .*\nSession note: .*$/);
});

Deno.test("a fourth memory note read for one task gets one reminder", async () => {
  using w = await underway();
  const read = async (path, agent) =>
    Boolean(
      (await w.s.fire("PostToolUse", {
        tool_name: "Read",
        tool_input: { file_path: w.path(path) },
        ...agent,
      })).context,
    );
  const reminded = [];
  for (
    const path of [
      "a",
      "b",
      "b",
      "INDEX",
      "shop/plans/limits/step-01-schema",
      "../api/README",
      "c",
      "d",
      "e",
    ]
  ) {
    reminded.push(await read(`vault/${path}.md`));
  }
  assertEquals(reminded, [false, false, false, false, false, false, false, true, false]);
  assert(!await read("vault/f.md", { agent_id: "x" }));
  await w.s.prompt("Next task");
  assert(!await read("vault/g.md"));
});

Deno.test("broken memory never blocks a gate", async () => {
  using w = await underway();
  Deno.removeSync(w.path("vault/agent-notes"), { recursive: true });
  for (const path of ["vault/agent-notes", `${w.state}/search`]) {
    w.write(path, "a file in the way");
  }
  await play(w.s, execute(w.p.steps[0]), review(w.p.steps[0]));
  assertEquals((await w.states(w.p))[1], "approved");
  assertStringIncludes(w.s.transcript.notices.join(), "Cannot add to the session note");
  assertStringIncludes(allowed((await w.session()).started).context, "step-02-queue");
});

// Assembled here, so that no scanner takes this file for a leak.
const TOKEN = `ghp_${"aB3".repeat(12)}`;
const KEY = ["-----BEGIN RSA", "PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n"].join(" ") +
  `${"aB3+".repeat(16)}\naB3=\n-----END RSA PRIVATE KEY-----`;

Deno.test("credentials are masked, and text that only looks like them is not", () => {
  const secrets = [
    TOKEN,
    KEY,
    KEY.replaceAll("\n", "\\n"),
    KEY.split("\naB3=")[0],
    `AKIA${"A3".repeat(8)}`,
    `sk-ant-api03-${"aB3_".repeat(9)}`,
    `xoxb-1-${"aB3".repeat(6)}`,
    `eyJ${"aB3".repeat(4)}.eyJ${"aB3".repeat(4)}.${"aB3".repeat(4)}`,
    `Bearer ${"aB3".repeat(9)}`,
    `aws_secret_access_key = ${"aB3/".repeat(10)}`,
    "postgres://app:aB3@p@db.example:5432/x",
    ...["$ecr3taB3", "aB3/aB3+x", "/aB3", "aB3?x#aB3", "x@aB3/aB3", "*aB3", "{aB3"].map((
      password,
    ) => `postgres://app:${password}@db/x`),
    ...["SECRET_KEY=", "secret_key_base: ", "signingKey  = "].map((key) => key + "aB30".repeat(8)),
    `SECRET_KEY=${"A3".repeat(16)}.`,
  ];
  for (const secret of secrets) {
    assertMatch(
      findSecrets(`before ${secret} after`).text,
      /^before (?![^]*(aB3|A3|END))[^]*\[masked [^]* after$/,
    );
  }
  for (
    const text of [
      "https://example.com:8080/a@b and git@example.com:a/b",
      "postgres://app:${PASSWORD}@db",
      "http://localhost:3000?email=a@b and http://[::1]:3000/a@b and http://host:PORT/a@b",
      "postgres://app:$DB_PASSWORD@db or postgres://app:<password>@db or docker://node:22@sha256:ab",
      "api_key = UPPER_SNAKE_NAME_2 and token: GITHUB_OAUTH2_TOKEN_FOR_CI",
      "token = readTokenFromTheEnvironment2()",
      "task-12345678901234567890123 and sk-learn",
      "commit 0123456789abcdef0123456789abcdef01234567",
      "A file that opens with -----BEGIN PRIVATE KEY----- is a key.",
    ]
  ) assertEquals(findSecrets(text), { text, kinds: [] });
  const prose = "\nNote: rotate it.\nComment: ask first.";
  for (const key of [KEY, KEY.split("\naB3=")[0]]) {
    assertEquals(findSecrets(key + prose).text, `[masked private key]${prose}`);
  }
  assertEquals(findSecrets(`-----BEGIN PRIVATE KEY-----${prose}`).kinds, []);
  assertEquals(
    findSecrets("https://u:pw@a.example/@b?c=d@e").text,
    "https://u:[masked password]@a.example/@b?c=d@e",
  );
});

Deno.test("whatever writes to the vault masks credentials, with a warning", async () => {
  using w = await underway();
  for (
    const args of [
      ["memory:add", `Use ${TOKEN}`, KEY, "--description", TOKEN, "--tag", TOKEN],
      ["plan:block", TOKEN],
      ["plan:override", "retry", "--step", "1", "--reason", TOKEN],
      ["plan:new", "a/b", "--goal", TOKEN, "--title", TOKEN, "--step", `x:api:${TOKEN}`],
    ]
  ) assertStringIncludes(succeeded(await w.cli(args)).stderr, "Masked a token");
  await play(
    w.s,
    dispatch("executor", w.p.steps[0], `BLOCKED: ${KEY}`),
    dispatch("executor", w.p.steps[0], TOKEN),
  );
  await play(
    w.s,
    review(w.p.steps[0], `CHANGES REQUESTED\n${KEY}`),
    bash(`vaultgate plan:revise --reason ${TOKEN}`),
  );
  assertStringIncludes(w.s.transcript.notices.join(), "Masked a private key");
  assertNotMatch(JSON.stringify(w.tree("vault")), /ab3ab3|aB3\+/i);
});
