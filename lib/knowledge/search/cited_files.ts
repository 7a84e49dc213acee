// Which notes cite a file. It is the part of the index that is read after every Read, so it is plain
// files, one for each file name: a lookup loads no database, and costs the same in any vault.
import { tryObject } from "../../base/json.ts";
import { lastName, parentOf } from "../../base/paths.ts";
import { readText, statOf } from "../../base/read.ts";
import { fold } from "../../base/text.ts";
import { safeName } from "../../workspace/sessions.ts";
import type { Workspace } from "../../workspace/workspace.ts";

/** Raise it whenever the tables, these files, or the way that text is prepared for them, change. */
export const INDEX_VERSION = 7;

export interface CitedFile {
  /** The note that cites it, from the memory folder. */
  note: string;
  /** As the note writes it, without a repo or lines. */
  path: string;
  /** The repos that it may be in, folded. Empty if the note does not say. */
  repos: string[];
  isMistake: boolean;
}

export function citedFolder({ state }: Workspace, root: string): string {
  return `${state}/cited/${INDEX_VERSION}${safeName(root.slice(-100))}`;
}

/** The name of the list that has a file. Several names may share one. */
export function listName(path: string): string {
  return `${safeName(fold(lastName(path)))}.jsonl`;
}

/** The citations of files with this one's name, those of the notes that were indexed last first. */
export function citationsNamed(workspace: Workspace, root: string, path: string): CitedFile[] {
  const text = readText(`${citedFolder(workspace, root)}/${listName(path)}`, Infinity) ?? "";
  return text.split("\n").flatMap((line) => tryObject(line) as CitedFile | undefined ?? []);
}

/** One mark serves every vault, so that a scratch one leaves none of its own behind. */
export function dueMark(cited: string): string {
  return `${parentOf(cited)}/due`;
}

/** Has the next lookup bring the index up to date, unless something else has done so by then. */
export function markIndexDue(workspace: Workspace, root: string): void {
  Deno.mkdirSync(`${workspace.state}/cited`, { recursive: true });
  Deno.writeTextFileSync(dueMark(citedFolder(workspace, root)), "");
}

export function isIndexDue(workspace: Workspace, root: string): boolean {
  return statOf(dueMark(citedFolder(workspace, root))) !== undefined;
}
