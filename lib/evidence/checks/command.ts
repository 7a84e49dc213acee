// The only parts of a check's text that are interpreted: an opening `cd DIR &&`, and pipes.
import { resolve } from "@std/path/posix/resolve";

/** DIR is a word that the shell takes as it stands, so no variable, `~` or pattern. */
const CD = /^cd +(?:'([^']+)'|"([^"$`\\]+)"|(?![-~#])([^\s'"$`\\;&|<>(){}*?[]+)) *&&\s*/;

/** A command's opening `cd`, if it has one, and the rest. */
export function splitCd(command: string): { dir?: string; rest: string } {
  const text = command.trim();
  const match = CD.exec(text);
  if (!match) return { rest: text };
  return { dir: match[1] ?? match[2] ?? match[3], rest: text.slice(match[0].length) };
}

/** What a shell line that starts in `cwd` runs, and where. A check may bring a second `cd`. */
export function locate(line: string, cwd: string): { folder: string; rest: string } {
  const first = splitCd(line);
  const { dir, rest } = splitCd(first.rest);
  return { folder: resolve(cwd, first.dir ?? ".", dir ?? "."), rest };
}

/** Whether the command may have a pipeline, which a plain shell judges by its last command alone. */
export function hasPipe(command: string): boolean {
  return /(?<!\|)\|(?!\|)/.test(command);
}
