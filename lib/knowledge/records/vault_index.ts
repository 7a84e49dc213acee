// The vault's `INDEX.md`: the one file that is read by default, so it is bounded.
import { warnOnFailure } from "../../base/errors.ts";
import { statOf } from "../../base/read.ts";
import { count } from "../../base/text.ts";
import { generatedPath, writeGenerated } from "../../markdown/generated.ts";
import { notePaths } from "../../markdown/note_files.ts";
import { listPlans, MASTER_FILE, planFolder } from "../../plans/files.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { indexPath, readIndex, total } from "./index_rows.ts";
import { MEND } from "./layout.ts";
import { listProjects } from "./project.ts";

const MAX_LINES = 200;
/** The lines above the lists. */
const HEADER_LINES = 5;
const NEWEST = 40;

/** Notes that belong together. */
interface Shelf {
  name: string;
  size: number;
  /** Its sub-index as a link, or its folder. */
  place: string;
  /** Its first notes: all of them, if they could fit. */
  rows: { line: string; day: string }[];
}

const link = (path: string): string => `[[${path.replace(/\.md$/i, "")}]]`;

export function vaultIndexPath(vault: string): string {
  return generatedPath(vault, "INDEX.md");
}

function projectShelf(vault: string, project: string): Shelf {
  const { counts, rows } = readIndex(
    vault,
    project,
    (rows, counts) => rows.length >= (total(counts) > MAX_LINES ? NEWEST : total(counts)),
  );
  return {
    name: project,
    size: total(counts),
    place: link(indexPath(project)),
    rows: rows.slice(0, MAX_LINES).map(({ path, type, label, day }) => ({
      line: `- ${link(path)} — ${type} — ${label}`,
      day,
    })),
  };
}

function otherShelves(workspace: Workspace): Shelf[] {
  const { vault, env } = workspace;
  const masters = listPlans(workspace).map((id) => `${planFolder(id)}/${MASTER_FILE}`).filter((
    path,
  ) => statOf(`${vault}/${path}`));
  const shelf = (name: string, place: string, paths: string[]): Shelf => (
    {
      name,
      place,
      size: paths.length,
      rows: paths.slice(0, MAX_LINES).map((path) => ({ line: `- ${link(path)}`, day: "" })),
    }
  );
  const wiki = "agent-notes/knowledge/wiki/";
  return [
    shelf("Plans", link(generatedPath(vault, "Board.md")), masters),
    shelf(
      "Wiki",
      link(`${wiki}index`),
      notePaths(vault, env, wiki).filter((path) => path.includes("/", wiki.length)),
    ),
    shelf("Code maps and decisions", "`repos/`", notePaths(vault, env, "repos/")),
    shelf("Contracts", "`contracts/`", notePaths(vault, env, "contracts/")),
    shelf("Saved memories", "`memories/`", notePaths(vault, env, "memories/")),
  ];
}

function summary(shelves: Shelf[]): string[] {
  // Within a day, the projects take turns, so each one's newest note comes before another's second.
  const newest = shelves.flatMap(({ rows }) => rows.map((row, at) => ({ ...row, at }))).filter((
    { day },
  ) => day)
    .sort((a, b) => a.day === b.day ? a.at - b.at : a.day < b.day ? 1 : -1).slice(0, NEWEST).map((
      { line },
    ) => line);
  const room = MAX_LINES - HEADER_LINES - newest.length - 7;
  const latest = ({ rows }: Shelf): string => rows[0]?.day || "9999";
  const shown = shelves.length > room
    ? shelves.toSorted((a, b) => latest(a) < latest(b) ? 1 : -1).slice(0, room)
    : shelves;
  return [
    ...["", "## Newest", "", ...newest, "", "## Sub-indexes", ""],
    ...shown.map(({ name, place, size }) => `- ${place} — ${name} — ${count(size, "note")}`),
    ...shown.length < shelves.length
      ? [`- ${shelves.length - shown.length} more, in \`agent-notes/projects/\``]
      : [],
  ];
}

/** Rewrites it from the sub-indexes, and gives whether it changed. The caller holds the vault's lock. */
export function writeVaultIndex(workspace: Workspace): boolean {
  const { vault } = workspace;
  const shelves = [
    ...listProjects(vault).map((project) => projectShelf(vault, project)),
    ...otherShelves(workspace),
  ]
    .filter(({ size }) => size > 0);
  const fits = shelves.reduce((lines, { size }) => lines + size + 3, HEADER_LINES) <= MAX_LINES;
  return writeGenerated(vault, vaultIndexPath(vault), "Index", [
    'Read one note at a time. `vaultgate memory:search "QUESTION"` finds any note, listed here or not.',
    ...fits
      ? shelves.flatMap(({ name, rows }) => ["", `## ${name}`, "", ...rows.map(({ line }) => line)])
      : summary(shelves),
  ]);
}

/** The same, after a note is saved, when a failure is only a warning. */
export function refreshVaultIndex(workspace: Workspace): void {
  warnOnFailure(
    workspace.env,
    `Cannot update the vault's index. ${MEND}`,
    () => writeVaultIndex(workspace),
  );
}
