// What a file's edits do to a range of its lines.
import type { LineRange } from "./citations.ts";

/** A run of lines that was replaced: where it began, its old length, and its new length. */
export type Edit = [start: number, removed: number, added: number];

export function editOf(hunk: string): Edit {
  const [, start, removed = 1, added = 1] = /^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))?/.exec(hunk)!;
  return [+start, +removed, +added];
}

/** Git numbers an insertion by the line before it. */
export function touches([start, removed]: Edit, [first, last]: LineRange): boolean {
  return removed ? start <= last && start + removed > first : start >= first && start < last;
}

/** Where the lines are after the edits. */
export function rangeAfter(edits: Edit[], range: LineRange): LineRange {
  let [first, last] = range;
  for (const edit of edits) {
    const [start, removed, added] = edit;
    if (touches(edit, range)) last += added - removed;
    else if (start < range[0]) [first, last] = [first + added - removed, last + added - removed];
  }
  return [first, Math.max(first, last)];
}
