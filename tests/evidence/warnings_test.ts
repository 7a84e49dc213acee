import { assertEquals } from "@std/assert";
import { findWarnings } from "../../lib/evidence/packets/warnings.ts";

const SKIP = "skips a test";
const TEST = "removes or changes a test";
const ASSERTION = "removes or changes an assertion";
const CONFIG = "changes test or CI configuration";
const STUB = "adds a TODO or a stub";

const CASES = [
  ["a.test.js", ['-it("works", () => {', '+it.skip("works", () => {'], [SKIP, TEST]],
  ["a.test.js", ['+describe.only("one", () => {'], [SKIP]],
  ["tests/test_a.py", ['+@pytest.mark.skipif(True, reason="slow")'], [SKIP]],
  ["a_test.go", ['+\tt.Skip("later")'], [SKIP]],
  ["src/lib.rs", ["+    #[ignore]"], [SKIP]],
  ["src/ATest.java", ["+  @Disabled"], [SKIP]],
  ["a_test.ts", ["-  assertEquals(a, 1);", "+  // assertEquals(a, 1);"], [SKIP, ASSERTION]],
  ["a_test.ts", ["-  expect(a).toBe(1);", "+  expect(a).toBeDefined();"], [ASSERTION]],
  ["tests/test_a.py", ["-def test_limit():", "-    assert limit() == 1"], [TEST, ASSERTION]],
  ["a_test.ts", ["-assertEquals(a, 1);", "+  assertEquals(a, 1);"], []],
  ["a_test.ts", ['+Deno.test("new", () => assert(a));'], []],
  ["src/list.ts", ["+  items.skip(2);"], []],
  [".github/workflows/ci.yml", ["+    continue-on-error: true"], [CONFIG]],
  [".gitlab-ci.yml", ["+  allow_failure: true"], [CONFIG]],
  ["jest.config.js", ['+  testPathIgnorePatterns: ["limit"],'], [CONFIG]],
  ["package.json", ['-    "test": "jest",', '+    "test": "true",'], [CONFIG]],
  ["package.json", ['+    "left-pad": "1.3.0",'], []],
  ["pyproject.toml", [`+addopts = "-k 'not base64'"`], [CONFIG]],
  ["src/a.js", ["+  // TODO: enforce the limit"], [STUB]],
  ["src/a.py", ["+    raise NotImplementedError"], [STUB]],
  ["src/a.js", ["-  // TODO: enforce the limit"], []],
  ["docs/tests.md", ["-You should run the tests."], []],
];

for (const [path, lines, expected] of CASES) {
  Deno.test(`in ${path}, ${JSON.stringify(lines)} ${expected.join(" and ") || "is not pointed out"}`, () => {
    const hunks = [["@@ -1 +1 @@", ...lines].join("\n")];
    assertEquals(findWarnings({ path, kind: "modified", hunks }).map(({ what }) => what), expected);
  });
}

Deno.test("a deleted test file is pointed out", () => {
  assertEquals(findWarnings({ path: "tests/a.js", kind: "deleted", hunks: [] }), [{
    what: "deletes a test file",
  }]);
});
