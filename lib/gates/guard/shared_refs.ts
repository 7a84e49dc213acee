// A plan's worktrees share their branches and their stash with the person's checkout, so the plan's
// agents leave those alone.
import { Refusal } from "../../base/errors.ts";
import { isFolder } from "../../base/read.ts";
import type { HookCall } from "../../claude/hook.ts";
import { commitAt } from "../../git/log.ts";
import type { GitOptions } from "../../git/run.ts";
import { callersRun } from "../shared/session.ts";
import type { GitCommand } from "./line.ts";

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

export async function refuseSharedRefs(call: HookCall, git: GitCommand): Promise<void> {
  if (!(await callersRun(call))?.folders) return;
  const options = { cwd: git.folder, env: call.workspace.env };
  if (!await changesSharedRefs([git.name, ...git.args], options)) return;
  throw new Refusal(
    `Cannot run \`git ${git.name}\` here: this worktree shares its branches and its stash, tags and config with the user's checkout. ` +
      "Stay on this branch. To see a file as it was, run `git show HEAD:FILE`, and add `> FILE` to undo your edit.",
  );
}
