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

/**
 * Makes a pipeline fail when any of its commands does. `head` and `grep` read all that is piped to
 * them, since a command whose reader leaves early is killed before it has a result. A `grep` that
 * only filters for the next command may find nothing.
 */
const STRICT_PIPES = `set -o pipefail
drain() { local code=$?; [ ! -p /dev/stdin ] || cat >/dev/null; return $code; }
head() { command head "$@"; drain; }
grep() { command grep "$@"; drain || { [ $? = 1 ] && [ -p /dev/stdout ]; }; }
`;

/** Shell syntax that acts on a pipeline's result, and so could turn one more failure into a pass. */
const OWN_LOGIC = /(^|[\s;&|({])(!|if|while|until)\s|&&.*(;|\|\||\n)|\$\(|`/s;

/** What bash runs before a check. */
export function preludeFor(command: string): string {
  const syntax = command.replace(/'[^']*'/g, "");
  return hasPipe(syntax) && !OWN_LOGIC.test(syntax) ? STRICT_PIPES : "";
}
