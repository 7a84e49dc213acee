// `wiki:ingest`: a source's raw text, its page, and a page for each concept and entity.
import { digest } from "../../base/digest.ts";
import { Refusal } from "../../base/errors.ts";
import { slugify } from "../../base/slug.ts";
import { count, oneLine, someOf } from "../../base/text.ts";
import { withField } from "../../markdown/field_lines.ts";
import { fieldText, fieldValues } from "../../markdown/frontmatter.ts";
import { textOf } from "../../markdown/sections.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { cleanLine, cleanLines } from "../records/clean.ts";
import { type ContentRequest, prepareContent } from "../records/content.ts";
import { KNOWLEDGE, WIKI } from "../records/layout.ts";
import { editWiki, type WikiEditor } from "./editor.ts";
import { type Kind, type Page, REFERENCED } from "./page.ts";
import { hasHash, keepRaw, rawNames, readRaw, replaceRaw } from "./raw.ts";
import { isSameOrigin, type Source } from "./source.ts";
import type { LeftOut } from "./source_folder.ts";

const SHOWN_FILES = 10;

interface IngestRequest extends ContentRequest {
  summary?: string;
  concept?: string[];
  entity?: string[];
  /** Apply the rest of the request even to an unchanged source. */
  force?: boolean;
}

/** Its paths are from the vault. */
interface Ingested {
  action: "created" | "updated" | "unchanged";
  title: string;
  page: string;
  raw: string[];
  /** The pages that were made for its concepts and entities. */
  stubs: string[];
  files?: number;
  leftOut: LeftOut[];
}

/**
 * The source's title, and its page if it has one. A title that is given decides. Otherwise two
 * files that happen to share a name, as READMEs do, must not share a page.
 */
function identify(
  workspace: Workspace,
  wiki: WikiEditor,
  source: Source,
  hash: string,
  given: string,
): { title: string; known?: Page } {
  const sourceWith = (key: string, test: (value?: string) => boolean): Page | undefined =>
    wiki.pages.find(({ kind, note }) => kind === "sources" && test(fieldValues(note, key)[0]));
  // URLs that differ only in a credential look alike once it is masked.
  const origin = source.origin?.includes("[masked ") ? undefined : source.origin;
  const same =
    (origin && sourceWith("origin", (value) => isSameOrigin(workspace, value, origin))) ||
    sourceWith("content_hash", (value) => value === hash);
  if (given) {
    const known = wiki.find(given, ["sources"]);
    if (same && !known) workspace.env.warn(`This source also has the page "${same.title}".`);
    return { title: given, known };
  }
  if (same) return { title: same.title, known: same };
  if (!source.title) throw new Refusal('Cannot name a source that has no heading. Give "--title".');
  for (let tries = 1;; tries++) {
    // A slug keeps 60 characters, so the counter has to fall within them.
    const title = tries > 1
      ? `${[...source.title].slice(0, 40).join("")} (${tries})`
      : source.title;
    const known = wiki.find(title, ["sources"]);
    if (!known || !fieldText(known.note, "origin")) return { title, known };
  }
}

/** Whether a page's raw text is the source's, or only an older state of the same file or folder. */
async function isReplaceable(workspace: Workspace, page: Page, source: Source): Promise<boolean> {
  const text = readRaw(workspace.vault, rawNames(page));
  if (text === source.text) return true;
  return text !== undefined && source.origin?.includes("://") === false &&
    isSameOrigin(workspace, fieldValues(page.note, "origin")[0], source.origin) &&
    await hasHash(text, fieldText(page.note, "content_hash"));
}

/** Links the source's page with a page for each name, which is made if there is none. */
function linkSubjects(
  wiki: WikiEditor,
  page: Page,
  tags: string[] | undefined,
  names: Record<"concepts" | "entities", string[]>,
): void {
  const subjectOf = (kind: Kind, title: string): string => {
    const known = wiki.find(title, [kind, "concepts", "entities", "synthesis"]);
    if (known) return known.path;
    // A source is often named for its subject, and the link must not lead to the new page itself.
    const link = slugify(title) === page.stem ? `[[sources/${page.stem}]]` : wiki.links.to(page);
    return wiki.write({ kind, title, body: `${REFERENCED} ${link}`, tags }).path;
  };
  const subjects = (["concepts", "entities"] as const).flatMap((kind) =>
    names[kind].map((title) => subjectOf(kind, title))
  );
  wiki.relate(page.path, subjects);
  for (const subject of subjects) wiki.relate(subject, [page.path]);
}

/** The page's text with its origin, and with `raw` in place of its earlier raw files. */
function withOrigin(text: string, page: Page, raw: string[], origin = ""): string {
  const earlier = [...rawNames(page), ...raw];
  const cited = fieldValues(page.note, "sources").filter((name) => !earlier.includes(name));
  if (origin || fieldText(page.note, "origin")) text = withField(text, "origin", origin);
  return withField(text, "sources", [...raw, ...cited]);
}

/** The paragraphs that the page does not have yet, so that a retry repeats nothing. */
function newParagraphs(page: Page | undefined, paragraphs: string[]): string {
  const existing = oneLine(textOf(page?.note.sections.flatMap(({ lines }) => lines) ?? []));
  return paragraphs.filter((paragraph) => !existing.includes(oneLine(paragraph))).join("\n\n");
}

export async function ingest(
  workspace: Workspace,
  source: Source,
  request: IngestRequest,
): Promise<Ingested> {
  const { env, vault } = workspace;
  const hash = await digest(source.text);
  const content = await prepareContent(workspace, { ...request, body: request.summary });
  return await editWiki(workspace, async (wiki) => {
    const { title, known } = identify(workspace, wiki, source, hash, content.title);
    const path = known?.path ?? `${WIKI}/sources/${slugify(title)}.md`;
    const outcome = (action: Ingested["action"], names: string[]): Ingested => ({
      action,
      title,
      page: path,
      raw: names.map((name) => `${KNOWLEDGE}/${name}`),
      stubs: [...wiki.written.keys()].filter((each) => each !== path),
      files: source.files,
      leftOut: source.leftOut,
    });
    const old = known ? rawNames(known) : [];
    const before = known ? fieldText(known.note, "content_hash") : "";
    const same = before !== "" && await hasHash(source.text, before);
    if (same && !request.force && await hasHash(readRaw(vault, old) ?? "", before)) {
      return outcome("unchanged", old);
    }
    // A page that cannot be written back stops the ingest before its raw text is replaced.
    if (known) wiki.edit(path, (text = "") => text);
    const kept = known && await isReplaceable(workspace, known, source)
      ? []
      : await keepRaw(vault, old);
    const others = wiki.pages.filter((page) => page.kind === "sources" && page.path !== path);
    // With the page's own name, the raw file would make a link to the page ambiguous in Obsidian.
    const stem = `${slugify(known?.stem ?? title)}-${source.files ? "folder" : "source"}`;
    const names = replaceRaw(vault, stem, source.text, old, others.flatMap(rawNames));
    const body = newParagraphs(known, [
      before && !same ? `The source changed (${before} to ${hash}).` : "",
      kept.length ? `The earlier text is kept in ${kept.join(", ")}.` : "",
      content.body,
    ]);
    const fields = { sources: names, project: cleanLine(env, request.project) };
    const page = wiki.write({ ...content, kind: "sources", title, body, fields }, path);
    linkSubjects(wiki, page, content.tags, {
      concepts: cleanLines(env, request.concept),
      entities: cleanLines(env, request.entity),
    });
    wiki.finish("ingest", title);
    // The hash goes in last, so that an ingest that was killed is not taken for a finished one.
    const finished = (text = ""): string =>
      withField(withOrigin(text, page, names, source.origin), "content_hash", hash);
    wiki.edit(path, finished);
    return outcome(known ? "updated" : "created", names);
  });
}

export function ingestText(vault: string, result: Ingested): string {
  const { action, page, raw, stubs, files, leftOut } = result;
  if (action === "unchanged") {
    return `Unchanged: ${vault}/${page}\nNothing was written. To apply the flags anyway, add --force.`;
  }
  const rawPaths = raw.map((name) => `${vault}/${name}`).join(", ");
  const reasons = [...Map.groupBy(leftOut, ({ reason }) => reason)];
  return [
    `${action === "created" ? "Created" : "Updated"} ${vault}/${page}`,
    `Raw text${files ? ` of ${count(files, "file")}` : ""}: ${rawPaths}`,
    ...stubs.map((stub) => `New stub: ${vault}/${stub}`),
    ...reasons.map(([reason, all]) =>
      `Left out, ${reason}: ${someOf(all.map(({ path }) => path), SHOWN_FILES)}`
    ),
  ].join("\n");
}
