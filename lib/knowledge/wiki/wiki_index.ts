// `wiki/index.md`: a table of pages for each kind.
import { readLenient, readStart } from "../../base/read.ts";
import { clip, inline, inOrder } from "../../base/text.ts";
import { isGenerated, writeGenerated } from "../../markdown/generated.ts";
import { parseNote } from "../../markdown/sections.ts";
import { cellText, parseTables } from "../../markdown/table.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { wikiIndexPath } from "../records/vault_files.ts";
import { Links, targetsIn } from "./links.ts";
import { KINDS, type Page, readPages } from "./page.ts";

const TITLE_LENGTH = 160;

/** `inline` escapes what could open a link, so the table's own escapes come first. */
const cell = (text: string): string => inline(cellText(text));

const tagsCell = ({ tags }: Page): string => cell(tags.map((tag) => `#${tag}`).join(" "));

/** Gives whether it changed. The caller holds the vault's lock. */
export function writeWikiIndex(vault: string, pages: Page[]): boolean {
  const links = new Links(pages.map(({ path }) => path));
  const lines = KINDS.flatMap((kind) => {
    const rows = pages.filter((page) => page.kind === kind)
      .sort((a, b) => inOrder(a.path, b.path)).map((page) => {
        const label = `${links.to(page)} — ${cell(clip(page.title, TITLE_LENGTH))}`;
        return `| ${label} | ${tagsCell(page)} | ${page.day} |`;
      });
    const heading = `## ${kind[0].toUpperCase()}${kind.slice(1)} (${rows.length})`;
    return rows.length
      ? ["", heading, "", "| Page | Tags | Updated |", "|---|---|---|", ...rows]
      : [];
  });
  return writeGenerated(vault, wikiIndexPath(vault), "Wiki Index", lines.slice(1));
}

/** How the index differs from the pages, a phrase for each row. */
export function indexProblems({ vault, env }: Workspace, pages: Page[]): string[] {
  const path = wikiIndexPath(vault);
  const { sections } = parseNote(readLenient(`${vault}/${path}`, env) ?? "");
  const links = new Links(pages.map((page) => page.path));
  const listed = new Map<string, string[][]>();
  const problems: string[] = [];
  const tables = sections.flatMap(({ lines }) => parseTables(lines));
  for (const { cells } of tables.flatMap(({ rows }) => rows)) {
    const [label = "", ...rest] = cells.map(({ text }) => text);
    const [target] = targetsIn(label);
    const paths = target === undefined ? [] : links.resolve(target, path);
    if (target !== undefined && !paths.length) problems.push(`${target} is gone`);
    for (const each of paths) listed.getOrInsert(each, []).push(rest);
  }
  for (const page of pages) {
    const rows = listed.get(page.path);
    if (!rows) problems.push(`${page.stem} is not listed`);
    else if (!rows.some(([tags = "", day = ""]) => tags === tagsCell(page) && day === page.day)) {
      problems.push(`${page.stem} has changed`);
    }
  }
  return problems;
}

/** Rebuilds the index, and gives its path if it changed. One from agent-notes stays while it is right. */
export function repairWikiIndex(workspace: Workspace): string[] {
  const { vault } = workspace;
  const pages = readPages(workspace);
  const path = wikiIndexPath(vault);
  const due = isGenerated(readStart(`${vault}/${path}`, Infinity) ?? "") ||
    indexProblems(workspace, pages).length;
  return due && writeWikiIndex(vault, pages) ? [path] : [];
}
