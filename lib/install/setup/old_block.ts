// Before 0.2.0 the orchestrator's rules were a block in CLAUDE.md. Any CLAUDE.md stops the client
// from loading AGENTS.md, so an upgrade and an uninstall take the block out.
import { exactHash } from "../../claude/agent_files.ts";
import type { Manifest } from "../../workspace/manifest.ts";
import { RULES_FILE } from "../../workspace/workspace.ts";
import { type Marks, splitAtBlock, withoutBlock } from "./block.ts";
import type { Edits } from "./edits.ts";

export const OLD_FILE = "CLAUDE.md";
const MARKS: Marks = { begin: "<!-- vaultgate:begin -->", end: "<!-- vaultgate:end -->" };
/** The hash of the stock block, for a clone that has a teammate's CLAUDE.md and no manifest. */
const RELEASED = "9065850706154388";

/**
 * Takes the block out, and the file too if it was made for the block. An upgrade turns a block that
 * the user edited into the rules file, unless there is one. Any other edited block stays.
 */
export async function removeOldBlock(
  edits: Edits,
  manifest: Manifest | undefined,
  during: "upgrade" | "uninstall",
): Promise<void> {
  const path = edits.path(OLD_FILE);
  const whole = edits.read(path) ?? "";
  const text = splitAtBlock(whole, MARKS, path)?.inside;
  if (text === undefined) return;
  if (![manifest?.templates[OLD_FILE], RELEASED].includes(await exactHash(text))) {
    const rules = edits.path(RULES_FILE);
    if (during === "uninstall" || edits.read(rules) !== undefined) {
      const advice = during === "upgrade"
        ? `Move what you need to ${RULES_FILE}, and delete it.`
        : "Delete it by hand.";
      edits.notes.push(`Kept the vaultgate block in ${OLD_FILE}, which you edited. ${advice}`);
      return;
    }
    edits.set(rules, `${text}\n`);
  }
  edits.set(path, withoutBlock(whole, MARKS, path, manifest?.originals[OLD_FILE] ?? null));
}
