// Files as people and their editors save them read as clean ones do, or the message names the cause.
import { assertEquals, assertMatch } from "@std/assert";
import { furnished } from "../support/files.ts";
import { allowed, refused, succeeded } from "../support/workspace.ts";

function utf16(text, littleEndian) {
  const units = new DataView(new ArrayBuffer(text.length * 2 + 2));
  for (const [at, unit] of `\ufeff${text}`.split("").entries()) {
    units.setUint16(at * 2, unit.charCodeAt(0), littleEndian);
  }
  return new Uint8Array(units.buffer);
}

const FORMS = {
  "a BOM": (text) => `\ufeff${text}`,
  "CRLF": (text) => text.replaceAll("\n", "\r\n"),
  "UTF-16LE": (text) => utf16(text.replaceAll("\n", "\r\n"), true),
  "UTF-16BE": (text) => utf16(text, false),
  "decomposed accents": (text) => text.normalize("NFD"),
  "blank lines first": (text) => `\n \n${text}`,
  "trailing spaces": (text) => text.replaceAll("\n", "  \n"),
  "no last newline": (text) => text.trimEnd(),
  "other letter case": (text) =>
    text.replace(
      /^(## (Plan|Steps|Next)|\| Step .*|(repo|type|tags|anchor|aliases):)/gim,
      (label) => label.toUpperCase(),
    ),
};

/** Where a format forbids a form, or the change is an edit to what was approved. */
const REFUSALS = {
  "master plan other letter case": /has changed since it was approved.*"step-02-queue"/,
  "step note other letter case": /has changed since it was approved/,
  "ledger decomposed accents": /line 2 was not written by vaultgate/,
  "pointer trailing spaces": /malformed/,
  "pointer UTF-16LE": /UTF-8/,
  "pointer UTF-16BE": /UTF-8/,
};

Deno.test("each kind of note and config", async (test) => {
  using w = await furnished();
  const read = async (args) => {
    const { code, stdout, stderr } = await w.cli([...args, "--json"]);
    return `${code} ${stdout}${stderr}`.normalize().replace(/"line": ?\d+/g, "");
  };
  for (const [kind, [path, ...commands]] of Object.entries(w.files)) {
    await test.step(kind, async () => {
      const clean = w.read(path);
      const results = async () => (await Promise.all(commands.map(read))).join("\n");
      const expected = await results();
      w.write(path, kind.includes("onfig") ? "{" : "");
      assertEquals(await results() === expected, false, "The commands do not read this file");
      const wrong = [];
      for (const [form, save] of Object.entries(FORMS)) {
        const saved = save(clean);
        if (saved === clean) continue;
        w.write(path, saved);
        const result = await results();
        if (!(REFUSALS[`${kind} ${form}`]?.test(result) ?? result === expected)) {
          wrong.push(`${form}: ${result}`);
        }
      }
      w.write(path, clean);
      assertEquals(wrong, []);
    });
  }
});

Deno.test("a plan-mode plan and its written review", async () => {
  using w = await furnished();
  w.configure({ approvals: "written", panel: { reviews: 1 } });
  const [plan, critique] = [w.read(w.outline), w.read(w.critique)];
  const exit = () =>
    w.s.fire("PreToolUse", { tool_name: "ExitPlanMode", tool_input: { planFilePath: w.outline } });
  for (const [at, save] of Object.values(FORMS).slice(0, -1).entries()) {
    w.write(w.outline, save(plan));
    w.write(w.critique, save(critique));
    allowed(await exit());
    w.write(w.critique, save(critique.replace("NOTE", "CRITICAL")));
    refused(await exit(), "GATE: ");
    succeeded(await w.cli(["plan:new", `shop/from-${at}`, "--from", w.outline]));
    const { title, steps } = await w.status({ id: `shop/from-${at}` });
    assertMatch(title.normalize(), /^Réduire checkout calls$/);
    assertEquals(steps.map(({ repos }) => repos), [["api"], ["worker"]]);
  }
});
