// What init does beyond the gates: the status line, the link, the sandbox, and its questions.
import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { remove } from "../../lib/base/write.ts";
import { VERSION } from "../../lib/workspace/source.ts";
import { failed, PATH, run, Scratch, succeeded, workspace } from "../support/workspace.ts";

const THEIRS = { type: "command", command: "echo mine" };

/** Runs `vaultgate init` on a terminal, and types an answer after each question. */
async function onTerminal(w, flags, answers) {
  const line = `'${w.launcher}' init ${flags}`;
  const child = new Deno.Command("script", {
    args: Deno.build.os === "darwin"
      ? ["-q", "/dev/null", "sh", "-c", line]
      : ["-qec", line, "/dev/null"],
    cwd: w.root,
    clearEnv: true,
    env: { HOME: w.home, PATH: `${w.home}/.local/bin:${PATH}` },
    stdin: "piped",
    stdout: "piped",
  }).spawn();
  const keys = child.stdin.getWriter();
  let [screen, answered] = ["", 0];
  for await (const text of child.stdout.pipeThrough(new TextDecoderStream())) {
    screen += text.replaceAll("\r", "");
    if (screen.split("[y/N]").length - 1 === answered) continue;
    await keys.write(new TextEncoder().encode(answers[answered++] ?? "\n"));
  }
  await child.status;
  await keys.close().catch(() => false);
  assertEquals(answered, answers.length, screen);
  return screen;
}

Deno.test("on a terminal init offers each thing once, and does only what is accepted", async () => {
  using w = await workspace({ repos: ["api"] });
  w.write("api/go.mod", "");
  const done = () => [
    w.json(".claude/vaultgate.json").checks.api,
    "statusLine" in w.json(w.settings),
    w.exists(`${w.home}/.local/bin/vaultgate`),
  ];
  await onTerminal(w, "", ["y\n", "\x03"]);
  for (const flag of ["--json", "--dry-run"]) await onTerminal(w, flag, []);
  assertEquals(done(), [undefined, false, false]);
  assertStringIncludes(await onTerminal(w, "", ["y\n", "\n", "n\n"]), "api: go test ./...");
  assertEquals(done(), ["go test ./...", false, false]);
  const screen = await onTerminal(w, "--statusline", ["y\n"]);
  assertEquals(done(), ["go test ./...", true, true]);
  assertStringIncludes(screen, "hold: vaultgate doctor");
  assertMatch(screen, / && claude\n.*\n {2}vaultgate plan:run .*\n$/);
  await onTerminal(w, "", []);
});

Deno.test("without a terminal init asks nothing, names each flag, and ends with what to type", async () => {
  using w = await workspace({ repos: ["api"], name: "my code" });
  w.write("api/go.mod", "");
  const before = w.tree();
  const { stdout } = succeeded(await w.cli(["init"], { input: "y\ny\ny\n" }));
  assertEquals(w.tree(), before);
  assertMatch(stdout, /again with --checks[^]*again with --statusline[^]*again with --link/);
  assert(stdout.includes(`\n  cd '${w.root}' && claude\n`), stdout);
  assertEquals(succeeded(await w.cli(["--version"])).stdout, `vaultgate ${VERSION}\n`);
});

Deno.test("uninstall undoes the status line, the link and the sandbox's entries", async () => {
  for (const scope of [[], ["--user"]]) {
    using w = new Scratch();
    await w.repo("api");
    w.write("AGENTS.md", "Mine.\n");
    w.write("../notes/a.md", "");
    w.write(".claude/settings.json", {
      sandbox: { enabled: true, filesystem: { allowWrite: ["/data"] } },
    });
    const trees = () => {
      // Deno keeps its own cache in HOME.
      for (const name of [".cache", "Library"]) remove(`${w.home}/${name}`);
      return [w.tree(), w.tree(w.home)];
    };
    const before = trees();
    succeeded(
      await w.task(["init", ".", "--vault", "../notes", "--link", "--statusline", ...scope]),
    );
    const installed = trees();
    succeeded(await w.cli(["init"]));
    assertEquals(trees(), installed);
    const { sandbox, statusLine } = w.json(w.settings);
    assert(sandbox.filesystem.allowWrite.includes(`${w.base}/notes`));
    const options = { cwd: w.root, env: { HOME: w.home, PATH: `${w.home}/.local/bin:${PATH}` } };
    for (const line of [statusLine.command, "vaultgate statusline"]) {
      assertEquals((await run("sh", ["-c", line], options)).stdout, "vaultgate: no open plan\n");
    }
    succeeded(await w.cli(["uninstall"]));
    Deno.removeSync(w.path(".claude/vaultgate.json"));
    assertEquals(trees(), before);
  }
});

Deno.test("the user's own status line is never replaced or hidden, in any settings file", async () => {
  using w = await workspace({ repos: ["api"] });
  const files = [`${w.home}/.claude/settings.json`, ".claude/settings.local.json", w.settings];
  const lines = () => files.flatMap((path) => w.exists(path) && w.json(path).statusLine || []);
  for (const path of files) {
    succeeded(await w.cli(["init", "--statusline"]));
    assertMatch(lines()[0].command, /vaultgate'? statusline$/);
    const others = w.exists(path) ? w.json(path) : {};
    w.write(path, { ...others, statusLine: THEIRS });
    assertStringIncludes(
      succeeded(await w.cli(["init", "--statusline"])).stdout,
      "Kept the status line",
    );
    assertEquals(lines(), [THEIRS]);
    if (path !== files[2]) w.write(path, others);
  }
  succeeded(await w.cli(["uninstall"]));
  assertEquals(lines(), [THEIRS]);
});

Deno.test("the link replaces nobody's file, and follows a workspace that moves", async () => {
  using w = await workspace({ repos: ["api"] });
  const [bin, link] = [`${w.base}/bin`, `${w.base}/bin/vaultgate`];
  w.write(link, "mine");
  assertStringIncludes(
    succeeded(await w.cli(["init", "--link", bin])).stdout,
    "It is not vaultgate's",
  );
  failed(await w.cli(["init", "--link", link]), 1, "not a folder");
  failed(await w.cli(["init", ".", "api"]), 2, 'Unexpected "api"');
  assertEquals(w.read(link), "mine");
  Deno.removeSync(link);
  assertStringIncludes(
    succeeded(await w.cli(["init", "--link", bin, ".", "--statusline"])).stdout,
    "not on your PATH",
  );

  const other = `${w.base}/other`;
  await w.repo(other);
  assertStringIncludes(
    succeeded(await w.cli(["init", other, "--link", bin])).stdout,
    "another workspace's",
  );
  succeeded(await w.cli(["uninstall", other]));
  assertEquals(Deno.readLinkSync(link), w.launcher);

  const moved = `${w.base}/moved`;
  Deno.renameSync(w.root, moved);
  succeeded(await w.task(["init", "."], { cwd: moved }));
  assertEquals(Deno.readLinkSync(link), w.launcher.replace(w.root, moved));
  const settings = w.read(`${moved}/.claude/settings.json`);
  assert(settings.includes("statusline") && !settings.includes(w.root));
});
