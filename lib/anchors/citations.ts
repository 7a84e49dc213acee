// A note's anchors, and the files that it cites.
import type { Line, Note } from "../vault/sections.ts";

export interface Anchor {
  repo: string;
  /** As written. It is used only if it is 7 to 40 hex digits. */
  commit: string;
  /** The line that states it. */
  line: Line;
}

/** Any code span could be one. It is a citation if the repo has, or had, such a file. */
export interface Citation {
  /** The span's text. */
  text: string;
  repo?: string;
  path: string;
  /** The first and last line, if it gives them. */
  lines?: [number, number];
}

export interface CitingSection {
  heading: string;
  citations: Citation[];
}

export function isCommitId(text: string): boolean {
  return /^[0-9a-f]{7,40}$/i.test(text);
}

function anchorsOn(line: Line, value: string): Anchor[] {
  return value.replace(/[`*"'[\]]/g, "").split(",").flatMap((item) => {
    const at = item.lastIndexOf("@");
    return at > 0
      ? { repo: item.slice(0, at).trim(), commit: item.slice(at + 1).trim().split(/\s/)[0], line }
      : [];
  });
}

/** `anchor: <repo>@<sha>`, in frontmatter or on a line of its own. There may be several, or a list. */
export function anchorsOf({ frontmatter, sections }: Note): Anchor[] {
  let inList = false;
  return [...frontmatter, ...sections.flatMap(({ lines }) => lines)].flatMap((line) => {
    const value = line.code
      ? undefined
      : /^\s{0,3}(?:[-*] )?[*`]{0,2}anchors?\*{0,2}::?(.*)$/i.exec(line.text)?.[1];
    const item = inList ? /^\s*- (.*)$/.exec(line.text)?.[1] : undefined;
    inList = value?.trim() === "" || item !== undefined;
    return anchorsOn(line, value ?? item ?? "");
  });
}

/** `isRepo` tells `api:src/a.ts` from a path that has a colon. */
export function parseCitation(text: string, isRepo: (name: string) => boolean): Citation {
  const [range = "", first, last = first] =
    /(?::L?|#L)(\d{1,9})(?:[-–]L?(\d{1,9})|:\d{1,9})?$/.exec(text) ?? [];
  const whole = text.slice(0, text.length - range.length).normalize("NFC");
  const colon = whole.indexOf(":");
  const repo = colon > 0 && isRepo(whole.slice(0, colon)) ? whole.slice(0, colon) : undefined;
  const path = whole.slice(repo ? colon + 1 : 0).replace(/^\.\//, "");
  return {
    text,
    repo,
    path,
    lines: first ? [Math.min(+first, +last), Math.max(+first, +last)] : undefined,
  };
}

/** The sections that say anything, each with what it cites in its heading and its text. */
export function citingSections(note: Note, isRepo: (name: string) => boolean): CitingSection[] {
  return note.sections.flatMap(({ heading, lines }) => {
    const texts = [heading, ...lines.filter(({ code }) => !code).map(({ text }) => text)];
    const spans = new Set(
      texts.flatMap((text) =>
        [...text.matchAll(/`([^`]{1,500})`/g)].map(([, span]) => span.trim())
      ),
    );
    const says = spans.size || lines.some(({ text }) => text.trim());
    return says
      ? { heading, citations: [...spans].map((span) => parseCitation(span, isRepo)) }
      : [];
  });
}

/** Whether a cited path is the file, or a folder that holds it. */
export function cites(cited: string, file: string): boolean {
  return file === cited ||
    (cited.includes("/") && file.startsWith(cited.endsWith("/") ? cited : `${cited}/`));
}

/** A quick test, to spare most notes the parsing. */
export function mayBeAnchored(text: string): boolean {
  return text.includes("@") && /anchor/i.test(text);
}
