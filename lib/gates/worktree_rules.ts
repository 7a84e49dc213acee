// SessionStart. In a worktree the client loads the main checkout's hooks, but only the rules that
// are committed. The gates would then hold an orchestrator that had never been told the loop.
import { unlessFailed } from "../base/errors.ts";
import { readText, statOf } from "../base/read.ts";
import type { Reply } from "../claude/reply.ts";
import { findWorkTree } from "../git/work_tree.ts";
import { originalOf, RULES_FILE, type Workspace } from "../workspace/workspace.ts";

export function worktreeRules(open: () => Workspace): Reply {
  // The session's other start hook reports a workspace that cannot be opened.
  const { root, env } = unlessFailed(open) ?? {};
  const top = env && findWorkTree(env.get("CLAUDE_PROJECT_DIR") ?? env.cwd)?.root;
  if (!top || top === root || originalOf(top) !== root || statOf(`${top}/${RULES_FILE}`)) return {};
  return { context: readText(`${root}/${RULES_FILE}`) };
}
