// Finds a name in running text.

export const NAME_CHARACTER = /[\w\u00c0-\u1fff\u3040-\ufeff-]/;

/** Whether folded `text` holds `name`, and not only as part of a longer name. */
export function mentions(text: string, name: string): boolean {
  for (let at = text.indexOf(name); at >= 0; at = text.indexOf(name, at + 1)) {
    const edges = (text[at - 1] ?? "") + (text[at + name.length] ?? "");
    if (!NAME_CHARACTER.test(edges)) return true;
  }
  return false;
}
