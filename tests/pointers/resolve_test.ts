import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { COMMANDS } from "../../lib/install/grants.ts";
import { fixture, run, Scratch, workspace } from "../support/workspace.ts";

const POINTER = "vault: work | note: notes/tides.md\n";
const CONFIG = ".claude/obsidian/config.json";
const MEMORY = ".claude/projects/demo/memory";

Deno.test("every shared pointer case gives its state and exit code, through the script", async () => {
  using installed = await workspace();
  const { stdout } = await run("grep", ["^resolve-pointer)", installed.launcher]);
  const folders = installed.read(installed.launcher).match(/^[wd]=.*/gm).join("; ");
  const command = `${folders}; ${stdout.replace(/^\S+ | ;;\n/g, "")}`;
  assert(
    !/--allow-| -[WNA]/.test(command) && command.includes(" -P=read ") &&
      !COMMANDS["pointer:check"].write &&
      !COMMANDS["pointer:check"].run,
  );
  for (const each of JSON.parse(Deno.readTextFileSync(fixture("pointers.json")))) {
    using w = new Scratch();
    const filled = (object = {}) =>
      Object.entries(object).map(([key, text]) => [key, text.replaceAll("$HOME", w.root)]);
    for (const [path, text] of filled(each.files)) w.write(path, text);
    for (const [path, text] of filled(each.files_base64)) {
      w.write(path, Uint8Array.fromBase64(text));
    }
    for (const path of each.dirs ?? []) Deno.mkdirSync(w.path(path), { recursive: true });
    for (const [path, target] of filled(each.symlinks)) {
      Deno.removeSync(w.write(path, ""));
      Deno.symlinkSync(target, w.path(path));
    }
    for (const [path, size] of Object.entries(each.pad_to_bytes ?? {})) {
      w.write(path, w.read(path) + " ".repeat(size - Deno.statSync(w.path(path)).size));
    }
    const env = {
      HOME: w.root,
      DENO_DIR: `${installed.base}/deno`,
      ...Object.fromEntries(filled(each.env)),
    };
    const result = await run("sh", ["-c", command, "sh", "--file", each.memory_file], {
      cwd: w.root,
      env,
    });
    assertMatch(
      result.stdout,
      new RegExp(`^state: ${each.state}\n${each.state === "resolved" ? "path: /" : "reason: "}`),
      each.name,
    );
    assertEquals(result.code, each.exit, each.name);
  }
});

function withVault(w) {
  w.write(`${w.home}/${CONFIG}`, { vaults: { work: { path: "~/vault" } } });
  w.write(`${w.home}/vault/notes/tides.md`, "Heights are in millimetres.\n");
  return w.write(`${w.home}/${MEMORY}/fact.md`, POINTER);
}

Deno.test("what a user cannot read has its own state", async () => {
  using w = await workspace();
  const file = withVault(w);
  // Root reads everything, so root runs this as nobody.
  const uid = Deno.uid() === 0 ? 65534 : undefined;
  await run("find", [w.base, "-type", "d", "-perm", "700", "-exec", "chmod", "755", "{}", "+"]);
  const state = async () => (await w.cli(["resolve-pointer", file, "--json"], { uid })).json.state;
  assertEquals(await state(), "resolved");
  for (
    const [path, expected] of [
      [`${MEMORY}/fact.md`, "unreadable"],
      [MEMORY, "unreadable"],
      [CONFIG, "no-vault-config"],
      [".claude/obsidian", "no-vault-config"],
      ["vault", "vault-unavailable"],
      ["vault/notes", "unreadable"],
      ["vault/notes/tides.md", "unreadable"],
    ]
  ) {
    Deno.chmodSync(`${w.home}/${path}`, 0);
    const found = await state();
    Deno.chmodSync(`${w.home}/${path}`, 0o755);
    assertEquals(found, expected, path);
  }
});

Deno.test("pointer:check gives a row for each memory, and the workspace's vault is the last fallback", async () => {
  using w = await workspace();
  const file = withVault(w);
  const folder = `${w.home}/${MEMORY}`;
  w.write(`${folder}/MEMORY.md`, "vault:");
  w.write(`${folder}/own.md`, "vault: memory | note: a.md");
  w.write(`${folder}/text.md`, "Prose.");
  w.write("vault/a.md", "x");
  const check = () => w.cli(["pointer:check", "--memory-dir", folder, "--json"]);
  const { code, json } = await check();
  assertEquals([code, json.counts, json.rows[1].path], [
    0,
    { "resolved": 2, "full-text": 1 },
    w.path("vault/a.md"),
  ]);
  assertEquals(json.rows[0], {
    file,
    vault: "work",
    note: "notes/tides.md",
    state: "resolved",
    path: `${w.home}/vault/notes/tides.md`,
  });
  w.write(`${folder}/latin.md`, Uint8Array.of(233));
  assertEquals([(await check()).code, (await check()).json.counts.unreadable], [1, 1]);
});

Deno.test("an agent that reads a pointer is given its path, or told not to guess", async () => {
  using w = await workspace();
  const file = withVault(w);
  const session = await w.session();
  const read = async (file_path) =>
    (await session.fire("PostToolUse", { tool_name: "Read", tool_input: { file_path } })).context;
  assertStringIncludes(await read(file), `${w.home}/vault/notes/tides.md`);
  assertEquals([
    await read(w.write(`${w.home}/${MEMORY}/text.md`, "Prose.")),
    await read(w.write("api/doc.md", POINTER)),
  ], [undefined, undefined]);
  Deno.removeSync(`${w.home}/vault/notes/tides.md`);
  assertMatch(
    await read(file),
    /"note-missing".*is not in the vault.*Tell the user, and do not guess/,
  );
});
