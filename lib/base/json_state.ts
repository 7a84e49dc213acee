// JSON files of working state, which several processes may change.
import { formatJson, tryObject } from "./json.ts";
import { withLock } from "./lock.ts";
import { parentOf } from "./paths.ts";
import { readText } from "./read.ts";
import { writeFile } from "./write.ts";

/** The JSON object in a file that vaultgate can do without. A damaged file reads as empty. */
export function readCache<T>(path: string): Record<string, T> {
  return (tryObject(readText(path, Infinity) ?? "") ?? {}) as Record<string, T>;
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
