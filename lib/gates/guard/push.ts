// An agent's own `git push`, `gh pr create` and `gh pr merge`.
import { Refusal } from "../../base/errors.ts";
import { realTarget } from "../../base/paths.ts";
import { oneLine, someOf } from "../../base/text.ts";
import type { Payload } from "../../claude/payload.ts";
import type { LineCommand } from "../../claude/shell.ts";
import type { Push } from "../../evidence/coverage/pushes.ts";
import { gitCall } from "../../git/call.ts";
import { findWorkTree, type WorkTree } from "../../git/work_tree.ts";
import { commandFor, nextAdvice } from "../../plans/state/advice.ts";
import type { Plan } from "../../plans/state/plan.ts";
import { stateOf } from "../../plans/state/state.ts";
import { isGatedCaller } from "../../workflow/runs/roles.ts";
import { readSession, runOf } from "../../workflow/session.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { PushTargets } from "./push_targets.ts";

/** A push in a shell line. Only `git push` has targets. */
type LinePush = Push & { folder: string; targets?: PushTargets };

/** Git commands that make a commit of the work tree, and those that bring in the commits that they name. */
const COMMITS = /^(commit|am|revert)$/;
const BRINGS_IN = /^(switch|checkout|pull|merge|rebase|cherry-pick|reset|branch|tag)$/;
const PUSH_VALUES = /^(-o|--push-option|--repo|--receive-pack|--exec)$/;

function listOperands(words: string[], takesValue: RegExp): string[] {
  return words.filter((word, at) => !word.startsWith("-") && !takesValue.test(words[at - 1] ?? ""));
}

/** What a command would publish, and from which folder, if it is `git push`, `gh pr create` or `gh pr merge`. */
function readPush(
  { words: [program, ...words], folder }: LineCommand,
  home?: string,
): LinePush | undefined {
  if (words.includes("--help") || words.includes("--dry-run")) return;
  if (program === "gh") {
    const [group, verb, named] = listOperands(words, /^(-R|--repo)$/);
    if (group !== "pr" || !["create", "new", "merge"].includes(verb)) return;
    const head = /(?:^| )(?:-H|--head)[ =](\S+)/.exec(words.join(" "))?.[1];
    return { folder, revisions: [head ?? (verb === "merge" && named || "HEAD")], prefixes: [] };
  }
  const { args: [name, ...args], ...call } = gitCall(words, folder, home);
  const has = (pattern: RegExp): boolean => args.some((word) => pattern.test(word));
  if (name !== "push" || has(/^-n$/)) return;
  const [remote, ...given] = listOperands(args, PUSH_VALUES);
  const sources = given.map((refspec) => refspec.replace(/^\+|:.*/gs, ""));
  // A variable or a pattern may stand for any branch.
  const isAny = has(/^(--(all|branches|mirror)|\+?:)$/) ||
    sources.some((source) => /[$*]/.test(source));
  const prefixes = [
    ...isAny ? ["refs/heads"] : [],
    ...has(/^--(tags|mirror)$/) ? ["refs/tags"] : [],
  ];
  const isBare = !sources.length && !prefixes.length;
  const revisions = isBare ? ["HEAD"] : sources.filter(Boolean);
  const deletes = has(/^(-d|--delete)$/);
  const refspecs = given.map((refspec) => deletes ? `:${refspec}` : refspec);
  const isEvery = has(/^(--(all|branches|mirror)|\+?:)$/) ||
    sources.some((each) => each.includes("*"));
  if (isEvery) refspecs.push("*");
  return {
    folder: call.folder,
    targets: isBare || refspecs.length ? { remote, refspecs } : undefined,
    revisions: deletes ? [] : revisions,
    prefixes,
    isBare,
  };
}

/** The push with what the line's earlier commands may add to it. The guard runs before any of them. */
function withEarlierCommands(
  push: LinePush,
  earlier: LineCommand[],
  workTree: WorkTree,
  home?: string,
): LinePush {
  const calls = earlier.filter(({ words }) => words[0] === "git")
    .map(({ words, folder }) => gitCall(words.slice(1), folder, home))
    .filter(({ folder }) =>
      folder.includes("$") || findWorkTree(realTarget(folder))?.commonDir === workTree.commonDir
    );
  const findArguments = (name: RegExp, flag = /^/): string[][] =>
    calls.map(({ args }) => args).filter((args) =>
      name.test(args[0]) && args.some((word) => flag.test(word))
    ).map((args) => args.slice(1));
  const named = findArguments(BRINGS_IN).filter((args) =>
    !args.some((word) => /^(-[dD]|--delete)$/.test(word))
  )
    .flatMap((args) => listOperands(args.map((word) => word === "-" ? "@{-1}" : word), /^-m$/));
  const addsTop = calls.some(({ args, folder }) =>
    args.join(" ") === "add ." && realTarget(folder) === workTree.root
  );
  const takesAll = addsTop || findArguments(/^add$/, /^(-A|--all)$/).length ||
    findArguments(/^commit$/, /^(-[a-ln-z]*a[a-z]*|--all)$/).length;
  const switches = findArguments(/^(switch|checkout)$/).filter((args) => !args.includes("--"));
  const switchedTo = listOperands(switches.at(-1) ?? [], /^--conflict$/)[0];
  const movesFirst = findArguments(COMMITS).length > 0 || named.length > 0;
  return {
    ...push,
    targets: push.targets && { ...push.targets, switchedTo, movesFirst },
    revisions: [...push.revisions, ...named],
    commits: findArguments(COMMITS).length ? takesAll ? "all" : "some" : undefined,
    forced: findArguments(/^add$/, /^(-\w*f\w*|--force)$/).flatMap((args) =>
      listOperands(args, /^--chmod$/)
    ),
  };
}

function explainUnapproved(plan: Plan, files: string[]): string {
  const state = stateOf(plan);
  const next = state.met
    ? `Dispatch the reviewer on "${plan.master.path}" for a final review. If the files are approved as they are now, commit them, and push in a call of its own.`
    : nextAdvice(state);
  return `no approval of ${plan.id} covers ${oneLine(someOf(files, 8))}. ${next} ` +
    `\`${commandFor(plan, "plan:ship")}\` pushes what is approved.`;
}

/** Says why the push breaks a rule of the plan that holds the work tree, if it does. */
async function explainRefusal(
  workspace: Workspace,
  workTree: WorkTree,
  push: LinePush,
): Promise<string | undefined> {
  const { examinePush, findPlanHolding } = await import("../../evidence/coverage/pushes.ts");
  const plan = await findPlanHolding(workspace, workTree);
  if (!plan) return;
  const { unapproved, outgoing } = await examinePush(workspace, plan, workTree, push);
  if (unapproved.length) return explainUnapproved(plan, unapproved);
  const { explainPrivateContent, hasUncommittedNotes } = await import(
    "../../evidence/secrets/commits.ts"
  );
  for (const each of outgoing) {
    const leak = await explainPrivateContent(workspace, plan, each);
    if (leak) return leak;
  }
  if (push.commits && await hasUncommittedNotes(workspace, workTree)) {
    return "the commit could take the vault's notes with it. Commit without them, and push in a call of its own.";
  }
  const { findForeignTarget } = await import("./push_targets.ts");
  const foreign = push.targets && await findForeignTarget(workspace, plan, workTree, push.targets);
  if (!foreign) return;
  return `it would move ${foreign}, which ${plan.id} did not make. Push to a new branch, or run ` +
    `\`${commandFor(plan, "plan:ship")}\`, which also adds to an open pull request of the user's.`;
}

/** `earlier` are the commands that come before it in its line. */
export async function refusePush(
  command: LineCommand,
  earlier: LineCommand[],
  payload: Payload,
  workspace: Workspace,
): Promise<void> {
  const { words } = command;
  const { home } = workspace.env;
  const push = readPush(command, home);
  if (!push) return;
  const { folder } = push;
  const doing = words[0] === "gh" ? "open or merge a pull request" : "push";
  // The same line may be about to write the code that it pushes.
  if (
    runOf(readSession(workspace, payload.session), payload.agent?.id) ||
    isGatedCaller(payload)
  ) {
    throw new Refusal(
      `Cannot ${doing}: the work is shipped once it is reviewed. Leave it uncommitted or committed, and report back.`,
    );
  }
  const here = folder.includes("$") ? undefined : findWorkTree(realTarget(folder));
  const all = workspace.repos.flatMap(({ path }) => findWorkTree(path) ?? []);
  // A folder in a variable, or a repo named by its address, may be any of them.
  const isVague = !here ||
    words.some((word) => /^(-R|--repo|--git-dir|https?:.*\/pull\/)/.test(word));
  for (const workTree of isVague ? all : [here]) {
    const whole = withEarlierCommands(push, earlier, workTree, home);
    const cause = await explainRefusal(workspace, workTree, whole);
    if (!cause) continue;
    throw new Refusal(`Cannot ${doing}: ${cause} The user can also push from their own terminal.`);
  }
}
