import { assert, assertEquals } from "@std/assert";
import { walkSync } from "@std/fs/walk";
import { dirname, fromFileUrl, join, relative } from "@std/path";

const LIB = fromFileUrl(new URL("../../lib", import.meta.url));
const BASE = /^(vault|claude|git|cli)\//;

/** Each module of `lib/` with those that it imports, for types or lazily too. */
const imports = new Map(
  [...walkSync(LIB, { includeDirs: false, exts: [".ts"] })].map(({ path }) => [
    relative(LIB, path),
    [...Deno.readTextFileSync(path).matchAll(/(?:from |import\()"(\.[^"]+)"/g)]
      .map(([, target]) => relative(LIB, join(dirname(path), target))),
  ]),
);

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

Deno.test("the base imports nothing from the rest", () => {
  const targets = [...imports].flatMap(([module, each]) => BASE.test(module) ? each : []);
  assert(targets.length);
  assertEquals(targets.filter((target) => !BASE.test(target)), []);
});

Deno.test("a lazy import loads the module that gives it its type", () => {
  let seen = 0;
  for (const module of imports.keys()) {
    const text = Deno.readTextFileSync(join(LIB, module));
    for (
      const [, typed, name] of text.matchAll(/load<typeof import\("([^"]+)"\)>\(\s*"([^"]+)"/g)
    ) {
      assertEquals(`${name}.ts`, join(dirname(module), typed), module);
      seen++;
    }
  }
  assert(seen);
});
