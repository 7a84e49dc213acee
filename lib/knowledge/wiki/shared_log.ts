// Shares the wiki's log through git. Two people who append to one file always conflict, so git
// ignores `log.md`, and carries its entries in files that are each written once. They are JSON
// lines: git would take Markdown for the log itself renamed, in a different way in each clone.
import { digest } from "../../base/digest.ts";
import { tryObject } from "../../base/json.ts";
import { vaultPath } from "../../base/paths.ts";
import { entryNames, readText } from "../../base/read.ts";
import { inOrder, splitLines } from "../../base/text.ts";
import { updateText, writeFile } from "../../base/write.ts";
import { protectFromFormatters, withoutMarks } from "../../markdown/layout.ts";
import { WIKI } from "../records/layout.ts";
import { ownsWikiLog, WIKI_LOG } from "../records/vault_files.ts";

const FOLDER = `${WIKI}/.log`;

function sharedEntries(folder: string): string[] {
  return entryNames(folder).filter((name) => /^\w+\.jsonl$/.test(name))
    .flatMap((name) => splitLines(readText(`${folder}/${name}`, Infinity) ?? ""))
    .map((line) => tryObject(line)?.entry).filter((entry) => typeof entry === "string");
}

/** Gives the log and the folder each other's entries. The caller holds the vault's lock. */
export async function shareLog(vault: string): Promise<void> {
  if (!ownsWikiLog(vault)) return;
  const log = vaultPath(vault, WIKI_LOG);
  const folder = vaultPath(vault, FOLDER);
  const lines = splitLines(withoutMarks(readText(log, Infinity) ?? "# Wiki Log"));
  const [head, ...own] = lines.join("\n").split(/^(?=## \[)/m).map((each) => each.trim());
  const here = new Set(own);
  const shared = new Set(sharedEntries(folder));
  const added = [...here.difference(shared)];
  const text = added.map((entry) => `${JSON.stringify({ entry })}\n`).join("");
  if (text) writeFile(`${folder}/${await digest(text)}.jsonl`, text);
  if (shared.isSubsetOf(here)) return;
  const timeOf = (entry: string): string => entry.slice(0, entry.indexOf("]"));
  const all = [...own, ...shared.difference(here)].sort((a, b) => inOrder(timeOf(a), timeOf(b)));
  updateText(
    log,
    () => [head, ...all].map((each) => protectFromFormatters(`${each}\n`)).join("\n"),
    Infinity,
  );
}
