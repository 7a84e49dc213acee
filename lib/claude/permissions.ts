// What the person's permission rules say about a shell command that the client itself never sees.
// In doubt a rule that forbids applies, and one that allows does not.
import type { Environment } from "../base/environment.ts";
import { asObject, asText, type JsonObject } from "../base/json.ts";
import { lastName } from "../base/paths.ts";
import { loadedSettings, managedFiles, parseSettings } from "./settings.ts";
import { allCommands, parseShell, programStarts, shellQuote } from "./shell.ts";

type PermissionRules = Record<"allow" | "ask" | "deny", string[]>;

/** The rules in the settings files. Those given as flags to the client cannot be read. */
export function permissionRules(root: string, env: Environment): PermissionRules {
  const managed = parseSettings(managedFiles());
  const all = [...managed, ...loadedSettings(env.get("CLAUDE_PROJECT_DIR") ?? root, env)];
  const listed = (files: JsonObject[], kind: keyof PermissionRules): string[] =>
    files.flatMap(({ permissions }) => asObject(permissions)[kind] ?? []).map(asText);
  const locked = managed.some((settings) => settings.allowManagedPermissionRulesOnly === true);
  return {
    allow: listed(locked ? managed : all, "allow"),
    ask: listed(all, "ask"),
    deny: listed(all, "deny"),
  };
}

/** What a rule holds in its parentheses, if it is about Bash. */
function patternOf(rule: string): string | undefined {
  return rule === "Bash" ? "*" : /^Bash\((.*)\)$/s.exec(rule)?.[1].replace(/\\([()])/g, "$1");
}

function matches(rule: string, text: string): boolean {
  const pattern = patternOf(rule)?.replace(/:\*$/, " *");
  if (pattern === undefined) return false;
  const [first, ...pieces] = pattern.split("*");
  const last = pieces.pop();
  if (last === undefined) return text === first;
  // `npm test *` also covers the bare command.
  if (!pieces.length && !last && `${text} ` === first) return true;
  if (!text.startsWith(first)) return false;
  let at = first.length;
  for (const piece of pieces) {
    const found = text.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return text.slice(at).endsWith(last);
}

/** The first of the `ask` or `deny` rules that any part of the command falls under. */
export function ruleAgainst(rules: string[], command: string): string | undefined {
  const commands = allCommands(command);
  const spellings = commands.flatMap(({ words }) => [words, ...programStarts(words)])
    .flatMap(([path = "", ...args]) => [[path, ...args], [lastName(path), ...args]])
    .map((words) => words.join(" "));
  const texts = [...new Set([command, ...commands.map(({ script }) => script), ...spellings])];
  return rules.find((rule) => texts.some((text) => matches(rule, text)));
}

/** Whether the `allow` rules cover every part of the command. */
export function isAllowed(rules: string[], command: string): boolean {
  if (rules.map(patternOf).some((pattern) => pattern === "*" || pattern === command)) return true;
  // An expansion, a redirection or a group can do what the words do not show.
  const unquoted = command.replace(
    /\\.|'[^']*'|"[^"$`\\]*"|&&| 2>&1(?= |$)/gs,
    (found) => found.startsWith("\\") ? found : " ",
  );
  if (/[$`\\<>(){}&#"'\p{Cc}]/u.test(unquoted)) return false;
  const parts = parseShell(command).map(({ words }) => words);
  const isStepDown = ([program, dir, ...more]: string[]): boolean =>
    program === "cd" && !more.length && /^(?!.*\.\.)[\w.][\w./-]*$/.test(dir ?? "");
  return parts.length > 0 &&
    parts.every((words) =>
      isStepDown(words) || rules.some((rule) => matches(rule, words.map(shellQuote).join(" ")))
    );
}
