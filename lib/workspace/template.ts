/** A file from `templates/`, with each `{{name}}` replaced once by its value, as plain text. */
export function fillTemplate(name: string, values: Record<string, string> = {}): string {
  return Deno.readTextFileSync(new URL(`../../templates/${name}`, import.meta.url))
    .replace(/\{\{(\w+)\}\}/g, (placeholder, key: string) => values[key] ?? placeholder);
}
