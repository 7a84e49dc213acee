// What goes with a plan from plan mode into the gated loop.
import { fieldText } from "../markdown/frontmatter.ts";
import { parseNote } from "../markdown/sections.ts";
import type { Handover } from "../plans/import/outline.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { planHash } from "./plan_file.ts";
import { readPanels } from "./receipts.ts";
import { rowList } from "./review.ts";
import { hasFailed } from "./state.ts";

/** `text` is the plan, wherever it has been copied to, or its decision record. */
export async function handoverOf(workspace: Workspace, text: string): Promise<Handover> {
  const hash = fieldText(parseNote(text), "plan_hash") || await planHash(text);
  const panels = readPanels(workspace);
  const round = panels.flatMap(({ rounds }) => rounds)
    .findLast((each) => each.plan === hash && each.reviews.length && !hasFailed(each));
  return {
    warnings: rowList(round?.reviews.flatMap(({ warnings }) => warnings) ?? []),
    session: panels.find(({ proposed }) => proposed?.plan === hash)?.proposed?.session,
  };
}
