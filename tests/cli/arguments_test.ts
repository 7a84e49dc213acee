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
