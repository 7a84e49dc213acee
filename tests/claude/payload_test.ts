// Reads the payloads that were captured from Claude Code.
import { assertEquals, assertThrows } from "@std/assert";
import { Failure } from "../../lib/base/errors.ts";
import { isMachinePrompt, parsePayload } from "../../lib/claude/payload.ts";
import { assertFields } from "../support/fields.ts";

const PROJECT = "/home/user/project";
const EXECUTOR = { id: "a0479c068a7d328ce", type: "executor" };
const PLAN = {
  kind: "exit-plan-mode",
  plan: "# My plan\n\n1. do it\n",
  path: "/home/user/.claude/plans/go-soft-curry.md",
};

function captured(name) {
  return JSON.parse(
    Deno.readTextFileSync(new URL(`../fixtures/payloads/${name}.json`, import.meta.url)),
  );
}

/** A captured payload, read after `changes` have replaced some of its fields. */
function read(name, changes) {
  const event = name.split(".")[0].replace(/Failure$/, "");
  return parsePayload(event, JSON.stringify({ ...captured(name), ...changes }));
}

const call = (tool_name, tool_input) => ({ tool_name, tool_input });

const EVENTS = [
  ["a payload gives its event, session, folder and turn", "PreToolUse.Write", {
    event: "PreToolUse",
    session: "d7fbfe6a-e62d-436a-aebd-11bdcebbe94c",
    cwd: PROJECT,
    transcript: captured("PreToolUse.Write").transcript_path,
    turn: "d42ea1d2-88b3-4762-82b9-a78998ae542d",
    agent: undefined,
  }],
  ["a subagent's call names it", "PreToolUse.Bash.in-subagent", { agent: EXECUTOR }],
  ["a main thread started with --agent is no subagent", "PreToolUse.Write.main-with-agent-flag", {
    agent: undefined,
  }],
  ["a command that succeeds has not failed", "PostToolUse.Bash", {
    failed: false,

    backgroundId: undefined,
  }],
  ["a failed call keeps its event's name", "PostToolUseFailure.Bash", {
    event: "PostToolUseFailure",
    failed: true,
  }],
  ["a call that a hook blocked has failed", "PostToolUse.TaskUpdate.blocked", { failed: true }],
  ["an interrupted command has failed", "PostToolUse.Bash", { failed: true }, {
    tool_response: { interrupted: true },
  }],
  ["an exit code that the client excuses has failed", "PostToolUse.Bash", { failed: true }, {
    tool_response: { returnCodeInterpretation: "No matches found" },
  }],
  ["a response may be plain text", "PostToolUse.Bash", { failed: false }, { tool_response: "hi" }],
  ["a background agent gives its id", "PostToolUse.Agent.background", {
    backgroundId: "a40f22586b2c2e925",
  }],
  ["a finished agent is not in the background", "PostToolUse.Agent", { backgroundId: undefined }],
  ["a background command gives its id", "PostToolUse.Bash", { backgroundId: "b1" }, {
    tool_response: { backgroundTaskId: "b1" },
  }],
  ["a starting agent is named", "SubagentStart", { agent: EXECUTOR }],
  ["a plugin's agent keeps its prefix", "SubagentStart.plugin-agent", {
    agent: { id: "a5550bccec5efc944", type: "gates:reviewer" },
  }],
  ["an ending agent gives its message and model", "SubagentStop", {
    agent: EXECUTOR,
    message: "exec finished",
    model: "claude-sonnet-5-6",
  }],
  ["an agent may end with no message", "SubagentStop", { message: "" }, {
    last_assistant_message: null,
  }],
  ["the compaction agent has no type", "SubagentStop.compaction", {
    agent: { id: "a0c313cdb01db48eb", type: "" },
  }],
  ["a stop may leave nothing running", "Stop", { backgroundTasks: [] }],
  ["a stop names the agents that still run", "Stop.background-running", {
    backgroundTasks: [{ id: "a40f22586b2c2e925", isAgent: true }],
  }],
  ["a stop leaves out tasks that have ended", "Stop", {
    backgroundTasks: [{ id: "b", isAgent: false }],
  }, {
    background_tasks: [{ id: "a", type: "subagent", status: "completed" }, {
      id: "b",
      type: "shell",
    }],
  }],
  ["a completed task gives its words", "TaskCompleted", {
    subject: "step-01",
    description: "vault/f/step-01.md",
  }],
  ["a settings change gives its file", "ConfigChange.local_settings", {
    path: `${PROJECT}/.claude/settings.local.json`,
  }],
  ["a prompt gives its text", "UserPromptSubmit", { prompt: "go" }],
  ["a slash command gives its name and arguments", "UserPromptExpansion", {
    command: "close-out",
    args: "a b",
  }],
  ...["startup", "resume", "clear", "compact"].map((
    source,
  ) => [`a session may start by ${source}`, `SessionStart.${source}`, { source }]),
  ["a session's end is read", "SessionEnd.clear", { event: "SessionEnd" }],
];

for (const [name, fixture, expected, changes] of EVENTS) {
  Deno.test(name, () => assertFields(read(fixture, changes), expected));
}

const CALLS = [
  ["Write is an edit", "PreToolUse.Write", {
    kind: "edit",
    name: "Write",
    path: `${PROJECT}/a.md`,
  }],
  ["Edit is an edit", "PreToolUse.Edit", { kind: "edit", name: "Edit", path: `${PROJECT}/a.md` }],
  ["MultiEdit is an edit", "PreToolUse.Edit", { kind: "edit", name: "MultiEdit" }, {
    tool_name: "MultiEdit",
  }],
  ["NotebookEdit is an edit of its notebook", "PreToolUse.NotebookEdit", {
    kind: "edit",
    path: `${PROJECT}/n.ipynb`,
  }],
  ["a relative path starts from the session's folder", "PreToolUse.Write", {
    path: `${PROJECT}/web/a.ts`,
  }, call("Write", { file_path: "api/../web/a.ts" })],
  ["Read is no edit", "PostToolUse.Read", { kind: "read", path: `${PROJECT}/a.md` }],
  ["Bash is a shell call", "PreToolUse.Bash", {
    kind: "shell",
    command: "echo hi",
    background: false,
  }],
  [
    "Bash may run in the background",
    "PreToolUse.Bash",
    { background: true },
    call("Bash", { command: "x", run_in_background: true }),
  ],
  ["Monitor is a shell call in the background", "PreToolUse.Monitor", {
    kind: "shell",
    command: "touch monitor.txt",
    background: true,
  }],
  ["Agent gives its type and prompt", "PreToolUse.Agent", {
    kind: "agent",
    type: "executor",
    prompt: "vault/f/plans/t/step-01-executor.md",
    description: "run executor",
    name: undefined,
  }],
  [
    "Task is an agent call too",
    "PreToolUse.Agent",
    { kind: "agent", type: "", name: "bob" },
    call("Task", { name: "bob" }),
  ],
  ["SendMessage gives its text", "PreToolUse.SendMessage", {
    kind: "message",
    message: "do step 2",
  }],
  ["SendMessage gives both spellings of its recipient", "PreToolUse.SendMessage", {
    to: ["bob", "a1"],
  }, call("SendMessage", { to: "bob", recipient: "a1" })],
  ["ExitPlanMode has its plan in the input before the call", "PreToolUse.ExitPlanMode", PLAN],
  ["ExitPlanMode has its plan in the response after the call", "PostToolUse.ExitPlanMode", PLAN],
  ...["CronCreate", "ScheduleWakeup"].map((
    tool,
  ) => [
    `${tool} schedules a prompt`,
    "PreToolUse.Bash",
    { kind: "schedule", prompt: "go" },
    call(tool, { prompt: "go" }),
  ]),
  [
    "TaskStop names its task",
    "PreToolUse.Bash",
    { kind: "stop-task", task: "bob" },
    call("TaskStop", { task_id: "bob" }),
  ],
  ["TaskStop prefers the id in its response", "PostToolUse.Bash", { task: "a1" }, {
    ...call("TaskStop", { task_id: "bob" }),
    tool_response: { task_id: "a1" },
  }],
  ["any other tool is of no interest", "PreToolUse.Skill", { kind: "other" }],
];

for (const [name, fixture, expected, changes] of CALLS) {
  Deno.test(name, () => assertFields(read(fixture, changes).tool, expected));
}

Deno.test("every captured call keeps its id and its input", () => {
  for (const file of Deno.readDirSync(new URL("../fixtures/payloads", import.meta.url))) {
    const name = /^((?:Pre|Post)ToolUse.*)\.json$/.exec(file.name)?.[1];
    if (!name) continue;
    const { tool_use_id: id, tool_input: input } = captured(name);
    assertFields(read(name).tool, { id, input });
  }
});

const UNREADABLE = [
  ["no event", "Stop", { hook_event_name: undefined }, '"hook_event_name"'],
  ["an empty session", "Stop", { session_id: "" }, '"session_id"'],
  ["a folder that is not text", "Stop", { cwd: 7 }, '"cwd"'],
  ["an ending agent and no id", "SubagentStop", { agent_id: undefined }, '"agent_id"'],
  ["an edit and no file", "PreToolUse.Write", { tool_input: null }, "names no file"],
];

for (const [name, fixture, changes, cause] of UNREADABLE) {
  Deno.test(`a payload with ${name} is refused`, () => {
    assertThrows(() => read(fixture, changes), Failure, cause);
  });
}

Deno.test("input that is not a JSON object is refused", () => {
  for (const text of ["", "{", "[]", "null", '"Stop"']) {
    assertThrows(() => parsePayload("Stop", text), Failure, "the hook's input");
  }
});

Deno.test("the client's messages about agents are not the person's prompts", () => {
  const prompts = ["", ".task-notification", ".agent-message"].map((kind) =>
    read(`UserPromptSubmit${kind}`).prompt
  );
  assertEquals([...prompts, "What is <agent-message>?"].map(isMachinePrompt), [
    false,
    true,
    true,
    false,
  ]);
});
