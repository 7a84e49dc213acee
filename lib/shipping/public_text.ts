// Makes an agent's text fit to publish: it closes no issue, mentions nobody and gives the host no command.
import { findSecrets } from "../base/secrets.ts";
import { oneLine, splitLines } from "../base/text.ts";
import { markCode } from "../markdown/lines.ts";

/** The words after which GitHub or GitLab closes an issue. */
const KEYWORD =
  /\b(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?)/;
const GAP = /[*_:]{0,5}\s{0,40}(?:issues?\s{1,40})?[*_]{0,2}/;
const ISSUE =
  /\[?(?:[\w./-]{0,200}#\d+|GH-\d+|https?:\/\/\S{1,300}\/(?:issues|pull|work_items)\/\d+)/;
const CLOSING = new RegExp(`(${KEYWORD.source}${GAP.source})(${ISSUE.source})`, "gi");
const MENTION = /(?<![A-Za-z\d])@([\w-]+(?:\/[\w-]+)*)/g;

/** Turns `fixes #12` into `fixes (see #12)`, which links to the issue and leaves it open. */
function withoutClosing(text: string): string {
  return text.replace(
    CLOSING,
    (_, words, issue) => issue.startsWith("[") ? `${words}see ${issue}` : `${words}(see ${issue})`,
  );
}

/** For a commit message or a title. Neither is Markdown, so a mention loses its sign. */
export function publicMessage(text: string): string {
  // The scope of a conventional commit may be a package's name.
  const [scope = ""] = /^\w+\(@[\w-]+\/[\w.-]+\)/.exec(text) ?? [];
  return scope + withoutClosing(findSecrets(text.slice(scope.length)).text).replace(MENTION, "$1");
}

/** Puts a backslash before the `marks` in a line, and backticks around its mentions. Code is left as it is. */
function escapeLine(line: string, marks: RegExp): string {
  const pieces = line.split(/((?<!`)`[^`]+`(?!`))/).map((piece, at) =>
    at % 2 ? piece : piece.replace(marks, "\\$&").replace(MENTION, "`$&`")
  );
  // GitLab runs a line such as `/merge` as a command.
  return pieces.join("").replace(/^(\s*)(?=\/[a-z])/i, "$1\\");
}

/** Text as one line of Markdown, in which it cannot open a tag, a comment or a link. */
export function publicLine(text: string): string {
  return escapeLine(withoutClosing(oneLine(text)), /[\\<[`]|&(?=#|commat)/g);
}

/** Markdown that keeps its structure. It can hide nothing, show no image, and tick no box. */
export function publicMarkdown(text: string): string {
  const { lines, openFence } = markCode(splitLines(withoutClosing(text)));
  const escaped = lines.map(({ text, code }) =>
    code ? text : escapeLine(text, /[\\<`]|&(?=#|commat)|(?<=!)\[/g)
      .replace(/^([\s>]*(?:(?:[-*+]|\d+[.)])\s+)+)\[x\]/i, "$1[ ]")
  );
  return [...escaped, ...openFence ? [openFence] : []].join("\n");
}
