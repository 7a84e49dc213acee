// An agent's own `git push`, `gh pr create` and `gh pr merge`.
import { Refusal } from "../../base/errors.ts";
import { realTarget } from "../../base/paths.ts";
import { oneLine, someOf } from "../../base/text.ts";
import type { HookCall } from "../../claude/hook.ts";
import { examinePush, findPlanHolding, type Push } from "../../evidence/coverage/pushes.ts";
import { explainPrivateContent, hasUncommittedNotes } from "../../evidence/secrets/commits.ts";
import { findWorkTree, type WorkTree } from "../../git/work_tree.ts";
import { commandFor, nextAdvice } from "../../plans/state/advice.ts";
import { stateOf } from "../../plans/state/state.ts";
import { isGatedCaller } from "../../workflow/runs/roles.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { callersRun } from "../shared/session.ts";
import { type GitCommand, hasArgument, type LineCommand } from "./line.ts";
import { findForeignTarget, type PushTargets } from "./push_targets.ts";

/** A push in a shell line. Only `git push` has targets. */
type LinePush = Push & { targets?: PushTargets };

/** Git commands that make a commit of the work tree, and those that bring in the commits that they name. */
const COMMITS = /^(commit|am|revert)$/;
const BRINGS_IN = /^(switch|checkout|pull|merge|rebase|cherry-pick|reset|branch|tag)$/;
const DELETE = /^(-[dD]|--delete)$/;

function listOperands(words: string[], takesValue: RegExp): string[] {
  return words.filter((word, at) => !word.startsWith("-") && !takesValue.test(words[at - 1] ?? ""));
}

/** What a `gh` command would publish, if it opens or merges a pull request. */
function readPullRequest({ args }: LineCommand): LinePush | undefined {
  const [group, verb, named] = listOperands(args, /^(-R|--repo)$/);
  if (group !== "pr" || !["create", "new", "merge"].includes(verb)) return;
  const head = /(?:^| )(?:-H|--head)[ =](\S+)/.exec(args.join(" "))?.[1];
  return { revisions: [head ?? (verb === "merge" && named || "HEAD")], prefixes: [] };
}

function readGitPush(git: GitCommand): LinePush | undefined {
  if (git.args.includes("-n")) return;
  const [remote, ...given] = listOperands(
    git.args,
    /^(-o|--push-option|--repo|--receive-pack|--exec)$/,
  );
  const sources = given.map((refspec) => refspec.replace(/^\+|:.*/gs, ""));
  const isEvery = hasArgument(git, /^(--(all|branches|mirror)|\+?:)$/) ||
    sources.some((source) => source.includes("*"));
  const prefixes = [
    // A variable may stand for any branch.
    ...isEvery || sources.some((source) => source.includes("$")) ? ["refs/heads"] : [],
    ...hasArgument(git, /^--(tags|mirror)$/) ? ["refs/tags"] : [],
  ];
  const isBare = !sources.length && !prefixes.length;
  const revisions = isBare ? ["HEAD"] : sources.filter(Boolean);
  const deletes = hasArgument(git, DELETE);
  const refspecs = given.map((refspec) => deletes ? `:${refspec}` : refspec);
  if (isEvery) refspecs.push("*");
  const targets = isBare || refspecs.length ? { remote, refspecs } : undefined;
  return { revisions: deletes ? [] : revisions, prefixes, isBare, targets };
}

/** The push with what the line's earlier commands may add to it. The guard runs before any of them. */
function withEarlierCommands(push: LinePush, earlier: LineCommand[], workTree: WorkTree): LinePush {
  const commands = earlier.flatMap(({ git }) => git ?? []).filter(({ folder }) =>
    folder.includes("$") || findWorkTree(realTarget(folder))?.commonDir === workTree.commonDir
  );
  const find = (pattern: RegExp): GitCommand[] => commands.filter(({ name }) => pattern.test(name));
  const named = find(BRINGS_IN).filter((git) => !hasArgument(git, DELETE))
    .flatMap(({ args }) => listOperands(args.map((word) => word === "-" ? "@{-1}" : word), /^-m$/));
  const addsAll = (git: GitCommand): boolean =>
    hasArgument(git, /^(-A|--all)$/) ||
    (git.args.join(" ") === "." && realTarget(git.folder) === workTree.root);
  const takesAll = find(/^add$/).some(addsAll) ||
    find(/^commit$/).some((git) => hasArgument(git, /^(-[a-ln-z]*a[a-z]*|--all)$/));
  const extent = takesAll ? "all" : "some";
  const commits = find(COMMITS).length ? extent : undefined;
  const forced = find(/^add$/).filter((git) => hasArgument(git, /^(-\w*f\w*|--force)$/))
    .flatMap(({ args }) => listOperands(args, /^--chmod$/));
  const lastSwitch = find(/^(switch|checkout)$/).findLast(({ args }) => !args.includes("--"));
  const [switchedTo] = listOperands(lastSwitch?.args ?? [], /^--conflict$/);
  const movesFirst = commits !== undefined || named.length > 0;
  const targets = push.targets && { ...push.targets, switchedTo, movesFirst };
  return { ...push, revisions: [...push.revisions, ...named], commits, forced, targets };
}

/** Says why the push breaks a rule of the plan that holds the work tree, if it does. */
async function explainRefusal(
  workspace: Workspace,
  workTree: WorkTree,
  push: LinePush,
): Promise<string | undefined> {
  const plan = await findPlanHolding(workspace, workTree);
  if (!plan) return;
  const ship = `\`${commandFor(plan, "plan:ship")}\``;
  const { unapproved, outgoing } = await examinePush(workspace, plan, workTree, push);
  if (unapproved.length) {
    const state = stateOf(plan);
    const next = state.met
      ? `Dispatch the reviewer on "${plan.master.path}" for a final review. If the files are approved as they are now, commit them, and push in a call of its own.`
      : nextAdvice(state);
    const files = oneLine(someOf(unapproved, 8));
    return `no approval of ${plan.id} covers ${files}. ${next} ${ship} pushes what is approved.`;
  }
  for (const each of outgoing) {
    const leak = await explainPrivateContent(workspace, plan, each);
    if (leak) return leak;
  }
  if (push.commits && await hasUncommittedNotes(workspace, workTree)) {
    return "the commit could take the vault's notes with it. Commit without them, and push in a call of its own.";
  }
  const foreign = push.targets && await findForeignTarget(workspace, plan, workTree, push.targets);
  if (!foreign) return;
  return `it would move ${foreign}, which ${plan.id} did not make. Push to a new branch, or run ` +
    `${ship}, which also adds to an open pull request of the user's.`;
}

/** `earlier` are the commands that come before it in its line. */
export async function refusePush(
  call: HookCall,
  command: LineCommand,
  earlier: LineCommand[],
): Promise<void> {
  const { git } = command;
  const push = git ? readGitPush(git) : readPullRequest(command);
  if (!push || hasArgument(command, /^--(help|dry-run)$/)) return;
  const doing = git ? "push" : "open or merge a pull request";
  // The same line may be about to write the code that it pushes.
  if (isGatedCaller(call.payload) || await callersRun(call)) {
    throw new Refusal(
      `Cannot ${doing}: the work is shipped once it is reviewed. Leave it uncommitted or committed, and report back.`,
    );
  }
  const { folder } = git ?? command;
  // A folder in a variable, or a repo named by its address, may be any of them.
  const isVague = folder.includes("$") ||
    hasArgument(command, /^(-R|--repo|--git-dir|https?:.*\/pull\/)/);
  const here = !isVague && findWorkTree(realTarget(folder));
  const all = call.workspace.repos.flatMap(({ path }) => findWorkTree(path) ?? []);
  for (const workTree of here ? [here] : all) {
    const whole = withEarlierCommands(push, earlier, workTree);
    const cause = await explainRefusal(call.workspace, workTree, whole);
    if (!cause) continue;
    throw new Refusal(`Cannot ${doing}: ${cause} The user can also push from their own terminal.`);
  }
}
