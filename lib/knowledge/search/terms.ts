// Prepares notes and queries alike, so that FTS5's tokenizer finds what it alone would miss.
import { fold, normalized } from "../../base/text.ts";
import { tagName } from "../records/tags.ts";
import { BASE_FORMS, STOP_WORDS } from "./english.ts";

export const TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* Co Mc Mn'";

const MAX_TERMS = 48;
/** Thai, kana, Han and Hangul, where spaces do not mark off words. */
const UNSPACED =
  "\\u0e00-\\u0e7f\\u3005\\u3041-\\u30fa\\u30fc-\\u30ff\\u3400-\\u9fff\\uac00-\\ud7af\\u{20000}-\\u{2ffff}";
const UNSPACED_RUN = new RegExp(`[${UNSPACED}]+`, "gu");
const IRREGULAR = new RegExp(`\\b(?:${[...BASE_FORMS.keys()].join("|")})\\b(?!['’]t)`, "gi");
const CAMEL_WORD = /(?<![A-Za-z\d])[A-Za-z][a-z\d]{0,40}[A-Z][A-Za-z\d]*/g;
const CAMEL_BREAK = /(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/g;
/** Letters that the tokenizer does not simplify, each with the plain form that people type. */
const PLAIN: Record<string, string> = {
  ß: "ss",
  ø: "o",
  ł: "l",
  đ: "d",
  æ: "ae",
  œ: "oe",
  ı: "i",
  ё: "е",
};

/** Names that the tokenizer would cut down to a letter, or to another word. */
const SYMBOLIC = /\b[cf]#(?![a-z])|\b[cg]\+\+|(?<=^|[^\w.]|\basp|\bvb|\bado)\.net\b/gi;
const VERSION = /(?<![\d.])(?:\bv)?(\d{1,9}(?:\.\d{1,9}){1,3})(?!\d)/gi;

function spellOut(name: string): string {
  return ` ${name.replace("#", "sharp").replace("++", "pp").replace(".", "dot")} `;
}

/** `1.0.21` as one word. In a note it also gives `1.0` and `1`, which are how a series is asked for. */
function versionWords(version: string, isQuery: boolean): string {
  const parts = version.split(".");
  const words = parts.map((_, at) => parts.slice(0, at + 1).join("x"));
  return ` ${isQuery ? words.at(-1) : words.join(" ")} `;
}

/** Each pair of neighbouring characters. `final` adds the last one, so that each can start a term. */
function pairs(run: string, final: boolean): string {
  const characters = [...run];
  const all = characters.map((character, at) => character + (characters[at + 1] ?? ""));
  return ` ${(final || all.length === 1 ? all : all.slice(0, -1)).join(" ")} `;
}

function withParts(word: string): string {
  const parts = word.replace(CAMEL_BREAK, " ");
  return parts === word ? word : `${word} ${parts}`;
}

/** The text as it is indexed. `userName` also gives its parts, and `went` becomes `go`. */
export function searchable(text: string, isQuery = false): string {
  // deno-lint-ignore no-control-regex
  const plain = /^[\x00-\x7f]*$/.test(text)
    ? text
    : normalized(text, "NFKC").replaceAll("\uFE0F", " ")
      .replace(/[ßøłđæœıёØŁĐÆŒЁ]/g, (letter) => PLAIN[letter.toLowerCase()])
      .replace(/[ά-ώΆ-Ώ]/g, (letter) => letter.normalize("NFD")[0])
      .replace(UNSPACED_RUN, (run) => pairs(run, !isQuery));
  const named = plain.replace(SYMBOLIC, spellOut)
    .replace(VERSION, (_, version) => versionWords(version, isQuery));
  const split = /[A-Za-z\d][A-Z]/.test(named) ? named.replace(CAMEL_WORD, withParts) : named;
  return split.replace(IRREGULAR, (word) => BASE_FORMS.get(word.toLowerCase())!);
}

export interface Term {
  word: string;
  /** The term as an FTS5 query. It is quoted, so no text can be read as syntax. */
  match: string;
}

function termOf(word: string): Term {
  const single = [...word].length === 1 && word.search(UNSPACED_RUN) === 0;
  return { word, match: `"${word}"${single ? " *" : ""}` };
}

/** A text's different words, in order. Common words count only when it has no others. */
function wordsOf(given: string): string[] {
  const text = searchable(given.slice(0, 8000), true).toLowerCase()
    .replace(/(?<=\w)['’](?:s|t|d|m|ll|re|ve)\b/g, "");
  const words = [...new Set(text.match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu))];
  const uncommon = words.filter((word) => !STOP_WORDS.has(word));
  return uncommon.length ? uncommon : words;
}

export function queryTerms(query: string): Term[] {
  return wordsOf(query).slice(0, MAX_TERMS).map(termOf);
}

/** A text's words without their commonest endings, for comparing two texts outside the index. */
export function stemsOf(text: string): Set<string> {
  return new Set(
    wordsOf(text).map((word) => word.replace(/(?<=\p{L}{3})(?:ing|i?e[ds]|[desy])$/u, "")),
  );
}

/** Prefix terms for a long word, the longest first, down to five letters or half of it. */
export function prefixTerms({ word }: Term): Term[] {
  const least = Math.max(5, Math.ceil(word.length / 2));
  if (!/^\p{L}{5,24}$/u.test(word)) return [];
  return Array.from({ length: word.length - least + 1 }, (_, cut) => {
    const start = word.slice(0, word.length - cut);
    return { word: start, match: `"${start}" *` };
  });
}

export const FACETS = ["project", "type", "tag"] as const;

/** What a filter matches against, on a line of its own. `decisions` and `decision` are one type. */
export function facet(kind: typeof FACETS[number] | "is", written: string): string {
  let value = fold(written);
  if (kind === "tag") value = tagName(value);
  if (kind === "type") value = value.replace(/ies$/, "y").replace(/s$/, "");
  return `\n${kind}:${value}\n`;
}
