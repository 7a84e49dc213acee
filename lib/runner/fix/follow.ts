// Follows a plan's pull requests: one pass for `plan:fix`, and with `--watch` until they are green.
// A pass adds a step of findings, and the plan is then run and shipped like any other.
import { Failure, unlessFailed } from "../../base/errors.ts";
import { isFolder } from "../../base/read.ts";
import { clip, count, escapeControls, oneLine, someOf } from "../../base/text.ts";
import { listFiles } from "../../evidence/packets/notes.ts";
import type { CheckoutChoice, Shipped } from "../../ledger/events.ts";
import type { Plan } from "../../plans/state/plan.ts";
import { isOpen, type PlanState } from "../../plans/state/state.ts";
import { loadPlan, loadState } from "../../plans/store/load.ts";
import { answerFor } from "../../shipping/feedback/answers.ts";
import { postAnswer, rerunFailedJobs } from "../../shipping/feedback/api.ts";
import { markAnswer, type OpenFinding } from "../../shipping/feedback/comments.ts";
import { findPulls, type Pull, type Survey, surveyPull } from "../../shipping/feedback/survey.ts";
import { publicMarkdown } from "../../shipping/public_text.ts";
import { changePlan } from "../../workflow/recording/change_plan.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { withoutLocalPaths } from "../commits.ts";
import { haltOf, type Hold, type Runner } from "../context.ts";
import { type PlanResult, runPlan } from "../run_plan.ts";
import { prepareFix } from "./checkout.ts";
import {
  addFeedbackStep,
  describeTries,
  isExhausted,
  numberFindings,
  wasTried,
} from "./findings.ts";
import { Patience } from "./patience.ts";

/** How long findings wait for the checks that are still running, so that one pass takes them all. */
const BATCH_MINUTES = 20;
/** How long a repo with workflows gets to start its first check. */
const START_MINUTES = 2;
/** GitHub asks for a second between requests that write. */
const ANSWER_GAP_MS = 1000;
const SHOWN_STRANGERS = 20;

function needsHuman(text: string): Hold {
  return { stopped: "needs-human", text };
}

class Follower {
  private readonly patience: Patience;
  private readonly facts = new Set<string>();
  private readonly shownComments = new Set<string>();
  private passes = 0;
  /** The result of the last pass, and the remote's commits that it began from. */
  private last?: { result: PlanResult; heads: string };
  private isRerunning = false;

  constructor(
    private readonly runner: Runner,
    private readonly id: string,
    private shipped: PlanResult["shipped"],
  ) {
    this.patience = new Patience(runner);
  }

  private get workspace(): Workspace {
    return this.runner.workspace;
  }

  async follow(): Promise<PlanResult> {
    const { runner, workspace, id } = this;
    let holds: Hold[] | undefined;
    await unlessFailed(async () => {
      const plan = await loadPlan(workspace, id);
      const pulls = await this.patience.call(undefined, () => findPulls(workspace, plan));
      if (!pulls.length) throw new Failure("It has no pull request on GitHub to follow.");
      while (!holds) holds = await this.advance(pulls);
    }, (text) => holds = [haltOf(runner) ?? { stopped: "blocked", text }]);
    return { holds: holds!, facts: [...this.facts], shipped: this.shipped };
  }

  /** Takes the next action. It gives the holds to end with, or nothing if it must look again. */
  private async advance(pulls: Pull[]): Promise<Hold[] | undefined> {
    const { runner, workspace } = this;
    const { watch, dryRun } = runner.options;
    if (runner.stop.aborted) return [haltOf(runner)!];
    const state = await loadState(workspace, this.id);
    const { history } = state.plan;
    const surveys = await this.survey(pulls, state);
    if (!surveys.length) return [];
    const heads = surveys.map(({ head }) => head).join();
    // A push that failed is tried again if somebody else has pushed meanwhile.
    const failed = this.last?.result.holds.length ? this.last : undefined;
    if (failed && (isOpen(state) || failed.heads === heads)) return failed.result.holds;
    if (!watch && this.passes && !failed) return this.listProblems(state, surveys);

    const fresh = surveys.flatMap(({ findings }) => findings).filter((each) =>
      !wasTried(history, each)
    );
    const findings = fresh.filter((each) => !isExhausted(history, each, workspace.config.caps.fix));
    const isDue = findings.length > 0 || isOpen(state) ||
      surveys.some((each) => each.isAhead || each.needsBase || each.unreviewed.length);
    if (dryRun) return await this.preview(state, surveys, findings);
    if (!isOpen(state) && await this.mustWait(state, surveys, isDue)) {
      if (haltOf(runner)) return [haltOf(runner)!];
      await this.patience.waitForChecks();
      return;
    }
    if (!isDue) return await this.finish(state, surveys);
    if (haltOf(runner)) return [haltOf(runner)!];
    if (this.passes >= workspace.config.caps.fix) return [this.cappedHold(state.plan, findings)];
    this.last = { heads, result: await this.makePass(state, surveys, findings) };
    this.shipped = this.last.result.shipped ?? this.shipped;
    this.passes++;
    this.isRerunning = false;
    this.patience.restart();
  }

  /** Looks at each pull request, gives the answers that it is owed, and returns those that are open. */
  private async survey(pulls: Pull[], state: PlanState): Promise<Survey[]> {
    const open: Survey[] = [];
    for (const pull of pulls) {
      // An answer that failed may have arrived all the same, so a second try looks first.
      const found = await this.patience.call(pull.forge, async () => {
        const survey = await surveyPull(this.workspace, pull);
        if (typeof survey !== "string") await this.answer(state, survey);
        return survey;
      });
      if (typeof found === "string") {
        await this.record(pull, found);
        const isUnpushed = isOpen(state) || this.last?.result.holds.length;
        if (isUnpushed) this.facts.add(`The last fix for ${pull.url} is not pushed.`);
      } else {
        this.showStrangers(found);
        open.push(found);
      }
    }
    return open;
  }

  private async answer(state: PlanState, { pull, findings, isAhead }: Survey): Promise<void> {
    const { options, sleep, stop } = this.runner;
    for (const finding of options.dryRun || isAhead || isOpen(state) ? [] : findings) {
      const text = finding.answerTo && answerFor(state, finding.id, pull.repos);
      if (!text || stop.aborted) continue;
      const words = publicMarkdown(withoutLocalPaths(this.workspace, state.plan, text));
      await postAnswer(pull.forge, finding.answerTo!, markAnswer(finding, words));
      await sleep(ANSWER_GAP_MS, stop);
    }
  }

  /** Their words go to the terminal alone, since the report is saved where agents can read it. */
  private showStrangers({ pull, strangers }: Survey): void {
    for (const { id, author, body } of strangers.slice(-SHOWN_STRANGERS)) {
      if (this.shownComments.has(id)) continue;
      this.shownComments.add(id);
      const text = escapeControls(clip(oneLine(body), 300));
      this.runner.progress.say(`${author}, who has no write access, wrote: ${text}`);
    }
    const authors = [...new Set(strangers.map(({ author }) => author))];
    if (!authors.length) return;
    this.facts.add(`No agent was shown the comments of ${someOf(authors, 8)} on ${pull.url}.`);
  }

  private async record({ repos, url }: Pull, state: Shipped["state"]): Promise<void> {
    if (state !== "open") this.facts.add(`${url} is ${state}.`);
    if (this.runner.options.dryRun) return;
    await changePlan(this.workspace, this.id, ({ plan }) => {
      const known = plan.history.pullRequests.get(url);
      // A plan that ships its notes records none, as they would then differ from the pushed ones.
      return {
        events: known && known.state !== state ? [{ kind: "shipped", repos, url, state }] : [],
      };
    });
  }

  /** Whether to wait for the checks. A failed run is started again once, before anything is spent on it. */
  private async mustWait(state: PlanState, surveys: Survey[], isDue: boolean): Promise<boolean> {
    const { watch } = this.runner.options;
    const { minutes } = this.patience;
    // A branch that must move gets new checks anyway.
    if (surveys.some(({ isAhead }) => isAhead)) return false;
    if (surveys.some(({ isPending }) => isPending)) {
      const isWanted = watch || this.isRerunning ||
        surveys.some(({ failedRuns }) => failedRuns.length);
      return watch && !isDue ? true : isWanted && minutes < BATCH_MINUTES;
    }
    let isStarted = false;
    for (const { pull: { forge }, failedRuns } of surveys) {
      for (const run of failedRuns.filter((each) => !state.plan.history.reruns.has(each))) {
        if (!await this.patience.call(forge, () => rerunFailedJobs(forge, run))) continue;
        await changePlan(
          this.workspace,
          this.id,
          () => ({ events: [{ kind: "rerun", runs: [run] }] }),
        );
        this.patience.restart();
        isStarted = this.isRerunning = true;
      }
    }
    const expectsChecks = ({ hasChecks, pull }: Survey): boolean =>
      !hasChecks && isFolder(`${pull.workTree.root}/.github/workflows`);
    return isStarted ||
      Boolean(watch && !isDue && minutes < START_MINUTES && surveys.some(expectsChecks));
  }

  private async makePass(
    state: PlanState,
    surveys: Survey[],
    findings: OpenFinding[],
  ): Promise<PlanResult> {
    const { runner, workspace, id } = this;
    // An open plan has a step of findings from a run that was stopped.
    if (!isOpen(state)) {
      const conflicts = await prepareFix(workspace, state.plan, surveys, runner.options.here);
      const all = [...conflicts.map(({ finding }) => finding), ...findings];
      const add = () => addFeedbackStep(workspace, id, all, conflicts.map(({ commit }) => commit));
      if (all.length) await this.patience.call(surveys[0].pull.forge, add);
    }
    return await runPlan(runner, await loadState(workspace, id));
  }

  private cappedHold(plan: Plan, findings: OpenFinding[]): Hold {
    const cap = this.workspace.config.caps.fix;
    const left = someOf(findings.map(({ title }) => title), 5) || "The branch is not up to date";
    return needsHuman(
      `${left}, after as many passes as "caps.fix" allows (${cap}). ` +
        `Fix it yourself, or raise that. Tried: ${describeTries(plan, cap) || "merging"}.`,
    );
  }

  /** What is wrong that no further pass would mend. */
  private listProblems({ plan }: PlanState, surveys: Survey[]): Hold[] {
    const { history } = plan;
    const all = surveys.flatMap(({ findings }) => findings);
    const exhausted = all.filter((each) =>
      !wasTried(history, each) && isExhausted(history, each, this.workspace.config.caps.fix)
    );
    const unchanged = all.filter((each) => wasTried(history, each) && !each.answerTo);
    const waiting = all.filter((each) => !wasTried(history, each) && !exhausted.includes(each));
    if (waiting.length) {
      this.facts.add(`Left for the next pass: ${count(waiting.length, "finding")}.`);
    }
    return [
      ...surveys.flatMap(({ problems }) => problems).map(needsHuman),
      ...unchanged.map(({ title }) =>
        needsHuman(`${title}, and its executor changed nothing. Tried: ${describeTries(plan, 1)}.`)
      ),
      ...exhausted.length ? [this.cappedHold(plan, exhausted)] : [],
    ];
  }

  private async finish(state: PlanState, surveys: Survey[]): Promise<Hold[]> {
    for (const survey of surveys) {
      const { pull, isPending, hasChecks } = survey;
      const isGreen = hasChecks && !isPending && !this.listProblems(state, [survey]).length;
      if (isPending) this.facts.add(`The checks of ${pull.url} are still running.`);
      else if (!hasChecks) this.facts.add(`${pull.url} has no checks, and nothing is unanswered.`);
      await this.record(pull, isGreen ? "green" : "open");
    }
    return this.listProblems(state, surveys);
  }

  private async preview(
    state: PlanState,
    surveys: Survey[],
    findings: OpenFinding[],
  ): Promise<Hold[]> {
    const lines = surveys.flatMap(({ pull, needsBase, baseName, unreviewed, isAhead }) => [
      ...needsBase ? [`${baseName} must be merged into ${pull.branch}.`] : [],
      ...isAhead ? [`${pull.branch} has commits that are not pushed.`] : [],
      ...listFiles(`Changed on ${pull.branch} with no review`, unreviewed),
    ]);
    const { text } = await numberFindings(findings);
    const problems = this.listProblems(
      state,
      surveys.map((each) => ({
        ...each,
        findings: each.findings.filter((finding) => !findings.includes(finding)),
      })),
    );
    const all = [text, ...lines, ...problems.map((hold) => hold.text)].filter(Boolean);
    this.facts.add(all.join("\n") || "There is nothing to fix.");
    return [];
  }
}

/** Follows the plan's pull requests. Under `plan:run`, a plan that has none yet is run and shipped first. */
export async function followPlan(
  runner: Runner,
  state: PlanState,
  choice?: CheckoutChoice,
): Promise<PlanResult> {
  const isNew = !runner.options.fix && !state.plan.history.pullRequests.size;
  const first = isNew ? await runPlan(runner, state, choice) : undefined;
  if (first?.holds.length) return first;
  const result = await new Follower(runner, state.plan.id, first?.shipped).follow();
  return { ...result, facts: [...first?.facts ?? [], ...result.facts] };
}
