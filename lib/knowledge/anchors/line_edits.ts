// What a file's edits do to a range of its lines.
import type { LineRange } from "./citations.ts";

/** A run of lines that was replaced. */
export interface Edit {
  start: number;
  removed: number;
  added: number;
}

export function editOf(hunk: string): Edit {
  const [, start, removed = 1, added = 1] = /^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))?/.exec(hunk)!;
  return { start: +start, removed: +removed, added: +added };
}

/** Git numbers an insertion by the line before it. */
function touches({ start, removed }: Edit, [first, last]: LineRange): boolean {
  return removed ? start <= last && start + removed > first : start >= first && start < last;
}

/** Whether the edits touch the lines. Where either is not known, they do. */
export function touchesLines(edits: Edit[] | undefined, lines: LineRange[] | undefined): boolean {
  return !lines || !edits || edits.some((edit) => lines.some((range) => touches(edit, range)));
}

/** Where the lines are after the edits. */
export function rangeAfter(edits: Edit[], range: LineRange): LineRange {
  let [first, last] = range;
  for (const edit of edits) {
    const isAbove = !touches(edit, range) && edit.start < range[0];
    if (isAbove) first += edit.added - edit.removed;
    if (isAbove || touches(edit, range)) last += edit.added - edit.removed;
  }
  return [first, Math.max(first, last)];
}
