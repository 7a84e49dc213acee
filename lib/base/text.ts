// Normalizes, splits, shortens and escapes text.

/**
 * Unicode normalization in linear time. It sorts each run of combining marks in quadratic time, so
 * a run is cut at 30, the most that Unicode's stream-safe format allows. The two half-width kana
 * marks are letters that become combining marks.
 */
export function normalized(text: string, form: "NFC" | "NFD" | "NFKC" = "NFC"): string {
  // The Unicode pattern takes a millisecond to compile, and most text has no need of it.
  if (text.length < 31 || !/[\u0300-\uffff]{31}/.test(text)) return text.normalize(form);
  const shorten = (run: string): string => [...run.slice(0, 60)].slice(0, 30).join("");
  return text.replace(/[\p{M}\uff9e\uff9f]{31,}/gu, shorten).normalize(form);
}

/** The form in which two names compare equal whatever their letter case or accent encoding. */
export function fold(name: string): string {
  return normalized(name).toLowerCase();
}

/** Replaces no-break and wide spaces, which pasted text often has, with ordinary ones. */
export function plainSpaces(text: string): string {
  return text.replace(/[\u00a0\u2000-\u200a\u202f\u205f\u3000]/g, " ");
}

/** Removes the codes with which a terminal is told to colour text. */
export function withoutColours(text: string): string {
  // deno-lint-ignore no-control-regex
  return text.replace(/\x1b\[[\d;?]*[A-Za-z]/g, "");
}

export function splitLines(text: string): string[] {
  return text.split(/\r\n|\r|\n/);
}

/** The line ending that a text uses. */
export function lineEnding(text: string): string {
  return /\r\n|\r|\n/.exec(text)?.[0] ?? "\n";
}

/** The text with its last line ended, so that what follows starts a line. */
export function withLastLineEnded(text: string): string {
  return /(^|[\r\n])$/.test(text) ? text : text + lineEnding(text);
}

export function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, " ").trim();
}

/** At most `length` characters of `text`, ending in an ellipsis when it was cut. */
export function clip(text: string, length: number): string {
  if (text.length <= length) return text;
  return text.slice(0, length - 1).replace(/[\uD800-\uDBFF]$/, "").trimEnd() + "…";
}

/** `2 steps`, `1 step`. */
export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

/** `YYYY-MM-DDTHH:MM:SSZ`. */
export function timestamp(date: Date): string {
  return date.toISOString().slice(0, 19) + "Z";
}

/** Escapes text for a list item, so that it cannot open a link or a comment. */
export function inline(text: string): string {
  return oneLine(text).replace(/\[\[|\]\]|%%|<!/g, (marks) => `\\${marks[0]}\\${marks[1]}`);
}

/** Decodes the target of a Markdown link. Unlike `decodeURI`, it accepts a lone `%`. */
export function decodePercents(target: string): string {
  return target.replace(
    /(?:%[0-9a-f]{2})+/gi,
    (run) => new TextDecoder().decode(Uint8Array.fromHex(run.replaceAll("%", ""))),
  );
}

/** The first few items, and how many more there are. */
export function someOf(items: string[], most: number): string {
  return items.slice(0, most).join(", ") +
    (items.length > most ? ` and ${items.length - most} more` : "");
}

/** Rows as aligned columns. */
export function tableText(rows: string[][], indent = ""): string {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  return rows.map((row) =>
    (indent + row.map((cell, at) => cell.padEnd(widths[at])).join("  ")).trimEnd()
  ).join("\n");
}

/** Compares ASCII texts, such as timestamps. `localeCompare` is too slow to load in a hook. */
export function inOrder(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** Escapes control characters, which could hide part of a text that the user must agree to. */
export function escapeControls(text: string): string {
  return text.replace(
    /(?!\n)[\p{Cc}\p{Cf}]/gu,
    (found) => `\\u{${found.codePointAt(0)!.toString(16)}}`,
  );
}

/** A sentence that names files, if there are any. */
export function listFiles(lead: string, files: string[]): string[] {
  return files.length ? [`${lead}: ${oneLine(someOf(files, 12))}.`] : [];
}

/** Whether a text has the whole name or path of a file, and not just a longer one that contains it. */
export function namesFile(text: string, name: string): boolean {
  return new RegExp(`(?<![\\w.-])${RegExp.escape(name)}(?![\\w/-]|\\.\\w)`).test(text);
}

const CUT = " […] ";

/** At most `length` characters. The middle goes, for a text whose start and end both matter. */
export function shortenMiddle(text: string, length: number): string {
  if (text.length <= length) return text;
  const head = Math.floor((length - CUT.length) / 3);
  return (text.slice(0, head) + CUT + text.slice(head + CUT.length - length)).toWellFormed();
}
