// Brings a plan's receipts up to date, and gives its state with the panel.
import type { Workspace } from "../workspace/workspace.ts";
import type { PlanFile } from "./plan_file.ts";
import { changePanel, type Panel, readPanels } from "./receipts.ts";
import { roundFolders, writtenReviews } from "./review_files.ts";
import { bindingFailures, type PanelState, panelState } from "./state.ts";

/** With written approvals the files are the record. A round is tied to the plan when it is first seen. */
function adoptFiles(workspace: Workspace, panel: Panel, { slug, hash }: PlanFile): void {
  const folders = roundFolders(workspace, slug);
  for (const folder of folders) {
    let round = panel.rounds.find(({ number }) => number === folder.number);
    if (!round) {
      const plan = folder === folders.at(-1) ? hash : "";
      panel.rounds.push(round = { number: folder.number, plan, reviews: [] });
    }
    const filed = round.reviews;
    round.reviews = writtenReviews(workspace, folder.path).map((review) => ({
      ...filed.find(({ file }) => file === review.file),
      fault: undefined,
      ...review,
    }));
  }
  panel.rounds.sort((a, b) => a.number - b.number);
}

/** Calls `act` under the panel's lock, and saves what it changes. */
export function withPanelState<T>(
  workspace: Workspace,
  plan: PlanFile,
  act: (state: PanelState, panel: Panel) => T,
): Promise<T> {
  const { config } = workspace;
  const elsewhere = readPanels(workspace, plan.slug).flatMap(bindingFailures);
  return changePanel(workspace, plan.slug, (panel) => {
    panel.path = plan.path;
    if (config.approvals === "written") adoptFiles(workspace, panel, plan);
    return act(panelState(panel, plan.hash, config.panel, elsewhere), panel);
  });
}
