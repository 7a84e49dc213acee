// Says whether an agent is to be offered notes that it did not ask for. Most files are cited by
// none, and finding that out takes two `stat` calls in a vault of any size.
import { warnOnFailure } from "../../base/errors.ts";
import { tryObject } from "../../base/json.ts";
import { realTarget } from "../../base/paths.ts";
import { readText, statOf } from "../../base/read.ts";
import type { HookCall } from "../../claude/hook.ts";
import { memoryFolder } from "../../knowledge/records/layout.ts";
import { citedFolder, isIndexDue, listName } from "../../knowledge/search/cited_files.ts";
import { OFFERED, safeName, sessionFolder } from "../../workspace/sessions.ts";

export function pushesNotes({ workspace }: HookCall): boolean {
  const { push, storage } = workspace.config.memory;
  return push && storage !== "disabled";
}

/** The file whose keys are the notes offered to this agent, and the files that prompted them. */
export function offeredFile({ workspace, payload: { session, agent } }: HookCall): string {
  return `${sessionFolder(workspace, session)}/${OFFERED}/${safeName(agent?.id ?? "main")}.json`;
}

/** Offers the notes that cite a file which the agent reads or edits. */
export async function notesOnFile(call: HookCall, named: string): Promise<string | undefined> {
  if (!pushesNotes(call)) return;
  const { workspace } = call;
  return await warnOnFailure(workspace.env, `Cannot look for notes on "${named}".`, async () => {
    const root = memoryFolder(workspace);
    const path = realTarget(named);
    if (isIndexDue(workspace, root)) {
      const { updateIndexIfDue } = await import("../../knowledge/search/candidates.ts");
      await updateIndexIfDue(workspace, root);
    }
    if (!statOf(`${citedFolder(workspace, root)}/${listName(path)}`)) return;
    const record = offeredFile(call);
    if (tryObject(readText(record) ?? "")?.[path]) return;
    return (await import("./offers.ts")).offerForFile(workspace, record, path);
  });
}
