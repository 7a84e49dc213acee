// JSON files of working state, which several processes may change.
import { formatJson, recordOf, type Shape, tryObject } from "./json.ts";
import { withLock } from "./lock.ts";
import { parentOf } from "./paths.ts";
import { readText } from "./read.ts";
import { writeFile } from "./write.ts";

/** Reads a file of working state. Gives `undefined` if it is missing, damaged or misshapen. */
export function readState<T>(path: string, shape: Shape<T>): T | undefined {
  const value = tryObject(readText(path, Infinity) ?? "");
  return shape(value) ? value : undefined;
}

/** Gives a reader for a file of named values, each of that shape. */
export function recordReader<T>(shape: Shape<T>): (path: string) => Record<string, T> {
  return (path) => readState(path, recordOf(shape)) ?? {};
}

/** Reads a value under its folder's lock, and saves what `change` does to it, even if that then throws. */
export function changeJson<Value, T>(
  path: string,
  read: (path: string) => Value,
  change: (value: Value) => T | Promise<T>,
  seconds?: number,
): Promise<T> {
  Deno.mkdirSync(parentOf(path), { recursive: true });
  return withLock(parentOf(path), async () => {
    const value = read(path);
    const before = formatJson(value);
    try {
      return await change(value);
    } finally {
      if (formatJson(value) !== before) writeFile(path, formatJson(value));
    }
  }, seconds);
}
