// The gate on edit tools and shell commands. It runs on every such call, so it imports the rules
// for a kind of file only when a call needs them.
import { Refusal, unlessFailed } from "../base/errors.ts";
import { readObject } from "../base/json.ts";
import { realTarget } from "../base/paths.ts";
import { statOf } from "../base/read.ts";
import type { Payload } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import type { ToolCall } from "../claude/tools.ts";
import type { Session } from "../workflow/session.ts";
import { discardFile, lineFile, sessionFile } from "../workspace/sessions.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { classify } from "./guard/targets.ts";

/** Only a command with one of these words can break a rule. */
const GUARDED_WORDS =
  /vaultgate|override|ledger|\.claude|close-out|\b(rm|mv|clean|stash|push|gh|add)\b/i;
/** Only a command with one of these words, or a redirection to a file, is watched for lost work. */
const DISCARDING_WORDS =
  /\b(reset|clean|checkout|restore|switch|rm|mv|cp|tee|truncate|delete)\b|>(?![&>]|\s*\/dev\/)/;

/** An agent's git command with one of these may change what a worktree shares, or publish a message. */
const GIT_WORDS = /\b(switch|checkout|branch|worktree|update-ref|fetch|rebase|config|tag|commit)\b/;

async function gateEdit(
  workspace: Workspace,
  payload: Payload,
  call: ToolCall<"edit">,
): Promise<Reply> {
  const target = classify(workspace, call.path);
  if (target.kind === "note") {
    return (await import("./guard/notes.ts")).guardNote(workspace, payload, call, target);
  }
  if (target.kind === "free") return {};
  // A session that has never touched a plan may edit any code.
  const gated = workspace.config.strict || statOf(sessionFile(workspace, payload.session));
  const reply = target.kind === "other" && !gated
    ? {}
    : await (await import("./guard/edit.ts")).guardEdit(workspace, payload, call, target);
  if (statOf(`${workspace.state}/checks`)) {
    const { claimFile } = await import("../evidence/checkouts/outputs.ts");
    await claimFile(workspace, realTarget(call.path));
  }
  return reply;
}

/** If the line may run a check directly, records the state of the files before it runs. */
async function watchLine(
  workspace: Workspace,
  payload: Payload,
  call: ToolCall<"shell">,
): Promise<void> {
  const session: Partial<Session> | undefined = readObject(sessionFile(workspace, payload.session));
  if (!session || call.background) return;
  const runs = session.runs ?? [];
  const checks = [
    ...Object.values(workspace.config.checks),
    ...runs.flatMap((run) => run.check ?? []),
  ];
  const line = call.command.trim();
  if (!checks.some((check) => line.endsWith(check.split("&&").at(-1)!.trim()))) return;
  const plan = runs.findLast(({ agent }) => agent && agent === payload.agent?.id)?.plan;

  const { beginLine } = await import("../workflow/checks/shell_lines.ts");
  await beginLine(workspace, plan, line, lineFile(workspace, payload.session, call.id));
}

/** Gates `vaultgate check` and `plan:ship`. If a line calls both, the user is asked once. */
async function gateCalls(
  tool: ToolCall<"shell">,
  payload: Payload,
  open: () => Workspace,
): Promise<Reply> {
  const checks = /check/.test(tool.command)
    ? await (await import("./guard/check.ts")).gateCheck(tool, payload, open)
    : {};
  if (!/ship/.test(tool.command)) return checks;
  const command = String(checks.input?.command ?? tool.command);
  const { gateShip } = await import("./guard/ship.ts");
  const ships = await gateShip({ ...tool, command }, payload, open);
  return ships.ask ? { ...ships, ask: [checks.ask, ships.ask].filter(Boolean).join("\n") } : checks;
}

export async function guard(payload: Payload<"PreToolUse">, open: () => Workspace): Promise<Reply> {
  const { tool } = payload;
  if (tool.kind === "edit") return gateEdit(open(), payload, tool);
  // A scheduled prompt reaches the client as if the person had typed it.
  if (tool.kind === "schedule" && /^\s*\/(vaultgate-override|close-out)\b/.test(tool.prompt)) {
    throw new Refusal("Only the person types that command. Ask the user to.");
  }
  if (tool.kind !== "shell") return {};

  const words = tool.command.replace(/['"\\]/g, "");
  const mayBePlanner = payload.agent?.type === "planner";
  if (GUARDED_WORDS.test(words) || mayBePlanner || (payload.agent && GIT_WORDS.test(words))) {
    await (await import("./guard/shell.ts")).gateShell(tool.command, payload, open);
  }
  if (DISCARDING_WORDS.test(words)) {
    const { watchCommand } = await import("../evidence/safety/shell_watch.ts");
    await unlessFailed(() => {
      const workspace = open();
      return watchCommand(workspace, discardFile(workspace, payload.session, tool.id), words);
    });
  }
  if (/vaultgate\s+(check|plan[:\s]+ship)\b/.test(words)) return gateCalls(tool, payload, open);
  // A broken config or plan must not stop an ordinary command, which then does not count as a
  // check.
  if (!payload.isStranger) await unlessFailed(async () => await watchLine(open(), payload, tool));
  return {};
}
