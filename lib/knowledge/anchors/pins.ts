// A note about work that is not committed yet names each file's content, since no commit has it.
// For those files the content decides, so the note stays fresh through a commit, a squash or a rebase.
import { unlessFailed } from "../../base/errors.ts";
import { readText, statOf } from "../../base/read.ts";
import { normalized } from "../../base/text.ts";
import { gitLines } from "../../git/run.ts";
import { storeOptions, withScratch } from "../../git/store.ts";
import { fieldValues } from "../../markdown/frontmatter.ts";
import { parseNote } from "../../markdown/sections.ts";
import type { Locator } from "./locator.ts";
import { hasPassages } from "./passages.ts";

export const PINS_FIELD = "anchor_files";
const ID_LENGTH = 12;

export interface Pin {
  repo: string;
  /** From the repo's top. */
  path: string;
  /** The id of its blob, or how that starts. */
  blob: string;
  /** The lines that the note concerns. With none, it concerns the whole file. */
  passages: string[];
}

export interface PinnedFile {
  blob?: string;
  /** Absent while the file is as it was, or still has the lines that the note concerns. */
  change?: "modified" | "deleted";
}

export function keyOf({ repo, path }: Pick<Pin, "repo" | "path">): string {
  return `${repo}:${normalized(path)}`;
}

/** `<repo>:<path> <blob>`, and then each passage. */
export function formatPin(pin: Pin): string {
  return [keyOf(pin), pin.blob.slice(0, ID_LENGTH), ...pin.passages].join(" ");
}

export function pinsOf(text: string, locator: Locator): Pin[] {
  if (!text.includes(PINS_FIELD)) return [];
  return fieldValues(parseNote(text), PINS_FIELD).flatMap((value) => {
    const [, repo, path, blob, rest] =
      /^([^:]+):(.+) ([0-9a-f]{7,64})((?: \d+:\w+)*)$/.exec(value) ?? [];
    return blob && !path.split("/").includes("..")
      ? { repo: locator.nameOf(repo), path, blob, passages: rest.split(" ").slice(1) }
      : [];
  });
}

/** The file of each pin, as it is now. It leaves out a repo that is not on this machine. */
export async function comparePins(
  { workspace, repos }: Locator,
  pins: Pin[],
): Promise<Map<Pin, PinnedFile>> {
  const files = new Map<Pin, PinnedFile>();
  for (const { name, path: top, workTree } of repos) {
    const own = pins.filter(({ repo }) => repo === name);
    for (const pin of own) files.set(pin, { change: "deleted" });
    const present = own.filter(({ path }) => statOf(`${top}/${path}`)?.isFile);
    if (!present.length) continue;
    const paths = present.map(({ path }) => `${top}/${path}`);
    const store = await storeOptions(workspace, workTree);
    const blobs = await withScratch(store, (git) => gitLines(["hash-object", "--", ...paths], git));
    for (const [at, pin] of present.entries()) {
      const isKept = blobs[at].startsWith(pin.blob) ||
        hasPassages(unlessFailed(() => readText(paths[at])) ?? "", pin.passages);
      files.set(pin, { blob: blobs[at], change: isKept ? undefined : "modified" });
    }
  }
  return files;
}
