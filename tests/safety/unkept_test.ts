// The person's files that no snapshot holds: a small ignored one is rescued, and the others are spared.
import { assertEquals, assertStringIncludes } from "@std/assert";
import { readEarlierRecord } from "../../lib/evidence/safety/earlier_files.ts";
import { listRescues } from "../../lib/evidence/safety/rescues.ts";
import { bash, write } from "../../lib/install/simulation/script.ts";
import { hosted } from "../support/shipping.ts";
import { allowed, failed, refused, run, succeeded, workspace } from "../support/workspace.ts";

const AGENT = { agent_id: "one", agent_type: "general-purpose" };
const SMALL = [".env", "src/dev.db", "data/raw/a.csv"];

async function withPersonsFiles(large = []) {
  const w = await hosted(["."]);
  w.write(".gitignore", ".env\n*.db\ndata/\ndist/\n.worktrees/\n");
  w.write(".gitattributes", "*.psd filter=lfs\n");
  for (const path of [".env.example", "cover.psd", "table.csv"]) w.write(path, "committed\n");
  await w.commit(".");
  await w.git(".", "worktree", "add", "-q", ".worktrees/other");
  for (const path of [...SMALL, "dist/a.js", "cover.psd", "notes.txt"]) {
    w.write(path, `my ${path}\n`);
  }
  for (const path of large) w.write(path, new Uint8Array(5_000_000));
  w.s = await w.session();
  return w;
}

function attempt(w, { tool, input }, agent) {
  return w.s.fire("PreToolUse", { ...agent, tool_name: tool, tool_input: input });
}

const RESCUED = {
  "rm .env": ".env",
  "cp index.js .env 2>/dev/null": ".env",
  'cp .env.example "$PWD/.env"': ".env",
  "echo A=1 > .env": ".env",
  "(cd src && ls); rm .env": ".env",
  "find src -name '*.db' -delete": "src/dev.db",
  "ls */*.db | xargs rm": "src/dev.db",
  "touch data/raw/new.csv && rm -r data/raw": "data/raw/a.csv",
};

Deno.test("a small ignored file that an agent destroys is named, and comes back", async () => {
  using w = await withPersonsFiles();
  const moves = Object.entries(RESCUED).map(([line, lost]) => [bash(line), lost]);
  for (const [move, lost] of [...moves, [write(w.path(".env"), "A=1\n"), ".env"]]) {
    allowed(await w.s.call(move, AGENT));
    const [, names, id] = /: ([^:]*)\. `vaultgate restore (\w+)`/.exec(
      w.s.transcript.notices.pop(),
    );
    assertEquals(names, lost);
    succeeded(await w.cli(["restore", id]));
    assertEquals(w.read(lost), `my ${lost}\n`);
  }
  // Restoring kept the ignored file that it replaced.
  succeeded(await w.cli(["restore", listRescues(w.open()).at(-1).id]));
  assertEquals(w.read(".env"), "A=1\n");
});

Deno.test("what adds to such a file, or takes only an agent's own files, gets no word", async () => {
  using w = await withPersonsFiles();
  const lines = [
    "echo B=2 >> .env",
    "echo B=2 | tee -a .env",
    "test -f .env || cp .env.example .env",
    "rm -rf dist",
    "sleep 0.05; echo made > data/made.csv; echo made > test.db",
    "rm data/made.csv test.db",
    "rm .worktrees/other/index.js",
  ];
  for (const line of lines) allowed(await w.s.call(bash(line), AGENT));
  assertEquals([w.s.transcript.notices, w.s.transcript.asked], [[], []]);
});

const LOSSES = {
  "rm big.db": "big.db",
  "rm big.db >/dev/stderr 2>/dev/null": "big.db",
  "cp /dev/null big.db": "big.db",
  "rm -f *.db": "big.db",
  "rm -f {old,big}.db": "big.db",
  "cp .env.example big.db": "big.db",
  "mv big.db /elsewhere/": "big.db",
  "echo | tee big.db": "big.db",
  "sh -c 'truncate -s 0 big.db'": "big.db",
  "cp /elsewhere/big.csv data/raw": "data/raw/big.csv",
  "cd data && rm -r *": "data/raw/big.csv",
  "unlink dump.sql": "dump.sql",
  "git reset --hard": "table.csv",
  "git checkout -- table.csv": "table.csv",
  "git restore cover.psd": "cover.psd",
};

const HARMLESS = [
  "cp -n .env.example big.db",
  "cp big.db /elsewhere/",
  "mv big.db src/",
  "cp big.db{,.bak}",
  "rm data/raw/a.csv notes.txt",
  "git restore --staged table.csv",
  "git checkout -b work",
  "git checkout -- index.js",
];

Deno.test("where no copy can be kept, a subagent is refused and the main thread must ask", async () => {
  using w = await withPersonsFiles(["big.db", "data/raw/big.csv", "dump.sql", "table.csv"]);
  const moves = Object.entries(LOSSES).map(([line, lost]) => [bash(line), lost]);
  for (const [move, lost] of [...moves, [write(w.path("big.db"), ""), "big.db"]]) {
    const words = `"${w.path(lost)}" would be lost`;
    refused(await attempt(w, move, AGENT), words);
    assertStringIncludes(allowed(await attempt(w, move)).ask ?? JSON.stringify(move), words);
  }
  for (const line of HARMLESS) {
    assertEquals(allowed(await attempt(w, bash(line))).ask, undefined, line);
  }
});

Deno.test("so it is for too many files, a repo inside another, and an edit in a submodule", async () => {
  using w = await hosted(["api"]);
  await w.repo("../library");
  const add = ["-c", "protocol.file.allow=always", "submodule", "add", "-q"];
  await w.git("api", ...add, w.path("../library"), "library");
  w.write("api/.gitignore", "rows/\nscratch/\napp\n");
  await w.commit("api");
  for (const folder of ["scratch", "nested"]) await w.repo(`api/${folder}`);
  Deno.chmodSync(w.write("api/app", new Uint8Array(5_000_000)), 0o755);
  for (let at = 0; at < 1001; at++) w.write(`api/rows/${at}.txt`, `${at}\n`);
  w.write("api/library/index.js", "mine\n");
  w.s = await w.session();
  for (const folder of ["scratch", "nested"]) {
    refused(await attempt(w, bash(`rm -rf api/${folder}`), AGENT), "a repo");
  }
  allowed(await attempt(w, bash("rm -f api/app"), AGENT));
  refused(await attempt(w, bash("rm -r api/rows"), AGENT), "one of many");
  allowed(await attempt(w, bash("rm api/rows/999.txt"), AGENT));
  refused(await attempt(w, bash("git -C api/library checkout ."), AGENT), "library/index.js");
});

Deno.test("an agent removes any number of its own files from an ignored folder", async () => {
  using w = await withPersonsFiles();
  allowed(
    await w.s.call(bash("sleep 0.05; mkdir data/gen; cd data/gen; touch $(seq 1100)"), AGENT),
  );
  allowed(await w.s.call(bash("rm -r data/gen"), AGENT));
});

Deno.test("a rescue has the exact bytes, and is not restored over what cannot be kept", async () => {
  using w = await hosted(["api"]);
  w.write("api/.gitattributes", "* text=auto\n*.db filter=lfs\n");
  w.write("api/.gitignore", "*.db\n");
  await w.commit("api");
  w.write("api/dev.db", "a\r\nb\r\n");
  w.s = await w.session();
  allowed(await w.s.call(bash("rm api/dev.db"), AGENT));
  const [{ id }] = listRescues(w.open());
  w.write("api/dev.db", new Uint8Array(5_000_000));
  failed(await w.cli(["restore", id]), 1, "Move it away first");
  Deno.renameSync(w.path("api/dev.db"), w.path("api/new.db"));
  succeeded(await w.cli(["restore", id]));
  assertEquals(w.read("api/dev.db"), "a\r\nb\r\n");
});

Deno.test("what cannot be read leaves the other files protected", async () => {
  using w = await workspace({ repos: ["api"], whole: true });
  w.write("api/.git/info/exclude", ".env\nkey.pem\ndatabase/\n");
  for (const path of [".env", "key.pem", "database/a"]) w.write(`api/${path}`, `my own ${path}\n`);
  // Root reads anything, so root runs the hook as nobody. The install's Deno is a link to the real one.
  const uid = Deno.uid() === 0 ? 65534 : undefined;
  const giveAway = [w.base, "!", "-name", "deno", "-exec", "chown", "-h", `${uid}`, "{}", "+"];
  if (uid) succeeded(await run("find", giveAway));
  for (const path of ["key.pem", "database"]) Deno.chmodSync(w.path(`api/${path}`), 0);
  const input = JSON.stringify({ hook_event_name: "SessionStart", session_id: "s", cwd: w.root });
  const hook = ["-c", w.hookCommand("session_start", "SessionStart")];
  succeeded(await run("sh", hook, { cwd: w.root, env: { HOME: w.home }, input, uid }));
  Deno.chmodSync(w.path("api/database"), 0o755);
  const { contents } = readEarlierRecord(w.open(), "s")[w.path("api")];
  assertEquals(Object.values(contents), [".env"]);
});

Deno.test("a file that other users could not read comes back so", async () => {
  using w = await hosted(["api"]);
  w.write("api/.git/info/exclude", ".env\n");
  const permissions = { ".env": 0o600, "diary.txt": 0o640, "notes.txt": 0o644 };
  for (const [name, mode] of Object.entries(permissions)) {
    Deno.chmodSync(w.write(`api/${name}`, `my own ${name}\n`), mode);
  }
  w.s = await w.session();
  allowed(await w.s.call(bash("rm api/.env api/diary.txt api/notes.txt"), AGENT));
  for (const { id } of listRescues(w.open())) succeeded(await w.cli(["restore", id]));
  for (const [name, mode] of Object.entries(permissions)) {
    assertEquals(Deno.statSync(w.path(`api/${name}`)).mode & 0o777, mode, name);
  }
});
