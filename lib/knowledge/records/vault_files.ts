// The files that vaultgate keeps in a vault beside its notes: what it generates, Obsidian's Bases,
// and what git needs to merge the vault.
import { warnOnFailure } from "../../base/errors.ts";
import { vaultPath } from "../../base/paths.ts";
import { readStart, readText, statOf } from "../../base/read.ts";
import { lineEnding } from "../../base/text.ts";
import { updateText, writeFile } from "../../base/write.ts";
import { findWorkTree } from "../../git/work_tree.ts";
import { generatedPath } from "../../markdown/generated.ts";
import { fillTemplate } from "../../workspace/template.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { PROJECTS, WIKI } from "./layout.ts";

export const WIKI_LOG = `${WIKI}/log.md`;
/** Where a project's repo is on this machine. */
export const LOCAL_CLAIM = "project.local.json";

const BLOCK = /^# vaultgate: start.*\r?\n[^]*?^# vaultgate: end.*\r?\n?/m;
/** Several people add lines to these, so a merge keeps both sides. */
const JOINED = ["/projects/*/tasks.md", "/projects/*/tasks-done.md", `/${WIKI}/**/*.md`];

export function vaultIndexPath(vault: string): string {
  return generatedPath(vault, "INDEX.md");
}

export function boardPath(vault: string): string {
  return generatedPath(vault, "Board.md");
}

/** The index that agent-notes generated is taken over. The user's own file is not. */
export function wikiIndexPath(vault: string): string {
  const path = `${WIKI}/index.md`;
  const inherited = /^# Wiki Index\s+Last updated: /.test(readStart(`${vault}/${path}`, 256) ?? "");
  return inherited ? path : generatedPath(vault, path);
}

/** Whether the wiki's log is vaultgate's, or is yet to be started. */
export function ownsWikiLog(vault: string): boolean {
  return readStart(`${vault}/${WIKI_LOG}`, 64)?.startsWith("# Wiki Log") ?? true;
}

/** What each clone makes for itself, as patterns from the vault. Git cannot merge these. */
export function localFiles(vault: string): string[] {
  return [
    vaultIndexPath(vault),
    boardPath(vault),
    wikiIndexPath(vault),
    ...ownsWikiLog(vault) ? [WIKI_LOG] : [],
    `${PROJECTS}/*/Index.md`,
    `${PROJECTS}/*/${LOCAL_CLAIM}`,
  ];
}

/**
 * Keeps vaultgate's lines in one of git's files. They go first, so that the user's own outrank them,
 * and are the same in every clone, so that two which add them merge.
 */
function keepBlock(path: string, purpose: string, lines: string[]): void {
  updateText(path, (text = "") => {
    const block = [`# vaultgate: start. ${purpose}`, ...lines, "# vaultgate: end", ""]
      .join(lineEnding(text));
    return BLOCK.test(text) ? text.replace(BLOCK, () => block) : block + text;
  });
}

/** Adds what the vault lacks. The caller holds its lock, and has saved its work, so this only warns. */
export function furnishVault({ vault, env }: Workspace): void {
  warnOnFailure(env, "Cannot add Obsidian's Bases to the vault.", () => {
    for (const name of ["Plans.base", "Memory.base"]) {
      if (statOf(`${vault}/${name}`)) continue;
      writeFile(vaultPath(vault, name), fillTemplate(`notes/${name}`));
    }
  });
  warnOnFailure(env, "Cannot prepare the vault for git.", () => {
    if (!findWorkTree(vault)) return;
    const ignored = localFiles(vault).map((pattern) => `/${pattern}`);
    keepBlock(vaultPath(vault, ".gitignore"), "Each clone makes its own.", ignored);
    const joined = JOINED.map((pattern) => `${pattern} merge=union`);
    keepBlock(vaultPath(vault, ".gitattributes"), "A merge keeps both sides.", joined);
  });
}

export function isPreparedForGit(vault: string): boolean {
  return BLOCK.test(readText(`${vault}/.gitignore`) ?? "");
}
