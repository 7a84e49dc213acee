// The marked blocks of vaultgate's in files of the user's: git's exclude file, and CLAUDE.md.
import { Failure } from "../../base/errors.ts";
import { lineEnding, splitLines, withLastLineEnded } from "../../base/text.ts";
import { exactHash } from "../../claude/agent_files.ts";
import { findWorkTree } from "../../git/work_tree.ts";
import { INSTALL_FOLDER } from "../../workspace/data_folder.ts";
import { RULES_FILE } from "../../workspace/workspace.ts";
import type { Edits } from "./edits.ts";

const GIT_MARKS = ["# vaultgate:begin", "# vaultgate:end"];
const EXCLUDED = [`**/${INSTALL_FOLDER}/`, "**/.claude/settings.local.json"];

export const OLD_FILE = "CLAUDE.md";
const OLD_MARKS = ["<!-- vaultgate:begin -->", "<!-- vaultgate:end -->"];
/** The hash of the stock block, for a clone that has a teammate's CLAUDE.md and no manifest. */
const RELEASED = "9065850706154388";

/** A file's block, if it has one, and the rest of its text. That is null when nothing else is there. */
function cutBlock(
  edits: Edits,
  path: string,
  [begin, end]: string[],
): { inside?: string; rest: string | null } {
  const text = edits.read(path);
  const mark = new RegExp(`^(${begin}|${end})[ \\t]*$`, "m");
  const [before, first, inside, second, after, more] = (text ?? "").split(mark);
  if (!first) return { rest: text ?? null };
  if (first !== begin || second !== end || more) {
    throw new Failure(
      `Cannot update "${path}": it must have one "${begin}" and then one "${end}".`,
    );
  }
  const rest = before.replace(/(\r?\n)\r?\n$/, "$1") + after.replace(/^\r?\n/, "");
  return { inside: splitLines(inside.trim()).join("\n"), rest: rest.trim() ? rest : null };
}

/** Keeps this machine's files out of the repo, so that a teammate without vaultgate is not locked out. */
export function setGitExcludes(edits: Edits, wanted: boolean): void {
  const workTree = findWorkTree(edits.root);
  if (!workTree) return;
  const path = `${workTree.commonDir}/info/exclude`;
  const { inside, rest } = cutBlock(edits, path, GIT_MARKS);
  if (wanted && inside === EXCLUDED.join("\n")) return;
  const lines = [...rest ? [withLastLineEnded(rest)] : [], GIT_MARKS[0], ...EXCLUDED, GIT_MARKS[1]];
  edits.set(path, wanted ? withLastLineEnded(lines.join(lineEnding(rest ?? ""))) : rest);
}

/**
 * Takes the rules of version 0.1 out of CLAUDE.md, and removes a file that held nothing else, since
 * it stops the client from loading AGENTS.md. An upgrade turns a block that the user edited into the
 * rules file, unless there is one. Any other edited block stays.
 */
export async function removeOldBlock(edits: Edits, during: "upgrade" | "uninstall"): Promise<void> {
  const path = edits.path(OLD_FILE);
  const { inside, rest } = cutBlock(edits, path, OLD_MARKS);
  if (inside === undefined) return;
  if (![edits.previous?.templates[OLD_FILE], RELEASED].includes(await exactHash(inside))) {
    const rules = edits.path(RULES_FILE);
    if (during === "uninstall" || edits.read(rules) !== undefined) {
      const advice = during === "upgrade"
        ? `Move what you need to ${RULES_FILE}, and delete it.`
        : "Delete it by hand.";
      edits.note(`Kept the vaultgate block in ${OLD_FILE}, which you edited. ${advice}`);
      return;
    }
    edits.set(rules, `${inside}\n`);
  }
  const original = edits.previous?.originals[OLD_FILE] ?? null;
  edits.set(path, (rest ?? "").trimEnd() === (original ?? "").trimEnd() ? original : rest);
}
