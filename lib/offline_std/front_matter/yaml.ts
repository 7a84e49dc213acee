// Adapter: the part of `@std/front-matter` that vaultgate uses, over js-yaml.
// deno-lint-ignore no-import-prefix
import { FAILSAFE_SCHEMA, loadAll } from "npm:js-yaml@5.6.1";

/** Splits off a leading `---` block and parses it. Throws when there is none or it is not YAML. */
export function extract<T>(
  text: string,
  options?: { schema: "failsafe" },
): { frontMatter: string; body: string; attrs: T } {
  const lines = text.replace(/^\uFEFF/, "").split(/\r?\n/);
  const end = lines.findIndex((line, index) => index > 0 && line.trimEnd() === "---");
  if (lines[0].trimEnd() !== "---" || end < 0) throw new TypeError("No front matter found");
  const frontMatter = lines.slice(1, end).join("\n");
  const attrs = (loadAll(frontMatter, options && { schema: FAILSAFE_SCHEMA })[0] ?? {}) as T;
  return { frontMatter, body: lines.slice(end + 1).join("\n"), attrs };
}
