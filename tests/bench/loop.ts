// The hooks of the loop and of the panel, each as it does its real work.
import { write } from "../../lib/install/simulation/script.ts";
import { PASS, PLAN } from "../support/panel.ts";
import { execute, launch, play } from "../support/workspace.ts";
import { hookCase } from "./measure.ts";

/** Takes a workspace whose plan is approved, and leaves it with an executor running on step 1. */
export async function loopCases(w) {
  const [step] = w.p.steps;
  const checkpoint = () =>
    w.checkpoint([
      w.p.folder,
      ...["sessions", "receipts"].map((name) => `${w.state}/${name}`),
    ]);
  const fire = (script, hook_event_name, fields, rest) => ({
    ...hookCase(w, script, {
      hook_event_name,
      session_id: w.s.session,
      prompt_id: w.s.promptId,
      ...fields,
    }),
    expect: /^$/,
    runs: 10,
    ...rest,
  });
  const dispatch = (subagent_type, prompt = step) => ({
    tool_name: "Agent",
    tool_use_id: "bench",
    tool_input: { subagent_type, prompt },
  });
  const file = w.write(`${w.home}/.claude/plans/a.md`, PLAN);
  const critic = await launch(w.s, "plan-critic", file);
  const ready = await checkpoint();
  await play(w.s, execute(step, write(w.path("api/new.js"), "new\n")));
  const reported = await checkpoint();
  const reviewer = await launch(w.s, "reviewer", step);
  const reviewing = await checkpoint();
  await ready();
  const executor = await launch(w.s, "executor", step);
  const shell = {
    ...executor,
    tool_name: "Bash",
    tool_use_id: "shell",
    tool_input: { command: "ls" },
  };
  await w.s.fire("PreToolUse", shell);
  const running = await checkpoint();
  const whileRunning = { before: running };
  return {
    "Starting an executor": fire("dispatch", "PreToolUse", dispatch("executor"), {
      before: ready,
      expect: /Your step/,
    }),
    "Filing its report": fire("agent_stop", "SubagentStop", {
      ...executor,
      last_assistant_message: "Done.",
    }, whileRunning),
    "Starting a reviewer, with its packet": fire("dispatch", "PreToolUse", dispatch("reviewer"), {
      before: reported,
      expect: /\+new/,
    }),
    "Filing its review": fire("agent_stop", "SubagentStop", {
      ...reviewer,
      last_assistant_message: "APPROVED",
    }, { before: reviewing }),
    "Stop, sending the orchestrator back": fire("stop", "Stop", {}, {
      before: ready,
      expect: /is not finished/,
    }),
    "A prompt": fire("prompt", "UserPromptSubmit", { prompt: "Go on." }, { before: ready }),
    "TaskCompleted": fire("task_completed", "TaskCompleted", { task_subject: "Step 1" }, {
      expect: /still owes/,
    }),
    "ConfigChange": fire("config_change", "ConfigChange", {
      source: "project_settings",
      file_path: w.settings,
    }),
    "A typed ruling": fire("typed_command", "UserPromptExpansion", {
      command_name: "vaultgate-override",
      command_args: "skip --step 2 --reason x",
    }, { before: ready, expect: /Recorded/ }),
    "SessionEnd": fire("session_end", "SessionEnd", {}, { before: ready }),
    "ExitPlanMode, refusing": fire("panel", "PreToolUse", {
      tool_name: "ExitPlanMode",
      tool_input: { planFilePath: file },
    }, { expect: /GATE: Round/ }),
    "Filing a critic's review": fire("critic_stop", "SubagentStop", {
      ...critic,
      last_assistant_message: PASS,
    }, { before: ready }),
    "Mirroring an accepted plan": fire("plan_accepted", "PostToolUse", {
      tool_name: "ExitPlanMode",
      tool_response: { plan: PLAN, filePath: file },
    }, { expect: /is saved as/ }),
    "An agent's return": fire("agent_result", "PostToolUse", {
      ...dispatch("executor"),
      tool_response: { status: "completed" },
    }, whileRunning),
    "An agent's start": fire("agent_start", "SubagentStart", executor, whileRunning),
    "After the orchestrator's shell command": fire("shell_result", "PostToolUse", {
      tool_name: "Bash",
    }),
    "After an executor's shell command": fire("shell_result", "PostToolUse", shell, whileRunning),
    "Guard, an executor's edit": fire("guard", "PreToolUse", {
      ...executor,
      tool_name: "Write",
      tool_input: { file_path: w.path("api/a.js") },
    }, whileRunning),
  };
}
