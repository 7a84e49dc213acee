// An edit to the client's own files: its settings, its agents and the orchestrator's rules.
import { lastName, realTarget } from "../../base/paths.ts";
import { CONFIG_LIMIT, readText } from "../../base/read.ts";
import { fold } from "../../base/text.ts";
import { editedText } from "../../claude/edit.ts";
import type { HookCall } from "../../claude/hook.ts";
import { disablingCause } from "../../claude/tamper.ts";
import type { ToolCall } from "../../claude/tools.ts";
import { fieldValues } from "../../markdown/frontmatter.ts";
import { parseNote } from "../../markdown/sections.ts";
import { readPanelSession } from "../../panel/session.ts";
import { isOpen } from "../../plans/state/state.ts";
import { attachedStates } from "../../plans/store/load.ts";
import { gatedAgent, isCritic } from "../../workflow/runs/roles.ts";
import { RULES_FILE } from "../../workspace/workspace.ts";
import { currentSession } from "../shared/session.ts";

/** The agents that the file defines, now or after the edit. The client goes by its `name:`. */
function definedAgents(tool: ToolCall<"edit">): string[] {
  const before = readText(tool.path) ?? "";
  const names = [before, editedText(tool, before) ?? ""]
    .flatMap((text) => fieldValues(parseNote(text), "name"));
  return [lastName(tool.path).slice(0, -3), ...names];
}

export async function agentFileRefusal(call: HookCall, tool: ToolCall<"edit">): Promise<string> {
  const { workspace, payload } = call;
  const names = definedAgents(tool);
  if (readPanelSession(workspace, payload.session).planFile && names.some(isCritic)) {
    return "the critic does not change while a plan is before the panel. Leave it to the user.";
  }
  const isRules = [tool.path, realTarget(tool.path)].some((path) =>
    fold(path).endsWith(`/${RULES_FILE}`) || path === realTarget(`${workspace.root}/${RULES_FILE}`)
  );
  if (!isRules && !names.some(gatedAgent)) return "";
  if (!(await attachedStates(workspace, await currentSession(call))).some(isOpen)) return "";
  const what = isRules ? "vaultgate's rules" : "the executor and the reviewer";
  return `${what} do not change while a plan is open. Leave it to the user.`;
}

export function settingsRefusal(call: HookCall, tool: ToolCall<"edit">): string | undefined {
  const after = editedText(tool, readText(tool.path, CONFIG_LIMIT) ?? "");
  if (after === undefined) return "the edit does not match the file. Read it again.";
  const cause = disablingCause(call.workspace, tool.path, after);
  return cause && `${cause}, which could switch the gates off. Leave that to the user.`;
}
