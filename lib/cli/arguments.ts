import { parseArgs } from "@std/cli/parse-args";
import { Refusal } from "../base/errors.ts";

/** Each flag's kind: a switch, one text, or a text that may be repeated. */
export type FlagKinds = Record<string, "switch" | "text" | "list">;

export type Flags<K extends FlagKinds> = {
  [Name in keyof K]: K[Name] extends "switch" ? boolean
    : K[Name] extends "list" ? string[]
    : string | undefined;
};

/** Starts each word that is text. No real argument can hold it. */
const TEXT = "\0";

/**
 * Marks the words that are not flags, and refuses an unknown flag. Without the marks, `parseArgs`
 * would read `- item` as a flag, `007` as a number, and `true` after a switch as its value.
 */
function markText(words: string[], kinds: FlagKinds): string[] {
  let expects: "any" | "value" | "text" = "any";
  return words.map((word) => {
    const spelled = word === "-h" ? "--help" : word;
    const [, name, equals] = /^--?([A-Za-z][\w-]*)(=|$)/.exec(spelled) ?? [];
    const kind = Object.hasOwn(kinds, name) ? kinds[name] : undefined;
    const isValue = expects === "value" && !(kind && word === `--${name}`);
    if (expects === "text" || isValue || (!name && word !== "--")) {
      if (isValue) expects = "any";
      return TEXT + word;
    }
    if (name && !kind) {
      throw new Refusal(`Unknown flag "${word}". To pass it as text, put "--" before it.`);
    }
    if (kind === "switch" && equals) throw new Refusal(`The flag "--${name}" takes no value.`);
    expects = word === "--" ? "text" : kind && kind !== "switch" && !equals ? "value" : "any";
    return name ? `--${name}${equals && word.slice(word.indexOf("="))}` : word;
  });
}

/** Parses a command line so that text stays text. */
export function parseArguments<K extends FlagKinds>(
  words: string[],
  kinds: K,
): { args: string[]; flags: Flags<K> } {
  const valued = Object.keys(kinds).filter((name) => kinds[name] !== "switch");
  const { _: args, ...flags }: Record<string, unknown> = parseArgs(markText(words, kinds), {
    boolean: Object.keys(kinds).filter((name) => !valued.includes(name)),
    string: valued,
    collect: valued,
  });
  const unmarked = (list: unknown): string[] =>
    (list as string[]).map((word) => word.replace(TEXT, ""));
  for (const name of valued) {
    const values = unmarked(flags[name]);
    if (values.includes("")) throw new Refusal(`The flag "--${name}" needs a value.`);
    if (kinds[name] === "text" && values.length > 1) {
      throw new Refusal(`The flag "--${name}" is given twice.`);
    }
    flags[name] = kinds[name] === "list" ? values : values[0];
  }
  return { args: unmarked(args), flags: flags as Flags<K> };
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

export function positiveNumber(value: string | undefined, flag: string): number | undefined {
  if (value === undefined) return;
  if (/^\d*\.?\d+$/.test(value) && Number(value) > 0) return Number(value);
  throw new Refusal(`The flag "--${flag}" is "${value}", and must be a number above 0, like 2.5.`);
}
