// The text of a native memory: ordinary prose, or one line that points at a note.
import { explain, Failure, isExpected } from "../../base/errors.ts";
import { readTextFile } from "../../base/read.ts";
import { splitLines } from "../../base/text.ts";
import { fieldText } from "../../markdown/frontmatter.ts";
import { frontmatterRange, parseNote } from "../../markdown/sections.ts";

export interface Pointer {
  vault: string;
  note: string;
}

/** A file split after its frontmatter. `head` keeps any BOM, so `head + body` is the exact text. */
export interface SplitText {
  head: string;
  body: string;
}

export type FailingState =
  | "malformed"
  | "no-vault-config"
  | "vault-unknown"
  | "vault-unavailable"
  | "note-missing"
  | "outside-vault"
  | "unreadable";

/** Why a pointer does not resolve. */
export class Unresolved extends Failure {
  constructor(readonly state: FailingState, reason: string) {
    super(reason);
  }
}

/** Runs `action`. An expected error from it puts the pointer in `state`. */
export function unresolvedOnError<T>(state: FailingState, action: () => T): T {
  try {
    return action();
  } catch (error) {
    if (error instanceof Unresolved || !isExpected(error)) throw error;
    throw new Unresolved(state, explain(error));
  }
}

const FORM = "vault: <name> | note: <path>";

export function isVaultName(name: string): boolean {
  return /^[A-Za-z0-9][A-Za-z0-9 ._-]{0,63}$/.test(name) && !name.endsWith(" ");
}

export function splitFrontmatter(text: string): SplitText {
  const [bom] = /^\uFEFF?/.exec(text)!;
  const rest = text.slice(bom.length);
  const end = frontmatterRange(splitLines(rest))?.[1] ?? -1;
  const head = bom + rest.split(/(\r\n|\r|\n)/, 2 * (end + 1)).join("");
  return { head, body: text.slice(head.length) };
}

/** Reads and splits a file, which must be a regular file in valid UTF-8. */
export function readSplit(path: string): SplitText {
  const file = unresolvedOnError("unreadable", () => readTextFile(path));
  if (file?.encoding === "utf-8") return splitFrontmatter((file.bom ? "\uFEFF" : "") + file.text);
  const cause = file ? "it is not UTF-8 text" : "nothing is there";
  throw new Unresolved("unreadable", `Cannot read "${path}": ${cause}.`);
}

/** A frontmatter field of a split file. */
export function headField({ head }: SplitText, key: string): string {
  return fieldText(parseNote(head.replace("\uFEFF", "")), key);
}

/** Throws unless `note` is a path that a pointer may hold. */
export function checkNotePath(note: string): void {
  const segments = note.split("/");
  const wrong = (cause: string): Unresolved =>
    new Unresolved("malformed", `The note path ${JSON.stringify(note)} ${cause}.`);
  if (/\.md\s+$/.test(note)) throw wrong("ends with a space");
  if (!note.endsWith(".md")) throw wrong('does not end in ".md"');
  if (/[\\|:\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/u.test(note)) {
    throw wrong("has a backslash, a pipe, a colon or an invisible character");
  }
  if (segments.some((each) => each === "" || each !== each.trim())) {
    throw wrong("is absolute, or has a part that is empty or edged with a space");
  }
  let depth = 0;
  if (segments.some((each) => (depth += each === ".." ? -1 : each === "." ? 0 : 1) < 0)) {
    throw new Unresolved("outside-vault", `The note path "${note}" climbs out of the vault.`);
  }
  if (segments.some((each) => each === "." || each === "..")) throw wrong('has a "." or ".." part');
}

/** Whether the body looks meant as a pointer, so that a malformed one is not taken for prose. */
function looksLikePointer(lines: string[]): boolean {
  const [first = "", next = ""] = lines
    .map((line) => line.replace(/\p{Cf}/gu, "").trim().toLowerCase()).filter(Boolean);
  const rest = /^vault\s*:(.*)$/s.exec(first)?.[1].trim();
  if (rest === undefined) return false;
  const isBareName = isVaultName(rest) && rest.split(/ +/).length <= 3 && !rest.endsWith(".");
  return !rest || isBareName || /\||note:/.test(rest) || /^(\||note:)/.test(next);
}

/** The pointer in a memory's body, or `undefined` for full text. Throws for a near miss. */
export function parsePointer(body: string): Pointer | undefined {
  const lines = splitLines(body).filter((line) => !/^[ \t]*$/.test(line));
  if (!looksLikePointer(lines)) return;
  const [, vault, note] = /^vault: ([^|]*) \| note: (.*)$/s.exec(lines[0]) ?? [];
  if (lines.length > 1 || vault === undefined) {
    throw new Unresolved("malformed", `A pointer must be the only line, and exactly "${FORM}".`);
  }
  if (!isVaultName(vault)) {
    const rule = "must be 1 to 64 ASCII letters, digits, spaces, dots, dashes or underscores";
    throw new Unresolved("malformed", `The vault name ${JSON.stringify(vault)} ${rule}.`);
  }
  checkNotePath(note);
  return { vault, note };
}
