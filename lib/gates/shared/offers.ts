// Offers notes that nobody asked for, each once to an agent.
import { isBoolean } from "../../base/json.ts";
import { changeJson, recordReader } from "../../base/json_state.ts";
import { statOf } from "../../base/read.ts";
import { oneLine } from "../../base/text.ts";
import { listNotes, notesCiting } from "../../knowledge/memory/cited_notes.ts";
import { memoryFolder } from "../../knowledge/records/layout.ts";
import { offerText } from "../../knowledge/search/listing.ts";
import type { Workspace } from "../../workspace/workspace.ts";

const MAX_NOTES = 3;
const WAIT_SECONDS = 2;
const readOffered = recordReader(isBoolean);

/** Offers the first few `paths` that the agent's `record` lacks, at most once for each cited `file`. */
export async function offer(
  workspace: Workspace,
  record: string,
  { which, paths, file }: { which: string; paths: string[]; file?: string },
): Promise<string> {
  const root = memoryFolder(workspace);
  // Record the notes before listing them, since an agent may read several files at once.
  const claimed = await changeJson(record, readOffered, (offered) => {
    if (file && offered[file]) return [];
    const fresh = paths.values().filter((path) => !offered[path] && statOf(`${root}/${path}`))
      .take(MAX_NOTES).toArray();
    for (const key of file ? [file, ...fresh] : fresh) offered[key] = true;
    return fresh;
  }, WAIT_SECONDS);
  const notes = await listNotes(workspace, root, claimed, MAX_NOTES);
  return offerText(`vaultgate: ${which}`, notes, root);
}

export async function offerForFile(
  workspace: Workspace,
  record: string,
  path: string,
): Promise<string> {
  const code = (await import("../guard/code_file.ts")).codeFileAt(workspace, path);
  const paths = code ? notesCiting(workspace, memoryFolder(workspace), [code]) : [];
  if (!code || !paths.length) return "";
  const which = `notes that cite ${oneLine(`${code.repo.name}:${code.file}`)}`;
  return offer(workspace, record, { which, paths, file: path });
}
