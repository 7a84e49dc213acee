// SessionStart: the orchestrator's rules. The client would send a rules file to every subagent too,
// so the settings exclude it. What this hook gives reaches only the main thread, and stays in its
// transcript for a resume or a fork.
import { unlessFailed } from "../base/errors.ts";
import { readText } from "../base/read.ts";
import { clip } from "../base/text.ts";
import type { HookCall } from "../claude/hook.ts";
import type { Reply } from "../claude/reply.ts";
import { RULES_FILE } from "../workspace/workspace.ts";

/** The client replaces a longer context with a short preview. */
const CONTEXT_LIMIT = 10_000;

export function giveRules(call: HookCall): Reply {
  // The session's other start hook reports a workspace that cannot be opened.
  const root = unlessFailed(() => call.workspace.root);
  if (!root) return {};
  const path = `${root}/${RULES_FILE}`;
  const rules = readText(path) ?? "";
  if (rules.length <= CONTEXT_LIMIT) return { context: rules };
  const notice = `\n\nThese rules are cut short. Read the rest in "${path}" before anything else.`;
  return { context: clip(rules, CONTEXT_LIMIT - notice.length) + notice };
}
