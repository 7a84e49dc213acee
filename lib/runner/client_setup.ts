// Gives an agent's client what it would have in the workspace, though it starts in a worktree: the
// hooks, the permissions, the agents and the instructions. It is not given the person's checkout.
import { extract } from "@std/front-matter/unstable-yaml";
import { Failure } from "../base/errors.ts";
import { formatJson, isObject, type JsonObject, parseObject, readObject } from "../base/json.ts";
import { absolute, ancestors, below, isWithin, parentOf, realTarget } from "../base/paths.ts";
import { entryNames, isFolder, readBytes, statOf } from "../base/read.ts";
import { writeFile } from "../base/write.ts";
import { agentFiles, parseFields } from "../claude/agent_files.ts";
import { parseSettings, settingsFiles } from "../claude/settings.ts";
import { listWorkFolders } from "../evidence/checkouts/checkouts.ts";
import type { Plan } from "../plans/state/plan.ts";
import { topOf } from "../plans/store/worktree_paths.ts";
import { PLANNER } from "../workflow/runs/roles.ts";
import { fillTemplate } from "../workspace/template.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { CLIENT_FILES, folderOfSet } from "../worktrees/layout.ts";

/** These are vaultgate's own, or other checkouts, and no client reads them. */
const NOT_COPIED = /\/(\.claude\/(vaultgate(\.json)?|worktrees)|\.git|node_modules)$/;

/** No agent of a run has a use for these, and the client would describe them in every request. */
const NEVER_STARTED = ["executor", "executor-light", "reviewer", "plan-critic", "statusline-setup"]
  .map((type) => `Agent(${type})`);

/** Merges settings as the client does. Lists are joined, and of other values the later one holds. */
function mergeSettings(earlier: unknown, later: unknown): unknown {
  if (Array.isArray(earlier) && Array.isArray(later)) return [...earlier, ...later];
  if (!isObject(earlier) || !isObject(later)) return later;
  const merged = { ...earlier };
  for (const key in later) merged[key] = mergeSettings(earlier[key], later[key]);
  return merged;
}

/** Takes `--settings` out of `run.args`, since a second one would replace the runner's. */
export function splitSettings(
  { root, config }: Workspace,
): { args: string[]; settings: JsonObject[] } {
  const words = config.run.args.flatMap((word) =>
    /^(--settings)=(.*)/s.exec(word)?.slice(1) ?? word
  );
  const values = words.filter((_, at) => words[at - 1] === "--settings");
  const settings = values.map((value) => {
    const found = value.trimStart().startsWith("{")
      ? parseObject(value, "run.args")
      : readObject(absolute(root!, value));
    if (found) return found;
    throw new Failure(`Cannot read "${value}", which "run.args" gives as settings: it is missing.`);
  });
  return {
    args: words.filter((word, at) => ![word, words[at - 1]].includes("--settings")),
    settings,
  };
}

/** An agent as the workspace defines it. The flag outranks a copy that a branch has committed or changed. */
function defineAgent({ root, env }: Workspace, type: string): JsonObject {
  // The planner is not installed, since sessions do not use it and many people have one of that name.
  const [{ path, text }] = type === PLANNER
    ? [{ path: "planner.md", text: fillTemplate("planner.md") }]
    : agentFiles(root!, env, (name) => name === type);
  const fields = parseFields(text);
  if (typeof fields === "string") throw new Failure(`Cannot read "${path}": ${fields}`);
  const { name: _name, ...definition } = fields;
  for (const key of ["tools", "disallowedTools", "skills"]) {
    const value = definition[key];
    if (typeof value === "string") {
      definition[key] = value.split(/,(?![^(]*\))/).map((each) => each.trim());
    }
  }
  return { [type]: { ...definition, prompt: extract(text).body.trim() } };
}

/** The files at or below a path. A folder that is a symlink is followed, unless it leads upwards. */
function listFilesAt(path: string): string[] {
  if (NOT_COPIED.test(path)) return [];
  if (!isFolder(path)) return statOf(path)?.isFile ? [path] : [];
  if (isWithin(realTarget(path), realTarget(parentOf(path)))) return [];
  return entryNames(path).flatMap((name) => listFilesAt(`${path}/${name}`));
}

/**
 * Copies the workspace's instructions, rules, skills and settings to where the client finds them. A
 * worktree gets no copies, since they would count as work. It has what its repo has committed, and
 * the client looks for the rest in the folders above it.
 */
export function copyClientFiles(workspace: Workspace, plan: Plan): void {
  const { worktrees } = plan.history;
  if (!worktrees) return;
  const root = workspace.root!;
  const top = topOf(workspace, plan);
  const isInRepo = Object.values(worktrees.repos).some((repo) =>
    isWithin(repo.root, worktrees.top)
  );
  const above = parentOf(folderOfSet(workspace, worktrees.top));
  const copy = (from: string, to: string): void => {
    // Another agent may be reading the copy, so it is replaced whole, and only if it is older.
    if (!(Number(statOf(to)?.mtime) > Number(statOf(from)!.mtime))) {
      writeFile(to, readBytes(from, Infinity)!, statOf(from)!.mode!);
    }
  };
  for (const from of CLIENT_FILES.flatMap((name) => listFilesAt(`${root}/${name}`))) {
    const name = below(root, from);
    if (name && !(isInRepo && statOf(`${top}/${name}`))) {
      copy(from, `${isInRepo ? above : top}/${name}`);
    }
  }
  for (const [at, folder] of [...ancestors(parentOf(root))].entries()) {
    const from = `${folder}/CLAUDE.md`;
    if (!isWithin(folder, top) && statOf(from)) copy(from, `${above}/.claude/rules/above-${at}.md`);
  }
}

/** Gives a client's folder and flags, and writes its settings to `file`. `plan` is as its step sees it. */
export function setUpClient(
  workspace: Workspace,
  plan: Plan | undefined,
  type: string,
  file: string,
): { cwd: string; args: string[] } {
  const { root, env, config } = workspace;
  const cwd = plan ? topOf(workspace, plan) : root!;
  const own = splitSettings(workspace);
  const isApart = cwd !== root;
  const { project, local } = settingsFiles(root!, env);
  // In a workspace that it does not trust, the client would not let the planner write a plan.
  const givesAll = isApart || type === PLANNER;
  const settings = [
    ...givesAll ? parseSettings([project, local]) : [],
    ...own.settings,
    { permissions: { allow: config.run.allow, deny: NEVER_STARTED }, disableAllHooks: false },
  ];
  writeFile(file, formatJson(settings.reduce(mergeSettings, {})), 0o600);
  const args = ["--settings", file];
  if (givesAll) args.push("--agents", JSON.stringify(defineAgent(workspace, type)));
  for (const { path } of plan ? listWorkFolders(workspace, plan) : []) {
    const isConfigured = !isApart && workspace.repos.some((repo) => repo.path === path);
    if (!isWithin(cwd, path) && !isConfigured) args.push("--add-dir", path);
  }
  return { cwd, args: [...args, ...own.args] };
}
