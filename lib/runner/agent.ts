// One executor or reviewer, from its dispatch to its receipt.
import { warnOnFailure } from "../base/errors.ts";
import { asText } from "../base/json.ts";
import { recordCommand } from "../evidence/checks/failed_commands.ts";
import type { Role } from "../ledger/events.ts";
import type { Plan } from "../plans/state/plan.ts";
import { endRuns } from "../workflow/runs/end_run.ts";
import { fileReport } from "../workflow/runs/file_report.ts";
import { offeredNotes } from "../workflow/runs/relevant_notes.ts";
import type { OpenRun } from "../workflow/runs/run.ts";
import { startRun } from "../workflow/runs/start_run.ts";
import { openRuns, type SessionContext, withSession } from "../workflow/session.ts";
import { type Denial, type Ending, takeTurn } from "./client.ts";
import type { Runner } from "./context.ts";
import { deniedCall } from "./denials.ts";
import type { ProgressLine } from "./progress.ts";

const UNATTENDED =
  'Nobody is at the prompt, so keep commands simple, and run `cd` as a call of its own. A call that is denied stays denied: if you cannot do without it, open your report with "BLOCKED:" and name it.';

export interface Assignment {
  role: Role;
  /** The note's key. The master plan's also stands for the final review. */
  note: string;
}

/** Runs an agent, files its answer if it gave one, and returns how it ended. */
export async function runAgent(
  runner: Runner,
  plan: Plan,
  { role, note }: Assignment,
  line: ProgressLine,
): Promise<Ending> {
  const { workspace, stop } = runner;
  const session = workspace.env.session!;
  const agent = crypto.randomUUID();
  const inSession = <T>(action: (context: SessionContext) => Promise<T>): Promise<T> =>
    withSession(workspace, session, action);
  const started = await inSession((context) =>
    startRun(context, { plan: plan.id, note }, {
      id: agent,
      agent,
      role,
      type: role,
      prompt: agent,
    })
  );
  const offer = () => offeredNotes(workspace, started.run);
  const notes = await warnOnFailure(workspace.env, "Cannot offer any notes.", offer);
  const parts = role === "executor"
    ? ["Implement this step.", started.prompt, UNATTENDED, notes]
    : [notes, started.prompt];
  let prompt = parts.filter(Boolean).join("\n\n");
  const began = workspace.env.now().getTime();
  for (let resume = false;; resume = true) {
    const call = { agent, type: role, plan, prompt, resume, stop, show: line.show };
    const { ending, model, cost, denials } = await takeTurn(workspace, call);
    cost.seconds = Math.round((workspace.env.now().getTime() - began) / 1000);
    await recordDenials(runner, started.run, denials);
    const sendBack = await inSession(async (context) => {
      const run = openRuns(context.session).find(({ id }) => id === agent);
      if (!run) return;
      if (ending.how !== "answered") {
        const why = ending.how === "interrupted" ? "the run was interrupted" : ending.cause;
        await endRuns(context, why, (each) => each === run, cost);
        return;
      }
      const filing = await fileReport(context, run, { ...cost, text: ending.text, model });
      if (!filing.filed) return filing.sendBack;
      if (filing.notice) workspace.env.warn(filing.notice);
    });
    if (sendBack === undefined) {
      runner.shared.spent.push(cost);
      return ending;
    }
    prompt = `vaultgate: ${sendBack}`;
  }
}

/**
 * Records denied calls for the run's report. An executor's denied commands are also shown to its
 * reviewer.
 */
async function recordDenials(
  { workspace, shared: { denied } }: Runner,
  run: OpenRun,
  denials: Denial[],
): Promise<void> {
  for (const denial of denials) {
    const found = deniedCall(workspace, denial);
    if (!denied.some(({ call }) => call === found.call)) denied.push(found);
    const line = asText(denial.input.command);
    if (line && run.role === "executor") {
      await recordCommand(workspace, run.firstRun ?? run.id, { line, failed: true, mild: false });
    }
  }
}
