// `task:match`: the open tasks that this branch may have finished.
import { findInnermost } from "../../base/paths.ts";
import { clip, count } from "../../base/text.ts";
import type { Commit } from "../../git/log.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { chooseRepo, type GitRepo, gitRepos } from "../anchors/repos.ts";
import { type Branch, branchOf } from "./branch.ts";
import { listsHere, NO_LIST, openTasks, type Task } from "./lists.ts";
import { pairCommits } from "./pairing.ts";

interface MatchRequest {
  base?: string;
  repo?: string;
  project?: string;
}

interface Matches {
  branches: (Branch & { repo: string; path: string })[];
  /** The paths of the task lists. */
  lists: string[];
  matches: (Task & { commits: Commit[] })[];
  unmatched: Task[];
}

/** The repo that is named, else the caller's, else all of the workspace's. */
function reposFor(workspace: Workspace, name: string | undefined): GitRepo[] {
  const all = gitRepos(workspace);
  return name || all.length < 2 || findInnermost(all, workspace.env.cwd)
    ? [chooseRepo(workspace, name)]
    : all;
}

export async function matchTasks(workspace: Workspace, request: MatchRequest): Promise<Matches> {
  const { env } = workspace;
  const branches: Matches["branches"] = [];
  const lists = new Map<string, { tasks: Task[]; commits: Commit[] }>();
  for (const { name, path, workTree } of reposFor(workspace, request.repo)) {
    if (branches.some((branch) => branch.path === workTree.root)) continue;
    const branch = await branchOf({ cwd: workTree.root, env }, request.base);
    branches.push({ repo: name, path: workTree.root, ...branch });
    // A repo's commits count for its own list and the workspace's, and not for another repo's.
    const inRepo = { ...workspace, env: { ...env, cwd: path } };
    for (const list of await listsHere(inRepo, request.project)) {
      const { tasks, commits } = lists.get(list.path) ??
        { tasks: openTasks(workspace, list), commits: [] };
      lists.set(list.path, { tasks, commits: [...commits, ...branch.commits] });
    }
  }
  const matches: Matches["matches"] = [];
  const unmatched: Task[] = [];
  for (const { tasks, commits } of lists.values()) {
    pairCommits(tasks.map(({ text }) => text), commits).forEach((own, at) => {
      if (own.length) matches.push({ ...tasks[at], commits: own });
      else unmatched.push(tasks[at]);
    });
  }
  return { branches, lists: [...lists.keys()], matches, unmatched };
}

export function matchText({ branches, lists, matches, unmatched }: Matches): string {
  const heads = branches.map(({ repo, path, name, base, mergeBase, commits }) => {
    const size = count(commits.length, "commit");
    const range = mergeBase
      ? `${size} since ${base}, merge base ${mergeBase.slice(0, 12)}`
      : `no base branch found, so the last ${size}. Name one with --base`;
    return `${repo} (${path}), on ${name ?? "a detached HEAD"}: ${range}`;
  });
  const label = ({ text, project }: Task): string =>
    `- ${text}${lists.length > 1 ? ` (project ${project})` : ""}`;
  const found = matches.flatMap((task) => [
    label(task),
    ...task.commits.map(({ id, subject }) => `    ${id} ${clip(subject, 160)}`),
  ]);
  const heading = found.length ? "Tasks that may be finished:" : "No open task matches a commit.";
  const tasks = [heading, ...found];
  if (unmatched.length) {
    tasks.push("", `${count(unmatched.length, "other task")} open: see \`vaultgate task:list\`.`);
  }
  return [...heads, "", ...lists.length ? tasks : [NO_LIST]].join("\n");
}
