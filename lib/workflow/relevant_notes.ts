import { memoryRoot } from "../knowledge/records/layout.ts";
import { labelOf, search } from "../knowledge/search/search.ts";
import { textOf, titleOf } from "../markdown/sections.ts";
import { stepSlug } from "../plans/files.ts";
import { loadPlan } from "../plans/store.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Run } from "./run.ts";

const OFFERED = 3;

/** A line for each of the notes that best match an executor's step. */
export async function relevantNotes(workspace: Workspace, run: Run): Promise<string[]> {
  const plan = await loadPlan(workspace, run.plan);
  const step = plan.steps.find(({ key }) => key === run.note);
  if (!step) return [];
  const asked = step.planned.map((part) => textOf(part.lines)).join("\n")
    .replace(/^[^\w\n]{0,20}(?:(?:target )?repos?|check)[^\w\n]{0,20}:.*$|done when/gim, "");
  const query = [titleOf(step.note), stepSlug(step.key), asked, plan.title].join("\n");
  const root = memoryRoot(workspace);
  const request = { query, limit: OFFERED, knowledge: true, hurry: true };
  const results = await search(workspace, root, request);
  return results.map((result) => `- ${labelOf(result)}: ${root}/${result.path}`);
}
