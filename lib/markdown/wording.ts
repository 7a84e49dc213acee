// The words and the code of some Markdown, in a form that no formatter changes: without wrapping,
// bullets, emphasis, escapes, the case of headings or the paths in links.
import { decodePercents, fold } from "../base/text.ts";
import type { Line } from "./lines.ts";

// Ranges stand in for \p{L}, which takes a hook two milliseconds to compile.
const LETTER = "[A-Za-z0-9\\u00c0-\\u1fff]";
const EMPHASIS = ["\\*", "_"].map((mark) => {
  const inner = `[^${mark}]|(?<=${LETTER})${mark}(?=${LETTER})|(?<= )${mark}(?= )`;
  return new RegExp(
    `(?<!${LETTER})${mark}(?![\\s${mark}])((?:${inner}){1,2000}?)(?<!\\s)${mark}(?!${LETTER})`,
    "g",
  );
});
export const CODE_SPAN = /(?<![`\\])(`{1,3})(?!`)([^]{1,2000}?)(?<!`)\1(?!`)/g;
const FENCE = /^[ \t]*(?:(?:[-*+]|\d{1,9}[.)])[ \t]+)?(?:`{3,}|~{3,})\s*([^\s`]*)/;
/** The languages whose fenced code a formatter lays out afresh, where layout means nothing. */
const FREE_FORM =
  /^(?:[cm]?[jt]sx?|javascript|typescript|json[c5]?|[sp]?css|less|html|vue|graphql|gql)$/;
const TOKEN =
  /"(?:[^"\\\n]|\\.){0,2000}"|'(?:[^'\\\n]|\\.){0,2000}'|`[^`]{0,2000}`|[\w$]+|\+\+|--|\S/g;

/** A link as its label, and the name of the note that it leads to. */
function linkWords(target: string, label = ""): string {
  const nameIn = (path: string): string =>
    path.split("#")[0].trim().split("/").at(-1)!.replace(/\.md$/i, "");
  const name = fold(nameIn(target));
  const isName = !label || fold(nameIn(label)) === name || /^step[-_]\d\S*$/i.test(label);
  return `${isName ? "" : `${label.trim()} `}[[${name}]]`;
}

/** Prose without its inline marks. Code spans keep every character. */
export function plainWords(text: string): string {
  // Most lines have no mark, and each pattern takes time to compile.
  if (!/[`\\[<*_‘’“”…]|\. \./.test(text)) return text;
  const spans: string[] = [];
  let prose = text.replaceAll("\0", "")
    .replace(CODE_SPAN, (_, _marks, code: string) => {
      spans.push(`\`${code.replace(/\s+/g, " ").trim()}\``);
      return `\0${spans.length - 1}\0`;
    })
    .replace(/\\([!-/:-@[-_{-~])/g, "$1")
    .replace(/\[\[([^[\]|]+)(?:\|([^[\]]*))?\]\]/g, (_, target, label) => linkWords(target, label))
    .replace(
      /\[([^[\]]*)\]\(<?([^()<>"]+)>?(?: "[^"]*")?\)/g,
      (_, label: string, target: string) =>
        /^[a-z]+:/i.test(target)
          ? `${label} (${target.trim()})`
          : linkWords(decodePercents(target), label),
    )
    .replace(/<(https?:[^\s<>]+)>/g, "$1")
    .replace(/[‘’]/g, "'").replace(/[“”]/g, '"').replace(/…|\. \. \./g, "...");
  for (let depth = 0; depth < 3 && /[*_]/.test(prose); depth++) {
    for (const pattern of EMPHASIS) prose = prose.replace(pattern, "$1");
  }
  return prose.replace(/\0(\d+)\0/g, (_, at) => spans[Number(at)]);
}

/** A heading in lower case, without emphasis or a mark at its end. */
export function headingWords(heading: string): string {
  return fold(plainWords(heading)).replace(/\s+/g, " ").replace(/[.,;:!]$/, "").trim();
}

function normalizeQuotes(token: string): string {
  return /^(["']).*\1$/.test(token) ? `"${token.slice(1, -1).replace(/\\(["'])/g, "$1")}"` : token;
}

/** Each line indented by how deeply it is nested, whatever the width of a level. */
function indentByDepth(texts: string[]): string[] {
  const open: number[] = [];
  return texts.map((text) => {
    const indent = text.search(/\S/);
    while (open.length && open.at(-1)! >= indent) open.pop();
    return " ".repeat(Math.min(open.push(indent) - 1, 40)) + text.trim();
  });
}

function codeWording(language: string, all: string[]): string[] {
  const texts = all.filter((text) => text.trim()).map((text) => text.trimEnd());
  if (FREE_FORM.test(language)) {
    const tokens = (texts.join("\n").match(TOKEN) ?? []).filter((token) => token !== ";");
    const kept = tokens.filter((token, at) => token !== "," || !/^[\])}]$/.test(tokens[at + 1]));
    return [kept.map(normalizeQuotes).join(" ").replace(/\( ([\w$]+) \) = >/g, "$1 = >")];
  }
  if (/^ya?ml$/.test(language)) {
    return indentByDepth(texts).map((text) =>
      /^ */.exec(text)![0] + text.match(TOKEN)!.map(normalizeQuotes).join(" ")
    );
  }
  if (/^(?:md|markdown)$/.test(language)) return proseWording(texts);
  // A block in a list moves with its item.
  const margin = texts.reduce((least, text) => Math.min(least, text.search(/\S/)), Infinity);
  return texts.map((text) => text.slice(margin));
}

/** A line for each sentence, list item, table row, heading and `Label:` of a step. */
function proseWording(texts: string[]): string[] {
  const pieces = texts.map((whole, at) => {
    const text = whole.replace(/\s+/g, " ").trim().replace(/ \^[\w-]+$/, "");
    const isUnderlined = /^ {0,3}(?:=+|-+)\s*$/.test(texts[at + 1] ?? "") &&
      !texts[at - 1]?.trim() && !/^[-*+] /.test(text);
    const heading = isUnderlined ? text : /^#{1,6} (.*?)(?: #+)?$/.exec(text)?.[1];
    if (heading) return `\n${headingWords(heading)}\n`;
    if (/^(?:[-*_=] ?){3,}$/.test(text)) return "\n";
    const item = /^(?:(?:[-*+•]|\d{1,9}[.)])(?: |$)){1,9}(?:\[.\] )?/.exec(text)?.[0] ?? "";
    return (item ? "\n" : "") + text.slice(item.length).replace(/ ✅ \d{4}-\d\d-\d\d$/, "");
  });
  const joined = pieces.join(" ").replace(/\\ /g, " ").replace(/ +/g, " ");
  return plainWords(joined).replace(/\[[xX]\]/g, "[ ]")
    .split(/\n|(?<=[.!?]) | (?=(?:Repos?|Done when|Checks?):)/);
}

/** The wording of some lines, a short line at a time. */
export function wording(lines: Pick<Line, "text" | "code">[]): string[] {
  const result: string[][] = [];
  let run: string[] = [];
  let open: { fence: string; language: string; depth: number } | undefined;
  const finish = (): void => {
    result.push(
      open ? codeWording(open.language, run) : proseWording(run).map((text) => text.trim()),
    );
    run = [];
    open = undefined;
  };
  for (const line of lines) {
    // Formatters reach into quotations, so what is quoted is read like the rest.
    const marks = open && !open.depth ? "" : /^(?: {0,3}> ?){0,20}/.exec(line.text)![0];
    const depth = marks.split(">").length - 1;
    if (open && depth < open.depth) finish();
    const text = open?.depth
      ? line.text.replace(new RegExp(`^(?: {0,3}> ?){${open.depth}}`), "")
      : line.text.slice(marks.length);
    const fence = FENCE.exec(text);
    const mark = /`{3,}|~{3,}/.exec(fence?.[0] ?? "")?.[0] ?? "";
    if (open && fence && !fence[1] && mark.startsWith(open.fence)) finish();
    else if (
      !open && fence && (line.code || (depth && !text.slice(fence[0].length).includes("`")))
    ) {
      finish();
      open = { fence: mark, language: fold(fence[1]), depth };
    } else run.push(text);
  }
  finish();
  return result.flat().filter(Boolean);
}
