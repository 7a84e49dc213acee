// SessionStart: the open plans, what comes next and the latest memory, from the vault alone.
import { unlessFailed, warnOnFailure } from "../base/errors.ts";
import { clip, someOf } from "../base/text.ts";
import type { HookCall } from "../claude/hook.ts";
import type { Reply } from "../claude/reply.ts";
import { recordSessionStart } from "../evidence/safety/turns.ts";
import { memoryBrief } from "../knowledge/memory/brief.ts";
import { memoryFolder } from "../knowledge/records/layout.ts";
import { markIndexDue } from "../knowledge/search/cited_files.ts";
import { followUpLines } from "../knowledge/tasks/follow_ups.ts";
import { commandFor } from "../plans/state/advice.ts";
import type { PlanState } from "../plans/state/state.ts";
import { readAttachment } from "../plans/store/attachment.ts";
import { openPlans } from "../plans/store/open_plans.ts";
import { isOwnPlan } from "../plans/store/ownership.ts";
import { headline, shownNext } from "../views/status.ts";
import { catchUpWithGit } from "../workflow/recording/catch_up.ts";
import { pushesNotes } from "./shared/file_notes.ts";

const SHOWN_PLANS = 4;
const BRIEF_LENGTH = 4000;

export async function sessionStart(call: HookCall<"SessionStart">): Promise<Reply> {
  const { workspace, payload } = call;
  if (payload.source === "fork") {
    const { withSession } = await import("../workflow/session.ts");
    await withSession(workspace, payload.session, ({ session }) => session.forked = true);
  }
  if (payload.source === "fork" || (payload.source !== "compact" && !payload.isStranger)) {
    const { inSession } = await import("./shared/session.ts");
    await inSession(call, (await import("./shared/lost_runs.ts")).endAllRuns);
  }
  // Git lists the files while the brief is written.
  const recording = unlessFailed(() => recordSessionStart(workspace, payload.session));
  await catchUpWithGit(workspace);
  const attached = readAttachment(workspace, payload.session).plans;
  const teammates: string[] = [];
  const isWanted = async ({ plan }: PlanState): Promise<boolean> => {
    if (attached.includes(plan.id) || await isOwnPlan(workspace, plan.history)) return true;
    teammates.push(plan.id);
    return false;
  };
  const { states, more } = await openPlans(workspace, attached, SHOWN_PLANS, "recent", isWanted);
  const lines = states.map((state) => {
    if (state.paused) return clip(`- ${headline(state)}. ${shownNext(state)}`, 520);
    const command = commandFor(state.plan, "plan:resume");
    const resume = attached.includes(state.plan.id)
      ? "This session is attached."
      : state.runs.length
      ? `Another session is working on it. Leave it, unless the user says that session is gone; then run \`${command}\`.`
      : `To carry on, run \`${command}\`.`;
    return clip(`- ${headline(state)}. ${resume} Next: ${shownNext(state)}`, 520);
  });
  const plans = [
    clip(`vaultgate: the vault is "${workspace.vault}".`, 300),
    clip(`Repos: ${workspace.repos.map(({ name }) => name).join(", ")}.`, 300),
    ...lines.length
      ? ["Open plans:", ...lines]
      : [`No plan${teammates.length ? " of the user's" : ""} is open.`],
    ...teammates.length
      ? [clip(`Teammates' open plans, to be left alone: ${someOf(teammates, SHOWN_PLANS)}.`, 300)]
      : [],
    ...more ? [`Up to ${more} more: \`vaultgate plan:status\`.`] : [],
    ...await unlessFailed(() => followUpLines(workspace)) ?? [],
  ].join("\n");
  const memory = await warnOnFailure(workspace.env, "Cannot read memory.", () => {
    // Notes may have changed since the last session. The brief does not wait for a new index.
    if (pushesNotes(call)) unlessFailed(() => markIndexDue(workspace, memoryFolder(workspace)));
    return memoryBrief(workspace, BRIEF_LENGTH - plans.length - 1);
  });
  if (payload.source === "compact") {
    const { journal } = await import("../knowledge/memory/journal.ts");
    await journal(workspace, { text: "The context was compacted." });
  }
  await recording;
  return { context: clip([plans, ...memory ?? []].join("\n"), BRIEF_LENGTH) };
}
