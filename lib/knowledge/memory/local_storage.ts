// The `local` storage kind: plain files, a folder for each agent, with no links and no indexes.
import { vaultPath } from "../../base/paths.ts";
import { listFolder, statOf } from "../../base/read.ts";
import { fold } from "../../base/text.ts";
import { createNote } from "../../base/write.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Latest } from "../records/index_rows.ts";
import { folderName, memoryRoot } from "../records/layout.ts";
import { projectOf } from "../records/project.ts";
import {
  draftAsUpdate,
  freeStem,
  newestFirst,
  readRecord,
  readRecords,
  recordPaths,
  recordText,
  stemOf,
} from "../records/record.ts";
import { sessionId, sessionStem } from "./session_note.ts";
import type { MemoryStorage } from "./storage.ts";
import { appendUpdate, markSuperseded } from "./writer.ts";

const READS = 500;

export const localNoteFiles: MemoryStorage = {
  list(workspace, { project }) {
    const records = readRecords(memoryRoot(workspace), "", workspace.env);
    return records.filter((record) => !project || fold(record.project) === fold(project));
  },

  async save(workspace, draft, named, older) {
    const [root, { env }] = [memoryRoot(workspace), workspace];
    const folder = folderName(draft.agent ?? "shared");
    const project = named ?? await projectOf(workspace);
    const session = draft.type === "session" ? sessionId(env) : undefined;
    const log = session &&
      listFolder(`${root}/${folder}`).find(({ name }) => name.endsWith(`_${session}.md`))?.name;
    const isTaken = (stem: string): boolean => statOf(`${root}/${folder}/${stem}.md`) !== undefined;
    const stem = session
      ? sessionStem(workspace, session)
      : freeStem(draft.title, env.now(), isTaken);
    const path = `${folder}/${log || `${stem}.md`}`;
    if (log) appendUpdate({ ...workspace, vault: root }, path, draftAsUpdate(draft));
    else {
      const text = recordText(draft, env.now(), { project, supersedes: older && stemOf(older) });
      createNote(vaultPath(root, path), text.replace(/\n## Related\n$/, ""));
    }
    if (older) markSuperseded(root, older, path);
    return { path, project };
  },
};

/** There is no index, so only the notes with the latest names are read. */
export function latestFiles(workspace: Workspace, projects: string[]): Latest {
  const [root, { env }] = [memoryRoot(workspace), workspace];
  const paths = recordPaths(root, "", env);
  const rows = paths.map((path) => `${stemOf(path)}/${path}`).sort().slice(-READS).reverse()
    .map((key) => readRecord(root, key.slice(key.indexOf("/") + 1), env))
    .filter((each) => !each.superseded && projects.includes(each.project)).sort(newestFirst)
    .map(({ path, type, title, created }) => ({ path, type, label: title, day: created }));
  return { rows, size: rows.length, partial: paths.length > READS };
}
