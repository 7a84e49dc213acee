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
import { lineFile, sessionFile } from "../workspace/sessions.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { classify } from "./guard/targets.ts";

/** Only a command with one of these words can break a rule. */
const GUARDED_WORDS =
  /vaultgate|override|ledger|\.claude|close-out|\b(rm|mv|clean|stash|push|gh)\b/i;

async function gateEdit(
  workspace: Workspace,
  payload: Payload,
  call: ToolCall<"edit">,
): Promise<Reply> {
  const target = classify(workspace, call.path);
  if (target.kind === "note") {
    return (await import("./guard/notes.ts")).guardNote(workspace, payload, call, target);
  }
  // A session that has never touched a plan may edit any code.
  const gated = workspace.config.strict || statOf(sessionFile(workspace, payload.session));
  const reply = target.kind === "free" || (target.kind === "other" && !gated)
    ? {}
    : await (await import("./guard/edit.ts")).guardEdit(workspace, payload, call, target);
  if (statOf(`${workspace.state}/checks`) && target.kind !== "free") {
    await (await import("../evidence/checkouts/outputs.ts")).claimFile(
      workspace,
      realTarget(call.path),
    );
  }
  return reply;
}

/** If the line may be a check that is run directly, notes how things stand before it. */
async function watchLine(
  workspace: Workspace,
  payload: Payload,
  call: ToolCall<"shell">,
): Promise<void> {
  const session = readObject(sessionFile(workspace, payload.session)) as
    | Partial<Session>
    | undefined;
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

/** A line may call both commands, and the person is asked once. */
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
  const ships = await (await import("./guard/ship.ts")).gateShip(
    { ...tool, command },
    payload,
    open,
  );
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
  const reply = GUARDED_WORDS.test(words)
    ? await (await import("./guard/shell.ts")).gateShell(tool.command, payload, open)
    : {};
  if (reply.refuse) return reply;
  if (/vaultgate\s+(check|plan[:\s]+ship)\b/.test(words)) return gateCalls(tool, payload, open);
  // A broken config or plan stops no ordinary command. The line then counts as no check.
  if (!payload.isStranger) await unlessFailed(async () => await watchLine(open(), payload, tool));
  return reply;
}
