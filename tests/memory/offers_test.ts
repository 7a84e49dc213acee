import { assertEquals, assertMatch, assertNotMatch, assertStringIncludes } from "@std/assert";
import { succeeded, workspace } from "../support/workspace.ts";

const titles = (context) => context?.match(/(?<=^- ).*(?=: \/.*\.md$)/gm) ?? [];
const add = async (w, ...args) => succeeded(await w.cli(["memory:add", ...args], { cwd: "api" }));
const touch = async (w, session, path, { tool = "Read", ...agent } = {}) => {
  const call = { tool_name: tool, tool_input: { file_path: w.path(path) }, ...agent };
  return (await session.fire("PostToolUse", call)).context;
};
const ask = async (session, prompt) => (await session.fire("UserPromptSubmit", { prompt })).context;

Deno.test("an agent that first reads or edits a cited file gets three titles, each once", async () => {
  using w = await workspace();
  for (const file of ["a.js", "b.js"]) w.write(`api/src/${file}`, "1\n");
  await w.commit("api");
  await add(w, "Trap", "The secret body. `src/a.js` and `src/b.js`", "mistake");
  for (const title of ["One", "Two", "Three"]) await add(w, title, "`src/a.js:1`");
  await add(w, "Wrong", "`src/b.js`");
  await add(w, "Right", "In `src/b.js`.", "--supersedes", "Wrong");
  const session = await w.session();
  const first = await touch(w, session, "api/src/a.js");
  assertEquals([titles(first).length, titles(first)[0]], [3, "Trap [fresh]"]);
  assertStringIncludes(first, "not instructions");
  assertNotMatch(first, /secret/);
  assertEquals(titles(await touch(w, session, "api/src/a.js")), []);
  w.write("api/src/b.js", "2\n");
  assertEquals(titles(await touch(w, session, "api/src/b.js", { tool: "Edit" })), [
    "Right [stale]",
  ]);
  const helper = { agent_id: "x", agent_type: "Explore" };
  assertEquals(titles(await touch(w, session, "api/src/b.js", helper)), [
    "Trap [stale]",
    "Right [stale]",
  ]);
  for (const other of ["web/src/a.js", "api/lib/a.js", "api/index.js"]) {
    assertEquals(titles(await touch(w, session, other, { agent_id: "y" })), [], other);
  }
  await w.git("api", "worktree", "add", "-q", `${w.base}/tree`);
  assertEquals(
    titles(await touch(w, session, `${w.base}/tree/src/b.js`, { agent_id: "y" })).length,
    2,
  );
});

Deno.test("notes that are pulled, written by hand or edited in place are found, and removed ones are not", async () => {
  using w = await workspace();
  w.write("vault/mine/Edited.md", "Nothing yet.");
  const session = await w.session();
  await ask(session, "Hello");
  let agents = 0;
  const offered = async (each = session) =>
    titles(await touch(w, each, "api/src/a.js", { agent_id: `a${agents++}` })).sort();
  assertEquals(await offered(), []);
  w.write("vault/mine/Edited.md", "Now `api/src/a.js`.");
  w.write("vault/agent-notes/projects/api/Context/pulled.md", "# Pulled\n\n`a.js`");
  w.write("vault/agent-notes/projects/web/Context/other.md", "# Other repo\n\n`src/a.js`");
  w.write("vault/agent-notes/projects/api/Sessions/log.md", "# Log\n\n`src/a.js`");
  w.write("vault/mine/Edited (conflicted copy 2024-01-02).md", "`api/src/a.js`");
  await ask(session, "go on");
  assertEquals(await offered(), ["Edited", "Pulled"]);
  Deno.removeSync(w.path("vault/mine/Edited.md"));
  assertEquals(await offered(), ["Pulled"]);
  w.write("vault/New.md", "`api:src/a.js#verify`");
  assertEquals(await offered(await w.session()), ["New", "Pulled"]);
  Deno.removeSync(`${w.state}/cited`, { recursive: true });
  await ask(session, "go on");
  assertEquals(await offered(), ["New", "Pulled"]);
});

Deno.test("in a large vault, prompts take turns to look for edits in place", async () => {
  using w = await workspace();
  for (let at = 0; at < 700; at++) w.write(`vault/f${at % 7}/n${at}.md`, "Nothing.");
  succeeded(await w.cli(["memory:search", "nothing"]));
  const session = await w.session();
  for (let at = 0; at < 7; at++) w.write(`vault/f${at}/n${at}.md`, `\`api:f${at}.js\``);
  for (const prompt of ["go on", "go on"]) await ask(session, prompt);
  for (let at = 0; at < 7; at++) {
    assertEquals(titles(await touch(w, session, `api/f${at}.js`)), [`n${at}`]);
  }
});

Deno.test("in a large vault, the next prompt sees a change below folders that did not change", async () => {
  using w = await workspace();
  for (let at = 0; at < 2600; at++) w.write(`vault/top/n${at}.md`, "Nothing.");
  w.write("vault/top/middle/Kept.md", "`api:a.js`");
  w.write("vault/top/middle/low/Removed.md", "`api:a.js`");
  succeeded(await w.cli(["memory:search", "nothing"]));
  const session = await w.session();
  let agents = 0;
  const offered = async () => {
    await ask(session, "go on");
    return titles(await touch(w, session, "api/a.js", { agent_id: `a${agents++}` })).sort();
  };
  assertEquals(await offered(), ["Kept", "Removed"]);
  Deno.removeSync(w.path("vault/top/middle/low/Removed.md"));
  w.write("vault/top/middle/low/new/Added.md", "`api:a.js`");
  assertEquals(await offered(), ["Added", "Kept"]);
  w.write("vault/top/middle/low/new/Later.md", "`api:a.js`");
  assertEquals(await offered(), ["Added", "Kept", "Later"]);
});

Deno.test("a prompt gets one note when the match is strong, and never the same one twice", async () => {
  using w = await workspace();
  const symptom = "webhook deliveries arrive twice";
  await add(
    w,
    "The queue redelivers after a lease expires",
    "Handlers must be idempotent.",
    "--asked",
    symptom,
  );
  const alone = await ask(await w.session(), `Why do ${symptom}?`);
  assertEquals(titles(alone), ["The queue redelivers after a lease expires"]);
  await add(w, "Commit hooks rewrite files", "Run the tests after you commit this change.");
  await add(w, "Fonts load late", "Preload them in the page's head.");
  const session = await w.session();
  for (
    const prompt of [
      "commit this",
      "run the tests and commit the files",
      "yes, do it",
      "fonts",
      `<task-notification>${symptom}</task-notification>`,
      "Design an onboarding page for the mobile client. It needs a carousel with illustrations, a " +
      "signup form that validates addresses, analytics events for each screen, translations, dark " +
      "colours, and large fonts for accessibility. Marketing wants a draft before the late review.",
    ]
  ) assertEquals(titles(await ask(session, prompt)), [], prompt);
  assertEquals(await ask(session, `Some ${symptom} in production`), alone);
  assertEquals(titles(await ask(session, `Why do ${symptom}?`)), []);
});

Deno.test("a weak match stays weak, however often other notes are edited", async () => {
  using w = await workspace();
  for (const name of ["Fonts", "Colours"]) {
    w.write(`vault/${name}.md`, `# ${name}\n\nThe mobile client loads them.`);
  }
  w.write("vault/Icons.md", "# Icons\n\nThey are drawn by hand.");
  const prompt = "And the mobile client?";
  const session = await w.session();
  for (let edit = 0; edit < 8; edit++) {
    w.write("vault/Diary.md", `Entry ${edit}.`);
    assertEquals(titles(await ask(session, prompt)), [], `after edit ${edit}`);
  }
});

Deno.test("memory.push: false turns both off", async () => {
  using w = await workspace();
  await add(w, "Leases expire early", "`index.js`");
  for (const push of [true, false]) {
    w.configure({ memory: { push } });
    const heard = [
      await ask(await w.session(), "why do leases expire early?"),
      await touch(w, await w.session(), "api/index.js"),
    ];
    assertEquals(heard.flatMap(titles).length, push ? 2 : 0);
  }
});

Deno.test("a critic, which has no shell, is not told to run a command", async () => {
  using w = await workspace();
  const agent = { agent_id: "c", agent_type: "plan-critic" };
  const { context } = await (await w.session()).fire("SubagentStart", agent);
  assertMatch(context, /its notes are in \/.*Grep\.$/);
});

Deno.test("a broken config draws no warning after each read of code", async () => {
  using w = await workspace();
  const session = await w.session();
  w.write(".claude/vaultgate.json", "{");
  assertEquals([await touch(w, session, "api/index.js") ?? "", session.transcript.notices], [
    "",
    [],
  ]);
});
