// The description of a pull request, which a reviewer writes in a fenced block after its verdict.
import { clip, splitLines } from "../../base/text.ts";

const LENGTH = 12_000;
const OPENING = /^\s*(~{3,}|`{3,}) ?description\b[ :]*(.*)$/i;

/** Each description by the repo that its fence names. One that names none is under "". */
export function descriptionsIn(review: string): Record<string, string> | undefined {
  const lines = splitLines(review);
  const starts = lines.flatMap((line, at) => OPENING.test(line) ? at : []);
  const found = starts.flatMap((start, at) => {
    const [, fence, repo] = OPENING.exec(lines[start])!;
    const rest = lines.slice(start + 1, starts[at + 1]);
    // A description may have code blocks of its own, so the last fence ends it.
    const end = rest.findLastIndex((line) => line.trim() === fence);
    const text = rest.slice(0, end < 0 ? undefined : end).join("\n");
    const shown = text.replace(/<!--[^]{0,2000}?-->\n?/g, "").trim();
    return shown ? [[repo.trim(), clip(shown, LENGTH)]] : [];
  });
  return found.length ? Object.fromEntries(found) : undefined;
}
