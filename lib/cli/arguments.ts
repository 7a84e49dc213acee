import { parseArgs } from "@std/cli/parse-args";
import { Refusal } from "../vault/failure.ts";

/** Each flag's kind: a switch, one text, or a text that may be repeated. */
export type FlagKinds = Record<string, "switch" | "text" | "list">;

export type Flags<K extends FlagKinds> = {
  [Name in keyof K]: K[Name] extends "switch" ? boolean
    : K[Name] extends "list" ? string[]
    : string | undefined;
};

const FLAG = /^--?([A-Za-z][\w-]*)(=|$)/;

/**
 * Parses a command line so that text stays text. `parseArgs` alone would read `- item` as a flag,
 * `007` as a number and a `true` after a switch as its value, so it is given only whole flags.
 */
export function parseArguments<K extends FlagKinds>(
  words: string[],
  kinds: K,
): { args: string[]; flags: Flags<K> } {
  const args: string[] = [];
  const given: string[] = [];
  const queue = [...words];
  for (let word = queue.shift(); word !== undefined; word = queue.shift()) {
    const [, name, equals] = FLAG.exec(word === "-h" ? "--help" : word) ?? [];
    if (word === "--") args.push(...queue.splice(0));
    else if (name === undefined) args.push(word);
    else if (!Object.hasOwn(kinds, name)) {
      throw new Refusal(`Unknown flag "${word}". To pass it as text, put "--" before it.`);
    } else if (kinds[name] === "switch") {
      if (equals) throw new Refusal(`The flag "--${name}" takes no value.`);
      given.push(`--${name}`);
    } else {
      const value = equals ? word.slice(word.indexOf("=") + 1) : queue.shift();
      if (!value || (!equals && Object.hasOwn(kinds, /^--([\w-]+)$/.exec(value)?.[1] ?? ""))) {
        throw new Refusal(`The flag "--${name}" needs a value.`);
      }
      if (kinds[name] === "text" && given.some((flag) => flag.startsWith(`--${name}=`))) {
        throw new Refusal(`The flag "--${name}" is given twice.`);
      }
      given.push(`--${name}=${value}`);
    }
  }
  const named = (...wanted: string[]): string[] =>
    Object.keys(kinds).filter((name) => wanted.includes(kinds[name]));
  const options = {
    boolean: named("switch"),
    string: named("text", "list"),
    collect: named("list"),
  };
  return { args, flags: parseArgs(given, options) as unknown as Flags<K> };
}

/** The value of a flag that must be given. */
export function required(value: string | undefined, flag: string): string {
  if (value?.trim()) return value;
  throw new Refusal(`The flag "--${flag}" is required.`);
}

export function wholeNumber(value: string, flag: string): number {
  if (/^[1-9]\d{0,8}$/.test(value)) return Number(value);
  throw new Refusal(`The flag "--${flag}" is "${value}", and must be a whole number from 1.`);
}

/** A value that must be given, either with its flag or as an argument. */
export function oneOf(flagged: string | undefined, bare: string | undefined, flag: string): string {
  if (flagged !== undefined && bare !== undefined) {
    throw new Refusal(`Unexpected "${bare}", as well as "--${flag}".`);
  }
  return required(flagged ?? bare, flag);
}
