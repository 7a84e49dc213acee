// Brings a plan's receipts up to date, and asks them where it stands.
import type { Workspace } from "../vault/workspace.ts";
import type { PlanFile } from "./plan_file.ts";
import { changePanel, listPanels, type Panel, readPanel } from "./receipts.ts";
import { roundFolders, writtenReviews } from "./review_files.ts";
import { bindingFailures, type PanelStanding, panelStanding } from "./standing.ts";
import { despite } from "../vault/failure.ts";

/** With written approvals the files are the record. A round is tied to the plan when it is first seen. */
function adoptFiles(workspace: Workspace, panel: Panel, { slug, hash }: PlanFile): void {
  const folders = roundFolders(workspace, slug);
  for (const folder of folders) {
    let round = panel.rounds.find(({ number }) => number === folder.number);
    if (!round) {
      panel.rounds.push(
        round = { number: folder.number, plan: folder === folders.at(-1) ? hash : "", reviews: [] },
      );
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
export function consult<T>(
  workspace: Workspace,
  plan: PlanFile,
  act: (standing: PanelStanding, panel: Panel) => T,
): Promise<T> {
  const { config, env } = workspace;
  const elsewhere = listPanels(workspace).filter((slug) => slug !== plan.slug)
    .flatMap((slug) =>
      despite(
        env,
        "Skipped another plan's panel.",
        () => bindingFailures(readPanel(workspace, slug)),
      ) ?? []
    );
  return changePanel(workspace, plan.slug, (panel) => {
    panel.path = plan.path;
    if (config.approvals === "written") adoptFiles(workspace, panel, plan);
    return act(panelStanding(panel, plan.hash, config.panel, elsewhere), panel);
  });
}
