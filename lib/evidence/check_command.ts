// Whether a shell command's success shows that a step's check passed.
import { resolve } from "@std/path/posix/resolve";
import { parseShell, type SimpleCommand } from "../claude/shell.ts";

/** Before the check, these could skip it, or change what it means or how its failure is reported. */
const SUBVERTS = /^(exit|return|exec|trap|alias|function|eval|if|while|until|for|case|!|\{|\})$/;

/** After the check, only what cannot change the code that it ran on. */
function isHarmless({ words: [program, ...args], writes }: SimpleCommand): boolean {
  const verb = args[0] === "-C" ? args[2] : args[0];
  return !writes.length &&
    (/^(echo|printf|cd|true)$/.test(program) ||
      (program === "git" && /^(add|commit|status|diff|log|push)$/.test(verb)));
}

/** What may stand in front of a command without changing what its success means. */
const PREFIX = /^(?:(?:(?:CI|NO_COLOR|FORCE_COLOR)=\w*|time|timeout\0\d+[smh]?)\0)+/;

function isSame(wanted: SimpleCommand, given: SimpleCommand | undefined, isLast: boolean): boolean {
  const [a, b] = [wanted.words.join("\0"), given?.words.join("\0")];
  return (a === b || a === b?.replace(PREFIX, "")) && wanted.substituted === given?.substituted &&
    (isLast || wanted.then === given.then);
}

/**
 * The folder in which `command` runs `check` so that a failure would fail the whole command, or
 * `undefined` if it does not. A pipe, `|| true`, `; next` and `&` all hide a failure.
 */
export function checkFolder(check: string, command: string, cwd: string): string | undefined {
  const [wanted, given] = [check, command].map(parseShell);
  const at = given.findLastIndex((_, start) =>
    wanted.every((each, index) => isSame(each, given[start + index], index === wanted.length - 1))
  );
  if (at < 0 || !wanted.length) return;
  const [before, rest] = [given.slice(0, at), given.slice(at + wanted.length - 1)]
    .map((commands) => commands.filter(({ substituted }) => !substituted));
  // Parentheses are not kept, so with any, an earlier `||` might skip a whole group.
  const reached = /^(&&|;|)$/.test(before.at(-1)?.then ?? "") &&
    !before.some(({ words, then }) =>
      SUBVERTS.test(words[0]) || (then === "||" && command.includes("("))
    );
  const reported = rest.every(({ then }, index) =>
    index < rest.length - 1 ? then === "&&" : then === "" || then === ";"
  );
  if (!reached || !reported || !rest.slice(1).every(isHarmless)) return;
  const moves = (commands: SimpleCommand[]): string[] =>
    commands.filter(({ words }) => /^(cd|pushd|popd)$/.test(words[0])).map(({ words }) =>
      words[1] ?? "~"
    );
  const isUnknown = (folder: string): boolean => /^[-~]|\$/.test(folder);
  if (moves(before).some(isUnknown)) return;
  return [...moves(before), ...moves(wanted).filter((folder) => !isUnknown(folder))].reduce(
    (folder, next) => resolve(folder, next),
    cwd,
  );
}
