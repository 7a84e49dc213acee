// What a path is to the gates. A write is judged by where it lands, through symlinks and worktrees.
import { basename } from "@std/path/posix/basename";
import { dirname } from "@std/path/posix/dirname";
import { claudeHome } from "../../base/environment.ts";
import { below, isWithin, realTarget } from "../../base/paths.ts";
import { fold } from "../../base/text.ts";
import type { Payload } from "../../claude/payload.ts";
import type { ToolCall } from "../../claude/tools.ts";
import { checkoutAt, checkoutsAround } from "../../git/checkout.ts";
import { CODEMAP } from "../../markdown/note_files.ts";
import { LEDGER_FILE, noteKey, planAt } from "../../plans/files.ts";
import type { Session } from "../../workflow/session.ts";
import type { CodeEdit } from "../../workflow/watch_edits.ts";
import {
  CONFIG_FILE,
  INSTALL_FOLDER,
  type Repo,
  type Workspace,
} from "../../workspace/workspace.ts";

/** An edit tool's call, and the session that makes it. */
export interface Edit {
  workspace: Workspace;
  session: Session;
  payload: Payload;
  call: ToolCall<"edit">;
}

export type Target =
  /** vaultgate's config, scripts, state and typed commands. */
  | { kind: "install" }
  | { kind: "agent" }
  | { kind: "settings" }
  | { kind: "ledger" }
  | { kind: "note"; plan: string; key: string }
  | { kind: "code" } & CodeEdit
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
  if (fold(name) === basename(CONFIG_FILE) || name === "commands/vaultgate-override.md") {
    return { kind: "install" };
  }
  if (/^settings(\.local)?\.json$/i.test(name)) return { kind: "settings" };
  if (/^agents\/.+\.md$/i.test(name)) return { kind: "agent" };
  if (inHome !== undefined && /^(projects|plans|agent-memory|todos|tasks)\//.test(name)) {
    return FREE;
  }
}

function vaultFile(path: string): Target {
  const plan = planAt(path);
  if (!plan || plan.file.includes("/")) return FREE;
  if (fold(plan.file) === LEDGER_FILE) return { kind: "ledger" };
  const key = noteKey(plan.file);
  return key ? { kind: "note", plan: plan.id, key } : FREE;
}

/** The same file in the configured checkout, when `path` is in another worktree of a repo. */
function inConfiguredCheckout(
  { repos }: Workspace,
  path: string,
): { twin: string; worktree?: string } {
  for (const { root, gitDir, commonDir } of checkoutsAround(dirname(path))) {
    if (repos.some((repo) => repo.path === root)) break;
    const twin = repos.find((repo) => checkoutAt(repo.path)?.commonDir === commonDir)?.path ??
      (gitDir === commonDir ? undefined : dirname(commonDir));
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

/** Without `findCode`, code counts as free. That saves the repo lookup in an ungated session. */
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
  return repo && !isWithin(`${repo.path}/${CODEMAP}`, twin)
    ? { kind: "code", repo, file: below(repo.path, twin)!, worktree }
    : FREE;
}
