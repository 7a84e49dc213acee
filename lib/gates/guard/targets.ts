// Classifies a path for the gates. Symlinks are followed to where a write would land.
import { claudeHome } from "../../base/environment.ts";
import { below, findInnermost, isWithin, lastName, realTarget } from "../../base/paths.ts";
import { fold } from "../../base/text.ts";
import { LEDGER_FILE, noteKey, planAt } from "../../plans/notes/files.ts";
import { dataHomeOf, INSTALL_FOLDER } from "../../workspace/data_folder.ts";
import { CONFIG_FILE, type Repo, type Workspace } from "../../workspace/workspace.ts";

export type Target =
  /** vaultgate's config, scripts, state and typed commands. */
  | { kind: "install" }
  /** An agent's definition, or the orchestrator's rules. */
  | { kind: "agent" }
  | { kind: "settings" }
  | { kind: "ledger" }
  | { kind: "note"; plan: string; key: string }
  /** Any other note in the vault. */
  | { kind: "memory" }
  /** Any other file. It is code if it is in a repo. */
  | { kind: "other"; path: string }
  | { kind: "free" };

const FREE: Target = { kind: "free" };

/** Whether the path is among the installed scripts and working states. The worktrees hold code. */
function isInDataHome({ data, worktrees }: Workspace, path: string): boolean {
  return data !== undefined && isWithin(fold(dataHomeOf(data)), fold(path)) &&
    !below(worktrees, path);
}

function clientFile(workspace: Workspace, path: string): Target | undefined {
  const folded = fold(path);
  const installed = realTarget(`${workspace.root}/${INSTALL_FOLDER}`);
  if (isWithin(installed, path) || `${folded}/`.includes(`/${INSTALL_FOLDER}/`)) {
    return { kind: "install" };
  }
  if (folded.endsWith(`/${CONFIG_FILE}`) || isInDataHome(workspace, path)) {
    return { kind: "install" };
  }
  const home = realTarget(claudeHome(workspace.env));
  const inHome = below(home, path);
  const name = inHome ?? below(realTarget(`${workspace.root}/.claude`), path) ??
    folded.split("/.claude/").slice(1).at(-1);
  if (name === undefined) return;
  if (fold(name) === lastName(CONFIG_FILE) || name === "commands/vaultgate-override.md") {
    return { kind: "install" };
  }
  if (/^settings(\.local)?\.json$/i.test(name)) return { kind: "settings" };
  if (/^(agents\/.+|rules\/vaultgate)\.md$/i.test(name)) return { kind: "agent" };
  if (inHome !== undefined && /^(projects|plans|agent-memory|todos|tasks)\//.test(name)) {
    return FREE;
  }
}

function vaultFile(path: string): Target {
  const plan = planAt(path);
  if (plan && fold(plan.file) === LEDGER_FILE) return { kind: "ledger" };
  const key = plan && !plan.file.includes("/") && noteKey(plan.file);
  if (key) return { kind: "note", plan: plan.id, key };
  return fold(path).endsWith(".md") ? { kind: "memory" } : FREE;
}

export function innermostRepo({ repos, vault }: Workspace, path: string): Repo | undefined {
  const repo = findInnermost(repos, path);
  return repo && !(isWithin(vault, path) && isWithin(repo.path, vault)) ? repo : undefined;
}

export function classify(workspace: Workspace, named: string): Target {
  const path = realTarget(named);
  const client = clientFile(workspace, path);
  // Settings kept in a dotfiles repo are reached through a symlink, and are still settings.
  const guarded = client ?? (named === path ? undefined : clientFile(workspace, named));
  if (guarded && guarded.kind !== "free") return guarded;
  const inVault = below(workspace.vault, path);
  if (inVault !== undefined && !innermostRepo(workspace, path)) return vaultFile(inVault);
  return client ?? { kind: "other", path };
}
