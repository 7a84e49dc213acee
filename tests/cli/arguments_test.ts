import { assertEquals, assertThrows } from "@std/assert";
import { Refusal } from "../../lib/base/errors.ts";
import { parseArguments } from "../../lib/cli/arguments.ts";

const KINDS = { json: "switch", title: "text", tag: "list" };

Deno.test("text arguments stay text", () => {
  const { args, flags } = parseArguments(
    [
      "--json",
      "true",
      "007",
      "- item",
      "-",
      "--title",
      "-1e3",
      "--tag=a=b",
      "--tag",
      "0x10",
      "--",
      "--json",
    ],
    KINDS,
  );
  assertEquals([args, flags.json, flags.title, flags.tag], [
    ["true", "007", "- item", "-", "--json"],
    true,
    "-1e3",
    ["a=b", "0x10"],
  ]);
  const none = parseArguments([], KINDS).flags;
  assertEquals([none.json, none.title, none.tag], [false, undefined, []]);
});

Deno.test("a wrong flag is a usage error", () => {
  for (
    const words of [["--nope"], ["-x"], ["--constructor"], ["--title"], ["--title", "--json"], [
      "--json=no",
    ], ["--title=a", "--title=b"]]
  ) {
    assertThrows(() => parseArguments(words, KINDS), Refusal, "flag");
  }
});

const WITH_HELP = { ...KINDS, help: "switch" };
const NOTHING = { args: [], json: false, help: false, title: undefined, tag: [] };

const READINGS = [
  ["a value may look like an unknown flag", ["--title", "--force"], { title: "--force" }],
  ["a value may look like a short flag", ["--title", "-h", "--tag", "-rf"], {
    title: "-h",
    tag: ["-rf"],
  }],
  ["a value may start with a known flag", ["--title", "--json is broken", "--tag", "--json=1"], {
    title: "--json is broken",
    tag: ["--json=1"],
  }],
  ["a value after = may be a known flag", ["--title=--json"], { title: "--json" }],
  ["a value may look like a negated flag", ["--title", "--no-json"], { title: "--no-json" }],
  ["a value may be --, which then ends nothing", ["--title", "--", "--json"], {
    title: "--",
    json: true,
  }],
  ["a value is never a number or a boolean", [
    "--title=007",
    "--tag=1.10",
    "--tag=true",
    "--tag",
    "false",
  ], { title: "007", tag: ["1.10", "true", "false"] }],
  ["a value may have several lines", ["--title", "a\n\n--json\n", "--tag=b\r\nc=d\n"], {
    title: "a\n\n--json\n",
    tag: ["b\r\nc=d\n"],
  }],
  ["a value may be white space", ["--title", " ", "--tag=\n"], { title: " ", tag: ["\n"] }],
  ["a list keeps its order and its repeats", ["--tag", "b", "x", "--tag=a", "--tag", "b"], {
    tag: ["b", "a", "b"],
    args: ["x"],
  }],
  ["every word after -- is text", ["a", "--", "-h", "--nope", "--", "--title=b"], {
    args: ["a", "-h", "--nope", "--", "--title=b"],
  }],
  ["-- alone is no argument", ["--json", "--"], { json: true }],
  ["an argument may be empty", ["", "--json", "", "--", ""], { args: ["", "", ""], json: true }],
  ["an argument may have several lines", ["---\na: b\n---", "--json\nb"], {
    args: ["---\na: b\n---", "--json\nb"],
  }],
  ["an argument may start with a dash", ["-1", "---", "--two words"], {
    args: ["-1", "---", "--two words"],
  }],
  ["a switch takes no false after it", ["--json", "false"], { json: true, args: ["false"] }],
  ["a switch may be given twice", ["--json", "--json"], { json: true }],
  ["-h is --help", ["-h", "a"], { help: true, args: ["a"] }],
  ["a flag may have one dash", ["-json", "-title", "a"], { json: true, title: "a" }],
];

for (const [name, words, expected] of READINGS) {
  Deno.test(name, () => {
    const { args, flags: { json, help, title, tag } } = parseArguments(words, WITH_HELP);
    assertEquals({ args, json, help, title, tag }, { ...NOTHING, ...expected });
  });
}

const REFUSALS = [
  ["an empty value is refused", ["--title", ""], '"--title" needs a value'],
  ["an empty value after = takes no later word", ["--title=", "a"], '"--title" needs a value'],
  ["an empty item is refused", ["--tag=a", "--tag", ""], '"--tag" needs a value'],
  ["a known flag is no value", ["--tag", "--title", "a"], '"--tag" needs a value'],
  ["--no- does not turn a switch off", ["--no-json"], 'Unknown flag "--no-json"'],
  ["--no- does not clear a text", ["--no-title"], 'Unknown flag "--no-title"'],
  ["-h joins no other letter", ["-hx"], 'Unknown flag "-hx"'],
  ["an unknown flag says how to pass it as text", ["--force"], 'put "--" before it'],
  ["a switch takes no value, even an empty one", ["--json="], '"--json" takes no value'],
  [
    "a text is not given twice, even the same",
    ["--title", "a", "--title=a"],
    '"--title" is given twice',
  ],
];

for (const [name, words, cause] of REFUSALS) {
  Deno.test(name, () => {
    assertThrows(() => parseArguments(words, WITH_HELP), Refusal, cause);
  });
}
