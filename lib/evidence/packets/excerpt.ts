// Fits a diff into a number of characters: whole if it can, and else its riskiest pieces.
import { clip, count, someOf } from "../../base/text.ts";
import { type DiffFile, isBulk, type Piece, piecesOf } from "./risk.ts";

/** Each further piece of one file counts for less, so that one large file cannot crowd out the rest. */
const REPEAT_COST = 3;
const FOOTER_ROOM = 400;

const headerOf = ({ name, kind }: DiffFile): string => `=== ${name} (${kind})`;

export function wholeDiff(files: DiffFile[]): string {
  return files.flatMap((file) => [headerOf(file), ...file.hunks]).join("\n");
}

/** The pieces of the files that people wrote, the riskiest first. */
export function rankedPieces(files: DiffFile[]): Piece[] {
  return files.filter((file) => !isBulk(file))
    .flatMap((file) =>
      piecesOf(file).sort((a, b) => b.risk - a.risk).map((piece, at) => ({
        ...piece,
        risk: piece.risk - REPEAT_COST * at,
      }))
    )
    .sort((a, b) => b.risk - a.risk);
}

/** `cut` is set when the whole does not fit, to the files that have hunks left out. */
export function excerpt(files: DiffFile[], room: number): { text: string; cut?: DiffFile[] } {
  const whole = wholeDiff(files);
  if (whole.length <= room) return { text: whole };
  const pieces = rankedPieces(files);
  const textOf = ({ file, text }: Piece): string => `${headerOf(file)}\n${text}`;
  let left = room - FOOTER_ROOM;
  const shown = pieces.filter((piece, at) => {
    // Below the riskiest, a piece that does not fit makes way for a smaller one.
    const fits = textOf(piece).length < left || (at === 0 && left > 0);
    if (fits) left -= textOf(piece).length + 1;
    return fits;
  });
  const bulk = files.filter(isBulk).map(({ name }) => name);
  const footer = `Left out: ${count(pieces.length - shown.length, "hunk")} of lower risk` +
    (bulk.length ? `, and the lockfiles and generated files ${someOf(bulk, 3)}.` : ".");
  const body = clip(shown.map(textOf).join("\n"), Math.max(1, room - FOOTER_ROOM));
  const lines = new Set(body.split("\n"));
  const [seen, hidden] = [new Set(shown), new Set<DiffFile>(files.filter(isBulk))];
  // A piece that was chosen may still have lost the end of a long line.
  const isClipped = ({ hunks }: DiffFile): boolean =>
    hunks.some((hunk) => hunk.match(/^[+-].*/gm)?.some((line) => !lines.has(line)));
  for (const piece of pieces) if (!seen.has(piece)) hidden.add(piece.file);
  return {
    text: `${body}\n${clip(footer, FOOTER_ROOM - 1)}`,
    cut: files.filter((file) => hidden.has(file) || isClipped(file)),
  };
}
