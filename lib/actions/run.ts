// The `run` action. An issue becomes a plan, and a pull request gets a pass of `plan:fix`.
import { setVariable } from "../base/environment.ts";
import { explain, isExpected, Refusal, warnOnFailure } from "../base/errors.ts";
import { asObject, asText, formatJson } from "../base/json.ts";
import { findSecrets } from "../base/secrets.ts";
import { fold, oneLine } from "../base/text.ts";
import { writeFile } from "../base/write.ts";
import type { Result } from "../cli/command.ts";
import { interruption } from "../cli/terminal.ts";
import { baseSetting, planOfBranch } from "../evidence/checkouts/destination.ts";
import { gitAsPerson } from "../git/commit.ts";
import { commitAt } from "../git/log.ts";
import { tryGit } from "../git/run.ts";
import type { WorkTree } from "../git/work_tree.ts";
import { init } from "../install/setup/init.ts";
import { baseBranch } from "../ledger/history.ts";
import { quote } from "../markdown/sections.ts";
import { listPlans } from "../plans/notes/files.ts";
import type { Plan } from "../plans/state/plan.ts";
import { isOpen, type PlanState } from "../plans/state/state.ts";
import { readHistory, readLedgerText } from "../plans/store/histories.ts";
import { loadPlan, loadState } from "../plans/store/load.ts";
import { readBounds, resultOfRun } from "../runner/command.ts";
import type { RunReport } from "../runner/report.ts";
import { runPlans } from "../runner/run_plans.ts";
import { callApi, canWrite } from "../shipping/feedback/api.ts";
import { isListed } from "../shipping/feedback/comments.ts";
import { findPullRequest } from "../shipping/github.ts";
import { publicMarkdown } from "../shipping/public_text.ts";
import { listQuestions } from "../views/needs.ts";
import { answerQuestion } from "../workflow/lifecycle/answers.ts";
import { overridePlan } from "../workflow/lifecycle/override.ts";
import { findWorkspace, type Workspace } from "../workspace/workspace.ts";
import { type Order, parseOrder } from "./events.ts";
import { addToSummary, cloneRepo, type Job, readPullRequest } from "./job.ts";
import { saveProgress, VaultBranch } from "./vault.ts";

const ANSWER = "Someone with write access can comment `/vaultgate answer TEXT`.";
const CARRY_ON =
  "Someone with write access can comment `/vaultgate continue`, or `/vaultgate retry` for one more try.";

function ignore(text: string): Result {
  return { text: `Nothing was started: ${text}`, json: { started: false } };
}

/** Installs vaultgate in the clone. The client's settings and the working state stay in the job's folder. */
async function install(job: Job, { root }: WorkTree, vault: VaultBranch): Promise<Workspace> {
  setVariable("XDG_DATA_HOME", `${job.folder}/data`);
  setVariable("CLAUDE_CONFIG_DIR", `${job.folder}/claude`);
  const projects = { [root]: { hasTrustDialogAccepted: true } };
  writeFile(`${job.folder}/claude/.claude.json`, formatJson({ projects }));
  const env = { ...job.env, cwd: root };
  await init({ workspace: root, vault: vault.workTree.root, checks: true }, env);
  return findWorkspace(env);
}

/** The plan that an order is about, if there is one yet. */
async function findPlan(job: Job, workspace: Workspace, order: Order): Promise<string | undefined> {
  if (order.kind === "pull") {
    const { ref, repo } = asObject((await readPullRequest(job, order.number)).head);
    const isOwn = fold(asText(asObject(repo).full_name)) === fold(job.forge.path);
    return isOwn ? planOfBranch(workspace, asText(ref)) : undefined;
  }
  for (const id of listPlans(workspace)) {
    if (!readLedgerText(workspace, id).includes(JSON.stringify(order.issue.url))) continue;
    const { source, ending, commits } = await readHistory(workspace, id);
    if (source?.issue !== order.issue.url || ending === "abandoned") continue;
    const request = commits.length
      ? await findPullRequest(job.forge, commits.at(-1)!.branch)
      : undefined;
    if (!request || request.state === "OPEN") return id;
  }
}

/** Gives the clone the plan's branch, as an earlier job left it on the remote. */
async function restoreBranch({ env }: Workspace, clone: WorkTree, plan: Plan): Promise<void> {
  const { repo, branch } = plan.history.commits.at(-1) ?? {};
  const pushed = `refs/remotes/origin/${branch}`;
  if (!branch || !await commitAt(pushed, { cwd: clone.root, env })) return;
  const run = (...args: string[]): Promise<string> => gitAsPerson(`restore ${branch}`, args, clone);
  await run("branch", branch, pushed);
  const base = baseBranch(plan.history, repo!);
  if (base) await run("config", baseSetting(branch), base);
}

async function comment({ forge, folder }: Job, { number }: Order, text: string): Promise<void> {
  const body = publicMarkdown(findSecrets(text.replaceAll(folder, ".")).text);
  const args = ["-X", "POST", `repos/${forge.path}/issues/${number}/comments`, "--input", "-"];
  await callApi(forge, "write a comment", args, { input: JSON.stringify({ body }) });
}

/** What a run that has stopped needs. Questions are asked one at a time. */
function describeNeeds(report: RunReport, state?: PlanState): string {
  const [question] = state ? listQuestions(state) : [];
  if (question) return `${quote(question.text)}\n\n${ANSWER}`;
  const needs = [...report.problems, ...report.plans.flatMap(({ needs }) => needs)];
  const items = needs.map((text) => `- ${oneLine(text)}`).join("\n");
  return `vaultgate has stopped.\n\n${items}\n\n${CARRY_ON}`;
}

async function carryOut(
  job: Job,
  order: Order,
  workspace: Workspace,
  vault: VaultBranch,
  known: string | undefined,
): Promise<Result> {
  const save = (own: Workspace, id: string): Promise<void> =>
    warnOnFailure(own.env, "The work so far is not saved.", () => saveProgress(own, vault, id));
  const { answer, verb, sender } = order;
  const state = known ? await loadState(workspace, known) : undefined;
  const isWaiting = state &&
    (listQuestions(state).length || state.left.some(({ blocker }) => blocker));
  // A job that stops in the middle of a merge saves nothing, so its question is not in the vault.
  const isLate = order.kind === "pull" &&
    (answer ? !isWaiting : verb === "retry" && !isOpen(state!));
  const remark = isLate
    ? {
      id: crypto.randomUUID(),
      title: `${sender} ${answer ? "answered an earlier question" : "asks for one more pass"}`,
      describe: () => answer ?? "Try the other findings again.",
    }
    : undefined;
  if (state && answer && !remark) {
    await answerQuestion(workspace, known!, answer, listQuestions(state)[0]?.note.key);
  }
  if (verb && !remark) {
    await overridePlan(workspace, { verb, plan: known, reason: `${sender} said so in a comment.` });
  }
  if (verb === "abandon") {
    await vault.push(known!);
    return { text: `Abandoned ${known}.`, json: { abandoned: known } };
  }
  const report = await runPlans(workspace, known ? [known] : [], {
    ...readBounds({
      budget: job.env.get("VAULTGATE_BUDGET"),
      hours: job.env.get("VAULTGATE_HOURS"),
    }),
    issue: order.kind === "issue" && !known ? order.issue : undefined,
    fix: order.kind === "pull",
    ship: true,
    dryRun: false,
    remark,
    save,
  }, await interruption());
  const id = report.plans[0]?.id;
  if (id) await save(workspace, id);
  const result = resultOfRun(report);
  addToSummary(job, publicMarkdown(findSecrets(result.text).text));
  // A save that fails is only a warning, and this cause needs a person.
  await vault.refuseSecrets();
  if (!report.stopped) return result;
  const after = id ? await loadState(workspace, id) : undefined;
  await comment(job, order, describeNeeds(report, after));
  // After a review, this job is among the pull request's checks, and no fix could turn it green.
  return {
    ...result,
    code: order.kind === "pull" || (after && listQuestions(after).length) ? 0 : 2,
  };
}

export async function runOrder(job: Job): Promise<Result> {
  const order = parseOrder(job.name, job.event);
  if (!order) return ignore("the event asks for nothing.");
  const { sender } = order;
  const isWriter = sender === undefined || await canWrite(job.forge, sender);
  const noAccess = ignore(`${sender} has no write access.`);
  if (!isWriter && !(order.kind === "pull" && order.isReview)) return noAccess;

  const trunk = asText(asObject(job.event.repository).default_branch);
  const clone = await cloneRepo(job, trunk);
  await gitAsPerson("record the trunk", ["remote", "set-head", "origin", trunk], clone);
  const vault = await VaultBranch.clone(job);
  const workspace = await install(job, clone, vault);
  if (!isWriter && !isListed(workspace.config.fix.trust, sender)) return noAccess;

  const id = await findPlan(job, workspace, order);
  if (!id && (order.kind === "pull" || order.answer || order.verb)) {
    return ignore("the vault has no plan for it.");
  }
  try {
    const plan = id ? await loadPlan(workspace, id) : undefined;
    const [url] = plan?.history.pullRequests.keys() ?? [];
    // The pull request's jobs have a concurrency group of their own.
    if (url && order.kind === "issue") throw new Refusal(`This issue's work goes on in ${url}.`);
    const lfs = ["grep", "-qE", "^[^#]*filter=lfs", "--", ":(glob)**/.gitattributes"];
    if (!(await tryGit(lfs, { cwd: clone.root, env: job.env })).code) {
      throw new Refusal(
        "The action cannot push files in Git LFS. Run `vaultgate plan:run` on your own machine.",
      );
    }
    await warnOnFailure(
      job.env,
      "The job goes on without its submodules.",
      () => gitAsPerson("check out the submodules", ["submodule", "-q", "update", "--init"], clone),
    );
    if (plan) await restoreBranch(workspace, clone, plan);
    return await carryOut(job, order, workspace, vault, id);
  } catch (error) {
    if (isExpected(error)) await comment(job, order, explain(error));
    throw error;
  }
}
