// Frontmatter as people and their tools write it.
import { assert, assertEquals } from "@std/assert";
import { formatFields, withField, withItems } from "../../lib/markdown/field_lines.ts";
import { fieldText, fieldValues, otherValues } from "../../lib/markdown/frontmatter.ts";
import { parseNote } from "../../lib/markdown/sections.ts";
import { seeded } from "../support/random.ts";

const noted = (yaml) => `---\n${yaml}\n---\n\n# Title\n\nkey: in the body\n`;
const windows = (text) => text.replaceAll("\n", "\r\n");
const valuesIn = (text, key = "key") => fieldValues(parseNote(text), key);

const INVALID = [
  "bad: a: b",
  "bad: 'it's'",
  "bad: [a, b",
  "bad: @bob",
  "bad: *missing",
  "no colon here",
];

/** Each row is a field, then the values of `key`. */
const READINGS = {
  "a scalar is one value": [
    ["key: two words", "two words"],
    ["key: C# notes # a comment", "C# notes"],
    ["key: a, b", "a, b"],
    ["key: https://example.com/a#b", "https://example.com/a#b"],
    ["key: one\n  two", "one two"],
  ],
  "quotes and escapes are read as YAML has them": [
    ['key: "Caf\\xE9"', "Café"],
    ['key: "Caf\\u00e9 \\U0001F600"', "Café 😀"],
    ['key: "a: \\"b\\" # c"', 'a: "b" # c'],
    ["key: 'C:\\new'", "C:\\new"],
    ['key: "[[Note]]"', "[[Note]]"],
  ],
  "a list is several values": [
    ["key: ['it''s', b]", "it's", "b"],
    ['key: ["a, b", c,] # a comment', "a, b", "c"],
    ["key:\n  - a\n\n  # a comment\n  - b", "a", "b"],
    ["key:\n- a\n-\n- b", "a", "b"],
    ["key:\n  [\n    a,\n    b,\n  ]", "a", "b"],
  ],
  "a key may be quoted, and in any letter case": [
    ['"key": a', "a"],
    ["'key': [a, b]", "a", "b"],
    ["KEY : a", "a"],
  ],
  "a block scalar is one value": [
    ["key: |\n  one\n  two", "one\ntwo"],
    ["key: >-\n  one\n  two", "one two"],
    ["key: |+\n  # no comment\n  other: text\n", "# no comment\nother: text"],
  ],
  "numbers, dates and booleans stay text": [
    ...[
      "007",
      "1.10",
      "1e3",
      "0x1F",
      "12:30",
      "2026-01-02",
      "2026-01-02T03:04:05+02:00",
      "True",
      "no",
    ].map((text) => [`key: ${text}`, text]),
    ["key: [007, 1.10]", "007", "1.10"],
  ],
  "null and a template's placeholder are no value": [
    ...[
      "",
      "null",
      "NULL # unset",
      "~",
      '""',
      "[]",
      "# unset",
      "{{date}}",
      "{{date:YYYY-MM-DD}}",
      "<% tp.file.title %>",
    ].map((text) => [`key: ${text}`]),
    ["key:\n  - null\n  - {{title}}\n  - a", "a"],
  ],
  "a null that is quoted, or among other words, is text": [
    ['key: "null"', "null"],
    ["key: '~'", "~"],
    ['key: ["null"]', "null"],
    ['key: "{{date}}"', "{{date}}"],
    ["key: null pointers", "null pointers"],
  ],
  "the first of two equal keys counts": [
    ["key: first\nkey: second", "first"],
    ["Key: first\nkey: second", "first"],
  ],
  "only a top-level key is a field": [
    ["other:\n  key: nested"],
    ["other: |\n  key: text"],
    ["# key: a comment"],
    ["keys: a"],
  ],
  "a field that is not YAML is its text": [
    ["key: Fix: the cache", "Fix: the cache"],
    ["key: [WIP] Cache", "[WIP] Cache"],
    ["key: @bob", "@bob"],
    ["key: `a` and b", "`a` and b"],
    ["key:tight", "tight"],
  ],
};

for (const [name, rows] of Object.entries(READINGS)) {
  Deno.test(name, () => {
    for (const [yaml, ...expected] of rows) {
      for (const text of [noted(yaml), windows(noted(yaml))]) {
        assertEquals(valuesIn(text), expected, text);
      }
    }
  });
}

Deno.test("invalid YAML in one field leaves the others readable", () => {
  for (const bad of INVALID) {
    for (const [yaml, ...expected] of Object.values(READINGS).flat()) {
      for (const text of [noted(`${bad}\n${yaml}`), noted(`${yaml}\n${bad}`)]) {
        assertEquals(valuesIn(text), expected, text);
      }
    }
  }
});

Deno.test("an unclosed quote does not swallow the next field", () => {
  for (const field of ["key: a", 'key: "a"']) {
    assertEquals(valuesIn(noted(`bad: "open\n${field}`)), ["a"]);
  }
});

Deno.test("a note with no closed frontmatter has no fields", () => {
  for (
    const text of ["", "key: a\n", "---\nkey: a\n", "---\n---\nkey: a\n", "# T\n---\nkey: a\n---\n"]
  ) {
    assertEquals(valuesIn(text), [], text);
  }
});

Deno.test("a field's text is its values on one line", () => {
  const note = parseNote(noted("list: [a, b]\nblock: |\n  one\n  two"));
  assertEquals(["list", "block", "absent"].map((key) => fieldText(note, key)), [
    "a, b",
    "one two",
    "",
  ]);
});

Deno.test("the other values are those of every field not named, at any depth", () => {
  const note = parseNote(noted("a: one\nKey: hidden\nb:\n  c: [two, three]"));
  assertEquals(otherValues(note, ["key"]), ["one", "two", "three"]);
});

Deno.test("an alias is read, and an alias bomb is not expanded", () => {
  assertEquals(valuesIn(noted("a: &a [x, y]\nkey: *a")), ["x", "y"]);
  const levels = Array.from(
    { length: 12 },
    (_, at) => `a${at + 1}: &a${at + 1} [${Array(9).fill(`*a${at}`).join(", ")}]`,
  );
  const text = noted(["a0: &a0 [lol]", ...levels, "key: *a12", "title: Safe"].join("\n"));
  assertEquals([valuesIn(text), valuesIn(text, "title")], [["lol"], ["Safe"]]);
  assert(valuesIn(noted("key: &self [a, *self]")).length <= 2);
});

/** The field among neighbours that a YAML writer would reformat or refuse. */
const among = (field) =>
  `\n---\n# a comment\nz:   'kept'  # why\nbad: a: b\n${field}\n\n# another\nn: 007\n---  \nkey: body`;

const REPLACED = [
  ["a scalar", "key: old", "key: new"],
  ["an empty field", "key:", "key: new"],
  ["a double-quoted key", '"key": old', "key: new"],
  ["a single-quoted key", "'key' : old", "key: new"],
  ["a key in capitals", "KEY: old", "key: new"],
  ["a list, and keeps its comments", "key:\n  - a\n  # kept\n  - b", "key: new\n  # kept"],
  ["a list with no indent", "key:\n- a\n- b", "key: new"],
  ["a block scalar", "key: |\n  one\n  # text\n  two", "key: new"],
  ["invalid YAML", 'key: "open: [', "key: new"],
  ["the first of two equal keys", "key: a\nkey: b", "key: new\nkey: b"],
];

for (const [name, before, after] of REPLACED) {
  Deno.test(`withField changes no other byte when it replaces ${name}`, () => {
    for (const ending of [String, windows]) {
      const text = withField(ending(among(before)), "key", "new");
      assertEquals([text, valuesIn(text)], [ending(among(after)), ["new"]]);
    }
  });
}

const ADDED = [
  ["after the others", "---\nbad: [\n# end\n---\nBody", "---\nbad: [\n# end\nkey: new\n---\nBody"],
  ["beside a nested one", "---\na:\n  key: b\n---\n", "---\na:\n  key: b\nkey: new\n---\n"],
  ["to empty frontmatter", "---\n---", "---\nkey: new\n---"],
  ["to a note with no frontmatter", "# Title\n", "---\nkey: new\n---\n# Title\n"],
];

for (const [name, before, after] of ADDED) {
  Deno.test(`withField adds a field ${name}`, () => {
    for (const ending of [String, windows]) {
      assertEquals(withField(ending(before), "key", "new"), ending(after));
    }
  });
}

Deno.test("withField keeps mixed line endings", () => {
  assertEquals(
    withField("---\r\na: 1\nkey: old\r\nb: 2\n---\r\n", "key", "new"),
    "---\r\na: 1\nkey: new\r\nb: 2\n---\r\n",
  );
});

const EXTENDED = [
  ["an indented list", "key:\n    - a", 'key:\n    - a\n    - b\n    - "c: d"'],
  ["a list with no indent", "key:\n- a", 'key:\n- a\n- b\n- "c: d"'],
  [
    "a list with comments",
    "key: # why\n  # first\n  - 'a' # one",
    "key: # why\n  # first\n  - 'a' # one\n  - b\n  - \"c: d\"",
  ],
  ["a list with a quoted key", '"key":\n  - a', '"key":\n  - a\n  - b\n  - "c: d"'],
];

for (const [name, before, after] of EXTENDED) {
  Deno.test(`withItems changes no other byte when it adds to ${name}`, () => {
    for (const ending of [String, windows]) {
      const text = withItems(ending(among(before)), "key", ["b", "c: d"]);
      assertEquals([text, valuesIn(text)], [ending(among(after)), ["a", "b", "c: d"]]);
    }
  });
}

Deno.test("withItems declines a field that is not a list with an item to a line", () => {
  for (const field of ["key: [a]", "key: a", "key:", "key: |\n  - a", "other:\n  - a"]) {
    assertEquals(withItems(among(field), "key", ["b"]), undefined, field);
  }
});

const PIECES = [
  ..."aZ09 \t\n\r\"'\\:#-,[]{}&*!|>%@`~?./é\0\x1b\x7f\x85\xa0\u2028\ufeff\uffff😀",
  ...[
    "\ud83d",
    ": ",
    " #",
    "- ",
    "\n---\n",
    "...",
    "null",
    "true",
    "007",
    "1.10",
    "2026-01-02",
    "{{a}}",
    "<% a %>",
    ": null #",
  ],
];

Deno.test("whatever formatFields writes is read back, but for white space at its ends", () => {
  for (let seed = 1; seed <= 2000; seed++) {
    const { pick, below } = seeded(seed);
    const text = () => Array.from({ length: below(7) }, () => pick(PIECES)).join("");
    const fields = { one: text(), list: Array.from({ length: below(4) }, text), last: text() };
    const written = formatFields(fields);
    for (const [key, value] of Object.entries(fields)) {
      const expected = [value].flat().map((each) => each.trim()).filter(Boolean);
      assertEquals(valuesIn(written, key), expected, `Seed ${seed}: ${JSON.stringify(written)}`);
    }
  }
});

Deno.test("what people write in Obsidian is read as they mean it, though YAML would not", () => {
  for (
    const [yaml, values] of [
      ["k: [[Note, with comma]]", ["[[Note, with comma]]"]],
      ["k:\n  - [[A]]\n  - b", ["[[A]]", "b"]],
      ["k: [Dune: Part Two, b]", ["Dune: Part Two", "b"]],
      ["k:\n  - Fix: thing", ["Fix: thing"]],
      ["k:\n  - #a\n  - #b", ["#a", "#b"]],
      ["k: #a", ["#a"]],
      ["k: # a comment", []],
      ["k: [#a, #b]", ["#a", "#b"]],
      ["k: [@bob, 'al']", ["@bob", "al"]],
      ["k: [a, b", ["a", "b"]],
      ["k:\n\t- a\n\t- `b`", ["a", "`b`"]],
      ["k: [\n  a,\n  b\n]\nbad: [", ["a", "b"]],
      ["k: |\n  a: null\n  - ~", ["a: null\n- ~"]],
      ["k: null\n  and more", ["null and more"]],
    ]
  ) assertEquals(fieldValues(parseNote(`---\n${yaml}\n---\n`), "k"), values, yaml);
});
