// The person's overrides. Callers make sure that it is the person who asks.
import { Refusal } from "../../base/errors.ts";
import { inline, timestamp } from "../../base/text.ts";
import {
  vouchForPending,
  vouchForShipped,
  vouchForStep,
} from "../../evidence/coverage/vouching.ts";
import { findBranchChanges } from "../../evidence/safety/branch_rule.ts";
import { listRefused } from "../../evidence/secrets/refused.ts";
import type { LedgerEvent, Override, OverrideVerb, Switched } from "../../ledger/events.ts";
import { foldHistory } from "../../ledger/history.ts";
import { quote } from "../../markdown/sections.ts";
import { FINAL } from "../../plans/notes/files.ts";
import { commandFor, nextAdvice, noteName } from "../../plans/state/advice.ts";
import { coversOf, findStep, type PlanNote } from "../../plans/state/plan.ts";
import { reviewStateOf } from "../../plans/state/review_state.ts";
import { isOpen, type PlanState, reviewStateFor } from "../../plans/state/state.ts";
import { selectPlan } from "../../plans/store/select.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Change, changePlan, type NewSection } from "../recording/change_plan.ts";
import { endRunning } from "../runs/end_run.ts";
import {
  isReviewerChanged,
  quoteReviewerPaths,
  reviewerDefinition,
} from "../runs/reviewer_definition.ts";
import { detachAll } from "../session.ts";
import { tidyUp } from "./closing.ts";

export interface OverrideRequest {
  verb: OverrideVerb;
  plan?: string;
  step?: string;
  reason: string;
}

interface OverrideResult {
  state: PlanState;
  message: string;
}

/** The notes that the verb applies to when no step is named. */
function defaultTargets(state: PlanState, verb: OverrideVerb): PlanNote[] {
  const { plan } = state;
  const unapproved = [
    ...state.master.approved ? [] : [plan.master],
    ...state.left.map(({ step }) => step),
  ];
  switch (verb) {
    case "accept":
      return unapproved.filter((note) => reviewStateFor(state, note).approval);
    case "adopt":
      return unapproved.filter((note) =>
        reviewStateOf(note, foldHistory([]), { ...plan.rules, approvals: "written" }).approved
      );
    case "approve":
    case "retry":
    case "skip": {
      // Without --step, only a note that is waiting for the person can safely be assumed.
      const capped = state.left.filter(({ phase, obstacle }) =>
        phase === "needs-human" && !obstacle
      );
      const waiting = !state.master.approved ? plan.master : capped.length === 1 && capped[0].step;
      if (waiting && !(verb === "skip" && waiting === plan.master)) return [waiting];
      throw new Refusal(`Cannot tell which step to ${verb}. Name it with --step N.`);
    }
    case "pause":
    case "abandon":
      return [plan.master];
  }
}

function targetsOf(
  state: PlanState,
  verb: OverrideVerb,
  step: string | undefined,
  acceptsCode: boolean,
): PlanNote[] {
  if (step !== undefined && (verb === "pause" || verb === "abandon")) {
    throw new Refusal(`Cannot ${verb} one step: it applies to the whole plan. Leave out --step.`);
  }
  const named = step === undefined ? undefined : findStep(state.plan, step);
  const targets = named && verb !== "accept" && verb !== "adopt"
    ? [named]
    : defaultTargets(state, verb).filter((note) => !named || note === named);
  if (!targets.length && !acceptsCode) {
    const cause = verb === "accept"
      ? "nothing has changed since an approval"
      : "no note ends in a written approval that is not yet counted";
    throw new Refusal(`Nothing to ${verb} in ${named?.id ?? state.plan.id}: ${cause}.`);
  }
  const broken = targets.find((note) => note.problems.length || !note.exists);
  if (broken && ["approve", "accept", "adopt"].includes(verb)) {
    const cause = broken.problems[0] ?? "Its note is not written. Skip it instead.";
    throw new Refusal(`Cannot ${verb} ${noteName(broken)}. ${cause}`);
  }
  return targets;
}

/** Builds the section that records an override. `what` is the verb, with its object if any. */
function overrideSection(
  { env }: Workspace,
  note: PlanNote,
  what: string,
  reason: string,
): NewSection {
  const body = `The user ruled ${what} at ${timestamp(env.now())}.\n\n${quote(reason)}`;
  return { note, heading: "Override", body };
}

function overrideNotes(
  workspace: Workspace,
  state: PlanState,
  targets: PlanNote[],
  base: Override,
): Change {
  const { verb, reason } = base;
  const stopped = state.runs.filter(({ note }) =>
    verb === "abandon" || (verb !== "pause" && targets.some(({ key }) => key === note))
  );
  const events = targets.map((note): Override => {
    if (verb === "pause" || verb === "abandon") return base;
    const event = { ...base, note: note.key, round: reviewStateFor(state, note).rounds };
    if (verb === "skip" || verb === "retry") return event;
    return { ...event, judged: note.hash, covers: coversOf(note) };
  });
  const ended = stopped.flatMap(({ run }) => endRunning(state, run, `the user ruled ${verb}`));
  // An override of code alone has no note of its own.
  const notes = targets.length ? targets : [state.plan.master];
  return {
    sections: notes.map((note) => overrideSection(workspace, note, `\`${verb}\``, reason)),
    events: [...ended, ...events.length ? events : [base]],
  };
}

/** Overrides the final review. Approving also skips any unfinished step with its findings. */
async function overrideFinalReview(
  workspace: Workspace,
  state: PlanState,
  verb: "approve" | "retry",
  reason: string,
): Promise<Change> {
  const approvedCode = verb === "approve" &&
    await vouchForShipped(workspace, state.plan);
  const added = state.plan.history.addedSteps.map(({ name }) => name);
  const skipped = approvedCode
    ? state.left.map(({ step }) => step.key).filter((key) => added.includes(key))
    : [];
  const given = { kind: "override", verb, reason } as const;
  const skips = skipped.map((note): Override => ({ ...given, verb: "skip", note }));
  return {
    sections: [overrideSection(workspace, state.plan.master, `\`${verb}\``, reason)],
    events: [...skips, { ...given, note: FINAL, ...approvedCode }],
  };
}

/** Something other than notes and code that the person can accept. */
interface Acceptance {
  /** What the note and the message call it. */
  what: string;
  /** Its paths on this machine, which only the message has. */
  where?: string;
  events: LedgerEvent[];
}

/**
 * The first that waits of a changed branch, a changed reviewer, and the private things that last
 * stopped an approval or a push. The plan may be closed by then, and stays so.
 */
async function findAcceptance(
  workspace: Workspace,
  state: PlanState,
  reason: string,
): Promise<Acceptance | undefined> {
  const { plan } = state;
  const switches = (await findBranchChanges(workspace, plan)).flatMap((
    { repo, current },
  ): Switched[] => current ? [{ kind: "switched", repo, branch: current, accepted: true }] : []);
  if (switches.length) {
    const branches = switches.map(({ repo, branch }) => `${branch} of ${repo}`).join(", ");
    return { what: `the branch ${branches}`, events: switches };
  }
  const given = { kind: "override", verb: "accept", reason } as const;
  const definition = await reviewerDefinition(workspace);
  if (isOpen(state) && isReviewerChanged(plan, definition)) {
    const events = [{ ...given, reviewer: definition.hash }];
    return { what: "the reviewer's definition", where: quoteReviewerPaths(definition), events };
  }
  const refused = listRefused(workspace, plan);
  // An edited note comes before a secret, since the person may mean only that.
  if (!refused.length || (isOpen(state) && defaultTargets(state, "accept").length)) return;
  const what = [...new Set(refused.map(({ name }) => name))].join(", ");
  return { what, events: [{ ...given, secrets: refused.map(({ id }) => id) }] };
}

/** Accepts one such thing and nothing else, so that the code that waits is still reviewed. */
async function acceptAlone(
  workspace: Workspace,
  id: string,
  reason: string,
): Promise<OverrideResult | undefined> {
  let found: Acceptance | undefined;
  const state = await changePlan(workspace, id, async (state) => {
    found = await findAcceptance(workspace, state, reason);
    if (!found) return {};
    const what = `\`accept\` on ${inline(found.what)}`;
    const sections = [overrideSection(workspace, state.plan.master, what, reason)];
    return { sections, events: found.events };
  });
  if (!found) return;
  const next = isOpen(state) ? nextAdvice(state) : `Run \`${commandFor({ id }, "plan:ship")}\`.`;
  const what = found.where ? `${found.what} in ${found.where}` : found.what;
  const message = `Recorded "accept" for ${what}, and for nothing else. Next: ${next}`;
  return { state, message };
}

/** Records an override in the notes and the ledger, and says what it did. */
export async function overridePlan(
  workspace: Workspace,
  { verb, plan, step, reason }: OverrideRequest,
): Promise<OverrideResult> {
  const id = await selectPlan(workspace, plan);
  const accepted = verb === "accept" && step === undefined &&
    await acceptAlone(workspace, id, reason);
  if (accepted) return accepted;
  const detaches = verb === "pause" || verb === "abandon";
  const names: string[] = [];
  const state = await changePlan(workspace, id, async (state) => {
    if (!isOpen(state)) throw new Refusal(`Cannot ${verb} ${id}: it is ${state.phase}.`);
    // Nothing can be recorded in a damaged plan, but its sessions must still be detached.
    if (state.plan.damage && detaches) return {};
    if (state.plan.damage) throw new Refusal(state.plan.damage);
    const isCapped = state.next.do === "ask" && state.next.final;
    // A second reviewer's rejection can be overruled before anyone has worked on it.
    const overrules = verb === "approve" && state.final.approved &&
      state.final.rejectedAt !== undefined;
    if (step === undefined && (verb === "approve" || verb === "retry") && (isCapped || overrules)) {
      names.push("the final review");
      return overrideFinalReview(workspace, state, verb, reason);
    }
    // Someone who accepts their edit of a note has not thereby looked at the code.
    const isForCode = verb === "accept" && !defaultTargets(state, verb).length;
    const accepted = isForCode ? await vouchForPending(workspace, state) : undefined;
    const unobstructed = state.left.filter(({ obstacle }) => !obstacle).map(({ step }) => step);
    const targets = targetsOf(state, verb, step, accepted !== undefined);
    names.push(...targets.map(noteName), ...accepted ? ["the code"] : []);
    // Approving a step that waits must not vouch for the unreviewed work of another.
    const approved = verb === "approve" && unobstructed.find((each) => each === targets[0]);
    const approvedCode = approved ? await vouchForStep(workspace, state, approved) : accepted;
    const override: Override = { kind: "override", verb, reason, ...approvedCode };
    return overrideNotes(workspace, state, targets, override);
  });
  if (!detaches) {
    const recorded = `Recorded "${verb}" for ${names.join(", ")} of ${id}.`;
    return { state, message: `${recorded} Next: ${nextAdvice(state)}` };
  }
  await detachAll(workspace, id);
  if (state.phase === "abandoned") await tidyUp(workspace, state);
  const recorded = state.plan.damage
    ? `Nothing was recorded, because the plan is damaged. ${state.plan.damage}`
    : `Recorded "${verb}".`;
  return { state, message: `No session is attached to ${id} now. ${recorded}` };
}
