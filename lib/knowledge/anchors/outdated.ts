// Citations that a new anchor would hide: ranges whose lines moved, and paths that are gone.
import { splitLines } from "../../base/text.ts";
import { replaceLines } from "../../markdown/lines.ts";
import { parseNote } from "../../markdown/sections.ts";
import { type Citation, withLines } from "./citations.ts";
import { type CitationFinding, compareWithAnchors, parseAnchoredNote } from "./compare.ts";
import { affects } from "./history.ts";
import { rangeAfter } from "./line_edits.ts";
import type { Locator } from "./locator.ts";

/** Each citation's old text, with its new text. */
type Moves = Map<string, string>;

function goneWarning({ text }: Citation, findings: CitationFinding[]): string | undefined {
  for (const { target, changes } of findings.filter(({ target }) => !target.found)) {
    // A bare name still finds a file that only changed folders.
    const lost = changes.find(({ kind, to }) =>
      kind === "deleted" || (to && !(target.anywhere && to.endsWith(`/${target.path}`)))
    );
    if (!lost) continue;
    const fate = lost.to ? `renamed to ${lost.to}` : "deleted";
    return `\`${text}\` no longer cites anything: ${lost.path} was ${fate}. Correct it or remove it.`;
  }
}

/** The citation with the numbers that its lines have now, and whether it is certain. */
function moveOf(
  citation: Citation,
  findings: CitationFinding[],
): { to: string; sure: boolean } | undefined {
  const moves = findings.flatMap(({ target, anchor, changes }) => {
    if (!target.lines || anchor?.dirty) return [];
    if (!changes.length) return target.found ? { to: citation.text, sure: true } : [];
    return changes.filter(({ edits }) => edits).map((change) => ({
      to: withLines(citation, target.lines!.map((range) => rangeAfter(change.edits!, range))),
      sure: !affects(change, target),
    }));
  });
  const to = moves.find((move) => move.to !== citation.text)?.to;
  return to ? { to, sure: moves.every((move) => move.sure && move.to === to) } : undefined;
}

/** The text with the spans in `moves` replaced, outside fenced code, and which of them it had. */
function replaceSpans(text: string, moves: Moves): { text: string; done: Set<string> } {
  const done = new Set<string>();
  const renumber = (line: string): string =>
    line.replace(/(?<=`)[^`]+(?=`)/g, (span) => {
      const from = span.trim();
      if (!moves.has(from)) return span;
      done.add(from);
      return span.replace(from, () => moves.get(from)!);
    });
  const lines = splitLines(text);
  const prose = parseNote(text).sections.flatMap(({ level, index, lines }) => [
    ...level ? [index] : [],
    ...lines.filter(({ code }) => !code).map((line) => line.index),
  ]);
  return { text: replaceLines(text, new Map(prose.map((at) => [at, renumber(lines[at])]))), done };
}

/**
 * Warnings to show before the anchors move, and the note's text. The text changes only with
 * `renumber`, since numbers that the writer has corrected look the same as outdated ones.
 */
export async function reviewCitations(
  locator: Locator,
  text: string,
  renumber: boolean,
): Promise<{ text: string; warnings: string[] }> {
  const note = parseAnchoredNote(text, locator);
  if (!note.anchors.length) return { text, warnings: [] };
  const found = await compareWithAnchors(locator, [note]);
  const warnings: string[] = [];
  const moves: Moves = new Map();
  const sure: Moves = new Map();
  for (const citation of note.citations) {
    const findings = found.findings(citation, note.anchors);
    const gone = goneWarning(citation, findings);
    const move = moveOf(citation, findings);
    const isUntraced = ({ target, anchor, changes, doubt }: CitationFinding): boolean =>
      Boolean(target.lines && anchor && (doubt ? target.found : anchor.dirty && changes.length));
    if (gone) warnings.push(gone);
    else if (findings.some(isUntraced)) {
      warnings.push(
        `Cannot tell whether the lines of \`${citation.text}\` have moved. Check them.`,
      );
    } else if (move) {
      moves.set(citation.text, move.to);
      if (move.sure) sure.set(citation.text, move.to);
    }
  }
  const result = renumber ? replaceSpans(text, sure) : { text, done: new Set() };
  for (const [from, to] of moves) {
    warnings.push(
      result.done.has(from)
        ? `Renumbered \`${from}\` to \`${to}\`, where those lines are now.`
        : `What was \`${from}\` at the old anchor is now \`${to}\`. The note is left as it is: ` +
          "unless you had corrected those numbers, change them.",
    );
  }
  return { text: result.text, warnings };
}
