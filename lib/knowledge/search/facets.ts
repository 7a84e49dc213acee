// What a search can be narrowed by.
import { tagName } from "../records/tags.ts";

export interface Facets {
  /** These three are folded. */
  projects: string[];
  types: string[];
  tags: string[];
  superseded: boolean;
  /** Whether a sync tool made it, beside the note itself. */
  isCopy: boolean;
}

/** What a filter matches against, each on a line of its own. */
export function facet(kind: "project" | "type" | "tag" | "is", value: string): string {
  return `\n${kind}:${kind === "tag" ? tagName(value) : value}\n`;
}

export function facetsOf({ projects, types, tags, superseded, isCopy }: Facets): string {
  // A note tagged `a/b` is also found by `a`.
  const nested = tags.flatMap((tag) =>
    tag.split("/").slice(0, 8).map((_, at, parts) => parts.slice(0, at + 1).join("/"))
  );
  return [
    ...projects.map((value) => facet("project", value)),
    ...types.map((value) => facet("type", value)),
    ...nested.map((value) => facet("tag", value)),
    superseded || isCopy ? facet("is", "hidden") : "",
  ].join("");
}

/** `decisions` and `decision` are one type. */
export function singular(type: string): string {
  return type.replace(/ies$/, "y").replace(/s$/, "");
}
