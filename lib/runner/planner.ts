// The planner's turns: it writes a new plan, or revises one after a review or an answer.
import { warnOnFailure } from "../base/errors.ts";
import { maskSecrets } from "../base/secrets.ts";
import { clip, oneLine, timestamp } from "../base/text.ts";
import { listWorkFolders } from "../evidence/checkouts/checkouts.ts";
import { memoryRoot } from "../knowledge/records/layout.ts";
import { offerText } from "../knowledge/search/listing.ts";
import { search } from "../knowledge/search/search.ts";
import { quote } from "../markdown/sections.ts";
import type { Plan } from "../plans/state/plan.ts";
import type { PlanState } from "../plans/state/state.ts";
import { loadState } from "../plans/store/load.ts";
import { recordPrompt } from "../plans/store/prompt_log.ts";
import { changePlan } from "../workflow/recording/change_plan.ts";
import { lastReviewLines, requestLines } from "../workflow/runs/prompts.ts";
import { blockerIn, questionIn } from "../workflow/runs/receipts.ts";
import { PLANNER } from "../workflow/runs/roles.ts";
import { readSession } from "../workflow/session.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type Attempt, attempt, waitForRateLimit } from "./attempts.ts";
import type { Hold } from "./bounds.ts";
import type { Runner } from "./context.ts";
import { Conversation } from "./conversation.ts";
import type { Ending } from "./endings.ts";
import type { ProgressLine } from "./progress.ts";

const OFFERED = 5;
const NO_PLAN =
  "vaultgate: there is no plan yet. Write it with `vaultgate plan:new`, for the likeliest meaning if you have a question. Then give your final message again.";

/** Whether the plan waits for the planner. */
export function needsPlanner({ plan, next }: PlanState): boolean {
  return next.do === "revise" || plan.history.isPlannerOwed;
}

function repoLines(workspace: Workspace, plan?: Plan): string[] {
  const { checks } = workspace.config;
  const repos = plan ? listWorkFolders(workspace, plan) : workspace.repos;
  return [
    "Repos:",
    ...repos.map(({ name, path }) => `- ${name}: ${path}`),
    ...repos.flatMap(({ name }) =>
      Object.hasOwn(checks, name) ? `The check of ${name} is \`${checks[name]}\`.` : []
    ),
  ];
}

async function offerNotes(workspace: Workspace, request: string): Promise<string | undefined> {
  if (workspace.config.memory.storage === "disabled") return;
  return await warnOnFailure(workspace.env, "Cannot offer the planner any notes.", async () => {
    const root = memoryRoot(workspace);
    const found = await search(workspace, root, {
      query: clip(request, 2000),
      limit: OFFERED,
      knowledge: true,
      hurry: true,
    });
    return offerText("Notes that may bear on the request", found, root);
  });
}

/** Records the turn's cost, and any question in it. A planner that is blocked needs an answer too. */
function recordTurn(
  workspace: Workspace,
  id: string,
  { cost }: Conversation,
  ending: Ending,
): Promise<PlanState> {
  const isDone = ending.how === "answered";
  const question = isDone && (questionIn(ending.text) ?? blockerIn(ending.text)) || undefined;
  const body = `The planner asks, ${timestamp(workspace.env.now())}:\n\n${quote(question ?? "")}`;
  return changePlan(workspace, id, ({ plan }) => ({
    sections: question ? [{ note: plan.master, heading: "Blocker", body }] : [],
    events: [{ kind: "planned", ...cost, question, ...!isDone && { unfinished: true as const } }],
  }));
}

/** Has a planner write a plan for the request. It gives the plan's id, or why there is none. */
export async function draftPlan(runner: Runner, text: string): Promise<string | Hold> {
  const { workspace, bounds } = runner;
  const session = workspace.env.session!;
  await recordPrompt(workspace, { session, transcript: "" }, text);
  const request = maskSecrets(workspace.env, text);
  const notes = await offerNotes(workspace, request);
  const prompt = ["Write a plan for this request:", quote(request), ...repoLines(workspace), notes];
  // `plan:new` attaches its caller, and the planner shares this runner's session.
  const findPlan = (): string | undefined => readSession(workspace, session).plans.at(-1);
  let declined: Hold | undefined;
  const draft = async (line: ProgressLine): Promise<Attempt> => {
    const conversation = new Conversation(runner, PLANNER, undefined, line);
    let { ending } = await conversation.ask(prompt.filter(Boolean).join("\n"));
    const isBlocked = !questionIn(ending.text) && blockerIn(ending.text) !== undefined;
    if (ending.how === "answered" && !findPlan() && !isBlocked) {
      ({ ending } = await conversation.ask(NO_PLAN));
    }
    const id = findPlan();
    if (id) await recordTurn(workspace, id, conversation, ending);
    if (id || ending.how !== "answered") return { ending, result: id };
    const reason = clip(oneLine(ending.text), 2000);
    declined = { stopped: "blocked", text: `The planner wrote no plan: ${reason}` };
    return { ending, result: "no plan" };
  };
  for (;;) {
    if (bounds.isRateLimited && !bounds.findHalt()) await waitForRateLimit(runner);
    const halt = bounds.findHalt();
    const [hold] = halt ? [halt] : await attempt(runner, "planner", draft);
    const outcome = findPlan() ?? declined ?? hold;
    if (outcome) return outcome;
  }
}

export async function revisePlan(
  runner: Runner,
  state: PlanState,
  line: ProgressLine,
): Promise<Attempt> {
  const { workspace } = runner;
  const { plan } = state;
  const conversation = new Conversation(runner, PLANNER, plan, line);
  const { ending } = await conversation.ask([
    `Revise the plan ${plan.id}: ${plan.master.path}`,
    "Its last table holds the current steps. Their notes are beside it.",
    ...repoLines(workspace, plan),
    ...requestLines(plan),
    ...lastReviewLines(state, plan.master),
    state.next.do === "revise"
      ? "Answer every point of that review with `vaultgate plan:revise`. If a point is wrong, say why in --reason."
      : "If the last answer changes the plan, run `vaultgate plan:revise`. If it does not, say so.",
  ].join("\n"));
  await recordTurn(workspace, plan.id, conversation, ending);
  const after = await loadState(workspace, plan.id);
  if (after.plan.history.questions.has(plan.master.key)) {
    return { ending, result: "has a question" };
  }
  return { ending, result: needsPlanner(after) ? undefined : "done" };
}
