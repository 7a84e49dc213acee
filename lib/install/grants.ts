// Every script and what it may do. The hook commands, the launcher and the tasks in `deno.json` are
// all made from this table. Every script may read; nothing else is granted unless it is here.
import { INHERITED } from "../base/programs.ts";
import type { HookEvent } from "../claude/payload.ts";
import { GATE } from "../panel/advice.ts";

/**
 * `memory` is the vault, or the folder that `local` storage uses. `tasks` is the `projects` folder
 * of the vault that `~/.obsidian-wiki/config` names.
 */
export type Folder = "vault" | "memory" | "tasks" | "reviews" | "state" | "worktrees" | "temp";

export interface Grant {
  /** `anywhere` is for a command that writes where an argument points. */
  write?: Folder[] | "anywhere";
  /** `deno` is the Deno that runs the script. */
  run?: ("git" | "tar" | "sh" | "claude" | "deno" | "ssh-keygen")[];
  /** Any program, with the caller's whole environment. */
  shell?: true;
  loopback?: true;
}

interface HookSpec {
  set: keyof typeof HOOK_SETS;
  /** What its refusals must start with. */
  lead?: string;
  /** The events that it answers, each with its matcher. */
  on: Partial<Record<HookEvent | "PostToolUseFailure", string>>;
}

/** The variables that every script may read. */
const VARIABLES = [
  "HOME INIT_CWD TMPDIR XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME",
  "VAULTGATE_VAULT VAULTGATE_WORKSPACE VAULTGATE_RUN",
  "CLAUDECODE CLAUDE_CODE_SESSION_ID CLAUDE_CONFIG_DIR CLAUDE_PROJECT_DIR CREW_OBSIDIAN_CONFIG",
].flatMap((names) => names.split(" "));

/** Deno's permission sets for commands. A command's flags add what it writes, and replace `git`. */
export const COMMAND_SETS = {
  read: { read: true, env: VARIABLES },
  run: { read: true, env: [...new Set([...VARIABLES, ...INHERITED])], run: ["git"] },
};

/** Git tells which project a session note belongs to. */
const WRITER = { write: ["vault", "state"], run: ["git"] } satisfies Grant;
const CHECKER = { write: ["state"], run: ["git"] } satisfies Grant;
/** Closing a plan adds its follow-ups to the task list. */
const CLOSER = { write: ["vault", "state", "tasks"] } satisfies Grant;
const SHIPPER = { write: [...CLOSER.write, "worktrees"], shell: true } satisfies Grant;
const SELF_TEST: Grant = { write: ["temp"], loopback: true };

export const COMMANDS: Record<string, Grant & { summary: string }> = {
  "init": { summary: "Install or upgrade in a workspace", write: "anywhere", run: ["deno", "git"] },
  "plan:run": { summary: "Plan, build, review and ship, unattended", ...SHIPPER },
  "plan:status": { summary: "Show what needs you, and each plan's steps" },
  "plan:answer": {
    summary: "Answer an agent's question, as the person",
    write: ["vault", "memory", "state"],
    run: ["git"],
  },
  "plan:fix": { summary: "Fix what CI and reviewers find in a pull request", ...SHIPPER },
  "uninstall": { summary: "Undo init, and keep the vault", write: "anywhere" },
  "doctor": { summary: "Prove that the gates hold", ...SELF_TEST, run: ["git", "sh", "claude"] },
  "statusline": { summary: "Print one line for Claude Code's status bar" },
  "demo": {
    summary: "Play a gated feature in scratch repos",
    ...SELF_TEST,
    run: ["git", "sh", "claude", "deno"],
  },
  "package": { summary: "Write vaultgate as a .tar.gz", write: "anywhere", run: ["tar"] },
  "check": {
    summary: "Run a step's checks, and record the results",
    write: ["state"],
    shell: true,
  },
  "plan:new": { summary: "Start a plan", ...WRITER },
  "plan:quick": { summary: "Have one small change reviewed", ...WRITER },
  "plan:revise": { summary: "Append a revision to a plan", ...WRITER },
  "plan:check": { summary: "Exit 0 only if both gates are met", ...CHECKER },
  "plan:diff": { summary: "Print a step's review packet", ...CHECKER },
  "plan:stats": { summary: "Show rounds, cap hits and packet sizes" },
  "plan:resume": { summary: "Carry on with a plan in this session", ...WRITER },
  "plan:block": { summary: "Record why work cannot go on", ...WRITER },
  "plan:wait": { summary: "End this turn on purpose, with steps left", write: ["state"] },
  "plan:close": { summary: "Close a plan that owes nothing", ...CLOSER, run: ["git"] },
  "plan:ship": { summary: "Commit, push and open pull requests", ...SHIPPER },
  "plan:verify": {
    summary: "Exit 0 only if receipts cover this branch",
    write: ["temp"],
    run: ["git", "ssh-keygen"],
  },
  "action": { summary: "Do the job of a GitHub action", write: "anywhere", shell: true },
  "plan:override": { summary: "Rule on a plan, as the person", ...WRITER },
  "restore": {
    summary: "Bring back uncommitted work that an agent discarded",
    write: "anywhere",
    run: ["git"],
  },
  "memory:add": { summary: "Save a note", write: ["memory", "state"], run: ["git"] },
  "memory:search": { summary: "Find the notes that answer a question", ...CHECKER },
  "memory:list": { summary: "List notes by category", run: ["git"] },
  "memory:show": { summary: "Print a note, a category or an agent's notes", run: ["git"] },
  "memory:vault": { summary: "Print where memory is kept" },
  "memory:index": { summary: "Rebuild the indexes", ...WRITER },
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
  "task:add": { summary: "Add a task", write: ["vault", "tasks", "state"], run: ["git"] },
  "task:list": { summary: "List the open tasks", run: ["git"] },
  "task:match": { summary: "Pair open tasks with this branch's commits", run: ["git"] },
  "task:done": { summary: "Finish a task", write: ["vault", "tasks", "state"], run: ["git"] },
};

/** The groups of `vaultgate --help`. A command is in the first that matches it. */
export const COMMAND_GROUPS: Record<string, RegExp> = {
  "From a sentence to a pull request": /^(init|plan:(run|status|answer|fix))$/,
  "When something needs you": /^(plan:(override|ship|verify|diff|stats)|restore|doctor)$/,
  "Plans in a session, mostly for agents": /^(plan:|check$)/,
  "Memory": /^memory:/,
  "Wiki and tasks": /^(wiki|task):/,
  "Pointers and anchors": /pointer|^(anchor|codemap|contract|decision):/,
  "The install": /./,
};

/** The grants that hooks share. Each becomes a permission set in a workspace's `grants.json`. */
export const HOOK_SETS = {
  read: {},
  guard: CHECKER,
  panel: { write: ["reviews", "state"] },
  check: CHECKER,
  write: WRITER,
} satisfies Record<string, Grant>;

/** No tool matches two PreToolUse hooks, so each call starts at most one process. */
export const HOOKS: Record<string, HookSpec> = {
  guard: {
    on: {
      PreToolUse:
        "Write|Edit|MultiEdit|NotebookEdit|Bash|PowerShell|Monitor|CronCreate|ScheduleWakeup",
    },
    set: "guard",
  },
  dispatch: { on: { PreToolUse: "Agent|SendMessage" }, set: "write" },
  panel: { on: { PreToolUse: "ExitPlanMode" }, set: "panel", lead: GATE },
  critic_stop: { on: { SubagentStop: "plan-critic" }, set: "panel" },
  plan_accepted: { on: { PostToolUse: "ExitPlanMode" }, set: "write" },
  agent_start: { on: { SubagentStart: "" }, set: "write" },
  agent_memory: { on: { SubagentStart: "" }, set: "check" },
  read: { on: { PostToolUse: "Read" }, set: "check" },
  agent_stop: { on: { SubagentStop: "executor|executor-light|reviewer" }, set: "write" },
  agent_result: {
    on: { PostToolUse: "Agent|SendMessage|TaskStop", PostToolUseFailure: "Agent|SendMessage" },
    set: "write",
  },
  shell_result: {
    on: { PostToolUse: "Bash|PowerShell|Monitor", PostToolUseFailure: "Bash|PowerShell" },
    set: "write",
  },
  edit_result: { on: { PostToolUse: "Write|Edit|MultiEdit|NotebookEdit" }, set: "write" },
  stop: { on: { Stop: "" }, set: "write" },
  stop_failure: { on: { StopFailure: "" }, set: "write" },
  task_completed: { on: { TaskCompleted: "" }, set: "read" },
  config_change: {
    on: { ConfigChange: "user_settings|project_settings|local_settings" },
    set: "read",
  },
  prompt: { on: { UserPromptSubmit: "" }, set: "write" },
  prompt_memory: { on: { UserPromptSubmit: "" }, set: "check" },
  post_compact: { on: { PostCompact: "" }, set: "write" },
  typed_command: { on: { UserPromptExpansion: "vaultgate-override|close-out" }, set: "write" },
  session_start: { on: { SessionStart: "" }, set: "write" },
  worktree_rules: { on: { SessionStart: "startup|clear|compact" }, set: "read" },
  session_end: { on: { SessionEnd: "" }, set: "write" },
};

/** The script of a command: `plan:new` is `scripts/plan_new.ts`. */
export function scriptOf(command: string): string {
  return `scripts/${command.replace(/[:-]/g, "_")}.ts`;
}

/**
 * The flags of `deno run` for a command's grant. `paths` gives a shell word for what is known only
 * when the command runs: some folders, or `deno`.
 */
export function permissionFlags(
  { write, run, shell, loopback }: Grant,
  paths: (names: string[]) => string,
): string {
  const programs = !shell &&
    run?.map((program) => program === "deno" ? paths([program]) : program).join(",");
  return [
    `-P=${run ? "run" : "read"}`,
    write && (write === "anywhere" ? "-W" : `-W=${paths(write)}`),
    programs && programs !== "git" && `--allow-run=${programs}`,
    // With a list of programs, Deno would not pass on LD_LIBRARY_PATH and its like.
    shell && "-E --allow-run",
    loopback && "-N=127.0.0.1",
  ].filter(Boolean).join(" ");
}
