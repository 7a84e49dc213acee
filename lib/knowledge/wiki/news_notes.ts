// The notes that a wiki sync reports: closed plans, decisions and stale notes.
import { resolve } from "@std/path/posix/resolve";
import { digest } from "../../base/digest.ts";
import { fold, someOf } from "../../base/text.ts";
import { parseNote } from "../../markdown/sections.ts";
import { surveyPlans } from "../../plans/store/ended_plans.ts";
import { loadState } from "../../plans/store/load.ts";
import { reposTouched } from "../../plans/state/summary.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { checkNotes } from "../anchors/check.ts";
import { anchorsOf } from "../anchors/citations.ts";
import { anchoredNotes } from "../anchors/notes.ts";
import { fromVault } from "../records/from_vault.ts";
import { memoryFolder } from "../records/layout.ts";
import { readRecords } from "../records/record.ts";
import { recordsOf } from "./stored.ts";

export interface NewsItem {
  /** Its identity for the sync. The item is reported again only if this changes. */
  key: string;
  title: string;
  /** Absolute. */
  path: string;
}

/** An item that belongs to the projects of some repos. Their names are folded. */
export type RepoItem = NewsItem & { repos: string[] };

/** The oldest first. Only those that are `wanted` have their notes read. */
export async function closedPlans(
  workspace: Workspace,
  wanted: (key: string) => boolean,
): Promise<RepoItem[]> {
  const items: RepoItem[] = [];
  for (const { id, how } of (await surveyPlans(workspace)).ended.toReversed()) {
    const key = `plan ${id}`;
    if (how !== "closed" || !wanted(key)) continue;
    const state = await loadState(workspace, id);
    const { path } = state.plan.master;
    items.push({ key, title: state.plan.title, path, repos: reposTouched(state).map(fold) });
  }
  return items;
}

/** A project's current decisions, and those of its repos, the oldest first. */
export function listDecisions(workspace: Workspace, project: string, repos: string[]): NewsItem[] {
  const { vault, env } = workspace;
  // The kind of storage may have changed, and the earlier decisions stay where they were saved.
  const kinds = [
    "wiki" as const,
    ...workspace.config.memory.storage === "local" ? ["local" as const] : [],
  ];
  const saved = kinds.flatMap((storage) =>
    recordsOf(workspace, [project], storage)
      .filter(({ type }) => type === "decision")
      .map((record) => ({ ...record, root: storage === "local" ? memoryFolder(workspace) : vault }))
  );
  const anchored = repos.flatMap((repo) => readRecords(vault, `repos/${repo}/decisions/`, env))
    .map((record) => ({ ...record, root: vault }));
  return [...saved, ...anchored].filter(({ superseded }) => !superseded)
    .sort((a, b) => a.created.localeCompare(b.created))
    .map(({ root, path, title, created }) => ({
      key: `decision ${path} ${created}`,
      title,
      path: `${root}/${path}`,
    }));
}

/** A note comes up again when another of its files changes, or when it goes stale once more. */
export async function staleNotes(workspace: Workspace): Promise<RepoItem[]> {
  const files = anchoredNotes(workspace);
  const items: RepoItem[] = [];
  for (const [at, { path, state, sections }] of (await checkNotes(workspace, files)).entries()) {
    if (state !== "stale") continue;
    const details = sections.flatMap((section) => section.details);
    const changed = [...new Set(details.map((each) => `${each.repo}:${each.path}`))].sort();
    const anchors = anchorsOf(parseNote(files[at].text)).map(({ commit }) => commit);
    const name = path.startsWith("/") ? fromVault(workspace.vault, path) : path;
    items.push({
      key: `stale ${name} ${await digest([...anchors, ...changed].join("\n"))}`,
      title: `${someOf(changed, 5)} changed`,
      path: resolve(workspace.vault, path),
      repos: details.map(({ repo }) => fold(repo)),
    });
  }
  return items;
}
