// What the person's permissions kept from an agent, and the rules that would allow it.
import { asText, type JsonObject } from "../base/json.ts";
import { parentOf } from "../base/paths.ts";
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
  const length = /^[a-z][\w:-]*$/.test(words[1] ?? "") ? words[1] === "run" ? 3 : 2 : words.length;
  return `Bash(${words.slice(0, length).map(shellQuote).join(" ")} *)`;
}

export function deniedCall({ root, env, config }: Workspace, { tool, input }: Denial): DeniedCall {
  const command = asText(input.command);
  const path = asText(input.file_path ?? input.notebook_path);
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
