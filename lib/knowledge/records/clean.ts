// What a caller's text goes through before it is part of a note.
import type { Environment } from "../../base/environment.ts";
import { maskSecrets } from "../../base/secrets.ts";
import { oneLine } from "../../base/text.ts";
import { tagName } from "./tags.ts";

export function cleanLine(env: Environment, text = ""): string | undefined {
  return oneLine(maskSecrets(env, text)) || undefined;
}

/** Each different line, in order. */
export function cleanLines(env: Environment, texts: string[] = []): string[] {
  return [...new Set(texts.flatMap((text) => cleanLine(env, text) ?? []))];
}

/** `#a, b` is two tags. */
export function splitTags(tags: string[]): string[] {
  return tags.flatMap((tag) => tag.split(",")).map((tag) => tag.trim().replace(/^#/, ""))
    .filter(Boolean);
}

export function cleanTags(env: Environment, tags: string[] = []): string[] {
  return [...new Set(cleanLines(env, splitTags(tags)).map(tagName))].filter(Boolean);
}

export function cleanBody(env: Environment, text = ""): string {
  return maskSecrets(env, text).replace(/^(?:[ \t]*\r?\n)+/, "").trimEnd();
}
