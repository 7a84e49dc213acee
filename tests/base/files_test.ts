import { assertEquals, assertRejects, assertThrows } from "@std/assert";
import { Failure } from "../../lib/base/errors.ts";
import { withLock } from "../../lib/base/lock.ts";
import { readText } from "../../lib/base/read.ts";
import { slugify } from "../../lib/base/slug.ts";
import { fold, normalized } from "../../lib/base/text.ts";
import { updateText } from "../../lib/base/write.ts";
import { Scratch } from "../support/workspace.ts";

Deno.test("an update keeps the file's mode and its symlink, and leaves no other file", () => {
  using w = new Scratch();
  Deno.chmodSync(w.write("real.md", "a"), 0o600);
  Deno.symlinkSync("real.md", w.path("link.md"));
  updateText(w.path("link.md"), (text) => `${text}b`);
  assertEquals(w.tree(), { "real.md": "ab", "link.md": "ab" });
  assertEquals([
    Deno.lstatSync(w.path("link.md")).isSymlink,
    Deno.statSync(w.path("real.md")).mode & 0o777,
  ], [true, 0o600]);
});

Deno.test("a file that is too large or not Unicode is refused, and stays as it is", () => {
  using w = new Scratch();
  assertThrows(() => readText(w.write("big.md", "x".repeat(4 * 2 ** 20 + 1))), Failure, "4 MiB");
  assertThrows(
    () => updateText(w.write("a.md", "a"), () => "x".repeat(5 * 2 ** 20)),
    Failure,
    "4 MiB",
  );
  assertThrows(
    () => updateText(w.write("latin.md", Uint8Array.of(99, 233)), () => ""),
    Failure,
    "Save it as UTF-8",
  );
  assertEquals([w.read("a.md"), Deno.statSync(w.path("latin.md")).size], ["a", 2]);
});

Deno.test("a lock holds against another process, and dies with it", async () => {
  using w = new Scratch();
  const script = w.write(
    "hold.ts",
    `Deno.openSync(Deno.args[0]).lockSync(true); console.log("held"); setInterval(() => {}, 1e3);`,
  );
  await using holder = new Deno.Command(Deno.execPath(), {
    args: ["run", "--no-config", "-R", script, w.root],
    stdout: "piped",
  }).spawn();
  const reader = holder.stdout.getReader();
  await reader.read();
  await reader.cancel();
  await assertRejects(() => withLock(w.root, () => "ran", 0.1), Failure, "another process");
  holder.kill("SIGKILL");
  assertEquals(await withLock(w.root, () => "ran"), "ran");
});

Deno.test("a slug keeps letters of every script, and is never empty or a path", () => {
  assertEquals(["Cafe\u0301 déjà", "潮汐表", "हिन्दी", "../..", "A/b_c"].map(slugify), [
    "café-déjà",
    "潮汐表",
    "हिन्दी",
    "untitled",
    "a-b-c",
  ]);
  assertEquals([slugify("x".repeat(99)).length, [...slugify("𠀀".repeat(99))].length], [60, 45]);
});

Deno.test("a run of combining marks is cut before it is normalized", () => {
  const marks = "\u0301\u0316".repeat(200_000);
  assertEquals(fold(`E${marks}X`), `e${marks.slice(0, 30)}x`.normalize("NFC"));
  assertEquals(slugify(`E${marks} X`), `e${marks.slice(0, 30)}-x`.normalize("NFC"));
  assertEquals(normalized("\uff9e\u0301".repeat(200_000), "NFKC").length, 30);
  const korean = "한".repeat(40);
  assertEquals(fold(korean.normalize("NFD")), korean);
});
