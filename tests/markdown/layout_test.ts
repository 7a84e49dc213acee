import { assert, assertEquals } from "@std/assert";
import { formatFields } from "../../lib/markdown/field_lines.ts";
import { fieldValues } from "../../lib/markdown/frontmatter.ts";
import { protectFromFormatters, withoutMarks } from "../../lib/markdown/layout.ts";
import { addToSection, appendSection, parseNote, quote } from "../../lib/markdown/sections.ts";
import { assertFormatted } from "../support/formatters.ts";
import { seeded } from "../support/random.ts";
import { Scratch } from "../support/workspace.ts";

const PLAIN = [
  "word ",
  "It is.",
  " ",
  "1",
  "2. ",
  "- ",
  "**bold**",
  "`a b`",
  "[[a/b|c]]",
  "a_b",
  "é",
];
const PIECES = [
  ...PLAIN,
  ...`\n,\n\n,\n\n,*,_,\`,\`\`\`,\`\`\`ts\n,> ,# ,|,| a | b |\n|-|-|\n,\\,<b>,&amp;,[x](y),!,:,",',(,),+,=,---,\t,日本,✅,http://a.b/c_d,$1,~,%%,[ ] `
    .split(","),
  "and a rather long run of words that no formatter would leave on one line of eighty",
];

Deno.test("whatever text is written, both formatters leave the note alone and the text is kept", async () => {
  using w = new Scratch();
  const { below, pick } = seeded(1);
  for (let at = 0; at < Number(Deno.env.get("LAYOUT_RUNS") ?? 200); at++) {
    const pieces = at % 2 ? PIECES : [...PLAIN, pick(PIECES), pick(PIECES)];
    const text = () =>
      Array.from({ length: 1 + below(7) }, () => pick(pieces)).join("").trim() || "x";
    const line = () => text().replace(/\s+/g, " ");
    const fields = { title: line(), tags: [line(), line()] };
    const body = `# ${line()}\n\n${quote(text())}\n`;
    assertEquals(withoutMarks(protectFromFormatters(body)), body);
    let note = appendSection(
      `${formatFields(fields)}\n${protectFromFormatters(body)}`,
      "Update",
      text(),
    );
    note = appendSection(note, "Links", "");
    for (const _ of [1, 2, 3]) note = addToSection(note, "Links", `- [ ] Do ${line()}`);
    assertEquals(fieldValues(parseNote(note), "title"), [fields.title]);
    w.write(`${at}.md`, appendSection(note, "Last", quote(text())));
  }
  await assertFormatted(w, ".");
});

Deno.test("plain Markdown gets no marks", () => {
  const text =
    "# A title\n\nVerdict: **APPROVED**\n\n> It works.\n\n- [ ] Run `npm test`\n- [[a-note]]\n";
  assertEquals(protectFromFormatters(text), text);
  assert(
    protectFromFormatters("Two lines\nthat would be joined.\n").startsWith(
      "<!-- prettier-ignore-start",
    ),
  );
});
