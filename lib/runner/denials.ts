// What the person's permissions kept from an agent, and the rules that would allow it.
import { asText, type JsonObject } from "../base/json.ts";
import { isWithin, parentOf } from "../base/paths.ts";
import { findSecrets } from "../base/secrets.ts";
import { clip, oneLine } from "../base/text.ts";
import { isAllowed, permissionRules } from "../claude/permissions.ts";
import { parseShell, shellQuote } from "../claude/shell.ts";
import type { Workspace } from "../workspace/workspace.ts";

/** A tool call that the person's permissions did not allow. */
export interface Denial {
  tool: string;
  input: JsonObject;
}

export interface DeniedCall {
  /** The command, or the tool and its file. */
  call: string;
  rules: string[];
  /** What else is needed besides the rules. */
  note?: string;
}

/** A rule for a program, with its subcommand if it has one: `Bash(npm test *)`. */
function bashRule(words: string[]): string {
  // In a monorepo, the subcommand may come after the name of a package.
  const verb = /^(yarn workspace|pnpm (--filter|-F|-C)) /.test(words.join(" ")) ? 3 : 1;
  // After "run" and its flags comes the name of what is run.
  const last = words[verb] === "run"
    ? words.findIndex((word, at) => at > verb && word[0] !== "-")
    : verb;
  const length = /^[a-z][\w:-]*$/.test(words[last] ?? "") ? last + 1 : words.length;
  return `Bash(${words.slice(0, length).map(shellQuote).join(" ")} *)`;
}

export function deniedCall(
  { root, worktrees, env, config }: Workspace,
  { tool, input }: Denial,
): DeniedCall {
  const command = asText(input.command);
  const path = asText(input.file_path ?? input.notebook_path);
  // Agents may edit in the worktrees, apart from the files that the client itself protects.
  if (tool !== "Read" && isWithin(worktrees, path)) {
    const note = "no rule allows this, so edit the file yourself or carry on in a session";
    return { call: `${tool} ${path}`, rules: [], note };
  }
  if (!command) {
    const rule = path ? `${tool === "Read" ? "Read" : "Edit"}(/${parentOf(path)}/**)` : tool;
    return { call: `${tool} ${path}`.trim(), rules: [rule] };
  }
  const allow = [...permissionRules(root!, env).allow, ...config.run.allow];
  const parts = parseShell(command).map(({ words }) => words)
    .filter((words) =>
      words.length && words[0] !== "cd" && !isAllowed(allow, words.map(shellQuote).join(" "))
    );
  // The client asks about git after a `cd` in one line, whatever the rules say.
  const isGitAfterCd = /\bcd\b[^]*\bgit\b/.test(command);
  const rules = parts.length || isGitAfterCd ? parts.map(bashRule) : [`Bash(${command})`];
  const shown = (text: string): string => clip(oneLine(findSecrets(text).text), 200);
  return {
    call: shown(command),
    rules: [...new Set(rules.map(shown))],
    ...isGitAfterCd && { note: "with cd and git as separate calls" },
  };
}
