// Anchor states in words.
import { clip, count } from "../../base/text.ts";
import type { NoteState, SectionState } from "./check.ts";

const SHOWN_FILES = 8;

function staleSections({ sections }: NoteState): string[] {
  const change = ({ repo, path, kind, to }: SectionState["details"][number]): string =>
    `${repo}:${path} ${kind}${to ? ` to ${to}` : ""}`;
  return sections.filter(({ state }) => state === "stale").map(({ heading, details }) => {
    const more = details.length > SHOWN_FILES ? `, and ${details.length - SHOWN_FILES} more` : "";
    const shown = details.slice(0, SHOWN_FILES).map(change).join(", ");
    return `"${heading || "(top)"}": ${shown}${more}`;
  });
}

/** Each note that is not fresh, with its stale sections, and then a count. */
export function anchorsText(notes: NoteState[]): string {
  const others = notes.filter(({ state }) => state !== "fresh");
  return [
    ...others.flatMap((note) => [
      `${note.state}: ${note.path}`,
      ...[...staleSections(note), ...note.reason ? [note.reason] : []].map((line) => `  ${line}`),
    ]),
    `${notes.length - others.length} of ${count(notes.length, "note")} fresh.`,
  ].join("\n");
}

/** The warning for whoever reads a stale or unresolvable note. */
export function readerWarning(note: NoteState): string | undefined {
  if (note.state === "unresolvable") {
    return `that note cannot be checked. ${note.reason} Verify it against the code: the code wins.`;
  }
  if (note.state !== "stale") return;
  const sections = clip(staleSections(note).join("; "), 1500);
  return "that note is stale. Re-verify these sections, and where they differ from the code, " +
    `the code wins: ${sections}. Once it is right, run \`vaultgate anchor:stamp\` on it.`;
}
