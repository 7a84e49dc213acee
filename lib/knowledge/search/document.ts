// A note as search sees it.
import { basename } from "@std/path/posix/basename";
import type { Warner } from "../../base/errors.ts";
import { readLenient } from "../../base/read.ts";
import { fold } from "../../base/text.ts";
import { isConflictCopy } from "../../markdown/conflict_copies.ts";
import {
  fieldText,
  fieldValues,
  isSuperseded,
  noteTitle,
  otherValues,
} from "../../markdown/frontmatter.ts";
import { isGenerated } from "../../markdown/generated.ts";
import { type Note, parseNote } from "../../markdown/sections.ts";
import { planAt, PLANS, resemblesPlanFile } from "../../plans/notes/files.ts";
import { partsOf } from "../../plans/notes/parts.ts";
import { isStockHeading, PROJECTS, typeNamed } from "../records/layout.ts";
import { facet } from "./terms.ts";

const PARAGRAPH_LENGTH = 600;
const NAME_FIELDS = ["aliases", "alias", "title", "description"];
/** Fields that are indexed in another way, or hold only times and ids. */
const NOT_TEXT = NAME_FIELDS.concat(
  ["tags", "tag", "created_at", "updated_at", "anchor", "anchor_files", "content_hash"],
  ["supersedes", "superseded_by"],
);
/** Every record has these fields, so they do not help to tell records apart. */
const NOT_RECORD_TEXT = [...NOT_TEXT, "type", "project", "session", "author"];

export interface SearchDocument {
  title: string;
  /** Its other names: aliases, tags, description, date, folders and file name. */
  names: string;
  folders: string;
  /** Its text, then the values of its other fields. */
  paragraphs: string[];
  projects: string[];
  /** What filters find it by, as `facet` writes them. */
  facets: string;
  superseded: boolean;
  /** The note as it was read. */
  text: string;
  note: Note;
}

/** Blocks of text, each heading with the block below it. A long one is cut between lines or words. */
function paragraphsOf(note: Note): string[] {
  const paragraphs: string[] = [];
  const title = note.sections.find(({ level }) => level === 1);
  for (const section of note.sections) {
    const isIndexed = section !== title && !isStockHeading(section.heading);
    let heading = isIndexed ? section.heading : "";
    let body = "";
    const finish = (): void => {
      if ((heading + body).trim()) paragraphs.push((heading + body).trim());
      heading = body = "";
    };
    for (const { text } of section.lines) {
      if (!text.trim() && body) finish();
      const isLong = text.length > PARAGRAPH_LENGTH;
      for (const piece of isLong ? text.match(/.{1,600}(?:\s|$)|.{1,600}/gsu)! : [text]) {
        if (body && heading.length + body.length + piece.length > PARAGRAPH_LENGTH) finish();
        if (piece.trim()) body += `\n${piece}`;
      }
    }
    finish();
  }
  return paragraphs;
}

const MONTH =
  "January|February|March|April|May|June|July|August|September|October|November|December";
const MONTHS = MONTH.split("|");
const DATE = new RegExp(
  `\\b(\\d{4})-(\\d\\d)-(\\d\\d)|(?:\\b\\d\\d? )?\\b(?:${MONTH})(?: \\d\\d?)?,? \\d{4}\\b`,
);
const INLINE_TAG = /(?<=^|\s)#[^\s#\d.,;:!?()[\]][^\s#.,;:!?()[\]]*/g;

/** The note's own date, in words, so that "in March" or "2024" finds it. */
function dateOf(note: Note, stem: string, opening = ""): string {
  const stated = ["created_at", "created", "date"].map((key) => fieldText(note, key));
  const text = [...stated, stem, opening.slice(0, 80)].join("\n");
  const [written, year, month, day] = DATE.exec(text) ?? [""];
  return year ? `${Number(day)} ${MONTHS[Number(month) - 1] ?? ""} ${year}` : written;
}

function tagsOf(note: Note): string[] {
  const stated = [...fieldValues(note, "tags"), ...fieldValues(note, "tag")];
  const inline = note.sections.flatMap(({ lines }) => lines)
    .flatMap(({ text, code }) => !code && text.includes("#") && text.match(INLINE_TAG) || []);
  const split = stated.flatMap((tag) => tag.split(/[\s,]+/));
  return [...stated, ...split, ...inline].map((tag) => fold(tag.replace(/^#/, "")));
}

/** A plan's note without each `## Plan` and `## Steps` that a later one has replaced. */
function currentText(note: Note): Note {
  const parts = partsOf(note).filter(({ kind }) => kind === "plan" || kind === "steps");
  const replaced = parts.filter((part) =>
    part !== parts.findLast(({ kind }) => kind === part.kind)
  );
  const dropped = new Set(replaced.flatMap(({ lines }) => lines.map(({ index }) => index)));
  const sections = note.sections.filter(({ index, lines }) =>
    !dropped.has(lines[0]?.index ?? index)
  );
  return { ...note, sections };
}

/** The folders in a path that say what a note is about. Of vaultgate's own, only a project's does. */
function subjectFolders(path: string): string {
  const folders = path.split("/").slice(0, -1);
  if (path.startsWith("agent-notes/")) {
    return path.startsWith(`${PROJECTS}/`) ? folders[2] ?? "" : "";
  }
  return folders.filter((name) => name !== PLANS).join(" ");
}

/** Indexes and the wiki's raw sources would match every query and answer none. */
const SKIPPED =
  /^agent-notes\/(projects\/[^/]+\/Index|knowledge\/(wiki\/(index|log)|raw\/.*))\.md$/;

/** Task lists and the runner's reports are searched, and never offered as knowledge. */
const BOOKKEEPING = /^projects\/[^/]+\/tasks(?:-done)?\.md$|\/run-report\.md$/;

function facetsOf(path: string, projects: string[], types: string[], tags: string[]): string[] {
  // With wiki storage, a record's type is a tag.
  const tagged = path.startsWith("agent-notes/knowledge/wiki/concepts/")
    ? tags.flatMap((tag) => typeNamed(tag) ?? [])
    : [];
  // A note tagged `a/b` is also found by `a`.
  const nested = tags.flatMap((tag) =>
    tag.split("/").slice(0, 8).map((_, at, parts) => parts.slice(0, at + 1).join("/"))
  );
  return [
    ...projects.map((value) => facet("project", value)),
    ...[...types, ...tagged].filter(Boolean).map((value) => facet("type", value)),
    ...nested.map((value) => facet("tag", value)),
  ];
}

/** Reads the note at `path` below `root`. It gives `undefined` for a file that is not searched. */
export function readDocument(root: string, path: string, env: Warner): SearchDocument | undefined {
  const text = SKIPPED.test(path) ? undefined : readLenient(`${root}/${path}`, env);
  if (text === undefined || isGenerated(text)) return;
  const note = parseNote(text);
  const stem = basename(path).slice(0, -3);
  const title = noteTitle(note, stem);
  const [, project, folder] =
    /^(?:agent-notes\/projects|projects|memories|repos)\/([^/]+)\/(?:([^/]+)\/)?/.exec(path) ?? [];
  const tags = [...new Set(tagsOf(note))];
  const isPlan = resemblesPlanFile(planAt(path)?.file ?? "");
  const isRecord = path.startsWith("agent-notes/");
  const paragraphs = paragraphsOf(isPlan ? currentText(note) : note);
  const folders = subjectFolders(path);
  const names = [
    ...NAME_FIELDS.flatMap((key) => fieldValues(note, key)).filter((name) => name !== title),
    ...tags,
    dateOf(note, stem, paragraphs[0]),
    folders,
    stem === title || isRecord ? "" : stem,
  ].join("\n");
  const fields = otherValues(note, isRecord ? NOT_RECORD_TEXT : NOT_TEXT);
  if (fields.length) paragraphs.push(fields.join("\n"));
  const projects = [project, fieldText(note, "project")].filter(Boolean).map(fold);
  const types = [fieldText(note, "type"), folder];
  if (isPlan) types.push("plan");
  if (BOOKKEEPING.test(path)) types.push("log");
  const superseded = isSuperseded(note);
  const hidden = superseded || isConflictCopy(basename(path)) ? facet("is", "hidden") : "";
  const facets = facetsOf(path, projects, types, tags).join("") + hidden;
  return { title, names, folders, paragraphs, projects, facets, superseded, text, note };
}
