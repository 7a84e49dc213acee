// Offers the notes that cite a file which an agent reads or edits. Most files have none, and
// finding that out takes two `stat` calls in a vault of any size.
import { warnOnFailure } from "../../base/errors.ts";
import { tryObject } from "../../base/json.ts";
import { realTarget } from "../../base/paths.ts";
import { readText, statOf } from "../../base/read.ts";
import type { Payload } from "../../claude/payload.ts";
import { memoryFolder } from "../../knowledge/records/layout.ts";
import { citedFolder, isIndexDue, listName } from "../../knowledge/search/cited_files.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { offeredFile, pushesNotes } from "./offered.ts";

export async function notesOnFile(
  workspace: Workspace,
  payload: Payload,
  named: string,
): Promise<string | undefined> {
  if (!pushesNotes(workspace)) return;
  return await warnOnFailure(workspace.env, `Cannot look for notes on "${named}".`, async () => {
    const root = memoryFolder(workspace);
    const path = realTarget(named);
    if (isIndexDue(workspace, root)) {
      const { updateIndexIfDue } = await import("../../knowledge/search/candidates.ts");
      await updateIndexIfDue(workspace, root);
    }
    if (!statOf(`${citedFolder(workspace, root)}/${listName(path)}`)) return;
    if (tryObject(readText(offeredFile(workspace, payload)) ?? "")?.[path]) return;
    return (await import("./offers.ts")).offerForFile(workspace, payload, path);
  });
}
