import { assert, assertEquals } from "@std/assert";
import { walkSync } from "@std/fs/walk";
import { dirname, join, relative } from "@std/path";
import { HOOKS } from "../../lib/install/grants.ts";
import { SOURCE } from "../../lib/workspace/source.ts";

const LIB = join(SOURCE, "lib");

/** A folder imports only from itself and from the rows above its own. */
const ROWS = [
  ["base"],
  ["markdown", "git"],
  ["workspace"],
  ["claude", "cli"],
  ["plans/notes"],
  ["ledger"],
  ["plans/state", "plans/import"],
  ["plans/store"],
  ["knowledge/records"],
  ["knowledge/anchors"],
  ["knowledge/wiki", "knowledge/search", "knowledge/pointers"],
  ["knowledge/memory", "knowledge/tasks"],
  ["evidence", "views"],
  ["workflow", "panel"],
  ["worktrees"],
  ["shipping"],
  ["gates", "runner"],
  ["install"],
  ["actions"],
];

const sources = new Map(
  [...walkSync(LIB, { includeDirs: false })].map((
    { path },
  ) => [relative(LIB, path), Deno.readTextFileSync(path)])
    .filter(([module]) => !module.startsWith("offline_std/")),
);

/** Each module of `lib/` with those that it imports, for types or lazily too. */
const imports = new Map([...sources].map(([module, text]) => [
  module,
  [...text.matchAll(/(?:from |import\s*\(?\s*)"(\.[^"]+)"/g)].map(([, target]) =>
    join(dirname(module), target)
  ),
]));

const folderOf = (module) => ROWS.flat().find((folder) => module.startsWith(`${folder}/`));
const rowOf = (module) => ROWS.findIndex((row) => row.includes(folderOf(module)));
const holding = (pattern) =>
  [...sources].filter(([, text]) => pattern.test(text)).map(([module]) => module);

Deno.test("no module imports itself by way of others", () => {
  const cleared = new Set();
  const visit = (module, trail) => {
    assert(!trail.includes(module), [...trail, module].join(" > "));
    if (cleared.has(module)) return;
    for (const each of imports.get(module) ?? []) visit(each, [...trail, module]);
    cleared.add(module);
  };
  for (const module of imports.keys()) visit(module, []);
  assert(cleared.has("gates/guard.ts"));
});

Deno.test("a folder imports only from the rows above it, types included", () => {
  assertEquals([...sources.keys()].filter((module) => !folderOf(module)), [], "Give it a row.");
  const pairs = [...imports].flatMap(([module, targets]) =>
    targets.map((target) => [module, target])
  );
  assert(
    pairs.some(([module, target]) =>
      module === "gates/guard.ts" && target === "gates/guard/edit.ts"
    ),
  );
  assertEquals(
    pairs.filter(([from, to]) => folderOf(from) !== folderOf(to) && rowOf(to) >= rowOf(from)),
    [],
  );
});

Deno.test("the workflow knows nothing of hooks", () => {
  const reached = new Set([...imports.keys()].filter((module) => module.startsWith("workflow/")));
  for (const module of reached) for (const target of imports.get(module)) reached.add(target);
  assert(reached.has("plans/state/state.ts"));
  assertEquals(
    [...reached].filter((module) => /^claude\/(payload|tools|reply|hook|agents)/.test(module)),
    [],
  );
});

Deno.test("each hook has one file in gates/, named like it", () => {
  assertEquals(
    [...sources.keys()].filter((module) => dirname(module) === "gates").sort(),
    Object.keys(HOOKS).map((name) => `gates/${name}.ts`).sort(),
  );
});

Deno.test("a lazy import names its module, so that it is type-checked", () => {
  assert(holding(/\bimport\("/).length);
  // Setup imports packages only to have Deno cache them.
  assertEquals(holding(/\bimport\(\s*[^"\s)]/), ["install/std_packages.ts"]);
});

Deno.test("the names of a plan's files are spelled in one place", () => {
  assertEquals(holding(/00-master-plan|ledger\\?\.jsonl/), ["plans/notes/files.ts"]);
});

Deno.test("no script loads the whole of @std/path", () => {
  assertEquals(holding(/from "@std\/path"/), []);
});

Deno.test("only one module starts or signals a process", () => {
  assertEquals(holding(/Deno\.Command\(|\.kill\(/), ["base/programs.ts"]);
});
