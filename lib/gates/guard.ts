// The gate on edit tools and shell commands. It runs on every such call, so it imports the rules
// for a kind of file or command only when a call needs them.
import { Refusal, unlessFailed } from "../base/errors.ts";
import { readObject } from "../base/json.ts";
import { lastName, realTarget } from "../base/paths.ts";
import { readText, statOf } from "../base/read.ts";
import type { HookCall } from "../claude/hook.ts";
import type { Reply } from "../claude/reply.ts";
import type { ToolCall } from "../claude/tools.ts";
import type { Session } from "../workflow/session.ts";
import { earlierFile, lineFile, sessionFile } from "../workspace/sessions.ts";

/** Only a command with one of these words can break a rule. */
const GUARDED_WORDS =
  /vaultgate|override|ledger|\.claude|close-out|\b(rm|mv|clean|stash|push|gh|add)\b/i;
/** Only a command with one of these words, or a redirection to a file, is watched for lost work. */
const DISCARDING_WORDS =
  /\b(reset|clean|checkout|restore|switch|rm|mv|cp|tee|truncate|unlink|shred|delete)\b|>(?![&>]|\s*\/dev\/)/;
/** An agent's git command with one of these may change what a worktree shares, or publish a message. */
const GIT_WORDS = /\b(switch|checkout|branch|worktree|update-ref|fetch|rebase|config|tag|commit)\b/;

/** Whether the session's record has the file's name, or a folder. Only then are the rules for a Write loaded. */
function mayBePersons({ workspace, payload }: HookCall, path: string): boolean {
  if (!statOf(path)) return false;
  const record = readText(earlierFile(workspace, payload.session), Infinity) ?? "";
  return record.includes(JSON.stringify(lastName(path)).slice(1)) || record.includes('/"');
}

async function gateEdit(call: HookCall, tool: ToolCall<"edit">): Promise<Reply> {
  const { workspace, payload } = call;
  const target = (await import("./guard/targets.ts")).classify(workspace, tool.path);
  if (target.kind === "free") return {};
  if (target.kind === "memory") return (await import("./guard/memory.ts")).guardMemory(tool);
  if (target.kind === "note") {
    return (await import("./guard/notes.ts")).guardNote(call, tool, target);
  }
  // A session that has never touched a plan may edit any code.
  const isFree = target.kind === "other" && payload.isStranger && !workspace.config.strict;
  const reply = isFree ? {} : await (await import("./guard/edit.ts")).guardEdit(call, tool, target);
  const mayDiscard = tool.name === "Write" && target.kind === "other" &&
    mayBePersons(call, target.path);
  const ask = mayDiscard
    ? await (await import("./guard/discards.ts")).gateDiscards(call, tool)
    : undefined;
  if (statOf(`${workspace.state}/checks`)) {
    const { claimFile } = await import("../evidence/checkouts/outputs.ts");
    await claimFile(workspace, realTarget(tool.path));
  }
  return { ...reply, ask };
}

/** If the line may run a check directly, records the state of the files before it runs. */
async function watchLine({ workspace, payload }: HookCall, tool: ToolCall<"shell">): Promise<void> {
  const session: Partial<Session> | undefined = readObject(sessionFile(workspace, payload.session));
  const runs = session?.runs ?? [];
  const checks = [
    ...Object.values(workspace.config.checks),
    ...runs.flatMap((run) => run.check ?? []),
  ];
  const line = tool.command.trim();
  if (!checks.some((check) => line.endsWith(check.split("&&").at(-1)!.trim()))) return;
  const plan = runs.findLast(({ agent }) => agent && agent === payload.agent?.id)?.plan;
  const { beginLine } = await import("../workflow/checks/shell_lines.ts");
  await beginLine(workspace, plan, line, lineFile(workspace, payload.session, tool.id));
}

export async function guard(call: HookCall<"PreToolUse">): Promise<Reply> {
  const { tool, agent, isStranger } = call.payload;
  if (tool.kind === "edit") return gateEdit(call, tool);
  // A scheduled prompt reaches the client as if the person had typed it.
  if (tool.kind === "schedule" && /^\s*\/(vaultgate-override|close-out)\b/.test(tool.prompt)) {
    throw new Refusal("Only the person types that command. Ask the user to.");
  }
  if (tool.kind !== "shell") return {};

  const words = tool.command.replace(/['"\\]/g, "");
  const isGuarded = GUARDED_WORDS.test(words) || agent?.type === "planner" ||
    (agent && GIT_WORDS.test(words));
  const questions = [
    isGuarded && await (await import("./guard/shell.ts")).gateShell(call, tool.command),
    DISCARDING_WORDS.test(words) &&
    await (await import("./guard/discards.ts")).gateDiscards(call, tool),
  ];
  const ask = questions.filter(Boolean).join("\n") || undefined;
  if (/vaultgate\s+(check|plan[:\s]+ship)\b/.test(words)) {
    return (await import("./guard/calls.ts")).gateCalls(call, tool, ask);
  }
  // A broken config or plan must not stop an ordinary command, which then counts as no check.
  if (!isStranger && !tool.background) await unlessFailed(() => watchLine(call, tool));
  return { ask };
}
