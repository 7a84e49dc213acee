// Follows a plan's pull requests: one pass for `plan:fix`, and with `--watch` until they are green.
// A pass adds a step of findings, and the plan is then run and shipped like any other.
import { Failure, unlessFailed } from "../../base/errors.ts";
import { clip, count, escapeControls, oneLine, someOf } from "../../base/text.ts";
import type { CheckoutChoice, Shipped } from "../../ledger/events.ts";
import { isFeedbackStep } from "../../ledger/history.ts";
import type { Plan } from "../../plans/state/plan.ts";
import { isOpen, type PlanState } from "../../plans/state/state.ts";
import { loadPlan, loadState } from "../../plans/store/load.ts";
import { withoutLocalPaths } from "../../plans/store/worktree_paths.ts";
import { readAgreedContent } from "../../shipping/consent.ts";
import { answerFor } from "../../shipping/feedback/answers.ts";
import { postAnswer } from "../../shipping/feedback/api.ts";
import { markAnswer, type OpenFinding } from "../../shipping/feedback/comments.ts";
import { findPulls, type Pull, type Survey, surveyPull } from "../../shipping/feedback/survey.ts";
import { publicMarkdown } from "../../shipping/public_text.ts";
import { changePlan } from "../../workflow/recording/change_plan.ts";
import type { Hold } from "../bounds.ts";
import { listUncommittedSteps } from "../commits.ts";
import type { Runner } from "../context.ts";
import { runPlan } from "../run_plan.ts";
import { prepareFix } from "./checkout.ts";
import { addFeedbackStep, sortFindings } from "./findings.ts";
import { Patience } from "./patience.ts";
import { describeCap, describeSurvey, listProblems } from "./problems.ts";

/** GitHub asks for a second between requests that write. */
const ANSWER_GAP_MS = 1000;
const SHOWN_STRANGERS = 20;

function needsHuman(text: string): Hold {
  return { stopped: "needs-human", text };
}

/** Whether a fix is approved, and its commit failed. */
function hasUncommittedFix(state: PlanState): boolean {
  return listUncommittedSteps(state).some(({ key }) => isFeedbackStep(state.plan.history, key));
}

class Follower {
  private readonly patience: Patience;
  private readonly facts = new Set<string>();
  private readonly shownComments = new Set<string>();
  private passes = 0;
  /** Why the last pass stopped short, if it did, and the remote's commits that it began from. */
  private failed?: { holds: Hold[]; heads: string };

  constructor(private readonly runner: Runner, private readonly id: string) {
    this.patience = new Patience(runner);
  }

  async follow(): Promise<Hold[]> {
    const { workspace, bounds } = this.runner;
    let holds: Hold[] | undefined;
    await unlessFailed(async () => {
      const plan = await loadPlan(workspace, this.id);
      const pulls = await this.patience.call(undefined, () => findPulls(workspace, plan));
      if (!pulls.length) throw new Failure("It has no pull request on GitHub to follow.");
      while (!holds) holds = await this.advance(pulls);
    }, (text) => holds = [bounds.findHalt() ?? { stopped: "blocked", text }]);
    this.runner.facts.push(...this.facts);
    return holds!;
  }

  /** Takes the next action. It gives the holds to end with, or nothing if it must look again. */
  private async advance(pulls: Pull[]): Promise<Hold[] | undefined> {
    const { patience, failed } = this;
    const { workspace, bounds, options: { watch, dryRun, remark } } = this.runner;
    if (bounds.stop.aborted) return bounds.stopHolds;
    const state = await loadState(workspace, this.id);
    const { plan } = state;
    const surveys = await this.survey(pulls, state);
    if (!surveys.length) return [];
    const heads = surveys.map(({ head }) => head).join();
    // A push that failed is tried again if somebody else has pushed meanwhile.
    if (failed && (isOpen(state) || failed.heads === heads)) return failed.holds;

    const cap = workspace.config.caps.fix;
    if (dryRun) {
      for (const survey of surveys) this.facts.add(await describeSurvey(plan, survey, cap));
      return [];
    }
    const findings = [...remark ? [remark] : [], ...surveys.flatMap((each) => each.findings)];
    const { fresh } = sortFindings(plan.history, findings, remark ? Infinity : cap);
    if (!watch && this.passes && !failed) {
      if (fresh.length) {
        this.facts.add(`Left for the next pass: ${count(fresh.length, "finding")}.`);
      }
      // A pass that only reviewed has pushed no commit, so it has started no check.
      if (await patience.rerunOnce(plan, surveys)) return [];
      return await this.finish(plan, surveys, false);
    }
    const isDue = fresh.length > 0 || isOpen(state) ||
      surveys.some((each) => each.isAhead || each.needsBase || each.unreviewed.length) ||
      (!patience.hasPushed && surveys.some(({ refusedProofs }) => refusedProofs.length));
    const mustWait = !isOpen(state) && await patience.mustWaitForChecks(plan, surveys, isDue);
    if (!mustWait && !isDue) return await this.finish(plan, surveys, true);
    const halt = bounds.findHalt();
    if (halt) return [halt];
    if (mustWait) {
      await patience.waitForChecks();
      return;
    }
    if (this.passes >= cap) return [needsHuman(describeCap(plan, fresh, cap))];
    const holds = await this.makePass(state, surveys, fresh);
    this.failed = holds.length ? { holds, heads } : undefined;
    this.passes++;
    patience.restart("push");
  }

  /** Looks at each pull request, gives the answers that it is owed, and returns those that are open. */
  private async survey(pulls: Pull[], state: PlanState): Promise<Survey[]> {
    const open: Survey[] = [];
    for (const pull of pulls) {
      // An answer that failed may have arrived all the same, so a second try looks first.
      const found = await this.patience.call(pull.forge, async () => {
        const survey = await surveyPull(this.runner.workspace, pull);
        if (typeof survey === "string") return survey;
        survey.isAhead ||= hasUncommittedFix(state);
        await this.answer(state, survey);
        return survey;
      });
      if (typeof found === "string") {
        await this.record(pull, found);
        const isUnpushed = isOpen(state) || this.failed;
        if (isUnpushed) this.facts.add(`The last fix for ${pull.url} is not pushed.`);
      } else {
        this.showStrangers(found);
        open.push(found);
      }
    }
    return open;
  }

  private async answer(state: PlanState, { pull, findings, isAhead }: Survey): Promise<void> {
    const { workspace, options, bounds } = this.runner;
    for (const finding of options.dryRun || isAhead || isOpen(state) ? [] : findings) {
      const text = finding.answerTo && answerFor(state, finding.id, pull.repos);
      if (!text || bounds.stop.aborted) continue;
      const words = publicMarkdown(withoutLocalPaths(workspace, text));
      await postAnswer(pull.forge, finding.answerTo!, markAnswer(finding, words));
      await bounds.sleep(ANSWER_GAP_MS);
    }
  }

  /** Their words go to the terminal alone, since the report is saved where agents can read it. */
  private showStrangers({ pull, strangers }: Survey): void {
    for (const { id, author, body } of strangers.slice(-SHOWN_STRANGERS)) {
      if (this.shownComments.has(id)) continue;
      this.shownComments.add(id);
      const text = escapeControls(clip(oneLine(body), 300));
      this.runner.progress.say(`${author}, who is not known to have write access, wrote: ${text}`);
    }
    const authors = [...new Set(strangers.map(({ author }) => author))];
    if (!authors.length) return;
    this.facts.add(`No agent was shown the comments of ${someOf(authors, 8)} on ${pull.url}.`);
  }

  private async record({ repos, url }: Pull, state: Shipped["state"]): Promise<void> {
    if (state !== "open") this.facts.add(`${url} is ${state}.`);
    if (this.runner.options.dryRun) return;
    await changePlan(this.runner.workspace, this.id, ({ plan }) => {
      const known = plan.history.pullRequests.get(url);
      // A plan that ships its notes records none, as they would then differ from the pushed ones.
      return {
        events: known && known.state !== state ? [{ kind: "shipped", repos, url, state }] : [],
      };
    });
  }

  private async makePass(
    state: PlanState,
    surveys: Survey[],
    findings: OpenFinding[],
  ): Promise<Hold[]> {
    const { runner, id } = this;
    const { workspace } = runner;
    // An open plan has a step of findings from a run that was stopped.
    if (!isOpen(state)) {
      const conflicts = await prepareFix(workspace, state.plan, surveys, runner.options.here);
      // A repo with an open pull request had to be clean, so all that it holds is committed or merged.
      const repos = surveys.flatMap(({ pull }) => pull.repos);
      runner.agreed = await readAgreedContent(workspace, await loadPlan(workspace, id), repos);
      const all = [...conflicts, ...findings];
      const add = () => addFeedbackStep(workspace, id, all, conflicts.map(({ id }) => id));
      if (all.length) await this.patience.call(surveys[0].pull.forge, add);
    }
    return await runPlan(runner, await loadState(workspace, id));
  }

  /** `isSettled` says that no pass is due, so that a pull request with no problem is green. */
  private async finish(plan: Plan, surveys: Survey[], isSettled: boolean): Promise<Hold[]> {
    const holds: Hold[] = [];
    for (const survey of surveys) {
      const { pull, isPending, hasChecks } = survey;
      const problems = listProblems(plan, survey, this.runner.workspace.config.caps.fix);
      if (isPending) this.facts.add(`The checks of ${pull.url} are still running.`);
      else if (isSettled && !hasChecks) {
        this.facts.add(`${pull.url} has no checks, and nothing is unanswered.`);
      }
      const isGreen = isSettled && hasChecks && !isPending && !problems.length;
      await this.record(pull, isGreen ? "green" : "open");
      holds.push(...problems.map(needsHuman));
    }
    return holds;
  }
}

/** Follows the plan's pull requests. Under `plan:run`, a plan that has none yet is run and shipped first. */
export async function followPlan(
  runner: Runner,
  state: PlanState,
  choice?: CheckoutChoice,
): Promise<Hold[]> {
  const isNew = !runner.options.fix && !state.plan.history.pullRequests.size;
  const holds = isNew ? await runPlan(runner, state, choice) : [];
  return holds.length ? holds : await new Follower(runner, state.plan.id).follow();
}
