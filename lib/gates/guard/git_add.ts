// A file that the person left untracked ships only if they add it, so an agent's `git add` may not.
import { Refusal, unlessFailed } from "../../base/errors.ts";
import { below, realTarget } from "../../base/paths.ts";
import { isFolder } from "../../base/read.ts";
import { oneLine, someOf } from "../../base/text.ts";
import type { HookCall } from "../../claude/hook.ts";
import { checkoutsIn, INSTALLED_FILES } from "../../evidence/checkouts/checkouts.ts";
import { changeEarlierRecord, readEarlierFiles } from "../../evidence/safety/earlier_files.ts";
import { findPersonsEdits } from "../../evidence/safety/persons_work.ts";
import { gitPaths } from "../../git/run.ts";
import { findWorkTree } from "../../git/work_tree.ts";
import { planRepos } from "../../plans/state/plan.ts";
import { attachedPlans, readAttachment } from "../../plans/store/attachment.ts";
import { loadPlan } from "../../plans/store/load.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type GitCommand, hasArgument } from "./line.ts";

/** The untracked files that the `git add` takes, from the work tree's top. */
async function listAddedFiles({ env }: Workspace, git: GitCommand): Promise<string[]> {
  // The value of a variable is not known here.
  const paths = git.args.filter((word) => !word.startsWith("-") && !word.includes("$"));
  if (hasArgument(git, /^(-[a-z]*[un][a-z]*|--update|--dry-run)$/)) return [];
  if (!paths.length && !hasArgument(git, /^(-\w*A\w*|--all)$/)) return [];
  const list = ["ls-files", "-zo", "--full-name", "--exclude-standard", "--"];
  const options = { cwd: realTarget(git.folder), env };
  return await gitPaths([...list, ...paths.length ? paths : [":/"]], options);
}

/**
 * Refuses to add the person's files while the session has a plan. With none, it only notes which
 * ones an agent added, for `plan:quick`.
 */
export async function guardGitAdd(call: HookCall, git: GitCommand): Promise<void> {
  const root = isFolder(git.folder) && findWorkTree(realTarget(git.folder))?.root;
  // A broken config must not stop an ordinary command.
  const added = root && await unlessFailed(() => listAddedFiles(call.workspace, git));
  if (!added || !added.length) return;
  const { workspace, payload: { session } } = call;
  for (const id of attachedPlans(workspace, readAttachment(workspace, session))) {
    const plan = await loadPlan(workspace, id);
    for (const checkout of checkoutsIn(workspace, plan, planRepos(plan))) {
      if (checkout.workTree.root !== root) continue;
      const theirs = [
        ...(await findPersonsEdits(workspace, plan, checkout, added)).keys(),
        // No review is shown these, and the config may hold private commands.
        ...added.filter((path) =>
          INSTALLED_FILES.includes(below(workspace.root!, `${root}/${path}`)!)
        ),
      ];
      if (!theirs.length) continue;
      throw new Refusal(
        `Cannot add ${oneLine(someOf(theirs, 8))}: the user left that untracked before the plan, ` +
          "so only they may add it. Leave it where it is, and add your own files by name.",
      );
    }
  }
  const earlier = new Set(readEarlierFiles(workspace, root)?.untracked);
  const taken = added.filter((path) => earlier.has(path));
  if (!taken.length) return;
  await changeEarlierRecord(workspace, session, ({ [root]: files }) => {
    if (files) files.addedByAgent = [...new Set([...files.addedByAgent, ...taken])];
  });
}
