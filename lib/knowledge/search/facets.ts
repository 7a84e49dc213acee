// What a search can be narrowed by.
import { tagName } from "../records/tags.ts";

/** What a filter matches against, each on a line of its own. */
export function facet(kind: "project" | "type" | "tag" | "is", value: string): string {
  return `\n${kind}:${kind === "tag" ? tagName(value) : value}\n`;
}

/** `decisions` and `decision` are one type. */
export function singular(type: string): string {
  return type.replace(/ies$/, "y").replace(/s$/, "");
}
