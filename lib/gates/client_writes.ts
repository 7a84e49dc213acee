// An edit to the client's own files: its settings and its agents.
import { editedText } from "../claude/edit.ts";
import { disarming } from "../install/tamper.ts";
import { isOpen } from "../plans/state.ts";
import { attachedStates } from "../plans/store.ts";
import { fieldValues } from "../vault/fields.ts";
import { nameOf } from "../vault/paths.ts";
import { CONFIG_LIMIT, readText } from "../vault/read.ts";
import { parseNote } from "../vault/sections.ts";
import { gatedAgent, isCritic } from "./roles.ts";
import type { Scene } from "../plans/scene.ts";

/** The agents that the file defines, now or after the edit. The client goes by its `name:`. */
function definedAgents({ payload }: Scene, path: string): string[] {
  const before = readText(path) ?? "";
  const names = [before, editedText(payload, before) ?? ""]
    .flatMap((text) => fieldValues(parseNote(text), "name"));
  return [nameOf(path).slice(0, -3), ...names];
}

export async function agentFileRefusal(scene: Scene, path: string): Promise<string | undefined> {
  const names = definedAgents(scene, path);
  if (scene.session.planFile && names.some(isCritic)) {
    return "the critic does not change while a plan is before the panel. Leave it to the user.";
  }
  if (
    !names.some(gatedAgent) || !(await attachedStates(scene.workspace, scene.session)).some(isOpen)
  ) return;
  return "the executor and the reviewer do not change while a plan is open. Leave it to the user.";
}

export function settingsRefusal({ workspace, payload }: Scene, path: string): string | undefined {
  const after = editedText(payload, readText(path, CONFIG_LIMIT) ?? "");
  if (after === undefined) return "the edit does not match the file. Read it again.";
  const cause = disarming(workspace, path, after);
  return cause && `${cause}, which could switch the gates off. Leave that to the user.`;
}
