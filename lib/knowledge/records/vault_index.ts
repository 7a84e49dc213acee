// The vault's `INDEX.md`: the one file that is read by default, so it is bounded.
import { warnOnFailure } from "../../base/errors.ts";
import { statOf, unlessDenied } from "../../base/read.ts";
import { count, inOrder } from "../../base/text.ts";
import { writeGenerated } from "../../markdown/generated.ts";
import { notePaths } from "../../markdown/note_files.ts";
import { featureNames, MASTER_FILE, planFolder, taskIds } from "../../plans/notes/files.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { indexPath, readIndex } from "./index_rows.ts";
import { PROJECTS, REINDEX_HINT, TYPES, WIKI } from "./layout.ts";
import { listProjects } from "./project.ts";
import { boardPath, furnishVault, vaultIndexPath, wikiIndexPath } from "./vault_files.ts";

const MAX_LINES = 200;
/** The lines around the lists. */
const FRAME_LINES = 11;
const NEWEST = 40;

/** A section of the index: a project's notes, the plans, the wiki and so on. */
interface Group {
  name: string;
  size: number;
  /** Its sub-index as a link, or its folder. */
  link: string;
  /** Its first notes: all of them, if they could fit. */
  rows: { line: string; day: string }[];
}

const linkTo = (path: string): string => `[[${path.replace(/\.md$/i, "")}]]`;

/** A project's notes. Its session logs would crowd them out, so those get one line. */
function projectGroup(vault: string, project: string): Group {
  const index = readIndex(vault, project);
  const types = TYPES.filter((type) => type !== "session");
  const link = linkTo(indexPath(project));
  const rows = index.newest(types, MAX_LINES).map(({ path, type, label, day }) => ({
    line: `- ${linkTo(path)} — ${type} — ${label}`,
    day,
  }));
  const logs = index.count(["session"]);
  if (logs) rows.push({ line: `- ${link} — ${count(logs, "session log")}`, day: "" });
  return { name: project, size: index.count(types) + (logs ? 1 : 0), link, rows };
}

function otherGroups(workspace: Workspace): Group[] {
  const { vault, env } = workspace;
  const masters = featureNames(workspace).flatMap((feature) => taskIds(vault, feature))
    .map((id) => `${planFolder(id)}/${MASTER_FILE}`)
    .filter((path) => unlessDenied(() => statOf(`${vault}/${path}`)));
  const group = (name: string, link: string, paths: string[]): Group => {
    const rows = paths.slice(0, MAX_LINES).map((path) => ({ line: `- ${linkTo(path)}`, day: "" }));
    return { name, link, size: paths.length, rows };
  };
  const wiki = `${WIKI}/`;
  const pages = notePaths(vault, env, wiki).filter((path) => path.includes("/", wiki.length));
  return [
    group("Plans", linkTo(boardPath(vault)), masters),
    group("Wiki", linkTo(wikiIndexPath(vault)), pages),
    group("Code maps and decisions", "`repos/`", notePaths(vault, env, "repos/")),
    group("Contracts", "`contracts/`", notePaths(vault, env, "contracts/")),
    group("Saved memories", "`memories/`", notePaths(vault, env, "memories/")),
  ];
}

function summary(groups: Group[]): string[] {
  // Within a day, the projects take turns, so each one's newest note comes before another's second.
  const newest = groups.flatMap(({ rows }) => rows.map((row, at) => ({ ...row, at })))
    .filter(({ day }) => day)
    .sort((a, b) => inOrder(b.day, a.day) || a.at - b.at)
    .slice(0, NEWEST).map(({ line }) => line);
  const room = MAX_LINES - FRAME_LINES - newest.length - 7;
  const latest = ({ rows }: Group): string => rows[0]?.day || "9999";
  // When they do not all fit, the projects that have been idle longest are left out.
  const active = groups.toSorted((a, b) => inOrder(latest(b), latest(a))).slice(0, room);
  const links = groups.filter((group) => active.includes(group))
    .map(({ name, link, size }) => `- ${link} — ${name} — ${count(size, "note")}`);
  if (groups.length > room) links.push(`- ${groups.length - room} more, in \`${PROJECTS}/\``);
  return ["", "## Newest", "", ...newest, "", "## Sub-indexes", "", ...links];
}

/** Rewrites it from the sub-indexes, and gives whether it changed. The caller holds the vault's lock. */
export function writeVaultIndex(workspace: Workspace): boolean {
  const { vault } = workspace;
  furnishVault(workspace);
  const projects = listProjects(vault).map((project) => projectGroup(vault, project));
  const groups = [...projects, ...otherGroups(workspace)].filter(({ size }) => size > 0);
  const fits = groups.reduce((lines, { size }) => lines + size + 3, FRAME_LINES) <= MAX_LINES;
  return writeGenerated(vault, vaultIndexPath(vault), "Index", [
    'Read one note at a time. `vaultgate memory:search "QUESTION"` finds any note, listed here or not.',
    ...fits
      ? groups.flatMap(({ name, rows }) => ["", `## ${name}`, "", ...rows.map(({ line }) => line)])
      : summary(groups),
  ]);
}

/** Rewrites the index after a note is saved. A failure is only a warning. */
export function refreshVaultIndex(workspace: Workspace): void {
  const warning = `Cannot update the vault's index. ${REINDEX_HINT}`;
  warnOnFailure(workspace.env, warning, () => writeVaultIndex(workspace));
}
