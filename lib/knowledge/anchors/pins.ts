// A note about work that is not committed yet names each file's content, since no commit has it.
// For those files the content decides, so the note stays fresh through a commit, a squash or a rebase.
import { unlessFailed } from "../../base/errors.ts";
import { readText, statOf } from "../../base/read.ts";
import { normalized } from "../../base/text.ts";
import { gitLines } from "../../git/run.ts";
import { storeOptions, withScratch } from "../../git/store.ts";
import { fieldValues } from "../../markdown/frontmatter.ts";
import { parseNote } from "../../markdown/sections.ts";
import type { CitationFinding, Comparison } from "./compare.ts";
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

/** Each file as it is now, by `repo:path`. The blob of a file that is gone is empty. */
type Blobs = Map<string, { blob: string; file: string }>;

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

/** It leaves out the files of a repo that is not on this machine. */
export async function presentBlobs(
  { workspace, repos }: Locator,
  pins: Pin[],
): Promise<Blobs> {
  const blobs: Blobs = new Map();
  for (const { name, path: top, workTree } of repos) {
    const own = pins.filter(({ repo }) => repo === name);
    for (const pin of own) blobs.set(keyOf(pin), { blob: "", file: "" });
    const present = own.filter(({ path }) => statOf(`${top}/${path}`)?.isFile);
    if (!present.length) continue;
    const args = ["hash-object", "--", ...present.map(({ path }) => `${top}/${path}`)];
    const ids = await withScratch(
      await storeOptions(workspace, workTree),
      (options) => gitLines(args, options),
    );
    present.forEach((pin, at) =>
      blobs.set(keyOf(pin), { blob: ids[at], file: `${top}/${pin.path}` })
    );
  }
  return blobs;
}

/** Whether the file is as it was, or still has the lines that the note concerns. */
export function isUnchanged(pin: Pin, blobs: Blobs): boolean {
  const { blob = "", file = "" } = blobs.get(keyOf(pin)) ?? {};
  if (!blob || blob.startsWith(pin.blob)) return Boolean(blob);
  return hasPassages(unlessFailed(() => readText(file)) ?? "", pin.passages);
}

/** The comparison for one note, with its pins instead of its commits wherever it has one. */
export function withPins(found: Comparison, pins: Pin[], blobs: Blobs): Comparison {
  const known = new Map(
    pins.filter((pin) => blobs.has(keyOf(pin))).map((pin) => [keyOf(pin), pin]),
  );
  if (!known.size) return found;
  const applyPins = ({ target, anchor, changes, doubt }: CitationFinding): CitationFinding => {
    const pin = known.get(keyOf(target));
    if (!pin || !anchor) {
      const others = changes.filter(({ path }) => !known.has(keyOf({ repo: target.repo, path })));
      // A span that names nothing here is no reason to doubt the files that are known.
      const isCited = target.found || pins.some((each) => keyOf(each) === keyOf(target));
      return { target, anchor, changes: others, doubt: isCited ? doubt : undefined };
    }
    const kind = blobs.get(keyOf(pin))!.blob ? "modified" : "deleted";
    return {
      target,
      anchor,
      changes: isUnchanged(pin, blobs) ? [] : [{ kind, path: target.path }],
    };
  };
  return {
    problemWith: () => undefined,
    findings: (citation, anchors) => found.findings(citation, anchors).map(applyPins),
  };
}
