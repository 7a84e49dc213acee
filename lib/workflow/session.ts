// A session's runs, and the state of its current turn.
import { isNumber, isString, listOf, objectWith, optional, recordOf } from "../base/json.ts";
import { changeJson } from "../base/json_state.ts";
import { MASTER } from "../plans/notes/files.ts";
import {
  attach,
  type Attachment,
  damagedSession,
  detach,
  readAttachment,
} from "../plans/store/attachment.ts";
import { listSessions, sessionFile } from "../workspace/sessions.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { endedRun, type ExecutorRun, type OpenRun, openRun, type Run } from "./runs/run.ts";

const KEPT_RUNS = 200;

export interface Session extends Attachment {
  runs: Run[];
  /** The plans whose steps were worked on in this turn. */
  worked: string[];
  /** The reason that `plan:wait` gave for each plan, which lets this turn end with steps left. */
  waits?: Record<string, string>;
  /** How often the orchestrator has been sent back since `progress` last changed. */
  stall?: { progress: string; returns: number };
  /** The prompt in which the person typed `/close-out`, until that turn ends. */
  closeOut?: string;
  /** Maps each subagent that an executor or reviewer started to the id of that run. */
  helpers: Record<string, string>;
  /** Agents not yet matched to a run, because several runs were waiting when they started. */
  untied?: string[];
  /** What the Stop hook last asked the orchestrator to do, so that it does not ask twice. */
  urged?: string;
  /** Whether it is a fork whose parent is not yet known. */
  forked?: true;
}

/** A session whose lock is held. Changes to `session` are saved when the lock is released. */
export interface SessionContext {
  workspace: Workspace;
  sessionId: string;
  session: Session;
}

const isSession = objectWith<Session>({
  runs: listOf(objectWith<OpenRun>({
    id: isString,
    note: isString,
    role: (role) => role === "executor" || role === "reviewer",
    repos: listOf(isString),
    at: isNumber,
    earlier: optional(listOf(isString)),
  })),
  helpers: recordOf(isString),
  waits: optional(recordOf(isString)),
  untied: optional(listOf(isString)),
});

export function readSession(workspace: Workspace, id: string): Session {
  const stored: unknown = { runs: [], worked: [], helpers: {}, ...readAttachment(workspace, id) };
  if (!isSession(stored)) throw damagedSession(sessionFile(workspace, id));
  // A stored run may leave out its empty fields.
  return { ...stored, runs: stored.runs.map((run) => run.ended ? run : openRun(run)) };
}

export function withSession<T>(
  workspace: Workspace,
  sessionId: string,
  action: (context: SessionContext) => T | Promise<T>,
): Promise<T> {
  return changeJson(
    sessionFile(workspace, sessionId),
    () => readSession(workspace, sessionId),
    (session) => action({ workspace, sessionId, session }),
  );
}

/** Attaches the session that runs this command, if one does. */
export async function attachCaller(workspace: Workspace, plan: string): Promise<void> {
  const id = workspace.env.session;
  if (id) await withSession(workspace, id, ({ session }) => attach(session, plan));
}

/** Detaches every session from a plan. */
export async function detachAll(workspace: Workspace, plan: string): Promise<void> {
  for (const id of listSessions(workspace)) {
    if (!readSession(workspace, id).plans.includes(plan)) continue;
    await withSession(workspace, id, ({ session }) => detach(session, plan));
  }
}

/**
 * Gives a fork its parent's plans. The parent's runs are copied as ended, so that the fork
 * recognises their agents.
 */
export function inherit(fork: Session, parent: Session): void {
  fork.plans = [...new Set([...parent.plans, ...fork.plans])];
  fork.drafts = [...new Set([...parent.drafts, ...fork.drafts])];
  fork.witnessed = { ...parent.witnessed, ...fork.witnessed };
  fork.helpers = { ...parent.helpers, ...fork.helpers };
  fork.runs = [...parent.runs.map(endedRun), ...fork.runs];
}

export function openRuns(session: Session): OpenRun[] {
  return session.runs.filter((run) => !run.ended);
}

/** The latest run that an agent was itself dispatched on. */
export function ownRunOf(session: Session, agent: string | undefined): Run | undefined {
  return agent ? session.runs.findLast((run) => run.agent === agent) : undefined;
}

/** The run whose rights an agent has: its own, or that of the agent that it helps. */
export function runOf(session: Session, agent: string | undefined): Run | undefined {
  const helped = agent && session.helpers[agent];
  return ownRunOf(session, agent) ?? session.runs.find(({ id }) => id === helped);
}

/** Links a subagent to the run of an agent above it. Returns whether a link was added. */
export function linkHelper(
  session: Session,
  agent: { id: string; above?: { id: string }[] } | undefined,
): boolean {
  if (!agent || runOf(session, agent.id)) return false;
  const run = agent.above?.map(({ id }) => runOf(session, id)).find(Boolean);
  if (run) session.helpers[agent.id] = run.id;
  return run !== undefined;
}

export function helpersOf(session: Session, run: Run): string[] {
  return Object.keys(session.helpers).filter((agent) => session.helpers[agent] === run.id);
}

/** The run of an agent that is at work as an executor, or as an executor's helper. */
export function executorRunOf(
  session: Session,
  agent: string | undefined,
): ExecutorRun | undefined {
  const run = runOf(session, agent);
  return run && !run.ended && run.role === "executor" ? run : undefined;
}

/** Marks the chosen runs as ended, and forgets the oldest ended ones. */
export function markEnded(session: Session, chosen: (run: Run) => boolean): void {
  session.runs = session.runs.map((run) => chosen(run) ? endedRun(run) : run)
    .filter((run, index, runs) => !run.ended || index >= runs.length - KEPT_RUNS);
  for (const agent of Object.keys(session.helpers)) {
    if (!runOf(session, agent)) delete session.helpers[agent];
  }
}

/** Records that this turn worked on a step, so that the Stop gate sends the orchestrator back. */
export function markWorked(session: Session, run: Run): void {
  if (run.note !== MASTER && !session.worked.includes(run.plan)) session.worked.push(run.plan);
}

/** Resets the turn's state. `/close-out` stays in force only if the prompt `next` typed it. */
export function endTurn(session: Session, next?: string): void {
  session.worked = [];
  session.stall = session.waits = session.urged = undefined;
  if (session.closeOut !== next) session.closeOut = undefined;
}
