// Before 0.2.0 the orchestrator's rules were a block in CLAUDE.md. Any CLAUDE.md stops the client
// from loading AGENTS.md, so an upgrade and an uninstall take the block out.
import type { Manifest } from "../../workspace/manifest.ts";
import { type Marks, splitAtBlock, withoutBlock } from "./block.ts";
import { Edits } from "./edits.ts";
import { textHash } from "./hashes.ts";

export const OLD_FILE = "CLAUDE.md";
const MARKS: Marks = { begin: "<!-- vaultgate:begin -->", end: "<!-- vaultgate:end -->" };
/** The hash of the stock block, for a clone that has a teammate's CLAUDE.md and no manifest. */
const RELEASED = "9065850706154388";

export interface OldBlock {
  text: string;
  /** Whether the user changed it. */
  edited: boolean;
  /** Takes it out, and the file too if that was made for it and holds nothing else. */
  remove(): void;
}

export async function oldBlock(
  edits: Edits,
  manifest: Manifest | undefined,
): Promise<OldBlock | undefined> {
  const path = edits.path(OLD_FILE);
  const whole = edits.read(path) ?? "";
  const text = splitAtBlock(whole, MARKS, path)?.inside;
  if (text === undefined) return;
  const original = manifest?.originals[OLD_FILE] ?? null;
  return {
    text,
    edited: ![manifest?.templates[OLD_FILE], RELEASED].includes(await textHash(text)),
    remove: () => edits.set(path, withoutBlock(whole, MARKS, path, original)),
  };
}
