// Offers notes that nobody asked for, each once to an agent.
import { changeJson, recordReader } from "../../base/json_state.ts";
import { statOf } from "../../base/read.ts";
import { isBoolean } from "../../base/shape.ts";
import { oneLine } from "../../base/text.ts";
import type { Payload } from "../../claude/payload.ts";
import { listNotes, notesCiting } from "../../knowledge/memory/cited_notes.ts";
import { memoryFolder } from "../../knowledge/records/layout.ts";
import { offerText } from "../../knowledge/search/listing.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { offeredFile } from "./offered.ts";

const FOR_A_FILE = 3;
const WAIT_SECONDS = 2;

/** Of `paths`, the first few that are new to the agent. `file` is what they cite, and gets one offer. */
export async function offer(
  workspace: Workspace,
  payload: Payload,
  { which, paths, file }: { which: string; paths: string[]; file?: string },
): Promise<string> {
  const root = memoryFolder(workspace);
  // They are claimed first, since an agent reads several files at once.
  const claimed = await changeJson(
    offeredFile(workspace, payload),
    recordReader(isBoolean),
    (offered) => {
      if (file && offered[file]) return [];
      const fresh = paths.values().filter((path) => !offered[path] && statOf(`${root}/${path}`))
        .take(FOR_A_FILE).toArray();
      for (const key of file ? [file, ...fresh] : fresh) offered[key] = true;
      return fresh;
    },
    WAIT_SECONDS,
  );
  return offerText(
    `vaultgate: ${which}`,
    await listNotes(workspace, root, claimed, FOR_A_FILE),
    root,
  );
}

export async function offerForFile(
  workspace: Workspace,
  payload: Payload,
  path: string,
): Promise<string> {
  const code = (await import("../guard/code_file.ts")).codeFileAt(workspace, path);
  const paths = code ? notesCiting(workspace, memoryFolder(workspace), [code]) : [];
  if (!code || !paths.length) return "";
  const which = `notes that cite ${oneLine(`${code.repo.name}:${code.file}`)}`;
  return offer(workspace, payload, { which, paths, file: path });
}
