import { assert, assertEquals } from "@std/assert";
import { parseNote } from "../../lib/markdown/sections.ts";
import { parseTables } from "../../lib/markdown/table.ts";
import { withOrder } from "../../lib/workflow/authoring/step_order.ts";
import { failed, succeeded, workspace } from "../support/workspace.ts";

const STEPS = ["a:api", "b:web", "c:worker", "d:api"].flatMap((step) => ["--step", step]);
const MASTER = "vault/x/plans/y/00-master-plan.md";
const after = (...specs) => specs.flatMap((spec) => ["--after", spec]);

/** The third column of the latest table, with its header. */
function column(w) {
  const { header, rows } = parseTables(
    parseNote(w.read(MASTER)).sections.flatMap(({ lines }) => lines),
  ).at(-1);
  return [header, ...rows].map(({ cells }) => cells[2].text);
}

Deno.test("--after writes a column, in which an unnamed step waits for the one before it", async () => {
  using w = await workspace();
  succeeded(await w.cli(["plan:new", "x/y", ...STEPS, ...after("b=", "4 = step-01-a, C,1")]));
  assertEquals(column(w), ["After", "-", "-", "2", "1, 3"]);
  assertEquals((await w.status({ id: "x/y" })).errors, []);
});

Deno.test("a plan has no such column until a revision sets an order", async () => {
  using w = await workspace();
  succeeded(await w.cli(["plan:new", "x/y", ...STEPS]));
  succeeded(await w.cli(["plan:revise", "--reason", "r"]));
  assertEquals(column(w)[0], "Status");
  succeeded(await w.cli(["plan:revise", "--reason", "r", ...after("c=a")]));
  assertEquals(column(w), ["After", "-", "1", "1", "3"]);
});

Deno.test("an order that cannot hold is refused before anything is written", async () => {
  using w = await workspace();
  const wrong = [
    [["z=a"], 'no step is "z"'],
    [["b=a,9"], 'no step is "9"'],
    [["b=2"], "cannot wait for itself"],
    [["b"], '"STEP=" for none'],
    [["c=a", "3=b"], "has one already"],
    [["a=c"], "step-01-a waits for step-03-c waits for step-02-b waits for step-01-a"],
  ];
  for (const [specs, words] of wrong) {
    failed(await w.cli(["plan:new", "x/y", ...STEPS, ...after(...specs)]), 2, words);
  }
  assert(!w.exists("vault/x"));
  succeeded(await w.cli(["plan:new", "x/y", ...STEPS]));
  const before = w.tree("vault");
  failed(
    await w.cli([
      "plan:revise",
      "--reason",
      "r",
      "--step",
      "a",
      "--step",
      "e:web:it works",
      ...after("a=e"),
    ]),
    2,
    "waits for",
  );
  assertEquals(w.tree("vault"), before);
});

Deno.test("a revision keeps the order, and a dropped step hands on what it waited for", () => {
  const earlier = [["a", ""], ["b", ""], ["c", "ab"], ["d", "c"]].map(([key, after]) => ({
    key,
    after: [...after],
  }));
  const order = (ids, ...specs) =>
    withOrder([...ids].map((id) => ({ id })), specs, earlier).map(({ after }) => after.join(""));
  assertEquals(order("abcd"), ["", "", "ab", "c"]);
  assertEquals(order("abde"), ["", "", "ab", "d"]);
  const inLine = [{ key: "a", after: [] }, { key: "b", after: ["a"] }, {
    key: "c",
    after: ["a", "b"],
  }];
  assertEquals(withOrder([{ id: "c" }, { id: "a" }], [], inLine), [{ id: "c" }, { id: "a" }]);
  assertEquals(order("Bacd", "d="), ["", "", "aB", ""]);
});
