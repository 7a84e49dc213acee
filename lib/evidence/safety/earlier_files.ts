// The record of which files were uncommitted when a session began, or became so between its turns.
// Those are the person's, and no agent's.
import { isNumber, isString, listOf, objectWith, optional, recordOf } from "../../base/json.ts";
import { changeJson, recordReader } from "../../base/json_state.ts";
import { statOf } from "../../base/read.ts";
import { earlierFile, listSessions, RUNNER_PREFIX } from "../../workspace/sessions.ts";
import type { Workspace } from "../../workspace/workspace.ts";

/** A command with no session of its own goes by the one that was last active within this time. */
const RECENT_MS = 86_400_000;

/** Paths are from the work tree's top. */
export interface EarlierFiles {
  untracked: string[];
  modified: string[];
  /** A folder that is ignored whole ends in a slash. */
  ignored: string[];
  /** The path of each untracked or ignored file, by the blob id of its content. */
  contents: Record<string, string>;
  /** The permissions of those that other users may not read. Git does not record that. */
  permissions: Record<string, number>;
  /** Every path that was uncommitted or ignored when the last turn ended. The next prompt removes the list. */
  atRest?: string[];
  /** Those of the untracked files that an agent has since asked git to add. */
  addedByAgent: string[];
}

/** Each work tree's files, keyed by its top. */
export type EarlierRecord = Record<string, EarlierFiles>;

const readRecord = recordReader(objectWith<EarlierFiles>({
  untracked: listOf(isString),
  modified: listOf(isString),
  ignored: listOf(isString),
  contents: recordOf(isString),
  permissions: recordOf(isNumber),
  atRest: optional(listOf(isString)),
  addedByAgent: listOf(isString),
}));

export function readEarlierRecord(workspace: Workspace, session: string): EarlierRecord {
  return readRecord(earlierFile(workspace, session));
}

export function changeEarlierRecord(
  workspace: Workspace,
  session: string,
  change: (record: EarlierRecord) => void | Promise<void>,
): Promise<void> {
  return changeJson(earlierFile(workspace, session), readRecord, change);
}

/** When the session's record last changed, which is about when its turn began or ended. */
export function recordedAt(workspace: Workspace, session: string): number {
  return Number(statOf(earlierFile(workspace, session))?.mtime ?? 0);
}

function findLatestSession(workspace: Workspace): string | undefined {
  const dated = listSessions(workspace).filter((id) => !id.startsWith(RUNNER_PREFIX)).map((id) => ({
    id,
    at: recordedAt(workspace, id),
  }));
  const [latest] = dated.sort((a, b) => b.at - a.at);
  return latest?.at > workspace.env.now().getTime() - RECENT_MS ? latest.id : undefined;
}

/** What a work tree held when the caller's session began, if that is known. */
export function readEarlierFiles(workspace: Workspace, root: string): EarlierFiles | undefined {
  const session = workspace.env.session ?? findLatestSession(workspace);
  return session ? readEarlierRecord(workspace, session)[root] : undefined;
}
