// What a path is to the gates. A write is judged by where it lands, through symlinks and worktrees.
import { checkoutAt, checkoutsAround } from "../git/checkout.ts";
import { claudeHome } from "../vault/environment.ts";
import { below, isWithin, nameOf, parentOf, realTarget } from "../vault/paths.ts";
import { fold } from "../vault/text.ts";
import { CONFIG_FILE, INSTALL_FOLDER, type Repo, type Workspace } from "../vault/workspace.ts";

// The names of plan files and code maps are spelled out here, since each import slows every edit.

export interface CodeTarget {
  kind: "code";
  repo: Repo;
  /** From the repo. */
  file: string;
  /** The linked worktree that it is in, if it is. */
  worktree?: string;
}

export type Target =
  /** vaultgate's config, scripts, state and typed commands. */
  | { kind: "install" }
  | { kind: "agent" }
  | { kind: "settings" }
  | { kind: "ledger" }
  | { kind: "note"; plan: string; key: string }
  | CodeTarget
  | { kind: "free" };

const FREE: Target = { kind: "free" };

function clientFile(workspace: Workspace, path: string): Target | undefined {
  const folded = fold(path);
  const installed = realTarget(`${workspace.root}/${INSTALL_FOLDER}`);
  if (isWithin(installed, path) || `${folded}/`.includes(`/${INSTALL_FOLDER}/`)) {
    return { kind: "install" };
  }
  if (folded.endsWith(`/${CONFIG_FILE}`)) return { kind: "install" };
  const home = realTarget(claudeHome(workspace.env));
  const inHome = below(home, path);
  const name = inHome ?? below(realTarget(`${workspace.root}/.claude`), path) ??
    folded.split("/.claude/").slice(1).at(-1);
  if (name === undefined) return;
  if (fold(name) === nameOf(CONFIG_FILE) || name === "commands/vaultgate-override.md") {
    return { kind: "install" };
  }
  if (/^settings(\.local)?\.json$/i.test(name)) return { kind: "settings" };
  if (/^agents\/.+\.md$/i.test(name)) return { kind: "agent" };
  if (inHome !== undefined && /^(projects|plans|agent-memory|todos|tasks)\//.test(name)) {
    return FREE;
  }
}

function vaultFile(relative: string): Target {
  const [feature, plans, task, file, ...deeper] = relative.split("/");
  if (!file || deeper.length || fold(plans) !== "plans") return FREE;
  const name = fold(file);
  if (name === "ledger.jsonl") return { kind: "ledger" };
  if (!/^(00-master-plan|step[-_ ]?\d.*)\.md$/.test(name)) return FREE;
  return { kind: "note", plan: `${feature}/${task}`, key: name.slice(0, -3) };
}

/** The same file in the configured checkout, when `path` is in another worktree of a repo. */
function inConfiguredCheckout(
  { repos }: Workspace,
  path: string,
): { twin: string; worktree?: string } {
  for (const { root, gitDir, commonDir } of checkoutsAround(parentOf(path))) {
    if (repos.some((repo) => repo.path === root)) break;
    const twin = repos.find((repo) => checkoutAt(repo.path)?.commonDir === commonDir)?.path ??
      (gitDir === commonDir ? undefined : parentOf(commonDir));
    if (twin && repos.some((repo) => isWithin(twin, repo.path))) {
      return { twin: `${twin}/${below(root, path)}`, worktree: root };
    }
  }
  return { twin: path };
}

function innermostRepo({ repos, vault }: Workspace, path: string): Repo | undefined {
  const repo = repos.filter((each) => isWithin(each.path, path))
    .sort((a, b) => b.path.length - a.path.length)[0];
  return repo && !(isWithin(vault, path) && isWithin(repo.path, vault)) ? repo : undefined;
}

/** Without `findCode`, code counts as free, which spares a session with no gate on it the search. */
export function classify(workspace: Workspace, named: string, findCode: boolean): Target {
  const path = realTarget(named);
  const client = clientFile(workspace, path);
  // Settings kept in a dotfiles repo are reached through a symlink, and are still settings.
  const guarded = client ?? (named === path ? undefined : clientFile(workspace, named));
  if (guarded && guarded.kind !== "free") return guarded;
  const inVault = below(workspace.vault, path);
  if (inVault !== undefined && !innermostRepo(workspace, path)) return vaultFile(inVault);
  if (client || !findCode) return FREE;
  const { twin, worktree } = inConfiguredCheckout(workspace, path);
  const repo = innermostRepo(workspace, twin);
  return repo && !isWithin(`${repo.path}/.crew/codemap`, twin)
    ? { kind: "code", repo, file: below(repo.path, twin)!, worktree }
    : FREE;
}
