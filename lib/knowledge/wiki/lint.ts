// `wiki:lint`: what in the wiki needs attention.
import { warnOnFailure } from "../../base/errors.ts";
import { statOf } from "../../base/read.ts";
import { count, someOf } from "../../base/text.ts";
import { fieldText, fieldValues } from "../../markdown/frontmatter.ts";
import { notePaths } from "../../markdown/note_files.ts";
import { requireVault, type Workspace } from "../../workspace/workspace.ts";
import { WIKI } from "../records/layout.ts";
import { wikiIndexPath } from "../records/vault_files.ts";
import { Links, targetsOf } from "./links.ts";
import { type Page, proseOf, readPages } from "./page.ts";
import { hasHash, rawNames, readRaw } from "./raw.ts";
import { originPath, readSource } from "./source.ts";
import { indexProblems } from "./wiki_index.ts";

/** Text output stops here for each kind, since an agent pays for every line. */
const LISTED = 30;

const HEADINGS = {
  "broken-link": "Broken links. Correct each, or write its page",
  "changed-source": "Changed sources. Ingest each again",
  "stale-index": "Stale index. Run `vaultgate memory:index`",
  "orphan": "Orphans. Mention each on another page",
  "stub": "Stubs. Fill each with `vaultgate wiki:add`",
};

interface LintFinding {
  kind: keyof typeof HEADINGS;
  /** From the vault. */
  path: string;
  detail?: string;
}

interface Lint {
  pages: number;
  findings: LintFinding[];
}

function isStub(page: Page): boolean {
  const hasCode = page.note.sections.some(({ lines }) => lines.some(({ code }) => code));
  return !hasCode && !/[\p{L}\p{N}]/u.test(proseOf(page).join("\n"));
}

/** How a source has changed since it was ingested. An origin not on this machine is skipped. */
async function sourceChange(workspace: Workspace, page: Page): Promise<string | undefined> {
  const { vault, env } = workspace;
  const hash = fieldText(page.note, "content_hash");
  const names = rawNames(page);
  if (!hash) return;
  if (names.length) {
    const raw = readRaw(vault, names);
    if (raw === undefined) return `${names.join(", ")} is missing`;
    if (!await hasHash(raw, hash)) return `${names.join(", ")} was edited`;
  }
  const [origin = ""] = fieldValues(page.note, "origin");
  const path = originPath(workspace, origin);
  if (!path || !statOf(path)) return;
  // Nothing is being written, so a warning about masking would mislead.
  const { text } = await readSource({ ...workspace, env: { ...env, warn: () => {} } }, path);
  return await hasHash(text, hash) ? undefined : `${origin} has changed`;
}

export async function lintWiki(workspace: Workspace): Promise<Lint> {
  const { env } = workspace;
  const vault = requireVault(workspace);
  const pages = readPages(workspace);
  const links = new Links(notePaths(vault, env));
  const linked = new Set(pages.flatMap((page) => [...links.from(page)]));
  const findings: LintFinding[] = [];
  for (const page of pages) {
    const { path, kind } = page;
    for (const target of targetsOf(page).filter((each) => !links.resolve(each, path).length)) {
      findings.push({ kind: "broken-link", path, detail: `[[${target}]]` });
    }
    if (kind === "sessions") continue;
    if (isStub(page)) findings.push({ kind: "stub", path });
    // A reader starts from a source or a session, so nothing has to lead to one.
    if (kind !== "sources" && !linked.has(path)) findings.push({ kind: "orphan", path });
    const warning = `Cannot check "${path}".`;
    const detail = await warnOnFailure(env, warning, () => sourceChange(workspace, page));
    if (detail) findings.push({ kind: "changed-source", path, detail });
  }
  const problems = indexProblems(workspace, pages);
  if (problems.length) {
    findings.push({ kind: "stale-index", path: wikiIndexPath(vault), detail: someOf(problems, 5) });
  }
  return { pages: pages.length, findings };
}

export function lintText({ pages, findings }: Lint): string {
  const groups = Object.entries(HEADINGS).flatMap(([kind, heading]) => {
    const own = findings.filter((finding) => finding.kind === kind);
    const lines = own.slice(0, LISTED)
      .map(({ path, detail }) => `  ${path.slice(WIKI.length + 1)}${detail ? `: ${detail}` : ""}`);
    if (own.length > LISTED) lines.push(`  ${own.length - LISTED} more. Use --json.`);
    return own.length ? [`${heading}:`, ...lines, ""] : [];
  });
  return [...groups, `${count(findings.length, "finding")} in ${count(pages, "page")}.`].join("\n");
}
