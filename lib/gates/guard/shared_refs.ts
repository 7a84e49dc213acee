// A plan's worktrees share their branches and their stash with the person's checkout, so the plan's
// agents leave those alone.
import { Refusal } from "../../base/errors.ts";
import { isFolder } from "../../base/read.ts";
import type { Payload } from "../../claude/payload.ts";
import type { LineCommand } from "../../claude/shell.ts";
import { gitCall } from "../../git/call.ts";
import { commitAt } from "../../git/log.ts";
import type { GitOptions } from "../../git/run.ts";
import { readSession, runOf } from "../../workflow/session.ts";
import type { Workspace } from "../../workspace/workspace.ts";

export async function changesSharedRefs(
  [name, ...args]: string[],
  options: GitOptions,
): Promise<boolean> {
  const has = (pattern: RegExp): boolean => args.some((word) => pattern.test(word));
  const operands = args.filter((word) => word === "--" || !/^-./.test(word));
  switch (name) {
    case "stash":
    case "worktree":
      return !["list", "show"].includes(args[0]);
    case "switch":
    case "update-ref":
      return true;
    case "fetch":
      return has(/^[^-][^/]*:(?!\/)/);
    case "rebase":
    case "config":
      return operands.length > 1 && !["get", "list"].includes(args[0]);
    case "tag":
      return operands.length > 0 && !has(/^(-l|--list|--contains|--points-at)/);
    case "branch":
      return has(/^(-[a-z]*[dDmMCf]|--(delete|move|force))$/);
    case "checkout": {
      if (has(/^(-[bB]|--orphan)$/)) return true;
      return operands.length === 1 && isFolder(options.cwd) &&
        await commitAt(`refs/heads/${operands[0]}`, options) !== undefined;
    }
    default:
      return false;
  }
}

export async function refuseSharedRefs(
  { words, folder }: LineCommand,
  payload: Payload,
  workspace: Workspace,
): Promise<void> {
  const { env } = workspace;
  const call = gitCall(words.slice(1), folder, env.home);
  if (!await changesSharedRefs(call.args, { cwd: call.folder, env })) return;
  if (!runOf(readSession(workspace, payload.session), payload.agent?.id)?.folders) return;
  throw new Refusal(
    `Cannot run \`git ${
      call.args[0]
    }\` here: this worktree shares its branches and its stash, tags and config with the user's checkout. ` +
      "Stay on this branch. To see a file as it was, run `git show HEAD:FILE`, and add `> FILE` to undo your edit.",
  );
}
