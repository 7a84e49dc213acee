/**
 * A tag in a form that Obsidian accepts: letters, digits, emoji, `_`, `-` and `/`, and not digits
 * alone. It is empty if nothing is left.
 */
export function tagName(written: string): string {
  const name = written.replace(/(?<=\w)\+\+/g, "pp").replace(/(?<=\b[a-z])#(?!\w)/gi, "sharp")
    .split("/")
    .map((part) => part.split(/[\s!-,.:-@[-^`{-~\u2000-\u200c\u200e-\u206f\u2e00-\u2e7f]+/))
    .map((words) => words.filter(Boolean).join("-")).filter(Boolean).join("/");
  return /^\d+$/.test(name) ? `_${name}` : name;
}

/** `#a, b` is two tags. */
export function splitTags(tags: string[]): string[] {
  return tags.flatMap((tag) => tag.split(",")).map((tag) => tag.trim().replace(/^#/, ""))
    .filter(Boolean);
}
