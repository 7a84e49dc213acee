// Reads a shell command well enough to see which programs it runs and where it redirects.
// Nothing is expanded or executed.

export interface SimpleCommand {
  words: string[];
  /** The targets of `>` and `>>`, and those of `>` alone. */
  writes: string[];
  replaces: string[];
  /** The text of its here-documents and here-strings. */
  input: string[];
  /** The operator after it: `&&`, `||`, `|`, `&`, `;` (a new line too), or empty at the end. */
  then: string;
}

/** The words that may come before a command's program. */
const KEYWORD = /^(\w+=.*|if|then|else|elif|do|while|until|!|\{)$/s;
/** The programs that run the command in their arguments. */
const WRAPPER =
  /(^|\/)(env|sudo|doas|command|exec|time|timeout|nice|nohup|setsid|stdbuf|xargs|npx|script)$/;
export const SHELL = /(^|\/)(sh|bash|zsh|dash|ksh|eval)$/;
/** How many shells within shells are looked into. */
const MAX_NESTING = 3;
/** How many of a wrapper's words may be the program that it runs. */
const MAX_STARTS = 40;

const MAX_DEPTH = 16;
const DESCRIPTOR = /\d(?=[<>])/y;
const REDIRECT = /&>>?|<<<|<<-?|[<>]&|>>|>\||<>|[<>]/y;
const OPERATOR = /&&|\|\||\|&?|;;?|&|\n/y;
const PLAIN = /[^\s'"\\`$&|;<>()]+/y;

class Scanner {
  readonly commands: SimpleCommand[] = [];
  private at = 0;
  private pending: { end: string; into: string[] }[] = [];

  constructor(private readonly text: string) {}

  private take(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    const found = pattern.exec(this.text)?.[0];
    this.at += found?.length ?? 0;
    return found;
  }

  private until(end: string): string {
    const found = this.text.indexOf(end, this.at);
    const text = this.text.slice(this.at, found < 0 ? undefined : found);
    this.at += text.length + 1;
    return text;
  }

  private hereDocuments(): void {
    for (const { end, into } of this.pending.splice(0)) {
      const lines: string[] = [];
      while (this.at < this.text.length) {
        const line = this.until("\n");
        if (line.trim() === end) break;
        lines.push(line);
      }
      into.push(lines.join("\n"));
    }
  }

  /** One escape, substitution or other character, as it reads inside a word. */
  private piece(depth: number, quoted: boolean): string {
    const character = this.text[this.at++];
    if (character === "\\") {
      const next = this.text[this.at++] ?? "";
      if (next === "\n") return "";
      return quoted && !'$`"\\'.includes(next) ? character + next : next;
    }
    const opens = character === "$" && this.text[this.at] === "(";
    if (depth >= MAX_DEPTH || !(opens || character === "`")) return character;
    if (opens) this.at++;
    this.list(depth + 1, opens ? ")" : "`");
    return "$()";
  }

  private word(depth: number, closer: string): string {
    let word = "";
    for (let next; (next = this.text[this.at]) && !/[\s&|;<>()]/.test(next) && next !== closer;) {
      if (next === "'") {
        this.at++;
        word += this.until("'");
      } else if (next === '"') {
        this.at++;
        while (this.at < this.text.length && this.text[this.at] !== '"') {
          word += this.piece(depth, true);
        }
        this.at++;
      } else word += this.take(PLAIN) ?? this.piece(depth, false);
    }
    return word;
  }

  list(depth: number, closer: string): void {
    const fresh = (): SimpleCommand => ({
      words: [],
      writes: [],
      replaces: [],
      input: [],
      then: "",
    });
    let command = fresh();
    let last: SimpleCommand | undefined;
    let groups = 0;
    const finish = (then: string): void => {
      if (command.words.length || command.writes.length) this.commands.push(last = command);
      if (last && !last.then) last.then = then;
      command = fresh();
    };
    while (this.take(/[^\S\n]*(?:\\\n[^\S\n]*)*/y), this.at < this.text.length) {
      const next = this.text[this.at];
      if (next === closer && (closer === "`" || groups === 0)) {
        this.at++;
        break;
      }
      this.take(DESCRIPTOR);
      const redirect = this.take(REDIRECT);
      const operator = redirect ? undefined : this.take(OPERATOR);
      if (redirect) {
        this.take(/[^\S\n]*/y);
        const target = this.word(depth, closer);
        if (redirect === "<<<") command.input.push(target);
        else if (redirect.startsWith("<<")) this.pending.push({ end: target, into: command.input });
        else if (redirect.includes(">") && !/^(\d+|-|)$/.test(target)) {
          command.writes.push(target);
          if (!redirect.endsWith(">>")) command.replaces.push(target);
        }
      } else if (operator) {
        finish({ "\n": ";", ";;": ";", "|&": "|" }[operator] ?? operator);
        if (operator === "\n") this.hereDocuments();
      } else if (next === "(" || next === ")") {
        groups = Math.max(0, groups + (next === "(" ? 1 : -1));
        this.at++;
        finish("");
      } else if (next === "#") this.take(/[^\n]*/y);
      else command.words.push(this.word(depth, closer));
    }
    finish("");
  }
}

/** The simple commands in a command line, in the order that they finish. */
export function parseShell(text: string): SimpleCommand[] {
  const scanner = new Scanner(text);
  scanner.list(0, "");
  return scanner.commands;
}

/** A simple command's words from each point at which its program may start. */
export function programStarts(words: string[]): string[][] {
  const start = words.findIndex((word) => !KEYWORD.test(word));
  if (start < 0) return [];
  const own = words.slice(start);
  if (!WRAPPER.test(own[0])) return [own];
  // The value in `SHELL=/bin/bash` is no program.
  return own.slice(0, MAX_STARTS).flatMap((word, at) => /^\w+=/.test(word) ? [] : [own.slice(at)]);
}

/** The commands of a line, and those in any text that they hand to a shell, each with its text. */
export function allCommands(script: string, depth = 0): (SimpleCommand & { script: string })[] {
  return parseShell(script).flatMap((command, index, commands) => {
    const shell = programStarts(command.words).find(([program]) => SHELL.test(program));
    if (!shell || depth >= MAX_NESTING) return [{ ...command, script }];
    const given = shell.slice(1).filter((word) => !/^-\w+$/.test(word)).join(" ");
    const before = commands[index - 1];
    const piped = before?.then === "|" ? [before.words.slice(1).join(" "), ...before.input] : [];
    const inner = [given, ...command.input, ...piped];
    return [{ ...command, script }, ...inner.flatMap((text) => allCommands(text, depth + 1))];
  });
}

/** A word that the shell reads back as exactly `text`. */
export function shellQuote(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
