// Runs a gate as a hook's process: reads the client's input, and prints the answer.
import { processEnvironment, RUNNER, variable } from "../base/environment.ts";
import { explain, Failure, Refusal } from "../base/errors.ts";
import { realTarget } from "../base/paths.ts";
import { MIB, readInput, statOf } from "../base/read.ts";
import { findDataFolder, INSTALL_FOLDER, STATE } from "../workspace/data_folder.ts";
import { sessionFile } from "../workspace/sessions.ts";
import { openWorkspace, type Workspace } from "../workspace/workspace.ts";
import { type HookEvent, parsePayload, type Payload } from "./payload.ts";
import type { Reply } from "./reply.ts";

/** What a gate is called with. */
export interface HookCall<Event extends HookEvent = HookEvent> {
  payload: Payload<Event>;
  /** It is opened when first read, so that a broken config fails only the calls that need it. */
  readonly workspace: Workspace;
}

/** Makes the call for the workspace that the hook's command names, unless there is nothing to do. */
async function prepareCall<Event extends HookEvent>(
  payload: Payload<Event>,
  warn: (warning: string) => void,
): Promise<HookCall<Event> | undefined> {
  const { agent } = payload;
  if (agent) agent.above = (await import("./agents.ts")).agentsAbove(payload, agent.id);
  const [root] = Deno.args;
  if (!root) throw new Failure("The hook's command names no workspace.");
  const data = findDataFolder(root);
  if (!data) throw new Failure(`The install in "${root}" was moved or removed. Run init again.`);
  const state = `${data}/${STATE}`;
  const runner = variable(RUNNER);
  if (runner && !(await import("./runner_agent.ts")).adoptRunnerAgent(payload, state, runner)) {
    return;
  }
  const { cwd, session } = payload;
  payload.isStranger = !statOf(sessionFile({ state }, session));

  const open = (): Workspace => {
    const env = { ...processEnvironment(warn), cwd: realTarget(cwd), session, inClient: true };
    const project = env.get("CLAUDE_PROJECT_DIR");
    // A copied workspace keeps the original's hook commands, which would guard the wrong repos.
    if (project && realTarget(project) !== root && statOf(`${project}/${INSTALL_FOLDER}/bin`)) {
      throw new Failure(`These hooks belong to "${root}". "${project}" needs its own init.`);
    }
    return openWorkspace(root, env, data);
  };
  let workspace: Workspace | undefined;
  return {
    payload,
    get workspace(): Workspace {
      return workspace ??= open();
    },
  };
}

/**
 * A `Refusal` from `answer` refuses with its message, after `lead`. Any other error gives the
 * event's failure reply, because the client lets an action through when a hook crashes.
 */
export async function hook<Event extends HookEvent>(
  event: Event,
  answer: (call: HookCall<Event>) => Reply | Promise<Reply>,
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
    const call = await prepareCall(payload, (warning) => warnings.push(`vaultgate: ${warning}`));
    reply = call ? await answer(call) : {};
  } catch (error) {
    reply = error instanceof Refusal
      ? { refuse: `${lead ?? "vaultgate: "}${error.message}` }
      : (await import("./reply.ts")).failureReply(event, explain(error), lead);
  }
  const notice = [reply.notice, ...warnings].filter(Boolean).join("\n");
  if (!notice && !Object.values(reply).some(Boolean)) return;
  // Most calls have no answer, and need not load these.
  const { encodeReply } = await import("./reply.ts");
  const { writeAll } = await import("../base/write.ts");
  // The process ends by itself, because `Deno.exit` stops Deno from saving the compiled code.
  writeAll(Deno.stdout, new TextEncoder().encode(encodeReply(name, { ...reply, notice })));
}
