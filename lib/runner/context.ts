// What the parts of one `plan:run` share.
import type { OpenFinding } from "../shipping/feedback/comments.ts";
import type { Issue } from "../shipping/github.ts";
import type { AgreedContent } from "../shipping/consent.ts";
import type { ShipReport } from "../shipping/ship.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { CheckoutFlags } from "../worktrees/choose.ts";
import type { Bounds, Limits } from "./bounds.ts";
import type { DeniedCall } from "./denials.ts";
import type { Progress } from "./progress.ts";

export interface RunOptions extends CheckoutFlags, Limits {
  /** Whether to run every open plan of the person's. */
  all?: boolean;
  ship: boolean;
  /** Whether the pull requests are opened as drafts. */
  draft?: boolean;
  /** Whether the plans are shipped already, and their pull requests are to be mended. */
  fix?: boolean;
  /** One more finding for the pass. */
  remark?: OpenFinding;
  /** Whether to follow the pull requests until they are green. */
  watch?: boolean;
  dryRun: boolean;
  /** Whether to stop once the plan review has approved. */
  planOnly?: boolean;
  /** What a new plan is to be made from. At most one is given. */
  request?: string;
  /** An issue's number or address, or the issue itself. */
  issue?: string | Issue;
  from?: string;
  /** Called after each approval, once its work is committed. */
  save?(workspace: Workspace, id: string): Promise<void>;
}

/** What all the plans of a run share. */
export interface Shared {
  workspace: Workspace;
  options: RunOptions;
  progress: Progress;
  bounds: Bounds;
  /** The environment that each client gets. */
  variables: Record<string, string>;
  denied: DeniedCall[];
}

/** The runner of one plan. Its workspace's `env.session` is its own. */
export interface Runner extends Shared {
  /** What the names of its jobs start with, when there are several plans. */
  label: string;
  /** How many times in a row each job has failed, by its name. */
  failures: Map<string, number>;
  /** What the report is to say of the plan, such as work that was left undone or unreviewed. */
  facts: string[];
  shipped?: ShipReport;
  /** What the person's checkout held when the last pass of `plan:fix` began there. */
  agreed?: AgreedContent;
}
