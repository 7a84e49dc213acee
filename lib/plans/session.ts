// What vaultgate knows about one Claude Code session. It lives outside the vault.
import type { Reliance } from "../anchors/contracts.ts";
import { formatJson, readObject } from "../vault/json.ts";
import { withLock } from "../vault/lock.ts";
import { folderNames, statOf } from "../vault/read.ts";
import { sessionFolder, type Workspace } from "../vault/workspace.ts";
import { remove, writeFile } from "../vault/write.ts";
import type { CheckResult, Role, Trees } from "./ledger.ts";

const KEPT_RUNS = 200;
const KEPT_DAYS = 90;

/** One dispatch of an executor or a reviewer. */
export interface Run {
  /** The id of the tool call that dispatched it. */
  id: string;
  plan: string;
  note: string;
  role: Role;
  type: string;
  /** The repos that it may edit. */
  repos: string[];
  /** The prompt during which it was dispatched, and when. */
  prompt: string;
  at: number;
  /** Known once the agent starts. */
  agent?: string;
  name?: string;
  background?: boolean;
  /** Whether it continues an agent that had finished. */
  resumed?: boolean;
  /** Its replies that were sent back. They are filed with the last one. */
  earlier?: string[];
  /** The step's check, and for each folder that the executor ran it in, how that last went and on what code. */
  check?: string;
  checked?: Record<string, { result: CheckResult; trees: Trees }>;
  /** The repos as they were after its last shell command. */
  seen?: Trees;
  /** The linked worktrees that it edited in. */
  worktrees?: string[];
  /** What contracts cite in its repos, and the files of those that it was told about. */
  reliances?: Reliance[];
  told?: string[];
  ended?: boolean;
}

/** One dispatch of a critic on a plan-mode plan. */
export interface Critic {
  /** The id of the tool call that dispatched it, and when that was. */
  id: string;
  at: number;
  slug: string;
  /** The hash of the plan that it was given. */
  hash: string;
  round: number;
  angle: string;
  agent?: string;
  /** Its reviews that were sent back. */
  earlier?: string[];
  ended?: boolean;
}

export interface Session {
  /** The plans that it is attached to, the latest last. */
  plans: string[];
  /** Those of them whose master plan it was only seen to be about to write. */
  drafts: string[];
  runs: Run[];
  /** Its latest run on each plan. A ledger without that run was deleted or rolled back. */
  witnessed: Record<string, string>;
  /** The plans whose steps were worked on in this turn. */
  worked: string[];
  /** How often Stop has sent the orchestrator back since `progress` last changed. */
  stall?: { progress: string; returns: number };
  /** The prompt in which the person typed `/close-out`, until that turn ends. */
  closeOut?: string;
  /** The plan-mode plan that it has brought to the panel, until that is accepted. */
  planFile?: string;
  critics: Critic[];
}

function read(folder: string): Session {
  return {
    plans: [],
    drafts: [],
    runs: [],
    witnessed: {},
    worked: [],
    critics: [],
    ...readObject(`${folder}/session.json`),
  };
}

export function readSession(workspace: Workspace, id: string): Session {
  return read(sessionFolder(workspace, id));
}

/** Whether anything was ever recorded for the session. Most hooks have no work when nothing was. */
export function isKnownSession(workspace: Workspace, id: string): boolean {
  return statOf(`${sessionFolder(workspace, id)}/session.json`) !== undefined;
}

/**
 * Lets `change` alter the session under its lock, and saves it even if `change` then refuses.
 * Take a plan's lock inside this one, never the other way round.
 */
export function changeSession<T>(
  workspace: Workspace,
  id: string,
  change: (session: Session) => T | Promise<T>,
): Promise<T> {
  const folder = sessionFolder(workspace, id);
  Deno.mkdirSync(folder, { recursive: true });
  return withLock(folder, async () => {
    const session = read(folder);
    const before = formatJson(session);
    try {
      return await change(session);
    } finally {
      session.runs = session.runs.filter((run, index, runs) =>
        !run.ended || index >= runs.length - KEPT_RUNS
      );
      if (formatJson(session) !== before) writeFile(`${folder}/session.json`, formatJson(session));
    }
  });
}

export function attach(session: Session, plan: string): void {
  session.plans = [...session.plans.filter((id) => id !== plan), plan];
  session.drafts = session.drafts.filter((id) => id !== plan);
}

export function detach(session: Session, plan: string): void {
  session.plans = session.plans.filter((id) => id !== plan);
  session.drafts = session.drafts.filter((id) => id !== plan);
  delete session.witnessed[plan];
}

/** Attaches the session that runs this command, if one does. */
export async function attachCaller(workspace: Workspace, plan: string): Promise<void> {
  const { session } = workspace.env;
  if (session) await changeSession(workspace, session, (each) => attach(each, plan));
}

export function listSessions(workspace: Workspace): string[] {
  return folderNames(`${workspace.state}/sessions`);
}

export function forgetSession(workspace: Workspace, id: string): void {
  remove(sessionFolder(workspace, id));
}

/** Forgets sessions that have been idle for longer than the client keeps them resumable. */
export function pruneSessions(workspace: Workspace): void {
  const oldest = workspace.env.now().getTime() - KEPT_DAYS * 86_400_000;
  for (const id of listSessions(workspace)) {
    const changed = statOf(sessionFolder(workspace, id))?.mtime;
    if (changed && changed.getTime() < oldest) forgetSession(workspace, id);
  }
}
