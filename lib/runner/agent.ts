// One executor or reviewer, from its dispatch to its receipt.
import { warnOnFailure } from "../base/errors.ts";
import { asText } from "../base/json.ts";
import { findSecrets } from "../base/secrets.ts";
import { clip } from "../base/text.ts";
import { recordCommand } from "../evidence/checks/failed_commands.ts";
import type { Role } from "../ledger/events.ts";
import type { Plan } from "../plans/state/plan.ts";
import { endRuns } from "../workflow/runs/end_run.ts";
import { fileReport } from "../workflow/runs/file_report.ts";
import { offeredNotes } from "../workflow/runs/relevant_notes.ts";
import { startRun } from "../workflow/runs/start_run.ts";
import { openRuns, type SessionContext, withSession } from "../workflow/session.ts";
import type { Runner } from "./context.ts";
import { Conversation } from "./conversation.ts";
import type { Ending } from "./endings.ts";
import type { ProgressLine } from "./progress.ts";

const UNATTENDED =
  'Nobody is at the prompt, so keep commands simple, and run `cd` as a call of its own. A call that is denied stays denied: if you cannot do without it, open your report with "BLOCKED:" and name it. If the step turns on a decision that only the user can make, open with "QUESTION:" and ask one question, with the choices that you see.';

/** Names the commands that `run.allow` permits, since another spelling of the same thing is denied. */
function describeAllowed(rules: string[]): string {
  const commands = rules.flatMap((rule) => /^Bash\((.*)\)$/.exec(rule)?.[1] ?? []).join(", ");
  return commands &&
    `You may run these, also in a subfolder: ${clip(findSecrets(commands).text, 1500)}`;
}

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
  const { workspace } = runner;
  const session = workspace.env.session!;
  const conversation = new Conversation(runner, role, plan, line);
  const { agent, cost } = conversation;
  const inSession = <T>(action: (context: SessionContext) => Promise<T>): Promise<T> =>
    withSession(workspace, session, action);
  const launch = { id: agent, agent, role, type: role, prompt: agent };
  const started = await inSession((context) => startRun(context, { plan: plan.id, note }, launch));
  const { run } = started;
  const offer = () => offeredNotes(workspace, run);
  const notes = await warnOnFailure(workspace.env, "Cannot offer any notes.", offer);
  const parts = role === "executor"
    ? [
      "Implement this step.",
      started.prompt,
      UNATTENDED,
      describeAllowed(workspace.config.run.allow),
      notes,
    ]
    : [notes, started.prompt];
  let prompt = parts.filter(Boolean).join("\n\n");
  for (;;) {
    const { ending, model, denials } = await conversation.ask(prompt);
    // The reviewer is shown an executor's denied commands.
    for (const { input } of denials) {
      if (run.role !== "executor" || !input.command) continue;
      const failure = { line: asText(input.command), failed: true, mild: false };
      await recordCommand(workspace, run.firstRun ?? agent, failure);
    }
    const sendBack = await inSession(async (context) => {
      const open = openRuns(context.session).find(({ id }) => id === agent);
      if (!open) return;
      if (ending.how !== "answered") {
        await endRuns(context, ending.text, (each) => each === open, cost);
        return;
      }
      const filing = await fileReport(context, open, { ...cost, text: ending.text, model });
      if (!filing.filed) return filing.sendBack;
      if (filing.notice) workspace.env.warn(filing.notice);
    });
    if (sendBack === undefined) return ending;
    prompt = `vaultgate: ${sendBack}`;
  }
}
