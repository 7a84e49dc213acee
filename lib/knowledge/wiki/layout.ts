// The kinds of wiki page.
import { Refusal } from "../../base/errors.ts";
import { fold } from "../../base/text.ts";

/** Each kind of page, which is also its folder, and the word for one of them. */
const SINGULAR = {
  sources: "source",
  concepts: "concept",
  entities: "entity",
  synthesis: "synthesis",
  sessions: "session",
} as const;

export type Kind = keyof typeof SINGULAR;

export const KINDS = Object.keys(SINGULAR) as Kind[];

export function requireKind(word: string): Kind {
  const kind = KINDS.find((each) => each === fold(word) || SINGULAR[each] === fold(word));
  if (kind) return kind;
  throw new Refusal(`Unknown type "${word}". The types are ${Object.values(SINGULAR).join(", ")}.`);
}
