import {
  assert,
  assertEquals,
  assertMatch,
  assertNotMatch,
  assertStringIncludes,
} from "@std/assert";
import { gitRunsFor1000Notes } from "../bench/anchors.ts";
import { failed, launch, succeeded, underway, workspace } from "../support/workspace.ts";

const lines = (name, change = (all) => all) =>
  `${change(Array.from({ length: 12 }, (_, at) => `${name} ${at + 1}`)).join("\n")}\n`;
const check = async (w, ...notes) => (await w.cli(["anchor:check", "--json", ...notes])).json.notes;
const states = ({ sections }) =>
  Object.fromEntries(
    sections.filter(({ heading }) => heading).map(({ heading, state }) => [heading, state]),
  );

Deno.test("commits, uncommitted edits, deletions and renames make their sections stale", async () => {
  using w = await workspace();
  const files = {
    committed: "src/a b.ts",
    edited: ".hidden/.env.example",
    deleted: "src/größe.ts",
    renamed: "旧.ts",
    moved: "--output=x",
    kept: "src/[a]*.ts",
  };
  for (const path of Object.values(files)) w.write(`api/${path}`, lines(path));
  const commit = await w.commit("api");
  const sections = Object.entries({ ...files, folder: "src/", prose: "npm test" }).map((
    [name, path],
  ) => `## ${name}\nSee \`${path.normalize("NFD")}\`.\n`);
  const note = w.write(
    "vault/repos/api/decisions/a.md",
    `---\nanchor: "api@${commit.slice(0, 7)}"\n---\n${sections.join("")}`,
  );
  succeeded(await w.cli(["anchor:check"]));

  w.write(`api/${files.committed}`, "x");
  await w.git("api", "mv", files.renamed, "新 name.ts");
  await w.commit("api");
  w.write(`api/${files.edited}`, "x");
  Deno.removeSync(w.path(`api/${files.deleted}`));
  Deno.renameSync(w.path(`api/${files.moved}`), w.path("api/untracked.ts"));
  const status = await w.git("api", "status", "--porcelain");
  const [found] = await check(w, note);
  assertEquals([found.path, found.state], ["repos/api/decisions/a.md", "stale"]);
  assertEquals(found.sections.map(({ changed }) => changed), [
    ...Object.values(files).slice(0, 5).map((path) => [path]),
    [],
    [files.committed, files.deleted],
    [],
  ]);
  const result = await w.cli(["anchor:check"]);
  failed(result, 1, '"renamed": api:旧.ts renamed to 新 name.ts');
  assertMatch(result.stdout, /größe\.ts deleted[^]*--output=x renamed to untracked\.ts/);
  assertEquals([await w.git("api", "status", "--porcelain"), w.exists("api/x")], [status, false]);
});

Deno.test("a line range is stale only when its lines changed, and --renumber follows one that moved", async () => {
  using w = await workspace();
  w.write("api/-a é.ts", lines("a"));
  const ranges = {
    above: "1-2",
    changed: "3-4",
    next: "5",
    split: "6-7",
    before: "8-9",
    below: "11-12",
  };
  const sections = Object.entries(ranges).map(([name, range]) =>
    `## ${name}\r\n\`api:-a é.ts:${range}\`\r\n`
  );
  const note = w.write(
    "vault/n.md",
    `# N\r\nanchor: api@${await w.commit("api")}\r\n${sections.join("")}`,
  );
  w.write(
    "api/-a é.ts",
    lines("a", (all) => all.toSpliced(9, 0, "new").toSpliced(6, 0, "new").with(3, "other")),
  );
  const expected = {
    N: "fresh",
    above: "fresh",
    changed: "stale",
    next: "fresh",
    split: "stale",
    before: "fresh",
    below: "fresh",
  };
  assertEquals(states((await check(w))[0]), expected);
  const head = await w.commit("api");
  const { stderr } = succeeded(await w.cli(["anchor:stamp", "n", "--renumber"]));
  assertMatch(stderr, /Renumbered `api:-a é.ts:8-9` to `api:-a é.ts:9-10`/);
  assertMatch(stderr, /was `api:-a é.ts:6-7` at the old anchor is now `api:-a é.ts:6-8`/);
  assertEquals(w.read(note).match(/(?<=ts:)[\d-]+/g), ["1-2", "3-4", "5", "6-7", "9-10", "13-14"]);
  assert(w.read(note).startsWith(`# N\r\nanchor: api@${head.slice(0, 12)}\r\n`));
  succeeded(await w.cli(["anchor:check"]));
});

Deno.test("an unknown commit or repo is unresolvable, and a note's text is never an option", async () => {
  using w = await workspace();
  const first = await w.git("web", "rev-parse", "HEAD");
  w.write("web/b.js", "");
  await w.commit("web");
  await w.git(".", "clone", "-q", "--depth=1", `file://${w.path("web")}`, "shallow");
  w.configure({ repos: { api: "api", web: "shallow" } });
  const rebased = await w.git("api", "rev-parse", "HEAD");
  await w.git("api", "commit", "-q", "--amend", "-m", "Reworded");
  const head = await w.git("api", "rev-parse", "HEAD");
  const anchors = [
    `api@${rebased}`,
    `web@${first}`,
    `gone@${head}`,
    "api@0000000",
    "api@HEAD",
    `api@--output=${w.base}/x`,
    `api@${head}\n\`web:b.js\``,
  ];
  anchors.forEach((anchor, at) => w.write(`vault/${at}.md`, `anchor: ${anchor}\n\`index.js\``));
  w.write("vault/contracts/a--b.md", "```\nanchor: api@0000000\n```");
  w.write("vault/mine.md", "The anchor: a@b is mid-line.");
  assertEquals((await check(w)).map(({ state }) => state), [
    ...anchors.map(() => "unresolvable"),
    "unanchored",
  ]);
  assert(!w.exists(`${w.base}/x`));
  failed(await w.cli(["anchor:stamp", "2"]), 1, "gone is not on this machine");
  failed(
    await w.cli(["anchor:stamp", w.write("api/README.md", "`index.js`")]),
    1,
    "neither in the vault",
  );
  succeeded(await w.cli(["anchor:stamp", "0", "6"]));
  succeeded(await w.cli(["anchor:check", "0", "6"]));
});

Deno.test("git runs a few times for each anchor, not for each note", async () => {
  using w = await workspace();
  const { notes, runs } = await gitRunsFor1000Notes(w);
  assertEquals([notes.length, notes.filter(({ state }) => state === "stale").length], [1000, 800]);
  assert(runs <= 5 * 4, `${runs} runs`);
});

Deno.test("memory:add anchors a note that cites files, and its staleness comes to each reader", async () => {
  using w = await underway();
  const add = async (title, body) =>
    (await w.cli(["memory:add", title, body, "--json"], { cwd: "api" })).json.path;
  const path = await add(
    "Schema loading",
    "## Order\nThe schema loads in `index.js`, for `worker:index.js`.",
  );
  assertMatch(w.read(path), /^anchor: \["api@\w{12}", "worker@\w{12}"\]$/m);
  assertNotMatch(
    w.read(await add("Other", "Run `npm test` on `../elsewhere/index.js`.")),
    /anchor/,
  );
  const found = async () =>
    (await w.cli(["memory:search", "loads", "--json"])).json.results[0].state;
  const read = async () =>
    (await w.s.fire("PostToolUse", { tool_name: "Read", tool_input: { file_path: path } })).context;
  assertEquals([await found(), await read()], ["fresh", undefined]);
  w.write("api/index.js", "changed");
  assertEquals(await found(), "stale");
  assertMatch(await read(), /stale.*the code wins: "Order": api:index\.js modified/);
  await launch(w.s, "executor", w.p.steps[0]);
  assertStringIncludes(w.s.transcript.told.at(-1).text, "- Schema loading [stale]: ");
});
