import { normalized } from "./text.ts";

const MAX_CHARACTERS = 60;
// File systems allow 255 bytes, and a name also holds a date, a counter and an extension.
const MAX_BYTES = 180;

/** A file name for a title: lower case, letters and digits of any script, never empty. */
export function slugify(title: string): string {
  const words = normalized(title).toLowerCase().match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu);
  const characters = [...(words ?? []).join("-")].slice(0, MAX_CHARACTERS);
  while (new TextEncoder().encode(characters.join("")).length > MAX_BYTES) characters.pop();
  return characters.join("").replace(/-$/, "") || "untitled";
}
