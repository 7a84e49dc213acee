import { Failure } from "./errors.ts";
import { CONFIG_LIMIT, readText } from "./read.ts";

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The JSON object in `text`, or `undefined` when it holds anything else. */
export function tryObject(text: string): JsonObject | undefined {
  try {
    return parseObject(text, "");
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
  }
}

/** Parses a JSON object. `source` names it in the error. */
export function parseObject(text: string, source: string): JsonObject {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    const cause = (error as Error).message.replace(/\s+/g, " ");
    throw new Failure(`Cannot read "${source}": it is not valid JSON (${cause}).`);
  }
  if (isObject(value)) return value;
  throw new Failure(`Cannot read "${source}": it must hold a JSON object.`);
}

/** The JSON object in a file, or `undefined` when there is no file. */
export function readObject(path: string, limit = CONFIG_LIMIT): JsonObject | undefined {
  const text = readText(path, limit);
  return text === undefined ? undefined : parseObject(text, path);
}

export function formatJson(value: unknown): string {
  return JSON.stringify(value, null, 2) + "\n";
}

/** A JSON value as text. It is empty when the value is not a string. */
export function asText(value: unknown): string {
  return typeof value === "string" ? value : "";
}

/** A JSON value as an object. It is empty when the value is anything else. */
export function asObject(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

/** The objects in a JSON array. The result is empty when the value is not an array. */
export function objectsIn(value: unknown): JsonObject[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}

/** Like `formatJson`, but each list of strings stays on one line. */
export function compactJson(value: unknown): string {
  return formatJson(value).replace(
    /\[(\n +".*)+\n *\]/g,
    (list) => list.replace(/\n */g, "").replaceAll('","', '", "'),
  );
}

const LINE_WIDTH = 80;

/** JSON that formatters leave alone: a list of strings is on one line only if it fits. */
export function tidyJson(value: unknown, indent = "  "): string {
  return `${JSON.stringify(value, null, indent)}\n`.replace(
    /^(.*\[)\n((?:\s+".*\n)+)\s+(\],?)$/gm,
    (list, start: string, items: string, end: string) => {
      const line = start + items.trim().replace(/\n\s+/g, " ") + end;
      return line.length <= LINE_WIDTH ? line : list;
    },
  );
}

/** Says whether a value has a type. Stored JSON is validated by one where it is read. */
export type Shape<T> = (value: unknown) => value is T;

export const isString: Shape<string> = (value) => typeof value === "string";
export const isNumber: Shape<number> = (value) => typeof value === "number";
export const isBoolean: Shape<boolean> = (value) => typeof value === "boolean";

export function optional<T>(shape: Shape<T>): Shape<T | undefined> {
  return (value): value is T | undefined => value === undefined || shape(value);
}

export function listOf<T>(shape: Shape<T>): Shape<T[]> {
  return (value): value is T[] => Array.isArray(value) && value.every(shape);
}

export function recordOf<T>(shape: Shape<T>): Shape<Record<string, T>> {
  return (value): value is Record<string, T> =>
    isObject(value) && Object.values(value).every(shape);
}

/** An object whose named fields have these shapes. Name each field that its readers rely on. */
export function objectWith<T>(
  fields: { [Key in keyof T]?: (value: unknown) => boolean },
): Shape<T> {
  const checks = Object.entries<((value: unknown) => boolean) | undefined>(fields);
  return (value): value is T => isObject(value) && checks.every(([key, has]) => has?.(value[key]));
}
