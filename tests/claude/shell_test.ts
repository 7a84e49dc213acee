import { assertEquals } from "@std/assert";
import { parseShell, shellQuote } from "../../lib/claude/shell.ts";
import { readLine } from "../../lib/gates/guard/line.ts";
import { run } from "../support/workspace.ts";

const shape = (text) =>
  parseShell(text).map(({ words, writes, then }) =>
    [words.join("·"), ...writes, then].join(" ").trim()
  );

Deno.test("a command line splits into programs, redirections and operators", () => {
  assertEquals(shape(`a "b c"'d' 2>&1 >out && (e\\ f || g) |& h # i\nj &`), [
    "a·b cd out &&",
    "e f ||",
    "g |",
    "h ;",
    "j &",
  ]);
  assertEquals(shape('x "$(y `z`)" >> "l o g"'), ["z", "y·$()", "x·$() l o g"]);
  const [cat, next] = parseShell("cat <<'E' >f\nrm x\nE\nls");
  assertEquals([cat.input, cat.writes, next.words], [["rm x"], ["f"], ["ls"]]);
});

Deno.test("a quoted word comes back whole, from sh and from the parser", async () => {
  for (const text of ["", "it's", '"$(x)" `y` \\', "a\nb *"]) {
    assertEquals((await run("sh", ["-c", `printf %s ${shellQuote(text)}`])).stdout, text);
    assertEquals(parseShell(`a ${shellQuote(text)}`)[0].words, ["a", text]);
  }
});

Deno.test("a variable's value is not taken for the program that a wrapper runs", () => {
  const commands = readLine("env SHELL=/bin/bash vaultgate check", "/");
  assertEquals(commands.map(({ program, isNested }) => [program, isNested]), [[
    "vaultgate",
    false,
  ]]);
});
