// The repos that a free-form plan says to work in. A repo that it only mentions is not among them.
import { mentions } from "../../base/names.ts";
import { fold } from "../../base/text.ts";
import type { Line } from "../../markdown/lines.ts";
import type { OutlineStep } from "./steps.ts";
import { labelOf } from "./words.ts";
import { readRepos } from "../notes/repo_names.ts";

/** Each repo's folder, by its name. */
type Repos = Record<string, string>;

/** What follows these words in a clause is spoken of, and not worked on. */
const IN_PASSING =
  /(?<![\w/.`-])(?:not|no|never|don't|without|nothing|like|unlike|as (?:in|with|done)|same as|similar|see|cf|compare|mirror(?:s|ing)?|follow(?:s|ing)|match(?:es|ing)|based on|reference|so|because|since|which|later|uses|calls|consumes|(?:used|called|read|consumed|needed|imported|defined|exposed) (?:by|in|from))[ :,.].*/;
const UNTOUCHED =
  /\b(?:unchanged|untouched|unaffected|alone|as is|already|no changes?|not (?:be )?(?:changed|touched|affected)|out of scope|will (?:call|use|read|need))\b/;
const FIELD = /^[\s*_+-]{0,8}repo(?:s|sitory|sitories)?[*_]{0,2}:[*_]{0,2}(.*)/i;

/** The folded clauses of some lines, without code and without what they say in passing. */
function clausesOf(lines: Line[]): string[] {
  return lines.filter(({ code, text }) => !code || /^\s*cd /.test(text))
    .flatMap(({ text }) => fold(text.slice(0, 2000)).split(/[.;!] |, (?:but|and) /))
    .filter((clause) => !UNTOUCHED.test(clause))
    .map((clause) => clause.replace(IN_PASSING, ""));
}

/** The repos that the clauses name as a location: by a path in it, as "in api", or as a tag. */
function locationsIn(clauses: string[], repos: Repos): string[] {
  return Object.keys(repos).filter((repo) => {
    const name = `(?:${
      [repo, repos[repo]].filter((each) => each !== ".").map((each) => RegExp.escape(fold(each)))
        .join("|")
    })`;
    const location = new RegExp([
      `(?<![\\w/.@-])(?:\\./)?${name}/`,
      `\\b(?:in|inside|cd) (?:both )?(?:the )?(?:\\S+(?:,| and) ){0,3}[\`*]*${name}[\`*]*(?:$|[.,:;)]| (?:repo|and|&&|to|with|[—–-]))`,
      `(?<![\\w/.-])${name}[\`*]* repo`,
      `[([]\`?${name}\`?[)\\]]`,
      `^[\\W\\d]{0,12}${name}[\`*]*(?::| [—–-] |$)`,
    ].join("|"));
    return clauses.some((clause) => location.test(clause));
  });
}

/** The repos that some lines give in a `Repo:` field, or else as the location of the work. */
export function reposIn(lines: Line[], repos: Repos): string[] {
  const stated = lines.flatMap(({ text, code }) =>
    !code && FIELD.exec(text.slice(0, 400))?.[1] || []
  );
  const { known } = readRepos(stated.join(","), repos);
  if (known.length) return known;
  const clauses = clausesOf(lines);
  // To run a command in a repo is not to change it, so a `cd` counts only where nothing else does.
  const changed = locationsIn(clauses.map((clause) => clause.replace(/\bcd \S+/g, "")), repos);
  return changed.length ? changed : locationsIn(clauses, repos);
}

/** The repos of a step: by its text, else by a heading above it, else by a title such as "Update the worker". */
export function reposOfStep(
  { title, lines: [first, ...rest], under }: OutlineStep,
  repos: Repos,
): string[] {
  const asLine = (text: string): Line => ({ ...first, text: labelOf(text)?.rest ?? text });
  const named = (text: string): string[] =>
    Object.keys(repos).filter((repo) =>
      clausesOf([asLine(text)]).some((clause) =>
        mentions(clause.replace(/\S*\/\S*|\b(?:for|from|by|to|calls?|with) .*/g, ""), fold(repo))
      )
    );
  return [reposIn([first, asLine(first.text), ...rest], repos), ...under.map(named), named(title)]
    .find(({ length }) => length) ?? [];
}
