// Seeded random input for each parser. `deno task bench parsers` measures how their time grows.
import { assert, assertEquals } from "@std/assert";
import { NOTE_LIMIT } from "../../lib/base/read.ts";
import { parseShell, shellQuote } from "../../lib/claude/shell.ts";
import { appendSection, parseNote, quote } from "../../lib/markdown/sections.ts";
import { parseReview } from "../../lib/panel/review.ts";
import { explainVerdict } from "../../lib/plans/notes/verdict.ts";
import { FAIL } from "../support/panel.ts";
import { PARSERS, runOf } from "../support/parsers.ts";
import { seeded } from "../support/random.ts";

function* samples({ leads, tokens }, count) {
  for (let seed = 1; seed <= count; seed++) {
    const { pick, below } = seeded(seed);
    yield pick(leads) + Array.from({ length: below(60) }, () => pick(tokens)).join("");
  }
}

/** These hand back pieces of their input as they are, so a CR stays in them. */
const VERBATIM = ["shell commands", "credentials"];

const withoutCr = (_, value) => typeof value === "string" ? value.replaceAll("\r", "") : value;

for (const [name, parser] of Object.entries(PARSERS)) {
  Deno.test(`${name}: random text is read without a crash, and the same with CRLF`, async () => {
    const replacer = VERBATIM.includes(name) ? withoutCr : undefined;
    const read = async (text) => JSON.stringify(await parser.parse(text), replacer);
    for (const sample of samples(parser, 1500)) {
      const text = sample.replaceAll("\r", "");
      const plain = await read(text);
      if (!text.includes("\n")) continue;
      const windows = await read(text.replaceAll("\n", "\r\n"));
      // The test below gives the one place where a shell reads CRLF differently.
      if (name === "shell commands" && text.includes("\\\n")) continue;
      assertEquals(windows, plain, JSON.stringify(text));
    }
  });

  Deno.test(`${name}: text at the size limit is read to its end`, async () => {
    const { pick } = seeded(name.length);
    const { filler, text, found, expected } = parser.ending;
    const read = async (lead, unit, ending) => {
      const [error, result] = await Promise.resolve().then(() =>
        parser.parse(runOf(lead, unit, NOTE_LIMIT - ending.length) + ending)
      ).then((result) => [undefined, result], (error) => [error]);
      assertEquals(error, undefined, JSON.stringify(unit));
      if (ending) assertEquals(found(result), expected, JSON.stringify(unit));
    };
    const unit = Array.from({ length: 300 }, () => pick(parser.tokens)).join("");
    for (const each of [unit, pick(parser.tokens)]) {
      await read(pick(parser.leads), each, filler ? "" : text);
    }
    if (filler) await read(...filler, text);
  });
}

Deno.test("a backslash joins two lines of a command, but not across CRLF, as in a shell", () => {
  const wordsOf = (text) => parseShell(text).map(({ words }) => words);
  assertEquals(wordsOf("echo a\\\nb"), [["echo", "ab"]]);
  assertEquals(wordsOf("echo a\\\r\nb"), [["echo", "a\r"], ["b"]]);
});

Deno.test("any text, quoted in a new section, keeps the note's bytes and opens no other section", () => {
  const texts = [...samples(PARSERS.sections, 2000)];
  for (const [at, text] of texts.slice(1).entries()) {
    const added = appendSection(text, "Added", quote(texts[at]));
    assert(added.startsWith(text));
    assertEquals(parseNote(added).sections.at(-1).heading, "Added", JSON.stringify(added));
  }
});

Deno.test("no text beside a rejection makes it an approval", () => {
  for (const text of samples(PARSERS.verdicts, 3000)) {
    assert(explainVerdict(`CHANGES REQUESTED\n${text}`, "step").verdict !== "approved", text);
  }
  for (const text of samples(PARSERS["review blocks"], 3000)) {
    assertEquals(
      parseReview(`${FAIL}\n${text}\n---\nagent: a\ncritical: 0\nverdict: PASS\n---`).verdict,
      "FAIL",
      text,
    );
  }
});

Deno.test("any text, quoted, is one word to the shell", () => {
  for (const text of samples(PARSERS["shell commands"], 3000)) {
    assertEquals(parseShell(`echo ${shellQuote(text)}`).map(({ words }) => words), [[
      "echo",
      text,
    ]]);
  }
});
