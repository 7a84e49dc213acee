// A marked block of vaultgate's in a file of the user's, such as git's exclude file.
import { Failure } from "../../base/errors.ts";
import { lineEnding, splitLines } from "../../base/text.ts";
import { findWorkTree } from "../../git/work_tree.ts";

export interface Marks {
  begin: string;
  end: string;
}

export const GIT_MARKS: Marks = { begin: "# vaultgate:begin", end: "# vaultgate:end" };

/** Git's own ignore file for the repo that holds the workspace, if one does. */
export function excludeFile(root: string): string | undefined {
  const workTree = findWorkTree(root);
  return workTree && `${workTree.commonDir}/info/exclude`;
}

/** The text around the block and inside it, or `undefined` when the file has no block. */
export function splitAtBlock(
  text: string,
  { begin, end }: Marks,
  path: string,
): { before: string; inside: string; after: string } | undefined {
  const at = (mark: string): number[] =>
    [...text.matchAll(new RegExp(`^${mark}(?=[ \\t]*$)`, "gm"))].map((match) => match.index);
  const begins = at(begin);
  const ends = at(end);
  if (!begins.length && !ends.length) return;
  if (begins.length !== 1 || ends.length !== 1 || ends[0] < begins[0]) {
    throw new Failure(
      `Cannot update "${path}": it must have one "${begin}" and then one "${end}".`,
    );
  }
  return {
    before: text.slice(0, begins[0]),
    inside: splitLines(text.slice(begins[0] + begin.length, ends[0]).trim()).join("\n"),
    after: text.slice(ends[0] + end.length),
  };
}

export function withBlock(text: string, marks: Marks, content: string, path: string): string {
  const eol = lineEnding(text);
  const block = [marks.begin, ...splitLines(content.trim()), marks.end].join(eol);
  const parts = splitAtBlock(text, marks, path);
  if (parts) return parts.before + block + parts.after;
  return text + (text ? (/[\r\n]$/.test(text) ? eol : eol + eol) : "") + block + eol;
}

/** The file without its block. It is `original` again if the user has changed nothing else. */
export function withoutBlock(
  text: string,
  marks: Marks,
  path: string,
  original: string | null | undefined,
): string | null {
  const parts = splitAtBlock(text, marks, path);
  if (!parts) return text;
  const rest = parts.before.replace(/(\r?\n)\r?\n$/, "$1") + parts.after.replace(/^\r?\n/, "");
  return original !== undefined && rest.trimEnd() === (original ?? "").trimEnd() ? original : rest;
}
