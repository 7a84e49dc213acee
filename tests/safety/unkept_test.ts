// No agent destroys a file of the person's of which there would be no copy.
import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { bash, write } from "../../lib/install/simulation/script.ts";
import { hosted } from "../support/shipping.ts";
import { allowed, refused } from "../support/workspace.ts";

const EXECUTOR = { agent_id: "one", agent_type: "general-purpose" };

async function withUnkeptFiles() {
  const w = await hosted(["."]);
  w.write(".gitignore", ".env\n*.db\ndata/\ndist/\n");
  w.write(".gitattributes", "*.psd filter=lfs\n");
  for (const path of [".env.example", "cover.psd", "table.csv"]) w.write(path, "committed\n");
  await w.commit(".");
  for (const path of [".env", "src/dev.db", "data/a.csv", "dist/a.js", "cover.psd", "notes.txt"]) {
    w.write(path, "mine\n");
  }
  for (const path of ["dump.sql", "table.csv"]) w.write(path, new Uint8Array(5_000_000));
  w.s = await w.session();
  return w;
}

function attempt(w, { tool, input }, agent) {
  return w.s.fire("PreToolUse", { ...agent, tool_name: tool, tool_input: input });
}

const LOSSES = {
  "rm .env": ".env",
  "rm -f .env*": ".env",
  "cp .env.example .env": ".env",
  "mv -f .env.example ./.env": ".env",
  "mv .env /elsewhere/": ".env",
  "echo A=1 > .env": ".env",
  "echo A=1 | tee .env": ".env",
  "sh -c 'truncate -s 0 .env'": ".env",
  "cp /elsewhere/dev.db src": "src/dev.db",
  "cd src && rm *.db": "src/dev.db",
  "rm -rf src": "src/dev.db",
  "rm -r data/": "data",
  "rm data/*": "data/a.csv",
  "unlink dump.sql": "dump.sql",
  "git reset --hard": "table.csv",
  "git checkout -- table.csv": "table.csv",
  "git restore cover.psd": "cover.psd",
};

const HARMLESS = [
  "echo B=2 >> .env",
  "echo B=2 | tee -a .env",
  "cp -n .env.example .env",
  "cp .env /elsewhere/env",
  "mv .env src/",
  "mv src lib",
  "rm notes.txt",
  "rm -rf dist",
  "rm *.js",
  "rm data/made.csv",
  "git restore --staged table.csv",
  "git checkout -b work",
  "git checkout -- index.js",
];

Deno.test("a subagent is refused such a loss, and the main thread must ask", async () => {
  using w = await withUnkeptFiles();
  const moves = Object.entries(LOSSES).map(([line, lost]) => [bash(line), lost]);
  for (const [move, lost] of [...moves, [write(w.path(".env"), "A=1\n"), ".env"]]) {
    const words = `"${w.path(lost)}" would be lost`;
    refused(await attempt(w, move, EXECUTOR), words);
    assertStringIncludes(allowed(await attempt(w, move)).ask ?? JSON.stringify(move), words);
  }
});

Deno.test("what adds to such a file, moves it or takes only other files goes through", async () => {
  using w = await withUnkeptFiles();
  Deno.utimeSync(w.write("data/made.csv", "new\n"), 0, new Date(Date.now() + 1000));
  for (const move of [...HARMLESS.map((line) => bash(line)), write(w.path("notes.txt"), "x\n")]) {
    assertEquals(allowed(await attempt(w, move, EXECUTOR)).ask, undefined, JSON.stringify(move));
  }
});

Deno.test("an ignored file that the session made is its own to remove", async () => {
  using w = await withUnkeptFiles();
  allowed(await w.s.call(bash("echo made > test.db"), EXECUTOR));
  allowed(await w.s.call(bash("rm test.db"), EXECUTOR));
  assert(!w.exists("test.db"));
});
