// Citations that a new anchor would hide: ranges whose lines moved, and paths that are gone.
import { splitLines } from "../../base/text.ts";
import { markCode, replaceLines } from "../../markdown/lines.ts";
import { withLines } from "./citations.ts";
import { compareWithAnchors, type Finding, parseAnchoredNote } from "./compare.ts";
import { rangeAfter, touchesLines } from "./line_edits.ts";
import type { Locator } from "./locator.ts";

/** Says that the citation names a file that is gone, or lines that cannot be followed. */
function findLoss(
  { citation: { text }, target, anchor, changes, doubt }: Finding,
): string | undefined {
  // A bare name still finds a file that only changed folders.
  const lost = !target.found &&
    changes.find(({ kind, to }) =>
      kind === "deleted" || (to && !(target.anywhere && to.endsWith(`/${target.path}`)))
    );
  if (lost) {
    const fate = lost.to ? `renamed to ${lost.to}` : "deleted";
    return `\`${text}\` no longer cites anything: ${lost.path} was ${fate}. Correct it or remove it.`;
  }
  if (target.lines && anchor && (doubt ? target.found : anchor.dirty && changes.length)) {
    return `Cannot tell whether the lines of \`${text}\` have moved. Check them.`;
  }
}

/** The citation with the numbers that its lines have now in each file, and whether they only moved. */
function listMoves({ citation, target, changes }: Finding): { to: string; isSure: boolean }[] {
  const { lines, found } = target;
  if (!lines) return [];
  if (!changes.length) return found ? [{ to: citation.text, isSure: true }] : [];
  return changes.flatMap(({ edits }) => {
    if (!edits) return [];
    const to = withLines(citation, lines.map((range) => rangeAfter(edits, range)));
    return { to, isSure: !touchesLines(edits, lines) };
  });
}

/** The text with each span that is a key of `spans` replaced, outside fenced code. */
function replaceSpans(text: string, spans: Map<string, string>): string {
  const changes = markCode(splitLines(text)).lines.filter(({ code }) => !code).map((line) =>
    [line.index, line.text.replace(/(?<=`)[^`]+(?=`)/g, (span) => spans.get(span) ?? span)] as const
  );
  return replaceLines(text, new Map(changes));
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
  const { findings } = await compareWithAnchors(locator, [parseAnchoredNote(text, locator)]);
  const losses: string[] = [];
  const moved: string[] = [];
  const renumbered = new Map<string, string>();
  for (const [from, own] of Map.groupBy(findings[0], ({ citation }) => citation.text)) {
    const loss = own.map(findLoss).find(Boolean);
    const moves = own.flatMap(listMoves);
    const to = moves.find((move) => move.to !== from)?.to;
    if (loss) losses.push(loss);
    if (loss || !to) continue;
    const isSure = moves.every((move) => move.isSure && move.to === to);
    if (renumber && isSure && text.includes(`\`${from}\``)) {
      renumbered.set(from, to);
      moved.push(`Renumbered \`${from}\` to \`${to}\`, where those lines are now.`);
    } else {
      moved.push(
        `What was \`${from}\` at the old anchor is now \`${to}\`. The note is left as it is: ` +
          "unless you had corrected those numbers, change them.",
      );
    }
  }
  return { text: replaceSpans(text, renumbered), warnings: [...losses, ...moved] };
}
