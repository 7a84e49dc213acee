// The person's overrides of the panel. Callers make sure that it is the person who asks.
import { Refusal } from "../base/errors.ts";
import { someOf } from "../base/text.ts";
import { journal } from "../knowledge/memory/journal.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { panelAdvice } from "./advice.ts";
import { planFile, planPaths, slugOf } from "./plan_file.ts";
import { readPanels } from "./receipts.ts";
import { readPanelSession } from "./session.ts";
import { withPanelState } from "./with_state.ts";

/** The plan files that have come before the panel and are not yet accepted. */
function pendingPaths(workspace: Workspace): string[] {
  return readPanels(workspace).flatMap(({ path }) => path ?? []);
}

/** The plan file that a slug or a path names. Without one: this session's. */
export function namedPlanFile(workspace: Workspace, wanted?: string): string | undefined {
  const { session } = workspace.env;
  if (wanted === undefined) return session && readPanelSession(workspace, session).planFile;
  if (wanted.includes("/") && !wanted.endsWith(".md")) return;
  const paths = [...pendingPaths(workspace), ...planPaths(workspace)];
  return paths.find((path) => slugOf(path) === slugOf(wanted));
}

export async function isCapped(workspace: Workspace, path: string): Promise<boolean> {
  return await withPanelState(workspace, await planFile(path), ({ is }) => is === "capped");
}

/** Waives the panel for the plan as it now reads, or allows it one more round. Says what it did. */
export async function overridePanel(
  workspace: Workspace,
  verb: "waive" | "retry",
  wanted: string | undefined,
  reason: string,
): Promise<string> {
  const pending = pendingPaths(workspace);
  // From a terminal there is no session to go by. In one, another session's plan is never meant.
  const takesOnly = wanted === undefined && !workspace.env.inClient && pending.length === 1;
  const path = namedPlanFile(workspace, wanted) ?? (takesOnly ? pending[0] : undefined);
  if (!path) {
    const problem = wanted === undefined
      ? "Cannot tell which plan-mode plan is meant"
      : `Cannot find the plan-mode plan "${wanted}"`;
    const examples = pending.length ? `, such as ${someOf(pending.map(slugOf), 10)}` : "";
    throw new Refusal(`${problem}. Name its file${examples}.`);
  }
  const plan = await planFile(path);
  await withPanelState(workspace, plan, ({ is }, panel) => {
    if (verb === "waive") panel.waiver = { plan: plan.hash, reason };
    else if (is !== "capped" && is !== "failed") {
      throw new Refusal(`Nothing to retry: ${plan.slug} has not failed as it now reads.`);
    } else {
      panel.retries += Number(is === "capped");
      panel.retried = panel.rounds.at(-1)?.number ?? 0;
    }
  });
  const text = `The user's override on the plan-mode plan ${plan.slug}, ${verb}: ${reason}`;
  await journal(workspace, { text });
  const state = await withPanelState(workspace, plan, (state) => state);
  const next = panelAdvice(state, plan, workspace.config.panel.reviews);
  return `Recorded "${verb}" for ${plan.slug}. ${next}`;
}
