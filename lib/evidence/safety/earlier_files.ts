// Remembers which files were uncommitted when a session began, or became so between its turns. Those
// are the person's, and no agent's.
import { unlessFailed } from "../../base/errors.ts";
import { formatJson, isString, listOf, objectWith, optional } from "../../base/json.ts";
import { changeJson, recordReader } from "../../base/json_state.ts";
import { statOf } from "../../base/read.ts";
import { writeFile } from "../../base/write.ts";
import { isRebuilt } from "../../git/ignored.ts";
import { gitPaths } from "../../git/run.ts";
import { listSessions, sessionFolder } from "../../workspace/sessions.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import {
  callersWorktree,
  type Checkout,
  checkoutsOf,
  codeFilter,
  listEditedFiles,
} from "../checkouts/checkouts.ts";

/** A command with no session of its own goes by the one that was last active within this time. */
const RECENT_MS = 86_400_000;

/** Paths are from the work tree's top. */
export interface EarlierFiles {
  untracked: string[];
  modified: string[];
  /** A folder that is ignored whole ends in a slash. */
  ignored: string[];
  /** Every path that was uncommitted or ignored when the last turn ended. The next prompt removes the list. */
  atRest?: string[];
  /** Those of the untracked files that an agent has since asked git to add. */
  addedByAgent: string[];
}

/** Reads each work tree's files, keyed by its top. */
const readRecord = recordReader(objectWith<EarlierFiles>({
  untracked: listOf(isString),
  modified: listOf(isString),
  ignored: listOf(isString),
  atRest: optional(listOf(isString)),
  addedByAgent: listOf(isString),
}));

function recordPath(workspace: Workspace, session: string): string {
  return `${sessionFolder(workspace, session)}/earlier/files.json`;
}

async function listFilesIn(
  workspace: Workspace,
  session: string,
  checkouts: Checkout[],
): Promise<EarlierFiles> {
  const flags = ["-z", "--no-renames", "-uall", "--ignore-submodules", "--ignored=matching"];
  const options = { cwd: checkouts[0].workTree.root, env: workspace.env };
  const lines = await gitPaths(["status", "--porcelain", ...flags], options);
  const filters = checkouts.map((checkout) => codeFilter(workspace, checkout));
  // A session that is resumed still knows the files that its edit tools wrote.
  const own = new Set(checkouts.flatMap((each) => listEditedFiles(workspace, [session], each)));
  const list = (status: RegExp): string[] =>
    lines.filter((line) => status.test(line)).map((line) => line.slice(3))
      .filter((path) => !own.has(path) && filters.some((isCode) => isCode(path)));
  return {
    untracked: list(/^\?/),
    modified: list(/^[^?!]/),
    ignored: list(/^!/).filter((path) => !isRebuilt(path)),
    atRest: lines.map((line) => line.slice(3)),
    addedByAgent: [],
  };
}

/** The files of each work tree that git can read, by its top. */
async function listFilesNow(
  workspace: Workspace,
  session: string,
): Promise<[string, EarlierFiles][]> {
  const byRoot = Map.groupBy(
    checkoutsOf(workspace, undefined, callersWorktree(workspace)),
    ({ workTree }) => workTree.root,
  );
  const entries = [...byRoot].map(async ([root, checkouts]): Promise<[string, EarlierFiles][]> => {
    const files = await unlessFailed(() => listFilesIn(workspace, session, checkouts));
    return files ? [[root, files]] : [];
  });
  return (await Promise.all(entries)).flat();
}

/** Call it when a session starts. A session that has a record keeps it. */
export async function recordEarlierFiles(workspace: Workspace, session: string): Promise<void> {
  const path = recordPath(workspace, session);
  if (statOf(path)) return;
  writeFile(path, formatJson(Object.fromEntries(await listFilesNow(workspace, session))));
}

/** Call it when a turn ends with nothing still at work. */
export async function recordTurnEnd(workspace: Workspace, session: string): Promise<void> {
  const path = recordPath(workspace, session);
  if (!statOf(path)) return;
  const now = await listFilesNow(workspace, session);
  await changeJson(path, readRecord, (record) => {
    for (const [root, { atRest }] of now) if (record[root]) record[root].atRest = atRest;
  });
}

/** Call it when the person starts a turn. What has appeared since the last one ended is theirs. */
export async function recordTurnStart(workspace: Workspace, session: string): Promise<void> {
  const path = recordPath(workspace, session);
  if (!Object.values(readRecord(path)).some(({ atRest }) => atRest)) return;
  const now = await listFilesNow(workspace, session);
  await changeJson(path, readRecord, (record) => {
    for (const [root, files] of now.filter(([root]) => record[root]?.atRest)) {
      const known = new Set(record[root].atRest);
      for (const kind of ["untracked", "modified", "ignored"] as const) {
        const added = files[kind].filter((each) => !known.has(each));
        record[root][kind] = [...new Set([...record[root][kind], ...added])];
      }
      delete record[root].atRest;
    }
  });
}

function findLatestSession(workspace: Workspace): string | undefined {
  const dated = listSessions(workspace).map((id) => (
    { id, at: Number(statOf(recordPath(workspace, id))?.mtime ?? 0) }
  ));
  const [latest] = dated.sort((a, b) => b.at - a.at);
  return latest?.at > workspace.env.now().getTime() - RECENT_MS ? latest.id : undefined;
}

/** What a work tree held when the caller's session began, if that is known. */
export function readEarlierFiles(workspace: Workspace, root: string): EarlierFiles | undefined {
  const session = workspace.env.session ?? findLatestSession(workspace);
  return session ? readRecord(recordPath(workspace, session))[root] : undefined;
}

export function recordAddedByAgent(
  workspace: Workspace,
  session: string,
  root: string,
  paths: string[],
): Promise<void> {
  return changeJson(recordPath(workspace, session), readRecord, (record) => {
    const files = record[root];
    if (files) files.addedByAgent = [...new Set([...files.addedByAgent, ...paths])];
  });
}
