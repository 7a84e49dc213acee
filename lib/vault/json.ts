import { Failure } from "./failure.ts";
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
