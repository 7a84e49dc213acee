// What a release offered is still offered: scripts, tasks, commands, flags, and the keys of their JSON.
import { assert, assertEquals } from "@std/assert";
import { join } from "@std/path";
import { write } from "../../lib/install/simulation/script.ts";
import { SOURCE } from "../../lib/workspace/source.ts";
import { execute, play, review, succeeded } from "../support/workspace.ts";
import { installed, NO_HISTORY, RELEASES } from "./release.ts";

const missing = (old, now) => old.filter((each) => !now.includes(each));

/** The path and type of each value, as in `plans.0.id: string`. All items of a list are `0`. */
function keysOf(value, path) {
  if (typeof value !== "object" || value === null) return [`${path}: ${typeof value}`];
  const below = Object.entries(value).flatMap(([key, each]) =>
    keysOf(each, `${path}.${Array.isArray(value) ? 0 : key}`)
  );
  return [path, ...below];
}

/** Uses each of a release's `commands` once, and gives the keys of what each printed, with its exit code. */
async function useEveryCommand(w, commands) {
  const keys = keysOf(w.installed, "init");
  const record = (name, { json, code }) => {
    keys.push(...keysOf(json, name), `${name} exits ${code}`);
    return json;
  };
  // The doctor of 4550d44 passes only if the temporary folder holds the workspace.
  const env = w.source === SOURCE ? {} : { TMPDIR: w.base };
  const use = async (name, ...args) =>
    commands.includes(name) &&
    record(name, await w.cli([name, ...args, "--json"], { env }));

  const { path: master } = await use(
    "plan:new",
    "a/b",
    "--step",
    "one:api:it works",
    "--step",
    "two:web:it shows",
  );
  await use("plan:revise", "--reason", "Clearer.");
  const [s, step] = [await w.session(), join(master, "../step-01-one.md")];
  await play(s, review(master), execute(step, write(w.path("api/a.js"), "a\n")));
  for (const name of ["plan:diff", "plan:check", "plan:status"]) await use(name);
  await use("plan:block", "Waiting.");
  await use("plan:resume");
  await use("plan:wait", "Later.");
  await use("check");
  await use("plan:run", "--dry-run");
  await play(s, review(step));
  await use("plan:override", "skip", "--step", "2", "--reason", "Later.");

  await use("plan:close", "--summary", "Done.");
  await use("plan:stats");

  const { path: note } = await use("memory:add", "Counts", "See `api/index.js:1`.", "decision");
  w.write("api/index.js", "// changed\n");
  await use("memory:search", "counts");
  await use("memory:show", "decision");
  for (const name of ["memory:list", "memory:vault", "memory:index", "anchor:check"]) {
    await use(name);
  }
  await use("anchor:stamp", note);
  await use("codemap:new", "api", "Limits");
  await use("codemap:link", "api");
  await use("contract:new", "web", "api");
  await use("decision:new", "api", "Use Redis");

  const folder = `${w.home}/.claude/projects/p/memory`;
  const [first] = ["a", "b"].map((name) =>
    w.write(`${folder}/${name}.md`, `---\nname: ${name}\n---\n\nA fact.\n`)
  );
  await use("pointer:save", "--file", first, "--tag", "t", "--apply");
  await use("resolve-pointer", "--file", first);
  await use("pointer:check", "--memory-dir", folder);
  await use("pointer:migrate", "--memory-dir", folder, "--tag", "t", "--apply");
  await use("pointer:restore", "--file", first, "--apply");

  await use(
    "wiki:ingest",
    w.write("source.md", "# Source\n\nBuckets refill.\n"),
    "--concept",
    "Bucket",
  );
  await use("wiki:add", "Bucket", "It refills. See [[absent]].");
  await use("wiki:query", "bucket");
  await use("wiki:lint");
  await use("wiki:update", "--mark", (await use("wiki:update")).token);
  await use("task:add", "Tune the limit");
  await w.git("web", "checkout", "-qb", "feature");
  w.write("web/limit.js", "1\n");
  await w.commit("web", "Tune the limit");
  for (const name of ["task:list", "task:match"]) await use(name);
  await use("task:done", "tune");

  w.write("web/small.js", "1\n");
  await use("plan:quick", "Small", "--repo", "web");
  if (commands.includes("plan:quick")) {
    await play(s, review(join(w.vault, "quick/plans/small/step-01-small.md")));
  }
  await use("plan:ship", "quick/small", "--dry-run");
  await use("plan:verify", "--repo", "web");
  await use("statusline");
  for (const name of ["doctor", "demo", "uninstall"]) await use(name);
  record("package", await w.task(["package", "--json"], { source: w.source }));
  return keys;
}

for (const commit of RELEASES) {
  Deno.test(`the scripts, commands, flags and JSON keys of ${commit} are all still there`, {
    ignore: NO_HISTORY,
  }, async () => {
    using old = await installed(commit);
    using now = await installed();
    const lost = async (list) => missing(await list(old), await list(now));
    const scripts = ({ source }) =>
      ["hooks", "scripts"].flatMap((folder) =>
        [...Deno.readDirSync(join(source, folder))].map(({ name }) => `${folder}/${name}`)
      );
    assertEquals(await lost(scripts), []);
    assertEquals(await lost((w) => Object.keys(w.json(join(w.source, "deno.json")).tasks)), []);
    assertEquals(await lost((w) => keysOf(w.json(".claude/vaultgate.json"), "config")), []);

    const commands = succeeded(await old.cli(["help"])).stdout.match(/(?<=^ {2})\S+/gm);
    assert(commands.length >= 39, commands.join());
    for (const name of commands) {
      const usage = succeeded(await old.cli([name, "--help"])).stdout.split("\n\n")[0];
      const flags = [...new Set(usage.match(/--[a-z-]+/g))].flatMap((flag) =>
        usage.includes(`[${flag}]`) ? flag : [flag, "1"]
      );
      succeeded(await now.cli([name, ...flags, "--json", "--help"]));
    }

    const [released, present] = await Promise.all(
      [old, now].map((w) => useEveryCommand(w, commands)),
    );
    assertEquals(missing(commands, released), [], "Use these commands too.");
    assertEquals(missing(released, present), []);
  });
}
