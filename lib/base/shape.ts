// Validates stored JSON where it is read. A shape is a function that says whether a value has a type.
import { isObject } from "./json.ts";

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
