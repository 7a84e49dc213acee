import { assertEquals } from "@std/assert";

/** Asserts the fields that `expected` has, and ignores the others. */
export function assertFields<T extends object>(actual: T, expected: Partial<T>): void {
  assertEquals<unknown>(
    Object.fromEntries(Object.keys(expected).map((key) => [key, actual[key as keyof T]])),
    expected,
  );
}
