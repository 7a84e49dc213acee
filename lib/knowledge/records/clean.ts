// What a caller's text goes through before it is part of a note.
import type { Environment } from "../../base/environment.ts";
import { maskSecrets } from "../../base/secrets.ts";
import { oneLine } from "../../base/text.ts";

export function cleanLine(env: Environment, text = ""): string | undefined {
  return oneLine(maskSecrets(env, text)) || undefined;
}

/** Each different line, in order. */
export function cleanLines(env: Environment, texts: string[] = []): string[] {
  return [...new Set(texts.flatMap((text) => cleanLine(env, text) ?? []))];
}

export function cleanBody(env: Environment, text = ""): string {
  return maskSecrets(env, text).replace(/^(?:[ \t]*\r?\n)+/, "").trimEnd();
}
