import { assertEquals, assertRejects } from "@std/assert";
import { Failure } from "../../lib/base/errors.ts";
import { appendEntries, parseLedger, seal } from "../../lib/ledger/file.ts";

const entries = await seal(
  ["a", "b", "c"].map((reason) => ({ kind: "blocker", reason })),
  undefined,
  new Date(),
);
const text = appendEntries("", entries);
const lines = text.trimEnd().split("\n");
const parse = (content) => parseLedger(content, "ledger.jsonl");

Deno.test("a ledger survives CRLF, a repeated line and a merge that keeps both sides", async () => {
  assertEquals(await parse(text.replaceAll("\n", "\r\n") + lines[0]), entries);
  const branch = await seal([{ kind: "resumed" }], entries[0], new Date());
  assertEquals(await parse(appendEntries(text, branch)), [...entries, ...branch]);
});

Deno.test("a last line that was cut short is left out, and the next receipt replaces it", async () => {
  const torn = text.slice(0, -20);
  assertEquals(await parse(torn), entries.slice(0, 2));
  assertEquals(appendEntries(torn, [entries[2]]), text);
  assertEquals(appendEntries(lines[0], entries.slice(1)), text);
});

Deno.test("a ledger that was tampered with names the line and the cause", async () => {
  for (
    const [content, words] of [
      [`${text}{"v":1,"kind":"closed"}\n`, "line 4 was not written by vaultgate"],
      [text.replace('"b"', '"x"'), "line 2 was not written by vaultgate"],
      [`${lines[0]}\n${lines[2]}\n`, "line 2 follows a line that is missing"],
      [`oops\n${text}`, "line 1 is not a receipt"],
      [`${text}<<<<<<< HEAD\n`, "conflict marker"],
      [`${text}{"v":99}\n`, "newer than this vaultgate"],
    ]
  ) await assertRejects(() => parse(content), Failure, words);
});
