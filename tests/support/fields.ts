import { assertEquals } from "@std/assert";

/** Asserts the fields that `expected` has, and ignores the others. */
export function assertFields(actual, expected) {
  assertEquals(
    Object.fromEntries(Object.keys(expected).map((key) => [key, actual[key]])),
    expected,
  );
}
