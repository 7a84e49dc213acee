// The text of each source, under `raw/`. Names are from the knowledge folder, as pages give them.
import { basename } from "@std/path/posix/basename";
import { digest } from "../../base/digest.ts";
import { vaultPath } from "../../base/paths.ts";
import { MIB, readStart, statOf } from "../../base/read.ts";
import { lineEnding, splitLines, withLastLineEnded } from "../../base/text.ts";
import { remove, updateText, writeFile } from "../../base/write.ts";
import { fieldText, fieldValues } from "../../markdown/frontmatter.ts";
import { KNOWLEDGE } from "../records/layout.ts";
import type { Page } from "./page.ts";

const PART_SIZE = 2 * MIB;

const fileOf = (vault: string, name: string): string => vaultPath(vault, `${KNOWLEDGE}/${name}`);

/** The parts of the text that a page was ingested from. Whatever else it cites is the user's. */
export function rawNames({ note }: Page): string[] {
  const [first, ...rest] = fieldValues(note, "sources")
    .filter((name) => /^raw\/[^/]+\.(md|txt)$/.test(name));
  if (!first || !fieldText(note, "content_hash")) return [];
  const unnumbered = (name: string): string =>
    name.replace(/([._-](part[._-]?)?\d{1,4})?\.\w+$/, "");
  const bases = [unnumbered(first), first.replace(/\.\w+$/, "")];
  return [first, ...rest.filter((name) => bases.includes(unnumbered(name)))];
}

/** The text that the parts make together, or `undefined` if one is missing. */
export function readRaw(vault: string, names: string[]): string | undefined {
  const parts = names.map((name) => readStart(fileOf(vault, name), Infinity));
  return parts.length && !parts.includes(undefined) ? parts.join("") : undefined;
}

/** Whether the text has that hash with any line ending, since git and sync tools change them. */
export async function hasHash(text: string, hash: string): Promise<boolean> {
  for (const ending of [undefined, "\n", "\r\n"]) {
    if (await digest(ending ? splitLines(text).join(ending) : text) === hash) return true;
  }
  return false;
}

/** Splits text into parts, before a file or after a line if that leaves the part over half full. */
export function splitParts(text: string): string[] {
  const buffer = new Uint8Array(PART_SIZE);
  const parts: string[] = [];
  for (let start = 0; start < text.length; start += parts.at(-1)!.length) {
    const window = text.slice(start, start + PART_SIZE + 1);
    const fitting = window.slice(0, new TextEncoder().encodeInto(window, buffer).read);
    const cut = fitting === window ? undefined : ["\n--- FILE: ", "\n"]
      .map((mark) => fitting.lastIndexOf(mark) + 1).find((at) => at > fitting.length / 2);
    parts.push(fitting.slice(0, cut));
  }
  return parts;
}

function hideRawFromObsidian(vault: string): void {
  updateText(fileOf(vault, ".obsidianignore"), (old = "") => {
    if (splitLines(old).some((line) => line.trim() === "raw/")) return old;
    return `${withLastLineEnded(old)}raw/${lineEnding(old)}`;
  });
}

/**
 * Writes the text in place of the files `old`, under the first name like `stem` that holds nothing
 * else. Gives its parts' names. `others` are the files of other pages.
 */
export function replaceRaw(
  vault: string,
  stem: string,
  text: string,
  old: string[],
  others: string[],
): string[] {
  hideRawFromObsidian(vault);
  // A file with the start of this text was left by an ingest that was killed.
  const isTaken = (name: string): boolean =>
    others.includes(name) ||
    (!old.includes(name) && !text.startsWith(readRaw(vault, [name]) ?? ""));
  let base = `raw/${stem}`;
  for (let count = 2; isTaken(`${base}.md`); count++) base = `raw/${stem}-${count}`;
  const names = splitParts(text).map((part, at) => {
    const name = at ? `${base}.part-${at + 1}.md` : `${base}.md`;
    writeFile(fileOf(vault, name), part);
    return name;
  });
  for (const name of old.filter((each) => !names.includes(each) && !others.includes(each))) {
    if (statOf(fileOf(vault, name))?.isFile) remove(fileOf(vault, name));
  }
  return names;
}

/** Copies raw files that are about to be replaced to `raw/earlier/`. Gives the copies' names. */
export async function keepRaw(vault: string, names: string[]): Promise<string[]> {
  const kept: string[] = [];
  for (const name of names.filter((each) => statOf(fileOf(vault, each)))) {
    const bytes = Deno.readFileSync(fileOf(vault, name));
    const copy = `raw/earlier/${await digest(bytes)}-${basename(name)}`;
    writeFile(fileOf(vault, copy), bytes);
    kept.push(copy);
  }
  return kept;
}
