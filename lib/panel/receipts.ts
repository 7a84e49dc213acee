// What hooks and the person have recorded about one plan file. It is working state, where no agent
// may write, and not beside the reviews, where any can.
import { Failure, warnOnFailure } from "../base/errors.ts";
import { readObject } from "../base/json.ts";
import { changeJson } from "../base/json_state.ts";
import { folderNames } from "../base/read.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { PanelReview } from "./review.ts";

const VERSION = 1;

export interface Receipt extends PanelReview {
  /** Its file in the round's folder. */
  file: string;
  /** The critic. A review that was saved by hand has none. */
  agent?: string;
  angle?: string;
}

export interface Round {
  number: number;
  /** The hash of the plan that its critics were given. */
  plan: string;
  reviews: Receipt[];
}

export interface Panel {
  v: number;
  /** The plan file, as last seen. */
  path?: string;
  rounds: Round[];
  /** The client reuses a plan file. Rounds up to this one were about a plan that is now accepted. */
  settled: number;
  /** The extra rounds that the person has allowed since, and the last round before that override. */
  retries: number;
  retried?: number;
  waiver?: { plan: string; reason: string };
  /** The hash of the plan that was last put to the user, and the session that did so. */
  proposed?: { plan: string; session?: string };
}

export function panelsFolder({ state }: Workspace): string {
  return `${state}/panel`;
}

function receiptsFile(workspace: Workspace, slug: string): string {
  return `${panelsFolder(workspace)}/${slug}/receipts.json`;
}

function readPanel(workspace: Workspace, slug: string): Panel {
  const path = receiptsFile(workspace, slug);
  const panel = { v: VERSION, rounds: [], settled: 0, retries: 0, ...readObject(path) };
  if (panel.v <= VERSION) return panel;
  throw new Failure(`Cannot read "${path}": a newer vaultgate wrote it. Upgrade.`);
}

/** The panel of every plan file but `except`. One that cannot be read is skipped, with a warning. */
export function readPanels(workspace: Workspace, except?: string): Panel[] {
  return folderNames(panelsFolder(workspace)).filter((slug) => slug !== except).flatMap((slug) =>
    warnOnFailure(workspace.env, "Skipped a plan's panel.", () => readPanel(workspace, slug)) ?? []
  );
}

/** Lets `change` alter the panel under its lock. A session's lock comes before this one. */
export function changePanel<T>(
  workspace: Workspace,
  slug: string,
  change: (panel: Panel) => T,
): Promise<T> {
  return changeJson(receiptsFile(workspace, slug), () => readPanel(workspace, slug), change);
}
