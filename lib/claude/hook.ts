import { processEnvironment, RUNNER, variable } from "../base/environment.ts";
import { explain, Failure, Refusal } from "../base/errors.ts";
import { realTarget } from "../base/paths.ts";
import { MIB, readInput, statOf } from "../base/read.ts";
import { findDataFolder, INSTALL_FOLDER, STATE } from "../workspace/data_folder.ts";
import { sessionFile } from "../workspace/sessions.ts";
import { openWorkspace, type Workspace } from "../workspace/workspace.ts";
import { type HookEvent, parsePayload, type Payload } from "./payload.ts";
import type { Reply } from "./reply.ts";

/** The data folder of the workspace that the hook's command names. */
function installedDataFolder(): string {
  const [root] = Deno.args;
  if (!root) throw new Failure("The hook's command names no workspace.");
  const data = findDataFolder(root);
  if (data) return data;
  throw new Failure(`The install in "${root}" was moved or removed. Run init again.`);
}

/** The workspace that the hook was installed for, which its command names. */
function installedWorkspace(
  { cwd, session }: Payload,
  data: string,
  warnings: string[],
): Workspace {
  const [root] = Deno.args;
  const inherited = processEnvironment((warning) => warnings.push(warning));
  const env = { ...inherited, cwd: realTarget(cwd), session, inClient: true };
  const project = env.get("CLAUDE_PROJECT_DIR");
  // A copied workspace keeps the original's hook commands, which would guard the wrong repos.
  if (project && realTarget(project) !== root && statOf(`${project}/${INSTALL_FOLDER}/bin`)) {
    throw new Failure(`These hooks belong to "${root}". "${project}" needs its own init.`);
  }
  return openWorkspace(root, env, data);
}

/**
 * Runs a script as a hook. A `Refusal` from `answer` refuses with its message. Any other error
 * gives the event's failure reply, because the client lets an action through when a hook crashes.
 * `answer` opens the workspace only if it needs it, so a broken config stops no more than it must.
 * `lead` is the prefix of each refusal.
 */
export async function hook<Event extends HookEvent>(
  event: Event,
  answer: (payload: Payload<Event>, open: () => Workspace) => Reply | Promise<Reply>,
  lead?: string,
): Promise<void> {
  // No stack is ever shown, and making one for each "not found" takes a tenth of the guard's time.
  Error.stackTraceLimit = 0;
  let reply: Reply;
  const warnings: string[] = [];
  let name: string = event;
  try {
    const payload = parsePayload(event, readInput(32 * MIB, "the hook's input"));
    if (payload.event === `${event}Failure`) name = payload.event;
    const { agent } = payload;
    if (agent) agent.above = (await import("./agents.ts")).agentsAbove(payload, agent.id);
    const data = installedDataFolder();
    const state = `${data}/${STATE}`;
    const runner = variable(RUNNER);
    if (runner && !(await import("./runner_agent.ts")).adoptRunnerAgent(payload, state, runner)) {
      return;
    }
    payload.isStranger = !statOf(sessionFile({ state }, payload.session));
    reply = await answer(payload, () => installedWorkspace(payload, data, warnings));
  } catch (error) {
    reply = error instanceof Refusal
      ? { refuse: `${lead ?? "vaultgate: "}${error.message}` }
      : (await import("./reply.ts")).failureReply(event, explain(error), lead);
  }
  const notices = [reply.notice, ...warnings.map((warning) => `vaultgate: ${warning}`)];
  const notice = notices.filter(Boolean).join("\n");
  if (!notice && !Object.values(reply).some(Boolean)) return;
  // Most calls have no answer, and need not load these.
  const [{ encodeReply }, { writeAll }] = await Promise.all([
    import("./reply.ts"),
    import("../base/write.ts"),
  ]);
  // The process ends by itself, because `Deno.exit` stops Deno from saving the compiled code.
  writeAll(Deno.stdout, new TextEncoder().encode(encodeReply(name, { ...reply, notice })));
}
