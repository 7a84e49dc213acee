// A command's text and flags, as the content of a record or a wiki page.
import type { Environment } from "../../base/environment.ts";
import { lineEnding, splitLines } from "../../base/text.ts";
import { type Field, fieldsIn, KEY } from "../../markdown/field_lines.ts";
import { fieldValues } from "../../markdown/frontmatter.ts";
import { type Note, parseNote } from "../../markdown/sections.ts";
import { personOf } from "../../workspace/person.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { cleanBody, cleanLine, cleanLines } from "./clean.ts";
import type { Content, Fields } from "./record.ts";
import { splitTags, tagName } from "./tags.ts";

/** vaultgate sets these itself, so a body's own are kept as `source_<key>`. */
const RESERVED =
  /^(?:created_at|updated_at|type|project|session|agent|author|supersedes|superseded_by)$/;

export interface ContentRequest {
  title?: string;
  body?: string;
  description?: string;
  agent?: string;
  project?: string;
  tag?: string[];
  alias?: string[];
}

function cleanTags(env: Environment, tags: string[] = []): string[] {
  return [...new Set(cleanLines(env, splitTags(tags)).map(tagName))].filter(Boolean);
}

/** Credentials are masked. The title is empty if the request has none. */
export async function prepareContent(
  workspace: Workspace,
  request: ContentRequest,
): Promise<Content> {
  const { env } = workspace;
  return {
    title: cleanLine(env, request.title) ?? "",
    body: cleanBody(env, request.body),
    description: cleanLine(env, request.description),
    agent: cleanLine(env, request.agent),
    author: await personOf(workspace),
    tags: cleanTags(env, request.tag),
    aliases: cleanLines(env, request.alias),
  };
}

/** Obsidian has no nested properties, so a mapping becomes a list of its lines. */
function valueOf(note: Note, { key, lines }: Field): string | string[] {
  const below = lines.slice(1).map(({ text }) => text.trim()).filter(Boolean);
  if (/:\s*$/.test(lines[0].text) && KEY.test(below[0] ?? "")) return below;
  const values = fieldValues(note, key);
  return values.length === 1 && !below[0]?.startsWith("- ") ? values[0] : values;
}

/**
 * A body may be a whole note already, as when a file is piped in. Its frontmatter then joins the
 * content's. Prose between two rules is left as it is.
 */
export function liftFrontmatter(env: Environment, content: Content): Content {
  const { body, tags = [], aliases = [] } = content;
  const note = parseNote(body);
  const stated = fieldsIn(note.frontmatter);
  const opening = note.frontmatter.find(({ text }) => text.trim());
  const keys = new Set(stated.map(({ key }) => key));
  const isFields = opening && stated[0]?.lines[0] === opening && keys.size === stated.length &&
    stated.every(({ key }) => /^[\p{L}_][\p{L}\p{N}_ -]*$/u.test(key));
  if (!isFields) return content;
  const values = (...names: string[]): string[] => names.flatMap((key) => fieldValues(note, key));
  const description = cleanLine(env, values("description").join(" "));
  const ownTags = values("tags", "tag").flatMap((tag) => tag.split(/\s+(?=#)/));
  const fields: Fields = Object.fromEntries(
    stated.filter(({ key }) => !/^(?:tags?|alias(?:es)?|description)$/.test(key))
      .map((field) => [field.key.replace(RESERVED, "source_$&"), valueOf(note, field)]),
  );
  const rest = splitLines(body).slice(note.sections[0].index + 1).join(lineEnding(body));
  return {
    ...content,
    body: rest.replace(/^\s*\n/, ""),
    description: content.description ?? description,
    tags: cleanTags(env, [...tags, ...ownTags]),
    aliases: cleanLines(env, [...aliases, ...values("aliases", "alias")]),
    fields: { ...content.description && { source_description: description }, ...fields },
  };
}
