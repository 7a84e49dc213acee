// The person's files that no snapshot holds: a small ignored one is rescued, and the others are spared.
import { assertEquals, assertStringIncludes } from "@std/assert";
import { listRescues } from "../../lib/evidence/safety/rescues.ts";
import { bash, write } from "../../lib/install/simulation/script.ts";
import { hosted } from "../support/shipping.ts";
import { allowed, refused, succeeded } from "../support/workspace.ts";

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
  "rm -f *.db": "big.db",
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

Deno.test("so it is for a folder of too many files, and for the person's edit in a submodule", async () => {
  using w = await hosted(["api"]);
  await w.repo("../library");
  const add = ["-c", "protocol.file.allow=always", "submodule", "add", "-q"];
  await w.git("api", ...add, w.path("../library"), "library");
  w.write("api/.gitignore", "rows/\n");
  await w.commit("api");
  for (let at = 0; at < 1001; at++) w.write(`api/rows/${at}.txt`, `${at}\n`);
  w.write("api/library/index.js", "mine\n");
  w.s = await w.session();
  refused(await attempt(w, bash("rm -r api/rows"), AGENT), "one of many");
  allowed(await attempt(w, bash("rm api/rows/999.txt"), AGENT));
  refused(await attempt(w, bash("git -C api/library checkout ."), AGENT), "library/index.js");
});
