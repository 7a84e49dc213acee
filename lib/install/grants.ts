// Every script and what it may do. The hook commands, the launcher and the tasks in `deno.json` are
// all made from this table. Every script may read; nothing else is granted unless it is here.
import type { HookEvent } from "../claude/payload.ts";

/**
 * `memory` is the vault, or the folder that `local` storage uses. `tasks` is the `projects` folder
 * of the vault that `~/.obsidian-wiki/config` names.
 */
export type Folder = "vault" | "memory" | "tasks" | "reviews" | "state" | "temp";

export interface Grant {
  /** `anywhere` is for a command that writes where an argument points. */
  write?: Folder[] | "anywhere";
  /** `deno` is the Deno that runs the script. */
  run?: ("git" | "tar" | "sh" | "claude" | "deno")[];
  /** Variables beyond `BASE_VARIABLES`. */
  env?: readonly string[];
  loopback?: true;
}

export interface CommandSpec extends Grant {
  summary: string;
}

export interface HookSpec extends Grant {
  write?: ("vault" | "state" | "reviews")[];
  /** What its refusals must start with. */
  lead?: string;
  /** The events that it answers, each with its matcher. */
  on: Partial<Record<HookEvent, string>>;
}

const BASE_VARIABLES = [
  "HOME",
  "PATH",
  "INIT_CWD",
  "XDG_CACHE_HOME",
  "XDG_CONFIG_HOME",
  "VAULTGATE_VAULT",
  "VAULTGATE_WORKSPACE",
  "CLAUDECODE",
  "CLAUDE_CODE_SESSION_ID",
  "CLAUDE_CONFIG_DIR",
  "CLAUDE_PROJECT_DIR",
  "CREW_OBSIDIAN_CONFIG",
] as const;

/** What Deno needs to find the packages that it has cached. */
export const CACHE_VARIABLES = ["DENO_DIR", "JSR_URL", "NPM_CONFIG_REGISTRY"] as const;

/** Git tells which project a session note belongs to. */
const WRITER = { write: ["vault", "state"], run: ["git"] } satisfies Grant;
const CHECKER = { write: ["state"], run: ["git"] } satisfies Grant;
const SELF_TEST: Grant = { write: ["temp"], loopback: true };

export const COMMANDS: Record<string, CommandSpec> = {
  "init": {
    summary: "Install or upgrade in a workspace",
    write: "anywhere",
    run: ["deno"],
    env: CACHE_VARIABLES,
  },
  "uninstall": { summary: "Undo init, and keep the vault", write: "anywhere" },
  "doctor": {
    summary: "Prove that the gates hold",
    ...SELF_TEST,
    run: ["sh", "claude"],
    env: ["TMPDIR", "DENO_DIR"],
  },
  "demo": {
    summary: "Play a gated feature in scratch repos",
    ...SELF_TEST,
    run: ["git", "sh", "claude", "deno"],
    env: ["TMPDIR", ...CACHE_VARIABLES],
  },
  "package": {
    summary: "Write vaultgate as a .tar.gz",
    write: "anywhere",
    run: ["tar"],
    env: ["TMPDIR"],
  },
  "plan:new": { summary: "Start a plan", ...WRITER },
  "plan:revise": { summary: "Append a revision to a plan", ...WRITER },
  "plan:status": { summary: "Show each step and the next action" },
  "plan:check": { summary: "Exit 0 only if both gates are met", ...CHECKER },
  "plan:diff": { summary: "Print a step's review packet", ...CHECKER },
  "plan:stats": { summary: "Show rounds, cap hits and packet sizes" },
  "plan:resume": { summary: "Carry on with a plan in this session", ...WRITER },
  "plan:block": { summary: "Record why work cannot go on", ...WRITER },
  "plan:close": { summary: "Close a plan that owes nothing", ...WRITER },
  "plan:override": { summary: "Rule on a plan, as the person", ...WRITER },
  "memory:add": { summary: "Save a note", write: ["memory", "state"], run: ["git"] },
  "memory:search": { summary: "Find the notes that answer a question", ...CHECKER },
  "memory:list": { summary: "List notes by category", run: ["git"] },
  "memory:show": { summary: "Print a note, a category or an agent's notes", run: ["git"] },
  "memory:vault": { summary: "Print where memory is kept" },
  "memory:index": { summary: "Rebuild the indexes", write: ["vault"] },
  "resolve-pointer": { summary: "Say where a native memory's note is" },
  "pointer:check": { summary: "Resolve every native memory in a folder" },
  "pointer:save": { summary: "Move a native memory to a note", write: "anywhere" },
  "pointer:migrate": { summary: "Move a folder of native memories to notes", write: "anywhere" },
  "pointer:restore": { summary: "Put a note's text back in its native memory", write: "anywhere" },
  "anchor:check": { summary: "Say which notes are stale", ...CHECKER },
  "anchor:stamp": {
    summary: "Re-anchor a note that was re-verified",
    write: "anywhere",
    run: ["git"],
  },
  "codemap:new": { summary: "Start a code map", write: "anywhere", run: ["git"] },
  "codemap:link": { summary: "Link a repo's code maps into the vault", write: "anywhere" },
  "contract:new": { summary: "Start a contract between two repos", ...WRITER },
  "decision:new": { summary: "Start an anchored decision about a repo", ...WRITER },
  "wiki:ingest": { summary: "Add a file, a folder or piped text to the wiki", ...WRITER },
  "wiki:add": { summary: "Write or extend a wiki page", ...WRITER },
  "wiki:query": { summary: "Find the wiki pages that answer a question", ...CHECKER },
  "wiki:lint": { summary: "Say what in the wiki needs attention", ...CHECKER },
  "wiki:update": { summary: "Print what is new since the wiki's last sync", ...WRITER },
  "task:add": { summary: "Add a task", write: ["vault", "tasks"], run: ["git"] },
  "task:list": { summary: "List the open tasks", run: ["git"] },
  "task:match": { summary: "Pair open tasks with this branch's commits", run: ["git"] },
  "task:done": { summary: "Finish a task", write: ["vault", "tasks"], run: ["git"] },
};

/** No tool matches two PreToolUse hooks, so each call starts at most one process. */
export const HOOKS: Record<string, HookSpec> = {
  guard: {
    on: { PreToolUse: "Write|Edit|MultiEdit|NotebookEdit|Bash|Monitor|CronCreate|ScheduleWakeup" },
    write: ["state"],
  },
  dispatch: { on: { PreToolUse: "Agent|SendMessage" }, ...WRITER },
  panel: { on: { PreToolUse: "ExitPlanMode" }, write: ["reviews", "state"], lead: "GATE: " },
  critic_stop: { on: { SubagentStop: "plan-critic" }, write: ["reviews", "state"] },
  plan_accepted: { on: { PostToolUse: "ExitPlanMode" }, ...WRITER },
  agent_start: { on: { SubagentStart: "" }, ...WRITER },
  agent_memory: { on: { SubagentStart: "" }, ...CHECKER },
  read: { on: { PostToolUse: "Read" }, ...CHECKER },
  agent_stop: { on: { SubagentStop: "executor|executor-light|reviewer" }, ...WRITER },
  agent_result: {
    on: { PostToolUse: "Agent|SendMessage|TaskStop", PostToolUseFailure: "Agent|SendMessage" },
    ...WRITER,
  },
  shell_result: { on: { PostToolUse: "Bash|Monitor", PostToolUseFailure: "Bash" }, ...WRITER },
  stop: { on: { Stop: "" }, ...WRITER },
  task_completed: { on: { TaskCompleted: "" } },
  config_change: { on: { ConfigChange: "user_settings|project_settings|local_settings" } },
  prompt: { on: { UserPromptSubmit: "" }, ...WRITER },
  typed_command: { on: { UserPromptExpansion: "vaultgate-override|close-out" }, ...WRITER },
  session_start: { on: { SessionStart: "" }, ...WRITER },
  session_end: { on: { SessionEnd: "" }, ...WRITER },
};

/** The script of a command: `plan:new` is `scripts/plan_new.ts`. */
export function scriptOf(command: string): string {
  return `scripts/${command.replace(/[:-]/g, "_")}.ts`;
}

/** How one route spells what only it knows, as shell words. */
export interface Spelling {
  folders(folders: Folder[]): string;
  deno: string;
}

/** The flags of `deno run` for a grant. */
export function permissionFlags(
  { write, run, env = [], loopback }: Grant,
  spelling: Spelling,
): string {
  const programs = run?.map((program) => program === "deno" ? spelling.deno : program);
  return [
    "--no-prompt",
    "--allow-read",
    `--allow-env=${[...BASE_VARIABLES, ...env].join(",")}`,
    write && (write === "anywhere" ? "--allow-write" : `--allow-write=${spelling.folders(write)}`),
    programs && `--allow-run=${programs.join(",")}`,
    loopback && "--allow-net=127.0.0.1",
  ].filter(Boolean).join(" ");
}

/** The flags and the script that print a grant's paths. It may only read. */
export function grantScript(prefix = ""): string {
  const flags = permissionFlags({ env: ["TMPDIR"] }, { folders: () => "", deno: "" });
  return `${flags} ${prefix}scripts/grant.ts`;
}
