// A run: one dispatch of an executor or a reviewer, from its start to its end.
import type { Tokens } from "../../claude/usage.ts";
import type { WorkState } from "../../git/uncommitted.ts";
import type { Reliance } from "../../knowledge/anchors/contracts.ts";
import type { Role } from "../../ledger/events.ts";

/** Keeps one runaway report from filling the note. */
export const REPORT_LIMIT = 60_000;

/** What a hook or `plan:run` knows when it starts an agent. */
export interface Launch {
  /** The run's id. In a session it is that of the tool call. */
  id: string;
  role: Role;
  type: string;
  /** The id of the prompt during which it is dispatched. */
  prompt: string;
  /** The agent's id. In a session it is not known until the agent starts. */
  agent?: string;
  name?: string;
  background?: boolean;
  /** Whether it continues an agent that had finished. */
  resumed?: boolean;
  /** For a subagent: its session's transcript, beside which the client records its tokens. */
  transcript?: string;
}

interface Started extends Launch {
  plan: string;
  note: string;
  /** Its step's repos. A plan review has none. */
  repos: string[];
  /** For a plan with worktrees of its own: the only folders in which it may edit code. */
  folders?: string[];
  /** Its step's own check. The guard looks for it in the session's shell lines. */
  check?: string;
  at: number;
  /** The agent's total tokens when the run ended, including its earlier runs. */
  counted?: Tokens;
  /** What was staged in each checkout when it began. */
  staged?: Record<string, WorkState["staged"]>;
  /** Its shell commands that may have switched branches. */
  branchCommands?: string[];
}

export interface ReviewerRun extends Started {
  role: "reviewer";
  ended: false;
  /** How often it was sent back to read the rest of the diff. */
  readingReturns?: number;
  /** Its unclear replies, which were sent back. They are filed with the last one. */
  earlier: string[];
}

export interface ExecutorRun extends Started {
  role: "executor";
  ended: false;
  earlier: string[];
  /** The linked worktrees that it has worked in. */
  worktrees: string[];
  /** The files that its shell commands wrote in the person's checkout. */
  written: string[];
  /** The id of its step's first run. */
  firstRun?: string;
  /** The files in its repos that contracts cite. `told` lists those that it was warned about. */
  reliances: Reliance[];
  told: string[];
}

/** An ended run is kept, so that its agent is recognised if it is woken again. */
interface EndedRun extends Started {
  ended: true;
}

export type OpenRun = ReviewerRun | ExecutorRun;
export type Run = OpenRun | EndedRun;

/** Creates an open run. Lists that `known` lacks start empty. */
export function openRun(known: Started & Partial<Omit<ExecutorRun, "role" | "ended">>): OpenRun {
  if (known.role === "reviewer") return { earlier: [], ...known, role: "reviewer", ended: false };
  const empty = { earlier: [], worktrees: [], written: [], reliances: [], told: [] };
  return { ...empty, ...known, role: "executor", ended: false };
}

export function endedRun(run: Run): EndedRun {
  const { id, role, type, prompt, agent, name, background, resumed, plan, note, repos, at } = run;
  const launch = { id, role, type, prompt, agent, name, background, resumed };
  return { ...launch, plan, note, repos, check: run.check, counted: run.counted, at, ended: true };
}

/** The launch that wakes a run's agent again. */
export function resumedLaunch(
  { role, type, agent, name }: Run,
  id: string,
  prompt: string,
  transcript?: string,
): Launch {
  return { id, prompt, transcript, role, type, agent, name, resumed: true, background: true };
}
