// The `local` storage kind: plain files, a folder for each agent, with no links and no indexes.
import { vaultPath } from "../../base/paths.ts";
import { entryNames, statOf } from "../../base/read.ts";
import { createNote } from "../../base/write.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Latest } from "../records/index_rows.ts";
import { folderName, memoryRoot } from "../records/layout.ts";
import {
  type Draft,
  freeStem,
  newestFirst,
  readRecord,
  recordPaths,
  recordText,
  stemOf,
} from "../records/record.ts";
import { sessionId, sessionStem } from "./session_note.ts";
import { appendUpdate } from "./writer.ts";

const READS = 500;

/** Writes the draft, and gives its path from the memory folder. */
export function save(workspace: Workspace, project: string, draft: Draft): string {
  const root = memoryRoot(workspace);
  const now = workspace.env.now();
  const folder = folderName(draft.agent ?? "shared");
  const id = draft.type === "session" ? sessionId(workspace.env) : undefined;
  const log = id && entryNames(`${root}/${folder}`).find((name) => name.endsWith(`_${id}.md`));
  const isTaken = (stem: string): boolean => statOf(`${root}/${folder}/${stem}.md`) !== undefined;
  const stem = id ? sessionStem(workspace, id) : freeStem(draft.title, now, isTaken);
  const path = `${folder}/${log || `${stem}.md`}`;
  if (log) appendUpdate(vaultPath(root, path), draft, now);
  else createNote(vaultPath(root, path), recordText(draft, project, now));
  return path;
}

/** There is no index, so only the notes with the latest names are read. */
export function latestFiles(workspace: Workspace, projects: string[]): Latest {
  const { env } = workspace;
  const root = memoryRoot(workspace);
  const paths = recordPaths(root, "", env);
  const rows = paths.map((path) => `${stemOf(path)}/${path}`).sort().slice(-READS).reverse()
    .map((key) => readRecord(root, key.slice(key.indexOf("/") + 1), env))
    .filter((each) => !each.superseded && projects.includes(each.project)).sort(newestFirst)
    .map(({ path, type, title, created }) => ({ path, type, label: title, day: created }));
  return { rows, size: rows.length, partial: paths.length > READS };
}
