// Adapter: the part of `@std/assert` that vaultgate's tests use, over node:assert.
import * as node from "node:assert";

type ErrorClass = abstract new (...args: never[]) => Error;

export function assert(value: unknown, message?: string): asserts value {
  if (!value) node.fail(message ?? "Expected a truthy value");
}

export function assertEquals<T>(actual: T, expected: T, message?: string): void {
  try {
    node.deepStrictEqual(actual, expected);
  } catch (error) {
    if (message) (error as Error).message += `\n${message}`;
    throw error;
  }
}

export function assertNotEquals<T>(actual: T, expected: T): void {
  node.notDeepStrictEqual(actual, expected);
}

export function assertMatch(actual: string, expected: RegExp, message = ""): void {
  assert(expected.test(actual), `Expected ${expected} to match: ${actual}\n${message}`);
}

export function assertNotMatch(actual: string, expected: RegExp, message = ""): void {
  assert(!expected.test(actual), `Expected ${expected} not to match: ${actual}\n${message}`);
}

export function assertStringIncludes(actual: string, expected: string, message = ""): void {
  assert(actual.includes(expected), `Expected "${expected}" in: ${actual}\n${message}`);
}

function thrownAs(kind: ErrorClass, text: string): (error: unknown) => true {
  return (error: unknown): true => {
    assert(error instanceof kind, `Expected a ${kind.name}, got ${error}`);
    assertStringIncludes(error.message, text);
    return true;
  };
}

export function assertThrows(action: () => unknown, kind: ErrorClass = Error, text = ""): void {
  node.throws(action, thrownAs(kind, text));
}

export function assertRejects(
  action: () => Promise<unknown>,
  kind: ErrorClass = Error,
  text = "",
): Promise<void> {
  return node.rejects(action, thrownAs(kind, text));
}
