// Whether an agent that reads or edits a file has notes to hear of. Most files have none, and that
// answer takes two stats in a vault of any size.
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
    const [root, path] = [memoryFolder(workspace), realTarget(named)];
    if (isIndexDue(workspace, root)) {
      await (await import("../../knowledge/search/candidates.ts")).updateIndexIfDue(
        workspace,
        root,
      );
    }
    if (!statOf(`${citedFolder(workspace, root)}/${listName(path)}`)) return;
    if (tryObject(readText(offeredFile(workspace, payload)) ?? "")?.[path]) return;
    return (await import("./offers.ts")).offerForFile(workspace, payload, path);
  });
}
